"""HTML and SVG as trees of elements, so that a user's text can only ever be text."""

import re
from math import ceil, floor, log10
from xml.etree.ElementTree import Element

from topicstream.analysis.cluster.trees import one_line

WIDTH = 1000  # of every figure, in its own units
NEUTRAL = "#8a8f98"
# Neighbours differ in lightness as well as in hue, and each carries white digits. A figure also numbers its clusters.
_COLOURS = """
    #2563b0 #d9661f #1f8a5b #b83280 #7553c1 #a67c00 #0e8fa3 #c22f2f #5d7a1c #7a4b2a
    #12355b #e0607e #0b5d4e #8c6fe0 #6b1d3f #3f8fdf #b5543c #4a5568 #52a43a #a63fc4
"""


def colour(label: int) -> str:
    """Of a cluster, counted from 0; or of no cluster, for -1."""
    colours = _COLOURS.split()
    return colours[label % len(colours)] if label >= 0 else NEUTRAL


def without_suffix(name: str) -> str:
    """A book without a title goes by its file's name."""
    return re.sub(r"(?i)\.txt(?=$| #\d+$)", "", name)


def element(tag: str, *content: Element | str | None, **attributes: object) -> Element:
    """`class_` stands for class, and `text_anchor` for text-anchor."""
    made = Element(tag)
    for name, value in attributes.items():
        made.set(name.rstrip("_").replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else str(value))
    for part in content:
        if isinstance(part, Element):
            made.append(part)
        elif part and len(made):
            made[-1].tail = (made[-1].tail or "") + one_line(part)
        elif part:
            made.text = (made.text or "") + one_line(part)
    return made


def figure(description: str, height: float, *parts: Element) -> Element:
    drawing = element("svg", *parts, viewBox=f"0 0 {WIDTH} {height:.0f}", role="img", aria_label=description)
    return element("div", drawing, class_="figure")


def badge(label: int, x: float, y: float, radius: int = 10) -> Element:
    """A cluster's number on its colour."""
    disc = element("circle", cx=x, cy=y, r=radius, fill=colour(label))
    return element("g", disc, element("text", str(label + 1), x=x, y=y + 4), class_="badge")


def ticks(low: float, high: float) -> list[float]:
    """About five round values between two others."""
    if high <= low:
        return [low]
    unit = 10 ** floor(log10((high - low) / 6))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 6)
    return [step * count for count in range(ceil(low / step), floor(high / step) + 1)]
