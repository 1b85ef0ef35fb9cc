"""The function and the command, from files to files."""

import csv
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy.io import mmread
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score

from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.servers import wait_until
from tests.support.streams import consuming, send
from topicstream.analysis.cluster import cluster, grouping, limits, saving
from topicstream.analysis.cluster.report.projection import embedded, scaled
from topicstream.cli import main
from topicstream.errors import InputError
from topicstream.readers.paths import read_batches
from topicstream.settings import ReadSettings
from topicstream.store.parcel import pack

BY_SUBJECT = sorted([subject] for subject in SUBJECTS)


def sources(result):
    return sorted(list(each.labels) for each in result.clusters)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, value in attributes if not value.startswith("#")}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("options", [{"bootstrap": 5}, {"method": "kmeans", "clusters": 4}, {"method": "dbscan"}])
def test_each_method_finds_the_subjects_and_their_words(forum, options, tmp_path):
    result = cluster(forum, label="source", out=tmp_path / "report.html", **options)
    assert sources(result) == BY_SUBJECT
    assert [each.size for each in result.clusters] == sorted(np.bincount(result.labels)[1:], reverse=True)
    assert result.silhouette == pytest.approx(silhouette_score(result.matrix, result.labels, metric="cosine"))
    page = Page(tmp_path / "report.html")
    for each in result.clusters:
        assert set(each.words) == set(SUBJECTS[next(iter(each.labels))].split())
        assert ", ".join(each.words) in page.text and ", ".join(each.words) in str(result)
    assert page.tags.count("circle") > 140 and "Dendrogram" in page.text


def test_kmeans_says_that_its_silhouette_is_of_a_sample(forum, monkeypatch):
    monkeypatch.setattr(grouping, "SILHOUETTE_TEXTS", 50)
    result = cluster(forum, method="kmeans", clusters=4)
    rows = np.flatnonzero(~np.isnan(result.silhouettes))
    assert len(rows) == result.summary()["silhouette_sample"] == 50 and "random sample of 50 texts" in str(result)
    assert result.silhouette == pytest.approx(
        silhouette_score(result.matrix[rows], result.labels[rows], metric="cosine")
    )
    assert result.distances is None and result.table()["cluster"].null_count == 0


def test_every_record_is_accounted_for(tmp_path):
    extra = [{"id": "short", "text": "brake"}, {"id": "empty", "text": "of the"}, {"id": "bad"}, posts(1)[0]]
    result = cluster(write_lines(tmp_path / "a.jsonl", posts(12) + extra), min_words=2, bootstrap=0)
    assert result.summary()["left_out"] == {"rejected": 1, "repeated": 1, "short": 1, "no_terms": 1}
    assert result.table().to_pylist()[0] == {
        "id": "empty",
        "name": "empty",
        "title": None,
        "words": 2,
        "cluster": None,
        "silhouette": None,
    }


def test_the_files_hold_the_matrices_and_trees(books, tmp_path, monkeypatch):
    result = cluster(books, bootstrap=10, out=tmp_path)
    for name, columns, values in (
        ("matrix.csv", result.features, result.matrix.toarray()),
        ("distances.csv", result.ids, squareform(result.distances)),
    ):
        header, *rows = rows_of(tmp_path / name)
        assert header[1:] == columns and [row[0] for row in rows] == result.ids
        assert (np.array([row[1:] for row in rows], float) == values).all()
    assert re.search(
        r"\('(ames|bell)-chess.txt','(ames|bell)-chess.txt'\)100", (tmp_path / "consensus.nwk").read_text()
    )
    assert (tmp_path / "tree.nwk").read_text() == result.newick()

    monkeypatch.setattr(saving, "CSV_TEXTS", 5)
    (tmp_path / "notes.txt").write_text("mine")
    cluster(books, method="kmeans", stop={"flour"}).write(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        *("report.html", "report.html.manifest.json", "summary.json", "clusters.csv", "notes.txt"),
        *("matrix.mtx", "rows.csv", "columns.csv", "distances.npy"),
    }
    written = mmread(tmp_path / "matrix.mtx", spmatrix=False).toarray()
    np.testing.assert_allclose(np.load(tmp_path / "distances.npy"), pdist(written, "cosine"))


