"""Finds where texts spell a name: one pass, with one look-up for each word."""

import numpy as np

from topicstream.kernels import kernel
from topicstream.text.characters import (
    APOSTROPHE,
    DIGIT,
    HYPHEN,
    KATAKANA,
    LETTER,
    MARK,
    NEWLINE,
    OTHER,
    SPACE,
    TABLE_SIZE,
    UNSPACED,
)
from topicstream.text.entities.index import GOES_ON, GOES_ON_PAST_SIGN, MAX_NAME_PIECES, NEVER, SPACED_NEED, sieve_place
from topicstream.text.entities.spelling import CAPITAL, FOLDED
from topicstream.text.strings import KEY_START, KEY_STEP, Bytes, Ints, Keys, helper, slot_of, wide

TEXT, START, STOP, SPELLING, SPACED = range(5)  # the columns of a hit
MAX_GAP = 4  # characters between two words of a name

AMPERSAND, DOT, PLUS, SHARP = b"&.+#"
_AND = np.uint64(int.from_bytes(b"and", "little"))
_BYTES = ~(CAPITAL | FOLDED)
_PLAIN = np.array([byte if bytes([byte]).isalnum() else 0 for byte in bytes(range(256)).lower()], np.uint8)


@helper
def character(data: Bytes, at: int, kinds: Bytes) -> tuple[int, int, int]:
    """The code point at `at`, its kind, and where the next one starts. A text's last newline stops any overrun."""
    code, after = wide(data[at]), at + 1
    if code >= 0xC0:
        code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
        while data[after] >> 6 == 2 and after < at + 4:
            code, after = code << 6 | data[after] & 63, after + 1
    return code, wide(kinds[code]) if code < TABLE_SIZE else UNSPACED if code < 2 * TABLE_SIZE else OTHER, after


@helper
def _extend(key: np.uint64, packed: np.uint64) -> np.uint64:
    while packed:
        key, packed = (key ^ packed & np.uint64(255)) * KEY_STEP, packed >> np.uint64(8)
    return key


@helper
def _word(data: Bytes, start: int, key: np.uint64, kinds: Bytes, folds: Keys) -> tuple[int, np.uint64]:
    """Where the word at `start` ends, and `key` with its spelling added. It ends at `start` if there is none."""
    if data[start] == AMPERSAND:
        return start + 1, _extend(key, _AND)
    at, script, previous = start, OTHER, OTHER
    while True:
        code, kind, after = character(data, at, kinds)
        if kind >= DIGIT:
            if script > KATAKANA or (script != OTHER and script != max(kind, LETTER)):
                break
            script = max(kind, LETTER)
        elif at == start:
            break
        elif code == PLUS or code == SHARP:  # noqa: SIM109
            while after < at + 3 and data[after] == code:
                after += 1
            if character(data, after, kinds)[1] >= DIGIT:
                break
        elif kind != MARK and not ((code | 2) == DOT and previous == DIGIT and 48 <= data[after] <= 57):  # or a comma
            break
        if code < len(folds) and folds[code]:
            key = _extend(key, folds[code] & _BYTES)
        else:
            for inside in range(at, after):
                key = (key ^ np.uint64(data[inside])) * KEY_STEP
        at, previous = after, kind
    return at, key


@helper
def _gap(data: Bytes, at: int, end: int, kinds: Bytes) -> tuple[int, int]:
    """Where the next word starts, and what a name must allow to reach it: 0 for a mere hyphen, 3 for too much."""
    needed = lines = 0
    for count in range(MAX_GAP + 1):
        if at >= end or lines > 1:
            break
        code, kind, after = character(data, at, kinds)
        if kind >= DIGIT or code == AMPERSAND:
            return at, needed if count == 1 else max(needed, GOES_ON)
        if kind == SPACE or kind == NEWLINE:  # noqa: SIM109
            needed, lines = max(needed, GOES_ON), lines + (kind == NEWLINE)
        elif kind != HYPHEN or count:
            needed = GOES_ON_PAST_SIGN
        at = after
    return at, GOES_ON_PAST_SIGN + 1


@helper
def _is_name(starts: Ints, meanings: Ints, spelling: int, spaced: int) -> bool:
    for row in range(starts[spelling], starts[spelling + 1]):
        if not spaced or meanings[row, SPACED_NEED] != NEVER:
            return True
    return False


@helper
def _is_fragment(data: Bytes, first: int, start: int, stop: int, kinds: Bytes) -> bool:
    """Whether the word is half of a contraction ("it's", "don't", "TL;DR") or an amount ("$300", "300%")."""
    if stop - start <= 2 and data[stop] | 1 == ord(";") and _PLAIN[data[stop + 1]]:  # or a colon
        return True
    if data[stop] == ord("%") or (start > first and data[start - 1] == ord("$") and data[start] <= ord("9")):
        return True
    _, kind, after = character(data, stop, kinds)
    if kind == APOSTROPHE and data[after] | 32 == ord("t") and not _PLAIN[data[after + 1]]:
        return True
    sign = start - 3 if start - 3 > first and data[start - 3] == 0xE2 else start - 1
    if stop - start > 2 or sign <= first or not _PLAIN[data[sign - 1]]:
        return False
    return character(data, sign, kinds)[1] == APOSTROPHE


@kernel
def find_hits(
    data: Bytes,
    offsets: Ints,
    kinds: Bytes,
    folds: Keys,
    sieve: Bytes,
    slots: Ints,
    keys: Keys,
    goes_on: Bytes,
    starts: Ints,
    meanings: Ints,
    scatter: np.uint64,
    hits: Ints,
) -> int:
    """Writes the longest spelling that begins at each word, and returns how many, or -1 if `hits` is too short.

    Every text ends in a newline, which stops each loop over a word without a test of the bounds.
    """
    count = 0
    for text in range(len(offsets) - 1):
        at, end = wide(offsets[text]), wide(offsets[text + 1])
        while at < end:
            start, key, plain = at, KEY_START, _PLAIN[data[np.uint64(at)]]
            while plain:
                key = (key ^ np.uint64(plain)) * KEY_STEP
                at += 1
                plain = _PLAIN[data[np.uint64(at)]]
            stop, ending = at, data[np.uint64(at)]
            if at == start and ending < 128:
                at += 1
                continue
            if ending == 32:
                at += 1
            elif ending >= 128 or (ending > 32 and data[np.uint64(at + 1)] > 32) or ending in (PLUS, SHARP):
                stop, key = _word(data, start, KEY_START, kinds, folds)
                if stop == start:
                    at = character(data, start, kinds)[2]
                    continue
                at, ending = stop, data[stop]
            byte, bit = sieve_place(sieve, key, scatter)
            if not sieve[byte] & bit and ending != ord("-"):
                continue

            found, reach, spaced = False, stop, 0
            for _ in range(MAX_NAME_PIECES):
                spelling = slots[slot_of(slots, keys, key, scatter)]
                if spelling >= 0 and _is_name(starts, meanings, wide(spelling), spaced):
                    if count == len(hits):
                        return -1
                    hits[count, TEXT], hits[count, START], hits[count, STOP] = text, start, reach
                    hits[count, SPELLING], hits[count, SPACED], found = spelling, spaced, True
                following, needed = _gap(data, reach, end, kinds)
                if needed > (goes_on[spelling] if spelling >= 0 else 0):
                    break
                # "a 4" is read as two words, but "A-4" as one.
                spaced |= needed > 0 and following > reach
                reach, key = _word(data, following, key, kinds, folds)
            if found and not _is_fragment(data, wide(offsets[text]), start, wide(hits[count, STOP]), kinds):
                count += 1
    return count
