"""The two steps of collapsed variational inference (CVB0), as kernels. Rows of topics are padded to whole vectors."""

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.model._vectors import LANES, lane_sum, load, maximum, prefetch, splat, store

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

PIECE = 1024
"""A document is swept this many distinct words at a time, which bounds the scratch memory."""
_AHEAD = 6


@kernel
def e_step(
    counts: Floats,
    word_prior: np.float32,
    inverse_totals: Floats,
    prior: Floats,
    starts: Ints,
    words: Ints,
    repeats: Floats,
    sweeps: int,
    weights: Floats,
    shares: Floats,
    keep_shares: bool,
    mixes: Floats,
) -> None:
    width = counts.shape[1]
    last = starts[-1] - 1
    for document in range(len(starts) - 1):
        m = document * width
        for k in range(0, width, LANES):
            store(mixes, m + k, load(prior, k))
        for first in range(starts[document], starts[document + 1], PIECE):
            size = min(PIECE, starts[document + 1] - first)
            base = (first - starts[0]) * width if keep_shares else 0
            for i in range(size):
                row, ahead = words[first + i] * width, words[min(first + i + _AHEAD, last)] * width
                w = i * width
                total = splat(0)
                for k in range(0, width, LANES):
                    prefetch(counts, ahead + k)
                    weight = (load(counts, row + k) + splat(word_prior)) * load(inverse_totals, k)
                    store(weights, w + k, weight)
                    total += weight
                norm = splat(repeats[first + i] / lane_sum(total))
                for k in range(0, width, LANES):
                    share = load(weights, w + k) * norm
                    store(shares, base + w + k, share)
                    store(mixes, m + k, load(mixes, m + k) + share)
            for _ in range(sweeps):
                for i in range(size):
                    w = i * width
                    total = splat(0)
                    for k in range(0, width, LANES):
                        others = maximum(load(mixes, m + k) - load(shares, base + w + k), load(prior, k))
                        share = others * load(weights, w + k)
                        store(mixes, m + k, others)
                        store(shares, base + w + k, share)
                        total += share
                    norm = splat(repeats[first + i] / lane_sum(total))
                    for k in range(0, width, LANES):
                        share = load(shares, base + w + k) * norm
                        store(shares, base + w + k, share)
                        store(mixes, m + k, load(mixes, m + k) + share)
        for k in range(0, width, LANES):
            store(mixes, m + k, maximum(load(mixes, m + k) - load(prior, k), splat(0)))


@kernel
def m_step(counts: Floats, words: Ints, shares: Floats, step: np.float32) -> None:
    width = counts.shape[1]
    for i in range(len(words)):
        row, ahead = words[i] * width, words[min(i + _AHEAD, len(words) - 1)] * width
        for k in range(0, width, LANES):
            prefetch(counts, ahead + k)
            store(counts, row + k, load(counts, row + k) + load(shares, i * width + k) * splat(step))
