"""What each release has stored opens, whole, in this one. A format's files are never made again.

Format 1 holds 1,500 made-up posts with an alert, a subscription, a label, a spam mark and entities. Post 0 is edited,
post 1 deleted and one record rejected. Ten more posts are still in the journal, and ten on the log.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.forum import SUBJECTS, posts
from tests.support.service import Server, run
from topicstream import TopicModel

each_format = pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda at: at.name)


def unpacked(stored, data):
    shutil.unpack_archive(stored / "data.tar.xz", data, filter="data")


def restored(stored, data):
    assert run("restore", stored / "backup.zip", "--data", data).returncode == 0


@each_format
@pytest.mark.parametrize("opened", [unpacked, restored])
def test_a_stream(stored, opened, tmp_path):
    opened(stored, data := tmp_path / "data")
    with Server(tmp_path / "log", "serve", "--data", data) as server:
        http, counters = server.http, ("documents", "duplicates", "replaced", "deleted", "rejected")
        assert [http.settle()[name] for name in counters] == [1519, 0, 1, 1, 1]
        assert http.trend_total() == 1519
        edited = http.json("/v1/documents/post/0")
        assert (edited["text"], edited["mentions"]) == ("Ford brake rotor", ["ford"])
        assert http.get("/v1/documents/post/1").status_code == 404
        assert len(http.json("/v1/rejected")["rejected"]) == len(http.json("/v1/subscriptions")["subscriptions"]) == 1
        assert any("takata" in alert["words"] for alert in http.json("/v1/alerts")["alerts"])
        assert http.tags(SUBJECTS["brakes"])[0]["label"] == "Brakes"
        assert http.post("/v1/tag", json={"texts": [SUBJECTS["chess"]]}).json()["results"][0]["spam"] > 0.9

        http.add([*posts(100), *posts(5, first=2000)])
        assert [http.settle()[name] for name in counters] == [1524, 100, 1, 1, 1]


@each_format
def test_a_model_file(stored):
    model = TopicModel.load(stored / "model")
    tags = [result["topics"][0] for result in model.tag(SUBJECTS.values())]
    assert (model.documents, tags[0]["label"], len({tag["id"] for tag in tags})) == (300, "Brakes", 4)
    model.partial_fit(posts(50, first=300))
    assert [result["topics"][0]["id"] for result in model.tag(SUBJECTS.values())] == [tag["id"] for tag in tags]
