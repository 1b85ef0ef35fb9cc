"""Entities, and the forest that their parents make."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topicstream.errors import InputError
from topicstream.text.strings import Ints

MAX_DEPTH = 64


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str
    parent: str | None = None
    aliases: tuple[str, ...] = ()
    ambiguous: bool | None = None  # whether the name needs evidence; None leaves it to the word lists


class EntityError(InputError):
    """`position` counts from 0 in the entities as they were given, so that a reader can name the line."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class Hierarchy:
    """Numbers the entities in the order of their ids. A parent of -1 is none."""

    def __init__(self, entities: Sequence[Entity]) -> None:
        self.by_id: dict[str, Entity] = {}
        for position, entity in enumerate(entities):
            if not entity.name.strip():
                raise EntityError(f"The entity {entity.id!r:.80} has an empty name: give it one.", position)
            if not entity.id:
                raise EntityError(f"The entity named {entity.name!r:.80} has an empty id: give it one.", position)
            if entity.id in self.by_id:
                raise EntityError(f"Two entities have the id {entity.id!r:.80}: give each its own.", position)
            self.by_id[entity.id] = entity
        self.ids = sorted(self.by_id)
        self.numbers = {entity_id: number for number, entity_id in enumerate(self.ids)}
        self.parents: Ints = np.full(len(entities), -1, np.int32)
        for position, entity in enumerate(entities):
            if entity.parent in self.numbers:
                self.parents[self.numbers[entity.id]] = self.numbers[entity.parent]
            elif entity.parent:
                raise EntityError(
                    f"The parent of {entity.id!r:.80} is {entity.parent!r:.80}, but no entity has that id: add it.",
                    position,
                )
        self.depths: Ints = np.zeros(len(entities), np.int32)
        climbing, above = np.arange(len(entities)), self.parents
        for _ in range(MAX_DEPTH):
            climbing, above = climbing[above >= 0], self.parents[above[above >= 0]]
            self.depths[climbing] += 1
        if (above >= 0).any():
            raise self._too_deep(self.ids[climbing[above.argmax()]])

    def lineage(self, entity_id: str) -> list[str]:
        """The id and those of its ancestors; the id alone if the table lacks it."""
        ids = [entity_id]
        while (entity := self.by_id.get(ids[-1])) and entity.parent:
            ids.append(entity.parent)
        return ids

    def _too_deep(self, deep: str) -> EntityError:
        passed, above = set(), deep
        while above and above not in passed:
            passed.add(above)
            above = self.by_id[above].parent or ""
        problem = "is its own ancestor: break the cycle" if above else f"has over {MAX_DEPTH} ancestors: flatten them"
        return EntityError(f"The entity {above or deep!r:.80} {problem}.", list(self.by_id).index(above or deep))
