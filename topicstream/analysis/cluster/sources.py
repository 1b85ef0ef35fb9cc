"""Documents as whole texts: a book comes as it was written, and not as the counts of its passages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.document import DOCUMENTS, Batch, full_texts, has_passages, opens_document
from topicstream.errors import InputError
from topicstream.files.reading import whole_volumes
from topicstream.readers.paths import read_placed
from topicstream.readers.values import WORD_BREAK
from topicstream.readers.volumes.passages import cut
from topicstream.readers.volumes.volume import Volume
from topicstream.settings import ReadSettings

BATCH_BYTES = 4 * 2**20
BATCH_DOCUMENTS = 4096
_OWN_FIELDS = ("id", "time", "updated", "title", "source", "thread", "url", "language", "content_hash")


@dataclass
class Sources:
    """Iterates over tables with a row for each post or volume, whose `text` is all that is to be counted."""

    paths: Sequence[Path]
    reading: ReadSettings
    settings: ClusterSettings
    on_rejected: Callable[[pa.Table], None] | None
    rejected: int = 0

    def __iter__(self) -> Iterator[pa.Table]:
        return _gathered(map(self._whole, whole_volumes(self._tables())))

    def _tables(self) -> Iterator[pa.Table]:
        empty = True
        for item, _ in read_placed(self.paths, self.reading, self._volume):
            if isinstance(item, Batch) and self.settings.function_words and has_passages(item.documents):
                name = item.documents.filter(item.documents["passage"].is_valid())["id"][0]
                raise InputError(
                    f"a data folder keeps no function words of volumes such as {name}; "
                    "give the volumes' own files, or --no-function-words"
                )
            for batch in [item] if isinstance(item, Batch) else item:
                self.rejected += len(batch.rejected)
                if len(batch.rejected) and self.on_rejected:
                    self.on_rejected(batch.rejected)
                empty &= not len(batch.documents)
                yield batch.documents
        if empty:
            cause = "every record was rejected" if self.rejected else "the input is empty"
            raise InputError(f"no document could be read: {cause}; `topicstream inspect` shows what is read")

    def _whole(self, rows: pa.Table) -> pa.Table:
        if (option := self.settings.needs_order) and pc.any(rows["counts_only"]).as_py():
            [first] = rows.filter(rows["counts_only"]).select(["id", "origin"])[:1].to_pylist()
            raise InputError(
                f"{option} needs words in their order, but {first['origin']} has only the word counts of "
                f"{first['id']}; give the texts' own files, or cluster whole documents by single words or topics"
            )
        texts = full_texts(rows)
        if has_passages(rows):
            opens = opens_document(rows)
            starts = np.r_[np.flatnonzero(opens.to_numpy(zero_copy_only=False)), len(rows)].astype(np.int32)
            texts, rows = pc.binary_join(pa.ListArray.from_arrays(starts, texts), WORD_BREAK), rows.filter(opens)
        return rows.select([*_OWN_FIELDS, "metadata"]).append_column("text", texts)

    def _volume(self, volume: Volume) -> Iterable[Batch]:
        settings, text = self.settings, "\n".join(page.text for page in volume.pages if page.text)
        if settings.function_words and not text:  # Without these two, no word is masked.
            passages = cut(replace(volume, language=None, scanned=False))
            return replace(passages, language=volume.language).batches()
        if not text or (volume.scanned and not settings.function_words and not settings.needs_order):
            return cut(volume).batches()  # without the scraps of OCR, as every command reads it
        about = {**volume.metadata, "author": volume.author, "pages": len(volume.pages), "tokens": volume.tokens}
        row = {name: getattr(volume, name, None) for name in _OWN_FIELDS}
        # As its only passage, so that its title is not counted among its words.
        row |= {"text": text, "metadata": orjson.dumps(about, str), "passage": 0, "passages": 1, "counts_only": False}
        return [Batch(pa.Table.from_pylist([row], DOCUMENTS))]


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Joins the tables of small files, since each has a fixed cost."""
    held: list[pa.Table] = []
    size = documents = 0
    for table in tables:
        held.append(table)
        size, documents = size + table["text"].nbytes, documents + len(table)
        if size >= BATCH_BYTES or documents >= BATCH_DOCUMENTS:
            yield pa.concat_tables(held).combine_chunks()
            held, size, documents = [], 0, 0
    if held:
        yield pa.concat_tables(held).combine_chunks()
