"""The documents that the model explains worst, allowing for their length."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicstream.intervals import Times
from topicstream.store.parts import Part, parts_of
from topicstream.store.snapshot import Snapshot
from topicstream.store.summaries import Rows, Summary, highest, live
from topicstream.store.trends import Scope, moment

_LENGTHS = 33
_BORROWED = 10  # documents' worth of the whole stream, which steady the figures of a rare length


@dataclass(frozen=True)
class Misfits(Summary):
    times: Times
    lengths: NDArray[np.uint8]  # the bits in the number of content words, so 0 if there is none
    misfit: NDArray[np.float32]

    @classmethod
    def of(cls, part: Part) -> Self:
        rows = part.table("time", "content_words", "misfit")
        lengths = np.frexp(rows["content_words"].to_numpy())[1].astype(np.uint8)
        return cls(rows["time"].to_numpy(), lengths, rows["misfit"].to_numpy())


def worst_explained(snapshot: Snapshot, scope: Scope, limit: int) -> dict[int, float]:
    """Their positions and scores, worst first. The period is taken to the microsecond, not by buckets.

    A short text's misfit varies far more than a long one's. So the score is in standard deviations above the mean
    of the documents that are as long, within a factor of two.
    """
    moments = np.zeros((3, _LENGTHS))
    for part in parts_of(snapshot):
        each = part.summary(Misfits.of)
        lengths, misfit = (each.lengths * live(part)).astype(np.intp), each.misfit.astype(np.float64)
        moments += [np.bincount(lengths, weights, _LENGTHS) for weights in (None, misfit, misfit * misfit)]
    moments[:, 0] = 0
    if not moments[0].any():
        return {}
    count, total, squares = moments + _BORROWED * moments.sum(axis=1, keepdims=True) / moments[0].sum()
    mean = total / count
    deviation = np.sqrt(np.maximum(squares / count - mean**2, 1e-6))

    positions, scores = np.empty(0, np.int64), np.empty(0)
    for part in parts_of(snapshot):
        each, rows = part.summary(Misfits.of), part.summary(Rows.of)
        wanted = scope.of_source(rows, live(part)) & (each.lengths > 0)
        if scope.since:
            wanted &= each.times >= moment(scope.since)
        if scope.until:
            wanted &= each.times < moment(scope.until)
        lengths = each.lengths[wanted].astype(np.intp)
        positions = np.concatenate([positions, rows.positions[wanted]])
        scores = np.concatenate([scores, (each.misfit[wanted] - mean.take(lengths)) / deviation.take(lengths)])
        worst = highest(scores, limit)
        positions, scores = positions[worst], scores[worst]
    return dict(zip(positions.tolist(), scores.tolist(), strict=True))
