"""The current model in Redis, saved together with the learner's cursor."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock

from topicstream.model.topic_model import TopicModel
from topicstream.store.arrays import LUA, Arrays, read_current, size_of, write_draft
from topicstream.store.lease import Lease
from topicstream.store.state import Head, State, script

_ONLY_FOR_LEARNING = "learning/"

_PUBLISH_FIRST = script(
    LUA
    + """
    if number('model_version') > 0 or not flip('model', ARGV[2], ARGV[3]) then
      redis.call('UNLINK', ARGV[2])
      return 0
    end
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
    LUA
    + ASK_FOR_RETAG
    + """
    if not owns('learner', ARGV[2]) then redis.call('UNLINK', ARGV[3]) return false end
    if ARGV[4] ~= '0' and not flip('model', ARGV[3], ARGV[4]) then return false end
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
        self.answers = False  # whether requests use `last`, and so should never wait for its labels

    def current(self, head: Head) -> Published | None:
        """At least as new as `head`. None before the first model."""
        if head.model_version > (self.last.version if self.last else 0):
            with self._lock:
                if head.model_version > (self.last.version if self.last else 0):
                    loaded = self._load(_needed_for_tagging)
                    if self.answers:
                        loaded.model.tag([""])
                    self.last = loaded
        return self.last

    def load_for_learning(self) -> TopicModel:
        return self._load(lambda _: True).model

    def publish_first(self, model: TopicModel, **origin: str) -> None:
        """Does nothing if there is a model already. `origin` is a field for `about`: what it learned from."""
        arrays = model.to_arrays()
        draft = write_draft(self._state, arrays)
        with self._lock:
            if self._state.run(_PUBLISH_FIRST, *draft, *origin.popitem()):
                self.last = Published(1, _for_tagging(arrays))

    def save(self, model: TopicModel | None, cursor: Cursor, lease: Lease, *, retag: bool = False) -> int:
        """Saves the learner's model (None if unchanged) together with its cursor. Returns the bytes written."""
        arrays = model.to_arrays() if model else {}
        draft = write_draft(self._state, arrays) if model else ("", 0)
        copy = _for_tagging(arrays) if model else None
        with self._lock:
            version = self._state.run(
                _SAVE, lease.token, *draft, int(retag), cursor.batches, cursor.bytes, cursor.edits
            )
            lease.require(version is not None)
            if copy:
                self.last = Published(version, copy)
        return size_of(arrays)

    def _load(self, wanted: Callable[[str], bool]) -> Published:
        version, arrays = read_current(self._state, "model", wanted)
        return Published(version, TopicModel.from_arrays(arrays))


def _needed_for_tagging(name: str) -> bool:
    return not name.startswith(_ONLY_FOR_LEARNING)


def _for_tagging(arrays: Arrays) -> TopicModel:
    return TopicModel.from_arrays({name: array for name, array in arrays.items() if _needed_for_tagging(name)})
