import json
import os
import signal
import socket
import subprocess

import pytest

from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.servers import RedisServer, free_port, wait_until
from tests.support.service import Consumer, Server, archived, run


def test_serve_learns_first_so_the_order_of_a_file_does_not_matter(tmp_path):
    results = []
    for name, records in {"time": posts(600), "subject": sorted(posts(600), key=lambda post: post["source"])}.items():
        file = write_lines(tmp_path / f"{name}.jsonl", records)
        with Server(tmp_path / "log", "serve", file, "--data", tmp_path / name, "--topics", 4) as server:
            server.http.settle()
            results.append([server.http.json(path)["topics"] for path in ("/v1/topics", "/v1/documents/post/0")])
            wait_until(lambda: f"Open {server.http.base_url}" in server.output)
            assert "600 accepted, 0 rejected" in server.output
            assert results[-1][0][0]["words"][0]["word"] in server.output
    assert results[0] == results[1]


def test_a_restart_keeps_everything_and_the_same_file_undoes_nothing(tmp_path):
    file, data = write_lines(tmp_path / "posts.jsonl", posts(300)), tmp_path / "data"
    with Server(tmp_path / "log", "serve", file, "--data", data, "--topics", 4, "--bucket", "1d") as server:
        server.http.settle()
        server.http.add({"id": "post/1", "text": "rook gambit", "updated": "2024-01-01"})
        server.http.delete("/v1/documents/post/2")
        before = server.http.settle()
        trend = server.http.json("/v1/trends", topic=server.http.tags("rook")[0]["id"])
        assert "Another `topicstream serve`" in run("serve", "--data", data, "--port", 0).stderr
        assert server.terminate() == 0
    with Server(tmp_path / "log", "serve", file, "--data", data) as server:
        assert server.http.settle() == before | {"duplicates": 300}
        assert server.http.json("/v1/trends", topic=server.http.tags("rook")[0]["id"]) == trend
        assert server.http.json("/v1/documents/post/1")["text"] == "rook gambit"
        assert server.http.get("/v1/documents/post/2").status_code == 404
        assert json.loads(run("retag", "--data", data, "--json").stdout)["documents"] == 299
    assert archived(data, "select count(*), count(distinct id) from documents") == [(299, 299)]


def test_a_restart_neither_keeps_text_nor_learns_unless_told_to(tmp_path):
    file, seen = write_lines(tmp_path / "posts.jsonl", posts(100)), []
    for number, options in enumerate([[file, "--frozen", "--no-keep-text"], [], ["--no-frozen", "--keep-text"]]):
        with Server(tmp_path / "log", "serve", "--data", tmp_path / "data", *options) as server:
            server.http.settle()
            server.http.add({"id": f"new/{number}", "text": "rook gambit"})
            seen.append(
                (server.http.settle()["model_version"], server.http.json(f"/v1/documents/new/{number}")["text"])
            )
    assert seen == [(1, None), (1, None), (2, "rook gambit")]


@pytest.mark.parametrize("victim", ["serve", "api"])
def test_serve_and_its_api_end_together(tmp_path, victim):
    with Server(tmp_path / "log", "serve", "--data", tmp_path) as server:
        api = int(subprocess.check_output(["pgrep", "-P", str(server.process.pid), "-f", "api_process"]))
        os.kill(api if victim == "api" else server.process.pid, signal.SIGKILL)
        assert server.process.wait(30) == (1 if victim == "api" else -signal.SIGKILL)
        assert ("The API's process was killed" in server.output) == (victim == "api")

        def port_is_free():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", server.http.base_url.port))

        wait_until(port_is_free)


def test_the_roles_apart_with_settings_from_the_environment(tmp_path, on_either_log):
    variables = {f"TOPICSTREAM_{name.upper()}": str(value) for name, value in vars(on_either_log).items() if value}
    options = {"env": os.environ | variables}
    lines = "".join(json.dumps(post) + "\n" for post in posts(200)) + "{broken\n"
    produced = run("produce", "-", input=lines, **options)
    assert (produced.returncode, produced.stdout) == (0, "200 accepted, 1 rejected\n")
    assert "stdin:201" in produced.stderr
    with Server(tmp_path / "api.log", "api", **options) as api:
        waiting = api.http.json("/v1/status")
        assert waiting["lag"] > 0
        assert not waiting["idle"]
        assert api.http.tags("rook") == []
        with Consumer(tmp_path / "consumer.log", "--topics", 4, **options) as consumer:
            status = api.http.settle()
            assert consumer.terminate() == 0
        assert (status["documents"], status["rejected"]) == (200, 1)
        assert len({api.http.tags(words)[0]["id"] for words in SUBJECTS.values()}) == 4


def test_serve_follows_standard_input(tmp_path):
    with (
        Server(tmp_path / "log", "serve", "-", "--data", tmp_path, stdin=subprocess.PIPE) as server,
        server.process.stdin as pipe,
    ):
        pipe.write(json.dumps(posts(1)[0]).encode() + b"\n")
        pipe.flush()
        wait_until(lambda: server.http.get("/v1/documents/post/0").status_code == 200)
        assert not server.http.json("/v1/status")["idle"]


def test_tagging_goes_on_while_redis_is_down_and_the_rest_resumes(tmp_path):
    with (
        RedisServer(tmp_path / "redis") as redis,
        Server(tmp_path / "log", "serve", "--data", tmp_path, "--redis", redis.url, "--topics", 4) as server,
    ):
        server.http.add(posts(100))
        server.http.settle()
        tags = server.http.tags("rook")
        redis.kill()
        assert server.http.tags("rook") == tags
        refused = server.http.post("/v1/documents", json=posts(1, first=100))
        assert (refused.status_code, server.http.get("/readyz").status_code) == (503, 503)
        assert f"Redis at 127.0.0.1:{redis.port}" in refused.json()["detail"]
        redis.start().wait_until_ready()
        server.http.add(posts(1, first=100))
        assert server.http.settle()["documents"] == 101


def test_the_demo_serves_dated_paragraphs(tmp_path):
    with Server(tmp_path / "log", "demo", "--data", tmp_path) as server:
        status = server.http.settle(240)
        wait_until(lambda: "Open http" in server.output)
        years = [bucket["start"][:4] for bucket in server.http.json("/v1/trends")["buckets"]]
        assert (years[0], status["rejected"]) == ("1790", 0)
        assert len(years) > 200
        assert server.http.tags("tariff duties on imports")[0]["id"] != server.http.tags("navy ships")[0]["id"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "missing.jsonl"], "missing.jsonl does not exist"),
        (["produce", "missing.jsonl"], "missing.jsonl does not exist"),
        (["serve", "--bucket", "hourly"], "'hourly' is not an interval"),
        (["consume", "--frozen"], "--model FILE"),
        (["consume", "--kafka-topic", "posts"], "needs --kafka"),
        (["api", "--redis", "localhost"], "redis://"),
        (["api", "--stream", "../other"], "--stream"),
        (["retag"], "There is no stream"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, cause):
    result = run(*arguments, cwd=tmp_path, env=os.environ | {"TOPICSTREAM_PORT": "0"})
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("serve", "--data", tmp_path, "--port", taken.getsockname()[1]).stderr


def test_an_unreachable_broker_is_named(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    result = run("produce", write_lines(tmp_path / "posts.jsonl", posts(1)), "--kafka", address)
    assert result.returncode == 1
    assert f"Cannot connect to Kafka at {address}" in result.stderr
