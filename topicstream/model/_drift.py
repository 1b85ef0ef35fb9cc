"""Notices when incoming documents begin to fit the topics worse."""

from typing import Any

import numpy as np

from topicstream.model._vectors import Floats

_CELLS_A_READING = 500
_SCALE = 8
"""Readings of a steady stream vary by a quarter of a nat, and ADWIN is slow to notice changes of less than 1."""
_MOST_READINGS, _RECENT_READINGS = 1_024, 256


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
