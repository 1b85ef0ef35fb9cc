"""A clustering as one HTML page, with no script and nothing to load."""

from collections.abc import Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

import numpy as np

from topicstream.analysis.cluster import wording
from topicstream.analysis.cluster.distances import square_part
from topicstream.analysis.cluster.grouping import sample
from topicstream.analysis.cluster.matrices import one_blas_thread
from topicstream.analysis.cluster.profiles import Cluster
from topicstream.analysis.cluster.report import charts, projection
from topicstream.analysis.cluster.report.markup import colour, element, without_suffix
from topicstream.analysis.cluster.report.tree_sections import tree_sections
from topicstream.analysis.cluster.result import Clustering
from topicstream.analysis.cluster.trees import one_line

MAPPED_TEXTS = 1500
LISTED_TEXTS = 5000  # up to which every text is listed under its cluster
LISTED_EXAMPLES = 50


def report(result: Clustering) -> str:
    with one_blas_thread():
        sections = {
            "Clusters": [element("div", *(_card(result, cluster) for cluster in result.clusters), class_="cards")],
            "Map": list(_map(result)),
            **tree_sections(result),
            "Silhouettes": list(_silhouettes(result)),
        }
    sections = {title: parts for title, parts in sections.items() if parts and (result.clusters or title == "Map")}
    style = Element("style")
    style.text = (files(__name__) / "style.css").read_text(encoding="utf-8")
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", wording.headline(result)),
        style,
    )
    header = element(
        "header",
        element("p", ", ".join(path.absolute().name for path in sorted(result.paths)[:5]), class_="source"),
        element("h1", wording.headline(result)),
        element("p", wording.method(result), class_="lead"),
        element("ul", *(element("li", note) for note in wording.notes(result))),
        element("nav", *(element("a", title, href=f"#{title.lower()}") for title in sections)),
    )
    main = [element("section", element("h2", title), *parts, id=title.lower()) for title, parts in sections.items()]
    page = element("html", head, element("body", header, element("main", *main)), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def _card(result: Clustering, cluster: Cluster) -> Element:
    members = np.flatnonzero(result.labels == cluster.number)
    most = cluster.size if len(result.labels) <= LISTED_TEXTS else LISTED_EXAMPLES
    listed = members[np.argsort(-result.silhouettes[members], kind="stable")[:most]]
    rows = [
        element("li", _name(result.names[at]), element("span", "" if np.isnan(score) else f"{score:.2f}"))
        for at, score in zip(listed, result.silhouettes[listed], strict=True)
    ]
    rest = f"{len(rows) - 4:,} more{' examples' * (len(rows) < cluster.size)}"
    lists = wording.traits(result, cluster)
    return element(
        "article",
        element("h3", element("b", str(cluster.number)), element("span", " · ".join(wording.scores(cluster)))),
        element("p", ", ".join(lists.pop("words", [])), class_="words", dir="auto"),
        element(
            "dl",
            *(part for key, items in lists.items() for part in (element("dt", key), element("dd", ", ".join(items)))),
        ),
        element("ol", *rows[:4]),
        element("details", element("summary", rest), element("ol", *rows[4:])) if rows[4:] else None,
        style=f"--colour:{colour(cluster.number - 1)}",
    )


def _name(name: str) -> Element:
    return element("bdi", without_suffix(name), title=one_line(name))


def _map(result: Clustering) -> Iterator[Element]:
    measured = result.grouping.measured
    picked = sample(len(measured), MAPPED_TEXTS, result.settings.seed)
    distances, rows = square_part(result.grouping.distances, len(measured), picked), measured[picked]
    if len(rows) <= charts.NAMED_TEXTS:
        places, how = projection.scaled(distances), "The map keeps distances as well as two dimensions can (MDS)."
    else:
        places, how = (
            projection.embedded(distances),
            "The map keeps neighbours together (t-SNE); wider gaps mean little.",
        )
    dot = f"one of a random {len(rows):,} texts" if len(rows) < len(result.labels) else "a text"
    yield element("p", f"A dot is {dot}; point at it for its name. {how} The clusters come from the full vectors.")
    captions = [", ".join(cluster.words[:2]) for cluster in result.clusters]
    yield charts.text_map(places, result.grouping.labels[rows], [result.names[row] for row in rows], captions)


def _silhouettes(result: Clustering) -> Iterator[Element]:
    if result.silhouette is None:
        return
    yield element(
        "p",
        "A text's silhouette is near 1 if it is much nearer to its own cluster than to the next, and below 0 if it is "
        "nearer to another. Over thousands of words, even clear groups score low: compare runs with the same features.",
    )
    yield charts.silhouette_chart(result.silhouettes, result.grouping.labels)
    if len(result.grouping.cuts) > 1:
        yield element("h3", "The mean, by the number of clusters")
        yield charts.cuts_chart(result.grouping.cuts, len(result.clusters))
