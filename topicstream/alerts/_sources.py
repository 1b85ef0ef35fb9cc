"""Keeps a source that joins the stream, or comes back to it, from making news of its everyday subjects."""

import numpy as np

from topicstream.alerts._clock import DOCUMENTS, Record
from topicstream.alerts._inlining import inlined
from topicstream.alerts._series import RUN
from topicstream.alerts._tables import PAIR, SOURCE, Memory, row_of
from topicstream.text.strings import helper

ABSENCE = 30.0  # documents that a source must have missed to be new again
FIRST_REPORTS = 16  # documents of a new source that can still raise an entity within a topic


@inlined
def source_age(memory: Memory, key: np.uint64, scatter: np.uint64) -> float:
    """The documents that a new source has sent, or 0 once it has been there for half of the history."""
    clock: Record = memory.clocks[0]
    source: Record = memory.table[row_of(memory, key, SOURCE, clock.history[DOCUMENTS], scatter)]
    share = source.history / max(clock.history[DOCUMENTS], clock.weight)
    absent = clock.serial - source.serial > max(2, clock.half_life / 7)
    if absent and share * (clock.passed[DOCUMENTS] - source.passed) > ABSENCE + source.count:
        source.risen = clock.history[DOCUMENTS]  # it has to settle again, though only until a quarter is new
    if source.serial != clock.serial:
        source.serial, source.passed, source.count = clock.serial, clock.passed[DOCUMENTS], 0
    source.count += 1
    source.counted[RUN] += 1
    source.history += clock.weight
    is_new = clock.history[DOCUMENTS] < max(2 * source.since, 4 / 3 * source.risen)
    return float(source.counted[RUN] if is_new else 0.0)


@helper
def is_evidence(series: Record, age: float) -> bool:
    """A new source brings its own subjects, so it may only match what the settled ones add to a run."""
    if age <= (FIRST_REPORTS if series.kind == PAIR else 0):
        series.vouched = min(series.vouched + 1, 255)
        return True
    if not series.vouched:
        return False
    series.vouched -= 1
    return True
