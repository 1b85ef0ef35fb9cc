"""What watching for alerts costs, beside tagging and beside river's detectors, in microseconds a document.

    python -m benchmarks.alerts posts.jsonl.gz --bucket 1h --topics 100 --entities 10000

Each document is given two of that many entities, by Zipf's law. The peer feeds each bucket's count of every word,
topic, entity and pair that occurs in it to a Page-Hinkley test of its own, and is spared the zeros.
"""

import json
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from river.drift import PageHinkley

from benchmarks import common
from topicstream import TopicModel
from topicstream.alerts.watch import Watch
from topicstream.consumers.watcher import model_view
from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.store.arrays import size_of
from topicstream.text.entities.matcher import EntityMatcher

BATCH = 5000


def tagged(posts, model, mentions):
    counts = model.count([f"{post.get('title') or ''}\n{post['text']}" for post in posts])
    columns = {name: pa.array([post.get(name) for post in posts], pa.string()) for name in ("id", "thread", "source")}
    columns["time"] = pa.array([post["time"] for post in posts]).cast(TIME)
    columns["words"], columns["counts"] = counts.to_arrow()
    columns["topics"] = model.tag_counts(counts).topics
    return pa.table(columns | {"mentions": mentions, "coverage": np.ones(len(posts), np.float32)})


def watch_all(batches, bucket, view):
    watch = Watch(bucket)
    alerts = {alert.id for rows in batches for alert in watch.observe(rows, now=datetime.now(UTC), model=view)}
    return len(alerts), watch


def river_all(batches, bucket):
    tests = defaultdict(PageHinkley)
    for rows in batches:
        buckets = defaultdict(Counter)
        columns = (rows[name].to_pylist() for name in ("words", "topics", "mentions"))
        for start, words, tags, mentions in zip(bucket.floor(rows["time"].to_numpy()).tolist(), *columns, strict=True):
            topics = [tag["id"] for tag in tags[:1]]
            buckets[start].update([*words, *topics, *mentions, *((t, m) for t in topics for m in mentions)])
        for counts in buckets.values():
            for series, count in counts.items():
                tests[series].update(count)


def main():
    parser = common.arguments(__doc__)
    parser.add_argument("--bucket", type=Interval.parse, default="1h")
    parser.add_argument("--entities", type=int, default=10_000)
    options = parser.parse_args()
    posts = list(map(json.loads, common.read_lines(options.corpus)))
    model = TopicModel(options.topics).partial_fit([post["text"] for post in posts[:: 1 + len(posts) // 20_000]])
    weights = 1 / np.arange(1, options.entities + 2)
    drawn = np.random.default_rng(0).choice(len(weights), (len(posts), 2), p=weights / weights.sum())
    mentions = pa.array([[f"e{number}" for number in row if options.entities] for row in drawn], pa.list_(pa.string()))
    view = model_view(model, EntityMatcher([]), len(model.events), lambda: model)
    watch_all([tagged(posts[:BATCH], model, mentions[:BATCH])], options.bucket, view)  # loads the kernels

    def timed(work):
        since = time.perf_counter()
        return work(), (time.perf_counter() - since) * 1e6 / len(posts)

    cuts = [slice(at, at + BATCH) for at in range(0, len(posts), BATCH)]
    batches, tagging = timed(lambda: [tagged(posts[cut], model, mentions[cut]) for cut in cuts])
    (alerts, watch), ours = timed(lambda: watch_all(batches, options.bucket, view))
    _, peer = timed(lambda: river_all(batches, options.bucket))
    common.report(
        watch_us=ours,
        tagging_us=tagging,
        river_us=peer,
        times_faster=peer / ours,
        alerts=alerts,
        state_mb=size_of(watch.to_arrays()) / 1e6,
    )


if __name__ == "__main__":
    main()
