"""Lengths of time such as 1h or 1mo, and the UTC buckets that they cut time into."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from topicstream.errors import InputError

Times = NDArray[np.datetime64]

_DAY = 86_400
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}
_MONTHS = {"mo": 1, "y": 12}
_A_MONDAY = np.datetime64("1970-01-05", "us")


@dataclass(frozen=True)
class Interval:
    """A number of seconds or of calendar months. Weeks start on Monday."""

    seconds: int = 0
    months: int = 0

    @classmethod
    def parse(cls, text: str) -> "Interval":
        match = re.fullmatch(r"([1-9][0-9]{0,2})(s|m|h|d|w|mo|y)", text)
        if not match:
            raise InputError(f"{text!r} is not an interval. Write one as 30s, 5m, 1h, 1d, 1w, 1mo or 1y.")
        count, unit = int(match[1]), match[2]
        return cls(seconds=count * _SECONDS.get(unit, 0), months=count * _MONTHS.get(unit, 0))

    def floor(self, times: Times) -> Times:
        """The start of each time's bucket. NaT stays NaT."""
        if self.months:
            months = times.astype("datetime64[M]")
            since_year_zero = months - np.datetime64("0000-01")
            return np.asarray(months - since_year_zero.astype(np.int64) % self.months, "datetime64[us]")
        return times - (times - _A_MONDAY).astype(np.int64) % (self.seconds * 10**6)

    def after(self, starts: Times) -> Times:
        """The start of each next bucket."""
        if self.months:
            return np.asarray(starts.astype("datetime64[M]") + self.months, "datetime64[us]")
        return starts + np.timedelta64(self.seconds, "s")

    def before(self, time: np.datetime64) -> np.datetime64:
        month = time.astype("datetime64[M]")
        earlier: np.datetime64 = (month - self.months) + (time - month) - np.timedelta64(self.seconds, "s")
        return earlier

    def is_made_of(self, bucket: "Interval") -> bool:
        """Whether whole buckets fill it."""
        if bucket.months:
            return self.months > 0 and self.months % bucket.months == 0
        return (self.seconds or _DAY) % bucket.seconds == 0
