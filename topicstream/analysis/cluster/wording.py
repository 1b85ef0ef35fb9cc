"""A clustering in words, for the terminal and the report alike."""

import re
from typing import TYPE_CHECKING

from topicstream.analysis.cluster.grouping import BOOTSTRAP_ROUNDS
from topicstream.analysis.cluster.profiles import Cluster
from topicstream.analysis.cluster.settings import DELTAS
from topicstream.analysis.cluster.trees import one_line

if TYPE_CHECKING:
    from topicstream.analysis.cluster.result import Clustering

LISTED_TEXTS = 60  # up to which every text is printed under its cluster

_METRICS = {"delta": "Burrows's Delta", "cosine-delta": "cosine Delta"}
_WEIGHTS = {"raw": "raw counts", "proportional": "proportions", "tfidf": "TF-IDF weights"}
_LEFT_OUT = {
    "rejected": "Records rejected: {:,}. `topicstream inspect` says why.",
    "repeated": "Records left out for another with the same id: {:,}.",
    "short": "Texts left out for having too few words: {:,}.",
    "no_terms": "Texts in no cluster for having none of the features: {:,}.",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def headline(result: "Clustering") -> str:
    texts = counted(len(result.labels), "segment" if result.settings.segmenting else "text")
    return f"{texts} in {counted(len(result.clusters), 'cluster')}"


def method(result: "Clustering") -> str:
    settings = result.settings
    metric = _METRICS[settings.metric] if settings.metric in DELTAS else f"{settings.metric} distance"
    metric += f" to the power {settings.power:g}" if settings.power else ""
    how = {
        "hierarchical": f"{str(settings.linkage).capitalize()} linkage",
        "kmeans": "k-means",
        "dbscan": f"DBSCAN with radius {result.grouping.radius or 0:.4g} and {settings.neighbours} neighbours",
    }
    return f"{how[settings.method]}, by {metric} between {_features(result)}."


def _features(result: "Clustering") -> str:
    settings, count = result.settings, len(result.features)
    if settings.features == "topics":
        return f"mixes of {counted(count, 'topic')}"
    if not settings.weights:
        kinds = ["style"] * (settings.features == "style") + list(settings.metadata or ())
        return f"{counted(count, 'measure')} of {', '.join(kinds)}"
    sizes, unit = settings.ngram_sizes, str(settings.features)[:-1]
    span = str(sizes[0]) if len(sizes) == 1 else f"{sizes[0]}- to {sizes[-1]}"
    terms = f"{_WEIGHTS[settings.weights]} of {counted(count, unit if sizes[-1] == 1 else f'{unit} {span}-gram')}"
    if settings.features == "characters" or settings.keep is not None:
        return terms
    if settings.function_words:
        return f"{terms}, function words included"
    return f"{terms}, without function words ({', '.join(result.vectors.languages)})"


def notes(result: "Clustering") -> list[str]:
    """What a reader must know to trust the result, and what to try next."""
    settings, grouping, summary, said = result.settings, result.grouping, result.summary(), []
    if result.silhouette is None:
        said.append("There is no silhouette, since that takes two clusters.")
    else:
        sampled = f", on a random sample of {len(grouping.measured):,} texts" * result.is_sampled
        said.append(f"Mean silhouette {result.silhouette:.3f}{sampled}.")
    if settings.clusters and len(result.clusters) < settings.clusters:
        said.append(f"Equal distances allow no cut into exactly {settings.clusters} clusters.")
    elif not settings.clusters and len(grouping.cuts) > 1:
        said.append(f"Silhouettes chose this cut among 2 to {max(grouping.cuts)} clusters; --clusters sets another.")
    elif not settings.clusters and settings.method == "kmeans":
        said.append("The number of clusters follows from the number of texts; --clusters sets another.")
    if summary["noise"]:
        said.append(f"Texts in no cluster, as noise: {summary['noise']:,}. A wider --radius takes in more.")
    if grouping.rounds:
        trees = counted(grouping.rounds, "bootstrap tree")
        said.append(f"Stability is how closely {trees} find a cluster again; below 60%, do not rely on it.")
    elif grouping.tree and settings.bootstrap is None:
        said.append(f"To see which groups are robust, add --bootstrap {BOOTSTRAP_ROUNDS}.")
    return said + [_LEFT_OUT[cause].format(count) for cause, count in summary["left_out"].items() if count]


def scores(cluster: Cluster) -> list[str]:
    said = [counted(cluster.size, "text")]
    said += [f"silhouette {cluster.silhouette:.3f}"] if cluster.silhouette is not None else []
    return said + ([f"stability {cluster.stability:.0%}"] if cluster.stability is not None else [])


def traits(result: "Clustering", cluster: Cluster) -> dict[str, list[str]]:
    """Lists about a cluster, by their headings."""
    visible = "␣" if result.settings.features == "characters" else " "
    gaps = {name.replace(" ", visible): gap for name, gap in cluster.features.items()}
    lists = {
        "words": cluster.words,
        "more": [name for name, gap in gaps.items() if gap > 0],
        "less": [name for name, gap in gaps.items() if gap < 0],
        str(result.settings.label): [f"{value} ({count:,})" for value, count in cluster.labels.items()],
    }
    return {heading: items for heading, items in lists.items() if items}


def as_text(result: "Clustering") -> str:
    lines = [f"{headline(result)}. {method(result)}"]
    for cluster in result.clusters:
        lines += ["", f"Cluster {cluster.number}: {', '.join(scores(cluster))}"]
        lines += [f"  {heading}: {', '.join(items)}" for heading, items in traits(result, cluster).items()]
        names = cluster.examples[:3]
        if len(result.labels) <= LISTED_TEXTS:
            names = [name for name, label in zip(result.names, result.labels, strict=True) if label == cluster.number]
        lines += [f"  - {shortened(name, 110)}" for name in names]
        lines += [f"  and {cluster.size - len(names):,} more"] * (cluster.size > len(names))
    return "\n".join(map(one_line, [*lines, "", *notes(result)]))


def shortened(name: str, most: int) -> str:
    """A segment keeps its number."""
    number = found[0] if (found := re.search(r" #\d{1,9}$", name)) else ""
    return name if len(name) <= most else f"{name[: most - len(number) - 1]}…{number}"
