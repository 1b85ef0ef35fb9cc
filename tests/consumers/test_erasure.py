from datetime import UTC, datetime, timedelta

from tests.support.forum import posts
from tests.support.servers import wait_until
from tests.support.streams import consuming, live_rows, send, stored_values
from topicstream.consumers import erasure, retention
from topicstream.consumers.pacing import Allowance
from topicstream.consumers.retagger import Retagger
from topicstream.settings import StoreSettings
from topicstream.store.parcel import pack_deletions
from topicstream.store.requests import ask_for_retag
from topicstream.store.stream import open_stream


def test_a_rejected_record_goes_with_its_id(stream):
    with consuming(stream) as settle:
        send(stream, [*posts(20), {"id": "post/1", "text": "zanzibar"}, {"id": "post/2", "text": "timbuktu"}])
        settle()
        stream.log.append(pack_deletions(["post/1"]), patience=10)
        assert settle().rejected == 2
    assert ("zanzibar" in stored_values(stream), "timbuktu" in stored_values(stream)) == (False, True)


def test_an_overdue_erasure_waits_neither_for_the_allowance_nor_for_a_retag(stream, monkeypatch):
    with consuming(stream) as settle:
        send(stream, [*posts(50), {"id": "a", "text": "brake zanzibar"}])
        settle()
    monkeypatch.setattr(Allowance, "left", False)
    with consuming(stream, frozen=True) as settle:
        stream.log.append(pack_deletions(["a"]), patience=10)
        wait_until(lambda: stream.state.head().unerased)
        with monkeypatch.context() as stuck:
            stuck.setattr(Retagger, "advance", lambda _, __, retag: retag)
            ask_for_retag(stream.state)
            wait_until(lambda: stream.archive.manifest(stream.state.head()).retag)
            monkeypatch.setattr(erasure, "OVERDUE_SECONDS", 0)
            wait_until(lambda: not stream.state.head().unerased)
        head = settle()
    assert "zanzibar" not in stored_values(stream)
    assert [row["model_version"] for row in live_rows(stream, "model_version")] == [head.model_version] * 50


def test_deleted_text_leaves_the_embedded_servers_files(tmp_path):
    def files():
        return b"".join(path.read_bytes() for path in tmp_path.glob("redis/appendonlydir/*"))

    with open_stream(StoreSettings(data=tmp_path)) as stream, consuming(stream) as settle:
        send(stream, [*posts(50), {"id": "a", "text": "my home is in Zanzibar Town"}])
        settle()
        assert b"Zanzibar Town" in files()
        stream.log.append(pack_deletions(["a"]), patience=10)
        wait_until(lambda: stream.state.fields("about").get("scrubbed"))
    assert b"Zanzibar Town" not in files()


def test_retention_deletes_what_is_too_old_and_keeps_the_undated(stream, monkeypatch):
    monkeypatch.setattr(retention, "LOOK_SECONDS", 0.05)
    now = datetime.now(UTC)
    ages = {"fresh": timedelta(days=29), "expiring": timedelta(days=30, seconds=-3)}
    recent = [{"id": id, "text": "rotor", "time": (now - age).isoformat()} for id, age in ages.items()]
    moved = posts(1)[0] | {"time": now.isoformat(), "updated": now.isoformat()}
    with consuming(stream) as settle:
        send(stream, [*posts(40), *recent, {"id": "undated", "text": "keel"}])
        settle()
    send(stream, [moved])
    with consuming(stream) as settle:
        settle()
    with consuming(stream, retention="30d") as settle:
        wait_until(lambda: stream.state.head().deleted == 40)
        assert settle().duplicates == 0
    assert [row["id"] for row in live_rows(stream, "id")] == ["fresh", "undated", "post/0"]
