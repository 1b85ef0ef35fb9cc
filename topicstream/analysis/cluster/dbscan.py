"""DBSCAN (Ester and others, 1996) on condensed distances: scikit-learn's clusters, with no neighbour lists."""

import numpy as np

from topicstream.analysis.cluster.silhouettes import silhouettes
from topicstream.kernels import kernel, on_every_core
from topicstream.text.strings import helper

CORE_SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1)  # of the texts, at the radii that are tried


def dbscan(distances: np.ndarray, count: int, neighbours: int, radius: float | None) -> tuple[np.ndarray, float]:
    """Each text's cluster, or -1 for noise; and the radius.

    Without one, it takes that with the greatest sum of silhouettes, which rewards clear clusters and little noise.
    """
    reaches = _reaches(distances, count, neighbours)

    def labels_at(radius: float) -> np.ndarray:
        roots = _roots(distances, reaches <= radius, float(radius))
        return np.where(roots < count, np.unique(roots, return_inverse=True)[1], -1)

    if radius is None:
        radii = np.unique(np.quantile(reaches, CORE_SHARES, method="higher")).tolist()
        scores = on_every_core(lambda each: np.nansum(silhouettes(distances, labels_at(each))), radii)
        # If no radius finds two clusters, the middle one at least tells the dense half from the rest.
        radius = max(zip(scores, radii, strict=True))[1] if max(scores) > 0 else float(np.median(reaches))
    return labels_at(radius), radius


@helper
def _offer(nearest: np.ndarray, text: int, distance: float) -> float:
    """Sorts a distance into a text's least ones, and returns the greatest of them."""
    at = nearest.shape[1] - 1
    while at and nearest[text, at - 1] > distance:
        nearest[text, at] = nearest[text, at - 1]
        at -= 1
    nearest[text, at] = distance
    return float(nearest[text, -1])


@kernel
def _reaches(distances: np.ndarray, count: int, neighbours: int) -> np.ndarray:
    """The least radius at which each text is at a cluster's core."""
    nearest, reaches = np.full((count, neighbours - 1), 1e308), np.full(count, 1e308)
    for text in range(count):
        line, later = distances[text * (2 * count - text - 1) // 2 :], reaches[text + 1 :]
        for at in range(len(later)):
            if line[at] < reaches[text]:
                reaches[text] = _offer(nearest, text, line[at])
            if line[at] < later[at]:
                later[at] = _offer(nearest, text + 1 + at, line[at])
    return reaches


@helper
def _root(parents: np.ndarray, text: int) -> int:
    while parents[text] != text:
        parents[text] = parents[parents[text]]
        text = parents[text]
    return text


@kernel
def _roots(distances: np.ndarray, is_core: np.ndarray, radius: float) -> np.ndarray:
    """The first core text of each text's cluster, or their count for noise. A text between clusters joins the first."""
    count = len(is_core)
    parents, roots = np.arange(count), np.full(count, count)
    for text in range(count):
        if not is_core[text]:
            continue
        line = distances[text * (2 * count - text - 1) // 2 :]
        for at in range(count - text - 1):
            if line[at] <= radius and is_core[text + 1 + at]:
                one, other = _root(parents, text), _root(parents, text + 1 + at)
                parents[max(one, other)] = min(one, other)
    for text in range(count):
        line = distances[text * (2 * count - text - 1) // 2 :]
        if is_core[text]:
            roots[text] = _root(parents, text)
        for at in range(count - text - 1):
            if line[at] <= radius and is_core[text] != is_core[text + 1 + at]:
                core, edge = (text, text + 1 + at) if is_core[text] else (text + 1 + at, text)
                roots[edge] = min(roots[edge], _root(parents, core))
    return roots
