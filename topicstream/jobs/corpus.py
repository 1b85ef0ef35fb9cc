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
        self._seed = seed
        self._runs: list[np.ndarray] = []  # where each shard of a run begins in the file
        self._versions: dict[str, set[tuple[int, int]]] = {}  # of each volume: (-updated, hash), the least wins

    def batches(self, tables: Iterable[pa.Table]) -> Generator[pa.Table, None, None]:
        """Reads all of `tables` before it yields."""
        with closing(self._sorted(tables)) as parts:
            yield from in_batches(map(self._kept, parts))

    def _kept(self, rows: pa.Table) -> pa.Table:
        rows = self._without_stale_passages(rows)
        self.documents += count_documents(rows)
        return rows

    def _sorted(self, tables: Iterable[pa.Table]) -> Generator[pa.Table, None, None]:
        held: list[pa.Table] = []
        with TemporaryFile() as file, ThreadPoolExecutor(1) as spiller:
            spilling: Future[None] | None = None
            for held in in_runs(map(self._rows, tables)):
                if spilling or sum(rows.nbytes for rows in held) >= RUN_BYTES:
                    if spilling:
                        spilling.result()
                    spilling, held = spiller.submit(self._spill, held, file), []
            if spilling:
                spilling.result()
            yield from self._merged(file) if spilling else [self._winners(held)]

    def _rows(self, documents: pa.Table) -> pa.Table:
        rows = rows_of(documents, self._seed)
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
        rows, conflicts = winners(parts)
        self.conflicts += conflicts
        return rows

    def _spill(self, parts: list[pa.Table], file: IO[bytes]) -> None:
        if len(rows := self._winners(parts)):
            self._runs.append(np.cumsum([file.tell(), *map(file.write, cut_into_shards(rows, _SHARD_BITS))]))

    def _merged(self, file: IO[bytes]) -> Iterator[pa.Table]:
        parts, size = [], 0
        for shard in range(2**_SHARD_BITS):
            for places in self._runs:
                file.seek(places[shard])
                data = file.read(places[shard + 1] - places[shard])
                parts.append(read_shard(data))
                size += len(data)
            if size >= BATCH_BYTES or shard == 2**_SHARD_BITS - 1:
                yield self._winners(parts)
                parts, size = [], 0


def rows_of(documents: pa.Table, seed: int) -> pa.Table:
    """What learning needs of each document, after its key, which is its place in the order."""
    ids = documents["id"].cast(pa.binary()).to_numpy()
    keys = np.fromiter(map(xxh3_64_intdigest, ids, repeat(seed % 2**64)), np.uint64, len(ids))
    updated = documents["updated"].cast(pa.int64()).fill_null(np.iinfo(np.int64).min)
    columns = [keys, documents["id"], updated, documents["content_hash"], full_texts(documents), documents["passage"]]
    return pa.table(columns, schema=_ROWS)


def in_runs(tables: Iterable[pa.Table]) -> Iterator[list[pa.Table]]:
    """As many at a time as a job may hold in memory."""
    held, size = [], 0
    for table in tables:
        held.append(table)
        if (size := size + table.nbytes) >= RUN_BYTES:
            yield held
            held, size = [], 0
    if held:
        yield held


def winners(parts: Iterable[pa.Table]) -> tuple[pa.Table, int]:
    """The rows in order, and the conflicts. Of an id it keeps the newest row, and of those that with the least hash."""
    rows = pa.concat_tables([_ROWS.empty_table(), *parts]).combine_chunks()
    if len(rows) < 2:
        return rows, 0
    order = pc.sort_indices(rows, _WINNER_FIRST)
    ordered = rows.select(["id", "updated", "hash"]).take(order)
    same_id, same_age, same_content = (pc.equal(column[1:], column[:-1]).to_numpy() for column in ordered.columns)
    opens = opens_document(rows).take(order[1:]).to_numpy(zero_copy_only=False)
    conflicts = int((same_id & same_age & ~same_content & opens).sum())
    return rows.take(order.to_numpy()[np.r_[True, ~same_id]]), conflicts


def cut_into_shards(rows: pa.Table, bits: int) -> Iterator[pa.Buffer]:
    """One or more rows in order, as 2 ** bits ranges of the key."""
    run = rows.combine_chunks().to_batches()[0]
    edges = np.searchsorted(run["key"].to_numpy() >> (64 - bits), np.arange(2**bits + 1))
    return (run.slice(start, end - start).serialize() for start, end in pairwise(edges))


def read_shard(data: bytes | pa.Buffer) -> pa.Table:
    return pa.Table.from_batches([pa.ipc.read_record_batch(pa.py_buffer(data), _ROWS)])


def in_batches(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The columns `key` and `text` of some rows, in batches whose bounds do not depend on those of the parts."""
    rest = _ROWS.empty_table().select(["key", "text"])
    for part in parts:
        rest = pa.concat_tables([rest, part.select(rest.column_names)])
        while (size := _batch_size(rest["text"])) < len(rest):
            yield rest[:size]
            rest = rest[size:]
    if len(rest):
        yield rest


def _batch_size(texts: pa.ChunkedArray) -> int:
    ends = np.cumsum(pc.binary_length(texts[:BATCH_DOCUMENTS]).to_numpy())
    return min(int(np.searchsorted(ends, BATCH_BYTES)) + 1, BATCH_DOCUMENTS)


def texts_of(batch: pa.Table) -> pa.Array:
    """A copy, since a slice would keep all that it was cut from in memory."""
    return pa.concat_arrays(batch["text"].chunks).cast(pa.string())


def take_sample(batches: Iterator[pa.Table]) -> tuple[pa.ChunkedArray, float]:
    """The texts of the first batches, up to what a job may hold in memory, and about what share of all they are."""
    sample: list[pa.Array] = []
    share = 1.0
    for batch in batches:
        sample.append(texts_of(batch))
        if sum(map(len, sample)) >= SAMPLE_DOCUMENTS or sum(texts.nbytes for texts in sample) >= SAMPLE_BYTES:
            share = batch["key"][-1].as_py() / 2**64  # keys are spread evenly
            break
    return pa.chunked_array(sample, pa.string()), share


def sample_of(tables: Iterable[pa.Table], seed: int) -> pa.ChunkedArray:
    """The texts of all documents in shuffled order or, of a large corpus, a random sample."""
    with closing(Shuffle(seed).batches(tables)) as batches:
        return take_sample(batches)[0]
