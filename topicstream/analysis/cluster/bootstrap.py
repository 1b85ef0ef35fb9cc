"""Which branches of a tree survive when the features are drawn again with replacement (Felsenstein 1985)."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from topicstream.analysis.cluster.distances import pair_distances
from topicstream.analysis.cluster.matrices import inverse
from topicstream.analysis.cluster.pair_sums import ROUNDING
from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.analysis.cluster.trees import Tree
from topicstream.kernels import on_every_core

FULL_SHARE = 0.2


class _Round(NamedTuple):
    keys: list[int]  # of its branches
    spans: np.ndarray  # [branches, 2]: where their texts start and stop in `order`
    order: np.ndarray
    overlaps: list[float]  # of each cluster


def bootstrap(
    tree: Tree, labels: np.ndarray, vectors: sp.csr_matrix, settings: ClusterSettings, rounds: int
) -> tuple[Tree, Tree, np.ndarray]:
    """The tree with each branch's support; the branches that most rounds have, as a tree; and each cluster's stability.

    A large cluster seldom returns text for text, so its stability is its mean overlap with a branch (Hennig 2007).
    """
    first, *seeds = np.random.SeedSequence(settings.seed).spawn(1 + rounds)
    tags = np.random.default_rng(first).integers(2**64, size=tree.leaves, dtype=np.uint64)
    # A shelf of books leaves few cells empty, and its rounds cost less than setting up the sparse route would.
    is_full = vectors.nnz > FULL_SHARE * vectors.shape[0] * vectors.shape[1]
    dense = vectors.toarray() if is_full and settings.metric == "cosine" else None

    def draw(seed: np.random.SeedSequence) -> _Round:
        columns = np.sort(np.random.default_rng(seed).integers(vectors.shape[1], size=vectors.shape[1]))
        if dense is not None:
            distances = _cosines(dense * np.sqrt(np.bincount(columns, minlength=len(columns))))
        else:
            distances = pair_distances(vectors[:, columns], str(settings.metric), settings.power, _in_turn)
        merges = linkage(distances, settings.linkage)
        drawn, nodes = Tree.of(merges), _untied(merges)
        starts, sizes = drawn.spans
        spans = np.column_stack([starts, starts + sizes])[nodes]
        overlaps = [_overlap(labels[drawn.order] == label, spans) for label in range(labels.max() + 1)]
        return _Round(_keys(drawn, tags)[nodes].tolist(), spans, drawn.order, overlaps)

    draws = on_every_core(draw, seeds)
    votes = Counter(key for each in draws for key in each.keys)
    agreed: dict[int, np.ndarray] = {}
    for each in draws[: (rounds + 1) // 2]:  # a majority has a round among these
        for key, (start, stop) in zip(each.keys, each.spans.tolist(), strict=True):
            if 2 * votes[key] > rounds:
                agreed.setdefault(key, each.order[start:stop])
    support = [votes[key] / rounds for key in _keys(tree, tags)[tree.leaves : -1].tolist()]
    consensus = _nested([(members, votes[key] / rounds) for key, members in agreed.items()], tree)
    return replace(tree, support=[*support, 1.0]), consensus, np.mean([each.overlaps for each in draws], axis=0)


def _in_turn(work: Callable[[int], None], items: Iterable[int]) -> None:
    """The rounds have the cores already."""
    for item in items:
        work(item)


def _cosines(rows: np.ndarray) -> np.ndarray:
    products = rows @ rows.T
    scale = inverse(np.sqrt(products.diagonal()))
    distances = 1 - squareform(products * scale * scale[:, None], checks=False)
    return np.where(distances > ROUNDING, distances, 0)


def _overlap(is_member: np.ndarray, spans: np.ndarray) -> float:
    """The best Jaccard index of a cluster with a branch. A single text is a branch too."""
    running = np.r_[0, np.cumsum(is_member)]
    shared, size = running[spans[:, 1]] - running[spans[:, 0]], running[-1]
    return float((shared / (size + spans[:, 1] - spans[:, 0] - shared)).max(initial=1 / size))


def _keys(tree: Tree, tags: np.ndarray) -> np.ndarray:
    """For each node, a number that stands for its set of texts."""
    running, (starts, sizes) = np.r_[np.uint64(0), np.cumsum(tags[tree.order])], tree.spans
    return np.asarray(running[starts + sizes] - running[starts])


def _untied(merges: np.ndarray) -> np.ndarray:
    """The inner nodes that lie below their parents. Any other owes its texts to their order, in every round alike."""
    heights = np.r_[np.full(len(merges) + 1, np.inf), merges[:, 2]]
    children = merges[:, :2].astype(int)
    return np.asarray(children[heights[children] < merges[:, 2:3] * (1 - 1e-9)])


def _nested(groups: list[tuple[np.ndarray, float]], like: Tree) -> Tree:
    """Groups that a majority has never overlap, so the smaller ones lie within the larger."""
    groups = [*sorted(groups, key=lambda group: (len(group[0]), group[0].min())), (like.order, 1.0)]
    tops, children, places = np.arange(like.leaves), [], like.spans[0][: like.leaves]
    for node, (members, _) in enumerate(groups, like.leaves):
        children.append(list(dict.fromkeys(tops[members[np.argsort(places[members])]].tolist())))
        tops[members] = node
    return Tree(like.leaves, children, support=[share for _, share in groups])
