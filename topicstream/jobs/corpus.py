"""A corpus of any size in one fixed, shuffled order, with each id once.

The order is that of a seeded hash of the id, so it does not depend on how the documents arrived. What does not
fit in memory goes to a temporary file in sorted runs, each cut into the same ranges of the hash.
"""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise, repeat
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from topicstream.document import count_documents, full_texts, has_passages, opens_document, volume_ids

RUN_BYTES = 64 * 2**20
BATCH_BYTES = 8 * 2**20
BATCH_DOCUMENTS = 20_000
SAMPLE_BYTES = 96 * 2**20
SAMPLE_DOCUMENTS = 200_000
_SHARD_BITS = 10

_ROWS = pa.schema(
    {"key": pa.uint64(), "id": pa.string(), "updated": pa.int64(), "hash": pa.uint64(), "text": pa.large_string()}
    | {"passage": pa.int32()}
)
_WINNER_FIRST = [("key", "ascending"), ("id", "ascending"), ("updated", "descending"), ("hash", "ascending")]


class Shuffle:
    """Gives the texts of documents, in batches whose bounds do not depend on the arrival either."""

    def __init__(self, seed: int) -> None:
        self.documents = 0  # distinct ones, known once the texts have all been taken
        self.conflicts = 0  # records left out that differ from the one kept for their id, and are no older
        self._seed = seed % 2**64
        self._runs: list[np.ndarray] = []  # where each shard of a run begins in the file
        self._versions: dict[str, set[tuple[int, int]]] = {}  # of each volume: (-updated, hash), the least wins

    def texts(self, tables: Iterable[pa.Table]) -> Generator[pa.Array, None, None]:
        """Reads all of `tables` before it yields."""
        with closing(self._sorted(tables)) as parts:
            rest = pa.array([], pa.large_string())
            for part in parts:
                part = self._without_stale_passages(part)
                self.documents += count_documents(part)
                rest = pa.concat_arrays([rest, *part["text"].chunks])
                while (size := _batch_size(rest)) < len(rest):
                    yield _compact(rest[:size])
                    rest = rest[size:]
            if len(rest):
                yield _compact(rest)

    def _sorted(self, tables: Iterable[pa.Table]) -> Generator[pa.Table, None, None]:
        held: list[pa.Table] = []
        size = 0
        with TemporaryFile() as file, ThreadPoolExecutor(1) as spiller:
            spilling: Future[None] | None = None
            for documents in tables:
                held.append(self._rows(documents))
                size += held[-1].nbytes
                if size >= RUN_BYTES:
                    if spilling:
                        spilling.result()
                    spilling, held, size = spiller.submit(self._spill, held, file), [], 0
            if not spilling:
                yield self._winners(held)
                return
            spilling.result()
            self._spill(held, file)
            held.clear()
            yield from self._merged(file)

    def _rows(self, documents: pa.Table) -> pa.Table:
        ids = documents["id"].cast(pa.binary()).to_numpy()
        keys = np.fromiter(map(xxh3_64_intdigest, ids, repeat(self._seed)), np.uint64, len(ids))
        updated = documents["updated"].cast(pa.int64()).fill_null(np.iinfo(np.int64).min)
        columns = [
            keys,
            documents["id"],
            updated,
            documents["content_hash"],
            full_texts(documents),
            documents["passage"],
        ]
        rows = pa.table(columns, schema=_ROWS)
        if has_passages(rows):
            for first in rows.select(["id", "updated", "hash"]).filter(pc.equal(rows["passage"], 0)).to_pylist():
                self._versions.setdefault(first["id"], set()).add((-first["updated"], first["hash"]))
        return rows

    def _without_stale_passages(self, rows: pa.Table) -> pa.Table:
        """An older version of a volume may have more passages, whose ids no newer row has."""
        if not has_passages(rows):
            return rows
        passages = np.flatnonzero(rows["passage"].is_valid().to_numpy())
        cut = rows.select(["id", "passage", "hash"]).take(passages)
        kept = np.ones(len(rows), bool)
        kept[passages] = cut["hash"].to_numpy() == np.array(
            [min(self._versions[volume])[1] for volume in volume_ids(cut).to_pylist()], np.uint64
        )
        return rows.filter(kept)

    def _winners(self, parts: list[pa.Table]) -> pa.Table:
        """The rows in order, keeping of each id the newest, and of equally new ones that with the least hash."""
        rows = pa.concat_tables([_ROWS.empty_table(), *parts]).combine_chunks()
        if len(rows) < 2:
            return rows
        order = pc.sort_indices(rows, _WINNER_FIRST)
        ordered = rows.select(["id", "updated", "hash"]).take(order)
        same_id, same_age, same_content = (pc.equal(column[1:], column[:-1]).to_numpy() for column in ordered.columns)
        opens = opens_document(rows).take(order[1:]).to_numpy(zero_copy_only=False)
        self.conflicts += int((same_id & same_age & ~same_content & opens).sum())
        return rows.take(order.to_numpy()[np.r_[True, ~same_id]])

    def _spill(self, parts: list[pa.Table], file: IO[bytes]) -> None:
        rows = self._winners(parts)
        if not len(rows):
            return
        run = rows.combine_chunks().to_batches()[0]
        edges = np.searchsorted(run["key"].to_numpy() >> (64 - _SHARD_BITS), np.arange(2**_SHARD_BITS + 1))
        places = [file.tell()]
        for start, end in pairwise(edges):
            places.append(places[-1] + file.write(run.slice(start, end - start).serialize()))
        self._runs.append(np.array(places))

    def _merged(self, file: IO[bytes]) -> Iterator[pa.Table]:
        parts, size = [], 0
        for shard in range(2**_SHARD_BITS):
            for places in self._runs:
                file.seek(places[shard])
                data = file.read(places[shard + 1] - places[shard])
                parts.append(pa.ipc.read_record_batch(pa.py_buffer(data), _ROWS))
                size += len(data)
            if size >= BATCH_BYTES or shard == 2**_SHARD_BITS - 1:
                yield self._winners([pa.Table.from_batches(parts)])
                parts, size = [], 0


def _batch_size(texts: pa.Array) -> int:
    ends = np.cumsum(pc.binary_length(texts[:BATCH_DOCUMENTS]).to_numpy())
    return min(int(np.searchsorted(ends, BATCH_BYTES)) + 1, BATCH_DOCUMENTS)


def _compact(texts: pa.Array) -> pa.Array:
    """A copy, since a slice would keep all that it was cut from in memory."""
    return pa.concat_arrays([texts]).cast(pa.string())


def take_sample(batches: Iterator[pa.Array]) -> pa.ChunkedArray:
    """The first batches, up to what a job may hold in memory. After a shuffle, they are a random sample."""
    sample: list[pa.Array] = []
    for batch in batches:
        sample.append(batch)
        if sum(map(len, sample)) >= SAMPLE_DOCUMENTS or sum(texts.nbytes for texts in sample) >= SAMPLE_BYTES:
            break
    return pa.chunked_array(sample, pa.string())


def sample_of(tables: Iterable[pa.Table], seed: int) -> pa.ChunkedArray:
    """The texts of all documents in shuffled order or, of a large corpus, a random sample."""
    with closing(Shuffle(seed).texts(tables)) as batches:
        return take_sample(batches)
