"""Drift of the whole stream, by ADWIN on measures of each block of documents."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

SETTLING = 8  # blocks that set a measure's level and spread
MAX_INPUTS = 256
CLIP = 4.0  # so that one odd block is not a drift
MIX_BLOCKS = 32  # the usual mix is a mean over about so many
CHANCE = 0.05  # ADWIN's bound is loose: false alarms are far rarer

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Shift:
    observed: float
    expected: float
    blocks: int  # since it began
    surprise: float


@dataclass
class Measure:
    """ADWIN's state can only be pickled, so `values` are kept and replayed."""

    least_spread: float
    direction: int  # 1 if a rise is drift, -1 if a fall
    values: list[float] = field(default_factory=list)
    _adwin: Any = None

    def update(self, value: float) -> Shift | None:
        if len(self.values) >= MAX_INPUTS:
            self.values, self._adwin = self.values[MAX_INPUTS // 2 :], None
        self.values.append(value)
        if len(self.values) < 2 * SETTLING:
            return None
        values = np.array(self.values)
        spread = max(float(values[:SETTLING].std()), self.least_spread)
        inputs = np.clip((values - values[:SETTLING].mean()) / spread, -CLIP, CLIP)
        if self._adwin is None:
            from river.drift import ADWIN

            self._adwin = ADWIN(delta=CHANCE, clock=1)
            for earlier in inputs[:-1]:
                self._adwin.update(earlier)
        self._adwin.update(inputs[-1])
        if not self._adwin.drift_detected:
            return None
        self.values, self._adwin = [], None
        # ADWIN says that there was a change but not where: that is the split which explains most.
        before = np.arange(1, len(inputs))
        gains = np.cumsum(inputs - inputs.mean())[:-1] ** 2 * len(inputs) / (before * (len(inputs) - before))
        split = int(gains.argmax()) + 1
        shift = Shift(float(values[split:].mean()), float(values[:split].mean()), len(values) - split, gains.max() / 2)
        return shift if (shift.observed - shift.expected) * self.direction > 0 else None


class Drift:
    """Watches how far the mix of words is from the usual one, and how much of the text the model knows.

    The mix of topics would also move with the model, so it only names the topic that has gained most.
    """

    def __init__(self) -> None:
        self._usual: list[list[float]] = []  # of words, and of topics
        self._blocks = 0  # in the usual mix
        self._starts: list[int] = []  # of the bucket in which each recent block ended
        self._measures = Measure(0.01, 1), Measure(0.01, -1)

    def update(self, words: Counts, topics: Counts, coverage: float, start: int) -> tuple[Shift, int, int] | None:
        """Takes a block's counts, and a negative coverage for none.

        Returns any shift, its start, and the topic that has gained most.
        """
        mix = np.array([words / max(words.sum(), 1), topics / topics.sum()])
        usual = np.array(self._usual) if self._usual else mix
        self._starts = [*self._starts[-MAX_INPUTS:], start]
        self._blocks += 1
        self._usual = (usual + (mix - usual) / min(self._blocks, MIX_BLOCKS)).tolist()
        if self._blocks <= SETTLING // 2:
            return None
        gains = np.sqrt(mix) - np.sqrt(usual)
        # Less what chance alone gives, or shorter posts would look like drift.
        hellinger = max((gains[0] ** 2).sum() / 2 - np.count_nonzero(words) / max(8 * words.sum(), 1), 0) ** 0.5
        moved, known = self._measures
        shifts = moved.update(float(hellinger)), known.update(coverage) if coverage >= 0 else None
        if shift := shifts[0] or shifts[1]:
            for measure in self._measures:  # one drift often moves both
                measure.values, measure._adwin = [], None
            return shift, self._starts[-shift.blocks], int((gains[1] * (topics > 0)).argmax())
        return None

    def save(self) -> list[Any]:
        return [self._usual, self._blocks, self._starts, *(measure.values for measure in self._measures)]

    def restore(self, saved: list[Any]) -> None:
        self._usual, self._blocks, self._starts, self._measures[0].values, self._measures[1].values = saved
