"""Cuts texts into words, in order, straight from Arrow's buffers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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
    PARTICLE,
    SPACE,
    TABLE_SIZE,
    UNSPACED,
    character_kinds,
    fold,
)
from topicstream.text.prose import prose
from topicstream.text.strings import (
    KEY_START,
    KEY_STEP,
    SCATTER,
    Bytes,
    Flags,
    Ints,
    Keys,
    buffers,
    from_buffers,
    helper,
    slot_of,
    wide,
)

MAX_WORD_LENGTH = 40  # in characters

_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_PLAIN = np.array([byte if bytes([byte]).isalnum() else 0 for byte in _LOWER], np.uint8)  # 0 leaves the fast path


@dataclass(frozen=True)
class Tokens:
    """Text d is `words[ids[offsets[d]:offsets[d + 1]]]`."""

    words: pa.StringArray  # distinct
    offsets: Ints
    ids: Ints
    follows: Flags  # only spaces, a hyphen or one line break part this token from the one before


def scan(texts: pa.StringArray) -> Tokens:
    """`texts` holds no nulls."""
    data, text_offsets = prose(*buffers(texts))
    size = int(text_offsets[-1])
    offsets, ids, follows = np.zeros(len(text_offsets), np.int32), np.empty(size, np.int32), np.empty(size, np.bool_)
    room, count = max(256, 1 << (size // 32).bit_length()), -1
    while count < 0:  # The table starts small enough for the cache, which suits nearly all text.
        slots, keys, spans = np.full(2 * room, -1, np.int32), np.empty(room, np.uint64), np.empty((room, 2), np.int32)
        count = _scan(data, text_offsets, character_kinds(), slots, keys, SCATTER, spans, offsets, ids, follows)
        room *= 4
    ids, follows = ids[: offsets[-1]], follows[: offsets[-1]]
    spelled, word_offsets, unusual, lines = _spell(data, spans[:count])
    words = from_buffers(spelled, word_offsets)
    if len(lines):
        words, renumbered = _fold(words, unusual, lines)
        ids = renumbered.take(ids)
    return Tokens(words, offsets, ids, follows)


def _fold(words: pa.StringArray, unusual: Flags, lines: Bytes) -> tuple[pa.StringArray, Ints]:
    """Respells the words that are not plain ASCII, all in one string, and merges those that then agree."""
    folded = pa.array([fold(lines[:-1].tobytes().decode(errors="replace"))])
    folded = pc.split_pattern(folded, "\n").values
    places = np.arange(len(words))
    places[unusual] = np.arange(len(words), len(words) + len(folded))
    encoded = pa.concat_arrays([words, folded]).take(places).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


@helper
def _character(data: Bytes, at: int, end: int, kinds: Bytes) -> tuple[int, int]:
    """The kind of the character at `at`, and where the next one starts."""
    code = wide(data[at])
    if code < 0x80:
        return kinds[code], at + 1
    width = 2 + (code >= 0xE0) + (code >= 0xF0)
    if code < 0xC0 or at + width >= end:  # not UTF-8
        return OTHER, at + 1
    code &= 0x7F >> width
    for inside in range(at + 1, at + width):
        if data[inside] >> 6 != 2:
            return OTHER, at + 1
        code = code << 6 | data[inside] & 63
    return (kinds[code] if code < TABLE_SIZE else UNSPACED if code < 2 * TABLE_SIZE else OTHER), at + width


@helper
def _spaced_word(data: Bytes, at: int, end: int, kinds: Bytes) -> tuple[int, bool]:
    """Where the run of letters and digits at `at` ends, and whether it is a word rather than a number or noise."""
    length, part, previous, has_letter = 0, 0, OTHER, False  # `part` counts from the last joining sign
    while True:
        byte = data[at]
        kind, after = _character(data, at, end, kinds)
        if MARK <= kind <= LETTER:
            if kind != MARK:
                length, part, previous = length + 1, part + 1, kind
            has_letter |= kind == LETTER
            at = after
            continue
        if after == end:
            break
        following, beyond = _character(data, after, end, kinds)
        letters = previous == LETTER and following == LETTER
        if kind == APOSTROPHE:
            joins = following == LETTER
        elif kind == HYPHEN:  # F-150, e-mail
            joins = following == DIGIT or (length == 1 and following == LETTER)
        elif byte == ord("."):  # 3.5L, U.S
            joins = previous == DIGIT and following == DIGIT
            if letters and part == 1:
                joins = not MARK <= _character(data, beyond, end, kinds)[0] <= LETTER
        else:  # AT&T
            joins = byte == ord("&") and letters and length <= 2
        if not joins:
            if length == 1 and has_letter and not DIGIT <= following <= LETTER:  # C#, C++
                sharp = byte == ord("#") and ((data[at - 1] | 32) == ord("c") or (data[at - 1] | 32) == ord("f"))
                at += 1 if sharp else 2 if byte == ord("+") and data[after] == byte else 0
            break
        at, length, part = after, length + 1, 0
    return at, has_letter and length <= MAX_WORD_LENGTH


@helper
def _after_marks(data: Bytes, at: int, end: int, kinds: Bytes, also: int) -> int:
    while True:
        kind, after = _character(data, at, end, kinds)
        if kind != MARK and kind != also:
            return at
        at = after


@helper
def _unspaced_word(data: Bytes, at: int, end: int, kinds: Bytes) -> tuple[int, int]:
    """Where the word at `at` ends, and where the next one starts: pairs of Han characters overlap."""
    kind, after = _character(data, at, end, kinds)
    second = _after_marks(data, after, end, kinds, kind if kind < PARTICLE else MARK)
    following, after = _character(data, second, end, kinds)
    if kind != UNSPACED or following != UNSPACED:
        return second, second
    stop = _after_marks(data, after, end, kinds, MARK)
    return stop, second if _character(data, stop, end, kinds)[0] == UNSPACED else stop


@kernel
def _scan(
    data: Bytes,
    text_offsets: Ints,
    kinds: Bytes,
    slots: Ints,
    keys: Keys,
    scatter: np.uint64,
    spans: Ints,
    offsets: Ints,
    ids: Ints,
    follows: Flags,
) -> int:
    """Fills the last four arrays and returns the number of distinct words, or -1 if `keys` is too short for them.

    Every text ends in a newline, which stops each loop over a word without a test of the bounds.
    """
    words = tokens = kind = 0
    for text in range(len(text_offsets) - 1):
        at, end = wide(text_offsets[text]), wide(text_offsets[text + 1])
        distance = 2  # from the last word: a line break or hyphen adds 1, punctuation 2
        while at < end:
            start, byte = at, data[np.uint64(at)]
            if byte == 32:
                at += 1
                continue
            key, plain = KEY_START, _PLAIN[byte]
            while plain:
                key = (key ^ np.uint64(plain)) * KEY_STEP
                at += 1
                plain = _PLAIN[data[np.uint64(at)]]
            stop, ending = at, data[np.uint64(at)]
            is_plain = start < at <= start + MAX_WORD_LENGTH and byte > 57
            if is_plain and ending > 32:
                is_plain = ending < 128 and at > start + 1 and data[np.uint64(at + 1)] <= 32
            if not is_plain:
                kind, at = _character(data, start, end, kinds)
                if kind < DIGIT:
                    # A wrapped line goes on at the margin: an indented one is a new paragraph or a table's row.
                    joins = (kind == NEWLINE or kind == HYPHEN) and at < end and data[at] > 32  # noqa: SIM109
                    distance += 0 if kind == SPACE else 1 if joins else 2
                    continue
                if kind < KATAKANA:
                    stop, is_word = _spaced_word(data, start, end, kinds)
                    at = stop
                else:
                    stop, at = _unspaced_word(data, start, end, kinds)
                    is_word, distance = True, 2
                if not is_word or stop - start > 4 * MAX_WORD_LENGTH:
                    distance = 2
                    continue
                key = KEY_START
                for inside in range(start, stop):
                    key = (key ^ np.uint64(_LOWER[data[np.uint64(inside)]])) * KEY_STEP
            slot = slot_of(slots, keys, key, scatter)
            if slots[slot] < 0:
                if words == len(keys):
                    return -1
                slots[slot], keys[words], spans[words, 0], spans[words, 1] = words, key, start, stop
                words += 1
            ids[np.uint64(tokens)], follows[np.uint64(tokens)] = slots[slot], distance < 2
            tokens += 1
            distance = 0 if is_plain or kind < KATAKANA else 2
        offsets[text + 1] = tokens
    return words


@kernel
def _spell(data: Bytes, spans: Ints) -> tuple[Bytes, Ints, Flags, Bytes]:
    """The words in ASCII lower case; which of them need more folding; and those again, one on each line."""
    offsets, unusual = np.empty(len(spans) + 1, np.int32), np.empty(len(spans), np.bool_)
    offsets[0] = 0
    for word in range(len(spans)):
        offsets[word + 1] = offsets[word] + spans[word, 1] - spans[word, 0]
    spelled, lines, size = np.empty(offsets[-1], np.uint8), np.empty(offsets[-1] + len(spans), np.uint8), 0
    for word in range(len(spans)):
        length, found = spans[word, 1] - spans[word, 0], False
        for at in range(length):
            byte = _LOWER[data[spans[word, 0] + at]]
            spelled[offsets[word] + at] = lines[size + at] = byte
            found |= byte >= 128 or byte == ord("'") or byte == ord(".")
        unusual[word] = found
        if found:
            lines[size + length] = ord("\n")
            size += length + 1
    return spelled, offsets, unusual, lines[:size]
