"""Learns a model on a cluster: from the same sample as on one machine, and then from the rest in growing rounds."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from topicstream.errors import InputError
from topicstream.files.outputs import writing
from topicstream.jobs import corpus
from topicstream.jobs.fit import Fitted
from topicstream.jobs.spark import fit_tasks, parcels
from topicstream.jobs.spark.parcels import SentModel, collect, map_groups, map_parcels, unpack
from topicstream.jobs.spark.session import Frame, Session
from topicstream.jobs.spark.source import Source
from topicstream.model.rounds import RoundModel
from topicstream.settings import ModelSettings

GROWTH = 1.25
"""Each round adds at most a quarter to the documents learned. Longer steps leave the topics less time to settle."""
SMALL_SHARD_BYTES, LARGE_SHARD_BYTES = 16 * 2**20, 128 * 2**20
_MANY_SHARDS = 1024  # up to here they stay small, so that every core gets some
_FETCHED_BYTES = 192 * 2**20  # of the input, at a time, until the sample is full
_CANDIDATES = 4  # for each row of the vocabulary, since a stem has several forms


def fit_on_spark(
    source: Source, settings: ModelSettings, out: Path, on_rejected: Callable[[pa.Table], None] | None = None
) -> Fitted:
    """Learns a model, and saves it on the driver."""
    if out.exists() and any(file.path.startswith("file:") and out.samefile(file.path[5:]) for file in source.files):
        raise InputError(f"{out} is one of the inputs, and would be overwritten; choose another --out")
    with writing(out, "fit", [], source.described() | {"model": settings}, seed=settings.seed) as draft:
        fitted = _fit(source, settings, on_rejected)
        fitted.model.save(draft)
    return fitted


def _fit(source: Source, settings: ModelSettings, on_rejected: Callable[[pa.Table], None] | None) -> Fitted:
    model = RoundModel.from_settings(settings)
    shards = max(source.size / LARGE_SHARD_BYTES, min(source.size / SMALL_SHARD_BYTES, _MANY_SHARDS), 2)
    bits = math.ceil(math.log2(shards))
    with ExitStack() as stack:
        rows = _kept(source.map(partial(fit_tasks.shard, settings.seed, bits), parcels.SCHEMA), stack)
        fetcher = _Fetcher(rows, 2**bits, max(1, _FETCHED_BYTES * 2**bits // source.size))
        sample, _ = corpus.take_sample(corpus.in_batches(fetcher))
        ledger = source.account(on_rejected)
        model.fit(sample)
        totals, sampled = fetcher.totals, len(sample)
        del sample
        if not fetcher.finished:
            rounds = max(1, math.ceil(math.log(ledger.documents / sampled, GROWTH)))
            ends = np.geomspace(sampled, max(ledger.documents, sampled + 1), rounds + 1) - sampled
            plan = fit_tasks.Plan(fetcher.taken(sampled), ends / ends[-1])
            totals = _learn_rest(source.spark, model, rows, 2**bits, plan, stack)
    documents = totals["documents"]
    return Fitted(model, documents, ledger.documents - documents, totals["conflicts"], ledger.rejected)


class _Fetcher:
    """Brings the first shards to the driver, a few at a time."""

    def __init__(self, rows: Frame, shards: int, step: int) -> None:
        self.totals: Counter[str] = Counter()
        self.finished = False
        self._rows, self._shards, self._step = rows, shards, step
        self._sizes: dict[int, int] = {}

    def __iter__(self) -> Iterator[pa.Table]:
        for first in range(0, self._shards, self._step):
            fetched = collect(self._rows.where(self._rows.key.between(first, first + self._step - 1)))
            for shard, pieces in parcels.by_key(fetched):
                rows, conflicts = corpus.winners(map(corpus.read_shard, pieces))
                self._sizes[shard] = len(rows)
                self.totals.update(documents=len(rows), conflicts=conflicts)
                yield rows
        self.finished = True

    def taken(self, documents: int) -> dict[int, int]:
        """How many of the first documents lie in each shard."""
        ends = np.minimum(np.cumsum([0, *self._sizes.values()]), documents)
        return dict(zip(self._sizes, np.diff(ends).tolist(), strict=True))


def _learn_rest(
    spark: Session, model: RoundModel, rows: Frame, shards: int, plan: fit_tasks.Plan, stack: ExitStack
) -> Counter[str]:
    context = spark.sparkContext
    sent = context.broadcast(SentModel.of(model))
    stack.callback(sent.destroy)
    tasks = min(shards, max(context.defaultParallelism, shards // 4))
    counts = _kept(map_groups(rows, tasks, partial(fit_tasks.count, sent, plan)), stack)
    totals: Counter[str] = Counter()
    for _, data in collect(counts.where(counts.key == fit_tasks.TOTALS)):
        totals.update(unpack(data).to_pylist()[0])
    rows.unpersist()

    seen = counts.where(counts.key == fit_tasks.SIGHTINGS).coalesce(context.defaultParallelism)
    words = seen.mapInArrow(fit_tasks.sightings, "word string, sightings long").groupBy("word").sum()
    words = words.orderBy(words[1].desc(), "word").limit(_CANDIDATES * model.settings.max_words).toArrow()
    model.admit(words[0].combine_chunks(), words[1].to_numpy(), totals["sighted"])

    for number in range(plan.rounds):
        if totals[f"round {number}"]:
            _learn_round(spark, model, counts.where(counts.key == number))
    model.settle(totals["documents"] - model.documents)
    return totals


def _learn_round(spark: Session, model: RoundModel, counts: Frame) -> None:
    """Each core sums its own E-steps, and then one part of everyone's sums."""
    cores, sent = spark.sparkContext.defaultParallelism, spark.sparkContext.broadcast(SentModel.of(model))
    try:
        sums = map_parcels(counts.coalesce(cores), partial(fit_tasks.infer, sent))
        blocks = collect(map_groups(sums, cores, fit_tasks.add_up))
    finally:
        sent.destroy()
    model.absorb(np.concatenate([np.frombuffer(data, np.float32) for _, data in blocks]))


def _kept(frame: Frame, stack: ExitStack) -> Frame:
    """On the executors' disks, until the job ends."""
    from pyspark import StorageLevel

    stack.callback(frame.unpersist)
    return frame.persist(StorageLevel.DISK_ONLY)
