from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.forum import SUBJECTS


def topic_of(http, subject):
    return http.tags(SUBJECTS[subject])[0]["id"]


def test_each_subject_is_a_topic(http):
    topics = http.json("/v1/topics")["topics"]
    assert sum(topic["share"] for topic in topics) == pytest.approx(1, abs=1e-4)
    by_id = {topic["id"]: {word["word"] for word in topic["words"]} for topic in topics}
    for subject, words in SUBJECTS.items():
        assert by_id[topic_of(http, subject)] <= set(words.split())


def test_tagging_is_repeatable_read_only_and_never_a_guess(http):
    before, texts = http.settle(), ["Brake ROTOR and a pawn", "xyzzy", "", "the of"]
    first, second = (http.post("/v1/tag", json={"texts": texts * count}).json() for count in (1, 1000))
    assert first["results"] * 1000 == second["results"]
    assert first["model_version"] == before["model_version"]
    assert [bool(result["topics"]) for result in first["results"]] == [True, False, False, False]
    assert all(result["reason"] for result in first["results"][1:])
    assert http.settle() == before


def test_a_tag_is_explained_by_its_words(http):
    (result,) = http.post("/v1/tag", json={"texts": ["rook pawn gambit, flour yeast dough"], "explain": True}).json()[
        "results"
    ]
    words = {tag["id"]: {word["word"] for word in tag["words"]} for tag in result["topics"]}
    assert words[topic_of(http, "chess")] == {"rook", "pawn", "gambit"}


def test_a_label_shows_everywhere_and_can_be_taken_back(http):
    document = http.json("/v1/documents/post/0")
    id, automatic = document["topics"][0]["id"], document["topics"][0]["label"]
    assert http.patch(f"/v1/topics/{id}", json={"label": "<b>Mine</b>"}).json()["label"] == "<b>Mine</b>"
    assert http.json("/v1/documents/post/0")["topics"][0]["label"] == "<b>Mine</b>"
    assert http.tags(document["text"])[0]["label"] == "<b>Mine</b>"
    assert http.patch(f"/v1/topics/{id}", json={"label": " "}).status_code == 400
    assert http.patch(f"/v1/topics/{id}", json={"label": None}).json()["label"] == automatic


def test_a_merged_id_redirects_with_its_tags_and_its_trend(http):
    old, new = topic_of(http, "chess"), topic_of(http, "baking")
    together = http.trend_total("count", topic=old) + http.trend_total("count", topic=new)
    assert http.post(f"/v1/topics/{old}/merge", json={"into": new}).json()["id"] == new
    assert old not in [topic["id"] for topic in http.json("/v1/topics")["topics"]]
    assert http.json(f"/v1/topics/{old}")["id"] == topic_of(http, "chess") == new
    assert http.json("/v1/threads/chess/0")["topics"][0]["id"] == new
    assert http.trend_total("count", topic=old) == pytest.approx(together)
    last = http.json("/v1/events")["events"][-1]
    assert (last["kind"], last["topic"], last["related"]) == ("merged", old, new)
    assert http.json("/v1/events", cursor=last["number"])["events"] == []
    assert http.post(f"/v1/topics/{old}/merge", json={"into": new}).status_code == 409


def test_an_unknown_topic_is_not_found(http):
    replies = [
        http.get("/v1/topics/999"),
        http.get("/v1/trends?topic=999"),
        http.patch("/v1/topics/999", json={"label": "x"}),
        http.post("/v1/topics/999/merge", json={"into": 0}),
    ]
    assert [reply.status_code for reply in replies] == [404] * 4


def test_requests_that_arrive_together_each_get_their_own_tags(http):
    requests = [{"texts": [words] * count} for words in SUBJECTS.values() for count in range(4)] * 10

    def ask(body):
        return http.post("/v1/tag", json=body).json()

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, requests)) == list(map(ask, requests))
