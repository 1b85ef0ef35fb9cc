"""Which topics rise and which fall: by their share, so that a growing corpus lifts none."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.store.snapshot import Snapshot
from topicstream.store.tally import ALL_TOPICS, buckets_of, summed
from topicstream.store.trends import NO_ENTITY, Scope

_STANDARD_ERRORS = 3
_STRAY_SHARE = 0.002  # of the documents at either end, whose dates would otherwise set the line


@dataclass(frozen=True)
class Mover:
    id: int
    share: float
    change: float


def movers(snapshot: Snapshot, scope: Scope, redirects: Mapping[int, int]) -> list[Mover]:
    """Fits a line to each topic's share, with buckets weighed by their size (the Cochran-Armitage test for trend)."""
    wanted = NO_ENTITY & pc.field("bucket").is_valid() & scope.period() & scope.of_source()
    parts = [
        summed(
            pa.table(
                [part["topic"], buckets_of(part["bucket"], scope.interval), part["count"], part[scope.amount]],
                ["topic", "start", "count", "amount"],
            ),
            ["topic", "start"],
        )
        for part in scope.counts(snapshot, wanted)
    ]
    cells = summed(pa.concat_tables(parts), ["topic", "start"]).sort_by("start")
    topics, counts, amounts = (cells[name].to_numpy() for name in ("topic", "count", "amount"))
    times, whole = cells["start"].cast(pa.int64()).to_numpy().astype(float), topics == ALL_TOPICS
    if not amounts[whole].any():
        return []
    first, last = np.quantile(
        times[whole], [_STRAY_SHARE, 1 - _STRAY_SHARE], weights=counts[whole], method="inverted_cdf"
    )
    if first == last:
        return []
    amounts = amounts * ((first <= times) & (times <= last))
    total = amounts[whole].sum()
    centred = (times - np.average(times[whole], weights=amounts[whole])) / (last - first)
    spread = np.average(centred[whole] ** 2, weights=amounts[whole])

    stored, places = np.unique(topics[~whole], return_inverse=True)
    ids, merged = np.unique(np.array([redirects.get(id, id) for id in stored.tolist()], np.int64), return_inverse=True)
    shares = np.bincount(merged[places], amounts[~whole]) / total
    changes = np.bincount(merged[places], (amounts * centred)[~whole]) / total / max(spread, 1e-12)
    errors = np.sqrt(np.maximum(shares * (1 - shares), 1e-12) / counts[whole].sum() / max(spread, 1e-12))
    clear = np.flatnonzero(np.abs(changes) > _STANDARD_ERRORS * errors)
    clear = clear[np.argsort(-np.abs(changes[clear]), kind="stable")]
    return list(map(Mover, ids[clear].tolist(), shares[clear].round(6).tolist(), changes[clear].round(6).tolist()))
