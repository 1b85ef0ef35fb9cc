"""A learner that starts from topics and a prior that another tool found."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicstream.model._steps import Factors
from topicstream.model._topics import Recipe, Topics
from topicstream.model._vectors import Floats
from topicstream.model.learner import Learner

_MASS = "prior_mass"
_BACKGROUND = 0.01  # plain LDA lends a topic next to nothing of the words that other topics use


class _GivenTopics(Topics):
    """The prior's shape follows `users`, as any model's does. Its sum stays as it was given."""

    def __init__(self, topics: Topics, mass: float) -> None:
        vars(self).update(vars(topics))
        self.mass = mass

    def factors(self, slots: NDArray[np.bool_], recipe: Recipe) -> Factors:
        factors = super().factors(slots, replace(recipe, background=_BACKGROUND))
        factors.prior[:] *= self.mass / factors.prior.sum()
        return factors


class GivenLearner(Learner):
    @classmethod
    def of(cls, counts: Floats, prior: Floats, documents: int) -> Self:
        """`counts` is [words, topics]."""
        words, width = counts.shape
        self = cls(width, words)
        topics = self._topics = _GivenTopics(self._topics, float(prior.sum(dtype=float)))
        topics.counts[:words, :width] = counts
        topics.totals[:width] = topics.ages[:width] = counts.sum(axis=0, dtype=float)
        topics.users[:width] = documents * (prior.astype(float) / topics.mass) - 1  # `factors` adds one
        self.documents = self._life.lineage.documents = documents
        self.young = False
        self._life.lineage.name(topics, {})
        return self

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        given = {_MASS: np.array([self._topics.mass])} if isinstance(self._topics, _GivenTopics) else {}
        return super().to_arrays() | given


def learner_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> Learner:
    if _MASS not in arrays:
        return Learner.from_arrays(arrays)
    learner = GivenLearner.from_arrays(arrays)
    learner._topics = _GivenTopics(learner._topics, float(arrays[_MASS].item()))
    return learner
