"""scipy's metrics and Burrows's Delta, on sparse vectors."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from topicstream.analysis.cluster import pair_sums
from topicstream.analysis.cluster.matrices import (
    column_spreads,
    inverse,
    row_totals,
    scale_columns,
    scale_rows,
    unit_rows,
    with_values,
)
from topicstream.analysis.cluster.pair_sums import ABSOLUTE, SQUARE, Spread, condensed, own_sums
from topicstream.analysis.cluster.settings import PRESENCE_METRICS
from topicstream.kernels import on_every_core

_KINDS = {
    "braycurtis": ABSOLUTE,
    "cityblock": ABSOLUTE,
    "delta": ABSOLUTE,
    "canberra": pair_sums.CANBERRA,
    "hamming": pair_sums.UNEQUAL,
    "minkowski": pair_sums.POWER,
    "jensenshannon": pair_sums.ENTROPY,
}


def pair_distances(
    vectors: sp.csr_matrix, metric: str, power: float | None = None, spread: Spread = on_every_core
) -> np.ndarray:
    """As scipy's `pdist`. Where that gives NaN, an empty vector is 1 from any other, and a constant column is moot.

    Delta (Burrows 2002) is the mean absolute difference of z-scores; cosine Delta is their cosine distance.
    """
    if metric == "chebyshev":  # a maximum, which no sum can give
        from scipy.spatial.distance import pdist

        return np.asarray(pdist(vectors.toarray(), metric))
    rows, kind, exponent = rescaled(vectors, metric), _KINDS.get(metric, SQUARE), power or 1
    width, own = rows.shape[1], own_sums(rows, kind, exponent)
    means = row_totals(rows) / width if metric == "correlation" else own
    if metric in ("cosine", "cosine-delta"):
        own[:] = 1  # exactly, so that texts with nothing in common tie
    elif metric == "correlation":
        own[own == 0] = 1

    def finish(sums: np.ndarray, these: Any, those: Any) -> Any:
        match metric:
            case "cosine" | "cosine-delta":
                return np.multiply(sums, 0.5, out=sums)
            case "euclidean" | "seuclidean" | "mahalanobis":
                return np.sqrt(sums, out=sums)
            case "delta" | "hamming":
                return sums / width
            case "minkowski":
                return sums ** (1 / exponent)
            case "jensenshannon":
                return np.sqrt(sums / 2)
            case "correlation":
                return np.maximum(sums - width * (means[these] - means[those]) ** 2, 0) / 2
            case "braycurtis":
                return _ratio(sums, own[these] + own[those])
            case _ if metric in PRESENCE_METRICS:
                return _by_presence(metric, sums, own[these], own[those], width)
        return sums

    return condensed(rows, kind, own, finish, spread, exponent)


def rescaled(vectors: sp.csr_matrix, metric: str) -> sp.csr_matrix:
    """The vectors in the space where the metric is a plain sum of differences."""
    match metric:
        case "cosine":
            return unit_rows(vectors)
        case "seuclidean" | "delta":
            return scale_columns(vectors, inverse(column_spreads(vectors)))
        case "jensenshannon":
            return scale_rows(vectors, inverse(row_totals(vectors)))
        case "correlation":
            spreads = column_spreads(vectors.T.tocsr()) if vectors.shape[1] > 1 else np.zeros(vectors.shape[0])
            return scale_rows(vectors, inverse(spreads * np.sqrt(vectors.shape[1] - 1)))
        case "cosine-delta":
            return unit_rows(sp.csr_matrix(_centred(vectors) * inverse(column_spreads(vectors))))
        case "mahalanobis":
            scores = _centred(vectors) * inverse(column_spreads(vectors))
            variances, axes = np.linalg.eigh(scores.T @ scores / (len(scores) - 1))
            variances[variances < 1e-10 * variances[-1]] = 0  # as where a text's shares sum to 1
            return sp.csr_matrix(scores @ (axes * inverse(np.sqrt(variances))))
        case _ if metric in PRESENCE_METRICS:
            return with_values(vectors, (vectors.data != 0).astype(float))
    return vectors


def square_part(distances: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    """The square matrix of some of the `count` texts."""
    low, high = np.minimum.outer(rows, rows).astype(np.int64), np.maximum.outer(rows, rows)
    return np.where(low == high, 0, distances[low * (2 * count - low - 3) // 2 + high - 1])


def _centred(vectors: sp.csr_matrix) -> np.ndarray:
    dense = vectors.toarray()
    return np.asarray(dense - dense.mean(axis=0))


def _by_presence(metric: str, differing: np.ndarray, these: np.ndarray, those: np.ndarray, width: int) -> np.ndarray:
    both = (these + those - differing) / 2
    match metric:
        case "dice":
            return _ratio(differing, 2 * both + differing)
        case "jaccard":
            return _ratio(differing, both + differing)
        case "rogerstanimoto":
            return _ratio(2 * differing, width + differing)
        case "russellrao":
            return np.asarray((width - both) / width)
        case "sokalsneath":
            return _ratio(2 * differing, both + 2 * differing)
    crossed = (these - both) * (those - both)
    return _ratio(2 * crossed, both * (width - both - differing) + crossed)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.asarray(np.divide(above, below, out=np.zeros(above.shape), where=below != 0))
