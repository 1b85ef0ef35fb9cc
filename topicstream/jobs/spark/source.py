"""Documents on the executors. Spark fetches lines and rows, and the readers of every other command judge them."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topicstream.document import MAX_RECORD_BYTES, Batch
from topicstream.errors import InputError
from topicstream.jobs.json_lines import LINES_SUFFIXES, parser_for
from topicstream.jobs.spark.ledger import Ledger, Split
from topicstream.jobs.spark.session import Frame, Session
from topicstream.jobs.spark.storage import File, Storage
from topicstream.readers.json_files import Parse, read_json_lines
from topicstream.readers.parquet import read_parquet
from topicstream.readers.paths import check_settings
from topicstream.readers.records import refusal
from topicstream.settings import ReadSettings

Work = Callable[[Iterator[pa.Table]], Iterable[pa.RecordBatch]]

_PACKED = (".gz", ".bz2", ".zst")
_UNPACKING = 4  # about how much larger packed text becomes
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata", "_started_", "_committed_")
_UNKNOWN = f"Spark reads only .parquet and JSON Lines (.jsonl .ndjson .json, also as {' '.join(_PACKED)})"
_HIDDEN = "Spark reads no file whose name begins with _ or a dot; rename it"


class Source:
    """The documents of some paths, and the account of them once a job has read them."""

    def __init__(self, spark: Session, paths: Sequence[str], settings: ReadSettings) -> None:
        from pyspark.accumulators import AddingAccumulatorParam

        check_settings(settings)
        if b"\n".decode(settings.encoding, "ignore") != "\n":
            raise InputError(f"Spark cannot cut {settings.encoding} into lines; convert the files to UTF-8")
        if "-" in paths:
            raise InputError("executors cannot read standard input; give --spark a file or a folder")
        self.spark, self._settings, storage = spark, settings, Storage(spark)
        self.files = [file for file in storage.files(paths) if not file.name.startswith(_MARKERS)]
        self.size = 0  # an estimate, in bytes when unpacked
        self._by_format: dict[str, list[str]] = {}
        ledger = Ledger()
        for file in filter(lambda file: file.size, self.files):
            if file.name.startswith(("_", ".")) or not (kind := _format(file, storage)):
                reason = _HIDDEN if file.name.startswith(("_", ".")) else _UNKNOWN
                ledger.enter((_origin(file.path), 0), 0, refusal(_origin(file.path), 0, reason))
                continue
            self._by_format.setdefault(kind, []).append(file.pattern)
            self.size += file.size * (_UNPACKING if kind == "parquet" or file.name.lower().endswith(_PACKED) else 1)
        if not self._by_format and ledger.rejected:
            first = ledger.first_rejected().to_pylist()[0]
            raise InputError(f"no document could be read: {first['origin']}: {first['reason']}")
        if not self._by_format:
            ledger.require_documents()
        self._ledger = spark.sparkContext.accumulator(ledger, AddingAccumulatorParam(Ledger()))

    def map(self, work: Work, schema: Any) -> Frame:
        """What `work` makes of each task's tables of documents."""
        from pyspark.sql import functions as sql

        frames = []
        for kind, patterns in self._by_format.items():
            frame = self.spark.read.format(kind).option("recursiveFileLookup", "true").load(patterns)
            # As bytes, which may be invalid text; cut to just past the limit, so that a huge line is only rejected.
            record = sql.col("value").cast("binary").substr(1, MAX_RECORD_BYTES + 1) if kind == "text" else "*"
            about = frame.metadataColumn("_metadata")
            frame = frame.select(about.file_path.alias(" file"), about.file_block_start.alias(" start"), record)
            frames.append(frame.mapInArrow(partial(_task, work, kind, self._settings, self._ledger), schema))
        return reduce(lambda one, other: one.union(other), frames)

    def described(self) -> dict[str, Any]:
        """For a manifest. The files have sizes but no hashes, for which the driver would have to read them."""
        return {"reading": self._settings, "files": self.files}

    def account(self, on_rejected: Callable[[pa.Table], None] | None) -> Ledger:
        """Call it once a job has read everything. It raises if there were no documents."""
        ledger: Ledger = self._ledger.value
        if ledger.rejected and on_rejected:
            on_rejected(ledger.first_rejected())
        ledger.require_documents()
        return ledger


def _format(file: File, storage: Storage) -> str | None:
    name = PurePosixPath(file.name.lower())
    suffix = name.with_suffix("").suffix if name.suffix in _PACKED else name.suffix
    if suffix in (*LINES_SUFFIXES, ".json"):
        return "text"
    if name.suffix == ".parquet" or storage.head(file, 4) == b"PAR1":
        return "parquet"
    return None if suffix[1:].isalnum() and not suffix[1:].isdigit() else "text"  # such as part-00000 and RC_2020-01


def _origin(path: str) -> str:
    return path.removeprefix("file:").replace("///", "/", path.startswith("file:///"))


def _task(
    work: Work, kind: str, settings: ReadSettings, accumulator: Any, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    ledger = Ledger()
    yield from work(filter(len, _documents(batches, kind, settings, ledger)))
    accumulator.add(ledger)


def _documents(
    batches: Iterable[pa.RecordBatch], kind: str, settings: ReadSettings, ledger: Ledger
) -> Iterator[pa.Table]:
    parsers: dict[Split, Parse] = {}
    for split, rows in _by_split(batches):
        if kind == "text":
            text = _joined(rows.column(0), settings.encoding)
            if split not in parsers:
                parsers[split] = parser_for(text, split[0], settings)
            found = read_json_lines([text], split[0], settings, parsers[split])
        else:
            found = read_parquet(_as_file(rows), split[0], settings)
        before = ledger.splits[split]["lines"] if split in ledger.splits else 0
        batch = _renumbered(Batch.concat(list(found)), before)
        ledger.enter(split, len(rows), batch)
        yield batch.documents


def _by_split(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Split, pa.RecordBatch]]:
    for batch in filter(len, batches):
        files, starts = batch.column(0), batch.column(1)
        changes = pc.or_(pc.not_equal(files[1:], files[:-1]), pc.not_equal(starts[1:], starts[:-1]))
        for first, end in pairwise([0, *np.flatnonzero(changes.to_numpy(zero_copy_only=False)) + 1, len(batch)]):
            split = _origin(unquote(files[first].as_py())), starts[first].as_py()
            yield split, batch[first:end].select(range(2, batch.num_columns))


def _renumbered(batch: Batch, before: int) -> Batch:
    """Only the rejected rows' lines are ever shown."""
    rows = batch.rejected
    return Batch(
        batch.documents, rows.set_column(rows.column_names.index("line"), "line", pc.add(rows["line"], before))
    )


def _joined(lines: pa.Array, encoding: str) -> bytes:
    text = b"\n".join([*lines.to_numpy(zero_copy_only=False), b""])
    if encoding == ReadSettings.encoding:
        return text
    return text.decode(encoding, "surrogateescape").encode(errors="surrogatepass")


def _as_file(rows: pa.RecordBatch) -> io.BytesIO:
    file = io.BytesIO()
    pq.write_table(pa.table(rows), file, compression="none", use_dictionary=False, write_statistics=False)
    return file
