"""Runs the method that was chosen on the vectors."""

from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp

from topicstream.analysis.cluster.dbscan import dbscan
from topicstream.analysis.cluster.distances import pair_distances, rescaled
from topicstream.analysis.cluster.kmeans import kmeans
from topicstream.analysis.cluster.settings import MOST_CHOSEN, ClusterSettings
from topicstream.analysis.cluster.silhouettes import silhouettes
from topicstream.analysis.cluster.trees import Tree, best_cut, cut_scores

SILHOUETTE_TEXTS = 5000  # k-means measures the distances of a sample this large
BOOTSTRAP_ROUNDS = 100
BOOTSTRAP_TEXTS = 200  # up to which the bootstrap costs too little to wait to be asked for


@dataclass(frozen=True)
class Grouping:
    labels: np.ndarray  # from 0, the largest cluster first; -1 is noise
    distances: np.ndarray  # condensed, of the `measured` rows
    measured: np.ndarray
    linkage: np.ndarray | None = None
    tree: Tree | None = None
    consensus: Tree | None = None
    stability: np.ndarray | None = None  # of each cluster
    rounds: int = 0
    radius: float | None = None
    cuts: dict[int, float] = field(default_factory=dict)  # a number of clusters -> its mean silhouette

    def silhouettes(self) -> np.ndarray:
        scores = np.full(len(self.labels), np.nan)
        scores[self.measured] = silhouettes(self.distances, self.labels[self.measured])
        return scores


def group(vectors: sp.csr_matrix, settings: ClusterSettings) -> Grouping:
    count, metric = vectors.shape[0], str(settings.metric)
    if settings.method == "kmeans":
        clusters = settings.clusters or min(max(round((count / 2) ** 0.5), 2), MOST_CHOSEN)
        labels = _by_size(kmeans(vectors, clusters, metric, settings.seed))
        rows = sample(count, SILHOUETTE_TEXTS, settings.seed)
        if metric == "seuclidean":  # by the spreads of all the texts, not the sample's
            vectors, metric = rescaled(vectors, metric), "euclidean"
        return Grouping(labels, pair_distances(vectors[rows], metric), rows)
    if settings.method == "dbscan":
        distances = pair_distances(vectors, metric, settings.power)
        labels, radius = dbscan(distances, count, settings.neighbours or 0, settings.radius)
        return Grouping(_by_size(labels), distances, np.arange(count), radius=radius)
    return _hierarchical(vectors, settings)


def sample(count: int, most: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).choice(count, min(count, most), replace=False))


def _hierarchical(vectors: sp.csr_matrix, settings: ClusterSettings) -> Grouping:
    from scipy.cluster.hierarchy import linkage

    from topicstream.analysis.cluster.bootstrap import bootstrap

    distances = pair_distances(vectors, str(settings.metric), settings.power)
    merges = linkage(distances, settings.linkage)
    tree, consensus, stability = Tree.of(merges), None, None
    cuts = cut_scores(tree, distances, settings.clusters or 0)
    labels = _by_size(tree.cut(settings.clusters or best_cut(tree, cuts)))
    rounds = BOOTSTRAP_ROUNDS * (tree.leaves <= BOOTSTRAP_TEXTS) if settings.bootstrap is None else settings.bootstrap
    if rounds:
        tree, consensus, stability = bootstrap(tree, labels, vectors, settings, rounds)
    return Grouping(labels, distances, np.arange(tree.leaves), merges, tree, consensus, stability, rounds, cuts=cuts)


def _by_size(labels: np.ndarray) -> np.ndarray:
    found, firsts, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
    numbers = np.full(labels.max() + 2, -1)  # the last is for -1
    numbers[found[np.lexsort((firsts, -sizes))]] = np.arange(len(found))
    return np.asarray(numbers[labels])
