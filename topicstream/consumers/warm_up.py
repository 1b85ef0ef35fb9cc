"""The first model, learned from the head of the log, so that the first documents get good tags too."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import orjson
import pyarrow as pa

from topicstream.consumers.intake import Arrival
from topicstream.document import full_texts
from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings
from topicstream.store.parcel import Action, actions
from topicstream.store.state import State
from topicstream.store.stream import Stream
from topicstream.store.tables import replacing

_MOST_BYTES = 64 * 2**20
_BULK_BYTES = 2**17  # so much at once is the start of a bulk load, whose next part is worth a short wait


def warm_up(
    stream: Stream, settings: ModelSettings, first: list[Arrival], upcoming: Iterator[list[Arrival]]
) -> list[list[Arrival]]:
    """Reads on while the model is young and the log has more. Returns what it read, none of it committed yet."""
    model, held = TopicModel.from_settings(settings), [first]
    seen: set[str] = set()
    ends: dict[str, int] = {}
    while True:
        ends |= {arrival.span.partition: arrival.span.end for arrival in held[-1]}
        if documents := [_unseen_documents(arrival.parcel, seen) for arrival in held[-1]]:
            model.learn_texts(full_texts(pa.concat_tables(documents)))
        size = sum(arrival.parcel.nbytes for arrivals in held for arrival in arrivals)
        more = any(arrival.span.backlog or arrival.parcel.nbytes > _BULK_BYTES for arrival in held[-1])
        if not model.young or size > _MOST_BYTES or not more:
            break
        held.append(next(upcoming, []))
    if seen:
        model.flush()
        stream.models.publish_first(model, warm_up_offsets=orjson.dumps(ends).decode())
    return held


def _unseen_documents(parcel: pa.Table, seen: set[str]) -> pa.Table:
    documents = parcel.filter(actions(parcel) == Action.ADD)
    firsts = {id: at for at, id in reversed(list(enumerate(documents["id"].to_pylist()))) if id not in seen}
    seen.update(firsts)
    return documents.take(np.array(sorted(firsts.values()), np.int64))


def learned_offsets(state: State) -> dict[str, int]:
    """In each partition, the offset up to which the first model has learned."""
    return dict(orjson.loads(state.fields("about").get("warm_up_offsets", "{}")))


def mark_learned(arrival: Arrival, learned: Mapping[str, int]) -> Arrival:
    end = learned.get(arrival.span.partition, 0)
    if arrival.span.start >= end:
        return arrival
    marks = (arrival.offsets < end) | arrival.parcel["learned"].fill_null(False).to_numpy()
    return replace(arrival, parcel=replacing(arrival.parcel, learned=pa.array(marks)))
