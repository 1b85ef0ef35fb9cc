"""The matrix of expected counts, and the online update that moves it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import THREADS, kernel, on_every_core
from topicstream.model._bags import Bags
from topicstream.model._steps import Factors, Inference, e_step, m_step, tally
from topicstream.model._vectors import Doubles, Floats, Indices, aligned, padded

BATCH_CELLS = 12_000
WORK_FOR_A_THREAD = 300_000  # cells times topics; less is done before a thread wakes
_SEED_SHARE, _ALL_SEEDS_SHARE = 0.03, 0.4
_MOST_PRIOR = 5.0  # tokens; more would drown the words of a short post
_NOTHING = 1e-6


@dataclass(frozen=True)
class Recipe:
    """How to take a step."""

    sweeps: int
    background: float
    """Every topic gives this share of its probability to words as the whole stream uses them.

    Without it, the first topic to win a word keeps it.
    """
    haste: float
    """A topic's nth token weighs n ** haste, so that its early guesses fade."""


STEADY = Recipe(sweeps=4, background=0.25, haste=1.5)
"""For streaming and tagging."""


class Topics:
    """Expected counts of words in numbered slots, which have no identity of their own.

    The true count is `counts[word, slot] * scales[slot]`: fading changes only the scales, so a step touches only
    the rows of its batch's words. There are more slots than `most`, for topics on trial.
    """

    def __init__(self, most: int, words: int) -> None:
        self.most, self.words = most, words
        self.width = padded(most + max(2, most // 10))
        self.counts = aligned(words, self.width)
        self.scales = np.ones(self.width)
        self.totals = np.zeros(self.width)
        self.users = np.zeros(self.width)  # documents that use each topic, faded like its counts
        self.ages = np.zeros(self.width)  # tokens ever learned, which never fade
        self.live = np.arange(self.width) < most
        self.on_trial = np.zeros(self.width, bool)
        self.seeds = np.zeros((2, 0), np.intp)  # rows above, slots below
        self.hinted = False  # whether the counts hold a hint for a coming fit
        self._shares = aligned(0, self.width)

    def grow(self, words: int) -> None:
        if words > len(self.counts):
            counts = aligned(max(words, len(self.counts) * 3 // 2), self.width)
            counts[: self.words] = self.counts[: self.words]
            self.counts = counts
        self.words = max(words, self.words)

    def factors(self, slots: NDArray[np.bool_], recipe: Recipe) -> Factors:
        """The model that these slots make. A topic's prior follows how many documents use it."""
        users = (self.users + 1) * self.live
        users = np.where(self.live, users, users.sum() / self.live.sum()) * slots
        rows = aligned(3, self.width)
        rows[0] = (1 - recipe.background) * self.scales / (self.totals + _NOTHING) * slots
        rows[1] = recipe.background * self.scales / (self.totals[slots].sum() + _NOTHING) * slots
        rows[2] = users * (min(0.5 * self.most**0.5, _MOST_PRIOR) / users.sum())
        return Factors(rows[0], rows[1], rows[2])

    def split(self, bags: Bags) -> list[Bags]:
        """A part for each core that is worth waking."""
        return bags.split(min(THREADS, len(bags.words) * self.width // WORK_FOR_A_THREAD))

    def infer(self, bags: Bags, recipe: Recipe) -> list[Inference]:
        """The E-step of learning. The next call overwrites the shares."""
        parts, factors = self.split(bags), self.factors(self.live | self.on_trial, recipe)
        if len(self._shares) < len(bags.words) + len(parts):
            self._shares = aligned(len(bags.words) * 5 // 4 + len(parts), self.width, allocate=np.empty)
        jobs, first = [], 0
        for part in parts:
            jobs.append((part, self._shares[first : (first := first + len(part.words) + 1)]))
        return on_every_core(lambda job: e_step(self.counts, factors, job[0], recipe.sweeps, job[1]), jobs)

    def absorb(self, inferences: Sequence[Inference], recipe: Recipe, paces: Floats | float = 1.0) -> None:
        """The M-step. Each topic grows by the tokens that it won, which also displace some of its past."""
        tokens, users = np.zeros((2, self.width), np.float32)
        for inference in inferences:
            tally(inference.mixes, tokens, users)
        gains = self._make_room(tokens * paces, users * paces, recipe)
        stored_gains = (gains * paces / self.scales).astype(np.float32)
        for inference in inferences:
            m_step(self.counts, inference.bags.words, inference.shares, stored_gains)
        self.pin_seeds()

    def absorb_sums(self, shares: Floats, users: Floats, recipe: Recipe) -> None:
        """The M-step for shares that are summed by word already, [words, width]. It overwrites them."""
        gains = self._make_room(shares.sum(0, dtype=float), users, recipe)
        shares *= (gains / self.scales).astype(np.float32)
        self.counts[: self.words] += shares
        self.pin_seeds()

    def _make_room(self, tokens: Floats | Doubles, users: Floats, recipe: Recipe) -> Doubles:
        """Fades each topic by the tokens that it won, and gives the weight of one of those."""
        won = tokens + np.float64(_NOTHING)
        kept = ((self.ages + 1) / (self.ages + 1 + won)) ** recipe.haste
        gains = 1 + self.totals * (1 - kept) / won
        self.fade(kept)
        self.totals += gains * tokens
        self.users += gains * users
        self.ages += tokens
        return np.asarray(gains)

    def step(self, bags: Bags, recipe: Recipe) -> None:
        self.absorb(self.infer(bags, recipe), recipe)

    def fade(self, kept: float | Doubles) -> None:
        self.scales *= kept
        self.totals *= kept
        self.users *= kept
        if self.scales.min() < 1e-18:
            self.counts[: self.words] *= self.scales.astype(np.float32)
            self.scales[:] = 1

    def add(self, rows: Indices, slots: Indices, amounts: Floats | Doubles) -> None:
        np.add.at(self.counts.reshape(-1), rows * self.width + slots, (amounts / self.scales[slots]).astype(np.float32))
        added = np.bincount(slots, amounts, self.width)
        self.totals += added
        self.ages += added

    def seed_shares(self) -> Doubles:
        """The least share of its topic that each seed word has."""
        return np.asarray(np.minimum(_SEED_SHARE, _ALL_SEEDS_SHARE / np.bincount(self.seeds[1])[self.seeds[1]]))

    def pin_seeds(self) -> None:
        if self.seeds.size:
            rows, slots = self.seeds
            wanted = self.seed_shares() * np.maximum(self.totals[slots], 1)
            self.add(rows, slots, np.maximum(wanted - self.counts[rows, slots] * self.scales[slots], 0))

    def clear_words(self, rows: Indices) -> None:
        self.totals = np.maximum(self.totals - self.counts[rows].sum(0, dtype=float) * self.scales, 0)
        self.counts[rows] = 0
        self.seeds = self.seeds[:, ~np.isin(self.seeds[0], rows)]

    def close(self, slots: list[int], merges: Sequence[tuple[int, int]] = ()) -> None:
        """Adds the first slot of each merge to the second, in order, and then frees `slots`."""
        if slots:
            sources, targets = np.array(merges, np.intp).reshape(-1, 2).T.copy()
            ratios = (self.scales[sources] / self.scales[targets]).astype(np.float32)
            _close_columns(self.counts[: self.words], sources, targets, ratios, np.array(slots, np.intp))
        for slot, into in merges:
            for numbers in (self.totals, self.users, self.ages):
                numbers[into] += numbers[slot]
            self.seeds[1, self.seeds[1] == slot] = into
        self.totals[slots] = self.users[slots] = self.ages[slots] = 0
        self.scales[slots] = 1
        self.live[slots] = self.on_trial[slots] = False

    def probabilities(self, rows: Indices, slots: Indices) -> Doubles:
        return np.asarray(self.counts[rows, slots] * (self.scales / (self.totals + _NOTHING))[slots])

    def reorder(self, order: Indices) -> None:
        """Slot `i` takes what slot `order[i]` had. Seeded slots must stay where they are."""
        if (order != np.arange(self.width)).any():
            self.counts[: self.words] = self.counts[: self.words].take(order, 1)
            for numbers in (self.scales, self.totals, self.users, self.ages, self.live):
                numbers[:] = numbers[order]


@kernel
def _close_columns(counts: Floats, sources: Indices, targets: Indices, ratios: Floats, freed: Indices) -> None:
    """All in one pass, since each column touches the whole matrix."""
    for word in range(len(counts)):
        for merge in range(len(sources)):
            counts[word, np.uintp(targets[merge])] += counts[word, np.uintp(sources[merge])] * ratios[merge]
        for slot in freed:
            counts[word, np.uintp(slot)] = 0
