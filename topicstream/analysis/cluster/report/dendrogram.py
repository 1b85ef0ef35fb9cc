"""Draws a tree from left to right, so that its names can be read."""

from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from topicstream.analysis.cluster.report.markup import WIDTH, badge, colour, element, figure, ticks, without_suffix
from topicstream.analysis.cluster.trees import Tree
from topicstream.analysis.cluster.wording import shortened

ROW = 20
TOP = 34
LEFT = 24
LETTER = 6.6  # the width of an average one
LONGEST_NAME = 76


class Tip(NamedTuple):
    name: str
    label: int  # its cluster, or -1 if it has none or several


def dendrogram(tree: Tree, tips: Mapping[int, Tip], description: str) -> Element:
    """Down to the nodes in `tips`. A tree without heights has each node a step before its deepest child."""
    starts, names = (
        tree.spans[0],
        {node: shortened(without_suffix(tip.name), LONGEST_NAME) for node, tip in tips.items()},
    )
    inner, pending = [], [tree.root]
    while pending:
        if (node := pending.pop()) not in tips:
            inner.append(node)
            pending += tree.children[node - tree.leaves]
    ys = {node: TOP + ROW * (row + 0.5) for row, node in enumerate(sorted(tips, key=starts.__getitem__))}
    labels, heights = {node: tip.label for node, tip in tips.items()}, dict.fromkeys(tips, 0.0)
    for node in sorted(inner):
        below = tree.children[node - tree.leaves]
        ys[node] = (ys[below[0]] + ys[below[-1]]) / 2
        labels[node] = labels[below[0]] if len({labels[child] for child in below}) == 1 else -1
        heights[node] = tree.height(node) if tree.heights else 1 + max(heights[child] for child in below)
    right, bottom = WIDTH - 40 - LETTER * max(30, *map(len, names.values())), TOP + ROW * len(tips)
    scale = (right - LEFT) / (max(heights.values()) or 1)
    xs = {node: right - scale * height for node, height in heights.items()}

    parts = []
    for value in ticks(0, max(heights.values())) if tree.heights else ():
        x = right - scale * value
        parts.append(element("line", x1=x, x2=x, y1=TOP - 8, y2=bottom, class_="grid"))
        parts.append(element("text", f"{value:.4g}", x=x, y=TOP - 14, class_="tick"))
    strokes: dict[int, list[str]] = {}
    for node in inner:
        for child in tree.children[node - tree.leaves]:
            strokes.setdefault(labels[child], []).append(f"M{xs[node]:.1f} {ys[child]:.1f}H{xs[child]:.1f}")
        first, *_, last = tree.children[node - tree.leaves]
        strokes.setdefault(labels[node], []).append(f"M{xs[node]:.1f} {ys[first]:.1f}V{ys[last]:.1f}")
    parts += [
        element("path", d="".join(moves), stroke=colour(label), class_="branch") for label, moves in strokes.items()
    ]
    for node in inner[1:]:
        if tree.support and (share := tree.support[node - tree.leaves]) > 0.5:
            parts.append(element("text", f"{100 * share:.0f}", x=xs[node] - 3, y=ys[node] - 3, class_="support"))
    for node, tip in tips.items():
        whole = element("title", tip.name) if len(tip.name) > LONGEST_NAME else None
        parts.append(element("text", names[node], whole, x=right + 26, y=ys[node] + 4))
        parts += [badge(tip.label, right + 12, ys[node], 9)] if tip.label >= 0 else []
    return figure(description, bottom + 8, *parts)
