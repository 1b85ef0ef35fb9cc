"""The topics that a person has marked as spam, and the score that follows from them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from topicstream.model.topic_model import TopicModel
from topicstream.store.state import Head, State, script

SPAM_SCORE = 0.5  # a document with more of its weight in spam topics is spam

_MARK = script("""
    redis.call(ARGV[2], prefix .. 'spam', unpack(ARGV, 3))
    redis.call('HINCRBY', head, 'spam_version', 1)
    changed()
""")


class SpamMarks:
    def __init__(self, state: State) -> None:
        self._state = state
        self._last: tuple[int, frozenset[int]] = (0, frozenset())

    def refresh(self, head: Head) -> None:
        if head.spam_version > self._last[0]:
            self._last = (
                head.spam_version,
                frozenset(map(int, self._state.call("SMEMBERS", self._state.prefix + "spam"))),
            )

    def topics(self, model: TopicModel) -> frozenset[int]:
        """As of the last refresh. Merged topics are one topic, so one mark holds for all their ids."""
        if not (marked := self._last[1]):
            return marked
        today = {model.redirects.get(id, id) for id in marked}
        return frozenset(today | {old for old, new in model.redirects.items() if new in today})

    def mark(self, ids: Collection[int], *, spam: bool) -> None:
        self._state.run(_MARK, "SADD" if spam else "SREM", *ids)


def spam_score(tags: Iterable[Mapping[str, Any]], spam_topics: Collection[int]) -> float:
    return min(1.0, round(sum((tag["weight"] for tag in tags if tag["id"] in spam_topics), 0.0), 6))


def is_spam(topics: pa.ChunkedArray, spam_topics: Collection[int]) -> NDArray[np.bool_]:
    column = topics.combine_chunks()
    tags = column.flatten()
    weights = tags.field("weight").to_numpy() * np.isin(tags.field("id").to_numpy(), list(spam_topics))
    return np.bincount(pc.list_parent_indices(column).to_numpy(), weights, len(column)) > SPAM_SCORE
