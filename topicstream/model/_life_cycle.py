"""Births, merges and retirements.

When documents fit worse, and now and then anyway, the spare slots get topics on trial. These learn like the rest
but tag nothing. When the trial ends, the cheapest merges bring the number of topics back within the limit.
"""

from collections.abc import Sequence

import numpy as np

from topicstream.model._bags import Bags
from topicstream.model._drift import FitWatcher, SurgeWatcher
from topicstream.model._likeness import plan_merges
from topicstream.model._lineage import Lineage
from topicstream.model._steps import Inference
from topicstream.model._topics import BATCH_CELLS, STEADY, Topics
from topicstream.model._vectors import Floats, Indices

TRIAL_TOKENS = 2_400
"""A trial lasts this many tokens for each topic."""
PATIENCE, LONGEST_WAIT = 0.1, 10
"""Without drift, a trial begins once this share of the model is new, or at the latest after this many lengths."""
PACE = 0.3
"""After drift, the live topics learn at this pace, so that the new subject does not change what they mean."""
OUTLOOK, URGENT_OUTLOOK = 0.3, 0.6
"""A topic on trial is sized as if it kept growing for this share of the model's memory; longer after drift."""
CALM_BATCHES = 20
"""A surge counts as drift only after this many batches with neither: a restless stream has trials enough."""
RELATED = 0.5
"""A topic that gives way to one nearer than this is merged into it. Otherwise it retires."""


class LifeCycle:
    def __init__(self, width: int) -> None:
        self.lineage = Lineage(width)
        self.watcher = FitWatcher()
        self.surges = SurgeWatcher(width)
        self.calm = 0.0  # batches since the last drift or surge
        self.needs = np.zeros(width)  # how badly each topic has fitted its documents in this trial
        self.parents = np.full(width, -1)  # for each slot on trial, the slot whose misfits it gets
        self.tokens = 0.0  # since the last trial began or ended
        self.trying = False
        self.urgent = False  # drift began this trial
        self.drifted = False  # and has come again since

    def learn(self, topics: Topics, bags: Bags) -> None:
        """One step of a grown learner."""
        length = _trial_length(topics)
        inferences, log_chances = _infer(topics, bags)
        self.drifted |= self.watcher.worsened(log_chances)
        size = len(bags.words) / BATCH_CELLS
        surged = self.surges.surged(_mains(topics, inferences)[bags.starts[1:] > bags.starts[:-1]], size)
        self.drifted |= surged and self.calm >= CALM_BATCHES
        self.calm = 0 if surged or self.drifted else self.calm + size
        if self.drifted and self.trying and not self.urgent:
            self._end_trial(topics)
            inferences, log_chances = _infer(topics, bags)
        wait = min(PATIENCE * topics.totals.sum(), LONGEST_WAIT * length)
        if not self.trying and (self.drifted or self.tokens >= wait):
            self.tokens, self.trying, self.urgent, self.drifted = 0, True, self.drifted, False
        self.tokens += bags.tokens
        if self.trying and self.tokens - bags.tokens < length / 2:
            self._feed(topics, bags, inferences, log_chances)
        topics.absorb(inferences, STEADY, np.where(topics.live, PACE, 1).astype(np.float32) if self.urgent else 1.0)
        if self.trying and self.tokens >= length:
            self._end_trial(topics)

    def adopt(self, topics: Topics) -> None:
        """Names topics that were fitted from scratch."""
        self.lineage.hand_over(topics)
        self.watcher, self.drifted = FitWatcher(), False
        self.surges.forget(slice(None))
        self._rest()

    def merge(self, topics: Topics, slot: int, into: int) -> None:
        """By hand, so the id that stays now stands for both."""
        topics.close([slot], [(slot, into)])
        self.parents[self.parents == slot], self.needs[slot] = into, 0
        self.surges.forget([slot, into])
        self.lineage.end(slot, "merged", int(self.lineage.ids[into]))
        self.lineage.redefine(topics, into)

    def _feed(self, topics: Topics, bags: Bags, inferences: Sequence[Inference], log_chances: Floats) -> None:
        """Gives each document that fits badly to the child of its main topic. The neediest topics have children."""
        cells = np.diff(bags.starts)
        surprises = (self.watcher.usual * cells - bags.sums(log_chances)) / np.sqrt(cells + 1)
        misfits = np.flatnonzero(surprises > 0)
        mains = _mains(topics, inferences)[misfits]
        self.needs += np.bincount(mains, surprises[misfits], topics.width)
        if not topics.on_trial.any() and self.tokens >= BATCH_CELLS:
            room = topics.most + max(2, topics.most // 4) - np.count_nonzero(topics.live)
            slots = np.flatnonzero(~topics.live)[: min(room, np.count_nonzero(self.needs))]
            self.parents[slots] = np.argsort(-self.needs, kind="stable")[: len(slots)]
            topics.on_trial[slots] = True
        children = np.full(topics.width, -1)
        children[self.parents[topics.on_trial]] = np.flatnonzero(topics.on_trial)
        wanted = children[mains] >= 0
        given = bags.take(misfits[wanted])
        owners = np.repeat(children[mains[wanted]], np.diff(given.starts))
        topics.add(given.words.astype(np.intp), owners, np.minimum(given.repeats, 2))

    def _end_trial(self, topics: Topics) -> None:
        ids = self.lineage.ids.tolist()
        parents = {slot: ids[self.parents[slot]] for slot in np.flatnonzero(topics.on_trial).tolist()}
        outlook = max(1, (URGENT_OUTLOOK if self.urgent else OUTLOOK) * topics.totals.sum() / _trial_length(topics))
        merges = plan_merges(topics, np.where(topics.on_trial, topics.totals * outlook, topics.totals))
        for slot, into, distance in merges:
            if topics.live[slot]:
                self.surges.forget([slot, into])
                if topics.live[into] and distance < RELATED:
                    self.lineage.end(slot, "merged", ids[into])
                else:
                    self.lineage.end(slot, "retired", None)
        kept = [(slot, into) for slot, into, distance in merges if distance < RELATED or topics.on_trial[slot]]
        topics.close([slot for slot, _, _ in merges], kept)
        self.surges.forget(np.flatnonzero(topics.on_trial))
        topics.live |= topics.on_trial
        topics.on_trial[:] = False
        self.lineage.name(topics, parents)
        self._rest()

    def _rest(self) -> None:
        self.needs[:] = 0
        self.tokens, self.trying, self.urgent = 0, False, False


def _trial_length(topics: Topics) -> int:
    return TRIAL_TOKENS * max(topics.most, 25)


def _infer(topics: Topics, bags: Bags) -> tuple[list[Inference], Floats]:
    inferences = topics.infer(bags, STEADY)
    return inferences, np.log(np.concatenate([inference.chances for inference in inferences]))


def _mains(topics: Topics, inferences: Sequence[Inference]) -> Indices:
    return np.concatenate([(one.mixes * topics.live).argmax(1) for one in inferences])
