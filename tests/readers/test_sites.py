import json

import pytest

from tests.readers import samples
from tests.readers.samples import EPOCH, TIME, json_lines, outcome, put
from topicstream.document import MAX_RECORD_BYTES


def test_stack_exchange_answers_join_their_question(tmp_path):
    (question, answer, _), _ = outcome(put(tmp_path / "cars.stackexchange.com/Posts.xml", samples.stack_exchange()))
    assert (question["id"], question["title"], question["tags"]) == (
        "cars.stackexchange.com:1",
        "Why?",
        ["cars", "diy"],
    )
    assert (answer["thread"], answer["kind"]) == (question["id"], "answer")


@pytest.mark.parametrize(
    ("xml", "kept", "cause"),
    [
        ('<!DOCTYPE posts [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><posts><row Body="&b;"/></posts>', 0, "DOCTYPE"),
        ('<posts><row Body="good"/>' + "<a>" * 200, 1, "100 levels"),
        ('<posts><row Body="good"/>' + "".join(f"<n{n}/>" for n in range(11_000)), 1, "different names"),
        ('<posts><row Body="good"/><row Body="' + "x" * (4 * MAX_RECORD_BYTES), 1, "larger than 16 MiB"),
        ('<posts><row Body="good"/><row Body="a & b"/></posts>', 1, "broken"),
        ("<users><row Id='1'/></users>", 0, "Posts.xml"),
    ],
    ids=["entities", "depth", "names", "size", "broken", "another table"],
)
def test_xml_past_a_limit_is_refused_after_the_good_posts(tmp_path, xml, kept, cause):
    records, (reason,) = outcome(put(tmp_path / "Posts.xml", xml))
    assert len(records) == kept and cause in reason


def test_reddit_comments_join_their_submission_and_deleted_ones_are_reported(tmp_path):
    submission = {"id": "x", "created_utc": EPOCH, "title": "Why?", "selftext": "[removed]", "permalink": "/r/cars/x"}
    dump = json_lines([submission | {"edited": EPOCH + 60}]) + samples.reddit(["fine", "[deleted]"]) + b"{broken\n"
    (post, comment), rejected = outcome(put(tmp_path / "RS_2020-01", dump))
    assert (post["id"], post["text"], post["url"]) == ("reddit:t3_x", "", "https://www.reddit.com/r/cars/x")
    assert post["updated"] == "2020-01-31T12:01:00Z"
    assert (comment["id"], comment["thread"], comment["source"]) == ("reddit:t1_c0", post["id"], "cars")
    assert "deleted" in rejected[0] and "not valid JSON" in rejected[1]


def test_a_discourse_post_is_the_same_alone_in_its_topic_and_in_a_page(tmp_path):
    post = {"id": 2, "post_number": 2, "topic_id": 7, "created_at": TIME, "username": "ann", "cooked": "two"}
    put(tmp_path / "alone.json", json.dumps(post | {"reads": 5, "topic_title": "Renamed"}))
    put(tmp_path / "page.json", json.dumps({"latest_posts": [post]}))
    put(tmp_path / "topic.json", samples.discourse(["one", "two"]))
    (alone, in_page, first, in_topic), _ = outcome(tmp_path)
    assert alone == in_page == in_topic and (first["title"], first["thread"]) == ("Why?", "discourse:7")
