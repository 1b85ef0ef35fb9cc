import gzip
import io
import json
import zipfile
from collections import Counter
from itertools import product
from urllib.parse import parse_qsl

import pytest

from tests.support.forum import SUBJECTS, posts
from tests.support.service import Server
from topicstream import subset


@pytest.fixture(scope="module")
def ids(http):
    return {subject: http.tags(words)[0]["id"] for subject, words in SUBJECTS.items()}


def upload(http, name, content):
    reply = http.post("/v1/files", params={"name": name}, content=content)
    assert reply.status_code == 202, reply.text
    return reply.json()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_the_galaxy_has_every_topic_in_a_place_of_its_own(http, ids):
    stars = http.json("/v1/galaxy")["topics"]
    assert {star["id"] for star in stars} == set(ids.values())
    assert len({(star["x"], star["y"]) for star in stars if 0 <= star["x"] <= 1 and 0 <= star["y"] <= 1}) == 4
    assert all(abs(star["trend"]) < 0.15 and not star["clear"] for star in stars)
    assert set(next(star["words"] for star in stars if star["id"] == ids["chess"])) < set(SUBJECTS["chess"].split())
    assert {star["trend"] for star in http.json("/v1/galaxy", interval="1y")["topics"]} == {None}


def test_distances_words_and_search(http, ids):
    own, *others = http.json(f"/v1/topics/{ids['chess']}/distances")["distances"]
    assert own == {"id": ids["chess"], "distance": 0}
    assert [other["distance"] > 0.9 for other in others] == [True] * 3
    words = http.json(f"/v1/topics/{ids['chess']}/words", relevance=1, limit=12)["words"]
    assert {word["word"] for word in words} == set(SUBJECTS["chess"].split())
    assert sum(word["weight"] for word in words) == pytest.approx(1, abs=0.02)
    (found,) = http.json("/v1/search/topics", word=" Rook's")["topics"]
    assert (found["id"], found["weight"]) == (ids["chess"], pytest.approx(1, abs=0.02))
    assert http.json("/v1/search/topics", word="zebra")["topics"] == []


def test_the_corpus_picks_an_interval_that_trends_take(http):
    corpus = http.json("/v1/corpus")
    assert (corpus["first"], corpus["last"]) == ("2020-01-01T00:00:00Z", "2020-01-07T22:00:00Z")
    trend = http.json("/v1/trends", interval=corpus["interval"])["buckets"]
    assert [(each["start"], each["documents"], each["tokens"]) for each in corpus["buckets"]] == [
        (each["start"], each["documents"], 21 * each["documents"]) for each in trend
    ]


def test_word_trends_and_sources_are_the_posts_own_counts(http, ids):
    rooks = Counter()
    for post in posts(1000):
        rooks[post["time"][:10]] += f"{post['title']} {post['text']}".count("rook")
    rook, zebra = http.json("/v1/word-trends", word=["Rook", "zebra"], interval="1d")["series"]
    assert {bucket["start"][:10]: bucket["count"] for bucket in rook["buckets"]} == rooks
    assert [bucket["count"] for bucket in zebra["buckets"]] == [0] * 7
    for subject, expected in (("chess", rooks.total()), ("baking", 0)):
        (series,) = http.json("/v1/word-trends", word="rook", topic=ids[subject], interval="1y")["series"]
        assert series["buckets"][0]["count"] == pytest.approx(expected, abs=5)
    first = http.json(f"/v1/topics/{ids['chess']}/sources")["sources"][0]
    chess = sum(post["source"] == "chess" for post in posts(1000))
    assert first == {"source": "chess", "count": pytest.approx(chess, abs=1), "share": pytest.approx(1, abs=0.01)}


