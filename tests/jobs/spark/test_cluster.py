"""Against a real cluster of two executors."""

import gzip
import json
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.service import Server
from topicstream.errors import InputError, UnavailableError
from topicstream.files.reading import Reading
from topicstream.files.stored import load_model
from topicstream.jobs import corpus
from topicstream.jobs.evaluate import evaluate
from topicstream.jobs.fit import fit_files
from topicstream.jobs.spark.fit import fit_on_spark
from topicstream.jobs.spark.session import failures_explained, spark_session
from topicstream.jobs.spark.source import Source
from topicstream.jobs.spark.tag import tag_on_spark
from topicstream.jobs.tag import write_tags
from topicstream.model import learner
from topicstream.settings import ModelSettings, ReadSettings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")]
READING, SETTINGS = ReadSettings(fields={"text": "post.words"}), ModelSettings(topics=4)


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # quicker over a short life
        with spark_session("local-cluster[2,1,1024]") as session:
            session.conf.set("spark.sql.files.maxPartitionBytes", 150_000)  # so that files are split
            session.conf.set("spark.sql.files.openCostInBytes", 1)
            session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 300)
            yield session


@pytest.fixture(scope="module")
def folder(planted, tmp_path_factory):
    """1,200 posts in four formats, with ten repeats, a conflict and five bad records."""
    folder = tmp_path_factory.mktemp("forum") / "a [b] 100%"
    (folder / "year=2020").mkdir(parents=True)
    posts = [{"id": post["id"], "post": {"words": post["text"]}} for post in planted(4, 1200)]
    lines = [json.dumps(post).encode() + b"\r\n" for post in posts]
    bad = b'\n{"broken\n{"post": {"words": "\xff"}}\n{"id": "empty"}\n'
    (folder / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + b"".join([*lines[:700], bad, *lines[700:800]]))
    conflict = json.dumps(posts[0] | {"post": posts[1]["post"]}).encode()
    (folder / "b.JSONL.gz").write_bytes(gzip.compress(b"".join([*lines[790:950], conflict])))
    (folder / "RC_2020-01.zst").write_bytes(pa.compress(b"".join(lines[950:1000]), "zstd", asbytes=True))
    rows = pa.Table.from_pylist([*posts[1000:], {"id": "empty too", "post": None}])
    times = pa.array([datetime(2020, 1, 31, tzinfo=UTC)] * len(rows), pa.timestamp("ns", "UTC"))
    pq.write_table(rows.append_column("created_at", times), folder / "year=2020" / "c.parquet")
    (folder / "picture.png").write_bytes(b"\x89PNG")
    return folder


@pytest.fixture(scope="module")
def fitted(spark, folder):
    """Both ways, with a sample of half of the posts: each result, and what it rejected."""
    here, there = [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "SAMPLE_DOCUMENTS", 650)
        patch.setattr(corpus, "BATCH_DOCUMENTS", 50)
        patch.setattr(learner, "WARM_UP_TOKENS", 1000)  # as a full sample does, this one ends youth
        alone = fit_files([folder], READING, SETTINGS, on_rejected=here.append)
        source = Source(spark, [f"file://{folder}"], READING)
        return fit_on_spark(source, SETTINGS, folder.parent / "model", there.append), there, alone, here


def test_every_record_is_accounted_for_as_on_one_machine(fitted):
    on_spark, there, alone, here = fitted
    for result in (on_spark, alone):
        counts = result.documents, result.model.documents, result.duplicates, result.conflicts, result.rejected
        assert counts == (1200, 1200, 11, 1, 5)
    found, expected = (
        pa.concat_tables(rows).select(["origin", "line", "reason"]).to_pylist() for rows in (there, here)
    )
    assert [row for row in found if row["line"]] == [row for row in expected if row["line"]]
    assert [row["origin"][-11:] for row in found if not row["line"]] == ["picture.png"]


def test_the_rounds_learn_as_well_as_one_machine(fitted, planted, tables):
    on_spark, alone = fitted[0].model, fitted[2].model
    assert on_spark.components_.sum() == pytest.approx(1200 * 30, rel=0.01)
    held_out = tables(planted(4, 300, seed=1))
    assert evaluate(on_spark, held_out).perplexity == pytest.approx(evaluate(alone, held_out).perplexity, rel=0.03)


def test_a_small_corpus_gives_the_very_model_of_one_machine(spark, planted, jsonl, model, tmp_path):
    source = Source(spark, [str(jsonl(planted(4, 600)))], ReadSettings())
    np.testing.assert_array_equal(fit_on_spark(source, SETTINGS, tmp_path / "m").model.components_, model.components_)


@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_tags_are_those_of_one_machine(spark, fitted, folder, tmp_path, suffix):
    out, alone = tmp_path / f"tags{suffix}", tmp_path / f"alone{suffix}"
    ledger = tag_on_spark(Source(spark, [str(folder)], READING), folder.parent / "model", str(out), explain=True)
    assert (ledger.documents, ledger.rejected) == (1211, 5)
    with alone.open("wb") as file:
        write_tags(fitted[0].model, Reading([folder], READING), suffix, file, explain=True)
    parts = list(out.glob("part-*"))
    assert len(parts) > 1
    if suffix == ".parquet":
        found, expected = pq.read_table(out).to_pylist(), pq.read_table(alone).to_pylist()
    else:
        header, *expected = alone.read_text().splitlines()
        assert {part.read_text().splitlines()[0] for part in parts} == {header}
        found = [line for part in parts for line in part.read_text().splitlines()[1:]]
    assert sorted(found, key=repr) == sorted(expected, key=repr)
    assert json.loads((out / "_manifest.json").read_text())["command"] == "tag"


def test_the_service_carries_on_from_the_model(fitted, folder, planted, tmp_path):
    model = fitted[0].model
    with Server(tmp_path / "log", "serve", "--data", tmp_path / "data", "--model", folder.parent / "model") as server:
        before = server.http.tags("zuboba zuboca")[0]["id"]
        assert before == model.tag(["zuboba zuboca"])[0]["topics"][0]["id"]
        server.http.add([post | {"text": post["text"] + ". newcomer"} for post in planted(1, 100, seed=2)])
        server.http.settle()
        assert server.http.tags("newcomer")[0]["id"] == before
        assert load_model(tmp_path / "data").documents == 1300


def test_bad_input_is_refused_and_leaves_nothing(spark, fitted, folder, tmp_path):
    def tag(path, out="tags.jsonl"):
        with failures_explained("The Spark job failed"):
            tag_on_spark(Source(spark, [str(path)], READING), folder.parent / "model", str(tmp_path / out))

    (tmp_path / "taken.csv").mkdir()
    (tmp_path / "bad.jsonl").write_text("[1]\n")
    (tmp_path / "cut.jsonl.gz").write_bytes((folder / "b.JSONL.gz").read_bytes()[:-99])
    before = sorted(tmp_path.iterdir())
    with pytest.raises(InputError, match="does not exist"):
        tag(tmp_path / "gone")
    with pytest.raises(InputError, match="exists already"):
        tag(folder, "taken.csv")
    with pytest.raises(InputError, match="every record was rejected"):
        tag(tmp_path / "bad.jsonl")
    with pytest.raises(UnavailableError, match=r"cut\.jsonl\.gz"):
        tag(tmp_path / "cut.jsonl.gz")
    with pytest.raises(InputError, match="one of the inputs"):
        fit_on_spark(Source(spark, [str(tmp_path / "*.jsonl")], READING), SETTINGS, tmp_path / "bad.jsonl")
    assert sorted(tmp_path.iterdir()) == before
