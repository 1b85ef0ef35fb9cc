"""Links the names in texts to the ids of a table of entities."""

from topicstream.text.entities.hierarchy import Entity
from topicstream.text.entities.matcher import EntityMatcher

__all__ = ["Entity", "EntityMatcher"]
