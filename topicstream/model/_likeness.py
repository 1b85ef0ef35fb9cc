"""How alike topics are, and which of them to merge."""

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.model._topics import Topics
from topicstream.model._vectors import (
    LANES,
    Doubles,
    Floats,
    Indices,
    aligned,
    count_below,
    load,
    splat,
    square_root,
    store,
)

HEAD = 20
_SKETCH_BITS = 11
_DUPLICATE = 0.1
"""Topics nearer than this are one topic."""
_NEGLIGIBLE = 0.02
"""A topic is not worth a slot if merging it costs less than this share of an average topic's size."""


def heads(topics: Topics) -> tuple[Indices, Doubles]:
    """The rows of each slot's top words, best first, and their probabilities. Both are [width, HEAD]."""
    rows, best = np.zeros((HEAD, topics.width), np.intp), aligned(HEAD, topics.width)
    _find_heads(topics.counts[: topics.words], rows, best)
    return rows.T.copy(), best.T * (topics.scales / np.maximum(topics.totals, 1e-9))[:, None]


def distances(topics: Topics, slots: Indices) -> Doubles:
    """Squared Hellinger distances, to about 0.02: 0 for the same words, 1 for none in common.

    Comparing sketches takes one pass over the matrix, where comparing topics would take one a topic.
    """
    sketch = aligned(1 << _SKETCH_BITS, topics.width)
    _sketch(topics.counts[: topics.words], sketch)
    columns = sketch[:, slots].astype(float)
    # Whole numbers multiply exactly, so no number of BLAS threads can change the product.
    columns = np.rint(columns * (2**20 / np.maximum(np.sqrt(np.einsum("ij,ij->j", columns, columns)), 1e-30)))
    return np.asarray(np.maximum(1 - columns.T @ columns / 2**40, 0))


def _cheapest_merges(
    apart: Doubles,
    sizes: Doubles,
    protected: NDArray[np.bool_],
    senior: NDArray[np.bool_],
    most: int,
    least_cost: float,
) -> list[tuple[int, int, float]]:
    """Ward's clustering, as (loser, winner, distance), until at most `most` remain, none a duplicate or negligible.

    A merge costs the distance times size * size / (size + size), roughly the likelihood that it loses.
    The winner is the protected one, else the senior one, else the larger.
    """
    apart, sizes = apart.copy(), sizes + 1e-9
    remaining = np.ones(len(sizes), bool)

    def costs_of(these: Indices) -> Doubles:
        costs = apart[these] * (apart[these] > _DUPLICATE) / (1 / sizes[these, None] + 1 / sizes)
        costs[~remaining | protected[these, None] & protected] = np.inf
        costs[np.arange(len(these)), these] = np.inf
        return np.asarray(costs)

    costs = costs_of(np.arange(len(sizes)))
    merges: list[tuple[int, int, float]] = []
    while (cost := costs.min()) < np.inf and (len(sizes) - len(merges) > most or cost <= least_cost):
        loser, winner = sorted(
            divmod(int(costs.argmin()), len(sizes)), key=lambda one: (protected[one], senior[one], sizes[one])
        )
        distance, share = float(apart[loser, winner]), sizes[loser] / (sizes[loser] + sizes[winner])
        merges.append((loser, winner, distance))
        blend = share * apart[loser] + (1 - share) * apart[winner] - share * (1 - share) * distance
        apart[winner] = apart[:, winner] = blend
        sizes[winner] += sizes[loser]
        remaining[loser] = False
        costs[loser] = costs[:, loser] = np.inf
        costs[winner] = costs[:, winner] = costs_of(np.array([winner]))[0]
    return merges


def plan_merges(topics: Topics, sizes: Doubles) -> list[tuple[int, int, float]]:
    """`_cheapest_merges` by slot, among the topics that live or are on trial."""
    slots = np.flatnonzero(topics.live | topics.on_trial)
    seeded, negligible = np.isin(slots, topics.seeds[1]), _NEGLIGIBLE * topics.totals.sum() / topics.most
    apart = distances(topics, slots)
    merges = _cheapest_merges(apart, sizes[slots], seeded, topics.live[slots], topics.most, negligible)
    return [(int(slots[loser]), int(slots[winner]), distance) for loser, winner, distance in merges]


@kernel
def _sketch(counts: Floats, sketch: Floats) -> None:
    """Adds the square roots of each word's counts to a random row with a random sign, which keeps inner products."""
    width = counts.shape[1]
    for word in range(len(counts)):
        mixed = np.uint64(word + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        at = np.intp(mixed >> np.uint64(64 - _SKETCH_BITS)) * width
        sign = splat(1 - 2 * np.intp((mixed >> np.uint64(40)) & np.uint64(1)))
        for k in range(0, width, LANES):
            store(sketch, at + k, load(sketch, at + k) + sign * square_root(load(counts, word * width + k)))


@kernel
def _find_heads(counts: Floats, rows: Indices, best: Floats) -> None:
    width = counts.shape[1]
    for word in range(len(counts)):
        for first in range(0, width, LANES):
            if count_below(load(best, (HEAD - 1) * width + first), load(counts, word * width + first)):
                for k in range(first, first + LANES):
                    place = HEAD
                    while place and best[place - 1, k] < counts[word, k]:
                        place -= 1
                        if place < HEAD - 1:
                            rows[place + 1, k], best[place + 1, k] = rows[place, k], best[place, k]
                    if place < HEAD:
                        rows[place, k], best[place, k] = word, counts[word, k]
