import csv
import io
import json

import pyarrow.parquet as pq
import pytest

from topicstream.jobs.tag import write_tags


@pytest.fixture
def posts(planted):
    return [{"id": "=cmd()", "title": " +1", "text": "the", "time": 2020}, *planted(4, 5, seed=1), {"text": "unheard"}]


def written(model, tables, suffix, explain):
    file = io.BytesIO()
    write_tags(model, [tables[0].slice(0, 3), tables[0].slice(3)], suffix, file, explain=explain)
    return file.getvalue()


@pytest.mark.parametrize("explain", [False, True])
def test_every_format_says_what_the_model_says(model, tables, posts, explain):
    expected = model.tag(posts, explain=explain)
    assert ["reason" in result for result in expected] == [True, *[False] * 5, True]

    lines = [json.loads(line) for line in written(model, tables(posts), ".jsonl", explain).splitlines()]
    assert [{name: line[name] for name in result} for line, result in zip(lines, expected, strict=True)] == expected
    assert (lines[0]["id"], lines[0]["time"]) == ("=cmd()", "2020-01-01T00:00:00Z")

    table = pq.ParquetFile(io.BytesIO(written(model, tables(posts), ".parquet", explain))).read()
    assert table["topics"].to_pylist() == [result["topics"] for result in expected]

    rows = list(csv.DictReader(io.StringIO(written(model, tables(posts), ".csv", explain).decode())))
    assert [row["reason"] for row in rows] == [result.get("reason", "") for result in expected]
    assert rows[0]["topic"] == rows[-1]["topic"] == ""
    for row, result in zip(rows[1:-1], expected[1:-1], strict=True):
        pairs = [pair.split(":") for pair in row["topics"].split()]
        assert [(int(id), float(weight)) for id, weight in pairs] == [(t["id"], t["weight"]) for t in result["topics"]]
        assert row["label"] == result["topics"][0]["label"]
        assert row.get("words", "") == ", ".join(word["word"] for word in result["topics"][0].get("words", []))


def test_no_csv_cell_is_a_formula(model, tables, posts):
    row = next(csv.DictReader(io.StringIO(written(model, tables(posts), ".csv", False).decode())))
    assert (row["id"], row["title"]) == ("'=cmd()", "' +1")


@pytest.mark.parametrize("explain", [False, True])
def test_a_batch_with_no_tag_at_all(model, tables, explain):
    assert written(model, tables([{"text": "unheard"}] * 4), ".csv", explain).count(b"knows none") == 4