def test_ranking_prefers_long_documents_that_have_every_topic(http, ids):
    chess, baking = SUBJECTS["chess"], SUBJECTS["baking"]
    texts = {"short": "rook pawn gambit", "long": f"{chess} " * 6, "both": f"{chess} {baking}"}
    http.add([{"id": id, "text": text} for id, text in texts.items()])
    http.settle()
    ranked = http.json("/v1/ranking", topic=ids["chess"], limit=100)["documents"]
    assert ranked[0]["id"] == "long"
    assert ranked[0]["excerpt"].startswith(chess) and ranked[0]["excerpt"].endswith("…")
    assert "short" not in [each["id"] for each in ranked]
    (best,) = http.json("/v1/ranking", topic=[ids["chess"], ids["baking"]], limit=1)["documents"]
    assert (best["id"], best["weights"]) == ("both", pytest.approx([0.5, 0.5], abs=0.05))
    for tag in http.json("/v1/explanations/both")["topics"]:
        words = chess if tag["id"] == ids["chess"] else baking
        assert len({word["word"] for word in tag["words"]} & set(words.split())) == 5


def test_an_uploaded_book_is_one_document_with_passages_and_no_excerpt(http, ids):
    book = f"{SUBJECTS['sailing']}\n" * 500 + f"{SUBJECTS['brakes']}\n" * 100
    assert upload(http, "C:\\books\\sea.txt", book)["accepted"] == 1
    http.settle()
    volume = http.json("/v1/documents/sea.txt")
    assert [volume["passages"][at]["topics"][0]["id"] for at in (0, -1)] == [ids["sailing"], ids["brakes"]]
    first, second = http.json("/v1/ranking", topic=ids["sailing"], limit=2)["documents"]
    assert (first["id"], first["excerpt"], first["weights"]) == ("sea.txt", None, pytest.approx([5 / 6], abs=0.02))
    assert second["id"].startswith("post/")
    explained = http.json("/v1/explanations/sea.txt")["topics"]
    assert [(tag["id"], len(tag["words"])) for tag in explained] == [(tag["id"], 5) for tag in volume["topics"]]


def test_a_file_is_read_as_from_disk_and_its_bad_lines_are_named(http):
    table = "\ufeffID;Text;Date\r\nup1;keel;03/04/2020\r\nup2;;\r\nup3;mast;25/04/2020\r\n"
    receipt = upload(http, "Posts.CSV.gz", gzip.compress(table.encode()))
    assert (receipt["accepted"], [each["index"] for each in receipt["rejected"]]) == (2, [3])
    http.settle()
    assert http.json("/v1/documents/up1")["time"] == "2020-04-03T00:00:00Z"
    assert http.json("/v1/rejected")["rejected"][-1]["origin"] == "Posts.CSV.gz"


def test_an_upload_reads_no_other_file(http, tmp_path):
    secret = tmp_path / "abc.secret1.txt"
    secret.write_text("rook gambit")
    (tmp_path / "abc.secret1.mets.xml").write_text("<mets OBJID='leaked'/>")
    climb = "../" * 12 + str(tmp_path)[1:]
    workset = json.dumps(
        {"@id": "w", "gathers": [str(secret), f"{climb}/{secret.name}", "pyproject.toml", "docs", "."]}
    )
    for name, content in {"set.json": workset, "set.zip": zipped({"set.json": workset})}.items():
        receipt = upload(http, name, content)
        assert (receipt["accepted"], receipt["rejections"]) == (0, 5)
        assert "upload the volumes" in receipt["rejected"][0]["reason"]
    pages = zipped({f"{climb}/abc.secret1.zip": zipped({"00000001.txt": "keel mast"})})
    assert upload(http, "pages.zip", pages) == {"accepted": 1, "rejected": [], "rejections": 0}
    assert upload(http, str(secret), "keel")["accepted"] == 1
    http.settle()
    assert (http.json(f"/v1/documents/{secret.name}")["text"], secret.read_text()) == ("keel", "rook gambit")


