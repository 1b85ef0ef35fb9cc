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


def test_a_token_guards_all_but_the_probes(tmp_path):
    file = tmp_path / "token"
    with Server(tmp_path / "log", "api", "--data", tmp_path, "--token-file", file) as server:
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        tokens = {"": 401, "Bearer wrong": 401, f"Bearer {file.read_text().strip()}": 200}
        for header, status in tokens.items():
            assert server.http.get("/v1/status", headers={"Authorization": header}).status_code == status
        assert server.http.get("/healthz").status_code == 200


def test_no_start_beyond_loopback_without_a_token(tmp_path):
    result = run("serve", "--data", tmp_path, "--host", "0.0.0.0")
    assert result.returncode == 1
    assert "--token" in result.stderr
