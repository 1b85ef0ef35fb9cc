import json
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.forum import SUBJECTS, posts
from topicstream.document import MAX_RECORD_BYTES


def test_one_document_an_array_and_ndjson(http):
    documents = posts(5, first=2000)
    lines = "\r\n\r\n".join(map(json.dumps, documents[3:]))
    replies = [
        http.post("/v1/documents", content=json.dumps(documents[0], indent=2)),
        http.post("/v1/documents", json=documents[1:3]),
        http.post("/v1/documents", content=lines.encode("utf-8-sig"), headers={"Content-Type": "application/x-ndjson"}),
    ]
    assert [(reply.status_code, reply.json()["accepted"]) for reply in replies] == [(202, 1), (202, 2), (202, 2)]
    http.settle()
    for sent in documents:
        stored = http.json(f"/v1/documents/{sent['id']}")
        assert (stored["title"], stored["time"]) == (sent["title"], sent["time"].replace("+00:00", "Z"))
        assert stored["topics"][0]["id"] == http.tags(SUBJECTS[sent["source"]])[0]["id"]


def test_bad_records_are_named_and_kept_and_the_rest_go_on(http):
    before = http.settle()
    bad = [{"text": " "}, {"text": "a", "time": "0001-01-01"}, 7, {"text": "x" * (MAX_RECORD_BYTES + 1)}]
    receipt = http.add([{"text": "mast keel"}, *bad])
    assert receipt["accepted"] == 1
    for index, (refusal, cause) in enumerate(
        zip(receipt["rejected"], ["empty", "time", "object", "8 MiB"], strict=True), 1
    ):
        assert refusal["index"] == index
        assert cause in refusal["reason"]
    after = http.settle()
    assert (after["documents"] - before["documents"], after["rejected"] - before["rejected"]) == (1, 4)
    first = http.json("/v1/rejected", cursor=before["rejected"], limit=3)
    second = http.json("/v1/rejected", cursor=first["next"])
    assert [record["line"] for record in first["rejected"] + second["rejected"]] == [1, 2, 3, 4]
    assert second["next"] is None


@pytest.mark.parametrize("body", [b"", b"not json", b'[{"text": "mast"},\n{"text": "keel"}\n', b"\xff"])
def test_a_body_that_is_not_json_accepts_nothing(http, body):
    before = http.settle()
    reply = http.post("/v1/documents", content=body)
    assert (reply.status_code, reply.headers["content-type"]) == (400, "application/problem+json")
    assert http.settle() == before


@pytest.mark.parametrize("id", ["a/b/c", "ü ?#%&", "<script>", "ends/", "line\nbreak"])
def test_any_id_can_be_read_and_deleted(http, id):
    http.add({"id": id, "title": "rudder", "votes": [1, {"up": True}]})
    http.settle()
    path = f"/v1/documents/{quote(id)}"
    stored = http.json(path)
    assert (stored["id"], stored["metadata"]) == (id, {"votes": [1, {"up": True}]})
    assert abs(datetime.fromisoformat(stored["time"]) - datetime.now(UTC)).total_seconds() < 600
    assert http.delete(path).status_code == 202
    http.settle()
    assert "deleted" in http.get(path).json()["detail"]


def test_a_document_without_a_time_or_an_id_is_a_duplicate_the_second_time(http):
    before = http.settle()
    for _ in range(2):
        http.add({"text": "spinnaker, sent twice"})
    after = http.settle()
    assert (after["documents"] - before["documents"], after["duplicates"] - before["duplicates"]) == (1, 1)


def test_a_thread_rolls_its_posts_up_by_their_length(http):
    texts = [SUBJECTS["chess"], SUBJECTS["chess"], "flour, yeast, dough, oven", "the"]
    http.add([{"id": f"mixed-{at}", "thread": "forum/mixed", "text": text} for at, text in enumerate(texts)])
    http.settle()
    thread = http.json("/v1/threads/forum/mixed", limit=3)
    assert (thread["documents"], len(thread["posts"]), thread["next"]) == (4, 3, "3")
    assert [tag["id"] for tag in thread["topics"][:2]] == [
        http.tags(SUBJECTS[name])[0]["id"] for name in ("chess", "baking")
    ]
    assert thread["topics"][0]["weight"] == pytest.approx(24 / 28, abs=0.05)
    assert http.get("/v1/threads/nowhere").status_code == 404


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["id", "text", "texts", "time", "updated", "word_counts", "x"]), inner, max_size=4
        )
    ),
    max_leaves=8,
)


@settings(max_examples=150)
@given(st.sampled_from(["/v1/documents", "/v1/tag"]), JSON.map(lambda value: json.dumps(value).encode()) | st.binary())
def test_no_body_breaks_the_service(http, path, body):
    assert http.post(path, content=body).status_code in (200, 202, 400, 422)


def test_the_stream_went_on_after_the_fuzzing(http):
    status = http.settle()
    assert http.trend_total(interval="1y") == status["documents"]
