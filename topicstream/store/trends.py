"""How much of the stream a topic, an entity or a source is, over time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.store.schemas import COUNTS_FILE
from topicstream.store.snapshot import Snapshot
from topicstream.store.state import State
from topicstream.store.tally import ALL_TOPICS, buckets_of, summed

NO_ENTITY = pc.field("entity").is_null()


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Which documents are counted, and how."""

    interval: Interval
    since: datetime | None = None  # from the bucket that holds this time
    until: datetime | None = None  # buckets that start before this time
    source: str | None = None
    spam_topics: Collection[int] = ()  # documents that are mostly of these are left out
    amount: Literal["count", "words"] = "count"

    def counts(self, snapshot: Snapshot, wanted: pc.Expression) -> Iterator[pa.Table]:
        """Of all sources. At least one table, so that an empty stream needs no case of its own."""
        yield COUNTS_FILE.empty_table()
        yield from snapshot.counts(wanted, self.spam_topics)

    def period(self) -> pc.Expression:
        within = pc.scalar(True)
        if self.since:
            within &= pc.field("bucket") >= _scalar(self.interval.floor(_moment(self.since)))
        if self.until:
            within &= pc.field("bucket") < _scalar(self.interval.after(self.interval.floor(_moment(self.until) - 1)))
        return within

    def of_source(self) -> pc.Expression:
        return pc.scalar(True) if self.source is None else pc.field("source") == self.source


def trend(
    snapshot: Snapshot, scope: Scope, topics: Collection[int] = (ALL_TOPICS,), entity: str | None = None
) -> pa.Table:
    """`start`, `documents`, `total` and `count` of each bucket that has documents, in order; undated ones last."""
    whole = (pc.field("topic") == ALL_TOPICS) & NO_ENTITY
    chosen = pc.field("topic").isin(list(topics)) & scope.of_source()
    chosen &= NO_ENTITY if entity is None else pc.field("entity") == entity
    parts = []
    for counts in scope.counts(snapshot, (whole | chosen) & (scope.period() | pc.field("bucket").is_null())):
        for rows, columns in ((whole, ("count", scope.amount, None)), (chosen, (None, None, scope.amount))):
            part = counts.filter(rows)
            amounts = [part[name] if name else np.zeros(len(part)) for name in columns]
            table = pa.table(
                [buckets_of(part["bucket"], scope.interval), *amounts], ["start", "documents", "total", "count"]
            )
            parts.append(summed(table, ["start"]))
    return summed(pa.concat_tables(parts), ["start"]).sort_by("start")


def totals(snapshot: Snapshot, scope: Scope, wanted: pc.Expression, by: str) -> dict[Any, float]:
    """The amount of each topic or entity over the whole period."""
    parts = scope.counts(snapshot, wanted & scope.period() & scope.of_source())
    sums = summed(pa.concat_tables(summed(part.select([by, scope.amount]), [by]) for part in parts), [by])
    return dict(zip(sums[by].to_pylist(), sums[scope.amount].to_pylist(), strict=True))


def watermark(state: State) -> np.datetime64:
    """The event time that the stream has reached: that of the partition furthest behind, and never past now."""
    behind = (np.datetime64(seconds, "s") for seconds in state.numbers("backlogs").values())
    return min([np.datetime64("now"), *behind])


def _moment(time: datetime) -> np.ndarray:
    return np.asarray(pa.array([time], TIME).to_numpy())


def _scalar(moment: np.ndarray) -> pa.Scalar:
    return pa.array(moment, TIME)[0]
