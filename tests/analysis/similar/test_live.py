import json
from contextlib import contextmanager
from threading import Event

import pytest

from tests.support.forum import SUBJECTS, posts
from tests.support.servers import wait_until
from tests.support.streams import READING, consuming, live_rows, send
from topicstream.analysis.similar import similar
from topicstream.analysis.similar.live import builder, pace, search
from topicstream.analysis.similar.live.builder import next_rebuild
from topicstream.analysis.similar.live.index import LiveIndex
from topicstream.analysis.similar.live.shard import write_shard
from topicstream.analysis.similar.live.shelf import Entry, Listing, Shelf
from topicstream.analysis.similar.question import Question
from topicstream.errors import FormatError
from topicstream.readers.paths import read_batches
from topicstream.store.parcel import pack, pack_deletions
from topicstream.store.requests import ask_for_retag

SECRET = {"id": "secret/1", "title": "Zanzibar", "text": "zanzibar mast keel"}


@contextmanager
def indexing(stream):
    stop = Event()
    index = LiveIndex(stream, stop)
    try:
        yield index
    finally:
        stop.set()
        index.thread.join()


def model_of(stream):
    return stream.models.current(stream.state.head()).model


def ask(index, stream, text, **question):
    return index.like_text(text, Question(**question), model_of(stream))


def whole(index, stream, text, **question):
    return wait_until(lambda: (answer := ask(index, stream, text, **question)).complete and answer).similar


def ids(matches):
    return [match["id"] for match in matches]


def folder_of(stream):
    return stream.settings.data / "index" / stream.settings.stream


def on_disk(stream, word):
    try:
        return any(word in path.read_bytes() for path in folder_of(stream).rglob("*.arrow"))
    except FileNotFoundError:
        return True


@pytest.fixture
def settle(stream):
    send(stream, [*posts(300), SECRET])
    with consuming(stream) as settle:
        settle()
        yield settle


def test_many_shards_give_the_exact_answer_and_a_volume_is_one_document(stream, settle, tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "_READ_ROWS", 76)
    monkeypatch.setattr(builder, "SHARD_CELLS", 1000)
    monkeypatch.setattr(search, "CANDIDATES", 20)
    (book := tmp_path / "book.txt").write_text("\n".join(post["text"] for post in posts(600)))
    [batch] = read_batches([book], READING)
    assert len(batch.documents) > 3
    stream.log.append(pack(batch), patience=10)
    settle()
    everything, volume = " ".join(SUBJECTS.values()), batch.documents["id"][0].as_py()
    with indexing(stream) as index:
        assert not folder_of(stream).exists()
        assert ids(whole(index, stream, everything, limit=1000)).count(volume) == 1
        assert len(ask(index, stream, everything, limit=1000).similar) == 302
        for id in ("post/1", "post/2", volume):
            live = index.like_document(id, Question(), model_of(stream)).similar
            exact = similar(stream.settings.data, document=id, redis=stream.settings.redis)
            assert [match["score"] for match in live] == pytest.approx([match["score"] for match in exact], abs=1e-5)
    assert len(list(folder_of(stream).glob("*/"))) >= 4


@pytest.mark.parametrize("edited", [False, True])
def test_what_is_gone_is_never_returned_and_leaves_the_files_unasked(stream, settle, monkeypatch, edited):
    with indexing(stream) as index:
        assert ids(whole(index, stream, "zanzibar")) == ["secret/1"]
    assert on_disk(stream, b"Zanzibar")
    if edited:
        send(stream, [{"id": "secret/1", "text": "mast", "updated": "2024"}])
    else:
        stream.log.append(pack_deletions(["secret/1"]), patience=10)
    settle()
    assert ask(index, stream, "zanzibar").similar == []  # though nothing has updated the shards
    with indexing(stream):
        wait_until(lambda: not on_disk(stream, b"Zanzibar"))


