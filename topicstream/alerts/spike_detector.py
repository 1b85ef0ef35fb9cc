"""Spikes in one series of counts."""

from datetime import UTC, datetime

import numpy as np

from topicstream.alerts._clock import (
    DAY,
    DOCUMENTS,
    PHASES,
    Record,
    Records,
    bucket_starts,
    new_clock,
    on_time,
    open_bucket,
)
from topicstream.alerts._judging import SURPRISE, is_news
from topicstream.alerts._series import HEAVY, RUN, SERIES, UNSEEN, Rhythms, add, scale_back
from topicstream.alerts.alert import Alert, alert_id, moment, strength
from topicstream.errors import InputError
from topicstream.intervals import Interval
from topicstream.kernels import kernel

WARM_UP_BUCKETS = 7
MAX_COUNT = 1e12


class SpikeDetector:
    """Tells when a count rises beyond its usual level, spread and rhythm.

    >>> detector = SpikeDetector("1d")
    >>> [day for day in range(1, 31) if detector.update(datetime(2024, 1, day), 90 if day in (25, 26) else 10)]
    [25]
    """

    def __init__(self, bucket: str | Interval = "1h") -> None:
        self.bucket = bucket if isinstance(bucket, Interval) else Interval.parse(str(bucket))
        self._clocks = new_clock(self.bucket)
        self._table, self._rhythms = np.zeros(1, SERIES), np.zeros((1, PHASES + 1), np.float32)
        self._warm_up = max(WARM_UP_BUCKETS, DAY // int(self._clocks["length"][0]))
        self._has_totals: bool | None = None

    @property
    def warming_up(self) -> bool:
        """True until it has seen seven buckets, and a day's worth."""
        return bool(self._clocks["serial"][0] <= self._warm_up)

    def update(self, time: datetime, count: float, total: float | None = None) -> Alert | None:
        """Adds `count`, out of `total` if given, to the bucket of `time`. Returns an alert when an episode begins.

        A time with no zone is UTC. A bucket with no update is a gap, not a zero, and a late update is ignored.
        """
        if not isinstance(time, datetime):
            raise InputError(f"The time must be a datetime, not {time!r}.")
        if not 0 <= count <= MAX_COUNT or not (total is None or count <= total <= MAX_COUNT):
            raise InputError(f"Cannot count {count} out of {total}: give 0 <= count <= total <= {MAX_COUNT:g}.")
        if self._has_totals == (total is None):
            raise InputError("Give a total with every update, or with none.")
        self._has_totals = total is not None
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        start = bucket_starts(self.bucket, np.array([time.replace(tzinfo=None)], "datetime64[us]"))[0]
        if self._clocks["weight"][0] > HEAVY:
            scale_back(self._table, self._rhythms, self._clocks)
        volume = -1.0 if total is None else float(total)
        expected = _update(self._table, self._rhythms, self._clocks, start, float(count), volume, self._warm_up)
        if not expected:
            return None
        series = self._table[0]
        begun, observed = moment(series["start"][RUN]), float(series["high_count"])
        id = alert_id("topic", "", begun)
        return Alert(
            id, "topic", begun, None, time, None, None, (), observed, expected, strength(series["alarm"]), (), ()
        )


@kernel
def _update(
    table: Records, rhythms: Rhythms, clocks: Records, start: int, count: float, total: float, warm_up: int
) -> float:
    """What was expected, if an episode begins, or else 0. A negative `total` stands for none."""
    clock: Record = clocks[0]
    series: Record = table[0]
    if not on_time(clock, start) or 0 < clock.start - start <= 8 * clock.length:
        return 0.0
    if start != clock.start:
        elapsed = (start - clock.start) // clock.length
        open_bucket(clock, start, 1.0, 0)
        # After a gap, a feed may deliver all that it held back.
        clock.least[DOCUMENTS] = elapsed if total < 0 else 0
    clock.volume[DOCUMENTS] = 1 if total < 0 else clock.volume[DOCUMENTS] + total
    add(table, rhythms, 0, clock, DOCUMENTS, count, UNSEEN)
    if 1 < clock.serial <= warm_up:
        series.top = max(series.top, series.count / max(clock.volume[DOCUMENTS], clock.least[DOCUMENTS], 1.0))
    was_quiet = not series.alarm
    if clock.serial > warm_up and is_news(series, clock, DOCUMENTS, 1.0, SURPRISE, 0.0) and was_quiet:
        return float(series.high_expected)
    return 0.0
