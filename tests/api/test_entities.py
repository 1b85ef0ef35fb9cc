import pytest

from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.service import Server, run

TABLE = "id,name,parent,aliases\nford,Ford,,\nford/f-150,F-150,ford,\n"


def test_entities_are_linked_counted_replaced_and_applied_again(tmp_path):
    documents = posts(400)
    mentioning = [post for post in documents if post["source"] == "brakes"][:20]
    for post in mentioning:
        post["text"] += " on my F150, and my Tacoma"
    (table := tmp_path / "entities.csv").write_text(TABLE)
    arguments = [
        "serve",
        write_lines(tmp_path / "posts.jsonl", documents),
        "--data",
        tmp_path,
        "--topics",
        4,
        "--entities",
        table,
    ]
    with Server(tmp_path / "log", *arguments) as server:
        http = server.http
        http.add({"id": "own", "text": SUBJECTS["chess"], "entities": ["Ford", "Bobby Fischer"]})
        http.settle()
        brakes, chess = (http.tags(SUBJECTS[subject])[0]["id"] for subject in ("brakes", "chess"))
        assert http.json(f"/v1/documents/{mentioning[0]['id']}")["mentions"] == ["ford", "ford/f-150"]
        assert [(each["id"], each["count"]) for each in http.json("/v1/entities")["entities"]] == [
            ("ford", 21),
            ("ford/f-150", 20),
            ("Bobby Fischer", 1),
        ]
        assert [each["id"] for each in http.json("/v1/entities", topic=chess)["entities"]] == ["Bobby Fischer", "ford"]
        assert [topic["id"] for topic in http.json("/v1/entities/Ford")["topics"]] == [brakes, chess]
        assert http.trend_total("count", entity="f 150") == 20
        assert http.trend_total("count", entity="ford", topic=brakes) == pytest.approx(20, abs=0.5)

        assert "line 2" in http.put("/v1/entities", content="id,name,parent\na,A,nobody\n").json()["detail"]
        assert http.put("/v1/entities", content="name\nTacoma\n").json() == {"entities": 1}
        assert http.trend_total("count", entity="Tacoma") == 0
        assert run("retag", "--data", tmp_path).returncode == 0
        assert [http.trend_total("count", entity=name) for name in ("Tacoma", "ford/f-150")] == [20, 0]
        assert http.get("/v1/entities/nobody").status_code == 404
    with Server(tmp_path / "log", *arguments) as server:
        assert server.http.json("/v1/entities/tacoma")["count"] == 20
