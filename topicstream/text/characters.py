"""What each character is to the scanner, and the one spelling that a word's variants share."""

import re
import unicodedata
from functools import cache

import numpy as np

from topicstream.text.strings import Bytes

OTHER, SPACE, NEWLINE, HYPHEN, APOSTROPHE, MARK, DIGIT, LETTER, KATAKANA, HIRAGANA, PARTICLE, UNSPACED = range(12)
TABLE_SIZE = 0x20000  # the two planes above are all Han

# Chinese characters that are nearly always a word to themselves, and so belong in no pair.
PARTICLES = "的了是我你她它们們这這吗嗎呢吧啊很"
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufe0e\ufe0f"
_SCRIPTS = {
    UNSPACED: [
        (0x0E00, 0x0EFF),  # Thai, Lao
        (0x1000, 0x109F),  # Burmese
        (0x1780, 0x17FF),  # Khmer
        (0x3005, 0x3006),  # Han, from here on
        (0x3400, 0x9FFF),
        (0xF900, 0xFAFF),
    ],
    HIRAGANA: [(0x3040, 0x309F)],
    KATAKANA: [(0x30A0, 0x30FF), (0x31F0, 0x31FF), (0xFF66, 0xFF9D)],
}
_EXCEPTIONS = {
    SPACE: " \t\r\u00a0\u202f\u3000",
    NEWLINE: "\n",
    HYPHEN: "-\u2010\u2011\uff0d",
    APOSTROPHE: "'\u2019\u02bc\uff07",
    MARK: _INVISIBLE + "\uff9e\uff9f",
    PARTICLE: PARTICLES,
}

_APOSTROPHES, _HYPHENS = re.compile("[\u2019\u02bc]"), re.compile("\u2010")
# NFKC gives a few letters a space; Turkish "İ" folds to "i" and a dot.
_DROPPED = re.compile(f"[{_INVISIBLE} ]|(?<=i)\u0307")
_ELISIONS = re.compile(r"\n(?:(?:[cdjlmnst]|qu|(?:jus|lors|puis|quoi|quel)qu|un|(?:a|da|de|ne|su)ll|quest|quell)')+")
_INITIALS = re.compile(r"\.[^\W\d](?=\n)")
_CLITICS = re.compile(r"'(?:s|d|m|ll|re|ve)(?=\n)")


@cache
def character_kinds() -> Bytes:
    """The kind of each code point below TABLE_SIZE."""
    characters = np.arange(TABLE_SIZE, dtype=np.uint32).view("U1")
    letters = np.strings.isalpha(characters)
    kinds = np.where(letters, LETTER, OTHER).astype(np.uint8)
    kinds[np.strings.isdecimal(characters)] = DIGIT
    kinds[[code for code in np.flatnonzero(~letters).tolist() if unicodedata.category(chr(code))[0] == "M"]] = MARK
    for kind, ranges in _SCRIPTS.items():
        for first, last in ranges:
            kinds[first : last + 1][letters[first : last + 1]] = kind
    for kind, members in _EXCEPTIONS.items():
        kinds[list(map(ord, members))] = kind
    return kinds


def fold(lines: str) -> str:
    """Spells words, one on each line, in NFKC lower case, without a possessive, clitic or elided article."""
    if not lines.isascii():
        lines = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", lines).casefold())
        lines = _DROPPED.sub("", _HYPHENS.sub("-", _APOSTROPHES.sub("'", lines)))
    lines = _ELISIONS.sub("\n", _CLITICS.sub("", f"\n{lines}\n"))
    return _INITIALS.sub(lambda last: f"{last[0]}.", lines)[1:-1]  # "u.s" gets its last dot
