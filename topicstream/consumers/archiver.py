"""Follows the journal into Parquet. As the manifest's only writer, it also compacts, erases and retags."""

import time
from contextlib import ExitStack
from dataclasses import replace
from threading import Event

import numpy as np
import pyarrow as pa

from topicstream.consumers.compaction import next_join, rewrite
from topicstream.consumers.erasure import Eraser, longest_marked
from topicstream.consumers.pacing import Allowance, Lull
from topicstream.consumers.retagger import Retagger
from topicstream.store.journal import Entry
from topicstream.store.lease import Lease
from topicstream.store.manifest import Manifest
from topicstream.store.segment_writer import SegmentWriter
from topicstream.store.snapshot import Positions
from topicstream.store.state import Head
from topicstream.store.stream import Stream

CLOSE_SECONDS = 10


def follow_and_archive(stream: Stream, stop: Event) -> None:
    with Lease(stream.state, "archiver").held(stop) as lease, ExitStack() as open_files:
        stream.archive.sweep(lease)
        head = stream.state.head()
        archiver = _Archiver(stream, lease, head, open_files)
        while not stop.is_set():
            lease.check()
            worked = archiver.step(head)
            head = stream.state.head() if worked else stream.state.wait(head, Lull.patience(unsaved=archiver.unsaved))
            stream.journal.forget_passed(head)


class _Archiver:
    def __init__(self, stream: Stream, lease: Lease, head: Head, open_files: ExitStack) -> None:
        self._stream = stream
        self._lease = lease
        self._open_files = open_files
        self._manifest = stream.archive.manifest(head)
        self._segment_bytes = stream.state.queue_bytes // 4
        self._retagger = Retagger(stream)
        self._eraser = Eraser(stream.archive)
        self._lull = Lull()
        self._allowance = Allowance(burst=4096 * 2**20, per_second=8 * 2**20)
        # The open segment, and how far it has come
        self._writer: SegmentWriter | None = None
        self._opened_at = 0.0
        self._superseded: list[Positions] = []
        self._deleted: list[pa.Table] = []
        self._batches = self._manifest.batches
        self._bytes = self._saved_bytes = head.archived_bytes

    @property
    def unsaved(self) -> bool:
        return self._writer is not None

    def step(self, head: Head) -> bool:
        """Does the most pressing piece of work. False if there is none."""
        lull = self._lull.has_come(head) and self._batches == head.batches
        retag_waits = head.retags_asked > head.retags_done and self._manifest.batches < head.retag_batches
        if self._writer and (
            lull
            or (retag_waits and self._batches >= head.retag_batches)
            or self._bytes - self._saved_bytes > self._segment_bytes
            or time.monotonic() - self._opened_at > CLOSE_SECONDS
        ):
            self._close(self._writer)
            self._tidy(head)  # so that a stream that never pauses is tidied too
        elif self._batches < head.batches:
            self._add(self._stream.journal.entry(self._batches + 1))
        else:
            return self._tidy(head)
        return True

    def _add(self, entry: Entry) -> None:
        if not self._writer:
            self._writer = self._open_files.enter_context(SegmentWriter(self._stream.archive))
            self._opened_at = time.monotonic()
        self._writer.add(entry.rows)
        for ledger, records in entry.ledgers.items():
            self._writer.add_records(ledger, records)
        self._superseded.append(entry.superseded)
        self._deleted += [entry.ledgers["deleted"]] if "deleted" in entry.ledgers else []
        self._batches, self._bytes = entry.batch, entry.end_bytes

    def _close(self, writer: SegmentWriter) -> None:
        segments = [*self._manifest.segments, *writer.finish()]
        marked = tuple(self._eraser.marked(segments, np.concatenate(self._superseded), self._deleted))
        self._swap(replace(self._manifest, batches=self._batches, segments=marked), archived_bytes=self._bytes)
        self._open_files.close()
        self._writer, self._superseded, self._deleted, self._saved_bytes = None, [], [], self._bytes

    def _tidy(self, head: Head) -> bool:
        """One step of a retag, or else one rewrite: a rewrite outdates a retag's files."""
        manifest = self._manifest
        if run := longest_marked(manifest.segments, overdue=True):
            self._rewrite(run)
        elif manifest.retag and None not in manifest.retag.new_tags.values():
            self._swap(self._retagger.finish(manifest, manifest.retag), retags_done=manifest.retag.request)
        elif manifest.retag:
            self._swap(replace(manifest, retag=self._retagger.advance(manifest, manifest.retag)))
        elif head.retags_asked > head.retags_done and manifest.batches >= head.retag_batches:
            self._swap(replace(manifest, retag=self._retagger.begin(manifest, head)))
        elif self._allowance.left and (
            run := next_join(manifest.segments, self._segment_bytes) or longest_marked(manifest.segments)
        ):
            self._rewrite(run)
        else:
            return False
        return True

    def _rewrite(self, run: slice) -> None:
        segments, retag = list(self._manifest.segments), self._manifest.retag
        old, new = segments[run], rewrite(self._stream.archive, segments[run])
        self._allowance.spend(sum(segment.bytes for segment in old))
        if retag:
            kept = {name: tags for name, tags in retag.new_tags.items() if name not in {each.name for each in old}}
            retag = replace(retag, new_tags=kept | {segment.name: None for segment in new if segment.rows})
        segments[run] = new
        self._swap(replace(self._manifest, segments=tuple(segments), retag=retag))

    def _swap(self, manifest: Manifest, **cursors: int) -> None:
        self._stream.archive.swap(self._manifest, manifest, self._lease, **cursors)
        self._manifest = manifest
