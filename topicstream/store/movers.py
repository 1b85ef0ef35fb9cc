"""Which topics rise and which fall: by their share, so that a growing corpus lifts none."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from topicstream.store.snapshot import Snapshot
from topicstream.store.summaries import Amounts, topic_weights
from topicstream.store.trends import Scope, in_order

_STANDARD_ERRORS = 3
_STRAY_SHARE = 0.002  # of the documents at either end, whose dates would otherwise set the line


@dataclass(frozen=True)
class Mover:
    id: int
    share: float
    change: float
    clear: bool  # more than chance


def usual_span(times: Amounts, documents: Amounts) -> tuple[float, float]:
    """The first and last of the times, but for a few strays."""
    first, last = np.quantile(times, [_STRAY_SHARE, 1 - _STRAY_SHARE], weights=documents, method="inverted_cdf")
    return first, last


def movers(snapshot: Snapshot, scope: Scope, redirects: Mapping[int, int]) -> list[Mover]:
    """Fits a line to each topic's share, with buckets weighed by their size (the Cochran-Armitage test for trend).

    The largest change is first. With fewer than two buckets there is no line, and no mover.
    """
    tables = (
        scope.by_bucket(rows, amount=scope.chosen(part, rows, kept), count=rows.share * scope.of_source(rows, kept))
        for part, rows, kept in scope.parts(snapshot)
    )
    whole = in_order(tables, ["amount", "count"]).drop_null()
    if not len(whole):
        return []
    times, counts = whole["start"].cast(pa.int64()).to_numpy().astype(float), whole["count"].to_numpy()
    first, last = usual_span(times, counts)
    if first == last:
        return []
    amounts = whole["amount"].to_numpy() * ((first <= times) & (times <= last))
    middle = np.average(times, weights=amounts)
    spread = max(np.average(((times - middle) / (last - first)) ** 2, weights=amounts), 1e-12)

    sums: dict[int, Amounts] = defaultdict(lambda: np.zeros(2))  # of each topic's amounts, alone and times their time
    for part, rows, kept in scope.parts(snapshot):
        starts = scope.interval.floor(rows.buckets).astype(np.int64).astype(float)  # NaT is before any time
        inside = (first <= starts) & (starts <= last)
        factors = np.column_stack([inside, inside * (starts - middle) / (last - first)]).take(rows.bucket_of, axis=0)
        factors *= scope.chosen(part, rows, kept)[:, None]
        moments = part.summary(topic_weights).column_sums(factors)
        for id in np.flatnonzero(moments[:, 0]).tolist():
            sums[redirects.get(id, id)] += moments[id]

    found = []
    for id, (amount, moment) in sums.items():
        share, change = float(amount / amounts.sum()), float(moment / amounts.sum() / spread)
        error = (max(share * (1 - share), 1e-12) / counts.sum() / spread) ** 0.5
        found.append(Mover(id, round(share, 6), round(change, 6), bool(abs(change) > _STANDARD_ERRORS * error)))
    return sorted(found, key=lambda mover: (-abs(mover.change), mover.id))
