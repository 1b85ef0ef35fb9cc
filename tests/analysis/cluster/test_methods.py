"""Distances, trees, silhouettes and clusters beside scipy's and scikit-learn's."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples, silhouette_score
from sklearn.preprocessing import normalize

from topicstream.analysis.cluster import kmeans as kmeans_module
from topicstream.analysis.cluster.dbscan import dbscan
from topicstream.analysis.cluster.distances import pair_distances, square_part
from topicstream.analysis.cluster.grouping import group
from topicstream.analysis.cluster.kmeans import kmeans
from topicstream.analysis.cluster.settings import DELTAS, METRICS, PRESENCE_METRICS, ClusterSettings
from topicstream.analysis.cluster.silhouettes import silhouettes
from topicstream.analysis.cluster.trees import Tree, best_cut, cut_scores


@pytest.mark.parametrize("metric", sorted(set(METRICS) - set(DELTAS)))
def test_distances_are_scipys(counts, metric):
    vectors = counts.ceil() if metric == "hamming" else counts
    dense, power = vectors.toarray(), {"p": 3} if metric == "minkowski" else {}
    expected = pdist(dense > 0 if metric in PRESENCE_METRICS else dense, metric, **power)
    np.testing.assert_allclose(pair_distances(vectors, metric, power.get("p")), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("metric", ["canberra", "cityblock", "correlation", "cosine", "euclidean"])
def test_distances_of_negative_values(metric):
    values = np.random.default_rng(0).normal(size=(20, 6)) * (np.arange(120).reshape(20, 6) % 5 > 0)
    np.testing.assert_allclose(pair_distances(sp.csr_matrix(values), metric), pdist(values, metric), rtol=1e-9)


def test_the_deltas_compare_z_scores(counts):
    scores = zscore(counts.toarray(), ddof=1)
    np.testing.assert_allclose(pair_distances(counts, "delta"), pdist(scores, "cityblock") / counts.shape[1])
    np.testing.assert_allclose(pair_distances(counts, "cosine-delta"), pdist(scores, "cosine"))


@pytest.mark.parametrize("metric", sorted(set(METRICS) - {"russellrao"}))
def test_copies_are_not_apart_and_no_distance_is_undefined(metric):
    vectors = sp.csr_matrix([[0.1, 0.7, 0, 0], [0.1, 0.7, 0, 0], [0.1, 0, 0.3, 0], [0, 0, 0, 0], [0.1, 0.1, 0.1, 0]])
    distances = pair_distances(vectors, metric, 2)
    assert distances[0] < 1e-15 < distances[1] and np.isfinite(distances).all()


def test_a_part_of_the_square(counts):
    distances, rows = pair_distances(counts, "cosine"), np.array([0, 5, 17, 298, 299])
    assert (square_part(distances, 300, rows) == squareform(distances)[np.ix_(rows, rows)]).all()


@pytest.mark.parametrize("linkage", ["average", "single", "complete", "weighted", "ward"])
@pytest.mark.parametrize("metric", ["cosine", "euclidean", "cityblock"])
def test_trees_cuts_and_silhouettes_are_scipys_and_scikit_learns(counts, linkage, metric):
    vectors = counts[:, :40] + sp.csr_matrix(np.random.default_rng(1).random((300, 40)) * (np.arange(40) < 2))
    found, dense = group(vectors, ClusterSettings(linkage=linkage, metric=metric, clusters=5)), vectors.toarray()
    expected = hierarchy.linkage(pdist(dense, metric), linkage)
    np.testing.assert_allclose(found.linkage, expected, rtol=1e-8)
    assert (found.tree.order == hierarchy.leaves_list(expected)).all()
    assert adjusted_rand_score(found.labels, hierarchy.fcluster(expected, 5, "maxclust")) == 1
    np.testing.assert_allclose(found.silhouettes(), silhouette_samples(dense, found.labels, metric=metric), atol=1e-9)
    for count in (2, 11):
        labels = hierarchy.fcluster(expected, count, "maxclust")
        assert found.cuts[count] == pytest.approx(silhouette_score(dense, labels, metric=metric))


def test_a_cut_keeps_ties_together():
    merges = hierarchy.linkage(np.array([[0], [1], [2], [10], [11], [30]], float), "single")
    for count in range(2, 6):
        assert adjusted_rand_score(Tree.of(merges).cut(count), hierarchy.fcluster(merges, count, "maxclust")) == 1


def test_the_chosen_cut_does_more_than_split_off_an_outlier():
    distances = pdist(np.r_[np.linspace(0, 1, 20), np.linspace(5, 6, 20), 1000][:, None])
    tree = Tree.of(hierarchy.linkage(distances, "average"))
    scores = cut_scores(tree, distances, 0)
    assert max(scores, key=scores.get) == 2 and best_cut(tree, scores) == 3


@pytest.mark.parametrize(("quantile", "neighbours"), [(0.002, 2), (0.01, 4), (0.03, 9), (0.5, 5), (0.0001, 20)])
def test_dbscan_is_scikit_learns(counts, quantile, neighbours):
    distances = pair_distances(counts, "cosine")
    radius, square = float(np.quantile(distances, quantile)), squareform(distances)
    expected = DBSCAN(radius, min_samples=neighbours, metric="precomputed").fit_predict(square)
    labels, _ = dbscan(distances, 300, neighbours, radius)
    assert (labels == expected).all()
    if labels.max() > 0:
        kept, scores = labels >= 0, silhouettes(distances, labels)
        within = silhouette_samples(square[np.ix_(kept, kept)], labels[kept], metric="precomputed")
        np.testing.assert_allclose(scores[kept], within, atol=1e-12)
        assert np.isnan(scores[~kept]).all()


def test_dbscan_finds_its_own_radius():
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(0, 1, (40, 2)), rng.normal(20, 1, (40, 2)), [[90, -90], [-90, 90]]]
    labels, _ = dbscan(pdist(points), 82, 5, None)
    assert labels.tolist() == [0] * 40 + [1] * 40 + [-1] * 2


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("sample", [10_000, 100])
def test_kmeans_leaves_each_text_at_its_nearest_centre(counts, metric, sample, monkeypatch):
    monkeypatch.setattr(kmeans_module, "START_TEXTS", sample)
    labels, dense = kmeans(counts, 5, metric, 0), counts.toarray()
    dense = normalize(dense) if metric == "cosine" else dense
    centres = np.array([dense[labels == label].mean(axis=0) for label in range(5)])
    centres = normalize(centres) if metric == "cosine" else centres
    assert (np.linalg.norm(dense[:, None] - centres, axis=2).argmin(axis=1) == labels).all()


def test_kmeans_is_as_tight_as_scikit_learns_best_of_ten(counts):
    labels, dense = kmeans(counts, 6, "euclidean", 0), counts.toarray()
    inertia = sum(dense[labels == label].var(axis=0).sum() * np.sum(labels == label) for label in range(6))
    assert inertia <= 1.005 * KMeans(6, n_init=10, random_state=0).fit(dense).inertia_


def test_kmeans_makes_no_more_clusters_than_there_are_distinct_texts():
    labels = kmeans(sp.csr_matrix(np.eye(2)[[0, 1, 0, 1, 0]]), 4, "cosine", 0)
    assert adjusted_rand_score(labels, [0, 1, 0, 1, 0]) == 1


def clades(tree):
    inner = range(tree.leaves, tree.root)
    return {frozenset(tree.members(node).tolist()): tree.support[node - tree.leaves] for node in inner}


@pytest.mark.parametrize("metric", ["cosine", "cityblock"])
def test_the_consensus_is_that_of_scipys_trees_of_the_same_draws(counts, metric):
    vectors = counts[:16] + sp.csr_matrix(np.random.default_rng(0).random((16, 60)))
    found = group(vectors, ClusterSettings(bootstrap=30, seed=7, linkage="average", metric=metric, clusters=3))
    votes, overlaps = {}, []
    for seed in np.random.SeedSequence(7).spawn(31)[1:]:
        drawn = vectors.toarray()[:, np.random.default_rng(seed).integers(60, size=60)]
        nodes = hierarchy.to_tree(hierarchy.linkage(drawn, "average", metric), rd=True)[1]
        branches, largest = [frozenset(node.pre_order()) for node in nodes[:-1]], set(np.flatnonzero(found.labels == 0))
        votes |= {branch: votes.get(branch, 0) + 1 for branch in branches[16:]}
        overlaps.append(max(len(branch & largest) / len(branch | largest) for branch in branches))
    assert clades(found.consensus) == {branch: count / 30 for branch, count in votes.items() if count > 15} != {}
    assert clades(found.tree) == {branch: votes.get(branch, 0) / 30 for branch in clades(found.tree)}
    assert found.stability[0] == pytest.approx(np.mean(overlaps))


def test_texts_with_nothing_in_common_have_no_support():
    found = group(sp.csr_matrix(np.kron(np.eye(8), np.ones(20))), ClusterSettings(linkage="average", bootstrap=20))
    assert clades(found.consensus) == {} and not any(clades(found.tree).values())


def test_newick():
    tree = Tree(3, [[0, 2], [1, 3]], [0.5, 2.0], [0.75, 1.0])
    assert tree.newick(["it's (a); b", "c,\nd:1", "[e]"]) == "('c, d:1':2,('it''s (a); b':0.5,'[e]':0.5)75:1.5);\n"


def test_a_deep_tree_needs_no_recursion():
    tree = Tree(3000, [[0, 1], *([2999 + step, step + 1] for step in range(1, 2999))])
    assert tree.newick(["x"] * 3000).startswith("(" * 2999 + "'x','x')")
