"""Writing a segment's files as its rows arrive."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from topicstream.intervals import Interval
from topicstream.store.archive import Archive, sync
from topicstream.store.manifest import Segment
from topicstream.store.schemas import COUNTS_FILE, DOCUMENTS_FILE, LEDGERS, TAGS_FILE
from topicstream.store.tally import tally

# Looking one document up reads its whole row group.
_GROUP_ROWS = 2000
_GROUP_BYTES = 2 * 2**20

_REPETITIVE = [
    "source",
    "words.list.element",
    "counts.list.element",
    "topics.list.element.id",
    "mentions.list.element",
    "topic",
    "entity",
    "origin",
    "reason",
]
_SEARCHED = ["position", "time", "topic", "bucket", "number"]


class _File:
    """Made on the first write."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._path = path
        self._schema = schema
        self._writer: pq.ParquetWriter | None = None

    def write(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(
            self._path,
            self._schema,
            compression="zstd",
            compression_level=-1,
            use_dictionary=_REPETITIVE,
            dictionary_pagesize_limit=2**26,
            write_statistics=_SEARCHED,
            store_schema=False,
        )
        # One row group a call, which keeps a segment's files in step.
        self._writer.write_table(table.select(self._schema.names).cast(self._schema), row_group_size=len(table))

    def finish(self) -> None:
        if self._writer:
            self._writer.close()
            sync(self._path)

    def abandon(self) -> None:
        if self._writer:
            with suppress(OSError):  # a full disk may be why it is abandoned
                self._writer.close()


class TagsWriter:
    """A segment's tags, and the trend counts that follow from them."""

    def __init__(self, archive: Archive, bucket: Interval) -> None:
        self.name = secrets.token_hex(8)
        self._bucket = bucket
        self._tags = _File(archive.staged(f"tags/{self.name}"), TAGS_FILE)
        self._counts = _File(archive.staged(f"counts/{self.name}"), COUNTS_FILE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tags.abandon()
        self._counts.abandon()

    def write_group(self, rows: pa.Table) -> None:
        self._tags.write(rows)
        self._counts.write(tally(rows, self._bucket))

    def finish(self) -> str:
        self._tags.finish()
        self._counts.finish()
        return self.name


class SegmentWriter:
    def __init__(self, archive: Archive, bucket: Interval) -> None:
        self._tags = TagsWriter(archive, bucket)
        self._documents = _File(archive.staged(f"documents/{self._tags.name}"), DOCUMENTS_FILE)
        self._ledgers = {name: _File(archive.staged(f"{name}/{self._tags.name}"), LEDGERS[name]) for name in LEDGERS}
        self._waiting: list[pa.Table] = []
        self._written = (0, 0)
        self._last_position = -1
        self._last_numbers: dict[str, int] = {}
        self.rows = self.bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tags.__exit__()
        for file in (self._documents, *self._ledgers.values()):
            file.abandon()

    def add(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        self._waiting.append(rows)
        self._last_position = rows["position"][-1].as_py()
        self.rows += len(rows)
        self.bytes += rows.get_total_buffer_size()
        if self.rows - self._written[0] >= _GROUP_ROWS or self.bytes - self._written[1] >= _GROUP_BYTES:
            self._write_group()

    def add_records(self, ledger: str, records: pa.Table) -> None:
        self._ledgers[ledger].write(records)
        self._last_numbers[ledger] = records["number"][-1].as_py()
        self.bytes += records.nbytes

    def finish(self) -> list[Segment]:
        """The segment, unless there was nothing to write."""
        self._write_group()
        for file in (self._documents, *self._ledgers.values()):
            file.finish()
        name = self._tags.finish()
        segment = Segment(name, name, self.rows, self.bytes, self._last_position, self._last_numbers)
        return [segment] if segment.files() else []

    def _write_group(self) -> None:
        if self._waiting:
            rows = pa.concat_tables(self._waiting).unify_dictionaries().combine_chunks()
            self._documents.write(rows)
            self._tags.write_group(rows)
            self._waiting, self._written = [], (self.rows, self.bytes)
