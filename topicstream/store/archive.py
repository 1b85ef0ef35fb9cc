"""The archive's folder: reading its files, and making a new manifest current."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from topicstream.settings import LISTING
from topicstream.store.lease import Lease, new_token
from topicstream.store.manifest import Manifest, Segment
from topicstream.store.schemas import DOCUMENTS_FILE, LEDGERS, TAGS_FILE
from topicstream.store.state import Head, State, script

FOLDERS = ("documents", "tags", "models", *LEDGERS)
ALL_COLUMNS = list(dict.fromkeys(DOCUMENTS_FILE.names + TAGS_FILE.names))
_STAGED = ".staged"

_SWAP = script(
    """
    if not owns('archiver', ARGV[2]) then return 0 end
    redis.call('SET', prefix .. 'manifest', ARGV[3])
    redis.call('HINCRBY', head, 'manifest_version', 1)
    redis.call('HSET', head, unpack(ARGV, 4))
    trim_journal()
    changed()
    return 1
    """,
    flags="allow-oom",
)


class Archive:
    """A file has its .parquet name only while the manifest lists it, so that a user's glob sees each row once."""

    def __init__(self, folder: Path, state: State) -> None:
        self.folder = folder
        self._state = state
        self._cached = (0, Manifest())

    def manifest(self, head: Head) -> Manifest:
        """At least as new as `head`."""
        version, manifest = self._cached
        if version != head.manifest_version:
            stored = self._state.call("GET", self._state.prefix + "manifest")
            manifest = Manifest.decode(stored) if stored else Manifest()
            self._cached = (head.manifest_version, manifest)
        return manifest

    def path(self, file: str) -> Path:
        return self.folder / f"{file}.parquet"

    def staged(self, file: str) -> Path:
        """Where to write a file that no manifest lists yet."""
        return self.folder / f"{file}{_STAGED}"

    def read(
        self, segment: Segment, columns: Sequence[str], positions: NDArray[np.int64] | None = None
    ) -> Iterator[pa.Table]:
        """The segment's rows, or those at `positions`, a row group at a time. Superseded rows are among them."""
        if not segment.rows:
            return
        from_tags = [name for name in columns if name not in DOCUMENTS_FILE.names]
        from_documents = ["position", *(name for name in columns if name not in [*from_tags, "position"])]
        with (
            pq.ParquetFile(self.path(f"documents/{segment.name}"), read_dictionary=["words.list.element"]) as documents,
            pq.ParquetFile(self.path(f"tags/{segment.tags}")) as tags,
        ):
            for group in range(documents.num_row_groups):
                span = documents.metadata.row_group(group).column(0).statistics
                if positions is not None and not ((span.min <= positions) & (positions <= span.max)).any():
                    continue
                rows = documents.read_row_group(group, from_documents, use_threads=False)
                if from_tags:
                    tagged = tags.read_row_group(group, from_tags, use_threads=False)
                    for name in from_tags:
                        rows = rows.append_column(name, tagged[name])
                yield rows if positions is None else rows.filter(np.isin(rows["position"].to_numpy(), positions))

    def swap(self, old: Manifest, new: Manifest, lease: Lease, **cursors: int) -> None:
        """Makes `new` current, with the head's fields in `cursors`, and removes what only `old` needed."""
        added = new.files() - old.files()
        lease.renew()  # one that wakes from a pause must not give its files their names
        for file in added:
            if not self.path(file).exists():  # a crash may have left a retag's files half renamed
                self.staged(file).rename(self.path(file))
        for folder in {file.partition("/")[0] for file in added}:
            sync(self.folder / folder)
        cursors |= {"archived": new.batches, "unerased": sum(segment.unerased for segment in new.segments)}
        fields = (part for field in cursors.items() for part in field)
        lease.require(self._state.run(_SWAP, lease.token, new.encode(), *fields))
        self.write_listing(new)
        for file in _needed(old) - _needed(new):
            self.path(file).unlink(missing_ok=True)
            self.staged(file).unlink(missing_ok=True)

    def sweep(self, lease: Lease) -> None:
        """Removes what a crash left behind."""
        for name in FOLDERS:
            (self.folder / name).mkdir(exist_ok=True)
        found = [
            path for name in FOLDERS for end in (".parquet", _STAGED) for path in self.folder.glob(f"{name}/*{end}")
        ]
        needed = _needed(manifest := self.manifest(self._state.head()))
        lease.renew()  # so no later archiver wrote any file that was found
        self.write_listing(manifest)
        for path in found:
            if f"{path.parent.name}/{path.stem}" not in needed:
                path.unlink(missing_ok=True)

    def write_listing(self, manifest: Manifest) -> None:
        draft = self.staged(f"documents/{new_token()}")
        draft.write_bytes(manifest.encode())
        draft.replace(self.folder / LISTING)


def _needed(manifest: Manifest) -> set[str]:
    return manifest.files() | set(manifest.retag.files() if manifest.retag else [])


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
