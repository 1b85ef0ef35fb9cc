"""MALLET's tokens, summed by word and topic, and by word and document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa

from topicstream.errors import InputError
from topicstream.jobs.mallet.state import Tokens
from topicstream.model.vocabulary import Floats
from topicstream.text.scanner import scan
from topicstream.text.strings import Ints, KeyIndex

MAX_CELLS = 2**29  # words times topics


@dataclass(frozen=True)
class Document:
    number: int
    source: str
    counts: Counter[str] = field(default_factory=Counter)


class Tally:
    def __init__(self, topics: int) -> None:
        self.words: list[str] = []
        self.documents = 0
        self._counts = np.zeros((0, topics), np.int32)
        self._rows: dict[str, int] = {}
        self._types = KeyIndex(np.empty(0, np.uint64))
        self._row_of_type: Ints = np.empty(0, np.int32)

    @property
    def counts(self) -> Floats:
        """[words, topics]"""
        return self._counts[: len(self.words)].astype(np.float32)

    def add(self, blocks: Iterable[Tokens]) -> Iterator[Document]:
        """Yields each document once it is whole."""
        last: Document | None = None
        for tokens in blocks:
            rows = self._rows_of(tokens)
            np.add.at(self._counts.reshape(-1), rows * np.int64(self._counts.shape[1]) + tokens.topics, np.int32(1))
            numbers, firsts = np.unique(tokens.documents, return_index=True)
            cells, uses = np.unique(tokens.documents << 32 | rows, return_counts=True)
            words, counts = [self.words[row] for row in (cells & 0xFFFFFFFF).tolist()], uses.tolist()
            spans = pairwise([*np.searchsorted(cells, numbers << 32).tolist(), len(cells)])
            for number, first, (start, end) in zip(numbers.tolist(), firsts.tolist(), spans, strict=True):
                if not last or last.number != number:
                    yield from [last] if last else []
                    last, self.documents = Document(number, tokens.source(first)), self.documents + 1
                last.counts.update(dict(zip(words[start:end], counts[start:end], strict=True)))
        yield from [last] if last else []

    def _rows_of(self, tokens: Tokens) -> Ints:
        types = self._types.add(tokens.types.astype(np.uint64))
        fresh = np.flatnonzero(types >= len(self._row_of_type))
        spelled = _as_words([tokens.spelling(at) for at in fresh[np.unique(types[fresh], return_index=True)[1]]])
        rows = [self._rows.setdefault(word, len(self._rows)) for word in spelled]
        self.words, topics = list(self._rows), self._counts.shape[1]
        self._row_of_type = np.concatenate([self._row_of_type, np.array(rows, np.int32)])
        if len(self.words) * topics > MAX_CELLS:
            raise InputError(f"words times topics pass {MAX_CELLS:,}; drop rare words with `mallet prune`, and retrain")
        if len(self.words) > len(self._counts):
            self._counts = np.pad(self._counts, ((0, len(self.words) * 5 // 4 - len(self._counts)), (0, 0)))
        return self._row_of_type.take(types)


def _as_words(types: list[str]) -> list[str]:
    """Each as a text's word is spelled, or a pair such as new_york as a phrase.

    One that would lose letters, as "god's" would, or fall into more parts, stays a word that only the topics have.
    """
    tokens = scan(pa.array(types, pa.string()))
    found, words = tokens.words.take(tokens.ids).to_pylist(), []
    for spelling, (start, end) in zip(types, pairwise(tokens.offsets.tolist()), strict=True):
        word = " ".join(found[start:end])
        fits = end - start == 1 or end - start == len(re.split("[-_ ]", spelling)) == 2
        words.append(word if fits and _letters(word) == _letters(spelling) else re.sub(r"\s|^$", "_", spelling.lower()))
    return words


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word).casefold()))
