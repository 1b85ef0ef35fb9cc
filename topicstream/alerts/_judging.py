"""Whether a series' latest counts are news."""

from topicstream.alerts._clock import Record
from topicstream.alerts._series import BUCKET, CLIMB, RUN, RUN_RATIO, count_now, expected_now, narrow, surprise
from topicstream.text.strings import helper

SURPRISE = 10.0  # nats that even a lone series must reach
MODEST = 28.0  # more nats, divided by the ratio of the rise: real shares wander by small ratios
LEAST_COUNT = 5
RECORD = 0.7  # of the fading surprise of a series' past episodes, which a longer rise must reach
OFTEN = 2.0  # recent episodes after which a lone bucket must be the fullest of them all
SHORTER = 0.85  # of the greatest surprise: an episode starts with the shortest window that has so much


@helper
def surprise_of(series: Record, clock: Record, measure: int, window: int, lift: float) -> float:
    """`lift` multiplies what is expected."""
    dispersion = series.dispersion / (1 + clock.serial - series.first[window])
    expected = expected_now(series, clock, measure, window) * lift
    return surprise(count_now(series, window), expected, series.support[window], dispersion)


@helper
def judge(series: Record, clock: Record, measure: int, lift: float) -> tuple[float, int]:
    """The greatest surprise among the windows, and the window that the rise fills."""
    best, filled = surprise_of(series, clock, measure, RUN, lift), RUN
    for window in (CLIMB, BUCKET):
        if series.first[window] != series.first[window - 1]:
            found = surprise_of(series, clock, measure, window, lift)
            if found >= SHORTER * best and count_now(series, window) >= LEAST_COUNT:
                best, filled = max(best, found), window
    return best, filled


@helper
def _may_be_news(series: Record, clock: Record, measure: int, threshold: float) -> bool:
    """Pearson's statistic is at least twice the surprise, and needs no logarithm."""
    for window in range(3):
        count, expected = count_now(series, window), expected_now(series, clock, measure, window)
        if count >= LEAST_COUNT and max(count - expected, 0.0) ** 2 >= threshold * expected:
            return True
    return False


@helper
def note_high(series: Record, clock: Record, measure: int, lift: float) -> None:
    series.last_high, series.high_count = clock.start, count_now(series, RUN)
    series.high_expected = expected_now(series, clock, measure, RUN) * lift


@helper
def is_news(series: Record, clock: Record, measure: int, lift: float, threshold: float, least: float) -> bool:
    """Whether an episode begins with this count, or has doubled its surprise since it was last told.

    It begins at a surprise of `threshold`, if the count is at least `least` above what is expected.
    """
    if series.alarm and series.count > RUN_RATIO * expected_now(series, clock, measure, BUCKET):
        note_high(series, clock, measure, lift)
    if not _may_be_news(series, clock, measure, threshold):
        return False
    found, window = judge(series, clock, measure, lift)
    if found < threshold / 2:
        return False
    if count_now(series, window) > max(series.support[window], 2 * expected_now(series, clock, measure, window)):
        series.risen = clock.weight
    height = series.count / max(clock.volume[measure], clock.least[measure]) * clock.weight
    if not series.alarm:
        # A series that often spikes must come near its recent record, in surprise or in height.
        is_great = series.first[window] != clock.serial and found * clock.weight >= RECORD * series.peak
        count, expected = count_now(series, window), expected_now(series, clock, measure, window) * lift
        if found < threshold + MODEST * expected / count or count < max(expected + least, LEAST_COUNT):
            return False
        if not is_great and height < series.top * min(1.0, series.episodes / clock.weight / OFTEN):
            return False
        series.episodes += clock.weight
        for longer in range(window):
            narrow(series, longer, window)
    series.peak = max(series.peak, found * clock.weight)
    series.top = max(series.top, height)
    if found < 2 * series.alarm:
        return False
    series.alarm = found
    note_high(series, clock, measure, lift)
    return True