def test_an_uploaded_subset_opens_no_file_of_the_server(http, tmp_path):
    (tmp_path / "diary.txt").write_text("rook gambit")
    subset(tmp_path / "diary.txt", where=["id~diary"], out=(workset := tmp_path / "a.workset"))
    reply = http.post("/v1/files", params={"name": workset.name}, content=workset.read_bytes())
    assert (reply.status_code, "reads no other file" in reply.text) == (400, True)


def test_a_query_on_a_route_that_takes_none_is_refused(http):
    assert http.delete("/v1/documents/post/5?dry_run=true").status_code == 422
    assert http.post("/v1/tag?explain=true", json={"texts": ["rook"]}).status_code == 422


@pytest.mark.parametrize("name", ["", "..", "a/", "a\0.csv", "é" * 101])
def test_a_bad_file_name_is_refused(http, name):
    assert "`name`" in http.post("/v1/files", params={"name": name}, content="keel").json()["detail"]


def test_places_and_lineage_outlast_a_merger(http, ids):
    before = {star["id"]: (star["x"], star["y"]) for star in http.json("/v1/galaxy")["topics"]}
    assert http.post(f"/v1/topics/{ids['brakes']}/merge", json={"into": ids["sailing"]}).status_code == 200
    del before[ids["brakes"]]
    assert {star["id"]: (star["x"], star["y"]) for star in http.json("/v1/galaxy")["topics"]} == before
    lineage = http.json(f"/v1/topics/{ids['sailing']}/lineage")
    assert {each["id"]: each["status"] for each in lineage["topics"]} == {
        ids["brakes"]: "merged",
        ids["sailing"]: "live",
    }
    assert [event["kind"] for event in lineage["events"]] == ["born", "born", "merged"]
    sources = http.json(f"/v1/topics/{ids['brakes']}/sources", limit=2)["sources"]
    assert {each["source"] for each in sources} == {"brakes", "sailing"}


ODD = [
    "",
    " ",
    "0",
    "1",
    "-1",
    "1e9",
    "9" * 30,
    "nan",
    "é\0",
    "a b",
    "1d",
    "999y",
    "0001-01-01",
    "9999-12-31T23:59:59Z",
]
ROUTES = ["galaxy", "corpus", "ranking?topic=0", "word-trends?word=rook", "search/topics?word=a", "trends", "anomalies"]
ROUTES += ["trends/movers", "entities", "topics/0/words", "topics/0/sources"]
NAMES = ["topic", "word", "from", "to", "source", "interval", "entity", "limit", "relevance", "cursor"]


@pytest.mark.parametrize("route", ROUTES)
def test_no_parameter_breaks_a_route(http, route):
    path, _, needed = f"/v1/{route}".partition("?")
    taken = {
        each["name"] for each in http.json("/openapi.json")["paths"][path.replace("0", "{id}")]["get"]["parameters"]
    }
    for name, value in product(sorted(taken & set(NAMES)), ODD):
        reply = http.get(path, params=dict(parse_qsl(needed)) | {name: value})
        assert reply.status_code == 200 or 400 <= reply.json()["status"] < 500, (name, value)


def test_an_empty_stream_and_an_undated_one_have_answers_too(tmp_path):
    with Server(tmp_path / "log", "serve", "--data", tmp_path / "data", "--topics", 2) as server:
        http = server.http
        assert [http.get(f"/v1/{route}").status_code for route in ROUTES] == [
            404 if "0" in it else 200 for it in ROUTES
        ]
        assert (http.json("/v1/galaxy")["topics"], http.json("/v1/corpus")["first"]) == ([], None)
        upload(http, "posts.csv", "text\n" + "\n".join(SUBJECTS.values()))
        http.settle()
        assert {http.get(f"/v1/{route}").status_code for route in ROUTES} == {200}
        assert {star["trend"] for star in http.json("/v1/galaxy")["topics"]} == {None}
        assert http.json("/v1/corpus")["undated"] == {"documents": 4, "tokens": 48}
