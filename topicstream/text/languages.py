"""What depends on the language: which words carry content, and their stems."""

from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
import Stemmer

from topicstream.errors import InputError
from topicstream.kernels import kernel
from topicstream.text.characters import PARTICLES, fold
from topicstream.text.strings import Bytes, Flags, Ints, KeyIndex, Keys, buffers, word_keys

_LISTS = files("topicstream.text") / "function_words"


@cache
def language_codes() -> list[str]:
    return sorted(["none", *(entry.name.removesuffix(".txt") for entry in _LISTS.iterdir())])


@cache
def function_words(code: str) -> frozenset[str]:
    listed = [] if code == "none" else (_LISTS / f"{code}.txt").read_text(encoding="utf-8").split()
    return frozenset(fold("\n".join([*listed, *PARTICLES])).split("\n"))


class Language:
    """One language, such as "fr", or several, such as "en,fr". Stems are those of the first."""

    def __init__(self, language: str, *, stem: bool = False) -> None:
        codes = [code.strip().lower() for code in str(language).split(",")]
        for code in codes:
            if code not in language_codes():
                raise InputError(
                    f"Unknown language {code!r}. Choose from {', '.join(language_codes())}; 'none' suits any other."
                )
        self.stemmer = codes[0] if stem else None
        if stem:
            try:
                Stemmer.Stemmer(self.stemmer)
            except KeyError:
                raise InputError(f"There is no stemmer for the language {codes[0]!r}: turn stemming off.") from None
        words = frozenset[str]().union(*map(function_words, codes))
        self._function_words = KeyIndex(word_keys(pa.array(list(words), pa.string())))

    def content_words(self, words: pa.StringArray, keys: Keys) -> Flags:
        """Which of the words, whose keys are given, may belong to a topic."""
        return _long_enough(*buffers(words)) & (self._function_words.find(keys) < 0)

    def stems(self, words: pa.StringArray) -> pa.StringArray:
        # A stemmer cannot be shared between threads, and its cache is no use on distinct words.
        return pa.array(Stemmer.Stemmer(self.stemmer, 0).stemWords(words.to_pylist()), pa.string())


@kernel
def _long_enough(data: Bytes, offsets: Ints) -> Flags:
    """False for a lone letter of an alphabet, and for hiragana, which spells Japanese endings and particles."""
    result = np.empty(len(offsets) - 1, np.bool_)
    for word in range(len(result)):
        at, size = offsets[word], offsets[word + 1] - offsets[word]
        if size < 3:
            result[word] = size == 2 and data[at] < 128
        else:
            result[word] = not (data[at] == 0xE3 and 0x8180 <= (data[at + 1] << 8 | data[at + 2]) <= 0x829F)
    return result
