"""Which trees a report shows, and how much of each."""

from xml.etree.ElementTree import Element

import numpy as np
from scipy.cluster.hierarchy import linkage

from topicstream.analysis.cluster.distances import pair_distances
from topicstream.analysis.cluster.matrices import cluster_sums, scale_rows
from topicstream.analysis.cluster.profiles import distinctive_words
from topicstream.analysis.cluster.report.dendrogram import Tip, dendrogram
from topicstream.analysis.cluster.report.markup import element
from topicstream.analysis.cluster.result import Clustering
from topicstream.analysis.cluster.trees import Tree
from topicstream.analysis.cluster.wording import counted, shortened

OPEN_TEXTS = 120  # a larger tree is shown by its main branches, and whole only on a click
DRAWN_TEXTS = 2000
BRANCHES = 40
GROUPS = 12


def tree_sections(result: Clustering) -> dict[str, list[Element]]:
    tree, consensus = result.grouping.tree, result.grouping.consensus
    if tree is None:
        return {"Dendrogram": _of_centres(result)}
    said = "The further right two branches join, the more alike they are."
    said += " A number is a branch's bootstrap support in per cent, where that is over 50." * bool(consensus)
    parts = [element("p", said)]
    if tree.leaves > OPEN_TEXTS:
        branches = tree.branches(max(BRANCHES, len(result.clusters)))
        parts.append(dendrogram(tree, _branch_tips(result, tree, branches), "The main branches of the dendrogram"))
    sections = {"Dendrogram": [*parts, _whole(result, tree, "dendrogram", "tree.nwk")]}
    if consensus:
        said = (
            f"The tree was built {counted(result.grouping.rounds, 'more time')}, from features drawn at random with "
            f"replacement. The consensus has the {counted(len(consensus.children) - 1, 'group')} that more than half "
            "of those trees share text for text, with that share in per cent."
        )
        largest = _robust_groups(result, consensus) if tree.leaves > OPEN_TEXTS else []
        whole = _whole(result, consensus, "consensus tree", "consensus.nwk")
        sections["Consensus"] = [element("p", said), *largest, whole]
    return sections


def _whole(result: Clustering, tree: Tree, name: str, file: str) -> Element:
    if tree.leaves > DRAWN_TEXTS:
        return element("p", f"The whole {name} is too large to draw. With --out FOLDER, {file} has it.")
    tips = dict(enumerate(map(Tip, result.names, result.grouping.labels.tolist())))
    drawn = dendrogram(tree, tips, f"The {name}")
    if tree.leaves <= OPEN_TEXTS:
        return drawn
    return element("details", element("summary", f"The whole {name}, of {tree.leaves:,} texts"), drawn)


def _branch_tips(result: Clustering, tree: Tree, branches: list[int]) -> dict[int, Tip]:
    words, tips = distinctive_words(result.vectors, tree.cut(len(branches))), {}
    for node, telling in zip(branches, words, strict=True):
        members = tree.members(node)
        name = result.names[node] if node < tree.leaves else _summed_up(len(members), telling)
        tips[node] = Tip(name, int(result.grouping.labels[members[0]]))
    return tips


def _robust_groups(result: Clustering, consensus: Tree) -> list[Element]:
    """A table of the largest groups that lie within no other, but for those that hold most of the texts."""
    sizes, groups, pending = consensus.spans[1], [], [consensus.root]
    while pending:
        if 2 * sizes[node := pending.pop()] > consensus.leaves:
            pending += consensus.children[node - consensus.leaves]
        elif node >= consensus.leaves:
            groups.append(node)
    if not groups or not consensus.support:
        return []
    groups, labels = sorted(groups, key=lambda node: -sizes[node])[:GROUPS], np.full(consensus.leaves, -1)
    for label, node in enumerate(groups):
        labels[consensus.members(node)] = label
    rows = [element("tr", *(element("th", name) for name in ("Texts", "Support", "Words", "Such as")))]
    for node, words in zip(groups, distinctive_words(result.vectors, labels), strict=True):
        examples = "; ".join(shortened(result.names[text], 36) for text in consensus.members(node)[:2])
        cells = f"{sizes[node]:,}", f"{consensus.support[node - consensus.leaves]:.0%}", ", ".join(words[:4]), examples
        rows.append(element("tr", *(element("td", cell) for cell in cells)))
    return [element("div", element("table", *rows), class_="figure")]


def _of_centres(result: Clustering) -> list[Element]:
    if len(result.clusters) < 2:
        return []
    sizes = np.array([cluster.size for cluster in result.clusters])
    centres = scale_rows(cluster_sums(result.matrix, result.grouping.labels), 1 / sizes).sorted_indices()
    metric = "cosine" if result.settings.features in ("words", "characters", "topics") else "euclidean"
    tree = Tree.of(linkage(pair_distances(centres, metric), "average"))
    tips = {at: Tip(_summed_up(cluster.size, cluster.words), at) for at, cluster in enumerate(result.clusters)}
    said = f"This method builds no tree of texts. Here the clusters' centres join, by average {metric} distance."
    return [element("p", said), dendrogram(tree, tips, "A dendrogram of the clusters")]


def _summed_up(size: int, words: list[str]) -> str:
    return f"{counted(size, 'text')}: {', '.join(words[:5])}"
