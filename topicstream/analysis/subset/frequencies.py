"""Keywords' relative frequencies in posts and volumes, whether they have their text or only counts of its words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.subset.keywords import Hits, Keywords
from topicstream.analysis.subset.parts import Part
from topicstream.document import full_texts
from topicstream.errors import InputError
from topicstream.readers.volumes.passages import FRAGMENT, FUNCTION_WORD
from topicstream.readers.volumes.tallies import stacked
from topicstream.settings import LISTING
from topicstream.text.languages import function_words, language_codes


@dataclass(frozen=True)
class Frequencies:
    sums: np.ndarray  # [documents], by the keywords' weights
    words: np.ndarray  # [documents], all of them
    each: sp.csr_matrix  # [documents, keywords], not weighted


@dataclass
class KeywordCounter:
    keywords: Keywords
    uncounted: set[str] = field(default_factory=set)  # keywords that some stream's counts could not show

    def __post_init__(self) -> None:
        self._phrases = self.keywords.phrases
        self._unseen: Callable[[str | None], np.ndarray] = cache(self._unseen_in)

    def __call__(self, part: Part) -> Frequencies:
        if part.volume is None:
            counts, words = self._of_rows(part)
        elif bags := [page.words for page in part.volume.pages if page.words]:
            if self._phrases:
                refuse_word_order(f"the phrase {self._phrases[0]!r}", part.volume.id)
            tokens, by_page = stacked(bags)
            hits = self.keywords.find(pc.if_else(pc.match_substring_regex(tokens, FRAGMENT), "", tokens))
            uses = np.asarray(by_page.sum(axis=0), np.int64).ravel()
            counts, words = self._matrix(0 * hits.texts, hits, uses[hits.texts], 1), np.array([uses @ hits.words])
        else:
            pages = pa.array([page.text or "" for page in part.volume.pages], pa.string())
            hits = self.keywords.find(pages, pages=True)
            counts, words = self._matrix(hits.texts, hits, np.ones(len(hits.texts)), 1), hits.words
        totals = np.maximum(words, 1)
        sums = counts @ self.keywords.weights / totals
        counts.data = counts.data / np.repeat(totals, np.diff(counts.indptr))
        return Frequencies(sums, words, counts)

    def _of_rows(self, part: Part) -> tuple[sp.csr_matrix, np.ndarray]:
        rows, owners = part.rows, part.owners
        counted = np.flatnonzero(rows["counts_only"].to_numpy())
        if len(counted) and self._phrases:
            refuse_word_order(f"the phrase {self._phrases[0]!r}", rows["id"][counted[0]].as_py())
        hits = self.keywords.find(full_texts(rows))
        seen = np.ones(len(hits.texts))
        archived = [row for row in counted if part.places[owners[row]].path.name == LISTING]
        languages = np.array(rows["language"].take(pa.array(archived, pa.int64())).to_pylist(), object)
        for language in set(languages):
            among = np.isin(hits.texts, np.array(archived)[languages == language])
            seen[among & self._unseen(language)[hits.keywords]] = 0
        words = np.bincount(owners, hits.words).astype(np.int64)
        return self._matrix(owners[hits.texts], hits, seen, len(part)), words

    def _unseen_in(self, language: str | None) -> np.ndarray:
        """A volume's passages have one stand-in for all the function words of its language."""
        lost = function_words(language) | {FUNCTION_WORD} if language in language_codes() else frozenset()
        unseen = self.keywords.unseen_in_counts(lost)
        self.uncounted.update(self.keywords.names[keyword] for keyword in np.flatnonzero(unseen))
        return unseen

    def _matrix(self, documents: np.ndarray, hits: Hits, uses: np.ndarray, count: int) -> sp.csr_matrix:
        return sp.csr_matrix((uses, (documents, hits.keywords)), (count, len(self.keywords.names)), np.float64)


def refuse_word_order(what: str, document: str) -> NoReturn:
    raise InputError(
        f"{what} needs word order, but of {document} there are only word counts; "
        "leave out what has several words, or give the files with the full text"
    )
