"""The counts in an Extracted Features file, taken straight from its bytes into arrays.

They are nearly all of the file, and as Python objects they would cost more than everything that follows.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import scipy.sparse as sp

from topicstream.errors import InputError
from topicstream.kernels import kernel
from topicstream.text.counts import row_sums
from topicstream.text.strings import KEY_START, KEY_STEP, Bytes, Ints, KeyIndex, Keys, helper, wide, word_keys

_QUOTE, _BACKSLASH, _COLON, _COMMA, _ZERO, _SPACE = b'"\\:,0 '
_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
# The open brackets, as bits after a leading 1, around a count's object: file, features, [pages], page, section.
_IN_SECTION = 0b1_00100
_MOST = 10**9


@dataclass(frozen=True)
class Tallies:
    """Each object of counts in a file is a row, and each key a column."""

    keys: list[str]
    counts: sp.csr_matrix

    @cached_property
    def strings(self) -> pa.StringArray:
        return pa.array(self.keys, pa.string())

    @cached_property
    def totals(self) -> list[int]:
        return list(row_sums(self.counts.indptr, self.counts.data).tolist())

    @cached_property
    def hashes(self) -> list[int]:
        """Of each row, whatever the order of its keys."""
        keys = word_keys(self.strings)
        mixed = ((keys ^ keys >> np.uint64(29)) * KEY_START).view(np.int64)
        return list(row_sums(self.counts.indptr, mixed[self.counts.indices] * self.counts.data).tolist())


@dataclass(eq=False)
class Tally(Mapping[str, int]):
    """One row, which becomes a dict only if it is used as one."""

    tallies: Tallies
    row: int

    @cached_property
    def _counts(self) -> dict[str, int]:
        matrix, counts = self.tallies.counts, Counter[str]()
        cells = slice(*matrix.indptr[self.row : self.row + 2])
        for column, count in zip(matrix.indices[cells].tolist(), matrix.data[cells].tolist(), strict=True):
            counts[self.tallies.keys[column]] += count
        return dict(counts)

    @property
    def content_hash(self) -> int:
        return self.tallies.hashes[self.row]

    def __getitem__(self, key: str) -> int:
        return self._counts[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __bool__(self) -> bool:
        return self.tallies.totals[self.row] > 0


def stacked(bags: Sequence[Mapping[str, int] | None]) -> tuple[pa.StringArray, sp.csr_matrix]:
    """Keys, and a row of their counts for each bag."""
    rows = [bag for bag in bags if isinstance(bag, Tally)]
    if rows and all(bag.tallies is rows[0].tallies for bag in rows) and len(rows) == len(bags):
        return rows[0].tallies.strings, rows[0].tallies.counts[[bag.row for bag in rows]]
    keys = pa.array([key for bag in bags for key in bag or ()], pa.string()).dictionary_encode()
    counts = np.array([count for bag in bags if bag for count in bag.values()], np.int32)
    offsets = np.cumsum([0, *(len(bag or ()) for bag in bags)])
    return keys.dictionary, sp.csr_matrix((counts, keys.indices.to_numpy(), offsets), (len(bags), len(keys.dictionary)))


def split_counts(content: bytes) -> tuple[Any, Tallies]:
    """The file's JSON with a row's number in place of each object of counts. Row 0 is empty.

    A word's counts under its parts of speech are summed.
    """
    data = np.frombuffer(content, np.uint8)
    fault, outline, offsets, starts, hashes, counts = _split(data)
    if fault >= 0:
        raise InputError(
            f"the Extracted Features are cut short, or have a count that is no whole number, at byte {fault:,}; "
            "copy them again"
        )
    columns = KeyIndex(hashes[:0]).add(hashes)
    keys = orjson.loads(_first_keys(data, starts, columns).data)
    matrix = sp.csr_matrix((counts, columns, offsets), (len(offsets) - 1, len(keys)))
    return orjson.loads(outline.data), Tallies(keys, matrix)


@helper
def _next(data: Bytes, at: int) -> tuple[int, int]:
    """The first byte that is not a space, or 0 at the end, and the place after it."""
    while at < len(data):
        byte, at = wide(data[np.uint64(at)]), at + 1
        if byte > _SPACE:
            return byte, at
    return 0, at


@helper
def _string(data: Bytes, at: int) -> tuple[np.uint64, int]:
    """The hash of a string whose opening quote is just before `at`, and the place after its closing one."""
    key, escaped = KEY_START, False
    while at < len(data):
        byte, at = data[np.uint64(at)], at + 1
        if byte == _QUOTE and not escaped:
            break
        key, escaped = (key ^ np.uint64(byte)) * KEY_STEP, byte == _BACKSLASH and not escaped
    return key, at


@helper
def _count(data: Bytes, at: int) -> tuple[int, int, int]:
    """Reads `: 3` or `: {"NN": 1, "VB": 2}`. Gives the sum or -1, and `_next` of what follows."""
    total, nested = 0, False
    while True:
        colon, at = _next(data, at)
        byte, at = _next(data, at)
        if colon != _COLON:
            return -1, byte, at
        if byte == _OPEN and not nested:
            nested = True
            byte, at = _next(data, at)
        else:
            number = byte - _ZERO
            if not 0 <= number <= 9:
                return -1, byte, at
            while at < len(data) and _ZERO <= data[np.uint64(at)] <= _ZERO + 9:
                number, at = min(10 * number + wide(data[np.uint64(at)]) - _ZERO, _MOST), at + 1
            total = min(total + number, _MOST)
            byte, at = _next(data, at)
            if not nested:
                return total, byte, at
            if byte == _COMMA:
                byte, at = _next(data, at)
            elif byte != _CLOSE:
                return -1, byte, at
        if byte != _QUOTE:
            after, at = _next(data, at)
            return total if byte == _CLOSE else -1, after, at
        at = _string(data, at)[1]


@helper
def _write_number(text: Bytes, at: int, number: int) -> int:
    power = 1
    while 10 * power <= number:
        power *= 10
    while power:
        text[at] = _ZERO + number // power % 10
        at, power = at + 1, power // 10
    return at


@kernel
def _split(data: Bytes) -> tuple[int, Bytes, Ints, Ints, Keys, Ints]:
    """The place of a fault or -1; the outline; each row's offset; and each cell's key's place, its hash and count."""
    most = len(data) // 4 + 2  # a cell takes at least `"":0`; only what is written takes memory
    outline, offsets = np.empty(2 * len(data) + 16, np.uint8), np.zeros(most + 1, np.int32)
    starts, hashes, counts = np.empty(most, np.int32), np.empty(most, np.uint64), np.empty(most, np.int32)
    at = size = cells = 0
    rows, brackets, fault = 1, 1, -1
    while at < len(data) and fault < 0:
        begin, byte, at = at, wide(data[at]), at + 1
        if byte == _OPEN and brackets == _IN_SECTION:
            byte, at = _next(data, at)
            while byte == _QUOTE:
                starts[np.uint64(cells)] = at
                key, at = _string(data, at)
                count, byte, at = _count(data, at)
                if count < 0 or byte not in (_COMMA, _CLOSE):
                    byte = 0
                    break
                hashes[np.uint64(cells)], counts[np.uint64(cells)] = key, count
                cells += 1
                if byte == _COMMA:
                    byte, at = _next(data, at)
            if byte != _CLOSE:
                fault = at
            row = rows if cells > offsets[rows] else 0
            if row:
                rows += 1
                offsets[rows] = cells
            size = _write_number(outline, size, row)
            continue
        if byte == _QUOTE:
            at = _string(data, at)[1]
        elif byte in (_OPEN, _OPEN_LIST):
            brackets = 2 * brackets + (byte == _OPEN_LIST)
            if brackets >> 60:
                fault = at
        elif byte in (_CLOSE, _CLOSE_LIST):
            brackets >>= 1
        for place in range(begin, at):
            outline[np.uint64(size)] = data[np.uint64(place)]
            size += 1
    return fault, outline[:size], offsets[: rows + 1].copy(), starts[:cells], hashes[:cells], counts[:cells].copy()


@kernel
def _first_keys(data: Bytes, starts: Ints, columns: Ints) -> Bytes:
    """A JSON array of each column's key. Columns are numbered in the order in which they first occur."""
    listed = np.empty(len(data) + 2, np.uint8)
    size, seen = 1, 0
    for cell in range(len(starts)):
        if columns[cell] == seen:
            for place in range(starts[cell] - 1, _string(data, wide(starts[cell]))[1]):
                listed[size] = data[place]
                size += 1
            listed[size] = _COMMA
            size, seen = size + 1, seen + 1
    size = max(size, 2)
    listed[0], listed[size - 1] = _OPEN_LIST, _CLOSE_LIST
    return listed[:size]
