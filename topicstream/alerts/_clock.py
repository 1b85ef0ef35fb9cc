"""The stream's own time: which bucket is open, and how much has gone by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicstream.intervals import Interval
from topicstream.text.strings import helper

Record = Any  # one element of a structured array
Records = NDArray[np.void]

DAY = 86_400
HOURS, PHASES = 24, 24 + 7  # a rhythm has the hours of the day, then the days of the week
DOCUMENTS, WORDS = 0, 1  # the two measures of volume
WITNESSES = 9  # the clock is the median date of so many latest documents
TRIAL = 100  # documents during which a leap of the clock can be taken back
REMEMBERED = 1024  # buckets whose volume is kept
NEVER = -(2**60)

# The past fades because each new bucket weighs more than the last, so no series needs a visit to decay.
CLOCK = np.dtype(
    [
        ("length", "i8"),  # of a bucket, in seconds
        ("half_life", "f8"),  # in buckets
        ("witnesses", "i8", WITNESSES),
        ("heard", "i8"),
        ("agreed", "i8"),  # a document before this bucket is late
        ("before_leap", "i8"),
        ("trial", "i8"),
        ("start", "i8"),  # of the open bucket
        ("serial", "i8"),  # of the open bucket, among those that had documents
        ("resumed", "i8"),  # the serial after the last long gap
        ("hour", "i8"),
        ("weekday", "i8"),
        ("weight", "f8"),
        ("fading", "f8"),  # half-lives per bucket, lately
        ("volume", "f8", 2),  # of the open bucket
        ("usual", "f8", 2),  # of recent buckets
        ("least", "f8", 2),  # the open bucket is judged as if it held at least this
        ("passed", "f8", 2),  # of all closed buckets
        ("history", "f8", 2),  # the same, weighted
        ("phases", "f8", (2, PHASES)),  # the same, by phase
        ("volumes", "f4", (2, REMEMBERED)),
        ("starts", "i8", REMEMBERED),
        ("numbers", "u4", REMEMBERED),  # of each bucket's first document
    ],
    align=True,
)


def new_clock(bucket: Interval) -> Records:
    clocks = np.zeros(1, CLOCK)
    length = bucket.seconds or bucket.months * 31 * DAY
    clocks["length"], clocks["half_life"] = length, max(28, 14 * DAY / length)
    clocks["agreed"] = clocks["start"] = NEVER
    clocks["weight"] = 1
    return clocks


def bucket_starts(bucket: Interval, times: NDArray[np.datetime64]) -> NDArray[np.int64]:
    return bucket.floor(times).astype("datetime64[s]").astype(np.int64)


@helper
def on_time(clock: Record, start: int) -> bool:
    """Hears a document's bucket. False if it is late, or far ahead with too few others to bear it out."""
    clock.witnesses[clock.heard % WITNESSES] = start
    clock.heard += 1
    if start == clock.agreed and not clock.trial:
        return True
    heard = min(clock.heard, WITNESSES)
    median = low = start
    for one in range(heard):
        rank = 0
        for other in range(heard):
            rank += clock.witnesses[other] + (other >= one) <= clock.witnesses[one]
        if rank == (heard - 1) // 2:
            median = clock.witnesses[one]
        if rank == (heard - 1) // 4:
            low = clock.witnesses[one]
    reach = clock.length + 8 * (median - low)
    if median > clock.agreed + 8 * clock.length and not clock.trial:
        clock.before_leap, clock.trial = clock.agreed, TRIAL
    if median > clock.agreed or (clock.trial and clock.before_leap <= median < clock.agreed - 8 * clock.length):
        clock.agreed = median
    if not clock.agreed <= start <= clock.agreed + reach:
        return False
    clock.trial = max(clock.trial - 1, 0)
    return True


@helper
def open_bucket(clock: Record, start: int, most_fading: float, number: int) -> None:
    """Closes the open bucket, by which the past fades at most `most_fading` half-lives."""
    for measure in range(2):
        volume = clock.volume[measure]
        clock.volumes[measure, clock.serial % REMEMBERED] = volume
        clock.passed[measure] += volume
        clock.history[measure] += volume * clock.weight
        clock.phases[measure, clock.hour] += volume * clock.weight
        clock.phases[measure, clock.weekday] += volume * clock.weight
        clock.usual[measure] += (volume - clock.usual[measure]) / 4
        # A bucket's first documents may be sorted by subject, so a rise must stand out in half a usual bucket.
        clock.least[measure] = clock.usual[measure] / 2
        clock.volume[measure] = 0
    fading = min(1 / clock.half_life, most_fading)
    clock.weight *= 2**fading
    clock.fading += (fading - clock.fading) / 4
    clock.serial += 1
    if start - clock.start > clock.half_life * clock.length / 2:
        clock.resumed = clock.serial
    clock.start = clock.starts[clock.serial % REMEMBERED] = start
    clock.numbers[clock.serial % REMEMBERED] = number
    clock.hour = start % DAY // 3600 if clock.length < DAY else 0
    clock.weekday = HOURS + (start // DAY % 7 if clock.length <= DAY else 0)


@helper
def bucket_of(clock: Record, number: int) -> tuple[int, int]:
    """The start and serial of the bucket with this document, or of the oldest that is remembered."""
    serial, oldest = clock.serial, max(1, clock.serial - REMEMBERED + 1)
    while serial > oldest and np.int32(clock.numbers[serial % REMEMBERED] - number) > 0:
        serial -= 1
    return clock.starts[serial % REMEMBERED], serial
