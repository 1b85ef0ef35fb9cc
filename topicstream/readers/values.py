"""What each field of a document may hold. Each function gives the clean value or raises InputError."""

from collections import Counter
from typing import Any

import orjson

from topicstream.document import MAX_RECORD_BYTES
from topicstream.errors import InputError

WORD_BREAK = "\n\n"  # a paragraph each, so that neighbours in the alphabet never pass for a phrase
MAX_ENTITIES = 10_000
MAX_SPELLED_BYTES = 256 * 2**20  # of one batch: a few bytes of counts can spell out to megabytes

_KINDS = {dict: "an object", list: "an array", str: "a string", bool: "true or false", int: "a number"}
_KINDS |= {float: "a number", type(None): "null"}


def kind_of(value: Any) -> str:
    return _KINDS.get(type(value), f"of the type {type(value).__name__}")


def as_text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"is {kind_of(value)}, not a string; --field can point to another place")
    return value


def as_name(value: Any) -> str:
    """An id, a thread or a source, which may also be a whole number."""
    if type(value) is float and not (value.is_integer() and abs(value) < 2**53):
        raise InputError(f"{value} is not a whole number of at most 64 bits; send it as a string")
    return str(int(value)) if type(value) in (int, float) else as_text(value)


def as_entities(value: Any) -> list[str] | None:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError("is not an array of strings; --field can point to another place")
    if len(value) > MAX_ENTITIES:
        raise InputError(f"has more than {MAX_ENTITIES:,} names")
    return value or None


def from_cell(cell: str) -> Any:
    """An array or an object that a table holds as JSON. Any other cell lists names between semicolons."""
    try:
        return orjson.loads(cell) if cell.startswith(("[", "{")) else [name.strip() for name in cell.split(";")]
    except orjson.JSONDecodeError:
        return cell


class Speller:
    """Spells out the word counts of one batch's records, in alphabetical order."""

    def __init__(self) -> None:
        self._room = MAX_SPELLED_BYTES

    def __call__(self, counts: Any) -> str:
        if not isinstance(counts, dict):
            raise InputError(f'is {kind_of(counts)}, not an object such as {{"whale": 3}}')
        size = 0
        for word, count in counts.items():
            if not isinstance(word, str) or not word or "\n" in word:
                raise InputError(f"has {word!r:.40}, which is not a word")
            if type(count) not in (int, float) or count < 0 or count % 1:
                raise InputError(f"gives {word!r:.40} the count {count!r:.40}, not a whole number from 0 up")
            size += len((word + WORD_BREAK).encode(errors="replace")) * int(count)
        if size > MAX_RECORD_BYTES:
            raise InputError(f"stands for over {MAX_RECORD_BYTES >> 20} MiB of text; split it into passages")
        if size > self._room:
            raise InputError(f"of this batch stand for over {MAX_SPELLED_BYTES >> 20} MiB of text; send fewer at once")
        self._room -= size
        return "".join((word + WORD_BREAK) * int(counts[word]) for word in sorted(counts)).removesuffix(WORD_BREAK)


def word_counts(spelled: str) -> dict[str, int]:
    """The counts that a Speller was given."""
    return dict(Counter(spelled.split(WORD_BREAK))) if spelled else {}
