"""Which document of the search index a post is, by templates such as `{thread}` or `posts-{time:%Y}`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from string import Formatter
from typing import Any

import numpy as np
import orjson

from topicstream.errors import InputError
from topicstream.settings import IndexSettings
from topicstream.store.ids import UNSEEN
from topicstream.store.snapshot import Snapshot
from topicstream.store.stream import Stream

_FIELDS = ("id", "time", "source", "thread", "url", "metadata")
_ABOUT = "sink_addressing"

Address = dict[str, str]  # the keys of a bulk action: _index, _id and perhaps routing


@dataclass(frozen=True)
class Addressing:
    templates: Mapping[str, str]  # for each key of an address
    id_prefix: str  # is not part of the index's ids

    @classmethod
    def from_settings(cls, index: IndexSettings, id_prefix: str) -> "Addressing":
        templates = {"_index": index.index, "_id": index.id} | ({"routing": index.routing} if index.routing else {})
        addressing = cls(templates, id_prefix)
        if unknown := set(addressing.columns) - set(_FIELDS):
            raise InputError(f"A sink's template names {{{min(unknown)}}}; it may name {', '.join(_FIELDS)}.NAME.")
        if not any(name for _, name, _ in addressing._parts["_id"]):
            raise InputError(f"--sink-id {index.id} would be the same for every post. Write a field as in {{id}}.")
        return addressing

    @cached_property
    def _parts(self) -> dict[str, list[tuple[str, str | None, str]]]:
        try:
            return {
                key: [(text, name, style or "") for text, name, style, _ in Formatter().parse(template)]
                for key, template in self.templates.items()
            }
        except ValueError as error:
            raise InputError(f"A sink's template has unmatched braces: {error}") from None

    @property
    def columns(self) -> list[str]:
        names = (name for parts in self._parts.values() for _, name, _ in parts if name is not None)
        return sorted({name.partition(".")[0] for name in names})

    def of(self, row: Mapping[str, Any]) -> Address:
        """Raises InputError if the post lacks a field that a template names."""
        return {
            key: "".join([text + self._filled(row, name, style) if name else text for text, name, style in parts])
            for key, parts in self._parts.items()
        }

    def _filled(self, row: Mapping[str, Any], name: str, style: str) -> str:
        field, *path = name.split(".")
        value = orjson.loads(row[field] or "{}") if field == "metadata" else row[field]
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if value in (None, "") or isinstance(value, dict | list):
            raise InputError(f"the post has no {name}")
        try:
            return format(value.removeprefix(self.id_prefix) if field in ("id", "thread") else value, style)
        except ValueError as error:
            raise InputError(f"the post's {name} does not fit the template: {error}") from None

    def share(self, stream: Stream) -> None:
        """With every tagger, whatever options it was started with."""
        stream.state.call("HSET", stream.state.prefix + "about", _ABOUT, orjson.dumps([self.templates, self.id_prefix]))


def addresses_at(stream: Stream, positions: np.ndarray) -> list[str | None]:
    """Of posts about to be deleted, as JSON. By the time that the sink hears of it, their fields are erased."""
    if not (shared := stream.state.fields("about").get(_ABOUT)):
        return [None] * len(positions)
    addressing = Addressing(*orjson.loads(shared))

    def read(snapshot: Snapshot) -> dict[int, str]:
        found = {}
        for rows in snapshot.rows_at(positions[positions < UNSEEN], addressing.columns):
            for row in rows.to_pylist():
                with suppress(InputError):  # then its tags were never written either
                    found[row["position"]] = orjson.dumps(addressing.of(row)).decode()
        return found

    return list(map(stream.query(read).get, positions.tolist()))
