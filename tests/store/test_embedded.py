import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.servers import wait_until
from topicstream.errors import TopicstreamError
from topicstream.store.embedded import embedded_server, try_lock
from topicstream.store.state import State


def ask(url, *command):
    with closing(State(url, "test")) as state:
        return state.patiently(lambda: state.call(*command), 30)


@pytest.mark.parametrize("folder", ["with space, 'quotes' and 100%", "long" * 40], ids=["odd", "long"])
def test_data_outlives_the_server_and_no_port_is_open(tmp_path, folder):
    with embedded_server(tmp_path / folder) as url:
        ask(url, "SET", "key", "value")
        assert ask(url, "INFO")["tcp_port"] == 0
    with embedded_server(tmp_path / folder) as url:
        assert ask(url, "GET", "key") == b"value"


def test_the_packaged_server_and_the_one_on_path_read_each_others_data(tmp_path, monkeypatch):
    with embedded_server(tmp_path) as url:
        ask(url, "SET", "first", 1)
    with monkeypatch.context() as patched:
        patched.setattr("shutil.which", lambda _: None)
        with embedded_server(tmp_path) as url:
            assert ask(url, "INFO")["server_name"] == "valkey"
            ask(url, "SET", "second", 2)
            ask(url, "BGREWRITEAOF")
            wait_until(lambda: not ask(url, "INFO")["aof_rewrite_in_progress"])
    with embedded_server(tmp_path) as url:
        assert ask(url, "MGET", "first", "second") == [b"1", b"2"]


def test_a_killed_server_comes_back(tmp_path):
    with embedded_server(tmp_path) as url:
        ask(url, "SET", "key", "value")
        os.kill(pid := ask(url, "INFO")["process_id"], signal.SIGKILL)
        wait_until(lambda: ask(url, "INFO")["process_id"] != pid)
        assert ask(url, "GET", "key") == b"value"


def test_users_of_one_folder_share_one_server_and_hand_it_over(tmp_path):
    first = embedded_server(tmp_path)
    pid = ask(first.__enter__(), "INFO")["process_id"]
    with embedded_server(tmp_path) as url:
        assert ask(url, "INFO")["process_id"] == pid
        first.__exit__(None, None, None)
        assert ask(url, "INFO")["process_id"] != pid


def test_kill_9_of_its_owner_leaves_no_orphan(tmp_path):
    program = (
        "import pathlib, sys; from topicstream.store.embedded import embedded_server\n"
        "with embedded_server(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], **pipes) as owner:
        owner.stdout.readline()
        with (tmp_path / "redis/lock").open("ab") as lock:
            assert not try_lock(lock)
            owner.kill()
            wait_until(lambda: try_lock(lock))  # the server holds it for as long as it lives


def test_a_server_that_cannot_start_points_to_its_log(tmp_path):
    (tmp_path / "redis/appendonlydir").mkdir(parents=True)
    (tmp_path / "redis/appendonlydir/appendonly.aof.manifest").write_text("nonsense\n")
    with pytest.raises(TopicstreamError, match=r"server\.log"), embedded_server(tmp_path):
        pass
