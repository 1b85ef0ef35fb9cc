import bz2
import gzip
import json
import lzma
import os
import random
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from backports import zstd

from topicstream import read
from topicstream.document import Batch
from topicstream.errors import InputError
from topicstream.readers.paths import RejectedRecordWarning, list_files, read_batches
from topicstream.settings import ReadSettings

POSTS = [{"id": str(number), "time": "2020-01-31T12:00:00Z", "text": f"post {number}"} for number in range(3)]
LINES = "".join(json.dumps(post) + "\n" for post in POSTS).encode()
FORMATS = {
    "a.jsonl": LINES,
    "a.json": json.dumps(POSTS, indent=1).encode(),
    "objects.json": "".join(json.dumps(post, indent=1) for post in POSTS).encode(),
    "lines.json": LINES,
    "array.jsonl": json.dumps(POSTS).encode(),
    "RC_2020-01": LINES,
    "a.CSV": "".join(",".join(row) + "\n" for row in [POSTS[0], *(post.values() for post in POSTS)]).encode(),
}


def long_window(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 23})
    frame = compressor.compress(data) + compressor.flush()
    return frame[:5] + bytes([(31 - 10) << 3]) + frame[6:]  # as Reddit's dumps declare it


COMPRESSORS = {
    ".gz": gzip.compress,
    ".bz2": lambda data: bz2.compress(data, 1),
    ".xz": lzma.compress,
    ".zst": long_window,
}


def everything(*paths):
    return Batch.concat(list(read_batches(paths, ReadSettings())))


@pytest.mark.parametrize("suffix", ["", *COMPRESSORS])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_documents(tmp_path, name, suffix):
    (tmp_path / (name + suffix)).write_bytes(COMPRESSORS.get(suffix, bytes)(FORMATS[name]))
    assert list(read(tmp_path)) == POSTS


def test_parquet_gives_them_too(tmp_path):
    times = pa.array([datetime(2020, 1, 31, 12)] * 3, pa.timestamp("ns"))
    columns = {"id": [0, 1, 2], "time": times, "body": [b"post 0", b"post 1", b"post 2"], "x": [float("nan")] * 3}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet", row_group_size=2)
    (tmp_path / "b.parquet").write_bytes(b"PAR1 and no more")
    with pytest.warns(RejectedRecordWarning, match="b.parquet:1: .* Parquet"):
        assert list(read(tmp_path)) == POSTS


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_file_keeps_what_was_read(tmp_path, suffix):
    noise = random.Random(0)
    lines = [json.dumps({"id": number, "text": noise.randbytes(150).hex()}) for number in range(1200)]
    packed = COMPRESSORS[suffix]("\n".join(lines).encode())
    (tmp_path / f"a.jsonl{suffix}").write_bytes(packed[: len(packed) * 3 // 4])
    batch = everything(tmp_path)
    assert batch.documents["id"].to_pylist() == [str(number) for number in range(max(len(batch.documents), 500))]
    assert "cut short" in batch.rejected["reason"][-1].as_py()


def test_a_folder_of_texts(tmp_path):
    for name in ("b.txt", "sub/a.txt", "sub/1234", ".hidden.txt", ".git/c.txt", "photo.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"about {name}\r\n")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "sub/gone.txt").symlink_to(tmp_path / "nothing")
    batch = everything(tmp_path, tmp_path / "b.txt")
    assert batch.documents["id"].to_pylist() == ["b.txt", "sub/1234", "sub/a.txt"]
    assert batch.documents["text"][0].as_py() == "about b.txt"
    assert [Path(origin).name for origin in batch.rejected["origin"].to_pylist()] == ["photo.png", "gone.txt"]


def test_bad_arguments_fail_before_anything_is_read(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jsonl does not exist"):
        list_files([tmp_path, tmp_path / "gone.jsonl"])
    with pytest.raises(InputError, match="--encoding klingon"):
        read(tmp_path, encoding="klingon")


def test_batches_are_bounded_and_progress_adds_up_to_the_size_on_disk(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINES * 7000))
    (tmp_path / "b.jsonl").write_bytes(b"")
    (tmp_path / "c.jsonl").write_bytes(b"\n" + LINES)
    progress = []
    sizes = [len(batch) for batch in read_batches([tmp_path], ReadSettings(), progress.append)]
    assert (sum(sizes), max(sizes) <= 8000) == (21_003, True)
    assert sum(progress) == sum(file.stat().st_size for file in tmp_path.iterdir())


@pytest.mark.parametrize(("first", "second"), [(b'{"text":"a"}\n{"te', b'xt":"b"}\n'), (b"id,text\n1,a\n2", b",b\n")])
def test_a_slow_pipe_yields_what_it_has(first, second):
    source, sink = os.pipe()
    os.write(sink, first)
    documents = read(f"/dev/fd/{source}")
    assert next(documents)["text"] == "a"
    os.write(sink, second)
    assert next(documents)["text"] == "b"
    os.close(sink)
    assert list(documents) == []
    os.close(source)
