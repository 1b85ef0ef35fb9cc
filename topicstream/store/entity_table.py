"""The stream's table of entities, which may be replaced while it runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from topicstream.store.state import Head, State, script
from topicstream.text.entities import Entity, EntityMatcher

_REPLACE = script("""
    local version = redis.call('HINCRBY', head, 'entities_version', 1)
    redis.call('HSET', prefix .. 'entities', 'table', ARGV[2], 'version', version)
    changed()
""")


@dataclass(frozen=True)
class Linker:
    version: int
    matcher: EntityMatcher

    def encode(self) -> bytes:
        return orjson.dumps(list(self.matcher.entities.values()))

    @classmethod
    def decode(cls, version: int, data: bytes, language: str) -> "Linker":
        entities = [Entity(**entry | {"aliases": tuple(entry["aliases"])}) for entry in orjson.loads(data)]
        return cls(version, EntityMatcher(entities, language))


class EntityTable:
    def __init__(self, state: State) -> None:
        self._state = state
        self._last = Linker(0, EntityMatcher([]))

    def current(self, head: Head) -> Linker:
        if head.entities_version > self._last.version:
            version, table = self._state.call("HMGET", self._state.prefix + "entities", "version", "table")
            self._last = Linker.decode(int(version), table, self._state.fields("about").get("language", "en"))
        return self._last

    def replace(self, entities: Sequence[Entity]) -> None:
        """A table that makes no matcher raises, and leaves the old one."""
        self._state.run(_REPLACE, Linker(0, EntityMatcher(entities)).encode())
