import json
import os
import random
import subprocess
import sys

import pytest

from topicstream.cli import main

COMMAND = [sys.executable, "-m", "topicstream"]
SUBJECTS = [
    ["brake", "rotor", "engine", "clutch", "piston", "gasket"],
    ["goalie", "puck", "rink", "skate", "penalty", "hockey"],
]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command in a folder with a.jsonl and b.jsonl, and gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    rng = random.Random(0)
    for name in "ab":
        posts = [{"id": f"{name}{n}", "text": ". ".join(rng.choices(SUBJECTS[n % 2], k=12))} for n in range(100)]
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["topicstream", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capfd.readouterr()

    return run


def test_inspect_reports_bad_records_and_prints_valid_input(run, tmp_path):
    (tmp_path / "c.csv").write_text("Body,Date,votes\nfine,2020-01-31,3\nbad,soon\x1b,4\n")
    status, out, err = run("inspect c.csv")
    assert (status, json.loads(out)["time"]) == (0, "2020-01-31T00:00:00Z")
    assert err.startswith("c.csv:3: time 'soon\\x1b' is not a date")
    assert err.endswith("1 document read, 1 rejected\n")
    (tmp_path / "again.jsonl").write_text(out)
    assert run("inspect again.jsonl --json") == (0, out, '{"documents": 1, "rejected": 0}\n')


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect a.jsonl gone.jsonl", "gone.jsonl does not exist"),
        ("inspect a.jsonl --field text=nowhere", "every record was rejected"),
        ("inspect a.jsonl --field txt=text", "names no field"),
        ("fit a.jsonl --out a.jsonl", "one of the inputs"),
        ("tag a.jsonl --model b.jsonl", "not a topicstream model"),
        ("evaluate a.jsonl --sweep 5,x", "--sweep 20,50,100"),
        ("evaluate a.jsonl --sweep 5 --model m", "give one of them"),
    ],
)
def test_a_failure_names_its_cause(run, line, cause):
    status, out, err = run(line)
    assert (status, out) == (1, "")
    assert cause in err


def test_from_files_to_tags_scores_and_exports(run, tmp_path):
    fitted = json.loads(run("fit a.jsonl --out m --topics 2 --json")[1])
    found = sorted(sorted(word["word"] for word in topic["words"][:6]) for topic in fitted["topics"])
    assert (fitted["documents"], found) == (100, sorted(map(sorted, SUBJECTS)))

    tags = [json.loads(line)["topics"][0]["id"] for line in run("tag b.jsonl --model m")[1].splitlines()]
    assert tags in ([0, 1] * 50, [1, 0] * 50)
    assert ".parquet" in run("tag b.jsonl --model m --out tags.xls")[2]

    _, out, err = run("evaluate b.jsonl --model m --json")
    assert 5.5 < json.loads(out)["perplexity"] < 8  # a subject has 6 words, and the corpus 12
    assert "not held-out" not in err
    assert "not held-out" in run("evaluate a.jsonl --model m")[2]
    assert "Recommended: --topics 2," in run("evaluate a.jsonl b.jsonl --sweep 2,4")[1]

    listed = json.loads(run("export b.jsonl --model m --format mallet --out e --json")[1])
    assert listed["files"] == ["e/doc-topics.txt", "e/topic-keys.txt"]
    assert len(json.loads((tmp_path / listed["manifest"]).read_text())["outputs"]) == 2


def test_threads_and_the_order_of_files_change_no_byte(run, tmp_path):
    results = []
    for threads, files in (("1", ["a.jsonl", "b.jsonl"]), ("3", ["b.jsonl", "a.jsonl"])):
        for command in (["fit", "--out", "out/m"], ["tag", "--model", "out/m", "--out", "out/t.parquet"]):
            environment = os.environ | {"NUMBA_NUM_THREADS": threads}
            subprocess.run([*COMMAND, *command, *files], env=environment, check=True, capture_output=True)
        results.append({file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()})
    assert len(results[0]) == 4
    assert results[0] == results[1]


def test_standard_input_flows_and_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "inspect", "-"], bufsize=0, **pipes) as process:
        process.stdin.write(b'{"id":"a","text":"b"}\n')
        assert process.stdout.readline() == b'{"id":"a","text":"b"}\n'
        process.stdout.close()
        process.stdin.write(b'{"id":"c","text":"d"}\n')
        assert process.stderr.read() == b""
