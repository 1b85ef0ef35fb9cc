import gzip
import json

import pyarrow as pa
import pytest

from topicstream.errors import InputError
from topicstream.files.reading import Reading
from topicstream.jobs import json_lines
from topicstream.readers import streams
from topicstream.settings import ReadSettings


@pytest.fixture(autouse=True)
def all_is_large(monkeypatch):
    monkeypatch.setattr(json_lines, "LARGE_BYTES", 0)
    monkeypatch.setattr(json_lines, "LEAST_FILE_BYTES", 0)
    monkeypatch.setattr(json_lines, "_MOST_PROCESSES", 1)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 1000)


def lines(posts, end="\n"):
    return "".join(json.dumps(post) + end for post in posts).encode()


def test_processes_read_what_one_process_reads(tmp_path):
    posts = [{"id": number, "text": f"post {number}"} for number in range(200)]
    dated = [{"text": "a", "time": "03/04/2020"}, *posts, {"text": "b", "time": "25/04/2020"}]
    files = {
        "a.JSONL": b"\xef\xbb\xbf" + lines(posts, "\r\n") + b'\n{broken\n{"text": "\xff"}\n' + lines(posts)[:-1],
        "array.jsonl": json.dumps(posts[:3], indent=1).encode(),
        "cut.jsonl.gz": gzip.compress(lines(posts * 3))[:-200],
        "dates.ndjson": lines(posts + dated),
        "empty.jsonl": b"",
        "reddit.jsonl": lines([{"id": "x", "created_utc": 1600000000, "link_id": "t3_y", "body": "hello"}]),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    def read(kind):
        rejected = []
        source = kind([tmp_path], ReadSettings(), on_rejected=rejected.append)
        return pa.concat_tables(source), pa.concat_tables(rejected), source.documents, source.rejected

    found = read(json_lines.ParallelReading)
    assert found == read(Reading)
    assert found[3] == 3


def test_only_rejected_records_are_an_error(jsonl):
    with pytest.raises(InputError, match="every record was rejected"):
        list(json_lines.ParallelReading([jsonl([{"id": 1}])], ReadSettings()))
