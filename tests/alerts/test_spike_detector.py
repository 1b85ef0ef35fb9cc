from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from topicstream import SpikeDetector
from topicstream.errors import InputError

START = datetime(2024, 1, 1, tzinfo=UTC)
HOURS = 1000


def fired(counts, totals=None, hours=None):
    detector = SpikeDetector("1h")
    times = [START + timedelta(hours=hour) for hour in hours or range(len(counts))]
    updates = zip(times, counts, [None] * len(counts) if totals is None else totals, strict=True)
    return [at for at, update in enumerate(updates) if detector.update(*update)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("mean", [0.1, 5, 5000])
def test_noise_is_quiet_and_a_spike_fires_once(rng, mean):
    counts = rng.negative_binomial(5, 5 / (5 + mean), HOURS)
    counts[700:704] += int(8 * mean + 12)
    assert fired(counts) == [700]


def test_a_small_rise_that_lasts(rng):
    counts = rng.poisson(np.where(np.arange(HOURS) < 700, 3, 7))
    (first,) = fired(counts)
    assert 700 < first < 730


def test_a_daily_peak_is_usual_but_not_at_night(rng):
    counts = rng.poisson(np.where(np.arange(HOURS) % 24 == 12, 100, 10))
    counts[24 * 35 + 3] = 100
    assert [at for at in fired(counts) if at > 24 * 7] == [24 * 35 + 3]


def test_a_record_is_told_however_wild_the_past(rng):
    counts = rng.poisson(10, HOURS)
    counts[100:900:100] = 1000, 900, 1000, 1000, 200, 200, 200, 3000
    assert fired(counts) == [100, 200, 300, 400, 800]


def test_with_totals_it_is_the_share_that_counts(rng):
    totals = np.where(np.arange(HOURS) == 500, 20_000, 1000)
    counts = rng.binomial(totals, np.where(np.arange(HOURS) == 700, 0.1, 0.02))
    assert fired(counts, totals) == [700]


def test_a_backlog_after_a_gap_is_no_spike():
    assert fired([10] * 100 + [500] + [10] * 5, hours=[*range(100), *range(150, 156)]) == []


def test_the_alert_and_the_warm_up():
    detector = SpikeDetector("1d")
    assert detector.warming_up
    *quiet, alert = (detector.update(START + timedelta(day), 10 + 90 * (day == 20)) for day in range(21))
    assert not any(quiet)
    assert not detector.warming_up
    assert (alert.start, alert.observed, round(alert.expected)) == (START + timedelta(20), 100, 10)


@pytest.mark.parametrize("update", [("2024", 1), (START, -1), (START, float("nan")), (START, 5, 4)])
def test_bad_updates_are_refused(update):
    with pytest.raises(InputError):
        SpikeDetector().update(*update)
