"""Which terms the texts are compared by, and what each weighs."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.cluster.counted import Counts
from topicstream.analysis.cluster.matrices import column_sums, scale_columns, scale_rows, unit_rows
from topicstream.analysis.cluster.word_lists import WordLists, lemmatised
from topicstream.readers.volumes.languages import guess_language
from topicstream.readers.volumes.volume import Page
from topicstream.settings import ModelSettings
from topicstream.text.languages import Language, language_codes
from topicstream.text.strings import word_keys

TELLING_WORDS = 1000  # on a page that has each word as often as the texts do, by which their language is known


def text_languages(texts: pa.Table, words: Counts, stated: str | None) -> pa.DictionaryArray:
    """Each text's language: the one stated, or a volume's own, or that which the other texts show together."""
    if stated:
        return pa.repeat(stated, len(texts)).dictionary_encode()
    own = texts["language"].combine_chunks()
    is_known = pc.is_in(own, pa.array(language_codes()))
    totals = words.matrix.T @ (~is_known.to_numpy(zero_copy_only=False)).astype(np.int64)
    top = _ranked(words.terms, totals, TELLING_WORDS)
    typical = words.terms.take(np.repeat(top, totals[top] * TELLING_WORDS // max(totals.sum(), 1))).to_pylist()
    page = " ".join(typical + ["x"] * (TELLING_WORDS - len(typical)))
    guess = guess_language([Page(1, page, None, 0, 0, {}, {})]) or ModelSettings.language
    return pc.if_else(is_known, own, guess).dictionary_encode()


def with_lemmas(counts: Counts, lists: WordLists) -> Counts:
    if not lists.lemmas:
        return counts
    lemmas, columns = lemmatised(counts.terms, lists.lemmas)
    merging = sp.csr_matrix((np.ones(len(columns), np.int32), columns, np.arange(len(columns) + 1)))
    return Counts(lemmas, counts.matrix @ merging)


def wanted(counts: Counts, lists: WordLists, languages: pa.DictionaryArray | None) -> Counts:
    """Without what the lists forbid, and without terms that begin or end with a function word of `languages`."""
    parts = pc.split_pattern(counts.terms, " ")
    encoded, offsets = parts.flatten().dictionary_encode(), parts.offsets.to_numpy()
    words, ids = encoded.dictionary, encoded.indices.to_numpy()
    allowed = np.diff(np.r_[0, np.cumsum(~lists.allows(words)[ids])][offsets]) == 0
    matrix = counts.matrix
    if languages is None:
        kept = allowed.take(matrix.indices)
    else:
        keys, firsts, lasts = word_keys(words), ids[offsets[:-1]], ids[offsets[1:] - 1]
        content = [Language(code).content_words(words, keys) for code in languages.dictionary.to_pylist()]
        masks = np.array([allowed & each[firsts] & each[lasts] for each in content])
        if len(masks) == 1:
            kept = masks[0].take(matrix.indices)
        else:
            kept = masks[np.repeat(languages.indices.to_numpy(), np.diff(matrix.indptr)), matrix.indices]
    matrix = sp.csr_matrix((matrix.data * kept, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    matrix.eliminate_zeros()
    return Counts(counts.terms, matrix)


def most_frequent(counts: Counts, top: int | None, min_texts: int | None = None) -> Counts:
    """In order of their totals, and of the alphabet where those are equal."""
    totals = column_sums(counts.matrix)
    if min_texts and min_texts > 1:
        totals[np.bincount(counts.matrix.indices, minlength=len(totals)) < min_texts] = 0
    columns = _ranked(counts.terms, totals, top)
    return Counts(counts.terms.take(columns), counts.matrix[:, columns].tocsc().tocsr())  # each row sorted


def weighted(counts: sp.csr_matrix, weights: str | None, totals: Sequence[int] | np.ndarray) -> sp.csr_matrix:
    """`totals` are the terms of each text before any were left out."""
    values = sp.csr_matrix((counts.data.astype(float), counts.indices, counts.indptr), counts.shape)
    if weights == "proportional":
        return scale_rows(values, 1 / np.maximum(totals, 1))
    if weights == "tfidf":  # as scikit-learn's TfidfTransformer(sublinear_tf=True)
        rarity = np.log((1 + values.shape[0]) / (1 + np.bincount(values.indices, minlength=values.shape[1]))) + 1
        values.data = np.log(values.data) + 1
        return unit_rows(scale_columns(values, rarity))
    return values


def _ranked(terms: pa.StringArray, totals: np.ndarray, top: int | None) -> np.ndarray:
    least = np.partition(totals, -top)[-top] if top and top < len(totals) else 0
    columns = np.flatnonzero(totals >= max(least, 1))
    table = pa.table({"total": totals[columns], "term": terms.take(columns)})
    order = pc.sort_indices(table, [("total", "descending"), ("term", "ascending")]).to_numpy()
    return np.asarray(columns[order[: top or None]])
