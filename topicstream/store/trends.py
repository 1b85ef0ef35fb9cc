"""How much of the stream a topic or a source is, over time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.store.schemas import COUNTS_FILE
from topicstream.store.snapshot import Snapshot
from topicstream.store.state import State
from topicstream.store.tally import ALL_TOPICS, buckets_of


@dataclass(frozen=True, kw_only=True)
class TrendQuery:
    interval: Interval
    topics: Collection[int] = (ALL_TOPICS,)  # a topic, and those merged into it
    source: str | None = None
    since: datetime | None = None  # from the bucket that holds this time
    until: datetime | None = None  # buckets that start before this time


def trend(snapshot: Snapshot, query: TrendQuery) -> pa.Table:
    """`start`, `documents` and `count` of each bucket that has documents, in order; undated ones last, under null."""
    wanted = pc.field("topic").isin([ALL_TOPICS, *query.topics])
    undated = pc.field("bucket").is_null()
    if query.since:
        wanted &= undated | (pc.field("bucket") >= _scalar(query.interval.floor(_moment(query.since))))
    if query.until:
        last = query.interval.floor(_moment(query.until) - 1)
        wanted &= undated | (pc.field("bucket") < _scalar(query.interval.after(last)))
    parts = [_by_bucket(counts, query) for counts in snapshot.counts(wanted)]
    return _summed(pa.concat_tables(parts or [_by_bucket(COUNTS_FILE.empty_table(), query)])).sort_by("start")


def watermark(state: State) -> np.datetime64:
    """The event time that the stream has reached: that of the partition furthest behind, and never past now."""
    behind = (np.datetime64(seconds, "s") for seconds in state.numbers("backlogs").values())
    return min([np.datetime64("now"), *behind])


def _by_bucket(counts: pa.Table, query: TrendQuery) -> pa.Table:
    chosen = pc.is_in(counts["topic"], pa.array(query.topics, pa.int32()))
    if query.source is not None:
        chosen = pc.and_(chosen, pc.equal(counts["source"], query.source).fill_null(False))
    columns = {
        "start": buckets_of(counts["bucket"], query.interval),
        "documents": pc.if_else(pc.equal(counts["topic"], ALL_TOPICS), counts["count"], 0.0),
        "count": pc.if_else(chosen, counts["count"], 0.0),
    }
    return _summed(pa.table(columns))


def _summed(table: pa.Table) -> pa.Table:
    sums = table.group_by("start", use_threads=False).aggregate([("documents", "sum"), ("count", "sum")])
    return sums.rename_columns({"documents_sum": "documents", "count_sum": "count"})


def _moment(time: datetime) -> np.ndarray:
    return np.asarray(pa.array([time], TIME).to_numpy())


def _scalar(moment: np.ndarray) -> pa.Scalar:
    return pa.array(moment, TIME)[0]
