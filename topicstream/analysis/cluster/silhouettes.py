"""Silhouettes (Rousseeuw 1987): how much nearer a text is to its own cluster than to the next."""

import numpy as np

from topicstream.kernels import kernel


def silhouettes(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As scikit-learn's, from condensed distances. NaN for a text in no cluster, and for all if there is just one."""
    return from_sums(distance_sums(distances, labels), labels)


def distance_sums(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[clusters, texts]: the sum of a text's distances to a cluster's members."""
    clusters = int(labels.max()) + 1
    sums = np.zeros((clusters, len(labels)))
    _add_sums(distances, np.where(labels < 0, clusters, labels).astype(np.uint32), sums)
    return sums


def from_sums(sums: np.ndarray, labels: np.ndarray) -> np.ndarray:
    result, members = np.full(len(labels), np.nan), np.flatnonzero(labels >= 0)
    own, sizes = labels[members], np.bincount(labels[members], minlength=len(sums))
    if np.count_nonzero(sizes) > 1:
        within = sums[own, members] / np.maximum(sizes[own] - 1, 1)
        nearest = np.full(len(members), np.inf)
        for other in np.flatnonzero(sizes):
            np.minimum(nearest, sums[other, members] / sizes[other], out=nearest, where=own != other)
        wider = np.maximum(within, nearest)
        defined = (sizes[own] > 1) & (wider > 0)
        result[members] = np.divide(nearest - within, wider, out=np.zeros(len(members)), where=defined)
    return result


def mean_of(scores: np.ndarray) -> float | None:
    known = scores[~np.isnan(scores)]
    return float(known.mean()) if len(known) else None


@kernel
def _add_sums(distances: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    """The label after the last cluster's stands for none."""
    clusters, count = sums.shape
    for text in range(count):
        if labels[text] < clusters:
            line = distances[text * (2 * count - text - 1) // 2 :]
            theirs, later, tally = sums[labels[text], text + 1 :], labels[text + 1 :], np.zeros(clusters + 1)
            for at in range(len(later)):
                theirs[at] += line[at]
                tally[later[at]] += line[at]
            for label in range(clusters):
                sums[label, text] += tally[label]
