"""The documents that are most about one topic, or about several at once."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from topicstream.store.snapshot import Snapshot
from topicstream.store.summaries import Amounts, Wholes, highest, topic_weights
from topicstream.store.trends import Scope

DOUBT_WORDS = 30  # every document is scored as if it had this many more words, on other topics


@dataclass(frozen=True)
class Ranked:
    position: int  # of a post, or of one of a volume's passages
    score: float
    weights: list[float]  # one for each topic


def top_documents(snapshot: Snapshot, scope: Scope, topics: Sequence[Collection[int]], limit: int) -> list[Ranked]:
    """Best first. Each topic is given as all its ids. A volume's passages weigh by their known words."""
    # A row for each candidate: its known words, and how many of them each topic has.
    positions, words = [np.empty(0, np.int64)], [np.empty((0, 1 + len(topics)))]
    volumes: dict[str, Amounts] = defaultdict(lambda: np.zeros(1 + len(topics)))
    volume_positions: dict[str, int] = {}
    for part, rows, kept in scope.parts(snapshot):
        wholes, weights = part.summary(Wholes.of), part.summary(topic_weights)
        known = wholes.known_words * scope.of_source(rows, kept)
        wanted = weights.row_sums([id for ids in topics for id in ids]) > 0
        wanted[wholes.passages] = True
        at = np.flatnonzero(wanted)
        found = np.column_stack([known[at], *(weights.row_sums(ids)[at] * known[at] for ids in topics)])

        passages = np.searchsorted(at, wholes.passages)
        counted = found[passages, 0] > 0
        sums = np.zeros((len(wholes.volumes), found.shape[1]))
        np.add.at(sums, wholes.volume_of, found[passages])
        for number, first in zip(*np.unique(wholes.volume_of[counted], return_index=True), strict=True):
            volume = wholes.volumes[number].as_py()
            volumes[volume] += sums[number]
            volume_positions.setdefault(volume, rows.positions[wholes.passages[counted][first]])
        found[passages] = 0
        best = highest(_scores(found), limit)
        positions.append(rows.positions[at[best]])
        words.append(found[best])

    places = np.concatenate([*positions, np.array(list(volume_positions.values()), np.int64)]).tolist()
    candidates = np.vstack([*words, *volumes.values()])
    scores = _scores(candidates)
    return [
        Ranked(places[at], round(float(scores[at]), 6), (candidates[at, 1:] / candidates[at, 0]).round(6).tolist())
        for at in highest(scores, limit)
        if scores[at] > 0
    ]


def _scores(words: Amounts) -> Amounts:
    """The mean of square roots puts a document that has every topic above one that has much of only one."""
    return np.asarray(np.sqrt(words[:, 1:] / (words[:, :1] + DOUBT_WORDS)).mean(axis=1) ** 2)
