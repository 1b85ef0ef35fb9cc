import pytest

from tests.support.forum import SUBJECTS, posts
from tests.support.servers import wait_until

SOURCES = {post["id"]: post["source"] for post in posts(1000)}


def whole(ask):
    return wait_until(lambda: (reply := ask())["complete"] and reply)["similar"]


def like(http, **params):
    return whole(lambda: http.json("/v1/similar", **params))


def like_text(http, text, params=None, **options):
    return whole(lambda: http.post("/v1/similar", params=params, json={"text": text, **options}).json())


@pytest.mark.parametrize("by", ["words", "topics"])
def test_a_document_and_a_text_find_their_subject(http, by):
    subject = SOURCES["post/7"]
    for matches in (
        like(http, document="post/7", by=by, limit=5),
        like_text(http, SUBJECTS[subject], {"by": by}, limit=5),
    ):
        assert [SOURCES[match["id"]] for match in matches] == [subject] * 5
        assert [match["score"] for match in matches] == sorted((match["score"] for match in matches), reverse=True)
        for match in matches:
            assert match["words"] and set(match["words"]) <= set(SUBJECTS[subject].split())
            stored = http.json(f"/v1/documents/{match['id']}")
            assert (match["title"], match["time"]) == (stored["title"], stored["time"])
    assert "post/7" not in [match["id"] for match in like(http, document="post/7", by=by, limit=1000)]


def test_a_pair_is_explained_in_full(http):
    best = like(http, document="post/7")[0]
    [pair] = like(http, document="post/7", other=best["id"])
    assert pair["score"] == best["score"] == pytest.approx(sum(pair["weights"]), abs=1e-4)
    [pair] = like(http, document="post/7", other=best["id"], by="topics")
    assert pair["score"] == pytest.approx(sum(topic["weight"] for topic in pair["topics"]), abs=1e-4)
    stranger = next(id for id, source in SOURCES.items() if source != SOURCES["post/7"])
    assert [(match["score"], match["words"]) for match in like(http, document="post/7", other=stranger)] == [(0, [])]


@pytest.mark.parametrize("by", ["words", "topics"])
def test_filters_choose_among_all_documents(http, by):
    text, period = " ".join(SUBJECTS.values()), {"from": "2020-01-02", "to": "2020-01-02T05:00"}
    chess = {f"post/{number}" for number in range(144, 174) if SOURCES[f"post/{number}"] == "chess"}
    assert {match["id"] for match in like_text(http, text, by=by, limit=99, source="chess", **period)} == chess
    threads = ["thread=chess/3", "thread=BAKING/3"]
    assert {SOURCES[match["id"]] for match in like_text(http, text, by=by, limit=99, where=threads)} == {
        "chess",
        "baking",
    }
    assert like_text(http, text, by=by, min_words=22) == []


def test_a_document_is_found_edited_and_deleted(http):
    post = {"id": "rare/1", "title": "Théorie des Quasars", "text": "quasars and pulsars", "author": "Bell"}
    http.add([post])
    http.settle()
    assert [match["id"] for match in like_text(http, "a quasar")] == ["rare/1"]
    assert like(http, title="theorie des quasars", other="rare/1")[0]["score"] == 1
    http.add([post | {"text": "magnetars", "updated": "2024-01-01"}])
    http.settle()
    assert like_text(http, "pulsar") == []
    assert [match["words"] for match in like_text(http, "magnetar", where=["author=bell"])] == [["magnetar"]]
    http.delete("/v1/documents/rare/1")
    http.settle()
    assert like_text(http, "magnetar") == []
    assert http.get("/v1/similar", params={"document": "rare/1"}).status_code == 404
    assert http.get("/v1/similar", params={"title": "quasars"}).status_code == 404


@pytest.mark.parametrize(
    ("params", "status", "cause"),
    [
        ({}, 400, "`document` or `title`"),
        ({"document": "nobody"}, 404, "no document"),
        ({"document": ""}, 404, "no document"),
        ({"title": "rotor"}, 400, "'post/"),
        ({"title": "?"}, 400, "no letter"),
        ({"document": "post/1", "limit": 1001}, 422, "limit"),
        ({"document": "post/1", "where": "author"}, 400, "NAME=VALUE"),
        ({"document": "post/1", "from": "soon"}, 400, "`from`"),
        ({"document": "post/1", "min_words": 9, "max_words": 3}, 400, "max_words"),
        ({"document": "post/1", "limt": 3}, 422, "limt"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(http, params, status, cause):
    reply = http.get("/v1/similar", params=params)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


@pytest.mark.parametrize("by", ["words", "topics"])
@pytest.mark.parametrize("text", ["", "the of and", "\x00", "zzzyzzy"])
def test_a_text_with_nothing_to_go_on_matches_nothing(http, text, by):
    assert like_text(http, text, by=by) == []
