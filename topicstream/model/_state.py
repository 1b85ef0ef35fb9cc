"""The learner's parts as plain arrays, and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.errors import FormatError
from topicstream.model._bags import Bags
from topicstream.model._life_cycle import LifeCycle
from topicstream.model._lineage import TopicEvent
from topicstream.model._topics import Topics

Arrays = dict[str, NDArray[Any]]


def _fixed_arrays(topics: Topics, life: LifeCycle) -> Arrays:
    """The arrays whose shape follows from the number of topics. Loading fills them in place."""
    return {
        "scales": topics.scales,
        "totals": topics.totals,
        "users": topics.users,
        "ages": topics.ages,
        "live": topics.live,
        "on_trial": topics.on_trial,
        "ids": life.lineage.ids,
        "head_rows": life.lineage.rows,
        "head_weights": life.lineage.weights,
        "needs": life.needs,
        "parents": life.parents,
        "surges": life.surges.counts,
    }


def save(topics: Topics, life: LifeCycle) -> Arrays:
    events = json.dumps([astuple(event) for event in life.lineage.events])
    return {name: array.copy() for name, array in _fixed_arrays(topics, life).items()} | {
        "limits": np.array([topics.most, life.lineage.next_id, life.lineage.documents]),
        "counts": topics.counts[: topics.words].compress(topics.live | topics.on_trial, 1),
        "seeds": topics.seeds.copy(),
        "trial": np.array([life.tokens, life.trying, life.urgent, life.drifted, life.calm], float),
        "learning/readings": life.watcher.readings.copy(),
        "learning/unread": life.watcher.unread.copy(),
        "learning/events": np.frombuffer(events.encode(), np.uint8).copy(),
    }


def load(arrays: Mapping[str, NDArray[Any]]) -> tuple[Topics, LifeCycle]:
    most, next_id, documents = arrays["limits"].tolist()
    topics = Topics(most, len(arrays["counts"]))
    life = LifeCycle(topics.width)
    for name, array in _fixed_arrays(topics, life).items():
        array[:] = arrays[name]
    topics.counts[:, topics.live | topics.on_trial] = arrays["counts"]
    topics.seeds = arrays["seeds"].astype(np.intp)
    life.lineage.next_id, life.lineage.documents = next_id, documents
    life.tokens, life.calm = float(arrays["trial"][0]), float(arrays["trial"][4])
    life.trying, life.urgent, life.drifted = arrays["trial"][1:4].astype(bool).tolist()
    if "learning/events" in arrays:
        life.watcher.readings = arrays["learning/readings"].copy()
        life.watcher.unread = arrays["learning/unread"].copy()
        for kind, topic, related, documents, rows, weights in json.loads(arrays["learning/events"].tobytes()):
            life.lineage.events.append(TopicEvent(kind, topic, related, documents, tuple(rows), tuple(weights)))
    return topics, life


def save_bags(name: str, parts: Sequence[Bags]) -> Arrays:
    bags = Bags.join(parts)
    return {f"learning/{name}_{part}": getattr(bags, part) for part in ("starts", "words", "repeats")}


def load_bags(name: str, arrays: Mapping[str, NDArray[Any]], words: int) -> Bags:
    repeats, rows, starts = (arrays[f"learning/{name}_{part}"].copy() for part in ("repeats", "words", "starts"))
    counts = sp.csr_matrix((repeats, rows, starts), (len(starts) - 1, words))
    counts.check_format()  # the kernels check no bounds
    if counts.nnz != len(rows):
        raise ValueError(f"the {name} documents are cut short")
    return Bags.of(counts, words)


@contextmanager
def damage_reported() -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise FormatError(f"The saved learner is damaged ({error}). Restore a backup, or fit it again.") from error
