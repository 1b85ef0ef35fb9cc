import numpy as np
import pytest

from topicstream.errors import InputError
from topicstream.intervals import Interval


@pytest.mark.parametrize(
    ("interval", "time", "start", "end"),
    [
        ("5m", "2020-03-04T10:07:59", "2020-03-04T10:05", "2020-03-04T10:10"),
        ("1d", "1450-06-07T23:59:59", "1450-06-07", "1450-06-08"),
        ("1w", "2024-01-07T12:00", "2024-01-01", "2024-01-08"),
        ("1w", "1969-12-31", "1969-12-29", "1970-01-05"),
        ("3mo", "1789-08-26", "1789-07-01", "1789-10-01"),
        ("10y", "1869-12-31", "1860-01-01", "1870-01-01"),
    ],
)
def test_buckets(interval, time, start, end):
    starts = Interval.parse(interval).floor(np.array([time, "NaT"], "datetime64[us]"))
    assert starts[0] == np.datetime64(start)
    assert np.isnat(starts[1])
    assert Interval.parse(interval).after(starts)[0] == np.datetime64(end)


@pytest.mark.parametrize(
    ("interval", "bucket", "fits"),
    [("1d", "1h", True), ("1mo", "1h", True), ("1mo", "1w", False), ("90m", "1h", False), ("1d", "1mo", False)],
)
def test_an_interval_is_made_of_whole_buckets(interval, bucket, fits):
    assert Interval.parse(interval).is_made_of(Interval.parse(bucket)) == fits


@pytest.mark.parametrize("text", ["", "0h", "h", "1 hour", "-1d", "1.5h", "1h\n"])
def test_other_spellings_are_refused(text):
    with pytest.raises(InputError, match="1mo"):
        Interval.parse(text)
