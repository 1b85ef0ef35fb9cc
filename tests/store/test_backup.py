import json
import zipfile
from dataclasses import replace
from threading import Event, Thread

import pytest

from tests.support.forum import posts
from tests.support.service import run
from tests.support.streams import consuming, live_rows, send
from topicstream.errors import FormatError, InputError
from topicstream.settings import StoreSettings
from topicstream.store import backup as backups
from topicstream.store.backup import restore_backup, write_backup
from topicstream.store.keyspace import lasting_names, read_keys, write_keys
from topicstream.store.parcel import pack_deletions
from topicstream.store.stream import open_stream

EDIT = posts(1)[0] | {"text": "rook gambit", "updated": "2024-01-01"}


@pytest.fixture
def saved(stream, tmp_path):
    with consuming(stream) as settle:
        send(stream, [*posts(100), {"text": ""}])
        settle()
        send(stream, [EDIT])
        stream.log.append(pack_deletions(["post/1"]), patience=10)
        settle()
    send(stream, posts(10, first=100))  # accepted, and still on the log
    write_backup(stream, file := tmp_path / "backup.zip")
    return file


def test_a_restored_stream_is_the_same_and_carries_on(stream, on_redis, saved, tmp_path):
    where = ["--data", on_redis.data, "--redis", on_redis.redis, "--stream", on_redis.stream]
    assert run("backup", "--out", saved, *where).stdout.startswith("99 documents")
    assert saved.stat().st_mode & 0o077 == 0
    assert json.loads(run("restore", saved, "--data", tmp_path / "new", "--json").stdout) == {"documents": 99}
    with open_stream(StoreSettings(data=tmp_path / "new")) as restored:
        assert live_rows(restored, "id", "text", "topics") == live_rows(stream, "id", "text", "topics")
        with consuming(restored) as settle:
            send(restored, [*posts(100), EDIT])
            head = settle()
        assert (head.documents, head.duplicates, head.replaced, head.deleted, head.rejected) == (109, 101, 1, 1, 1)
        assert restored.models.load_for_learning().documents == head.rows


def test_backups_taken_during_an_ingest_are_whole(stream, on_redis, tmp_path):
    enough, sent = Event(), []

    def ingest():
        while not enough.wait(0.07):
            send(stream, posts(20, first=len(sent) * 20))
            stream.log.append(pack_deletions([f"post/{len(sent)}"]), patience=10)
            sent.append(20)

    with consuming(stream):
        (sender := Thread(target=ingest)).start()
        accepted = []
        for number in range(5):
            enough.wait(0.3)
            accepted.append(len(sent))
            write_backup(stream, tmp_path / f"{number}.zip")
        enough.set()
        sender.join()
    for number, rounds in enumerate(accepted):
        restore_backup(tmp_path / f"{number}.zip", settings := replace(on_redis, stream=f"{on_redis.stream}-{number}"))
        with open_stream(settings) as restored, consuming(restored) as settle:
            head, ids = settle(), [row["id"] for row in live_rows(restored, "id")]
        assert len(ids) == head.documents >= 19 * rounds
        assert ids == [f"post/{at}" for at in range(head.deleted, head.deleted + len(ids))]


def test_every_kind_of_key_comes_back(stream, on_redis):
    commands = [
        ("SET", "a"),
        ("HSET", "f", b"\xff"),
        ("SADD", 1),
        ("RPUSH", 2, 1),
        ("ZADD", 1.5, "m"),
        ("XADD", "7-0", "f", "v"),
    ]
    for command, *arguments in commands:
        stream.state.call(command, stream.state.prefix + command, *arguments)
    keys = read_keys(stream.state, {command for command, *_ in commands})
    with open_stream(replace(on_redis, stream=on_redis.stream + "-copy")) as copy:
        write_keys(copy.state, keys)
        assert read_keys(copy.state, lasting_names(copy.state) - {"about"}) == keys
    assert len(keys) == len(commands)


def test_a_restore_replaces_nothing(stream, on_redis, saved):
    with pytest.raises(InputError, match="exists already"):
        restore_backup(saved, on_redis)
    assert len(live_rows(stream, "id")) == 99


def test_an_interrupted_restore_is_not_served_and_can_be_repeated(on_redis, saved, monkeypatch):
    settings = replace(on_redis, stream=on_redis.stream + "-new")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(backups, "write_marker", lambda *_: 1 / 0)
        restore_backup(saved, settings)
    with pytest.raises(InputError, match="not finished"), open_stream(settings):
        pass
    assert restore_backup(saved, settings).ids == 100


def test_a_damaged_or_newer_backup_is_refused(on_redis, saved, tmp_path):
    settings = replace(on_redis, stream=on_redis.stream + "-new")
    (cut := tmp_path / "cut.zip").write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(FormatError, match="damaged"):
        restore_backup(cut, settings)
    with zipfile.ZipFile(newer := tmp_path / "newer.zip", "w") as file:
        file.writestr("backup.json", '{"format": 2}')
    with pytest.raises(FormatError, match="format 2"):
        restore_backup(newer, settings)
