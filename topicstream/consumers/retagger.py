"""Tags the archive again with today's model, a segment at a time. Readers see none of it until the last is done."""

import secrets
from dataclasses import replace

import numpy as np
import pyarrow as pa

from topicstream.consumers.rows import tag_columns
from topicstream.document import full_texts
from topicstream.errors import UnavailableError
from topicstream.intervals import Interval
from topicstream.model.topic_model import TopicModel
from topicstream.store.manifest import Manifest, Retag, Segment
from topicstream.store.models import Published
from topicstream.store.segment_writer import TagsWriter
from topicstream.store.state import Head
from topicstream.store.stream import Stream
from topicstream.text.counts import WordCounts


class Retagger:
    def __init__(self, stream: Stream, bucket: Interval) -> None:
        self._stream = stream
        self._archive = stream.archive
        self._bucket = bucket
        self._pinned: Published | None = None

    def begin(self, manifest: Manifest, head: Head) -> Retag:
        self._pinned = self._stream.models.current(head)
        if not self._pinned:
            raise UnavailableError("There is no model to retag with yet.")
        file = f"models/{secrets.token_hex(8)}"
        self._pinned.model.save(self._archive.staged(file))
        names = (segment.name for segment in manifest.segments if segment.rows)
        return Retag(head.retags_asked, self._pinned.version, file, dict.fromkeys(names))

    def advance(self, manifest: Manifest, retag: Retag) -> Retag:
        self._pinned = self._pinned or Published(
            retag.model_version, TopicModel.load(self._archive.staged(retag.model_file))
        )
        segment = next(segment for segment in manifest.segments if retag.new_tags.get(segment.name, "") is None)
        return replace(retag, new_tags={**retag.new_tags, segment.name: self._write_tags(segment, self._pinned)})

    def finish(self, manifest: Manifest, retag: Retag) -> Manifest:
        self._pinned = None
        segments = (
            replace(segment, tags=retag.new_tags.get(segment.name) or segment.tags) for segment in manifest.segments
        )
        return Manifest(manifest.batches, tuple(segments))

    def _write_tags(self, segment: Segment, published: Published) -> str:
        with TagsWriter(self._archive, self._bucket) as writer:
            for rows in self._archive.read(segment, ["id", "time", "source", "title", "text"]):
                for name, column in self._tags(segment, rows, published).items():
                    rows = rows.append_column(name, column)
                writer.write_group(rows)
            return writer.finish()

    def _tags(self, segment: Segment, rows: pa.Table, published: Published) -> dict[str, pa.Array]:
        """From the text where it was kept, since today's model may know other phrases, and else from the words."""
        textless = rows["text"].is_null().to_numpy()
        parts = [published.model.count(full_texts(rows.filter(~textless) if textless.any() else rows))]
        for stored in self._archive.read(segment, ["words", "counts"], rows["position"].to_numpy()[textless]):
            parts.append(WordCounts.from_arrow(stored["words"], stored["counts"]))
        order = np.argsort(np.argsort(textless, kind="stable"))
        return {name: column.take(order) for name, column in tag_columns(published, WordCounts.concat(parts)).items()}
