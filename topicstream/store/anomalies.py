"""The documents that the model explains worst, allowing for their length."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.store.snapshot import Snapshot

_COLUMNS = ["misfit", "content_words", "time", "source"]
_LENGTHS = 32
_BORROWED = 10  # documents' worth of the whole stream, which steady the figures of a rare length


def worst_explained(snapshot: Snapshot, wanted: pc.Expression, limit: int) -> dict[int, float]:
    """Their positions and scores, worst first.

    A short text's misfit varies far more than a long one's. So the score is in standard deviations above the mean
    of the documents that are as long, within a factor of two.
    """
    moments = np.zeros((3, _LENGTHS))
    for rows in snapshot.rows(_COLUMNS[:2]):
        lengths, misfit = _measures(rows.filter(pc.field("content_words") > 0))
        moments += [np.bincount(lengths, misfit**power, _LENGTHS) for power in range(3)]
    if not moments[0].any():
        return {}
    count, total, squares = moments + _BORROWED * moments.sum(axis=1, keepdims=True) / moments[0].sum()
    mean = total / count
    deviation = np.sqrt(np.maximum(squares / count - mean**2, 1e-6))

    positions, scores = np.empty(0, np.int64), np.empty(0)
    for rows in snapshot.rows(_COLUMNS):
        chosen = rows.filter(wanted & (pc.field("content_words") > 0))
        lengths, misfit = _measures(chosen)
        positions = np.concatenate([positions, chosen["position"].to_numpy()])
        scores = np.concatenate([scores, (misfit - mean[lengths]) / deviation[lengths]])
        worst = np.argsort(-scores, kind="stable")[:limit]
        positions, scores = positions[worst], scores[worst]
    return dict(zip(positions.tolist(), scores.tolist(), strict=True))


def _measures(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    return np.log2(rows["content_words"].to_numpy()).astype(np.int64), rows["misfit"].to_numpy().astype(np.float64)
