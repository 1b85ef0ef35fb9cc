"""A series of counts: its share of the volume so far, with its spread and rhythm, and its recent windows.

A series is visited only when it is counted. Its *run* is the stretch of any length over which a CUSUM has stayed
above zero (Page, 1954), and its *climb* is the steep end of the run. With the open bucket, these stand in for the
candidate windows of Poisson-FOCuS (Ward et al., 2023), in constant memory.
"""

import math

import numpy as np
from numpy.typing import NDArray

from topicstream.alerts._clock import DAY, PHASES, REMEMBERED, Record, Records
from topicstream.text.strings import helper

Rhythms = NDArray[np.float32]  # [series, PHASES + 1]: weighted counts without outliers, and their sum

UNSEEN = 0.5  # the count credited to a series with no past
DISPERSION, DISPERSION_WEIGHT = 0.03, 100.0  # assumed until a series shows its own
OUTLIER = 3.0  # standard deviations at which a bucket stops adding to the dispersion
RUN_RATIO, RUN_FLOOR = 1.5, 32.0  # a run lasts while above this ratio, plus so many counts per half-life
PAUSE = 8.0  # counts that a run's pace may miss, over two or more ordinary buckets, before it is over
FORESIGHT = 3.0  # counts: the climb starts where so many more would be most surprising
RHYTHM_FROM, RHYTHM_PRIOR = 20.0, 5.0  # counts
RHYTHM_STEP = 4.0  # times an outlier's limit: a peak that recurs is soon learned, and a single spike is not
EXAMPLES = 5
HEAVY = 2.0**16  # the clock's weight at which everything is scaled back
RUN, CLIMB, BUCKET = range(3)  # the windows

SERIES = np.dtype(
    [
        ("passed", "f8"),  # the clock's, when last counted
        ("serial", "i4"),  # the bucket in which it was last counted
        ("count", "f4"),  # in that bucket
        ("season", "f4"),  # what the rhythm multiplies the share by in that bucket
        ("phases", "u1", 2),  # that bucket's hour and weekday
        ("kind", "u1"),
        ("has_rhythm", "?"),
        ("history", "f4"),  # weighted count
        ("since", "f4"),  # the clock's history before the series could occur
        ("excess", "f4"),  # weighted variance beyond Poisson's
        ("squares", "f4"),  # weighted squares of what was expected
        ("credit", "f4"),  # the CUSUM, in counts
        ("missed", "f4"),  # of the run's pace, since its last high bucket
        ("dispersion", "f4"),  # before the run
        # Of each window:
        ("start", "i8", 3),
        ("first", "i4", 3),  # the serial of its first bucket
        ("share", "f4", 3),  # before it
        ("support", "f4", 3),  # the count that the share rests on
        ("counted", "f4", 3),  # these two leave out the last bucket
        ("expected", "f4", 3),
        # Of its episode:
        ("alarm", "f4"),  # the surprise last told, or 0 outside an episode
        ("last_high", "i8"),  # the start of the last bucket that was well above the usual
        ("high_count", "f4"),  # the run's two figures at that time
        ("high_expected", "f4"),
        ("peak", "f4"),  # weighted surprise of past episodes
        ("top", "f4"),  # weighted share of their fullest bucket
        ("episodes", "f4"),  # their weighted number
        ("risen", "f4"),  # the clock's weight when it last came halfway to an alert, and doubled its count
        ("examples", "u4", EXAMPLES),  # numbers of its latest documents, newest first
        ("vouched", "u1"),  # counts that new sources may still add to the run
        ("featured", "u2"),  # documents in which an entity was the rarest, modulo 2**16
        ("featured_history", "f4"),  # the same, weighted
    ],
    align=True,
)


@helper
def surprise(count: float, expected: float, support: float, dispersion: float) -> float:
    """The log likelihood ratio of a rise, under a negative binomial.

    Its variance has the series' dispersion and the doubt in a share that rests on `support` counts.
    With no dispersion, this is the G-test of the window against the past.
    """
    if count <= expected or expected <= 0:
        return 0.0
    shape = 1 / (dispersion + 1 / support)
    return count * math.log(count / expected) - (count + shape) * math.log((count + shape) / (expected + shape))


@helper
def dispersion_of(series: Record, clock: Record) -> float:
    prior = DISPERSION_WEIGHT * clock.weight
    return float(max(series.excess + DISPERSION * prior, 0.0) / (series.squares + prior))


@helper
def count_now(series: Record, window: int) -> float:
    return float(series.counted[window] + series.count)


@helper
def expected_now(series: Record, clock: Record, measure: int, window: int) -> float:
    volume = max(clock.volume[measure], clock.least[measure]) * series.season
    return float(series.expected[window] + series.share[window] * volume)


@helper
def narrow(series: Record, window: int, to: int) -> None:
    """Makes a window the same as a shorter one."""
    series.start[window], series.first[window] = series.start[to], series.first[to]
    series.share[window], series.support[window] = series.share[to], series.support[to]
    series.counted[window], series.expected[window] = series.counted[to], series.expected[to]


@helper
def _last_bucket(series: Record, clock: Record, measure: int) -> tuple[float, float]:
    """The volume of the bucket in which the series was last counted, and of those closed since."""
    passed = clock.passed[measure] - series.passed
    if clock.serial - series.serial > REMEMBERED:
        return 0.0, passed
    volume = min(float(clock.volumes[measure, series.serial % REMEMBERED]), passed)
    return volume, passed - volume


