"""Trees of texts: from scipy's linkage, cut into clusters, and spelled in Newick."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topicstream.analysis.cluster.settings import MOST_CHOSEN
from topicstream.analysis.cluster.silhouettes import distance_sums, from_sums, mean_of

CLEAR_SILHOUETTE = 0.1


@dataclass(frozen=True)
class Tree:
    """Nodes are numbered as scipy's are: the leaves first, each parent after its children, and the root last."""

    leaves: int
    children: list[list[int]]  # of each node past the leaves
    heights: list[float] | None = None  # of the same nodes; a consensus has none
    support: list[float] | None = None  # the share of the bootstrap's trees that have the node's texts as one branch

    @classmethod
    def of(cls, linkage: np.ndarray) -> "Tree":
        return cls(len(linkage) + 1, linkage[:, :2].astype(int).tolist(), linkage[:, 2].tolist())

    @property
    def root(self) -> int:
        return self.leaves + len(self.children) - 1

    def height(self, node: int) -> float:
        return self.heights[node - self.leaves] if self.heights and node >= self.leaves else 0.0

    @cached_property
    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """For each node, where its leaves start in `order`, and how many they are."""
        sizes, starts = [1] * self.leaves, [0] * (self.root + 1)
        for children in self.children:
            sizes.append(sum([sizes[child] for child in children]))
        for node in range(self.root, self.leaves - 1, -1):
            at = starts[node]
            for child in self.children[node - self.leaves]:
                starts[child], at = at, at + sizes[child]
        return np.array(starts), np.array(sizes)

    @cached_property
    def order(self) -> np.ndarray:
        return np.argsort(self.spans[0][: self.leaves])

    def members(self, node: int) -> np.ndarray:
        starts, sizes = self.spans
        return self.order[starts[node] : starts[node] + sizes[node]]

    def branches(self, most: int) -> list[int]:
        """What is left of a linkage when its last merges are undone. As in scipy's `fcluster`, ties stay together."""
        first = max(self.root + 2 - most, self.leaves)  # undone
        while self.leaves < first <= self.root and self.height(first) == self.height(first - 1):
            first += 1
        undone = self.children[first - self.leaves :]
        return [child for children in undone for child in children if child < first] or [self.root]

    def cut(self, most: int) -> np.ndarray:
        labels = np.empty(self.leaves, np.int64)
        for label, node in enumerate(self.branches(most)):
            labels[self.members(node)] = label
        return labels

    def newick(self, names: Sequence[str]) -> str:
        """Every name is quoted. A branch is as long as its ends' heights differ, and has its support in per cent."""
        parts: list[str] = []
        pending: list[int | str] = [";\n", self.root]  # no recursion: single linkage makes a tree as deep as it is wide
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                parts.append(node)
            elif node < self.leaves:
                parts.append("'" + one_line(names[node]).replace("'", "''") + "'")
            else:
                parts.append("(")
                share = self.support[node - self.leaves] if self.support and node != self.root else None
                pending.append(")" if share is None else f"){100 * share:.4g}")
                for place, child in reversed(list(enumerate(self.children[node - self.leaves]))):
                    length = f":{self.height(node) - self.height(child):.12g}" if self.heights else ""
                    pending += [length, child, "," * bool(place)]
        return "".join(parts)


def best_cut(tree: Tree, scores: dict[int, float]) -> int:
    """Splitting off outliers scores well and says little, so a cut must divide the bulk: more so if it is unclear."""
    largest = {count: np.bincount(tree.cut(count)).max() / tree.leaves for count in scores}
    telling = [count for count in scores if largest[count] <= (0.9 if scores[count] >= CLEAR_SILHOUETTE else 2 / 3)]
    return max(telling or scores, key=scores.__getitem__, default=1)


def one_line(text: str) -> str:
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)


def cut_scores(tree: Tree, distances: np.ndarray, at_least: int) -> dict[int, float]:
    """The mean silhouette of each cut, up to the square root of the number of texts, in one pass over the pairs."""
    most = max(min(round(tree.leaves**0.5), MOST_CHOSEN), 2, min(at_least, 2 * MOST_CHOSEN))
    finest = tree.cut(most)
    sums, examples = distance_sums(distances, finest), np.unique(finest, return_index=True)[1]
    scores = {}
    for count in range(2, len(sums) + 1):
        labels = tree.cut(count)
        if labels.max() + 1 == count:
            merged = np.zeros((count, tree.leaves))
            for part, label in zip(sums, labels[examples], strict=True):
                merged[label] += part
            scores[count] = mean_of(from_sums(merged, labels)) or 0.0
    return scores
