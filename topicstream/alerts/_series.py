"""The one statistic: how surprising a series' latest counts are, given its share of the volume so far.

A series is visited only when it is counted. It is then judged over two windows: the open bucket, and its run,
the stretch of any length over which a CUSUM has stayed above zero (Page, 1954).
"""

import math

import numpy as np
from numpy.typing import NDArray

from topicstream.alerts._clock import PHASES, REMEMBERED, Record, Records
from topicstream.text.strings import helper

Rhythms = NDArray[np.float32]  # [series, PHASES]: weighted counts

SURPRISE = 9.0  # nats that even a lone series must reach
RECORD = 0.7  # of its last episode's surprise, fading, which a series must reach to raise another
UNSEEN = 0.5  # the count credited to a series with no past
DISPERSION, DISPERSION_WEIGHT = 0.03, 10.0  # assumed until a series shows its own
OUTLIER = 3.0  # standard deviations at which a bucket stops adding to the dispersion
RUN_RATIO, RUN_FLOOR = 1.5, 32.0  # a run lasts while above this ratio, plus so many counts per half-life
PAUSE = 4.0  # an episode outlasts a silence until it has missed about so many times its credit
RHYTHM_FROM, RHYTHM_PRIOR = 20.0, 5.0  # counts
EXAMPLES = 4
HEAVY = 2.0**16  # the clock's weight at which everything is scaled back

