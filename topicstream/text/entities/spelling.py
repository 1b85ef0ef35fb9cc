"""The one spelling that a name's variants share: its letters and digits, without case, accents or spaces."""

import re
import unicodedata
from functools import cache
from itertools import chain

import numpy as np

from topicstream.text.characters import (
    DIGIT,
    HYPHEN,
    KATAKANA,
    LETTER,
    MARK,
    NEWLINE,
    SPACE,
    TABLE_SIZE,
    UNSPACED,
    character_kinds,
)
from topicstream.text.strings import Keys

CAPITAL = np.uint64(1 << 63)
FOLDED = np.uint64(1 << 62)

_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200c\u200d\u2060\ufe0e\ufe0f]")
_STROKES = str.maketrans("ıłøđ", "ilod")
_KATAKANA = "\u30a0-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # a word of its own even with no space before it
_SIGN = "!"  # stands for any punctuation
# "2.0", "C++" and "C#" are each one piece.
_PIECE = re.compile(
    rf"((?:[0-9]+(?:[.,][0-9]+)*|[{_KATAKANA}]+|[^ !.,+#0-9{_KATAKANA}]+)(?:[+#]+(?![^ !.,]))?)([ !.,+#]*)"
)


@cache
def _folded() -> dict[int, str]:
    """The characters that are spelled otherwise than they are written."""
    kinds, spellings = character_kinds(), {}
    for code in chain(range(0x2D00), range(0xFB00, 0xFB07), range(0xFE0E, 0xFE10), range(0xFF10, 0xFF5B)):
        if MARK <= kinds[code] <= LETTER:
            spelled = _ACCENTS.sub("", unicodedata.normalize("NFKD", chr(code)).casefold()).translate(_STROKES)
            spelled = unicodedata.normalize("NFC", spelled)
            if spelled != chr(code) and (spelled.isalnum() or not spelled) and len(spelled.encode()) < 8:
                spellings[code] = spelled
    return spellings


@cache
def folding_table() -> Keys:
    """For kernels: a code point's spelling as UTF-8, first byte lowest, with FOLDED and CAPITAL; 0 if it is its own."""
    table = np.zeros(0x10000, np.uint64)
    for code, spelled in _folded().items():
        flags = int(FOLDED) | int(CAPITAL) * chr(code).isupper()
        table[code] = int.from_bytes(spelled.encode(), "little") | flags
    return table


class _Translation(dict[int, str]):
    def __missing__(self, code: int) -> str:
        kind, character = character_kinds()[code] if code < TABLE_SIZE else UNSPACED, chr(code)
        if kind > KATAKANA:  # written without spaces, so a word may end after any character
            spelled = f" {character} "
        elif kind >= DIGIT or kind == MARK or character in ".,+#":
            spelled = _folded().get(code, character)
        else:
            spelled = " and " if character == "&" else " " if kind in (SPACE, NEWLINE, HYPHEN) else _SIGN
        self[code] = spelled
        return spelled


_TRANSLATION = _Translation()


def pieces(name: str) -> list[tuple[str, str]]:
    """The runs of letters and of digits in a name, each with the spaces and punctuation that follow it.

    >>> pieces("St. Louis F150")
    [('st', '. '), ('louis', ' '), ('f', ''), ('150', '')]
    """
    return _PIECE.findall(unicodedata.normalize("NFC", name).translate(_TRANSLATION))


def spell(name: str) -> str:
    return "".join([piece for piece, _ in pieces(name)])
