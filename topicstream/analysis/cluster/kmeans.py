"""k-means on sparse vectors, by Hartigan's method: a text moves if that improves the whole.

Lloyd's method compares a text with a centre that it is part of. Among thousands of rare words that keeps it in place,
so this finds tighter clusters, and in fewer passes. Both aim at the most of a sum over the clusters, where S is the sum
of a cluster's n vectors: |S|² / n is the usual k-means, and |S| is the spherical one, for cosines.
"""

import numpy as np
import scipy.sparse as sp

from topicstream.analysis.cluster.distances import rescaled
from topicstream.analysis.cluster.matrices import cluster_sums, row_totals, squared
from topicstream.kernels import kernel, on_every_core
from topicstream.text.strings import helper

STARTS = 8
START_TEXTS = 10_000  # the starts compete on a sample, and the best goes on with every text
MAX_PASSES = 100
SETTLED = 1000  # a pass that moves fewer than one text in this many is the last


def kmeans(vectors: sp.csr_matrix, clusters: int, metric: str, seed: int) -> np.ndarray:
    """Each row's cluster. There are fewer if there are fewer distinct rows."""
    shuffling, *seeds = np.random.SeedSequence(seed).spawn(1 + STARTS)
    order = np.random.default_rng(shuffling).permutation(vectors.shape[0])
    rows, spherical = rescaled(vectors, metric)[order], metric == "cosine"
    squares = row_totals(squared(rows))
    sample = rows[: max(START_TEXTS, 20 * clusters)]

    def improve(labels: np.ndarray) -> float:
        sums = np.ascontiguousarray(cluster_sums(sample, labels[: sample.shape[0]]).T.toarray())
        sizes, lengths = np.bincount(labels[labels >= 0]).astype(float), (sums**2).sum(axis=0)
        return _improve(rows.indptr, rows.indices, rows.data, squares, labels, sums, sizes, lengths, spherical)

    def start(seed: np.random.SeedSequence) -> tuple[float, np.ndarray]:
        labels = _seeded(sample, squares[: sample.shape[0]], clusters, np.random.default_rng(seed))
        return improve(labels), labels

    best = max(on_every_core(start, seeds), key=lambda outcome: outcome[0])[1]
    if len(best) < len(order):
        improve(best := np.r_[best, np.full(len(order) - len(best), -1)])
    return np.asarray(best[np.argsort(order)])


def _seeded(rows: sp.csr_matrix, squares: np.ndarray, clusters: int, random: np.random.Generator) -> np.ndarray:
    """k-means++: a cluster for each of some rows that lie far apart, and -1 for the others."""
    labels, nearest = np.full(len(squares), -1), np.full(len(squares), np.inf)
    chosen = int(random.integers(len(squares)))
    for number in range(clusters):
        labels[chosen], centre = number, np.zeros(rows.shape[1])
        cells = slice(rows.indptr[chosen], rows.indptr[chosen + 1])
        centre[rows.indices[cells]] = rows.data[cells]
        apart = squares + squares[chosen]
        gaps = apart - 2 * (rows @ centre)
        np.minimum(nearest, np.where(gaps > 1e-12 * apart, gaps, 0), out=nearest)
        if not nearest.any():
            break
        chosen = random.choice(len(nearest), p=nearest / nearest.sum())
    return labels


@helper
def _worth(square: float, size: float, spherical: bool) -> float:
    return float(np.sqrt(max(square, 0.0)) if spherical else square / size)


@kernel
def _improve(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    lengths: np.ndarray,
    spherical: bool,
) -> float:
    """Places the first len(labels) rows, and returns the sum that is aimed at.

    Of the rows placed so far, `sums` is each cluster's S, [columns, clusters]; `sizes` its n; and `lengths` its |S|².
    """
    clusters = len(sizes)
    dots, gains, worths = np.empty(clusters), np.empty(clusters), np.empty(clusters)
    for at in range(clusters):
        worths[at] = _worth(lengths[at], sizes[at], spherical)
    for _ in range(MAX_PASSES):
        moved = 0
        for row in range(len(labels)):
            old, square = labels[row], squares[row]
            if old >= 0 and sizes[old] == 1:
                continue
            first, last = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
            for at in range(clusters):
                dots[at] = 0
            for cell in range(first, last):
                column, value = np.uint64(columns[cell]), 2 * values[cell]
                for at in range(clusters):
                    dots[at] += value * sums[column, at]
            for at in range(clusters):
                gains[at] = _worth(lengths[at] + dots[at] + square, sizes[at] + 1, spherical) - worths[at]
            if old >= 0:  # the margin keeps rounding from moving a text to and fro
                without = _worth(lengths[old] - dots[old] + square, sizes[old] - 1, spherical)
                gains[old] = worths[old] - without + 1e-12 * worths[old]
            new = 0
            for at in range(clusters):
                new = at if gains[at] > gains[new] else new
            if new == old:
                continue
            labels[row], moved = new, moved + 1
            for side, sign in ((old, -1.0), (new, 1.0)):
                if side >= 0:
                    lengths[side] += sign * dots[side] + square
                    sizes[side] += sign
                    worths[side] = _worth(lengths[side], sizes[side], spherical)
                    for cell in range(first, last):
                        sums[np.uint64(columns[cell]), side] += sign * values[cell]
        if moved * SETTLED < len(labels):
            break
    return float(worths.sum())
