from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicstream.errors import InputError
from topicstream.readers.times import microseconds, parse_time, regular_microseconds

NOON = datetime(2020, 1, 31, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        *("2020-01-31T12:00:00Z", "2020-01-31 12:00", "2020-01-31T13:00:00+01:00", "2020-01-31 12:00:00 UTC"),
        *("2020/1/31 12:00", "31/01/2020 12:00", "1/31/20 12:00 PM", "31.01.2020, 12:00", "20200131120000"),
        *("Fri, 31 Jan 2020 07:00:00 EST", "Fri Jan 31 12:00:00 +0000 2020", "January 31st, 2020 at 12:00"),
        "Fri Jan 31 2020 13:00:00 GMT+0100 (Central European Standard Time)",
        *(1580472000, 1580472000.0, "1580472000", 1580472000_000, 1580472000_000000, 1580472000_000000000),
    ],
)
def test_spellings_of_one_moment(value):
    assert parse_time(value) == NOON


@pytest.mark.parametrize("value", [1872, "1872", "1872-00-00", "1872-01", "Jan 1872", 18720101])
def test_a_partial_date_is_its_first_day(value):
    assert parse_time(value) == datetime(1872, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("03/04/2020", "--date-order"),
        ("0999-12-31", "outside the years"),
        ("2200-01-01", "outside the years"),
        (1e300, "outside the years"),
        (43861, "spreadsheet"),
        ("31 Jan 2020 12:00 IST", "time zone IST"),
        *((value, "not a date") for value in ("yesterday", "12:30", "2020-02-30", True, [], float("nan"), "1" * 999)),
    ],
)
def test_a_refusal_names_its_cause(value, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(value)


def test_the_date_order_decides():
    assert parse_time("03/04/2020", "dmy").month == parse_time("03.04.2020").month == 4
    assert parse_time("03/04/2020", "mdy").month == 3
    with pytest.raises(InputError, match="date order mdy"):
        parse_time("25/04/2020", "mdy")


@given(st.datetimes(), st.integers(-1439, 1439), st.sampled_from("T "), st.sampled_from(["auto", "minutes", "seconds"]))
def test_the_column_path_agrees_with_the_plain_one(moment, minutes, separator, precision):
    text = moment.replace(tzinfo=timezone(timedelta(minutes=minutes))).isoformat(separator, precision)
    for spelling in (text, text[:-6], text[:10]):
        column = regular_microseconds([None, spelling] * 10)
        if 1001 <= moment.year <= 2198:
            assert column == [None, microseconds(spelling, None)] * 10
        elif not 999 <= moment.year <= 2200:
            assert column is None


@given(
    st.lists(st.sampled_from([*"0123456789-/.:+ ,TZ٣", "Jan", "2020", "GMT", "PM", "(", ")", "e", "inf"])).map("".join)
)
def test_any_text_is_a_time_in_range_or_a_clear_error(text):
    with suppress(InputError):
        assert 1000 <= parse_time(text).year <= 2199
