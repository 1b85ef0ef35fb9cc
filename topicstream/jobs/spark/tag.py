"""Tags a corpus on a cluster, into a folder of parts."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from topicstream.document import DOCUMENTS
from topicstream.files.outputs import manifest_path, writing
from topicstream.files.stored import load_model
from topicstream.files.tables import table_suffix
from topicstream.jobs.spark.ledger import Ledger
from topicstream.jobs.spark.parcels import SentModel
from topicstream.jobs.spark.source import Source
from topicstream.jobs.spark.storage import Storage
from topicstream.jobs.tag import tag_documents, write_tags
from topicstream.model.topic_model import TopicModel


def tag_on_spark(
    source: Source,
    model_file: Path,
    out: str,
    *,
    explain: bool = False,
    on_rejected: Callable[[pa.Table], None] | None = None,
) -> Ledger:
    """The end of the folder's name says which format its parts have."""
    from pyspark.sql.pandas.types import from_arrow_schema

    suffix, model, storage = table_suffix(Path(out)), load_model(model_file), Storage(source.spark)
    with storage.new_folder(out) as draft:
        sent = source.spark.sparkContext.broadcast(SentModel.of(model))
        try:
            if suffix == ".parquet":
                example = pa.Table.from_pylist([{"text": ""}], DOCUMENTS)
                schema = from_arrow_schema(tag_documents(model, example, explain=explain).schema)
                source.map(partial(_columns, sent, explain), schema).write.parquet(draft, compression="zstd")
            else:
                source.map(partial(_lines, sent, explain, suffix), "lines string").write.text(draft)
        finally:
            sent.destroy()
        storage.write(f"{draft}/_manifest.json", _manifest(source, model_file, model, explain))
        return source.account(on_rejected)


def _manifest(source: Source, model_file: Path, model: TopicModel, explain: bool) -> bytes:
    recorded = source.described() | {"model": model.settings, "explain": explain}
    with TemporaryDirectory() as folder:
        with writing(Path(folder, "tags"), "tag", [model_file], recorded, seed=model.settings.seed):
            pass
        return manifest_path(Path(folder, "tags")).read_bytes()


def _columns(sent: Any, explain: bool, tables: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
    for documents in tables:
        yield from tag_documents(sent.value.model, documents, explain=explain).to_batches()


def _lines(sent: Any, explain: bool, suffix: str, tables: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
    """Each batch as one value, spelled as on one machine. Spark adds the last line's end."""
    for number, documents in enumerate(tables):
        file = io.BytesIO()
        write_tags(sent.value.model, [documents], suffix, file, explain=explain, live=True)
        lines = file.getvalue()[:-1]
        if number and suffix == ".csv":
            lines = lines.partition(b"\n")[2]  # a part has one header
        yield pa.record_batch({"lines": pa.array([lines], pa.string())})
