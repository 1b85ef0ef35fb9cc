"""The bounded table of series: making, thinning, saving and restoring it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicstream.alerts._clock import CLOCK, DAY, PHASES, new_clock
from topicstream.alerts._series import HEAVY, SERIES, UNSEEN, scale_back
from topicstream.alerts._tables import CELL, DETAIL_HEAD, DETAIL_HITS, KINDS, MAX_CELLS, SOURCE, TALLY, TOPIC, Memory
from topicstream.intervals import Interval
from topicstream.kernels import kernel
from topicstream.text.strings import SCATTER, Ints, Keys, slot_of

CAPACITY = 2**17
HEARD, SIGHTINGS, DETAILS = 2**19, 2**16, 2**17
WARM_UP_DOCUMENTS = 500


def new_memory(bucket: Interval) -> Memory:
    clocks, tallies = new_clock(bucket), np.zeros(1, TALLY)
    tallies["unseen"], tallies["warm_documents"] = UNSEEN, WARM_UP_DOCUMENTS
    tallies["warm_buckets"] = np.clip(DAY // clocks["length"], 3, 24)
    return Memory(
        table=np.zeros(CAPACITY, SERIES),
        rhythms=np.zeros((CAPACITY, PHASES + 1), np.float32),
        keys=np.zeros(CAPACITY, np.uint64),
        slots=np.full(2 * CAPACITY, -1, np.int32),
        clocks=clocks,
        tallies=tallies,
        heard=np.zeros(HEARD, np.uint16),
        sightings=np.zeros(SIGHTINGS, np.uint16),
        cells=np.zeros(MAX_CELLS, CELL),
        details=np.zeros(DETAILS, DETAIL_HEAD),
        detail_hits=np.zeros(DETAILS, DETAIL_HITS),
    )


def find(memory: Memory, keys: Keys) -> Ints:
    """Each key's row, or -1."""
    return _find(memory.slots, memory.keys, keys, SCATTER)


def keep_up(memory: Memory) -> bool:
    """Makes room if needed, by forgetting the lesser half of the series. True if rows have moved."""
    table = memory.table[: memory.tallies["size"][0]]
    if memory.clocks["weight"][0] > HEAVY:
        memory.details["history"] /= memory.clocks["weight"][0]
        memory.tallies["changed"] /= memory.clocks["weight"][0]
        scale_back(table, memory.rhythms, memory.clocks)
    if len(table) + MAX_CELLS <= len(memory.table):
        return False
    counts = table["history"] / memory.clocks["weight"][0]
    age = memory.tallies["number"].astype(np.uint32) - table["examples"][:, 0]
    # A series just counted may be at the start of a run, so it is worth more than its count.
    worth = counts + 2 / (1 + age / 1000) + 10 * np.isin(table["kind"], (TOPIC, SOURCE))
    worth[table["alarm"] > 0] = np.inf
    is_kept = worth > np.median(worth)
    # A series that seems new from now on may be one of those forgotten.
    memory.tallies["unseen"] = max(UNSEEN, counts[~is_kept].mean())
    kept = np.flatnonzero(is_kept)
    _fill(memory, table.take(kept), memory.keys[kept], memory.rhythms[kept[table["has_rhythm"][kept]]])
    return True


def save(memory: Memory) -> dict[str, NDArray[Any]]:
    size = memory.tallies["size"][0]
    table, details = memory.table[:size], np.flatnonzero(memory.details["history"])
    return {
        **{f"detail/{name}": memory.details[name][details] for name in DETAIL_HEAD.names or ()},
        **{f"detail/{name}": memory.detail_hits[name][details] for name in DETAIL_HITS.names or ()},
        "details": details.astype(np.int32),
        "sightings": memory.sightings.copy(),
        **{f"series/{name}": table[name].copy() for name in SERIES.names or ()},
        **{f"clock/{name}": memory.clocks[name].copy() for name in CLOCK.names or ()},
        **{f"tally/{name}": memory.tallies[name].copy() for name in TALLY.names or ()},
        "keys": memory.keys[:size].copy(),
        "rhythms": memory.rhythms[:size][table["has_rhythm"]],
        "heard": memory.heard.copy(),
    }


def restore(memory: Memory, arrays: Mapping[str, NDArray[Any]]) -> None:
    table = np.zeros(len(arrays["keys"]), SERIES)
    for prefix, records in (("series", table), ("clock", memory.clocks), ("tally", memory.tallies)):
        for name in records.dtype.names or ():
            records[name] = arrays[f"{prefix}/{name}"]
    for records in (memory.details, memory.detail_hits):
        for name in records.dtype.names or ():
            records[name][arrays["details"]] = arrays[f"detail/{name}"]
    memory.heard[:], memory.sightings[:] = arrays["heard"], arrays["sightings"]
    _fill(memory, table, arrays["keys"], arrays["rhythms"])


def _fill(memory: Memory, table: NDArray[np.void], keys: Keys, rhythms: NDArray[np.float32]) -> None:
    size = len(table)
    memory.table.view(np.uint8)[:] = 0
    memory.table[:size], memory.keys[:size] = table, keys
    memory.rhythms[np.flatnonzero(table["has_rhythm"])] = rhythms
    memory.tallies["size"], memory.tallies["kinds"] = size, np.bincount(table["kind"], minlength=KINDS)
    memory.slots[:] = -1
    _index(memory.slots, memory.keys, size, SCATTER)


@kernel
def _index(slots: Ints, keys: Keys, size: int, scatter: np.uint64) -> None:
    for row in range(size):
        slots[slot_of(slots, keys, keys[row], scatter)] = row


@kernel
def _find(slots: Ints, known: Keys, keys: Keys, scatter: np.uint64) -> Ints:
    rows = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        rows[at] = slots[slot_of(slots, known, keys[at], scatter)]
    return rows
