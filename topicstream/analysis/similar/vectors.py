"""Profiles as vectors of length 1, whose products are cosines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.similar.profiles import FORM_BITS, OPENING_BITS, cells_of
from topicstream.analysis.similar.question import Weighting

SATURATION = 0.3  # however often a word is repeated, it gains no more than this
OPENING_GAIN = 0.4
COMMON_GAIN = 1  # added to each rarity, so that a shared name does not outweigh a shared subject
LONE_TERM = 0.2  # a term of one document matches nothing, and is often a slip or a name
SHORT = 12  # stems: a cosine with fewer rests on a word or two

# From some terms, and in how many of the documents at hand each is: in how many of all, and the number of all.
Frequencies = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, int]]


@dataclass(frozen=True)
class WordVectors:
    terms: np.ndarray  # [columns], sorted
    rarities: np.ndarray  # [columns]: each term's weight in the corpus, 0 if it is pruned
    matrix: sp.csr_matrix  # a pruned term keeps its cell

    @classmethod
    def of(cls, profiles: pa.Table, weighting: Weighting, frequencies: Frequencies | None = None) -> "WordVectors":
        """Without `frequencies`, the profiles are the whole corpus."""
        offsets, cells = cells_of(profiles["terms"])
        encoded = cells.dictionary_encode()
        terms, places = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
        columns = places.astype(np.int32)[encoded.indices.to_numpy()]
        at_hand = np.bincount(columns, minlength=len(terms))
        counts, documents = frequencies(terms, at_hand) if frequencies else (at_hand, len(profiles))
        rarities = _rarities(terms, counts, max(documents, counts.max(initial=1)), weighting)
        weights = _emphasis(cells_of(profiles["tallies"])[1].to_numpy(), weighting)
        weights *= rarities[columns]
        matrix = sp.csr_matrix((weights, columns, offsets), (len(profiles), len(terms)))
        return cls(terms, rarities, _normalised(matrix))


def topic_vectors(profiles: pa.Table, redirects: Mapping[int, int]) -> sp.csr_matrix:
    """A column for each topic id. The weight of a merged topic goes to the one that it stands for now."""
    offsets, tags = cells_of(profiles["topics"])
    ids, weights = (column.to_numpy() for column in tags.flatten())
    today = np.arange(max(ids.max(initial=0), *redirects, *redirects.values(), 0) + 1, dtype=np.int32)
    today[list(redirects)] = list(redirects.values())
    matrix = sp.csr_matrix((weights.copy(), today[ids], offsets.copy()), (len(profiles), len(today)))
    matrix.sum_duplicates()
    return _normalised(matrix)


def trust(stems: np.ndarray) -> np.ndarray:
    """A score is the cosine times min(1, the match's trust / the query's), so very short texts do not crowd in."""
    return np.asarray(np.sqrt(np.clip(stems, 1, SHORT), dtype=np.float32))


def discounts(profiles: pa.Table, query_stems: int) -> np.ndarray:
    return np.asarray(np.minimum(trust(profiles["stems"].to_numpy()) / trust(np.array(query_stems)), 1))


def _emphasis(tallies: np.ndarray, weighting: Weighting) -> np.ndarray:
    """How much a document makes of each of its terms."""
    counts = (tallies >> OPENING_BITS).astype(np.float32)
    if weighting.scheme != "standard":
        return np.asarray(1 + np.log(counts))
    openings = (tallies & 2**OPENING_BITS - 1).astype(np.float32)
    return np.asarray(counts * (1 + SATURATION) / (counts + SATURATION) + OPENING_GAIN * openings)


def _rarities(terms: np.ndarray, counts: np.ndarray, documents: int, weighting: Weighting) -> np.ndarray:
    is_stem = terms & FORM_BITS == 0
    most = weighting.max_df if weighting.max_df > 1 else weighting.max_df * documents
    of_stem = counts[stem_columns(terms)]
    kept = (counts >= weighting.min_df) & (of_stem <= most) & (is_stem | (weighting.scheme == "standard"))
    if weighting.scheme == "log":
        return np.asarray(kept, np.float32)
    rarities = kept * (1 + np.log((1 + documents) / (1 + counts)))
    if weighting.scheme == "standard":
        rarities += kept * COMMON_GAIN
        rarities[counts == 1] *= LONE_TERM
    return np.asarray(rarities, np.float32)


def stem_columns(terms: np.ndarray) -> np.ndarray:
    """For each of a profile's or corpus's sorted terms, where its stem is."""
    return np.maximum.accumulate(np.arange(len(terms), dtype=np.int32) * (terms & FORM_BITS == 0))


def row_norms(matrix: sp.csr_matrix) -> np.ndarray:
    squares = sp.csr_matrix((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(np.sqrt(squares @ np.ones(matrix.shape[1])), np.float32)


def _normalised(matrix: sp.csr_matrix) -> sp.csr_matrix:
    norms = row_norms(matrix)
    matrix.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(matrix.indptr))
    return matrix
