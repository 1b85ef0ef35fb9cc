from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from topicstream.store.commit import Commit, commit
from topicstream.store.ids import UNSEEN, look_up, pack_changes
from topicstream.store.journal import Contents
from topicstream.store.log import Span
from topicstream.store.state import FencedError


@pytest.fixture
def prepare(stream):
    """A commit that adds these ids, at the present end of a partition."""

    def make(ids, partition="a"):
        state, rows = stream.state, np.arange(len(ids))
        state.call("SET", f"{state.prefix}owner:{partition}", "me")
        start, known = state.numbers("offsets").get(partition, 0), look_up(state, pa.array(ids))
        return Commit(
            spans=[Span(partition, "me", start, start + len(ids), False)],
            contents=Contents(pa.table({"row": rows}), {}, rows[:0]),
            id_changes=pack_changes(known, rows, rows + 7, rows),
            looked_up_at=known.batches,
            model_version=1,
            entities_version=0,
            counters={"documents": len(ids)},
            event_times={},
        )

    return make


def test_a_commit_cannot_be_applied_twice(stream, prepare):
    work = prepare(["x", "y"])
    assert commit(stream.state, stream.journal, work)
    before = stream.state.head()
    with pytest.raises(FencedError):
        commit(stream.state, stream.journal, work)
    assert stream.state.head() == before
    assert (before.documents, before.batches, stream.state.numbers("offsets")) == (2, 1, {"a": 2})


def test_a_former_owner_commits_nothing(stream, prepare):
    work = prepare(["x"])
    stream.state.call("SET", stream.state.prefix + "owner:a", "another")
    with pytest.raises(FencedError):
        commit(stream.state, stream.journal, work)
    assert stream.state.head().batches == 0
    assert look_up(stream.state, pa.array(["x"])).positions.tolist() == [UNSEEN]


def test_two_taggers_cannot_both_add_one_id(stream, prepare):
    first, same, other = prepare(["x"], "a"), prepare(["y", "x"], "b"), prepare(["z"], "c")
    assert [commit(stream.state, stream.journal, work) for work in (first, same, other)] == [True, False, True]
    assert look_up(stream.state, pa.array(["x", "y", "z"])).positions.tolist() == [0, UNSEEN, 1]


def test_tags_older_than_a_retag_are_refused(stream, prepare):
    stream.state.call("HSET", stream.state.prefix + "head", "retag_version", 2)
    assert not commit(stream.state, stream.journal, prepare(["x"]))
    assert commit(stream.state, stream.journal, replace(prepare(["x"]), model_version=2))


def test_ids_cost_under_32_bytes_and_survive_the_splitting_of_their_buckets(stream, prepare):
    state, ids = stream.state, [f"t3_{number}" for number in range(240_000)]
    for start in range(0, len(ids), 20_000):
        commit(state, stream.journal, prepare(ids[start : start + 20_000]))
    known = look_up(state, pa.array(ids))
    assert (known.positions == np.arange(len(ids))).all()
    assert (known.hashes == np.arange(len(ids)) % 20_000 + 7).all()
    buckets = state.call("KEYS", state.prefix + "ids:*")
    assert len(buckets) == len(ids) // 40
    assert sum(state.call("MEMORY USAGE", key) for key in buckets) / len(ids) < 32
