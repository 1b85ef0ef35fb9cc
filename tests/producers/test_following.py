import json
import signal
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers import samples
from tests.readers.samples import batch_of, json_lines, prose, put
from tests.support.servers import wait_until
from tests.support.service import COMMAND
from topicstream.document import Batch
from topicstream.errors import FormatError, InputError
from topicstream.producers.following import Follower
from topicstream.settings import ReadSettings, StoreSettings


def lines(*ids):
    return json_lines({"id": id, "text": f"post {id}"} for id in ids)


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def follower(folder, path, rest_seconds=0):
    return Follower([path], ReadSettings(), StoreSettings(data=folder / "data"), rest_seconds)


def news(folder, path, **options):
    """Each call is a new run, so every test also resumes."""
    batch = Batch.concat(list(follower(folder, path, **options).news()))
    assert not len(batch.rejected), batch.rejected["reason"]
    return "".join(sorted(batch.documents["id"].to_pylist()))


GROWING = {
    "a.jsonl": b"\xef\xbb\xbf" + lines("a", "b") + b"\n{broken\r\n" + lines("c"),
    "a.csv": 'Export\r\n\r\nID;Text\r\na;"two\r\n""lines"""\r\nb;a 5" pipe\r\nc;too;many\r\nd;café\r\n'.encode(),
    "RC_2020.jsonl": samples.reddit(),
    "a.mbox": samples.mbox(["one\n\nFrom here", "two", "three"]),
}


@pytest.mark.parametrize("name", GROWING)
@settings(max_examples=12)
@given(cuts=st.lists(st.integers(0, 100), max_size=6))
def test_a_file_written_in_any_pieces_gives_what_it_gives_whole(tmp_path_factory, name, cuts):
    folder, content = tmp_path_factory.mktemp("growing"), GROWING[name]
    path, batches = put(folder / name, b""), []
    for cut in [*sorted(cuts), 100]:
        append(path, content[path.stat().st_size : len(content) * cut // 100])
        batches += follower(folder, path, rest_seconds=1000).news()
    assert Batch.concat([*batches, *follower(folder, path).news()]) == batch_of(path)


def test_a_half_written_line_waits_however_long_it_rests(tmp_path, caplog):
    path = put(tmp_path / "a.jsonl", lines("a", "b")[:-5])
    assert [news(tmp_path, path), news(tmp_path, path)] == ["a", ""] and "a.jsonl:2: waiting" in caplog.text
    append(path, lines("b")[-5:-1])
    assert news(tmp_path, path) == "b"


@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize("copied", [False, True])
def test_rotation_loses_and_repeats_nothing(tmp_path, whole_folder, copied):
    path, old = put(tmp_path / "in" / "a.jsonl", lines("a")), tmp_path / "in" / "a.jsonl.1"
    followed = path.parent if whole_folder else path
    assert news(tmp_path, followed) == "a"
    append(path, lines("b"))
    put(old, path.read_bytes()) if copied else path.rename(old)
    put(path, lines("c", "d", "e"))  # longer than what was read, so that its size does not tell
    assert news(tmp_path, followed) == "bcde"
    append(old, lines("f"))  # the writer has not reopened its file yet
    assert news(tmp_path, followed) == "f"


def test_a_truncated_or_missing_file_starts_again_and_a_replaced_one_goes_on(tmp_path):
    path = put(tmp_path / "a.jsonl", lines("a", "b"))
    assert news(tmp_path, path) == "ab"
    assert news(tmp_path, put(path, lines("c"))) == "c"
    assert news(tmp_path, put(tmp_path / "draft", lines("c", "d")).replace(path)) == "d"
    path.unlink()
    assert news(tmp_path, path) == ""
    assert news(tmp_path, put(path, lines("e"))) == "e"


def test_new_files_of_other_formats_are_read_whole_once_at_rest(tmp_path):
    put(tmp_path / "data" / "redis.log", "the stream's own")
    assert news(tmp_path, tmp_path) == ""
    put(tmp_path / "a.xlsx", samples.workbook())
    put(tmp_path / "notes" / "n.txt", "a note")
    for page in (1, 2):
        put(tmp_path / "test.v1" / f"{page:08}.txt", prose(page))
    assert news(tmp_path, tmp_path, rest_seconds=1000) == ""
    assert [news(tmp_path, tmp_path), news(tmp_path, tmp_path)] == ["notes/n.txtp0p1p2test.v1", ""]


def test_a_batch_that_was_not_confirmed_comes_again(tmp_path):
    path = put(tmp_path / "a.jsonl", lines("a"))
    batches = follower(tmp_path, path).news()
    next(batches)
    batches.close()
    assert news(tmp_path, path) == "a"


def test_bad_input_and_bookmarks_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        follower(tmp_path, tmp_path / "a.jsonl")
    news(tmp_path, path := put(tmp_path / "a.jsonl", lines("a")))
    (stored,) = (tmp_path / "data" / ".following").iterdir()
    for content, cause in (('{"format": 2}', "format 2"), ("{", "damaged")):
        put(stored, content)
        with pytest.raises(FormatError, match=cause):
            follower(tmp_path, path)


def test_the_command_sends_until_it_is_stopped_and_then_resumes(tmp_path, on_redis, stream):
    path = put(tmp_path / "a.jsonl", b"")
    where = ["--data", on_redis.data, "--redis", on_redis.redis, "--stream", on_redis.stream]

    def send(*ids):
        before = stream.log.lag()
        with subprocess.Popen([*COMMAND, "produce", "--follow", "--json", path, *where], stdout=subprocess.PIPE) as run:
            try:
                append(path, lines(*ids))
                wait_until(lambda: stream.log.lag() > before, seconds=120)
            finally:
                run.send_signal(signal.SIGTERM)
            return json.loads(run.communicate()[0])["accepted"], run.returncode

    assert [send("a", "b"), send("c")] == [(2, 0), (1, 0)]
