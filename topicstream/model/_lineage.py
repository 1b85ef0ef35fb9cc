"""Permanent topic ids, each tied to what its topic meant at birth."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from topicstream.model._likeness import HEAD, heads
from topicstream.model._topics import Topics
from topicstream.model._vectors import Doubles, Indices

SAME = 0.4
"""A topic keeps its id while the words that headed it at birth keep this share of their probability."""

Kind = Literal["born", "merged", "retired"]


@dataclass(frozen=True)
class TopicEvent:
    """`related` is the parent of a topic born, the target of one merged, or the successor of one retired.

    `rows` and `weights` are the top words that the id stands for, with their probabilities.
    """

    kind: Kind
    topic: int
    related: int | None
    documents: int
    rows: tuple[int, ...] = field(default=(), repr=False)
    weights: tuple[float, ...] = field(default=(), repr=False)


class Lineage:
    """The id of each slot, or -1, and the head that it was born with."""

    def __init__(self, width: int) -> None:
        self.ids = np.full(width, -1, np.int32)
        self.rows = np.zeros((width, HEAD), np.intp)
        self.weights = np.zeros((width, HEAD))
        self.next_id = 0
        self.documents = 0
        self.events: list[TopicEvent] = []

    def end(self, slot: int, kind: Kind, related: int | None) -> None:
        self._record(kind, slot, related)
        self.ids[slot] = -1

    def name(self, topics: Topics, parents: dict[int, int]) -> None:
        """Gives a new id to each live slot that has none or has become something else. `parents` has ids by slot."""
        named = np.flatnonzero(self.ids >= 0)
        changed = named[self._meaning_kept(topics, named, named) < SAME]
        slots = np.union1d(np.flatnonzero(topics.live & (self.ids < 0)), np.setdiff1d(changed, topics.seeds[1]))
        if len(slots):
            rows, weights = heads(topics)
            for slot in slots.tolist():
                parent = parents.get(slot)
                if self.ids[slot] >= 0:
                    parent = int(self.ids[slot])
                    self.end(slot, "retired", self.next_id)
                self.ids[slot], self.rows[slot], self.weights[slot] = self.next_id, rows[slot], weights[slot]
                self.next_id += 1
                self._record("born", slot, parent)

    def redefine(self, topics: Topics, slot: int) -> None:
        self.rows[slot], self.weights[slot] = (part[slot] for part in heads(topics))

    def hand_over(self, topics: Topics) -> None:
        """Passes each id to the freshly fitted topic that means the same, if any, which moves to the id's slot."""
        old = np.setdiff1d(np.flatnonzero(self.ids >= 0), topics.seeds[1])
        new = np.setdiff1d(np.flatnonzero(topics.live), topics.seeds[1])
        kept = np.array([self._meaning_kept(topics, old[i : i + 1], new) for i in range(len(old))])
        kept = kept.reshape(len(old), len(new))
        # A weaker match moves too, and `name` then makes it the successor under a new id.
        related = kept >= SAME / 2
        heirs = {slot: slot for slot in topics.seeds[1].tolist()}
        taken = set(heirs)
        for i, j in np.argwhere(related)[np.argsort(-kept[related], kind="stable")]:
            if old[i] not in heirs and new[j] not in taken:
                heirs[old[i]] = new[j]
                taken.add(new[j])
        others = iter(sorted(set(range(topics.width)) - taken, key=lambda slot: (not topics.live[slot], slot)))
        topics.reorder(np.array([heirs[slot] if slot in heirs else next(others) for slot in range(topics.width)]))
        for slot in old.tolist():
            if slot not in heirs:
                self.end(slot, "retired", None)
        self.name(topics, {})

    def clear_words(self, rows: Indices) -> None:
        self.weights[np.isin(self.rows, rows)] = 0

    def _meaning_kept(self, topics: Topics, named: Indices, slots: Indices) -> Doubles:
        """For each pair, how much of the first's head at birth is in the second today."""
        then, now = self.weights[named], topics.probabilities(self.rows[named], slots[:, None])
        return np.asarray(np.minimum(then, now).sum(1) / np.maximum(then.sum(1), 1e-12))

    def _record(self, kind: Kind, slot: int, related: int | None) -> None:
        known = self.weights[slot] > 0
        rows, weights = tuple(self.rows[slot, known].tolist()), tuple(self.weights[slot, known].tolist())
        self.events.append(TopicEvent(kind, int(self.ids[slot]), related, self.documents, rows, weights))
