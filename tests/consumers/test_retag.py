import pytest

from tests.support.forum import posts
from tests.support.servers import wait_until
from tests.support.service import archived
from tests.support.streams import consuming, live_rows, send
from topicstream.consumers.retagger import Retagger
from topicstream.errors import UnavailableError
from topicstream.service.upkeep import retag
from topicstream.store.requests import ask_for_retag


@pytest.fixture
def aged(stream):
    """Four segments, each tagged by another version of a model that is no longer young."""
    with consuming(stream) as settle:
        send(stream, posts(4000, words=150))
        for first in (4000, 4100, 4200):
            settle()
            send(stream, [*posts(100, first=first), {"word_counts": {"mast": 2, "keel": 1, f"x{first}": 1}}])
        settle()
    assert len(versions(stream)) > 1
    return stream


def versions(stream):
    return {row["model_version"] for row in live_rows(stream, "model_version")}


def test_retag_gives_every_document_the_tags_of_todays_model(aged, on_redis):
    head = retag(on_redis, lambda *_: None)
    assert versions(aged) == {head.model_version}
    rows = live_rows(aged, "title", "text", "topics")[-150:]
    texts = [f"{row['title']}\n\n{row['text']}" if row["text"] else "keel, mast, mast" for row in rows]
    fresh = aged.models.last.model.tag(texts)
    assert [[tag["id"] for tag in row["topics"]] for row in rows] == [[tag["id"] for tag in r["topics"]] for r in fresh]
    assert archived(on_redis.data, "select count(*) from tags", on_redis.stream) == [(4303,)]
    assert not list(aged.archive.folder.glob("*/*.staged"))


def test_a_retag_cut_short_shows_nothing_and_resumes_with_the_same_model(aged, monkeypatch):
    before, version, written = live_rows(aged, "topics", "model_version"), aged.state.head().model_version, []
    write_tags = Retagger._write_tags

    def counted(self, segment, pinned):
        if len(written) == 2 and interrupted:
            raise UnavailableError("cut short")
        written.append(segment.name)
        return write_tags(self, segment, pinned)

    monkeypatch.setattr(Retagger, "_write_tags", counted)
    interrupted = True
    with consuming(aged) as settle:
        ask_for_retag(aged.state)
        wait_until(lambda: len(written) == 2)
        send(aged, posts(100, first=5000))
        wait_until(lambda: aged.state.head().model_version > version)
        assert live_rows(aged, "topics", "model_version")[: len(before)] == before
        interrupted = False
        settle()
    assert len(written) == len(set(written))
    assert {row["model_version"] for row in live_rows(aged, "model_version")[: len(before)]} == {version}
