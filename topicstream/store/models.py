"""The current model in Redis: written aside in blocks, and made current by one rename."""

from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import orjson

from topicstream.errors import UnavailableError
from topicstream.model.topic_model import TopicModel
from topicstream.store.lease import Lease, new_token
from topicstream.store.state import Head, State, script

_BLOCK_BYTES = 8 * 2**20  # far below Redis's cap on a value, and short enough not to hold up a commit
_ONLY_FOR_LEARNING = "learning/"

_EXPIRE_DRAFT = script("redis.call('EXPIRE', ARGV[2], 120)")  # so that a crash leaves no draft for ever
_FLIP = """
local function flip(draft, blocks)
  if redis.call('HLEN', draft) ~= tonumber(blocks) then return false end
  redis.call('RENAME', draft, prefix .. 'model')
  redis.call('PERSIST', prefix .. 'model')
  redis.call('HSET', prefix .. 'model', 'version', redis.call('HINCRBY', head, 'model_version', 1))
  return true
end
"""
_PUBLISH_FIRST = script(
    _FLIP
    + """
    if number('model_version') > 0 or not flip(ARGV[2], ARGV[3]) then redis.call('UNLINK', ARGV[2]) return 0 end
    redis.call('HSET', prefix .. 'about', ARGV[4], ARGV[5])
    changed()
    return 1
    """
)
ASK_FOR_RETAG = """
local function ask_for_retag()
  redis.call('HSET', head, 'retag_version', number('model_version'), 'retag_batches', number('batches'))
  return redis.call('HINCRBY', head, 'retags_asked', 1)
end
"""
_SAVE = script(
    _FLIP
    + ASK_FOR_RETAG
    + """
    if not owns('learner', ARGV[2]) then redis.call('UNLINK', ARGV[3]) return false end
    if ARGV[4] ~= '0' and not flip(ARGV[3], ARGV[4]) then return false end
    if ARGV[5] == '1' then ask_for_retag() end
    for edit = number('edits_done') + 1, tonumber(ARGV[8]) do redis.call('HDEL', prefix .. 'edits', edit) end
    redis.call('HSET', head, 'learned', ARGV[6], 'learned_bytes', ARGV[7], 'edits_done', ARGV[8])
    trim_journal()
    changed()
    return number('model_version')
    """,
    flags="allow-oom",
)


@dataclass(frozen=True)
class Published:
    """A model that nobody changes."""

    version: int
    model: TopicModel


@dataclass(frozen=True)
class Cursor:
    """What a model has taken in."""

    batches: int
    bytes: int
    edits: int


class Models:
    def __init__(self, state: State) -> None:
        self._state = state
        self._lock = Lock()
        self.last: Published | None = None  # what this process tags with, even while Redis is away

    def current(self, head: Head) -> Published | None:
        """At least as new as `head`. None before the first model."""
        if head.model_version > (self.last.version if self.last else 0):
            with self._lock:
                if head.model_version > (self.last.version if self.last else 0):
                    self.last = self._load(for_learning=False)
        return self.last

    def load_for_learning(self) -> TopicModel:
        return self._load(for_learning=True).model

    def publish_first(self, model: TopicModel, **origin: str) -> None:
        """Does nothing if there is a model already. `origin` is a field for `about`: what it learned from."""
        arrays = model.to_arrays()
        draft = self._write_draft(arrays)
        with self._lock:
            if self._state.run(_PUBLISH_FIRST, *draft, *origin.popitem()):
                self.last = Published(1, TopicModel.from_arrays(_for_tagging(arrays)))

    def save(self, model: TopicModel | None, cursor: Cursor, lease: Lease, *, retag: bool = False) -> int:
        """Saves the learner's model (None if unchanged) together with its cursor. Returns the bytes written."""
        arrays = model.to_arrays() if model else {}
        draft = self._write_draft(arrays) if model else ("", 0)
        copy = TopicModel.from_arrays(_for_tagging(arrays)) if model else None
        with self._lock:
            version = self._state.run(
                _SAVE, lease.token, *draft, int(retag), cursor.batches, cursor.bytes, cursor.edits
            )
            lease.require(version is not None)
            if copy:
                self.last = Published(version, copy)
        return sum(array.nbytes for array in arrays.values())

    def _write_draft(self, arrays: Mapping[str, np.ndarray]) -> tuple[str, int]:
        key = f"{self._state.prefix}model_draft:{new_token()}"
        layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
        blocks: dict[str, Any] = {"layout": orjson.dumps(layout)}
        for name, array in arrays.items():
            blocks |= _blocks(name, np.ascontiguousarray(array))
        pending, size = [], 0
        for number, (field, block) in enumerate(blocks.items(), 1):
            pending += [field, block]
            size += len(block)
            if size >= _BLOCK_BYTES or number == len(blocks):
                self._state.run(_EXPIRE_DRAFT, key, after=("HSET", key, *pending))
                pending, size = [], 0
        return key, len(blocks)

    def _load(self, *, for_learning: bool) -> Published:
        key = self._state.prefix + "model"
        for _ in range(20):
            version, layout = self._state.call("HMGET", key, "version", "layout")
            if version is None:
                raise UnavailableError("Redis no longer holds the model.")
            arrays = {name: np.empty(shape, dtype) for name, (dtype, shape) in orjson.loads(layout).items()}
            arrays = arrays if for_learning else _for_tagging(arrays)
            for field, block in (pair for name, array in arrays.items() for pair in _blocks(name, array).items()):
                still, stored = self._state.call("HMGET", key, "version", field)
                if still != version:
                    break
                block[:] = stored
            else:
                return Published(int(version), TopicModel.from_arrays(arrays))
        raise UnavailableError("The model changes faster than it can be read from Redis.")


def _for_tagging(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: array for name, array in arrays.items() if not name.startswith(_ONLY_FOR_LEARNING)}


def _blocks(name: str, array: np.ndarray) -> dict[str, memoryview]:
    """Views, not copies."""
    data = array.reshape(-1).view(np.uint8).data
    return {f"{name}@{start}": data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES)}
