"""Stored tags as they are shown: under today's ids and labels."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from topicstream.model.topic_model import TopicModel


def labelled(tags: Iterable[Mapping[str, Any]], model: TopicModel) -> list[dict[str, Any]]:
    """Heaviest first, with weights that sum to 1."""
    weights: dict[int, float] = {}
    for tag in tags:
        id = model.redirects.get(tag["id"], tag["id"])
        weights[id] = weights.get(id, 0.0) + tag["weight"]
    total = sum(weights.values())
    ranked = sorted(weights.items(), key=lambda pair: -pair[1])
    return [{"id": id, "label": model.labels[id], "weight": round(weight / total, 6)} for id, weight in ranked]


def weighed(rows: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """The tags of a thread's posts or of a volume's passages, each in known words."""
    return ({"id": tag["id"], "weight": tag["weight"] * row["known_words"]} for row in rows for tag in row["topics"])