@helper
def credit_now(series: Record, clock: Record, measure: int) -> tuple[float, float]:
    """The CUSUM and `missed` of a series not yet counted in the open bucket. Its run is over at a CUSUM of 0."""
    if series.serial < clock.resumed:
        return 0.0, 0.0
    volume, silent = _last_bucket(series, clock, measure)
    floor = RUN_FLOOR * clock.fading / max(clock.usual[measure], 1e-9)
    expected = series.share[BUCKET] * series.season * volume
    credit = series.credit + series.count - RUN_RATIO * expected - floor * volume
    pace = count_now(series, RUN) / max(series.expected[RUN] / series.share[RUN] + volume, 1.0)
    missed, ordinary = pace * silent, clock.serial - series.serial - 1
    if series.count <= RUN_RATIO * expected:
        missed, ordinary = missed + series.missed + pace * volume - series.count, ordinary + 1 + (series.missed > 0)
    if ordinary > 1 and missed > PAUSE:
        return 0.0, 0.0
    # Capped, so that a run ends as soon after a great spike as after a small one.
    return float(min(credit, 3 + 2 * expected) - (RUN_RATIO * series.share[BUCKET] + floor) * silent), float(missed)


@helper
def _close_buckets(series: Record, rhythms: Rhythms, row: int, clock: Record, measure: int) -> None:
    volume, silent = _last_bucket(series, clock, measure)
    expected, dispersion = series.share[BUCKET] * series.season * volume, dispersion_of(series, clock)
    if series.support[BUCKET] > 1:
        count = min(series.count, 1 + expected + OUTLIER * math.sqrt(expected + dispersion * expected**2))
        missed = series.share[BUCKET] * silent
        empty = missed**2 / max(clock.serial - series.serial - 1 + missed, 1.0)
        series.excess += clock.weight * (((count - expected) ** 2 - count) / (1 + expected) + empty)
        series.squares += clock.weight * (expected**2 / (1 + expected) + empty)
        if series.has_rhythm:
            count = min(series.count, RHYTHM_STEP * count)
            rhythms[row, series.phases[0]] += count * clock.weight
            rhythms[row, series.phases[1]] += count * clock.weight
            rhythms[row, PHASES] += count * clock.weight
    series.credit, series.missed = credit_now(series, clock, measure)
    if series.credit <= 0:
        return
    for window in range(3):
        series.counted[window] += series.count
        series.expected[window] += series.share[window] * (series.season * volume + silent)
    if series.first[CLIMB] != series.first[BUCKET] and _promise(series, BUCKET) > _promise(series, CLIMB):
        narrow(series, CLIMB, BUCKET)


@helper
def _promise(series: Record, window: int) -> float:
    """The surprise of a window if the rise goes on, against one baseline for all windows."""
    expected = series.expected[window] * series.share[CLIMB] / series.share[window]
    return surprise(series.counted[window] + FORESIGHT, expected, series.support[CLIMB], series.dispersion)


@helper
def _season(rhythms: Rhythms, row: int, series: Record, clock: Record, measure: int) -> float:
    if not series.has_rhythm:
        if series.support[BUCKET] < RHYTHM_FROM or series.since > clock.history[measure] / 4:
            return 1.0
        series.has_rhythm, rhythms[row, PHASES] = True, series.history
        for phase in range(PHASES):
            rhythms[row, phase] = series.history * clock.phases[measure, phase] / clock.history[measure]
    season, prior = 1.0, RHYTHM_PRIOR * clock.weight
    for phase in (clock.hour, clock.weekday):
        even = rhythms[row, PHASES] * clock.phases[measure, phase] / clock.history[measure]
        # In the first week, the hours of a day so far would pass for its weekday.
        if phase == clock.hour or clock.serial * clock.length > 7 * DAY:
            season *= (rhythms[row, phase] + prior) / (even + prior)
    return season


@helper
def add(table: Records, rhythms: Rhythms, row: int, clock: Record, measure: int, count: float, unseen: float) -> None:
    """Counts the series in the open bucket."""
    series: Record = table[row]
    if series.serial != clock.serial:
        if series.serial:
            _close_buckets(series, rhythms, row, clock, measure)
        past = (clock.history[measure] - series.since) / clock.weight
        series.start[BUCKET], series.first[BUCKET] = clock.start, clock.serial
        series.support[BUCKET] = series.history / clock.weight + unseen
        series.share[BUCKET] = series.support[BUCKET] / max(past, 1e-3)
        series.counted[BUCKET] = series.expected[BUCKET] = series.count = 0
        series.season = _season(rhythms, row, series, clock, measure)
        series.serial, series.passed = clock.serial, clock.passed[measure]
        series.phases[0], series.phases[1] = clock.hour, clock.weekday
        if series.credit <= 0:
            narrow(series, RUN, BUCKET)
            narrow(series, CLIMB, BUCKET)
            series.dispersion = dispersion_of(series, clock)
            series.credit = series.missed = series.alarm = series.vouched = 0
    series.count += count
    series.history += count * clock.weight


def scale_back(table: Records, rhythms: Rhythms, clocks: Records) -> None:
    """Divides all that is weighted by the clock's weight, before it can overflow."""
    weight = float(clocks["weight"][0])
    for name in ("history", "since", "excess", "squares", "peak", "top", "episodes", "risen", "featured_history"):
        table[name] /= weight
    rhythms[np.flatnonzero(table["has_rhythm"])] /= weight
    for name in ("weight", "history", "phases"):
        clocks[name] /= weight
