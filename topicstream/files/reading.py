"""The documents of some files, for a job that must account for every record."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from topicstream.document import Batch, count_documents
from topicstream.errors import InputError
from topicstream.readers.paths import read_batches
from topicstream.settings import ReadSettings


@dataclass
class Reading:
    """Iterates over tables of documents, and counts as it goes. It raises at the end if there were none."""

    paths: Sequence[Path]
    settings: ReadSettings
    on_progress: Callable[[int], None] | None = None
    on_rejected: Callable[[pa.Table], None] | None = None
    documents: int = 0
    rejected: int = 0

    def __iter__(self) -> Iterator[pa.Table]:
        for batch in self._batches():
            self.documents += count_documents(batch.documents)
            self.rejected += len(batch.rejected)
            if len(batch.rejected) and self.on_rejected:
                self.on_rejected(batch.rejected)
            if len(batch.documents):
                yield batch.documents
        if not self.documents:
            cause = "every record was rejected" if self.rejected else "the input is empty"
            raise InputError(f"no document could be read: {cause} ({self})")

    def _batches(self) -> Iterator[Batch]:
        return read_batches(self.paths, self.settings, self.on_progress)

    def __str__(self) -> str:
        return f"{self.documents:,} document{'s' * (self.documents != 1)} read, {self.rejected:,} rejected"


def whole_volumes(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows, in tables that end with no volume unfinished."""
    held: list[pa.Table] = []
    for table in filter(len, tables):
        last, passages = table["passage"][-1].as_py(), table["passages"][-1].as_py()
        finished = len(table) if last is None or last + 1 == passages else max(len(table) - last - 1, 0)
        if finished:
            yield pa.concat_tables([*held, table[:finished]])
            held.clear()
        if finished < len(table):
            held.append(table[finished:])
