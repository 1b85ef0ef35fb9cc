"""The two steps of collapsed variational inference (CVB0: Asuncion and others, 2009).

The E-step only reads the model, so it can run anywhere. The M-step adds what it found.
Every row of topics is padded to whole vectors, and a slot that takes no part has a prior of zero.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.model._bags import Bags
from topicstream.model._vectors import (
    LANES,
    Floats,
    Ints,
    aligned,
    lane_sum,
    load,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
)

PIECE = 1024
"""A longer document is swept this many cells at a time, which bounds the scratch memory."""
UNSEEN = 1e-8
"""The probability of a word that no topic has met."""
AHEAD = 6
"""How many cells ahead a word's row is fetched into the cache."""


@dataclass(frozen=True)
class Factors:
    """What the E-step needs besides the counts. Each is one row of topics."""

    own: Floats
    shared: Floats
    prior: Floats


@dataclass(frozen=True)
class Inference:
    """What the E-step found in some documents."""

    bags: Bags
    mixes: Floats
    """[documents, width]: expected tokens of each topic."""
    chances: Floats
    """[cells]: the probability of each word, given the words before it."""
    shares: Floats
    """[cells, width]: expected tokens of each topic. Empty unless asked for."""


def e_step(counts: Floats, factors: Factors, bags: Bags, sweeps: int, shares: Floats | None = None) -> Inference:
    """Divides each document's words among the topics. `shares`, if wanted, needs a row more than there are cells.

    weight[k] = counts[word, k] * own[k] + sum(counts[word] * shared) + UNSEEN
    share[k]  ∝ weight[k] * (prior[k] + the shares of the document's other words)[k]

    A first pass reads the words in order. Each sweep then revises them, one from each half of the document at
    once, which keeps the processor busy while a sum completes.
    """
    width, cells, keep = counts.shape[1], len(bags.words), shares is not None
    weights = aligned(min(cells, PIECE), width, allocate=np.empty)
    if shares is None:
        shares = aligned(len(weights) + 1, width, allocate=np.empty)
    shares[-1] = 0
    mixes, chances = aligned(len(bags), width, allocate=np.empty), np.empty(cells, np.float32)
    model = counts, factors.own, factors.shared, factors.prior
    _e_step(*model, bags.starts, bags.words, bags.repeats, sweeps, keep, weights, shares, mixes, chances)
    return Inference(bags, mixes, chances, shares[: cells if keep else 0])


@kernel
def _e_step(
    counts: Floats,
    own: Floats,
    shared: Floats,
    prior: Floats,
    starts: NDArray[np.int64],
    words: Ints,
    repeats: Floats,
    sweeps: int,
    keep: bool,
    weights: Floats,
    shares: Floats,
    mixes: Floats,
    chances: Floats,
) -> None:
    width = counts.shape[1]
    nobody = (len(shares) - 1) * width  # a row of zeros, the partner of an odd word out
    mass = np.float32(0)
    for k in range(width):
        mass += prior[k]
    for document in range(len(starts) - 1):
        mix, tokens = document * width, mass
        for k in range(0, width, LANES):
            store(mixes, mix + k, load(prior, k))
        for first in range(starts[document], starts[document + 1], PIECE):
            size = min(PIECE, starts[document + 1] - first)
            base = first * width if keep else 0
            for i in range(size):
                row, ahead = words[first + i] * width, words[min(first + i + AHEAD, len(words) - 1)] * width
                at, total = i * width, splat(0)
                for k in range(0, width, LANES):
                    prefetch(counts, ahead + k)
                    total += load(counts, row + k) * load(shared, k)
                background, total = splat(lane_sum(total) + np.float32(UNSEEN)), splat(0)
                for k in range(0, width, LANES):
                    weight = load(counts, row + k) * load(own, k) + background
                    store(weights, at + k, weight)
                    total += weight * load(mixes, mix + k)
                chance = lane_sum(total)
                chances[first + i] = chance / tokens
                tokens += repeats[first + i]
                norm = splat(repeats[first + i] / chance)
                for k in range(0, width, LANES):
                    before = load(mixes, mix + k)
                    share = load(weights, at + k) * before * norm
                    store(shares, base + at + k, share)
                    store(mixes, mix + k, before + share)
            half = (size + 1) // 2
            for _ in range(sweeps):
                for i in range(half):
                    paired = i + half < size
                    at, other_at = i * width, (i + half * paired) * width
                    one, other = base + at, base + other_at if paired else nobody
                    total, other_total = splat(0), splat(0)
                    for k in range(0, width, LANES):
                        before, least = load(mixes, mix + k), load(prior, k)
                        old, other_old = load(shares, one + k), load(shares, other + k)
                        # Rounding in a long document could otherwise take a topic below its prior.
                        share = maximum(before - old, least) * load(weights, at + k)
                        other_share = maximum(before - other_old, least) * load(weights, other_at + k)
                        store(mixes, mix + k, maximum(before - old - other_old, least))
                        store(shares, one + k, share)
                        store(shares, other + k, other_share)
                        total += share
                        other_total += other_share
                    norm = splat(repeats[first + i] / lane_sum(total))
                    other_norm = splat(repeats[first + i + half] / lane_sum(other_total) if paired else np.float32(0))
                    for k in range(0, width, LANES):
                        share, other_share = load(shares, one + k) * norm, load(shares, other + k) * other_norm
                        store(shares, one + k, share)
                        store(shares, other + k, other_share)
                        store(mixes, mix + k, load(mixes, mix + k) + share + other_share)
        for k in range(0, width, LANES):
            store(mixes, mix + k, maximum(load(mixes, mix + k) - load(prior, k), splat(0)))


@kernel
def tally(mixes: Floats, tokens: Floats, users: Floats) -> None:
    """Adds each topic's tokens, and the documents that use it, in an order that no split of the work can change."""
    width = mixes.shape[1]
    for document in range(len(mixes)):
        for k in range(0, width, LANES):
            mix = load(mixes, document * width + k)
            store(tokens, k, load(tokens, k) + mix)
            store(users, k, load(users, k) + minimum(mix, splat(1)))


@kernel
def m_step(counts: Floats, words: Ints, shares: Floats, gains: Floats) -> None:
    """counts[words[cell]] += shares[cell] * gains"""
    width = counts.shape[1]
    for i in range(len(words)):
        row, ahead = words[i] * width, words[min(i + AHEAD, len(words) - 1)] * width
        for k in range(0, width, LANES):
            prefetch(counts, ahead + k)
            store(counts, row + k, load(counts, row + k) + load(shares, i * width + k) * load(gains, k))
