"""The rules of identity, against a plain statement of them, however the records are cut into batches."""

import itertools
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.forum import posts
from tests.support.streams import consuming, live_rows, parcel_of, send
from topicstream.store.lookups import rejected_page
from topicstream.store.parcel import pack_deletions

COUNTERS = ("documents", "duplicates", "replaced", "deleted", "rejected")
TEXTS = ["brake rotor", "flour yeast", "mast keel"]

RECORD = st.tuples(
    st.sampled_from("ab"), st.sampled_from([*TEXTS, *TEXTS, None]), st.sampled_from([None, 2001, 2002, 2003])
)


def expected(records):
    counters, stored, deleted = Counter(), {}, set()
    for id, text, updated in records:
        current, last_update, earlier = stored.get(id, (None, None, []))
        if text is None:
            counters["duplicates" if id in deleted else "deleted"] += 1
            counters["documents"] -= id in stored and id not in deleted
            deleted.add(id)
        elif id in deleted:
            counters["duplicates" if text == current else "rejected"] += 1
        elif id not in stored:
            counters["documents"] += 1
            stored[id] = (text, updated, [])
        elif text != current and updated and updated > (last_update or 0):
            counters["replaced"] += 1
            stored[id] = (text, updated, [*earlier, current])
        else:
            counters["duplicates" if text in [current, *earlier] else "rejected"] += 1
    return counters, {id: text for id, (text, _, _) in stored.items() if id not in deleted}


@pytest.fixture
def settle(stream):
    with consuming(stream) as function:
        send(stream, posts(100))
        function()
        yield function


RUNS = itertools.count()


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(RECORD, min_size=1, max_size=6), min_size=1, max_size=3))
def test_any_history(stream, settle, batches):
    prefix, before = f"{next(RUNS)}:", settle()
    for batch in batches:
        parts = [
            parcel_of([{"id": prefix + id, "text": text, "updated": year and f"{year}-01-01"}])
            if text
            else pack_deletions([prefix + id])
            for id, text, year in batch
        ]
        stream.log.append(pa.concat_tables(parts), patience=10)
        after = settle()
    counters, texts = expected([record for batch in batches for record in batch])
    assert [getattr(after, name) - getattr(before, name) for name in COUNTERS] == [counters[name] for name in COUNTERS]
    live = [(row["id"], row["text"]) for row in live_rows(stream, "id", "text") if row["id"].startswith(prefix)]
    assert sorted(live) == sorted((prefix + id, text) for id, text in texts.items())


def test_a_conflict_is_kept_with_its_place_and_both_remedies(stream, settle):
    send(stream, [{"text": "filler"}, {"id": "post/3", "text": "something else"}])
    settle()
    (record,) = stream.query(lambda snapshot: rejected_page(snapshot, 0, 10))
    assert (record["origin"], record["line"], record["id"], record["record"]) == ("test", 1, "post/3", "something else")
    assert "`updated`" in record["reason"]
    assert "--id-prefix" in record["reason"]


def test_an_edit_without_a_time_stays_where_the_document_was(stream, settle):
    send(stream, [{"id": "post/0", "text": "mast keel", "updated": "2024-05-05"}])
    settle()
    edited = live_rows(stream, "id", "time")[-1]
    assert (edited["id"], edited["time"].year) == ("post/0", 2020)
