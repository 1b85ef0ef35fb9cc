"""The map, and the charts of silhouettes."""

from collections.abc import Callable, Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from topicstream.analysis.cluster.report.markup import WIDTH, badge, colour, element, figure, ticks, without_suffix
from topicstream.analysis.cluster.wording import shortened

MAP_HEIGHT = 680
MARGIN = 36
NAMED_TEXTS = 100  # up to which a map names texts, and not clusters
LETTER = 6.5
BARS = 200  # in a cluster's silhouette, at the most

Box = tuple[float, float, float, float]


def text_map(places: np.ndarray, labels: np.ndarray, names: Sequence[str], captions: Sequence[str]) -> Element:
    """Both axes have one scale. `captions` are the clusters'."""
    extent = np.maximum(np.ptp(places, axis=0), 1e-300)
    scale = min((WIDTH - 6 * MARGIN) / extent[0], (MAP_HEIGHT - 2 * MARGIN) / extent[1]) if extent.max() > 1e-300 else 0
    height = max(scale * extent[1] + 2 * MARGIN, 160)
    points = (places - (places.min(axis=0) + places.max(axis=0)) / 2) * [scale, -scale] + [WIDTH / 2, height / 2]
    few = len(points) <= NAMED_TEXTS
    radius = 6 if few else 4 if len(points) <= 800 else 3
    parts = []
    for at in np.argsort(labels >= 0, kind="stable"):  # noise lies below
        x, y = points[at].tolist()
        hint = element("title", f"{names[at]} ({f'cluster {labels[at] + 1}' if labels[at] >= 0 else 'noise'})")
        parts.append(element("circle", hint, cx=x, cy=y, r=radius, fill=colour(labels[at]), class_="dot"))
    taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in points.tolist()] if few else []
    if few:
        for at in np.argsort(-np.linalg.norm(points - points.mean(axis=0), axis=1), kind="stable"):
            (x, y), name = points[at].tolist(), without_suffix(names[at])
            name = name if name == names[at] else name.rpartition("/")[2]  # a map has no room for folders
            parts += _beside(shortened(name, 28), x, y, 9, taken, "name")
    else:
        centres = {label: _densest(points[labels == label]) for label in np.unique(labels[labels >= 0])[:40].tolist()}
        taken += [(x - 11, y - 11, x + 11, y + 11) for x, y in centres.values()]
        for label, (x, y) in centres.items():
            parts += [badge(label, x, y, 11), *_beside(captions[label], x, y, 15, taken, "name caption")]
    return figure("A map of the texts", height, element("rect", width=WIDTH, height=height, class_="frame"), *parts)


def _densest(points: np.ndarray) -> list[float]:
    """Where most of a cluster is: its mean may lie between its parts."""
    crowds = np.exp(-(((points[:, None] - points) / 40) ** 2).sum(axis=2)).sum(axis=1)
    return list(points[crowds.argmax()].tolist())


def _beside(text: str, x: float, y: float, gap: float, taken: list[Box], style: str) -> list[Element]:
    """The text at the first side of a point where it covers nothing, if there is one."""
    width = LETTER * len(text) * (1.15 if "caption" in style else 1)
    sides = [(x + gap, y, "start"), (x - gap - width, y, "end")][:: 1 if x > WIDTH / 2 else -1]
    for left, middle, anchor in (
        *sides,
        (x - width / 2, y - gap - 5, "middle"),
        (x - width / 2, y + gap + 5, "middle"),
    ):
        box = left, middle - 7, left + width, middle + 7
        covers = any(
            box[0] < other[2] and other[0] < box[2] and box[1] < other[3] and other[1] < box[3] for other in taken
        )
        if not covers and 4 < left < WIDTH - width - 4:
            taken.append(box)
            at = left + width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
            return [element("text", text, x=at, y=middle + 4, text_anchor=anchor, class_=style)]
    return []


def silhouette_chart(scores: np.ndarray, labels: np.ndarray) -> Element:
    """A block for each cluster, as wide as it is large, with its texts from the best placed to the worst."""
    known = ~np.isnan(scores)
    shown = np.unique(labels[known])[:60].tolist()
    parts, y_of = _value_axis(float(scores[known].min()), float(scores[known].max()))
    left, gap = 60.0, 4
    room = (WIDTH - left - gap * len(shown)) / np.sum(known & (labels <= shown[-1]))
    for label in shown:
        ordered = -np.sort(-scores[known & (labels == label)])
        width = room * len(ordered)
        bars = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), BARS)).round().astype(int)]
        steps = "".join(f"V{y_of(score):.1f}h{width / len(bars):.2f}" for score in bars.tolist())
        hint = element("title", f"Cluster {label + 1}: mean {ordered.mean():.3f}")
        parts.append(element("path", hint, d=f"M{left:.1f} {y_of(0):.1f}{steps}V{y_of(0):.1f}Z", fill=colour(label)))
        parts += [badge(label, left + width / 2, 216, 9)] if width >= 15 else []
        left += width + gap
    return figure("Each text's silhouette, by cluster", 230, *parts)


def cuts_chart(cuts: Mapping[int, float], chosen: int) -> Element:
    parts, y_of = _value_axis(min(cuts.values()), max(cuts.values()))
    room = (WIDTH - 60) / len(cuts)
    for place, (count, score) in enumerate(cuts.items()):
        x, width, (top, bottom) = 60 + room * (place + 0.5), min(0.7 * room, 56.0), sorted((y_of(score), y_of(0)))
        hint, style = element("title", f"{count} clusters: {score:.3f}"), "bar chosen" if count == chosen else "bar"
        parts.append(element("rect", hint, x=x - width / 2, y=top, width=width, height=bottom - top, class_=style))
        parts.append(element("text", str(count), x=x, y=218, class_="tick"))
    return figure("The mean silhouette of each number of clusters", 230, *parts)


def _value_axis(least: float, most: float) -> tuple[list[Element], Callable[[float], float]]:
    low, high = min(least, 0), max(most, 0.001)

    def y_of(value: float) -> float:
        return 200 - 188 * (value - low) / (high - low)

    parts = []
    for value in ticks(low, high):
        parts.append(element("line", x1=54, x2=WIDTH, y1=y_of(value), y2=y_of(value), class_="grid"))
        parts.append(element("text", f"{value:.3g}", x=46, y=y_of(value) + 4, class_="tick value"))
    return parts, y_of
