"""What sets each cluster apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.cluster.grouping import Grouping
from topicstream.analysis.cluster.matrices import cluster_sums, column_spreads, column_sums, inverse
from topicstream.analysis.cluster.silhouettes import mean_of
from topicstream.analysis.cluster.terms import weighted
from topicstream.analysis.cluster.vectors import Vectors

WORDS = 12
FEATURES = 5  # of which a cluster has more, and as many of which it has less
EXAMPLES = 5


@dataclass(frozen=True)
class Cluster:
    number: int  # from 1, the largest first
    size: int
    silhouette: float | None
    stability: float | None  # its mean Jaccard overlap with the likest branch of each of the bootstrap's trees
    words: list[str]  # whose mean TF-IDF weight lies furthest above that in the other texts
    features: dict[str, float]  # unless those were content words: the mean less the others', in standard deviations
    examples: list[str]  # the names of the texts with the best silhouettes
    labels: dict[str, int]  # the commonest values of the `label` field


def describe(texts: pa.Table, vectors: Vectors, grouping: Grouping, scores: np.ndarray) -> list[Cluster]:
    labels = grouping.labels
    if labels.max() < 0:
        return []
    features: list[dict[str, float]] = [{} for _ in range(labels.max() + 1)]
    if vectors.content:
        scale = inverse(column_spreads(vectors.matrix))
        features = [_furthest(gaps * scale, vectors.features) for gaps in _gaps(vectors.matrix, labels)]
    clusters = []
    for label, words in enumerate(distinctive_words(vectors, labels)):
        members = np.flatnonzero(labels == label)
        typical = members[np.argsort(-scores[members], kind="stable")[:EXAMPLES]]
        values = texts["label"].take(members).drop_null().to_pylist() if "label" in texts.column_names else []
        clusters.append(
            Cluster(
                number=label + 1,
                size=len(members),
                silhouette=mean_of(scores[members]),
                stability=None if grouping.stability is None or len(members) == 1 else float(grouping.stability[label]),
                words=words,
                features=features[label],
                examples=texts["name"].take(typical).to_pylist(),
                labels=dict(Counter(values).most_common(EXAMPLES)),
            )
        )
    return clusters


def distinctive_words(vectors: Vectors, labels: np.ndarray) -> list[list[str]]:
    words, weights = vectors.features, vectors.matrix
    if vectors.content:
        words, weights = vectors.content.terms.to_pylist(), weighted(vectors.content.matrix, "tfidf", ())
    return [[words[column] for column in _greatest(gaps, WORDS)] for gaps in _gaps(weights, labels)]


def _gaps(matrix: sp.csr_matrix, labels: np.ndarray) -> Iterator[np.ndarray]:
    """For each cluster, each column's mean within it less its mean outside."""
    sums, totals = cluster_sums(matrix, labels), column_sums(matrix)
    for label, size in enumerate(np.bincount(labels[labels >= 0])):
        inside = sums[label].toarray().ravel()
        yield inside / size - (totals - inside) / max(len(labels) - size, 1)


def _greatest(values: np.ndarray, count: int) -> list[int]:
    columns = np.flatnonzero(values > 1e-12)
    return list(columns[np.argsort(-values[columns], kind="stable")[:count]].tolist())


def _furthest(gaps: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    columns = _greatest(gaps, FEATURES) + _greatest(-gaps, FEATURES)
    return {names[column]: round(float(gaps[column]), 2) for column in columns}
