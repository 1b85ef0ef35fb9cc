"""Made-up documents that are tagged already, for a watch with no model behind it."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count

import pyarrow as pa

from topicstream.alerts.model_view import ModelView
from topicstream.alerts.watch import Watch
from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.model.tags import TOPICS

START, NOW = datetime(2020, 1, 6, tzinfo=UTC), datetime(2025, 1, 1, tzinfo=UTC)
CARS = [f"car{number}" for number in range(20)]
_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "time": TIME,
        "thread": pa.string(),
        "source": pa.string(),
        "words": pa.list_(pa.string()),
        "counts": pa.list_(pa.int32()),
        "topics": TOPICS,
        "mentions": pa.list_(pa.string()),
        "coverage": pa.float32(),
    }
)
VOCABULARY = {topic: [f"t{topic}w{rank}" for rank in range(150)] for topic in range(20)}
MODEL = ModelView(top_words=lambda topic: VOCABULARY[topic][:10], topic_of=lambda word: 7)
_RANKS = [sum(1 / (rank + 3) for rank in range(last + 1)) for last in range(150)]


def hour(number):
    return START + timedelta(hours=number)


class Forum:
    def __init__(self, seed=0):
        self._rng, self._ids = random.Random(seed), count()

    def post(self, hours, *, topic=None, saying=(), **fields):
        """By default about one of eight topics, and half the time about a car."""
        rng = self._rng
        topic = rng.randrange(8) if topic is None else topic
        words = Counter([*rng.choices(VOCABULARY[topic], cum_weights=_RANKS, k=12), *saying])
        return {
            "id": f"post/{next(self._ids)}",
            "time": hour(hours),
            "source": "forum",
            "words": list(words),
            "counts": list(words.values()),
            "topics": [{"id": topic, "weight": 1.0}],
            "mentions": [rng.choice(CARS)] if rng.random() < 0.5 else [],
            "coverage": 0.95,
        } | fields

    def posts(self, number, first, last, **fields):
        """Spread evenly between two hours."""
        return [self.post(first + (last - first) * at / number, **fields) for at in range(number)]

    def usual(self, first, last):
        return self.posts(20 * (last - first), first, last)


def in_order(*parts):
    return sorted((post for part in parts for post in part), key=lambda post: post["time"])


def rows_of(posts):
    return pa.Table.from_pylist(posts, _SCHEMA)


def alerts_of(*batches, watch=None, model=MODEL):
    """Each alert as it stands in the end."""
    watch = watch or Watch(Interval.parse("1h"))
    told = [alert for batch in batches for alert in watch.observe(rows_of(batch), now=NOW, model=model)]
    return list({alert.id: alert for alert in told}.values())
