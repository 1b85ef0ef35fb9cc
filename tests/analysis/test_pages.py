import csv
import json
import sys
from collections import Counter

import pytest

from tests.readers.samples import features, packed, printed_pages, prose, put
from topicstream.analysis.pages import pages
from topicstream.cli import main
from topicstream.errors import InputError

TYPES, TEXTS = zip(*printed_pages(), ("other", ""), strict=True)


@pytest.fixture
def volumes(tmp_path):
    for number, language in enumerate(["eng", "eng", "fre"]):
        put(tmp_path / "in" / f"{number}.json.bz2", packed(features(TEXTS, id=f"test.v{number}", language=language)))
    return tmp_path / "in"


def leaves(branch):
    return [leaf for inner in branch.branches for leaf in leaves(inner)] or [(branch.edge, branch.character)]


def test_clusters_position_and_dendrogram_find_what_was_planted(volumes):
    report = pages(volumes, clusters=5)
    assert report.types == Counter(TYPES * 3)
    assert all(list(cluster.types) == ["prose"] for cluster in report.clusters if "prose" in cluster.types)
    assert set(report.clusters[0].starts) == set("toaw")
    (verse,) = (cluster for cluster in report.clusters if "poetry" in cluster.types)
    assert (verse.pages, verse.starts, verse.ends, verse.typical[0]["page"]) == (3, ["A"], [","], 11)
    assert report.pages["cluster"].null_count == 3  # the blank ones
    telling = {(each.edge, each.character): each for each in report.position}
    assert telling["start", "T"].peak == 1 and telling["start", "T"].explained > telling["start", "A"].explained
    halves = [set(leaves(branch)) for branch in report.dendrogram.branches]
    assert any({("start", "t"), ("end", "e")} <= half and ("end", "1") not in half for half in halves)


def test_the_file_has_each_pages_counts_whatever_the_order_of_the_input(volumes, tmp_path):
    pages(volumes, out=tmp_path / "a.csv")
    put(tmp_path / "older.json.bz2", packed(features([prose()], id="test.v0", created=20150101)))
    (volumes / "0.json.bz2").rename(volumes / "9.json.bz2")
    pages([tmp_path / "older.json.bz2", volumes], out=tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    first = next(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (first["volume"], json.loads(first["line_starts"])) == ("test.v0", {"T": 1, "L": 1, "1": 1})
    assert (tmp_path / "a.csv.manifest.json").exists()


def test_a_language_and_types_narrow_the_pages(volumes):
    report = pages(volumes, language="fr", page_types="poetry")
    assert report.pages.select(["volume", "page", "cluster"]).to_pylist() == [
        {"volume": "test.v2", "page": 11, "cluster": 0}
    ]
    with pytest.raises(InputError, match="no volume in that language"):
        pages(volumes, language="de")


@pytest.mark.parametrize("types", ["Poetry, index", ["poetry", "index"]])
def test_page_types_are_a_list_or_a_string_and_volumes_may_be_a_path(volumes, tmp_path, types):
    assert pages(volumes, page_types=types, volumes=volumes, out=tmp_path / "a.csv").pages.num_rows == 6
    with pytest.raises(InputError, match="--page-types verse is not"):
        pages(volumes, page_types="prose,verse")


def test_volumes_with_no_margins_are_named_but_not_clustered(tmp_path):
    put(tmp_path / "a.json.bz2", packed(features([prose()], without=["beginCharCounts", "endCharCount"])))
    put(tmp_path / "b.json.bz2", packed(features([], id="test.empty")))
    report = pages(tmp_path)
    assert (report.types["prose"], report.clusters, report.position, report.dendrogram) == (1, [], [], None)


def test_the_command_prints_tables_or_json(volumes, monkeypatch, capfd):
    def printed(*options):
        monkeypatch.setattr(sys, "argv", ["topicstream", "pages", str(volumes), *options])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capfd.readouterr().out

    assert json.loads(printed("--json", "--page-types", "Poetry,index"))["pages"] == 6
    assert all(part in printed() for part in ("36 prose", "test.v0 p. ", "variance explained", "- end ,"))
