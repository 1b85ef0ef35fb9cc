"""Dates as people and programs spell them. A time with no zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import TIME
from topicstream.errors import InputError

AMBIGUOUS = "could be day/month or month/day; choose with --date-order dmy or --date-order mdy"
OTHER_ORDER = "does not fit the date order"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FIRST_YEAR, _LAST_YEAR = 1000, 2199
_EARLIEST = (datetime(_FIRST_YEAR, 1, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND
_LATEST = (datetime(_LAST_YEAR + 1, 1, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND - 1
_OUT_OF_RANGE = f"is outside the years {_FIRST_YEAR} to {_LAST_YEAR}"
_UNREADABLE = "is not a date; write it as 2020-01-31T12:00:00Z or as seconds since 1970, or use --field"
_LONGEST = 80

_ZONED = re.compile(r"Z|:\d\d(\.\d{1,9})?[-+]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_COMPACT = re.compile(r"(1[0-9]|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([0-9]{6})?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)(?:\2(\d\d?))?(?![\d:])(.*)")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
# JavaScript's "GMT+0100 (CET)" is an hour ahead, but dateutil reads it as POSIX does: an hour behind.
_ZONE_NOISE = re.compile(r"(?:GMT|UTC)(?=[-+]\d)|\([^()]*\)$")
# Hours ahead of UTC: the names of RFC 2822, and Central Europe's.
_ZONES = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2}


def parse_time(value: str | int | float | date, date_order: str | None = None) -> datetime:
    """Reads ISO 8601, a year, a Unix time (seconds to nanoseconds), or a date in digits or English words.

    >>> parse_time("31 Jan 2020 13:00 +0100").isoformat()
    '2020-01-31T12:00:00+00:00'
    """
    return _EPOCH + microseconds(value, date_order) * _MICROSECOND


def microseconds(value: Any, date_order: str | None) -> int:
    """`parse_time`, as microseconds since 1970."""
    try:
        moment = _read(value, date_order)
        if isinstance(moment, datetime):
            moment = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
        if not _EARLIEST <= moment <= _LATEST:
            raise InputError(_OUT_OF_RANGE)
    except (ValueError, ArithmeticError) as error:
        cause = error if isinstance(error, InputError) else _UNREADABLE
        raise InputError(f"{value!r:.{_LONGEST}} {cause}") from None
    return moment


def regular_microseconds(values: list[Any]) -> list[Any] | None:
    """`microseconds` of a whole column at once, if it is all Unix seconds or all ISO times, with gaps or not."""
    kinds = set(map(type, values))
    if kinds == {int} and min(values) >= 10**8 and max(values) <= _LATEST // 10**6:
        return [value * 10**6 for value in values]
    if kinds - {type(None)} == {str} and len(values) > 16:  # for fewer, the calls to Arrow cost more than they save
        zoned = _ZONED.search(next(filter(None, values), ""))
        with suppress(ValueError):
            moments = pa.array(values, pa.string()).cast(TIME if zoned else pa.timestamp("us")).view(pa.int64())
            numbers = moments.drop_null().to_numpy() if moments.null_count else moments.to_numpy()
            if numbers.min() >= _EARLIEST and numbers.max() <= _LATEST:
                return list(moments.to_pylist() if moments.null_count else numbers.tolist())
    return None


def with_iso_times(table: pa.Table) -> pa.Table:
    """Spells a table's times as in 2020-01-31T12:00:00Z."""
    for number, field in enumerate(table.schema):
        if field.type == TIME:
            text = table[number].cast(pa.timestamp("us")).cast(pa.string())
            text = pc.replace_substring(pc.replace_substring(text, " ", "T"), ".000000", "")
            table = table.set_column(number, field.name, pc.binary_join_element_wise(text, "Z", ""))
    return table


def _read(value: Any, date_order: str | None) -> datetime | int:
    if isinstance(value, str) and len(value) <= _LONGEST:
        text = value.strip()
        if number := _NUMBER.fullmatch(text):
            return _from_number(float(text) if number[1] else int(text))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return _from_words(text, date_order)
    if type(value) in (int, float):
        return _from_number(value)
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    raise InputError(_UNREADABLE)


def _from_number(number: float) -> datetime | int:
    whole = int(number)
    if whole == number and _FIRST_YEAR <= whole <= 9999:
        return datetime(whole, 1, 1)
    if whole == number and (compact := _COMPACT.fullmatch(str(whole))):
        return datetime.strptime(compact[0], "%Y%m%d%H%M%S" if compact[4] else "%Y%m%d")
    if 10_000 <= number < 100_000:
        raise InputError("looks like a spreadsheet's day number; format the column as a date and save it again")
    # The unit follows from the size: each bound is the year 5138 in one unit and 1973 in the next.
    for bound, scale in ((10**11, 10**6), (10**14, 10**3), (10**17, 1)):
        if abs(number) < bound:
            return round(number * scale)
    return whole // 1000


def _from_words(text: str, date_order: str | None) -> datetime:
    from dateutil import parser

    if found := _YEAR_FIRST.fullmatch(text):
        day, rest = datetime(int(found[1]), int(found[3]) or 1, int(found[4] or 0) or 1), found[5]
    elif found := _YEAR_LAST.fullmatch(text):
        day, rest = _year_last(int(found[1]), int(found[3]), found[4], found[2], date_order), found[5]
    elif _MONTH_NAME.search(text):
        day, rest = datetime.min, text  # with no year of its own, it is refused as out of range
    else:
        raise InputError(_UNREADABLE)
    if not rest:
        return day
    if found and ":" not in rest:
        raise InputError(_UNREADABLE)
    moment: datetime = parser.parse(_ZONE_NOISE.sub("", rest), default=day, tzinfos=_zone)
    return moment


def _year_last(first: int, second: int, year: str, separator: str, date_order: str | None) -> datetime:
    order = date_order or ("dmy" if first > 12 else "mdy" if second > 12 else None)
    if order is None and first != second and separator != ".":  # where dots are written, the day comes first
        raise InputError(AMBIGUOUS)
    month, day = (first, second) if order == "mdy" else (second, first)
    if date_order and day <= 12 < month:
        raise InputError(f"{OTHER_ORDER} {date_order}")
    return datetime(int(year) if len(year) == 4 else datetime.strptime(year, "%y").year, month, day)


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONES:
        raise InputError(f"has the unknown time zone {name}; write its offset, as in +01:00")
    return _ZONES[name] * 3600
