"""A corpus as it streams past: some whole documents at a time, and where each of them lies."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.corpus import as_matrix
from topicstream.document import Batch, full_texts, has_passages, opens_document
from topicstream.errors import InputError
from topicstream.files.reading import Reading
from topicstream.readers.paths import read_placed
from topicstream.readers.streams import BATCH_RECORDS, CHUNK_BYTES
from topicstream.readers.subsets import Place
from topicstream.readers.volumes.passages import Passages, cut, head_of
from topicstream.readers.volumes.volume import Volume
from topicstream.text.counting import count_words
from topicstream.text.counts import WordCounts


@dataclass(frozen=True)
class Part:
    """Rows of DOCUMENTS, or one volume from its own file, which still has its pages."""

    rows: pa.Table  # posts and a stream's passages; of a volume, one row without its words
    places: np.ndarray  # a Place for each document
    volume: Volume | None = None
    passages: Passages | None = None  # the volume's, if they were asked for

    def __len__(self) -> int:
        return len(self.places)

    @property
    def documents(self) -> pa.Table:
        """A row for each post or volume."""
        return self.rows.filter(opens_document(self.rows)) if has_passages(self.rows) else self.rows

    @property
    def owners(self) -> np.ndarray:
        """The document of each row."""
        return np.asarray(np.cumsum(opens_document(self.rows).to_numpy(zero_copy_only=False)) - 1)

    def only(self, kept: np.ndarray) -> "Part":
        if kept.all():
            return self
        return Part(self.rows.filter(kept[self.owners]), self.places[kept])

    def by_passage(self) -> "Part":
        """As every other command reads it."""
        if self.passages is None:
            return self
        return Part(Batch.concat(list(self.passages.batches())).documents, self.places)

    def counts(self) -> WordCounts:
        """A row for each document."""
        if self.passages is not None:
            totals = np.asarray(self.passages.counts.sum(axis=0), np.int32).ravel()
            used = np.flatnonzero(totals).astype(np.int32)
            return WordCounts(self.passages.words, np.array([0, len(used)], np.int32), used, totals[used])
        counts = count_words(full_texts(self.rows))
        if len(self.rows) == len(self):
            return counts
        rows = np.arange(len(self.rows))
        summed = sp.csr_matrix((np.ones(len(rows), np.int32), (self.owners, rows))) @ as_matrix(counts)
        return WordCounts(counts.words, summed.indptr, summed.indices, summed.data)


def read_parts(source: Reading, *, passages: bool, linked: bool = False) -> Generator[Part, None, None]:
    """It counts and reports as iterating over `source` does. Without `passages`, a volume is not cut into them."""
    held: list[Part] = []
    rows = size = 0

    def release() -> Iterator[Part]:
        nonlocal rows, size
        if held:
            joined = pa.concat_tables(part.rows for part in held).combine_chunks()
            yield Part(joined, np.concatenate([part.places for part in held]))
        held.clear()
        rows = size = 0

    make = partial(_of_volume, passages)
    for item, place in read_placed(source.paths, source.settings, make, source.on_progress, linked=linked):
        if isinstance(item, Part):
            source.documents += 1
            yield from release()
            yield replace(item, places=_repeated(place, 1))
            continue
        source.rejected += len(item.rejected)
        if len(item.rejected) and source.on_rejected:
            source.on_rejected(item.rejected)
        if count := opens_document(item.documents).true_count:
            source.documents += count
            held.append(Part(item.documents, _repeated(place, count)))
            rows, size = rows + count, size + item.documents.nbytes
            if rows > BATCH_RECORDS // 2 or size > CHUNK_BYTES // 2:
                yield from release()
    yield from release()
    if not source.documents:
        raise InputError(f"no document could be read from {source.paths[0]} ({source})")


def _of_volume(with_passages: bool, volume: Volume) -> Part:
    if not volume.tokens:
        raise InputError("the volume has no words on its pages")
    passages = cut(volume) if with_passages else None
    head = passages.head if passages else head_of(volume)
    for name, value in (("language", volume.language), ("content_hash", volume.content_hash)):
        column = head.schema.get_field_index(name)
        head = head.set_column(column, name, pa.array([value], head.field(column).type))
    return Part(head, np.empty(1, object), volume, passages)


def _repeated(place: Place, count: int) -> np.ndarray:
    return np.full(count, place, object)
