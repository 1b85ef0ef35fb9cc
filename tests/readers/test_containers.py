"""Workbooks, Parquet and zips."""

import zipfile
from datetime import datetime, time

import pyarrow as pa
import pytest

from tests.readers.samples import EPOCH, TEXTS, TIME, batch_of, outcome, parquet, put, table, workbook, zipped
from topicstream.readers import archives


def test_a_workbook_reads_as_its_sheets_would_in_csv(tmp_path):
    rows = [
        ["Export of January"],
        [],
        ["ID", "Date", "Time", "BODY"],
        [7.0, datetime(2020, 1, 31), time(12), "a\nb"],
        [],
    ]
    content = workbook(Posts=[*rows, [8, None, None, 42]], Empty=[], Totals=[["month", "sum"], [1, 2]])
    records, (reason,) = outcome(put(tmp_path / "a.xlsx", content))
    assert records == [{"id": "7", "time": TIME, "text": "a\nb"}, {"id": "8", "text": "42"}]
    assert "--field text=COLUMN" in reason


def test_parquet_types_become_a_document(tmp_path):
    columns = {
        "id": [1, 2],
        "created_at": pa.array([EPOCH * 10**9, None], pa.timestamp("ns")),
        "post": [{"words": "one"}, {"words": "two"}],
        "forum": pa.array(["cars", "cars"]).dictionary_encode(),
        "score": [1.5, float("nan")],
    }
    path = put(tmp_path / "a.parquet", parquet(pa.table(columns), row_group_size=1))
    assert outcome(path, fields={"text": "post.words"})[0] == [
        {"id": "1", "time": TIME, "text": "one", "source": "cars", "score": 1.5},
        {"id": "2", "text": "two", "source": "cars"},
    ]
    assert batch_of(path).rejected["line"].to_pylist() == [1, 2]


def test_a_zip_is_read_as_a_folder_and_nothing_is_unpacked_to_disk(tmp_path):
    members = {"__MACOSX/._a.csv": "junk", "../a.csv": table(), "b.png": "x", "c.zip": zipped({"d.txt": "inner"})}
    records, (reason,) = outcome(put(tmp_path / "in" / "a.zip", zipped(members)))
    assert [record["text"] for record in records] == [*TEXTS, "inner"] and "no known format" in reason
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "in"]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.zip", lambda: zipped({"a.txt": bytes(archives.SMALL_BYTES + 1)}), "200 times its size"),
        ("a.xlsx", lambda: zipped({"xl/workbook.xml": bytes(archives.SMALL_BYTES + 1)}), "200 times its size"),
        ("a.zip", lambda: zipped({"b.zip": zipped({"c.zip": zipped({"d.txt": "deep"})})}), "within two others"),
        ("a.zip", lambda: zipped({"a.txt": "text"}, zipfile.ZIP_BZIP2), "not packed by deflate"),
        ("a.zip", lambda: zipped({f"{n}.txt": "text" for n in range(11)}), "more than 10 files"),
        ("a.xlsx", lambda: b"id,text\n1,renamed\n", "damaged"),
    ],
)
def test_a_zip_past_a_limit_is_refused_whole(tmp_path, monkeypatch, name, make, cause):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 10)
    records, (reason,) = outcome(put(tmp_path / name, make()))
    assert not records and cause in reason
