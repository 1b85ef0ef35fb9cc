"""What the executors do for `fit`, in the order in which they do it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.jobs import corpus
from topicstream.jobs.spark.parcels import Parcel, as_batches, of_batches, pack, unpack
from topicstream.text.counts import WordCounts

TOTALS, SIGHTINGS = -2, -1  # keys beside the rounds' numbers
_BLOCK_CELLS = 2**19  # of the statistics, in a parcel


@dataclass(frozen=True)
class Plan:
    sampled: dict[int, int]  # how many of a shard's first documents the driver has learned
    edges: NDArray[np.float64]  # from 0 to 1: where each round's part of a shard's other documents begins

    @property
    def rounds(self) -> int:
        return len(self.edges) - 1


def shard(seed: int, bits: int, tables: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
    """Cuts documents into ranges of their ids' hashes, so that all the records of an id meet."""
    for run in corpus.in_runs(corpus.rows_of(documents, seed) for documents in tables):
        rows = pa.concat_tables(run).sort_by("key")
        yield from as_batches(enumerate(corpus.cut_into_shards(rows, bits)))


def count(sent: Any, plan: Plan, number: int, pieces: Iterator[pa.Buffer]) -> Iterator[Parcel]:
    """Counts the words of a shard's documents, once for all rounds."""
    model = sent.value.model
    rows, conflicts = corpus.winners(map(corpus.read_shard, pieces))
    totals = Counter(documents=len(rows), conflicts=conflicts)
    rows, seen = rows[plan.sampled.get(number, 0) :], []
    for turn, (first, end) in enumerate(pairwise(np.rint(plan.edges * len(rows)).astype(int))):
        totals[f"round {turn}"] = int(end - first)
        for batch in corpus.in_batches([rows[first:end]]):
            counts = model.count(corpus.texts_of(batch))
            yield turn, pack(pa.table(counts.to_arrow(), ["words", "counts"]))
            amounts, documents = model.sightings(counts)
            totals["sighted"] += documents
            seen.append(pa.table({"word": counts.words, "sightings": amounts}).filter(amounts > 0))
    if seen:
        yield SIGHTINGS, pack(_summed(seen))
    yield TOTALS, pack(pa.Table.from_pylist([totals]))


def sightings(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A row for each word of some shards."""
    for run in corpus.in_runs(unpack(data) for _, data in of_batches(batches)):
        yield from _summed(run).to_batches()


def _summed(tables: list[pa.Table]) -> pa.Table:
    sums = pa.concat_tables(tables).group_by("word", use_threads=False).aggregate([("sightings", "sum")])
    return sums.rename_columns(["word", "sightings"])


def infer(sent: Any, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """The E-step. Most blocks of its sums are of rare words, and fit a narrow type."""
    sums = sent.value.model.statistics(WordCounts.from_arrow(*unpack(data).columns) for _, data in parcels).ravel()
    for number, first in enumerate(range(0, len(sums), _BLOCK_CELLS)):
        block = sums[first : first + _BLOCK_CELLS]
        yield number, pack(pa.table({"sums": block.astype(np.min_scalar_type(block.max()))}))


def add_up(number: int, blocks: Iterator[pa.Buffer]) -> Iterator[Parcel]:
    total = sum(unpack(data)["sums"].to_numpy().astype(np.int64) for data in blocks)
    yield number, pa.py_buffer(np.asarray(total, np.float32))
