import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topicstream.document import DOCUMENTS, MAX_RECORD_BYTES, REJECTED, Batch
from topicstream.errors import InputError
from topicstream.readers import values
from topicstream.readers.fields import USUAL_NAMES
from topicstream.readers.records import as_records, from_objects, parse_records
from topicstream.settings import ReadSettings


def parse(*records, **options):
    raw = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]
    return parse_records(raw, origin="f", lines=range(1, len(raw) + 1), settings=ReadSettings(**options))


def one(record, **options):
    batch = parse(record, **options)
    assert batch.rejected.to_pylist() == []
    return batch.documents.to_pylist()[0]


def test_usual_names_are_recognised_and_the_rest_is_metadata():
    record = {"ID": 7, "text": "", "Body": "b", "content": "c", "createdAt": 1580472000, "subject": "s", "z": 1}
    assert list(as_records(parse(record).documents)) == [
        {"id": "7", "time": "2020-01-31T12:00:00Z", "title": "s", "text": "b", "content": "c", "z": 1}
    ]


def test_the_prefix_applies_to_id_and_thread():
    row = one({"id": 0, "thread": 2, "title": "alone"}, id_prefix="x/")
    assert (row["id"], row["thread"], row["time"], row["text"]) == ("x/0", "x/2", None, "")


def test_a_mapped_field_moves_out_of_the_metadata_but_not_out_of_the_callers_object():
    record = {"id": "a", "text": "other", "post": {"body": "b", "votes": 2}, "tags": ["t"]}
    before = copy.deepcopy(record)
    settings = ReadSettings(fields={"text": "post.body", "source": "tags.0", "thread": "id"})
    assert list(as_records(from_objects([record], origin="f", lines=[0], settings=settings).documents)) == [
        {"id": "a", "text": "b", "source": "t", "thread": "a", "original_text": "other", "post": {"votes": 2}}
        | {"tags": ["t"]}
    ]
    assert record == before


def test_an_unknown_field_name_is_an_error():
    with pytest.raises(InputError, match="choose from id, time"):
        parse({"text": "a"}, fields={"txt": "body"})


def test_the_hash_ignores_spelling_id_and_updated_but_nothing_else():
    base = {"id": "a", "time": "2020-01-31T12:00:00Z", "text": "t", "x": {"a": 1, "b": 2}}
    respelled = {"x": {"b": 2, "a": 1}, "body": "t", "date": 1580472000, "updated": 2021, "id": "b", "title": ""}
    assert one(base)["content_hash"] == one(respelled)["content_hash"]
    changes = [{"time": 2020}, {"x": 1}, {"entities": ["e"]}]
    changes += [{name: "u"} for name in ("title", "text", "source", "thread", "url")]
    assert len({one(base | change)["content_hash"] for change in [{}, *changes]}) == len(changes) + 1


def test_stored_hashes_and_made_up_ids_never_change():
    row = one({"text": "a"})
    assert (row["id"], row["content_hash"]) == ("1b1b8081e9af8e5e5f8364dc62db7748", 14583751676526948336)
    assert one({"text": "a", "updated": 2020})["id"] != row["id"]


def test_word_counts_are_spelled_out_in_alphabetical_order():
    row = one({"word_counts": {"whale": 2, "ahab": 1, "none": 0}})
    assert (row["text"], row["counts_only"]) == ("ahab\n\nwhale\n\nwhale", True)


def test_small_records_cannot_spell_out_to_any_size(monkeypatch):
    monkeypatch.setattr(values, "MAX_SPELLED_BYTES", 1000)
    batch = parse(*[{"word_counts": {"abc": 100}}] * 3)
    assert batch.rejected["line"].to_pylist() == [3]


BAD = [
    (b'{"text": "cut', "not valid JSON"),
    (b"", "not valid JSON"),
    (b'{"text": "caf\xe9"}', "--encoding"),
    ([1], "is an array"),
    (None, "is null"),
    ({"id": "a", "text": " \n"}, "text is empty"),
    ({"text": 5}, "text is a number"),
    ({"text": "a", "id": True}, "id is true or false"),
    ({"text": "a", "id": 10**30}, "send it as a string"),
    ({"text": "a", "id": "é" * 513}, "id is longer"),
    ({"text": "a", "time": "9999-01-01T00:00:00Z"}, "outside the years"),
    ({"text": "a", "updated": "soon"}, "updated 'soon' is not a date"),
    ({"text": "a", "entities": [1]}, "entities is not an array of strings"),
    (b'{"text": "a", "x": ' + b"[" * 300 + b"]" * 300 + b"}", "nested"),
    (b"[" * 100_000, "nested"),
    ({"text": "a" * MAX_RECORD_BYTES}, "larger than 8 MiB"),
    ({"word_counts": {"a": 10**12}}, "split it"),
    ({"word_counts": {"a": -1}}, "not a whole number"),
    ({"word_counts": {}}, "empty"),
    ({"word_counts": {"a": 1}, "text": "a"}, "both"),
]


@pytest.mark.parametrize(("record", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_record_costs_only_itself(record, cause):
    good = [{"id": number, "text": "fine", "time": "2020-01-31T12:00:00Z"} for number in range(20)]
    batch = parse(*good[:3], record, *good[3:])
    assert batch.documents["id"].to_pylist() == [str(number) for number in range(20)]
    (row,) = batch.rejected.to_pylist()
    assert (row["origin"], row["line"]) == ("f", 4)
    assert cause in row["reason"]


def test_objects_that_json_cannot_hold_are_rejected():
    objects = [{"text": "\ud83d"}, {"text": "a", "id": "\ud83d"}, {"text": "a", 1: 2}, {"text": "a" * 2**24}, {1, 2}]
    assert len(from_objects(objects, origin="f", lines=range(5), settings=ReadSettings()).rejected) == 5


scalars = st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats(-1e15, 1e15) | st.text(max_size=5)
anything = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner), max_leaves=3
)
names = st.sampled_from([*USUAL_NAMES, "Body", "date", "subject", "other"])
records = st.builds(
    lambda base, extra: base | extra,
    st.sampled_from([{}, {"text": "t"}, {"title": "t", "time": "2020-01-31T12:00:00Z"}, {"word_counts": {"w": 2}}]),
    st.dictionaries(names, anything.filter(lambda value: not isinstance(value, dict)) | st.just({"w": 1}), max_size=3),
)


@given(st.lists(records | anything, max_size=6))
def test_a_record_reads_the_same_alone_in_company_and_decoded(objects):
    together = parse(*objects * 4)
    assert (together.documents.schema, together.rejected.schema, len(together)) == (
        DOCUMENTS,
        REJECTED,
        4 * len(objects),
    )
    alone = Batch.concat([parse(record) for record in objects] * 4)
    decoded = from_objects(objects * 4, origin="f", lines=range(len(together)), settings=ReadSettings())
    for other in (alone, decoded):
        assert other.documents.drop_columns("line") == together.documents.drop_columns("line")
        assert other.rejected["reason"] == together.rejected["reason"]


@given(st.lists(records, max_size=6))
def test_printed_documents_read_back_unchanged(objects):
    first = parse(*objects).documents
    assert parse(*as_records(first)).documents.drop_columns("line") == first.drop_columns("line")


@given(st.lists(st.binary(max_size=20) | st.text('{}[]":,\\text1', max_size=20).map(str.encode)))
def test_any_bytes_are_accounted_for(raw):
    assert len(parse(*raw)) == len(raw)
