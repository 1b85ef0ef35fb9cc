"""Large state in Redis: named arrays, written aside in compressed blocks and made current by one rename."""

from collections.abc import Callable, Mapping

import numpy as np
import orjson
import pyarrow as pa

from topicstream.errors import UnavailableError
from topicstream.store.lease import new_token
from topicstream.store.state import State, script

Arrays = dict[str, np.ndarray]

_BLOCK_BYTES = 8 * 2**20  # far below Redis's cap on a value, and short enough not to hold up a commit
_EXPIRE_DRAFT = script("redis.call('EXPIRE', ARGV[2], 120)")  # so that a crash leaves no draft for ever

LUA = """
local function flip(name, draft, blocks)
  if redis.call('HLEN', draft) ~= tonumber(blocks) then return false end
  redis.call('RENAME', draft, prefix .. name)
  redis.call('PERSIST', prefix .. name)
  redis.call('HSET', prefix .. name, 'version', redis.call('HINCRBY', head, name .. '_version', 1))
  redis.call('HSET', head, name .. '_time', redis.call('TIME')[1])
  return true
end
"""


def write_draft(state: State, arrays: Mapping[str, np.ndarray]) -> tuple[str, int]:
    """Returns the last two arguments of `flip`."""
    key = f"{state.prefix}draft:{new_token()}"
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    blocks: dict[str, memoryview] = {}
    for name, array in arrays.items():
        blocks |= _blocks(name, np.ascontiguousarray(array))
    pending: list[str | bytes] = ["layout", orjson.dumps(layout)]
    size = 0
    for number, (field, block) in enumerate(blocks.items(), 1):
        pending += [field, pa.compress(block, "lz4", asbytes=True)]
        size += len(block)
        if size >= _BLOCK_BYTES or number == len(blocks):
            state.run(_EXPIRE_DRAFT, key, after=("HSET", key, *pending))
            pending, size = [], 0
    return key, len(blocks) + 1


def read_current(state: State, name: str, wanted: Callable[[str], bool] = bool) -> tuple[int, Arrays]:
    """The version, and those of its arrays that are wanted. Starts again if another version comes meanwhile."""
    key = state.prefix + name
    for _ in range(20):
        version, layout = state.call("HMGET", key, "version", "layout")
        if version is None:
            raise UnavailableError(f"Redis no longer holds the {name}.")
        arrays = {part: np.empty(shape, dtype) for part, (dtype, shape) in orjson.loads(layout).items() if wanted(part)}
        for field, block in (pair for part, array in arrays.items() for pair in _blocks(part, array).items()):
            still, stored = state.call("HMGET", key, "version", field)
            if still != version:
                break
            block[:] = memoryview(pa.decompress(stored, len(block), "lz4")).cast("B")
        else:
            return int(version), arrays
    raise UnavailableError(f"The {name} changes faster than it can be read from Redis.")


def size_of(arrays: Mapping[str, np.ndarray]) -> int:
    return sum(array.nbytes for array in arrays.values())


def _blocks(name: str, array: np.ndarray) -> dict[str, memoryview]:
    """Views, not copies."""
    data = array.reshape(-1).view(np.uint8).data
    return {f"{name}@{start}": data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES)}
