"""Finds a list's words and phrases in texts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.errors import InputError
from topicstream.text.characters import fold
from topicstream.text.languages import function_words, language_codes
from topicstream.text.scanner import Tokens, scan
from topicstream.text.strings import KeyIndex, word_keys

MAX_KEYWORDS = 1_000_000
MAX_PHRASE_WORDS = 30
MAX_NUMBERS = 10_000

# A bare number is no word, and the name "T'an" reads as "an". Where the list holds such a thing, it is given this
# letter in the list and in the texts alike, and so becomes a word of its own.
_MARK = "ǂ"
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)*")
_BARE = re.compile(rf"(?<![\w.,#-]){_NUMBER.pattern}(?!\w)")


class Entry(NamedTuple):
    text: str
    weight: float = 1.0
    origin: str = "the keywords"


@dataclass(frozen=True)
class Hits:
    texts: np.ndarray  # [hits], the text that each is in
    keywords: np.ndarray  # [hits]
    words: np.ndarray  # [texts], all of each text's words


class Keywords:
    """Entries that read as the same words, such as Kant and Kant's, are one keyword. Threads may share it.

    >>> keywords = Keywords([Entry("free will", 2), Entry("Kant")])
    >>> keywords.sums(keywords.find(pa.array(["Kant's view of free will"]))).tolist()
    [0.6]
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        literals = sorted({literal for entry in entries for literal in _literals(entry.text)})
        if len(entries) > MAX_KEYWORDS or len(literals) > MAX_NUMBERS:
            raise InputError(f"a list holds at most {MAX_KEYWORDS:,} keywords and {MAX_NUMBERS:,} numbers; shorten it")
        self._literals = "|".join(re.escape(literal).replace("'", "['’]") for literal in literals)
        self._has_numbers = any(map(_NUMBER.fullmatch, literals))
        tokens = self._scan(pa.array([entry.text for entry in entries], pa.string()))
        self._words = KeyIndex(word_keys(tokens.words))
        chosen = _distinct(entries, tokens)
        spelled = tokens.words.to_pylist()
        self.names = [entry.text for entry, _ in chosen.values()]
        self.spellings = [" ".join(spelled[word] for word in words) for words in chosen]
        self.weights = np.array([entry.weight for entry, _ in chosen.values()])
        self._tight = np.array([tight for _, tight in chosen.values()], np.int64)

        # A trie. The node of a first word has that word's number, and an edge is `node << 32 | word`.
        edges: dict[int, int] = {}
        ends = []
        for node, *rest in chosen:
            for word in rest:
                node = edges.setdefault(node << 32 | word, len(spelled) + len(edges))
            ends.append(node)
        self._edges = KeyIndex(np.fromiter(edges, np.uint64, len(edges)))
        self._keyword_at = np.full(len(spelled) + len(edges), -1, np.int32)
        self._keyword_at[ends] = np.arange(len(ends))
        self._goes_on = np.zeros(len(self._keyword_at), np.bool_)
        self._goes_on[self._edges.keys >> np.uint64(32)] = True

    @property
    def phrases(self) -> list[str]:
        """The keywords that are written as several words, which no count of words can show."""
        return [name for name, words in zip(self.names, self.spellings, strict=True) if " " in words and " " in name]

    def unseen_in_counts(self, lost: frozenset[str]) -> np.ndarray:
        """Which keywords a stream's word counts cannot show, if they also lack the words in `lost`."""
        return np.array([" " in words or _MARK in words or words in lost for words in self.spellings])

    def find(self, texts: pa.StringArray, *, pages: bool = False) -> Hits:
        """With `pages`, the texts are one, and a phrase may run on from each to the next."""
        tokens = self._scan(texts)
        if pages:
            tokens.follows[tokens.offsets[tokens.offsets < len(tokens.ids)]] = True
            tokens = replace(tokens, offsets=tokens.offsets[[0, -1]])
        words = self._words.find(word_keys(tokens.words)).take(tokens.ids)
        at = np.flatnonzero(words >= 0)
        owners, nodes, gaps = _owners(tokens, at), words[at], np.zeros(len(at), np.int64)
        found = []
        for step in range(1, MAX_PHRASE_WORDS + 1):
            keywords = self._keyword_at[nodes]
            whole = (keywords >= 0) & (gaps & self._tight[keywords] == 0)
            found.append((owners[whole], keywords[whole]))
            going = np.flatnonzero(self._goes_on[nodes] & (at + 1 < tokens.offsets[owners + 1]))
            if not len(going):
                break
            edges = self._edges.find((nodes[going].astype(np.int64) << 32 | words[at[going] + 1]).view(np.uint64))
            going, nodes = going[edges >= 0], edges[edges >= 0] + len(self._words)
            at, owners = at[going] + 1, owners[going]
            gaps = gaps[going] | (~tokens.follows[at]).astype(np.int64) << step
        totals = np.diff(tokens.offsets).astype(np.int64)
        if self._has_numbers:
            marked = pc.match_substring_regex(tokens.words, f"[0-9]{_MARK}$").to_numpy(zero_copy_only=False)
            totals -= np.bincount(_owners(tokens, np.flatnonzero(marked[tokens.ids])), minlength=len(totals))
        return Hits(np.concatenate([each for each, _ in found]), np.concatenate([each for _, each in found]), totals)

    def sums(self, hits: Hits) -> np.ndarray:
        """Each text's sum of its keywords' relative frequencies, by their weights."""
        weighted = np.bincount(hits.texts, self.weights[hits.keywords], len(hits.words))
        return np.asarray(weighted / np.maximum(hits.words, 1))

    def _scan(self, texts: pa.StringArray) -> Tokens:
        if self._literals:
            pattern = rf"(?i)(^|[^\pL\pN.,#-])({self._literals})([^\pL\pN.,]|[.,]\PN|[.,]?$)"
            for _ in range(1 + self._has_numbers):  # a match takes the space that the next number needs
                texts = pc.replace_substring_regex(texts, pattern, rf"\1\2{_MARK}\3")
        return scan(texts)


