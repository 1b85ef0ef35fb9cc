"""Every id ever seen, with its content's hash and its row, in about 30 bytes each.

Redis packs a small hash tightly, so ids are spread over many small hashes. Those grow in number by linear
hashing: one splits for every `load` new ids, and none ever outgrows the packed form.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from topicstream.store.state import State, script

KEY_BYTES = 10
HASH_MASK = 2**48 - 1
DELETED = 2**40 - 1  # in place of a row
UNSEEN = 2**40 - 2

# A value is 6 bytes of content hash and 5 of position, both little-endian.
LUA = """
local first_buckets, load = 2048, 40
local splits = number('id_splits')
local level = first_buckets
while level * 2 <= first_buckets + splits do level = level * 2 end
local next_split = first_buckets + splits - level
local ids_prefix, unpack_bytes, call = prefix .. 'ids:', struct.unpack, redis.call

local function bucket_of(key)
  local hash = unpack_bytes('<I4', key)
  local bucket = hash % level
  return ids_prefix .. (bucket < next_split and hash % (2 * level) or bucket)
end

local function split_as_needed(ids)
  while ids > load * (level + next_split) do
    local old, new = ids_prefix .. next_split, ids_prefix .. (next_split + level)
    local entries, keys, moved = call('HGETALL', old), {}, {}
    for at = 1, #entries, 2 do
      if unpack_bytes('<I4', entries[at]) % (2 * level) >= level then
        keys[#keys + 1] = entries[at]
        moved[#moved + 1], moved[#moved + 2] = entries[at], entries[at + 1]
      end
    end
    if #keys > 0 then
      call('HSET', new, unpack(moved))
      call('HDEL', old, unpack(keys))
    end
    splits, next_split = splits + 1, next_split + 1
    if next_split == level then level, next_split = level * 2, 0 end
  end
  call('HSET', head, 'id_splits', splits)
end
"""

_LOOK_UP = script(
    LUA
    + """
    local keys, found = ARGV[2], {}
    for at = 1, #keys, 10 do
      local key = string.sub(keys, at, at + 9)
      local value = call('HGET', bucket_of(key), key)
      if value then found[#found + 1] = struct.pack('<I4', (at - 1) / 10) .. value end
    end
    return {number('batches'), table.concat(found)}
    """,
    flags="no-writes",
)
_PUT = script(
    LUA
    + """
    local entries, added = ARGV[2], 0
    for at = 1, #entries, 21 do
      local key = string.sub(entries, at, at + 9)
      added = added + call('HSET', bucket_of(key), key, string.sub(entries, at + 10, at + 20))
    end
    split_as_needed(call('HINCRBY', head, 'ids', added))
    """
)


@dataclass(frozen=True)
class Known:
    """What Redis held of some ids when the journal had `batches` batches."""

    keys: NDArray[np.uint8]
    hashes: NDArray[np.int64]
    positions: NDArray[np.int64]  # a row, DELETED or UNSEEN
    batches: int


def id_keys(ids: pa.Array | pa.ChunkedArray, later_passages: NDArray[np.bool_] | bool = False) -> NDArray[np.uint8]:
    """[ids, KEY_BYTES]. Among a billion ids, the chance that any two share a key is one in two million.

    A volume's later passages have keys apart, so that no post's id can stand for one.
    """
    digests = b"".join(map(xxh3_128_digest, ids.cast(pa.binary()).to_pylist()))
    keys = np.frombuffer(digests, np.uint8).reshape(-1, 16)[:, :KEY_BYTES]
    return np.asarray(keys ^ np.reshape(later_passages, (-1, 1)))


def look_up(state: State, ids: pa.Array | pa.ChunkedArray, later_passages: NDArray[np.bool_] | bool = False) -> Known:
    keys = id_keys(ids, later_passages)
    batches, reply = state.run(_LOOK_UP, keys.tobytes())
    found = np.frombuffer(reply, np.uint8).reshape(-1, 15)
    at = _widened(found[:, :4])
    hashes, positions = np.zeros(len(keys), np.int64), np.full(len(keys), UNSEEN)
    hashes[at], positions[at] = _widened(found[:, 4:10]), _widened(found[:, 10:])
    return Known(keys, hashes, positions, batches)


def put(state: State, keys: NDArray[np.uint8], hashes: NDArray[np.int64], positions: NDArray[np.int64]) -> None:
    """For a restore. Otherwise only a commit writes ids."""
    entries = np.hstack([keys, _narrowed(hashes, 6), _narrowed(positions, 5)])
    for start in range(0, len(entries), 20_000):
        state.run(_PUT, entries[start : start + 20_000].tobytes())


def pack_changes(known: Known, at: NDArray[np.int64], hashes: NDArray[np.int64], rows: NDArray[np.int64]) -> bytes:
    """26 bytes for each changed id: its key, its new hash, its row in the batch (or DELETED), and its old position."""
    return np.hstack(
        [known.keys[at], _narrowed(hashes, 6), _narrowed(rows, 5), _narrowed(known.positions[at], 5)]
    ).tobytes()


def _widened(little_endian: NDArray[np.uint8]) -> NDArray[np.int64]:
    wide = np.zeros((len(little_endian), 8), np.uint8)
    wide[:, : little_endian.shape[1]] = little_endian
    return wide.view("<i8").ravel()


def _narrowed(numbers: NDArray[np.int64], width: int) -> NDArray[np.uint8]:
    return numbers.astype("<i8").view(np.uint8).reshape(-1, 8)[:, :width]
