import json
import re
import stat

import pytest

from tests.support.service import Server, run
from topicstream.api import shapes, trends
from topicstream.api.guard import MAX_BODY_BYTES


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "forum.example"}, 403),
        ({"Origin": "http://forum.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
    ],
)
def test_without_a_token_another_sites_page_gets_nothing(http, headers, status):
    assert http.post("/v1/tag", json={"texts": []}, headers=headers).status_code == status


def test_the_services_own_page_may_call_it(http):
    assert http.get("/v1/status", headers={"Origin": str(http.base_url).rstrip("/")}).status_code == 200


def test_limits(http):
    megabytes = (b" " * 2**20 for _ in range(MAX_BODY_BYTES // 2**20 + 1))
    assert http.post("/v1/documents", content=megabytes).status_code == 413
    assert http.post("/v1/documents", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert http.post("/v1/documents", json=[0] * 200_001).status_code == 413
    assert "10000" in http.post("/v1/tag", json={"texts": [""] * 10_001}).json()["detail"]


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/v1/status", shapes.Status),
        ("/v1/topics", shapes.TopicList),
        ("/v1/events", shapes.EventList),
        ("/v1/trends", trends.Trend),
        ("/v1/rejected", shapes.RejectedList),
        ("/v1/documents/post/1", shapes.Document),
        ("/v1/threads/chess/0", shapes.Thread),
        ("/readyz", shapes.Health),
    ],
)
def test_replies_are_as_openapi_describes_them(http, path, shape):
    assert shape.__name__ in http.json("/openapi.json")["components"]["schemas"]
    reply = http.get(path)
    assert shape.model_validate_json(reply.content, strict=True, extra="forbid")


def test_each_token_allows_its_own_and_json_logs_stay_json(tmp_path):
    file = tmp_path / "token"
    options = ["--token-file", file, "--write-token", "w", "--read-token", "r", "--log-format", "json"]
    with Server(tmp_path / "log", "api", "--data", tmp_path, *options) as server:
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        requests = [
            ("GET", "/healthz"),
            ("GET", "/metrics"),
            ("DELETE", "/v1/documents/1"),
            ("GET", "/v1/subscriptions"),
        ]
        expected = {
            "wrong": [200, 401, 401, 401],
            "r": [200, 200, 403, 403],
            "w": [200, 200, 202, 403],
            file.read_text().strip(): [200, 200, 202, 200],
        }
        for token, statuses in expected.items():
            headers = {"Authorization": f"Bearer {token}"}
            assert [server.http.request(*request, headers=headers).status_code for request in requests] == statuses
        assert server.http.get("/v1/access", headers={"Authorization": "Bearer w"}).json() == {"scope": "write"}
        assert server.http.get("/v1/status").status_code == 401
        assert server.terminate() == 0
        assert {json.loads(line)["level"] for line in server.output.splitlines()} == {"info"}


def test_read_only_refuses_every_route_that_changes_anything(tmp_path):
    with Server(tmp_path / "log", "api", "--data", tmp_path, "--read-only") as server:
        paths = server.http.json("/openapi.json")["paths"]
        posted = [(method, path) for path, methods in paths.items() for method in methods if method != "get"]
        allowed = {path for method, path in posted if server.http.request(method, path).status_code != 403}
        assert allowed == {"/v1/tag", "/v1/similar", "/v1/subscriptions/preview"}


def test_the_docs_page_loads_nothing_from_elsewhere(http):
    files = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs").text)
    assert len(files) == 3
    assert all(file.startswith("/") and http.get(file).status_code == 200 for file in files)


def test_no_start_beyond_loopback_without_a_token(tmp_path):
    result = run("serve", "--data", tmp_path, "--host", "0.0.0.0")
    assert result.returncode == 1
    assert "--token" in result.stderr
