"""Collapsed Gibbs sampling (Griffiths and Steyvers, 2004), which finishes a batch fit.

It is slow to find topics, but better than variational inference at placing the words of short documents.
"""

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import kernel, on_every_core
from topicstream.model._bags import Bags
from topicstream.model._steps import AHEAD
from topicstream.model._topics import Topics
from topicstream.model._vectors import (
    LANES,
    Floats,
    Ints,
    aligned,
    count_below,
    load,
    prefetch,
    running_sum,
    splat,
    store,
)

SWEEPS, AVERAGED = 50, 20
FIRST_WORD_PRIOR, WORD_PRIOR = 0.05, 0.01
PRIOR_TOKENS = 2.5
_ROUNDS = 32
"""The counts stand still while one of this many parts is sampled, so any number of threads gives the same draws."""
_MOVES_AHEAD = 16

Slots = NDArray[np.int16]


def polish(topics: Topics, bags: Bags, rng: np.random.Generator) -> None:
    """Replaces the topics' counts with the average of the last sweeps. The documents' counts must be whole."""
    width, live = topics.width, topics.live
    rounds = [[_Tokens(part, width) for part in topics.split(bags)] for bags in bags.split(_ROUNDS)]
    vocabulary = np.count_nonzero(np.bincount(bags.words))
    counts, totals = aligned(topics.words, width), np.zeros(width)
    rows, slots = topics.seeds
    counts[rows, slots] = np.ceil(topics.seed_shares() * topics.totals[slots])
    totals += np.bincount(slots, counts[rows, slots], width)
    # The first sweep draws from the topics as they are. Their matrix then collects the average.
    average = topics.counts[: topics.words]
    average *= topics.scales.astype(np.float32)
    for sweep in range(SWEEPS):
        word_prior = WORD_PRIOR * (FIRST_WORD_PRIOR / WORD_PRIOR) ** max(0, 1 - sweep / (SWEEPS - AVERAGED))
        prior = (topics.users + 1) * live
        prior = (prior * (min(0.35 * topics.most**0.5, PRIOR_TOKENS) / prior.sum())).astype(np.float32)
        for parts in rounds:
            source, sizes = (counts, totals) if sweep else (average, topics.totals)
            inverses = (live / (sizes + vocabulary * word_prior)).astype(np.float32)
            model = source, np.float32(word_prior), inverses, prior
            jobs = [(part, model, rng.random(len(part.words), np.float32)) for part in parts]
            for part, drawn in zip(parts, on_every_core(lambda job: job[0].draw(*job[1:]), jobs), strict=True):
                _move(counts, totals, part.words, part.slots, drawn)
        topics.users = sum((part.users for parts in rounds for part in parts), np.zeros(width))
        if sweep == 0:
            average[:] = 0
        if sweep >= SWEEPS - AVERAGED:
            average += counts
    topics.scales[:] = 1 / AVERAGED
    topics.totals = average.sum(0, dtype=float) / AVERAGED
    topics.ages = topics.totals.copy()
    topics.close(np.flatnonzero(live & (topics.totals == 0) & ~np.isin(np.arange(width), slots)).tolist())
    topics.pin_seeds()


class _Tokens:
    """Some documents token by token, and the slot that each token is in: `width` until its first draw."""

    def __init__(self, bags: Bags, width: int) -> None:
        repeats = bags.repeats.astype(np.int64)
        self.starts = np.concatenate([[0], repeats.cumsum()])[bags.starts]
        self.words = np.repeat(bags.words, repeats)
        self.slots = np.full(len(self.words), width, np.int16)
        self.users = np.zeros(width)

    def draw(self, model: tuple[Floats, np.float32, Floats, Floats], dice: Floats) -> Slots:
        drawn, scratch = np.empty_like(self.slots), aligned(4, len(self.users) + LANES)
        self.users[:] = 0
        _draw(*model, self.starts, self.words, self.slots, dice, scratch[0], scratch[1], scratch[2:], drawn, self.users)
        return drawn


@kernel
def _draw(
    counts: Floats,
    word_prior: np.float32,
    inverses: Floats,
    prior: Floats,
    starts: NDArray[np.int64],
    words: Ints,
    slots: Slots,
    dice: Floats,
    mix: Floats,
    sums: Floats,
    one_hot: Floats,
    drawn: Slots,
    users: NDArray[np.float64],
) -> None:
    """chance[k] ∝ (prior[k] + mix[k]) * (counts[word, k] + word_prior) * inverses[k], all without the token itself."""
    width = counts.shape[1]
    one_hot[0, width] = 1  # read from `width - slot`, it is 1 at that slot
    fallback = 0
    while prior[fallback] == 0:
        fallback += 1
    for document in range(len(starts) - 1):
        for k in range(0, width, LANES):
            store(mix, k, splat(0))
        for i in range(starts[document], starts[document + 1]):
            mix[slots[i]] += 1
        for i in range(starts[document], starts[document + 1]):
            row, ahead = words[i] * width, words[min(i + AHEAD, len(words) - 1)] * width
            old, total = width - slots[i], splat(0)
            for k in range(0, width, LANES):
                prefetch(counts, ahead + k)
                itself = load(one_hot, old + k)
                others = load(mix, k) - itself
                store(mix, k, others)
                weight = (load(counts, row + k) - itself + splat(word_prior)) * load(inverses, k)
                total += (others + load(prior, k)) * weight
                store(sums, k, total)
            # Picks a lane, then one of the slots that share that lane.
            total = running_sum(total)
            store(sums, width, total)
            point = dice[i] * sums[width + LANES - 1]
            lane = min(count_below(total, splat(point)), LANES - 1)
            point, slot = sums[width + lane] - point, lane
            for k in range(lane, width - LANES, LANES):
                slot += LANES * (sums[k] < point)
            if prior[slot] == 0:  # rounding at the very end of a sum
                slot = fallback
            drawn[i] = slot
            for k in range(0, width, LANES):
                store(mix, k, load(mix, k) + load(one_hot, width - slot + k))
        for i in range(starts[document], starts[document + 1]):
            users[drawn[i]] += mix[drawn[i]] > 0
            mix[drawn[i]] = 0


@kernel
def _move(counts: Floats, totals: NDArray[np.float64], words: Ints, slots: Slots, drawn: Slots) -> None:
    width = counts.shape[1]
    # Listed first and without a branch, so that their cells can be fetched ahead.
    movers, count = np.zeros(len(words) + _MOVES_AHEAD + 1, np.intp), 0
    for i in range(len(words)):
        movers[count] = i
        count += slots[i] != drawn[i]
    for at in range(count):
        i, coming = movers[at], movers[at + _MOVES_AHEAD]
        prefetch(counts, words[coming] * width + slots[coming])
        prefetch(counts, words[coming] * width + drawn[coming])
        if slots[i] < width:
            counts[words[i], slots[i]] -= 1
            totals[slots[i]] -= 1
        counts[words[i], drawn[i]] += 1
        totals[drawn[i]] += 1
        slots[i] = drawn[i]