SERIES = np.dtype(
    [
        ("passed", "f8"),  # the clock's, when last counted
        ("run_start", "i8"),
        ("last_high", "i8"),  # the start of its episode's last bucket that was well above the usual
        ("serial", "i4"),  # the bucket in which it was last counted
        ("count", "f4"),  # in that bucket
        ("share", "f4"),  # before that bucket
        ("season", "f4"),  # what the rhythm multiplies the share by in that bucket
        ("support", "f4"),  # the count that `share` rests on
        ("history", "f4"),  # weighted count
        ("since", "f4"),  # the clock's history before the series could occur
        ("excess", "f4"),  # weighted variance beyond Poisson's
        ("squares", "f4"),  # weighted squares of what was expected
        ("credit", "f4"),  # the CUSUM, in counts
        ("run_count", "f4"),  # these two leave out the last bucket
        ("run_expected", "f4"),
        ("run_share", "f4"),
        ("run_support", "f4"),
        ("run_dispersion", "f4"),
        ("high_count", "f4"),  # the run's two figures at `last_high`
        ("high_expected", "f4"),
        ("peak", "f4"),  # weighted surprise of the last episode
        ("alarm", "f4"),  # the surprise last told, or 0 outside an episode
        ("risen", "f4"),  # the clock's weight when it last came halfway to an alert, and doubled its count
        ("examples", "u4", EXAMPLES),  # numbers of its latest documents, newest first
        ("vouched", "u1"),  # counts that new sources may still add to the run
        ("kind", "u1"),
        ("has_rhythm", "?"),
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
def expected_now(series: Record, clock: Record, measure: int) -> tuple[float, float]:
    """What the open bucket should hold so far, and the run with it."""
    volume = max(clock.volume[measure], clock.least[measure]) * series.season
    return series.share * volume, series.run_expected + series.run_share * volume


@helper
def _start_run(series: Record, clock: Record) -> None:
    series.run_dispersion = dispersion_of(series, clock)
    series.run_start, series.run_share, series.run_support = clock.start, series.share, series.support
    series.run_count = series.run_expected = series.credit = 0


@helper
def _last_bucket(series: Record, clock: Record, measure: int) -> tuple[float, float]:
    """The volume of the bucket in which the series was last counted, and of those closed since."""
    passed = clock.passed[measure] - series.passed
    if clock.serial - series.serial > REMEMBERED:
        return 0.0, passed
    volume = min(float(clock.volumes[measure, series.serial % REMEMBERED]), passed)
    return volume, passed - volume


@helper
def credit_now(series: Record, clock: Record, measure: int) -> float:
    """The CUSUM of a series not yet counted in the open bucket. Its run is over at 0 or less."""
    if series.serial < clock.resumed:
        return 0.0
    volume, silent = _last_bucket(series, clock, measure)
    floor = RUN_FLOOR * clock.fading / max(clock.usual[measure], 1e-9)
    expected = series.share * series.season * volume
    credit = series.credit + series.count - RUN_RATIO * expected - floor * volume
    drain = RUN_RATIO * series.share + floor
    if series.alarm:
        run_volume = series.run_expected / series.run_share + volume
        drain = max(drain, (series.run_count + series.count) / max(run_volume, 1.0) / PAUSE)
    # Capped, so that a run ends as soon after a great spike as after a small one.
    return float(min(credit, 3 + 2 * expected) - drain * silent)


@helper
def _close_buckets(series: Record, clock: Record, measure: int) -> None:
    volume, silent = _last_bucket(series, clock, measure)
    expected, dispersion = series.share * series.season * volume, dispersion_of(series, clock)
    if series.support > 1:
        count = min(series.count, 1 + expected + OUTLIER * math.sqrt(expected + dispersion * expected**2))
        missed = series.share * silent
        empty = missed**2 / max(clock.serial - series.serial - 1 + missed, 1.0)
        series.excess += clock.weight * (((count - expected) ** 2 - count) / (1 + expected) + empty)
        series.squares += clock.weight * (expected**2 / (1 + expected) + empty)
    series.credit = credit_now(series, clock, measure)
    series.run_count += series.count
    series.run_expected += series.run_share * (series.season * volume + silent)


@helper
def _season(rhythms: Rhythms, row: int, series: Record, clock: Record, measure: int) -> float:
    if not series.has_rhythm:
        if series.support < RHYTHM_FROM or series.since > clock.history[measure] / 4:
            return 1.0
        series.has_rhythm = True
        for phase in range(PHASES):
            rhythms[row, phase] = series.history * clock.phases[measure, phase] / clock.history[measure]
    season, prior = 1.0, RHYTHM_PRIOR * clock.weight
    for phase in (clock.hour, clock.weekday):
        even = series.history * clock.phases[measure, phase] / clock.history[measure]
        season *= (rhythms[row, phase] + prior) / (even + prior)
    return season


@helper
def add(table: Records, rhythms: Rhythms, row: int, clock: Record, measure: int, count: float, unseen: float) -> None:
    """Counts the series in the open bucket."""
    series: Record = table[row]
    if series.serial != clock.serial:
        if series.serial:
            _close_buckets(series, clock, measure)
        past = (clock.history[measure] - series.since) / clock.weight
        series.support = series.history / clock.weight + unseen
        series.share = series.support / max(past, 1e-3)
        series.season = _season(rhythms, row, series, clock, measure)
        series.serial, series.passed, series.count = clock.serial, clock.passed[measure], 0
        if series.credit <= 0:
            _start_run(series, clock)
            series.alarm = series.vouched = 0
    series.count += count
    series.history += count * clock.weight
    if series.has_rhythm:
        rhythms[row, clock.hour] += count * clock.weight
        rhythms[row, clock.weekday] += count * clock.weight


@helper
def judge(series: Record, clock: Record, measure: int, lift: float) -> tuple[float, bool]:
    """The greater surprise of the two windows, and whether it is the open bucket's.

    `lift` multiplies what is expected.
    """
    expected, run_expected = expected_now(series, clock, measure)
    alone = surprise(series.count, expected * lift, series.support, dispersion_of(series, clock))
    if not series.run_count:
        return alone, False
    run = surprise(series.run_count + series.count, run_expected * lift, series.run_support, series.run_dispersion)
    return max(alone, run), alone > run


@helper
def is_news(series: Record, clock: Record, measure: int, lift: float, threshold: float) -> bool:
    """Whether an episode begins with this count, or has doubled its surprise since it was last told."""
    count = series.run_count + series.count
    expected, run_expected = expected_now(series, clock, measure)
    if series.count > RUN_RATIO * expected:
        series.last_high, series.high_count, series.high_expected = clock.start, count, run_expected * lift
    # Pearson's statistic is at least twice the surprise and needs no logarithm.
    if count < 3 or (
        max(series.count - expected, 0.0) ** 2 < threshold * expected
        and max(count - run_expected, 0.0) ** 2 < threshold * run_expected
    ):
        return False
    found, is_sudden = judge(series, clock, measure, lift)
    if found < threshold / 2:
        return False
    if count > series.run_support:
        series.risen = clock.weight
    if is_sudden and not series.alarm:
        _start_run(series, clock)
    if not series.alarm and found < max(threshold, RECORD * series.peak / clock.weight):
        return False
    series.peak = max(series.peak, found * clock.weight)
    if found < 2 * series.alarm:
        return False
    series.alarm, series.last_high = found, clock.start
    series.high_count, series.high_expected = (
        series.run_count + series.count,
        expected_now(series, clock, measure)[1] * lift,
    )
    return True


def scale_back(table: Records, rhythms: Rhythms, clocks: Records) -> None:
    """Divides all that is weighted by the clock's weight, before it can overflow."""
    weight = float(clocks["weight"][0])
    for name in ("history", "since", "excess", "squares", "peak", "risen"):
        table[name] /= weight
    rhythms[np.flatnonzero(table["has_rhythm"])] /= weight
    for name in ("weight", "history", "phases"):
        clocks[name] /= weight