def test_a_second_index_shares_the_shards_and_takes_over(stream, settle):
    with indexing(stream) as first:
        whole(first, stream, "mast")
        shards = set(folder_of(stream).glob("*/"))
        second = LiveIndex(stream, stop := Event())
        assert ask(second, stream, "mast") == ask(first, stream, "mast")
    try:
        send(stream, [{"id": "new", "text": "quasar"}])
        settle()
        assert ids(whole(second, stream, "quasars")) == ["new"]
        assert shards < set(folder_of(stream).glob("*/"))
    finally:
        stop.set()
        second.thread.join()


def test_an_index_that_is_behind_says_so(stream, settle):
    with indexing(stream) as index:
        whole(index, stream, "mast")
    send(stream, [{"id": "new", "text": "zanzibar"}])
    settle()
    answer = index.like_document("new", Question(), model_of(stream))
    assert (ids(answer.similar), answer.pending, answer.complete) == (["secret/1"], 1, False)


def test_damage_is_repaired_and_a_newer_format_is_refused(stream, settle):
    with indexing(stream) as index:
        before = whole(index, stream, "mast keel")
    next(folder_of(stream).glob("*/profiles.arrow")).unlink()
    with indexing(stream) as index:
        assert whole(index, stream, "mast keel") == before
    (folder_of(stream) / "index.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(FormatError, match="Upgrade"):
        ask(index, stream, "mast")


def test_a_retag_reaches_the_index(stream, settle):
    with indexing(stream) as index:
        send(stream, [{"id": "first", "text": "quasar pulsar"}])
        settle()
        whole(index, stream, "mast")
        old_tags = live_rows(stream, "topics")[301]["topics"]
        send(stream, posts(200, first=1000, subjects={"stars": "quasar pulsar nebula comet"}))
        settle()
        ask_for_retag(stream.state)
        settle()
        assert live_rows(stream, "topics")[301]["topics"] != old_tags
        matches = whole(index, stream, "quasar pulsar", by="topics", limit=1000)
        assert {match["id"]: match["score"] for match in matches}["first"] == pytest.approx(1, abs=1e-5)


def test_a_trickle_leaves_few_shards_and_is_seldom_rewritten():
    entries, rewritten, cells = [], 0, builder.SHARD_CELLS // 1000
    for at in range(5000):
        entries.append(Entry(str(at), at, at + 1, 1, cells, 0))
        while run := next_rebuild(Listing(entries=tuple(entries)), 0):
            size = sum(entry.documents for entry in entries[run])
            entries[run] = [Entry(str(at), entries[run][0].start, entries[run][-1].end, size, size * cells, 0)]
            rewritten += size
    assert len(entries) < 20
    assert rewritten < 10 * 5000


def test_indexing_rests_only_while_documents_pour_in(stream, settle, monkeypatch):
    monkeypatch.setattr(pace, "BUSY_ROWS_A_SECOND", 0)
    rests = []
    monkeypatch.setattr(stop := Event(), "wait", lambda seconds: rests.append(seconds) or True)
    pacing = pace.Pace(stream.state, stop)
    pacing.give_way()
    assert not rests
    send(stream, posts(5, first=500))
    settle()
    pacing.give_way()
    assert rests


def test_an_edit_that_arrives_during_a_rebuild_is_indexed_and_erased(stream, settle, monkeypatch):
    folder_of(stream).mkdir(parents=True)
    shelf = Shelf(folder_of(stream), "identity")
    building = builder.Builder(stream, shelf, Event())
    building.step()
    stream.log.append(pack_deletions(["post/1"]), patience=10)
    settle()

    def after_reading(*arguments):
        monkeypatch.setattr(builder, "write_shard", write_shard)
        send(stream, [{"id": "secret/1", "text": "mast", "updated": "2024"}])
        settle()
        return write_shard(*arguments)

    monkeypatch.setattr(builder, "write_shard", after_reading)
    monkeypatch.setattr(builder, "_APPEND_SECONDS", 0)
    monkeypatch.setattr(builder, "_TIDY_REST", 0)
    building.step()
    assert [entry.documents for entry in shelf.current()[0].entries] == [300, 1]
    assert on_disk(stream, b"Zanzibar")
    building.step()
    assert not on_disk(stream, b"Zanzibar")
