"""Each text as the vector that is clustered."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.cluster.counted import Counted, Counts
from topicstream.analysis.cluster.matrices import inverse, row_totals
from topicstream.analysis.cluster.metadata import metadata_features
from topicstream.analysis.cluster.settings import TOP_TERMS, ClusterSettings
from topicstream.analysis.cluster.style import style_measures
from topicstream.analysis.cluster.terms import most_frequent, text_languages, wanted, weighted, with_lemmas
from topicstream.analysis.cluster.word_lists import WordLists

if TYPE_CHECKING:
    from topicstream.model.topic_model import TopicModel

FEW_TEXTS = 10  # among more, a term that only one text has joins it to none, and only blurs its distances


@dataclass(frozen=True)
class Vectors:
    rows: np.ndarray  # the counted texts that have something to be compared by
    features: list[str]
    matrix: sp.csr_matrix  # [rows, features]
    measures: dict[str, np.ndarray]  # of style and metadata, before they were standardised
    content: Counts | None  # what describes a cluster, unless `matrix` is the TF-IDF of content words itself
    languages: list[str]


def make_vectors(counted: Counted, settings: ClusterSettings, lists: WordLists, model: "TopicModel | None") -> Vectors:
    languages = text_languages(counted.texts, counted.words, settings.language)
    words = with_lemmas(counted.words, lists)
    content = wanted(words, lists, languages)
    is_plain = settings.features == "words" and counted.ngrams is None and not settings.function_words
    measures: dict[str, np.ndarray] = {}
    shared = 2 if len(counted.texts) >= FEW_TEXTS else 1
    if settings.features in ("words", "characters"):
        every = counted.ngrams or words
        terms = content if is_plain else every
        if settings.features == "words" and not is_plain:
            terms = wanted(every, lists, None if settings.function_words else languages)
        terms = most_frequent(terms, settings.top, settings.min_texts or shared)
        rows, features = np.flatnonzero(np.diff(terms.matrix.indptr)), terms.terms.to_pylist()
        matrix = weighted(terms.matrix[rows], settings.weights, row_totals(every.matrix)[rows])
    elif model:
        mixes = sp.csr_matrix(counted.values, dtype=float)
        rows = np.flatnonzero(np.diff(mixes.indptr))
        features, matrix = [f"topic {id}: {model.labels[id]}" for id in model.topic_ids_.tolist()], mixes[rows]
    else:
        if counted.values is not None:
            measures = style_measures(counted.values, words.terms, words.matrix, content.matrix)
        rows = np.arange(len(counted.texts))
        measures, features, matrix = _with_metadata(measures, counted.texts, settings)
    describing = None
    if not (is_plain and settings.weights == "tfidf"):
        describing = most_frequent(Counts(content.terms, content.matrix[rows]), TOP_TERMS, shared)
    return Vectors(rows, features, matrix, measures, describing, sorted(languages.dictionary.to_pylist()))


def _with_metadata(
    measures: dict[str, np.ndarray], texts: pa.Table, settings: ClusterSettings
) -> tuple[dict[str, np.ndarray], list[str], sp.csr_matrix]:
    """Measures become z-scores, so that no unit outweighs another. A missing one counts as the mean."""
    numeric, names, blocks = metadata_features(texts, settings.metadata or ())
    measures = measures | numeric
    scores = np.zeros((len(texts), len(measures)))
    for column, values in enumerate(measures.values()):
        present = values[~np.isnan(values)]
        if len(present) and np.ptp(present):
            scores[:, column] = np.nan_to_num(values - present.mean()) * inverse(np.array(present.std(ddof=1)))
    return measures, [*measures, *names], sp.hstack([sp.csr_matrix(scores), *blocks], "csr")
