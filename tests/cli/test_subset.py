import json

import pytest
from typer.testing import CliRunner

from tests.support import forum
from topicstream.cli.subset import commands


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forum.write_lines(tmp_path / "posts.jsonl", forum.posts(40))
    (tmp_path / "list.txt").write_text("rook\nyeast\n")
    return lambda line: CliRunner().invoke(commands, line.split(), catch_exceptions=False)


def test_it_prints_the_ids_or_writes_a_workset(run, tmp_path):
    chess = [post["id"] for post in forum.posts(40) if post["source"] == "chess"]
    assert run("subset posts.jsonl --where source=chess").stdout.split() == chess
    report = json.loads(run("subset posts.jsonl --where source=chess --out chess.workset --json").stdout)
    assert (report["selected"], report["documents"], report["workset"]) == (len(chess), 40, "chess.workset")
    assert json.loads((tmp_path / "chess.workset.manifest.json").read_text())["settings"]["where"] == ["source=chess"]
    assert json.loads(run("compare chess.workset posts.jsonl --json").stdout)["shared"] == len(chess)
    assert f"In both: {len(chess)} " in run("compare chess.workset posts.jsonl").stdout


def test_it_prints_the_accuracy_and_the_keywords_to_blame(run):
    trained = run("subset posts.jsonl --examples posts.jsonl --label-field source --label chess --out a").stdout
    assert "accuracy (svm, 5 folds): 100.0% (40 right)" in trained
    loaf = next(post["id"] for post in forum.posts(40) if "yeast" in post["text"])
    blamed = run(f"subset posts.jsonl --keywords list.txt --false-positive {loaf} --out b").stdout
    assert [line.split()[0] for line in blamed.splitlines()] == ["keyword", "yeast"]
