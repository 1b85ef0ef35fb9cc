"""What is kept of each document in order to compare it: a table with a row for each post or volume.

A content word gives two terms, its stem and its exact form. A term is a key whose low bits are 0 for a stem and tell
the form otherwise, so that a stem sorts just before its forms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.corpus import as_matrix
from topicstream.analysis.similar.filters import facts_of, headings
from topicstream.document import DOCUMENTS, full_texts, opens_document
from topicstream.errors import InputError
from topicstream.model.rollup import roll_up
from topicstream.model.tags import TOPICS, Tags
from topicstream.model.topic_model import TopicModel
from topicstream.text.counting import count_words
from topicstream.text.counts import WordCounts, row_sums
from topicstream.text.languages import Language
from topicstream.text.strings import word_keys

FORM_BITS = 2**18 - 1
OPENINGS = (120, 360, 1080)  # in characters: a text says what it is about early on
OPENING_BITS = 2  # a tally is a term's count, shifted by these, plus the number of openings that it is in


@dataclass(frozen=True)
class Profiles:
    table: pa.Table
    spellings: pa.Table  # the `word` of each form's `term`

    @classmethod
    def concat(cls, parts: Sequence["Profiles"]) -> "Profiles":
        return cls(pa.concat_tables(part.table for part in parts), pa.concat_tables(part.spellings for part in parts))


@cache
def stemming(language: str, stem: bool = True) -> Language:
    """With stems, if the language has a stemmer."""
    try:
        return Language(language, stem=stem)
    except InputError:
        return Language(language)


def profile_documents(documents: pa.Table, language: Language, model: TopicModel | None) -> Profiles:
    """Of whole documents as they are read from files."""
    texts = full_texts(documents)
    counts = model.count(texts) if model else count_words(texts)
    ordered = pc.if_else(documents["counts_only"].combine_chunks(), None, texts)
    return profile(documents, counts, ordered, model.tag_counts(counts) if model else None, language)


def profile_text(text: str, language: Language, model: TopicModel | None) -> Profiles:
    record = {"id": "", "text": text.encode(errors="replace").decode(), "counts_only": False}
    return profile_documents(pa.Table.from_pylist([record], DOCUMENTS), language, model)


def profile(rows: pa.Table, counts: WordCounts, texts: pa.Array, tags: Tags | None, language: Language) -> Profiles:
    """`rows` are posts and all the passages of volumes. A text is null where the order of its words is not known."""
    starts = np.flatnonzero(opens_document(rows))
    documents = rows if len(starts) == len(rows) else rows.take(starts)
    texts = pc.if_else(rows["passage"].combine_chunks().is_null(), texts, None).take(starts)
    openings = [count_words(pc.utf8_slice_codeunits(texts, 0, size)) for size in OPENINGS]
    words = WordCounts.concat([_without_unused_words(counts), *openings])
    is_word = ~pc.match_substring(words.words, " ").to_numpy(zero_copy_only=False)  # and not a phrase
    terms, to_terms, spellings = _terms(words.words, is_word, language)
    by_row = as_matrix(words)
    summing = sp.csr_matrix((np.ones(len(rows), np.int32), np.arange(len(rows)), np.r_[starts, len(rows)]))
    whole = summing @ by_row[: len(rows)]
    tallies = whole @ to_terms * 2**OPENING_BITS
    for first in range(len(rows), len(words), len(starts)):
        # An opening may end in the middle of a word, which the document then lacks.
        tallies += (by_row[first : first + len(starts)] @ to_terms).multiply(tallies).sign()
    tallies.sort_indices()
    cells, offsets = terms[tallies.indices], pa.array(tallies.indptr, pa.int32())
    topics = tags and (tags if documents is rows else roll_up(tags, starts)).topics
    columns = {name: documents[name] for name in ("id", "title", "time")} | {
        "position": documents["position" if "position" in documents.column_names else "line"],
        "heading": headings(documents["title"].combine_chunks()),
        "facts": facts_of(documents),
        "length": whole @ is_word.astype(np.int64),
        "stems": row_sums(tallies.indptr, cells & FORM_BITS == 0).astype(np.int32),
        "terms": pa.ListArray.from_arrays(offsets, cells),
        "tallies": pa.ListArray.from_arrays(offsets, tallies.data.astype(np.int32)),
        "topics": topics.cast(TOPICS) if topics else pa.repeat(pa.scalar([], TOPICS), len(starts)),
    }
    return Profiles(pa.table(columns), spellings)


def _terms(
    words: pa.StringArray, is_word: np.ndarray, language: Language
) -> tuple[np.ndarray, sp.csr_matrix, pa.Table]:
    """The sorted terms, the matrix from words to terms, and the forms' spellings."""
    keys = word_keys(words)
    content = np.flatnonzero(language.content_words(words, keys) & is_word)
    words, keys = words.take(content), keys[content]
    stems = _mixed(word_keys(language.stems(words)) if language.stemmer else keys) & ~FORM_BITS
    forms = stems | (_mixed(keys) % FORM_BITS + 1)
    terms, columns = np.unique(np.r_[stems, forms], return_inverse=True)
    cells = np.ones(len(columns), np.int32), (np.tile(content, 2), columns)
    return terms, sp.csr_matrix(cells, (len(is_word), len(terms))), pa.table({"term": forms, "word": words})


def _mixed(keys: np.ndarray) -> np.ndarray:
    """A word's last letter changes few of its key's high bits."""
    return np.asarray((keys ^ keys >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)).view(np.int64)


def _without_unused_words(counts: WordCounts) -> WordCounts:
    """One row from the archive comes with all the words of its row group, which need not be stemmed."""
    used = np.bincount(counts.indices, minlength=len(counts.words)) > 0
    columns = np.cumsum(used, dtype=np.int32) - 1
    return WordCounts(counts.words.filter(used), counts.offsets, columns[counts.indices], counts.counts)


def cells_of(lists: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """A column of lists as CSR offsets and values. One chunk is not copied."""
    column = lists.chunk(0) if lists.num_chunks == 1 else lists.combine_chunks()
    offsets = column.offsets.to_numpy()
    return offsets - offsets[0] if offsets[0] else offsets, column.flatten()
