"""What the E-step finds in many documents, summed by word, so that machines can share the work.

The sums are whole numbers. They add up exactly, so no division of the work can change them.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.model._bags import Bags, no_sightings, tame
from topicstream.model._steps import AHEAD, tally
from topicstream.model._topics import BATCH_CELLS, STEADY, Topics
from topicstream.model._vectors import Floats, Ints, prefetch

Sums = NDArray[np.int64]

UNIT = 4096
"""What one token, or one document, counts as."""


def in_units(amounts: Floats) -> Sums:
    return np.rint(amounts * UNIT).astype(np.int64)


def gather(topics: Topics, parts: Iterable[Bags]) -> Sums:
    """[words + 1, width]: each word's tokens in each topic, and last the documents that use each topic."""
    sums = np.zeros((topics.words + 1, topics.width), np.int64)
    for part in parts:
        for bags in tame(part, no_sightings()).batches(BATCH_CELLS):
            tokens, users = np.zeros((2, topics.width), np.float32)
            for inference in topics.infer(bags, STEADY):
                tally(inference.mixes, tokens, users)
                _add(sums, inference.bags.words, inference.shares)
            sums[-1] += in_units(users)
    return sums


@kernel
def _add(sums: Sums, words: Ints, shares: Floats) -> None:
    width = sums.shape[1]
    for i in range(len(words)):
        ahead = words[min(i + AHEAD, len(words) - 1)] * width
        for k in range(0, width, 8):
            prefetch(sums, ahead + k)
        row, share = sums[words[i]], shares[i]
        for k in range(width):
            row[k] += np.int32(share[k] * np.float32(UNIT) + np.float32(0.5))
