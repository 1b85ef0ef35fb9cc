"""Notices a new subject: incoming documents begin to fit the topics worse, or crowd into one of them."""

from typing import Any

import numpy as np

from topicstream.model._vectors import Floats, Indices

_CELLS_A_READING = 500
_SCALE = 8
"""Readings of a steady stream vary by a quarter of a nat, and ADWIN is slow to notice changes of less than 1."""
_MOST_READINGS, _RECENT_READINGS = 1_024, 256
_SURGE_RATIO, _SURGE_NATS = 2, 12
_SURGE_BATCHES, _KEPT = 3, 0.95


class FitWatcher:
    """river's ADWIN on the mean log probability of words. It keeps its inputs, since river saves only by pickle."""

    def __init__(self) -> None:
        self.readings = np.zeros(0, np.float32)
        self.unread = np.zeros(0, np.float32)
        self._detector: Any = None

    @property
    def usual(self) -> float:
        """The mean log probability of recent words."""
        return float((self.readings[-_RECENT_READINGS:] if len(self.readings) else self.unread).mean())

    def prepare(self) -> None:
        """Imports river, which takes half a second, and brings a detector up to date."""
        if self._detector is None:
            from river.drift import ADWIN

            self._detector = ADWIN(clock=8)
            for reading in self.readings.tolist():
                self._detector.update(reading * _SCALE)

    def worsened(self, log_chances: Floats) -> bool:
        if len(self.readings) > _MOST_READINGS:
            self.readings, self._detector = self.readings[-_RECENT_READINGS:], None
        self.prepare()
        cells = np.concatenate([self.unread, log_chances])
        whole = len(cells) - len(cells) % _CELLS_A_READING
        readings = cells[:whole].reshape(-1, _CELLS_A_READING).mean(1)
        self.readings, self.unread = np.concatenate([self.readings, readings]), cells[whole:]
        worse = False
        for reading in readings.tolist():
            before = self._detector.estimation
            self._detector.update(reading * _SCALE)
            worse |= self._detector.drift_detected and self._detector.estimation < before
        return worse


class SurgeWatcher:
    """A new subject that resembles an old one fits well enough, but doubles the documents that one topic heads."""

    def __init__(self, width: int) -> None:
        # For each slot: the earlier documents that it headed, and all of them; then the same for a rise under way,
        # and that rise's batches.
        self.counts = np.zeros((5, width))

    def surged(self, mains: Indices, size: float) -> bool:
        """`mains` has the main slot of each document in a batch, whose `size` is 1 if it is a full one."""
        headed, seen, rise_headed, rise_seen, batches = self.counts
        rise_headed += np.bincount(mains, minlength=len(seen))
        rise_seen += len(mains)
        batches += size
        expected = (headed + 1) / (seen + 1) * rise_seen + 1e-9
        nats = rise_headed * np.log(np.maximum(rise_headed, 1) / expected) - rise_headed + expected
        rising = rise_headed > _SURGE_RATIO * expected
        surged = rising & (batches >= _SURGE_BATCHES) & (nats * seen > _SURGE_NATS * (seen + rise_seen))
        over = ~rising | (batches >= _SURGE_BATCHES)
        self.counts[:2, over] = self.counts[:2, over] * _KEPT ** batches[over] + self.counts[2:4, over]
        self.counts[2:, over] = 0
        return bool(surged.any())

    def forget(self, slots: Indices | list[int] | slice) -> None:
        self.counts[:, slots] = 0
