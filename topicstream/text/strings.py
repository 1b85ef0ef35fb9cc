"""Arrow strings as the arrays that kernels read, and compiled look-ups of words by their 64-bit keys."""

import secrets
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numba.extending import register_jitable
from numpy.typing import NDArray

from topicstream.kernels import Function, kernel

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]

# FNV-1a. Keys are stored with a model, so these belong to its format.
KEY_START = np.uint64(0xCBF29CE484222325)
KEY_STEP = np.uint64(0x100000001B3)
# Where a key sits in a table changes no result, and is secret so that no text can pile words onto one slot.
SCATTER = np.uint64(secrets.randbits(64) | 1)


wide = cast(Callable[[Any], int], np.int64)  # in a kernel, `int` keeps an array's narrow type


def helper(function: Function) -> Function:
    """Compiled into the kernels that call it. It allocates nothing, so its arrays need no atomic reference counts."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view: numba would compile a kernel once for writable arrays and again for Arrow's."""
    view = array.view()
    view.flags.writeable = False
    return view


def buffers(strings: pa.StringArray) -> tuple[Bytes, Ints]:
    """The UTF-8 bytes, and where each string starts and the last one ends. Nothing is copied."""
    if not len(strings):
        return frozen(np.empty(0, np.uint8)), frozen(np.zeros(1, np.int32))
    _, offsets, data = strings.buffers()
    return (
        frozen(np.frombuffer(data or b"", np.uint8)),
        frozen(np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)),
    )


def from_buffers(data: Bytes, offsets: Ints) -> pa.StringArray:
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def pack(name: str, strings: pa.StringArray) -> dict[str, NDArray[Any]]:
    """Strings as two plain arrays, for a model's state."""
    data, offsets = buffers(strings)
    return {f"{name}_bytes": data[offsets[0] : offsets[-1]], f"{name}_offsets": offsets - offsets[0]}


def unpack(name: str, arrays: Any) -> pa.StringArray:
    strings = from_buffers(np.array(arrays[f"{name}_bytes"], np.uint8), np.array(arrays[f"{name}_offsets"], np.int32))
    strings.validate(full=True)
    return strings


def word_keys(words: pa.StringArray) -> Keys:
    return _hash(*buffers(words))


class KeyIndex:
    """Numbers distinct keys in the order they came."""

    def __init__(self, keys: Keys) -> None:
        self._size = 0
        self._allocate(len(keys))
        self.add(keys)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> Keys:
        return self._keys[: self._size]

    def find(self, keys: Keys) -> Ints:
        """Each key's number, or -1."""
        return _number(self._slots, self._keys, self._size, frozen(keys), SCATTER, False)[0]

    def add(self, keys: Keys) -> Ints:
        """Each key's number, which is the next free one for a new key."""
        if self._size + len(keys) > len(self._keys):
            known = self.keys
            self._allocate(2 * len(known) + len(keys))
            self.add(known)
        numbers, self._size = _number(self._slots, self._keys, self._size, frozen(keys), SCATTER, True)
        return numbers

    def _allocate(self, room: int) -> None:
        self._size = 0
        self._keys: Keys = np.empty(1 << room.bit_length(), np.uint64)
        self._slots: Ints = np.full(2 * len(self._keys), -1, np.int32)


@kernel
def _hash(data: Bytes, offsets: Ints) -> Keys:
    keys = np.empty(len(offsets) - 1, np.uint64)
    for word in range(len(keys)):
        key = KEY_START
        for at in range(offsets[word], offsets[word + 1]):
            key = (key ^ np.uint64(data[at])) * KEY_STEP
        keys[word] = key
    return keys


@helper
def slot_of(slots: Ints, known: Keys, key: np.uint64, scatter: np.uint64) -> np.uint64:
    """The slot that holds the key's number, or the empty one (-1) where it belongs. `slots` is a power of two long."""
    mask = np.uint64(len(slots) - 1)
    slot = (key * scatter >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)
    while slots[slot] >= 0 and known[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _number(slots: Ints, known: Keys, size: int, keys: Keys, scatter: np.uint64, add: bool) -> tuple[Ints, int]:
    numbers = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        slot = slot_of(slots, known, keys[at], scatter)
        if add and slots[slot] < 0:
            slots[slot] = size
            known[size] = keys[at]
            size += 1
        numbers[at] = slots[slot]
    return numbers, size