def passing(scores: np.ndarray, threshold: float | None) -> np.ndarray:
    """With no threshold, a text needs some keyword, or to be on the classifier's side."""
    return scores > 0 if threshold is None else scores >= threshold


def _literals(text: str) -> Iterator[str]:
    yield from _BARE.findall(text)
    for word in re.findall(r"\w+'\w+", text.lower().replace("’", "'")):
        if (folded := fold(word)) != word and any(folded in function_words(code) for code in language_codes()):
            yield word


def _owners(tokens: Tokens, places: np.ndarray) -> np.ndarray:
    """The text of each token at the sorted `places`."""
    return np.repeat(np.arange(len(tokens.offsets) - 1), np.diff(np.searchsorted(places, tokens.offsets)))


def _distinct(entries: Sequence[Entry], tokens: Tokens) -> dict[tuple[int, ...], tuple[Entry, int]]:
    """Each run of words with its plainest entry, and a bit for each word that no punctuation may come before."""
    chosen: dict[tuple[int, ...], tuple[Entry, int]] = {}
    ids, follows, offsets, spelled = (
        tokens.ids.tolist(),
        tokens.follows.tolist(),
        tokens.offsets,
        tokens.words.tolist(),
    )
    for entry, start, stop in zip(entries, offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
        words = tuple(ids[start:stop])
        _check(entry, [spelled[word] for word in words])
        tight = sum(follows[at] << (at - start) for at in range(start + 1, stop))
        other, other_tight = chosen.get(words, (entry, tight))
        if other.weight != entry.weight:
            raise InputError(
                f"{entry.origin}: {entry.text!r:.80} reads as {other.text!r:.80} does ({other.origin}), "
                "but has another weight; keep one of the two"
            )
        chosen[words] = (min(other, entry, key=lambda each: len(each.text)), tight & other_tight)
    return chosen


def _check(entry: Entry, words: list[str]) -> None:
    if not words:
        problem = "has no word in it (signs, addresses and words of over 40 letters are not read); remove it"
    elif len(words) > MAX_PHRASE_WORDS:
        problem = f"has more than {MAX_PHRASE_WORDS} words; write one keyword on each line"
    elif "*" in entry.text:
        problem = "has a wildcard, but only whole words are matched; list each form"
    elif len(_NUMBER.findall(entry.text)) > len(_NUMBER.findall(" ".join(words))):
        problem = "has a number that is not read as one word; write it in digits alone, and a weight after a comma"
    else:
        return
    raise InputError(f"{entry.origin}: the keyword {entry.text!r:.80} {problem}")
