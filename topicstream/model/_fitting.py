"""Finds topics from scratch in documents that are all at hand."""

import numpy as np

from topicstream.model import _gibbs
from topicstream.model._bags import Bags
from topicstream.model._likeness import plan_merges
from topicstream.model._topics import BATCH_CELLS, STEADY, Recipe, Topics

ROUGH = Recipe(sweeps=3, background=0.25, haste=6)
THOROUGH = Recipe(sweeps=3, background=0.12, haste=6)
PASSES = 4
_ROUGH_WEIGHT = 0.2
_LEAST_BATCHES = 16
_LEAST_STEPS = 200
_TOKENS_A_TOPIC = 40
"""A handful of posts gets a handful of topics."""


def rough(topics: Topics, bags: Bags, rng: np.random.Generator) -> None:
    """The start of a stream: one hasty pass to find topics, and a steady one that outweighs it."""
    _descend(topics, bags, rng, ROUGH, passes=1, least_steps=0)
    _discount(topics, _ROUGH_WEIGHT)
    for batch in bags.batches(BATCH_CELLS):
        topics.step(batch, STEADY)
    _merge_down(topics)


def thorough(topics: Topics, bags: Bags, rng: np.random.Generator, *, polish: bool = True) -> None:
    """Several shuffled passes, then Gibbs sampling if the counts are whole numbers."""
    bags = bags.take(rng.permutation(len(bags)))
    _descend(topics, bags, rng, THOROUGH, PASSES, _LEAST_STEPS)
    _merge_down(topics)
    if polish and (bags.repeats == np.rint(bags.repeats)).all():
        _gibbs.polish(topics, bags, rng)


def _descend(
    topics: Topics, bags: Bags, rng: np.random.Generator, recipe: Recipe, passes: int, least_steps: int
) -> None:
    """Online steps from noise, over the documents again and again. `topics` is empty, or holds a hint.

    The spare slots take part, since two halves of a subject merge more easily than two subjects come apart.
    """
    opened = min(topics.width, 2 * topics.most + 2, max(2, int(bags.tokens) // _TOKENS_A_TOPIC, len(bags) // 2))
    topics.live[:] = np.arange(topics.width) < opened
    topics.live[topics.seeds[1]] = True
    batches = list(bags.batches(min(BATCH_CELLS, len(bags.words) // _LEAST_BATCHES + 1)))
    frequencies = np.bincount(bags.words)
    rows = np.flatnonzero(frequencies)
    noise = rng.random((len(rows), topics.width), np.float32)
    noise *= (frequencies[rows, None] * (2 / len(batches) / opened)).astype(np.float32)
    if not topics.live.all():
        noise *= topics.live
    if topics.hinted:
        noise += topics.counts[rows] * noise.sum(0)
    topics.counts[rows] = noise
    topics.totals = noise.sum(0).astype(float)
    topics.ages = topics.totals.copy()
    _plant_seeds(topics, bags)
    for _ in range(max(passes, least_steps // len(batches))):
        for batch in batches:
            topics.step(batch, recipe)
            # A document that comes round again is no new evidence.
            _discount(topics, bags.tokens / max(topics.totals.sum(), bags.tokens))


def _plant_seeds(topics: Topics, bags: Bags) -> None:
    """Starts each seeded topic from the documents that have its words, so that no other topic takes the subject."""
    rows, slots = topics.seeds
    for slot in np.unique(slots):
        chosen = bags.take(np.flatnonzero(bags.sums(np.isin(bags.words, rows[slots == slot]).astype(np.float32))))
        amounts = chosen.repeats * (2 * topics.totals[slot] / max(chosen.tokens, 1))
        topics.add(chosen.words.astype(np.intp), np.full(len(amounts), slot), amounts)
    topics.pin_seeds()


def hint(topics: Topics, earlier: Topics) -> None:
    """Tilts a coming fit towards earlier topics, so that more of them keep their ids."""
    topics.hinted = True
    shares = earlier.scales / np.maximum(earlier.totals, 1)
    topics.counts[: topics.words] = earlier.counts[: topics.words] * shares.astype(np.float32)


def _merge_down(topics: Topics) -> None:
    merges = plan_merges(topics, topics.totals)
    topics.close([slot for slot, _, _ in merges], [(slot, into) for slot, into, _ in merges])


def _discount(topics: Topics, kept: float) -> None:
    topics.fade(kept)
    topics.ages *= kept
