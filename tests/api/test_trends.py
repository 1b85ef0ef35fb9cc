import random
from collections import Counter

import pytest

from tests.support.forum import SUBJECTS, posts


def test_counts_by_event_time(http):
    days = Counter(post["time"][:10] for post in posts(1000))
    chess = Counter(post["time"][:10] for post in posts(1000) if post["source"] == "chess")
    by_source = http.json("/v1/trends", source="chess", interval="1d")["buckets"]
    assert {bucket["start"][:10]: (bucket["documents"], bucket["count"]) for bucket in by_source} == {
        day: (days[day], chess[day]) for day in days
    }
    by_topic = http.json("/v1/trends", topic=http.tags(SUBJECTS["chess"])[0]["id"], interval="1d")["buckets"]
    assert [bucket["share"] for bucket in by_topic] == pytest.approx([chess[day] / days[day] for day in days], abs=0.01)


def test_the_topics_counts_add_up_to_the_documents(http):
    ids = [topic["id"] for topic in http.json("/v1/topics")["topics"]]
    assert sum(http.trend_total("count", topic=id) for id in ids) == pytest.approx(1000, abs=0.01)


def test_a_range_gives_whole_buckets_in_pages(http):
    asked = {"interval": "1d", "from": "2020-01-02T12:00:00Z", "to": "2020-01-05", "limit": 2}
    first = http.json("/v1/trends", **asked)
    second = http.json("/v1/trends", **asked, cursor=first["next"])
    found = [(bucket["start"], bucket["documents"]) for bucket in first["buckets"] + second["buckets"]]
    assert found == [(f"2020-01-0{day}T00:00:00Z", 144) for day in (2, 3, 4)]
    assert second["next"] is None


def test_the_open_bucket_is_partial_and_far_dates_disturb_nothing(http):
    http.add([{"text": "keel", "time": "1450-03-02"}, {"text": "keel"}, {"text": "keel", "time": "2099-01-01"}])
    http.settle()
    buckets = http.json("/v1/trends", interval="1y")["buckets"]
    assert [(bucket["documents"], bucket["partial"]) for bucket in buckets] == [
        (1, False),
        (1000, False),
        (1, True),
        (1, True),
    ]
    assert buckets[0]["start"] == "1450-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("interval=5m", "1h"),
        ("interval=soon", "1mo"),
        ("from=never", "`from`"),
        ("topics=1", "topics"),
        ("topic=x", "topic"),
    ],
)
def test_a_bad_question_names_its_fault(http, query, cause):
    reply = http.get(f"/v1/trends?{query}")
    assert reply.status_code in (400, 422)
    assert reply.headers["content-type"] == "application/problem+json"
    assert cause in reply.json()["detail"]


def test_spam_is_scored_everywhere_and_can_be_left_out(http):
    spam, asked = http.tags(SUBJECTS["baking"])[0]["id"], {"from": "2020-01-01", "to": "2020-02-01"}
    baking = [post for post in posts(1000) if post["source"] == "baking"]

    def scores():
        (tagged,) = http.post("/v1/tag", json={"texts": [baking[0]["text"]]}).json()["results"]
        stored = [http.json(f"/v1/documents/{baking[0]['id']}"), http.json(f"/v1/threads/{baking[0]['thread']}")]
        return [round(each["spam"]) for each in (tagged, *stored)]

    assert http.patch(f"/v1/topics/{spam}", json={"spam": True}).json()["spam"]
    assert scores() == [1, 1, 1]
    assert (http.trend_total(**asked), http.trend_total(**asked, spam="exclude")) == (1000, 1000 - len(baking))
    http.patch(f"/v1/topics/{spam}", json={"spam": False})
    assert scores() == [0, 0, 0]


def test_movers_are_by_share_and_not_by_growth(http):
    assert http.json("/v1/trends/movers", to="2020-02-01") == {"rising": [], "falling": []}
    http.add(posts(400, first=1000, subjects={"chess": SUBJECTS["chess"]}))
    http.settle()
    movers = http.json("/v1/trends/movers", interval="1d")
    assert [mover["id"] for mover in movers["rising"]] == [http.tags(SUBJECTS["chess"])[0]["id"]]
    assert len(movers["falling"]) == 3


def test_anomalies_allow_for_length(http):
    rng = random.Random(0)
    nonsense = ["".join(rng.choices("bcdfgaeiou", k=7)) for _ in range(230)]
    http.add([{"id": "long", "text": " ".join(nonsense[:20])}, *({"title": word} for word in nonsense[30:])])
    http.settle()
    worst, second = http.json("/v1/anomalies", limit=2)["anomalies"]
    assert worst["id"] == "long"
    assert worst["score"] > 2 * second["score"]
    assert "long" not in [each["id"] for each in http.json("/v1/anomalies", to="2021-01-01")["anomalies"]]
