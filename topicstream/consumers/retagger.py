"""Tags the archive again with today's model, a segment at a time. Readers see none of it until the last is done."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from topicstream.consumers.rows import tag_columns
from topicstream.document import full_texts
from topicstream.errors import UnavailableError
from topicstream.model.topic_model import TopicModel
from topicstream.store.archive import sync
from topicstream.store.entity_table import Linker
from topicstream.store.manifest import Manifest, Retag, Segment
from topicstream.store.models import Published
from topicstream.store.segment_writer import new_name, tags_file
from topicstream.store.state import Head
from topicstream.store.stream import Stream
from topicstream.text.counts import WordCounts


@dataclass(frozen=True)
class _Pinned:
    published: Published
    linker: Linker


class Retagger:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._archive = stream.archive
        self._pinned: _Pinned | None = None

    def begin(self, manifest: Manifest, head: Head) -> Retag:
        if not (published := self._stream.models.current(head)):
            raise UnavailableError("There is no model to retag with yet.")
        self._pinned = _Pinned(published, self._stream.entities.current(head))
        model_file, entities_file = (f"models/{new_name()}" for _ in range(2))
        published.model.save(self._archive.staged(model_file))
        self._archive.staged(entities_file).write_bytes(self._pinned.linker.encode())
        sync(self._archive.staged(entities_file))
        names = (segment.name for segment in manifest.segments if segment.rows)
        return Retag(
            head.retags_asked,
            published.version,
            self._pinned.linker.version,
            model_file,
            entities_file,
            dict.fromkeys(names),
        )

    def advance(self, manifest: Manifest, retag: Retag) -> Retag:
        if not self._pinned:
            model = TopicModel.load(self._archive.staged(retag.model_file))
            entities = self._archive.staged(retag.entities_file).read_bytes()
            linker = Linker.decode(retag.entities_version, entities, model.settings.language)
            self._pinned = _Pinned(Published(retag.model_version, model), linker)
        segment = next(segment for segment in manifest.segments if retag.new_tags.get(segment.name, "") is None)
        return replace(retag, new_tags={**retag.new_tags, segment.name: self._write_tags(segment, self._pinned)})

    def finish(self, manifest: Manifest, retag: Retag) -> Manifest:
        self._pinned = None
        segments = (
            replace(segment, tags=retag.new_tags.get(segment.name) or segment.tags) for segment in manifest.segments
        )
        return Manifest(manifest.batches, tuple(segments))

    def _write_tags(self, segment: Segment, pinned: _Pinned) -> str:
        with closing(tags_file(self._archive, name := new_name())) as file:
            for rows in self._archive.read(segment, ["id", "title", "text", "entities", "passage"]):
                file.write(
                    pa.table({"position": rows["position"], "id": rows["id"]} | self._tags(segment, rows, pinned))
                )
            file.finish()
        return name

    def _tags(self, segment: Segment, rows: pa.Table, pinned: _Pinned) -> dict[str, pa.Array]:
        """From the text where it was kept, since today's model may know other phrases, and else from the words."""
        textless = rows["text"].is_null().to_numpy()
        with_text = rows.filter(~textless) if textless.any() else rows
        texts = full_texts(with_text)
        counts, mentions = (
            [pinned.published.model.count(texts)],
            [pinned.linker.matcher.link(texts, with_text["entities"])],
        )
        for stored in self._archive.read(
            segment, ["words", "counts", "mentions"], rows["position"].to_numpy()[textless]
        ):
            counts.append(WordCounts.from_arrow(stored["words"], stored["counts"]))
            mentions.append(stored["mentions"].combine_chunks().cast(mentions[0].type))  # no text to look in again
        columns = tag_columns(pinned.published, WordCounts.concat(counts)) | {"mentions": pa.concat_arrays(mentions)}
        order = np.argsort(np.argsort(textless, kind="stable"))
        return {name: column.take(order) for name, column in columns.items()}
