"""Stored tags as they are shown: under today's ids and labels."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from topicstream.model.rollup import roll_up
from topicstream.model.tags import Tags
from topicstream.model.topic_model import TopicModel

TAG_COLUMNS = ["topics", "content_words", "known_words", "misfit"]


def labelled(tags: Iterable[Mapping[str, Any]], model: TopicModel) -> list[dict[str, Any]]:
    """Heaviest first, with weights that sum to 1."""
    weights: dict[int, float] = {}
    for tag in tags:
        id = model.redirects.get(tag["id"], tag["id"])
        weights[id] = weights.get(id, 0.0) + tag["weight"]
    total = sum(weights.values())
    ranked = sorted(weights.items(), key=lambda pair: -pair[1])
    return [{"id": id, "label": model.labels[id], "weight": round(weight / total, 6)} for id, weight in ranked]


def as_one(rows: pa.Table) -> Tags:
    """The tags of a post, a volume or a thread, from the TAG_COLUMNS of its rows."""
    tags = Tags(rows["topics"].combine_chunks(), *(rows[name].to_numpy() for name in TAG_COLUMNS[1:]))
    return roll_up(tags, np.array([0]))
