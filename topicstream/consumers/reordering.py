"""Puts documents from several partitions back in the order of their event times."""

import time
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.store.journal import NO_BACKLOG, Entry
from topicstream.store.tables import unified

# A producer writes one batch to several partitions, and the watermark knows nothing of a part still on its way.
GRACE_SECONDS = 0.3
_EARLY_SHARE = 0.05  # of a fresh batch, that may have stray dates
_SURE = NO_BACKLOG * 10**6


@dataclass
class _Held:
    entry: Entry
    start_bytes: int
    rows: NDArray[np.int64]  # indices into the entry
    times: NDArray[np.int64]
    since: float


class Reordering:
    """Holds a row until no partition can still bring an earlier one, or until too much has come after it."""

    def __init__(self, columns: list[str], most_bytes: int) -> None:
        self._columns = columns
        self._most_bytes = most_bytes
        self._held: list[_Held] = []
        self._watermark = _SURE
        self._end_bytes = 0

    def __bool__(self) -> bool:
        return bool(self._held)

    def add(self, entry: Entry, start_bytes: int, wanted: NDArray[np.bool_]) -> None:
        self._watermark, self._end_bytes = entry.watermark * 10**6, entry.end_bytes
        if len(rows := np.flatnonzero(wanted)):
            times = entry.rows["time"].take(rows).cast(pa.int64()).to_numpy()
            self._held.append(_Held(entry, start_bytes, rows, times, time.monotonic()))

    def oldest(self) -> tuple[int, int] | None:
        """The journal must be kept from after this batch and byte."""
        return (self._held[0].entry.batch - 1, self._held[0].start_bytes) if self._held else None

    def positions(self) -> NDArray[np.int64]:
        parts = (held.entry.rows["position"].to_numpy()[held.rows] for held in self._held)
        return np.concatenate([np.empty(0, np.int64), *parts])

    def release(self, *, everything: bool) -> pa.Table | None:
        fresh = [held.times for held in self._held if time.monotonic() - held.since < GRACE_SECONDS]
        through = min([self._watermark, *(np.quantile(times, _EARLY_SHARE) for times in fresh)])
        tables, times = [], []
        for held in self._held:
            overdue = self._end_bytes - held.entry.end_bytes > self._most_bytes
            ready = (held.times <= through) | everything | overdue
            if ready.any():
                table = held.entry.rows.select(self._columns)
                tables.append(table if ready.sum() == len(table) else table.take(held.rows[ready]))
                times.append(held.times[ready])
                held.rows, held.times = held.rows[~ready], held.times[~ready]
        self._held = [held for held in self._held if len(held.rows)]
        if not tables:
            return None
        rows, order = pa.concat_tables(tables), np.concatenate(times)
        return rows if (np.diff(order) >= 0).all() else unified(rows).take(np.argsort(order, kind="stable"))
