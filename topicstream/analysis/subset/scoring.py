"""Judges each part of a corpus, and keeps what the report needs: the members, and the keywords to blame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from topicstream.analysis.subset.classifier import Classifier
from topicstream.analysis.subset.frequencies import Frequencies, KeywordCounter
from topicstream.analysis.subset.keywords import Keywords, passing
from topicstream.analysis.subset.named import Roll
from topicstream.analysis.subset.parts import Part
from topicstream.analysis.subset.results import Blame
from topicstream.readers.subsets import Place
from topicstream.text.strings import KeyIndex, word_keys

Condition = Callable[[Part], np.ndarray]

BLAMED_KEYWORDS = 20


@dataclass(frozen=True)
class Judged:
    """The documents that meet every condition, and which of them also score well enough."""

    documents: pa.Table
    places: np.ndarray
    chosen: np.ndarray
    frequencies: Frequencies | None = None
    scores: np.ndarray | None = None  # a classifier's


@dataclass(frozen=True)
class Judge:
    conditions: Sequence[Condition]  # the cheapest first
    scorer: KeywordCounter | Classifier | None
    threshold: float | None

    def __call__(self, part: Part) -> Judged | None:
        for condition in self.conditions:
            if not len(part := part.only(condition(part))):
                return None
        known = part.documents.drop_columns("text"), part.places
        if isinstance(self.scorer, Classifier):
            scores = self.scorer.scores(part.counts())
            return Judged(*known, passing(scores, self.threshold), scores=scores)
        if self.scorer:
            frequencies = self.scorer(part)
            return Judged(*known, passing(frequencies.sums, self.threshold), frequencies)
        return Judged(*known, np.ones(len(part), np.bool_))


class Seen:
    """Tells a document from a repeat of one that came before."""

    def __init__(self) -> None:
        self._index = KeyIndex(np.empty(0, np.uint64))

    def __len__(self) -> int:
        return len(self._index)

    def first_time(self, keys: np.ndarray) -> np.ndarray:
        known = len(self._index)
        numbers = self._index.add(keys)
        return np.asarray(numbers > np.maximum.accumulate(np.r_[known - 1, numbers])[:-1])


class Membership:
    """The chosen ids under their places. A copy is left out; another version of an id is listed where it lies."""

    def __init__(self) -> None:
        self.groups: list[tuple[Place, list[pa.Array]]] = []
        self._distinct: list[pa.Array] = []
        self._versions, self._ids = Seen(), Seen()

    def add(self, judged: Judged) -> None:
        rows = np.flatnonzero(judged.chosen)
        ids = judged.documents["id"].take(rows).combine_chunks()
        keys = word_keys(ids)
        self._distinct.append(ids.filter(self._ids.first_time(keys)))
        new = self._versions.first_time(keys ^ judged.documents["content_hash"].to_numpy()[rows])
        ids, places = ids.filter(new), judged.places[rows[new]]
        for start, stop in pairwise([0, *np.flatnonzero(places[1:] != places[:-1]) + 1, len(ids)] if len(ids) else []):
            if not self.groups or self.groups[-1][0] is not places[start]:
                self.groups.append((places[start], []))
            self.groups[-1][1].append(ids[start:stop])

    def ids(self) -> pa.Array:
        return pa.chunked_array(self._distinct, pa.string()).combine_chunks()


class Blaming:
    def __init__(self, keywords: Keywords, false_positives: Roll) -> None:
        self._keywords, self._roll = keywords, false_positives
        self._sums, self._documents = np.zeros((2, len(keywords.names))), np.zeros((2, 1))

    def add(self, judged: Judged) -> None:
        false = self._roll.find(judged.documents) >= 0
        for side, rows in enumerate((false, judged.chosen & ~false)):
            if judged.frequencies and rows.any():
                self._sums[side] += judged.frequencies.each.T @ rows
                self._documents[side] += rows.sum()

    def worst(self) -> list[Blame]:
        false, others = self._sums * self._keywords.weights / np.maximum(self._documents, 1)
        worst = np.argsort(-false, kind="stable")[:BLAMED_KEYWORDS]
        return [Blame(self._keywords.names[at], float(false[at]), float(others[at])) for at in worst if false[at] > 0]
