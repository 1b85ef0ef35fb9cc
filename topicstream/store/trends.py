"""How much of the stream a topic, an entity or a source is, over time."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import TIME
from topicstream.intervals import Interval, Times
from topicstream.store.parts import Part, parts_of
from topicstream.store.snapshot import Snapshot
from topicstream.store.spam import SPAM_SCORE
from topicstream.store.state import State
from topicstream.store.summaries import Amounts, Rows, live, mentions, span, topic_weights
from topicstream.store.tables import summed
from topicstream.text.strings import Flags


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which documents are counted, and how."""

    interval: Interval
    since: datetime | None = None  # from the bucket that holds this time
    until: datetime | None = None  # buckets that start before this time
    source: str | None = None
    spam_topics: Collection[int] = ()  # documents that are mostly of these are left out
    amount: Literal["count", "words"] = "count"

    def parts(self, snapshot: Snapshot, *, undated: bool = False) -> Iterator[tuple[Part, Rows, Flags]]:
        """Each part that reaches into the period, and which of its rows count, of all sources.

        Undated rows belong to no period, but count where there is none, or where `undated` says so.
        """
        first, end = self._period()
        undated = undated or not (self.since or self.until)
        for part in parts_of(snapshot):
            ends = part.summary(span)
            if ((ends >= first).any() and (ends < end).any()) or (undated and np.isnat(ends[-1])):
                rows, kept = part.summary(Rows.of), live(part)
                within = ((first <= rows.buckets) & (rows.buckets < end)) | (np.isnat(rows.buckets) & undated)
                if not within.all():
                    kept &= within[rows.bucket_of]
                if self.spam_topics:
                    kept &= part.summary(topic_weights).row_sums(self.spam_topics) <= SPAM_SCORE
                yield part, rows, kept

    def of_source(self, rows: Rows, kept: Flags) -> Flags:
        return kept if self.source is None else kept & (rows.source_of == pc.index(rows.sources, self.source).as_py())

    def amounts(self, rows: Rows, kept: Flags) -> Amounts:
        return np.multiply(rows.share if self.amount == "count" else rows.content_words, kept, dtype=np.float64)

    def chosen(
        self, part: Part, rows: Rows, kept: Flags, topics: Collection[int] | None = None, entity: str | None = None
    ) -> Amounts:
        """What each row counts for: nothing without the source and the entity, and for topics, its weight there."""
        amounts = self.amounts(rows, self.of_source(rows, kept))
        if topics is not None:
            amounts *= part.summary(topic_weights).row_sums(topics)
        if entity is not None:
            mentioned = part.summary(mentions)
            amounts *= mentioned.row_sums([pc.index(mentioned.names, entity).as_py()])
        return amounts

    def by_bucket(self, rows: Rows, **amounts: Amounts) -> pa.Table:
        """The sums for each `start`, which is null for undated rows."""
        return self.by_start(rows.buckets, {name: bucket_sums(rows, each) for name, each in amounts.items()})

    def by_start(self, buckets: Times, sums: Mapping[str, Amounts]) -> pa.Table:
        starts = self.interval.floor(buckets)
        firsts = np.flatnonzero(starts != np.r_[np.datetime64("NaT", "us"), starts[:-1]])
        joined = {name: np.add.reduceat(each, firsts) for name, each in sums.items()}
        return pa.table({"start": pa.array(starts[firsts], TIME, from_pandas=True), **joined})

    def _period(self) -> tuple[Times, Times]:
        first, end = np.array([-(2**62), 2**62], "datetime64[us]")
        if self.since:
            first = self.interval.floor(moment(self.since))
        if self.until:
            end = self.interval.after(self.interval.floor(moment(self.until) - 1))
        return first, end


def bucket_sums(rows: Rows, amounts: Amounts) -> Amounts:
    return np.asarray(np.bincount(rows.bucket_of, amounts, len(rows.buckets)), np.float64)


def in_order(tables: Iterable[pa.Table], names: Sequence[str]) -> pa.Table:
    """The parts' sums as one, for each `start` whose first sum is not 0; undated ones last."""
    empty = pa.schema({"start": TIME} | dict.fromkeys(names, pa.float64())).empty_table()
    sums = summed(pa.concat_tables([empty, *tables]), ["start"])
    return sums.filter(pc.greater(sums[names[0]], 0)).sort_by("start")


def trend(
    snapshot: Snapshot, scope: Scope, topics: Collection[int] | None = None, entity: str | None = None
) -> pa.Table:
    """`start`, `documents`, `total` and `count` of each bucket that has documents, in order; undated ones last."""
    tables = (
        scope.by_bucket(
            rows,
            documents=rows.share * kept,
            total=scope.amounts(rows, kept),
            count=scope.chosen(part, rows, kept, topics, entity),
        )
        for part, rows, kept in scope.parts(snapshot, undated=True)
    )
    return in_order(tables, ["documents", "total", "count"])


def sizes(snapshot: Snapshot, scope: Scope) -> pa.Table:
    """As `trend`, with the source's `documents` and their content words, as `tokens`."""
    tables = []
    for _, rows, kept in scope.parts(snapshot, undated=True):
        kept = scope.of_source(rows, kept)
        tables.append(scope.by_bucket(rows, documents=rows.share * kept, tokens=rows.content_words * kept))
    return in_order(tables, ["documents", "tokens"])


def totals(
    snapshot: Snapshot,
    scope: Scope,
    by: Literal["topic", "entity", "source"],
    topics: Collection[int] | None = None,
    entity: str | None = None,
) -> tuple[dict[Any, float], float]:
    """The amount of each stored topic id, entity or source over the whole period, and that of all documents."""
    found: Counter[Any] = Counter()
    whole = 0.0
    for part, rows, kept in scope.parts(snapshot):
        amounts = scope.chosen(part, rows, kept, topics, entity)
        if not amounts.any():
            continue
        whole += amounts.sum()
        if by == "source":
            names, sums = rows.sources, np.bincount(rows.source_of, amounts)
        else:
            columns = part.summary(topic_weights if by == "topic" else mentions)
            names, sums = columns.names, columns.column_sums(amounts)
        some = np.flatnonzero(sums)
        keys = some.tolist() if names is None else names.take(some).to_pylist()
        found.update(dict(zip(keys, sums[some].tolist(), strict=True)))
    return dict(found), float(whole)


def watermark(state: State) -> np.datetime64:
    """The event time that the stream has reached: that of the partition furthest behind, and never past now."""
    behind = (np.datetime64(seconds, "s") for seconds in state.numbers("backlogs").values())
    return min([np.datetime64("now"), *behind])


def moment(time: datetime) -> Times:
    return np.asarray(pa.array([time], TIME).to_numpy())
