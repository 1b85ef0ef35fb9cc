"""Stop, keep and lemma lists, spelled as the words of a text are."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.cluster.settings import AnyPath, ClusterSettings
from topicstream.errors import InputError
from topicstream.text.scanner import scan

MAX_LIST_BYTES = 64 * 2**20
_SEPARATOR = re.compile(r"[,;\s]+")


@dataclass(frozen=True)
class WordLists:
    stop: pa.StringArray | None
    keep: pa.StringArray | None
    lemmas: dict[str, str]

    @classmethod
    def load(cls, settings: ClusterSettings, encoding: str) -> "WordLists":
        lemmas = _lemmas(settings.lemmas, encoding)
        stop, keep = (
            None if given is None else lemmatised(_words(given, option, encoding), lemmas)[0]
            for option, given in (("--stop", settings.stop), ("--keep", settings.keep))
        )
        if keep is not None and not len(keep):
            raise InputError("the --keep list has no words, so nothing would be compared; list the words to keep")
        return cls(stop, keep, lemmas)

    def allows(self, words: pa.StringArray) -> np.ndarray:
        allowed = np.ones(len(words), bool)
        for listed, wanted in ((self.stop, False), (self.keep, True)):
            if listed is not None:
                allowed &= pc.is_in(words, listed).to_numpy(zero_copy_only=False) == wanted
        return allowed


def lemmatised(words: pa.StringArray, lemmas: Mapping[str, str]) -> tuple[pa.StringArray, np.ndarray]:
    """The distinct lemmas, and which of them each word has."""
    if not lemmas:
        return words, np.arange(len(words), dtype=np.int32)
    encoded = pa.array([lemmas.get(word, word) for word in words.to_pylist()], pa.string()).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _words(given: AnyPath | Collection[str], option: str, encoding: str) -> pa.StringArray:
    lines = _lines(given, option, encoding).values() if isinstance(given, str | os.PathLike) else given
    return pa.array(sorted({word for entry in _spelled(lines) for word in entry}), pa.string())


def _lemmas(given: AnyPath | Mapping[str, str] | None, encoding: str) -> dict[str, str]:
    """A line is forms and then their lemma: "am, is, are: be" or "went,go". A form's first lemma holds."""
    pairs = list(given.items()) if isinstance(given, Mapping) else []
    if isinstance(given, str | os.PathLike):
        for number, line in _lines(given, "--lemmas", encoding).items():
            forms, colon, lemma = line.partition(":")
            cells, after = ([cell for cell in _SEPARATOR.split(part) if cell] for part in (forms, lemma))
            if (len(after) != 1 or not cells) if colon else len(cells) != 2:
                raise InputError(f"{given}:{number}: write a form and its lemma as `went,go`, or as `am, is: be`")
            *cells, lemma = cells + after
            pairs += [(form, lemma) for form in cells]
    spelled = _spelled(cell for pair in reversed(pairs) for cell in pair)
    # An entry of several words, such as "well-known", is never one token of a text.
    return {
        form[0]: "-".join(lemma)
        for form, lemma in zip(spelled[::2], spelled[1::2], strict=True)
        if len(form) == 1 and lemma
    }


def _spelled(entries: Iterable[str]) -> list[list[str]]:
    tokens = scan(pa.array([str(entry).encode(errors="replace") for entry in entries], pa.string()))
    words = tokens.words.take(tokens.ids).to_pylist()
    return [words[start:stop] for start, stop in pairwise(tokens.offsets.tolist())]


def _lines(path: AnyPath, option: str, encoding: str) -> dict[int, str]:
    """By number, without comments and empty lines."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{option} {path} cannot be read: {error.strerror}; give a text file of words") from None
    if len(data) > MAX_LIST_BYTES:
        raise InputError(f"{option} {path} is larger than {MAX_LIST_BYTES >> 20} MiB; give a shorter list")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for candidate in ["utf-16"] if is_utf16 else ["utf-8-sig", encoding]:
        try:
            text = data.decode(candidate)
        except UnicodeError:
            continue
        if "\0" not in text:
            lines = enumerate(map(str.strip, text.splitlines()), 1)
            return {number: line for number, line in lines if line.strip(",;") and not line.startswith("#")}
    raise InputError(f"{option} {path} is not UTF-8 text; save it so, or give its --encoding, such as cp1252")
