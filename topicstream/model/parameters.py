"""Checks what a person asks of a model, and spells seed words as the vocabulary does."""

from collections.abc import Sequence
from numbers import Integral

import pyarrow as pa

from topicstream.errors import InputError
from topicstream.text.languages import Language
from topicstream.text.scanner import scan
from topicstream.text.strings import word_keys


def whole(what: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{what} can be at most {most:,}, not {value}.")
    return int(value)


def parse_seeds(groups: Sequence[Sequence[str]], language: Language) -> list[list[str]]:
    """Each group's content words. A seed of two words gives both of them and their phrase."""
    if any(isinstance(group, str) or not group or not all(isinstance(seed, str) for seed in group) for group in groups):
        raise InputError("Seed words come in one group for each topic, such as [['brake', 'rotor'], ['battery']].")
    return [list(dict.fromkeys(word for seed in group for word in _words(seed, language))) for group in groups]


def _words(seed: str, language: Language) -> list[str]:
    tokens = scan(pa.array([seed.encode(errors="replace")], pa.string()))
    content = language.content_words(tokens.words, word_keys(tokens.words))
    words: list[str] = tokens.words.filter(content).to_pylist()
    if not words:
        raise InputError(f"The seed word {seed!r} is a function word, a number or a sign: no topic can hold it.")
    is_phrase = len(words) == len(tokens.ids) == 2 and tokens.follows[1]
    return [*words, " ".join(words)] if is_phrase else words
