"""A model at one moment, as the E-step needs it. Making one costs more than tagging a short text."""

from dataclasses import dataclass

import numpy as np

from topicstream.kernels import THREADS, on_every_core
from topicstream.model._bags import Bags
from topicstream.model._steps import Factors, e_step
from topicstream.model._topics import STEADY, WORK_FOR_A_THREAD
from topicstream.model._vectors import Floats, Ints
from topicstream.model.tags import Heaviest, heaviest, joined

BLOCK_CELLS = 2**17  # documents times slots at a time, so that their mixes stay in the cache


@dataclass(frozen=True)
class Reader:
    counts: Floats
    factors: Factors
    ids: Ints  # of the topic in each slot

    def tags(self, bags: Bags) -> tuple[Heaviest, Floats]:
        """Also the probability of each cell's word, given the words before it."""
        width = len(self.ids)
        parts = max(len(bags) * width // BLOCK_CELLS, min(THREADS, len(bags.words) * width // WORK_FOR_A_THREAD))
        if parts <= 1:
            return self._tags(bags)
        tags, chances = zip(*on_every_core(self._tags, bags.split(parts)), strict=True)
        return joined(tags), np.concatenate(chances)

    def _tags(self, bags: Bags) -> tuple[Heaviest, Floats]:
        found = e_step(self.counts, self.factors, bags, STEADY.sweeps)
        return heaviest(found.mixes, self.ids), found.chances