def test_users_text_stays_text(texts_file, tmp_path):
    titles = ["</title></svg><script>alert(1)</script>", '=HYPERLINK("x")', "it's\x1b[2J (a,b);", '"><img src=x>']
    path = texts_file("=sum -x", "=sum -y", "@cat +dog", "@cat +dogs", title=titles, id=["=1", "b", "c", "d"])
    result = cluster(path, features="characters", label="title", bootstrap=3, out=tmp_path / "out")
    page = Page(tmp_path / "out/report.html")
    assert not {"script", "img", "link"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert titles[0] in page.text and not re.search(r"https?:|url\(|@import", page.text)
    assert "it''s [2J (a,b);'" in result.newick() and "\x1b" not in str(result)
    for name in ("clusters.csv", "matrix.csv", "distances.csv"):
        cells = [cell for row in rows_of(tmp_path / "out" / name) for cell in row]
        assert "'=1" in cells and not [cell for cell in cells if re.match(r"\s*([=+@]|-\D)", cell)]


@pytest.mark.parametrize("method", ["hierarchical", "kmeans", "dbscan"])
@pytest.mark.parametrize("texts", [("brake", "brake"), ("brake", "flour"), ("brake", "brake", "brake", "flour")])
def test_the_smallest_jobs(texts_file, tmp_path, method, texts):
    options = {"hierarchical": {"bootstrap": 2}, "kmeans": {}, "dbscan": {"neighbours": 2}}[method]
    result = cluster(texts_file(*texts), method=method, out=tmp_path / "out", **options)
    assert len(result.table()) == len(texts) and not re.search(
        r"\b(nan|inf)", (tmp_path / "out/report.html").read_text()
    )


def test_maps_keep_distances_and_neighbours(counts):
    flat = np.random.default_rng(0).normal(size=(12, 2))
    np.testing.assert_allclose(pdist(scaled(squareform(pdist(flat)))), pdist(flat))
    square = squareform(pdist(counts.toarray(), "cosine"))
    by_scaling, by_neighbours = (trustworthiness(square, at(square), metric="precomputed") for at in (scaled, embedded))
    assert by_neighbours > max(by_scaling, 0.9)


def test_too_many_texts_are_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAIRED_TEXTS", 100)
    path, said = write_lines(tmp_path / "a.jsonl", [{"text": f"brake {n}"} for n in range(80_000)]), []
    with pytest.raises(InputError, match=r"more than 100 texts.*--method kmeans without --metric delta"):
        cluster(path, metric="delta", on_progress=said.append)
    assert not said


def test_too_many_books_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAIRED_TEXTS", 2)
    for name in "abc":
        (tmp_path / f"{name}.json.bz2").write_text("unreadable")
    with pytest.raises(InputError, match="--method kmeans"):
        cluster(tmp_path, method="dbscan")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "manhattan"}, "choose from braycurtis"),
        ({"method": "kmeans", "metric": "delta"}, "take --method hierarchical"),
        ({"method": "kmeans", "bootstrap": 10}, "--bootstrap applies only to --method hierarchical"),
        ({"method": "dbscan", "radius": float("nan")}, "above 0"),
        ({"features": "style", "top": 5}, "--top applies only"),
        ({"features": "topics"}, "needs a --model"),
        ({"clusters": 141}, "more than the 140 texts"),
        ({"clusters": 2.5}, "whole number"),
        ({"ngram": "3-1"}, "a range such as"),
        ({"ngram": 0}, "a range such as"),
        ({"segment_size": 5, "milestone": "x"}, "give one of them"),
        ({"milestone": "CHAPTER"}, "cuts no text"),
        ({"milestone": "/(/"}, "not a pattern"),
        ({"milestone": "/x*/"}, "matches empty text"),
        ({"metric": "mahalanobis", "ngram": 2}, "give --top 139"),
        ({"segment_size": 1, "bootstrap": 1000}, "up to 1,581 segments"),
        ({"label": "colour"}, "they have id, source"),
        ({"keep": ["unicorn"]}, "needs two texts"),
        ({"min_words": 1000}, "needs two texts"),
        ({"stop": "missing.txt"}, "cannot be read"),
        ({"out": "tree.nwk"}, "name a folder"),
        ({"language": "xx"}, "Unknown language"),
    ],
)
def test_refusals_name_a_remedy(forum, options, message):
    with pytest.raises(InputError, match=message):
        cluster(forum, **options)


def test_a_data_folder(stream, on_redis, books):
    with consuming(stream) as settle:
        send(stream, posts(140))
        settle()
        wait_until(lambda: list(on_redis.archive.glob("documents/*.parquet")))
        for options in ({"ngram": "1-2"}, {"features": "topics", "redis": on_redis.redis}):
            assert sources(cluster(on_redis.data, clusters=4, label="source", bootstrap=0, **options)) == BY_SUBJECT
        for batch in read_batches([books / "ames-chess.txt"], ReadSettings()):
            stream.log.append(pack(batch), patience=10)
        settle()
        wait_until(lambda: "ames-chess.txt" in cluster(on_redis.data, bootstrap=0).ids)
    with pytest.raises(InputError, match=r"--segment-count needs .* only the word counts of ames-chess\.txt"):
        cluster(on_redis.data, segment_count=2)
    with pytest.raises(InputError, match=r"no function words of volumes such as ames-chess\.txt"):
        cluster(on_redis.data, metric="delta")


def test_the_command(forum, tmp_path, monkeypatch, capfd):
    arguments = [
        forum,
        "--json",
        "--linkage",
        "average",
        "--bootstrap",
        0,
        "--id-prefix",
        "f/",
        "--out",
        tmp_path / "a.csv",
    ]
    monkeypatch.setattr(sys, "argv", ["topicstream", "cluster", *map(str, arguments)])
    with pytest.raises(SystemExit, match="0"):
        main()
    printed, expected = (
        json.loads(capfd.readouterr().out),
        cluster(forum, linkage="average", id_prefix="f/", bootstrap=0),
    )
    assert printed == expected.summary() | {"members": expected.table().to_pylist()}
    assert len(rows_of(tmp_path / "a.csv")) == 141


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--bootstrap 8 --ngram 1-2", "--method kmeans", "--method dbscan --metric delta"])
def test_files_are_the_same_for_any_order_and_threads(tmp_path, options):
    for threads, records in ((1, posts(400)), (3, posts(400)[::-1])):
        (folder := tmp_path / str(threads)).mkdir()
        write_lines(folder / "posts.jsonl", records)
        limited = dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"), str(threads))
        command = [sys.executable, "-m", "topicstream", "cluster", "posts.jsonl", "--out", "out", *options.split()]
        subprocess.run(command, cwd=folder, env=os.environ | limited, check=True, capture_output=True)
    for path in (tmp_path / "1/out").iterdir():
        assert "manifest" in path.name or path.read_bytes() == (tmp_path / "3/out" / path.name).read_bytes(), path.name
