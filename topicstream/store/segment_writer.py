"""Writing a segment's files as its rows arrive."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from topicstream.store.archive import Archive, sync
from topicstream.store.manifest import Segment
from topicstream.store.schemas import DOCUMENTS_FILE, LEDGERS, TAGS_FILE
from topicstream.store.tables import unified

# Looking one document up reads its whole row group.
_GROUP_ROWS = 2000
_GROUP_BYTES = 2 * 2**20

_REPETITIVE = [
    "source",
    "words.list.element",
    "counts.list.element",
    "topics.list.element.id",
    "mentions.list.element",
    "origin",
    "reason",
]
_SEARCHED = ["position", "time", "number"]


class File:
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

    def close(self) -> None:
        if self._writer:
            with suppress(OSError):  # a full disk may be why it was not finished
                self._writer.close()


def tags_file(archive: Archive, name: str) -> File:
    return File(archive.staged(f"tags/{name}"), TAGS_FILE)


def new_name() -> str:
    return secrets.token_hex(8)


class SegmentWriter:
    def __init__(self, archive: Archive) -> None:
        self._name = new_name()
        self._tags = tags_file(archive, self._name)
        self._documents = File(archive.staged(f"documents/{self._name}"), DOCUMENTS_FILE)
        self._ledgers = {name: File(archive.staged(f"{name}/{self._name}"), LEDGERS[name]) for name in LEDGERS}
        self._waiting: list[pa.Table] = []
        self._written = (0, 0)
        self._last_position = -1
        self._last_numbers: dict[str, int] = {}
        self.rows = self.bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in (self._documents, self._tags, *self._ledgers.values()):
            file.close()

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
        for file in (self._documents, self._tags, *self._ledgers.values()):
            file.finish()
        segment = Segment(self._name, self._name, self.rows, self.bytes, self._last_position, self._last_numbers)
        return [segment] if segment.files() else []

    def _write_group(self) -> None:
        if self._waiting:
            rows = unified(pa.concat_tables(self._waiting)).combine_chunks()
            self._documents.write(rows)
            self._tags.write(rows)
            self._waiting, self._written = [], (self.rows, self.bytes)
