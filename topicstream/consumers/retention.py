"""Deletes documents once they are too old. Each goes through the log, as any deletion does."""

from contextlib import suppress
from threading import Event

import numpy as np
import pyarrow.compute as pc

from topicstream.document import opens_document
from topicstream.intervals import Interval
from topicstream.store.ids import DELETED, look_up
from topicstream.store.lease import Lease, StoppedError
from topicstream.store.manifest import Segment
from topicstream.store.parcel import pack_deletions
from topicstream.store.snapshot import without
from topicstream.store.stream import Stream

LOOK_SECONDS = 10.0
_NEVER = np.datetime64("9999-01-01", "us")


def expire_documents(stream: Stream, age: Interval, stop: Event) -> None:
    with Lease(stream.state, "retention").held(stop) as lease:
        oldest: dict[str, np.datetime64] = {}  # of each segment's live rows, so that most need no reading
        while True:
            lease.check()
            cutoff = age.before(np.datetime64("now", "us"))
            segments = stream.archive.manifest(stream.state.head()).segments
            oldest = {segment.name: oldest[segment.name] for segment in segments if segment.name in oldest}
            for segment in segments:
                if segment.name not in oldest or oldest[segment.name] < cutoff:
                    with suppress(FileNotFoundError):  # it was rewritten, and its rows are found next time
                        oldest[segment.name] = _expire(stream, segment, cutoff, stop)
            if stop.wait(LOOK_SECONDS):
                return


def _expire(stream: Stream, segment: Segment, cutoff: np.datetime64, stop: Event) -> np.datetime64:
    """Returns the time of the oldest row that stays."""
    oldest, superseded = _NEVER, np.array(segment.superseded, np.int64)
    for rows in stream.archive.read(segment, ["id", "time", "passage"]):
        rows = without(rows.filter(pc.and_(opens_document(rows), rows["time"].is_valid())), superseded)
        times = rows["time"].to_numpy()
        oldest = times[times >= cutoff].min(initial=oldest)
        expired = rows.filter(times < cutoff)
        # An edit may have given a post a later time, and a new row.
        ids = expired["id"].filter(look_up(stream.state, expired["id"]).positions == expired["position"].to_numpy())
        if len(ids):
            stream.log.append(pack_deletions(ids.to_pylist()), patience=10)
            while (look_up(stream.state, ids).positions != DELETED).any():  # which also keeps the log short
                if stop.wait(0.05):
                    raise StoppedError
    return oldest
