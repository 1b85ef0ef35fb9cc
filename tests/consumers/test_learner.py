import pytest

from tests.support.forum import HOCKEY, SUBJECTS, posts
from tests.support.streams import consuming, live_rows, send
from topicstream.errors import InputError
from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings
from topicstream.store.parcel import pack_deletions


def main_topics(stream):
    """The topics that each subject's posts were mainly tagged with."""
    found = {}
    for row in live_rows(stream, "source", "topics"):
        found.setdefault(row["source"], set()).add(row["topics"][0]["id"])
    return found


def assert_subjects_apart(found):
    assert sum(map(len, found.values())) == len(set().union(*found.values()))


@pytest.mark.parametrize("at_a_time", [200, 20])
def test_the_first_of_only_200_posts_get_good_tags(stream, at_a_time):
    with consuming(stream) as settle:
        send(stream, posts(1))
        settle()
        for first in range(1, 200, at_a_time):
            send(stream, posts(at_a_time, first=first))
            settle()
    assert_subjects_apart(found := main_topics(stream))
    assert set().union(*found.values()) <= set(stream.models.last.model.topic_ids_)


def test_each_document_is_learned_once_across_warm_up_restarts_and_repeats(stream):
    send(stream, posts(300) + posts(10))
    for first in (300, 600):
        with consuming(stream) as settle:
            send(stream, posts(300, first=first) + posts(50))
            settle()
    assert stream.models.load_for_learning().documents == 900


def test_repeats_and_deletions_leave_the_model_alone(stream):
    with consuming(stream) as settle:
        stream.log.append(pack_deletions(["early"]), patience=10)
        assert settle().model_version == 0
        send(stream, posts(100))
        version = settle().model_version
        send(stream, posts(100))
        stream.log.append(pack_deletions(["post/1"]), patience=10)
        assert settle().model_version == version


def test_a_subject_that_begins_late_gets_a_topic_under_a_new_id(stream):
    with consuming(stream, model=ModelSettings(topics=8)) as settle:
        send(stream, posts(8000, words=60))
        settle()
        before = set(stream.models.last.model.topic_ids_)
        for first in range(8000, 12_000, 1000):
            send(stream, posts(1000, first=first, subjects=SUBJECTS | HOCKEY, words=60))
            settle()
    model = stream.models.last.model
    hockey = model.tag([HOCKEY["hockey"]])[0]["topics"][0]["id"]
    assert hockey not in before
    assert ("born", hockey) in [(event.kind, event.topic) for event in model.events]
    assert {word.word for word in model.topic(hockey, 5).words} <= set(HOCKEY["hockey"].split())


@pytest.fixture
def saved(tmp_path):
    TopicModel(4).fit([post["text"] for post in posts(200)]).save(tmp_path / "saved.model")
    return tmp_path / "saved.model"


def test_a_frozen_model_tags_and_stays_as_it_is(stream, saved):
    with consuming(stream, model_file=saved, frozen=True) as settle:
        send(stream, posts(300))
        assert settle().model_version == 1
    assert_subjects_apart(main_topics(stream))
    assert (stream.models.load_for_learning().components_ == TopicModel.load(saved).components_).all()


def test_a_saved_model_is_carried_on_from_and_not_loaded_twice(stream, saved):
    for first in (0, 100):
        with consuming(stream, model_file=saved) as settle:
            send(stream, posts(100, first=first))
            settle()
    assert stream.models.load_for_learning().documents == 400


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"bucket": "1d"}, "--bucket is 1d"),
        ({"model": ModelSettings(topics=50), "chosen": {"topics"}}, "--topics is 50"),
        ({"model": ModelSettings(language="fr"), "chosen": {"language"}}, "--language is fr"),
    ],
)
def test_a_setting_that_contradicts_the_stream_is_named(stream, saved, settings, named):
    with consuming(stream) as settle:
        send(stream, posts(20))
        settle()
    with pytest.raises(InputError, match=named), consuming(stream, **settings):
        pass
    with pytest.raises(InputError, match="has a model already"), consuming(stream, model_file=saved):
        pass
