"""The arrays that the scan works on, and how a series is found in them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicstream.alerts._clock import DOCUMENTS, WORDS, Record, Records
from topicstream.alerts._inlining import inlined
from topicstream.alerts._series import EXAMPLES, Rhythms
from topicstream.text.strings import Ints, Keys, helper, slot_of

# The kinds of series. A pair is an entity within a topic, and a detail is a word said of an entity.
WORD, TOPIC, ENTITY, PAIR, DETAIL, SOURCE = range(6)
KINDS = SOURCE + 1
MAX_WORDS, MAX_MENTIONS, MAX_TOPICS, MAX_DETAILS = 8192, 256, 5, 128  # of one document
MAX_CELLS = MAX_WORDS + (MAX_MENTIONS + 1) * (MAX_TOPICS + 1) + MAX_DETAILS
BLOCK, MIX = 500, 1024  # drift is measured per so many documents, over words and topic ids modulo this
HITS, WAYS = 12, 4
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)

TALLY = np.dtype(
    [
        ("size", "i8"),
        ("kinds", "i8", KINDS),  # series of each kind
        ("thresholds", "f8", KINDS),
        ("crowds", "f8", KINDS),  # alerts of each kind lately
        ("unseen", "f8"),
        ("number", "i8"),  # of the last document counted
        ("documents", "i8"),  # counted in the open bucket
        ("warm_buckets", "i8"),
        ("warm_documents", "i8"),
        ("cells", "i8"),  # of the last document counted
        ("changes", "i8"),  # of the model's topics, so far
        ("changed", "f8"),  # the clock's history at the last of them
        ("word_mix", "i8", MIX),
        ("topic_mix", "i8", MIX),
        ("block", "i8"),
        ("coverage", "f8"),
        ("wanted", "i8"),  # 1 + the place in `topic_mix` of a topic whose next document stops the scan
    ],
    align=True,
)
# A series in the last document. `word`, `topic` and `entity` are places in the batch's columns.
CELL = np.dtype([("row", "i4"), ("word", "i4"), ("topic", "i4"), ("entity", "i4"), ("lift", "f4"), ("news", "?")], True)
DETAIL_HEAD = np.dtype([("tag", "u2"), ("hits", "u1"), ("is_series", "?"), ("history", "f4")], True)
# The latest documents with a detail, oldest first: their numbers in the stream, and among the entity's.
DETAIL_HITS = np.dtype([("numbers", "u4", HITS), ("ordinals", "u2", HITS)], True)


class Memory(NamedTuple):
    table: Records
    rhythms: Rhythms
    keys: Keys
    slots: Ints
    clocks: Records
    tallies: Records
    heard: NDArray[np.uint16]  # marks of recent texts, and of what each thread has counted for
    sightings: NDArray[np.uint16]  # marks of the documents in which a series in an episode occurred
    cells: Records
    details: Records
    detail_hits: Records


@helper
def measure_of(series: Record) -> int:
    return WORDS if series.kind == WORD else DOCUMENTS


@helper
def combined(one: np.uint64, other: np.uint64) -> np.uint64:
    key = (one ^ (one >> np.uint64(29))) * _SCRAMBLE + other
    return (key ^ (key >> np.uint64(32))) * _SCRAMBLE


@helper
def mark_of(marks: NDArray[np.uint16], key: np.uint64) -> tuple[int, np.uint16]:
    """A key's place in a table that forgets by overwriting, and what it leaves there."""
    return int((key >> np.uint64(40)) & np.uint64(len(marks) - 1)), np.uint16(key >> np.uint64(24))


@helper
def marked_before(marks: NDArray[np.uint16], key: np.uint64) -> bool:
    place, mark = mark_of(marks, key)
    before = marks[place] == mark
    marks[place] = mark
    return bool(before)


@inlined
def row_of(memory: Memory, key: np.uint64, kind: int, since: float, scatter: np.uint64) -> int:
    slot = slot_of(memory.slots, memory.keys, key, scatter)
    if memory.slots[slot] < 0:
        tally: Record = memory.tallies[0]
        series: Record = memory.table[tally.size]
        series.kind, series.since = kind, since
        memory.slots[slot], memory.keys[tally.size] = tally.size, key
        tally.size += 1
        tally.kinds[kind] += 1
    return int(memory.slots[slot])


@inlined
def note(memory: Memory, row: int, thread: np.uint64, one: int, other: int) -> None:
    """Lists a series among the document's cells, unless its thread has counted for it already."""
    tally: Record = memory.tallies[0]
    series: Record = memory.table[row]
    if series.examples[0] != np.uint32(tally.number) and not (
        thread and marked_before(memory.heard, combined(thread, memory.keys[row]))
    ):
        for place in range(EXAMPLES - 1, 0, -1):
            series.examples[place] = series.examples[place - 1]
        series.examples[0] = tally.number
        cell: Record = memory.cells[tally.cells]
        cell.row, cell.word, cell.topic, cell.entity, cell.lift, cell.news = row, one, one, other, 1.0, False
        tally.cells += 1
