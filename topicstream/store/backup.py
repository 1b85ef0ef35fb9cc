"""A stream as one zip file: its Redis keys at one moment, and the archive's files that they list."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import orjson
import pyarrow as pa

from topicstream.errors import FormatError, InputError
from topicstream.settings import StoreSettings
from topicstream.store import ids
from topicstream.store.archive import FOLDERS, sync
from topicstream.store.connect import connect
from topicstream.store.keyspace import key_names, lasting_names, read_keys, value_of, write_keys
from topicstream.store.lease import new_token
from topicstream.store.manifest import Manifest
from topicstream.store.snapshot import Snapshot
from topicstream.store.state import FORMAT, Head, State
from topicstream.store.stream import MARKER, Stream, write_marker
from topicstream.store.tables import from_bytes, to_bytes

_ABOUT, _KEYS = "backup.json", "redis.arrow"


def write_backup(stream: Stream, file: Path) -> int:
    """The service goes on meanwhile. Returns the number of documents."""
    file.touch(0o600)  # it holds the posts, and the webhooks' secrets
    with ZipFile(file, "w") as backup:
        copied: set[str] = set()
        names = lasting_names(stream.state)
        while True:
            keys = read_keys(stream.state, names)
            # Newest first, since those are the files that the archiver is about to join.
            wanted = [name for segment in reversed(_manifest(keys).segments) for name in segment.files()]
            lost = [name for name in wanted if name not in copied and not _copy(stream, name, backup, copied)]
            if missing := set(lost) & stream.archive.manifest(stream.state.head()).files():
                raise FormatError(f"Part of the archive in {stream.archive.folder} is missing: {min(missing)}")
            earlier, names = names, lasting_names(stream.state)
            if not lost and names <= earlier:
                break
        backup.writestr(_KEYS, to_bytes(keys, compression="zstd"))
        backup.writestr(_ABOUT, orjson.dumps({"format": FORMAT}))
    head = value_of(keys, "head")
    return int(dict(zip(head[::2], head[1::2], strict=True)).get(b"documents", 0))


def restore_backup(file: Path, settings: StoreSettings) -> Head:
    """Into a stream that does not exist yet. If it is interrupted, run it again."""
    with _opened(file) as backup, connect(replace(settings, kafka=None)) as (state, log):
        keys, stream = from_bytes(backup.read(_KEYS)), Stream(state, log, settings)
        _clear(state, settings)
        manifest = replace(_manifest(keys), retag=None)  # one that was under way starts again
        for folder in FOLDERS:
            (settings.archive / folder).mkdir(parents=True, exist_ok=True)
        for name in manifest.files():
            if not (path := stream.archive.path(name)).resolve().is_relative_to(settings.archive.resolve()):
                raise BadZipFile(f"it lists {name}")
            with backup.open(f"{name}.parquet") as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
            sync(path)
        write_keys(state, keys)
        state.call("SET", state.prefix + "manifest", manifest.encode())
        state.call("HSET", state.prefix + "head", "ids", 0, "id_splits", 0)
        stream.query(lambda snapshot: _rebuild_ids(state, snapshot))
        stream.archive.write_listing(manifest)
        # A new identity: from here on, its alerts are not those that the original went on to raise.
        state.call("HSET", state.prefix + "about", "identity", identity := new_token())
        write_marker(settings.archive, identity)
        state.call("HDEL", state.prefix + "about", "restoring")
        return state.head()


def _manifest(keys: pa.Table) -> Manifest:
    return Manifest.decode(stored[0]) if (stored := value_of(keys, "manifest")) else Manifest()


def _copy(stream: Stream, name: str, backup: ZipFile, copied: set[str]) -> bool:
    """False if the archiver has replaced the file."""
    try:
        source = stream.archive.path(name).open("rb")
    except FileNotFoundError:
        return False
    with source, backup.open(f"{name}.parquet", "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    copied.add(name)
    return True


@contextmanager
def _opened(file: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(file) as backup:
            if (stored := orjson.loads(backup.read(_ABOUT))["format"]) > FORMAT:
                raise FormatError(f"{file} has format {stored}, and this version reads {FORMAT}. Upgrade topicstream.")
            yield backup
    except (BadZipFile, KeyError) as error:
        raise FormatError(f"{file} is damaged, or is not what `topicstream backup` writes: {error}") from None


def _clear(state: State, settings: StoreSettings) -> None:
    """Removes only what an interrupted restore left."""
    about = state.fields("about")
    if "restoring" not in about and (
        "identity" in about or lasting_names(state) - {"about"} or (settings.archive / MARKER).exists()
    ):
        raise InputError(
            f"The stream {settings.stream!r} exists already, in Redis or in {settings.data}, and a restore replaces "
            "nothing. Give an empty --data and --redis, or another --stream."
        )
    state.call("HSET", state.prefix + "about", "restoring", 1)
    names = (state.prefix + name for name in key_names(state) if name != "about")
    while some := list(islice(names, 1000)):
        state.call("UNLINK", *some)


def _rebuild_ids(state: State, snapshot: Snapshot) -> None:
    for rows in snapshot.rows(["id", "content_hash", "passage"]):
        hashes = (rows["content_hash"].to_numpy() & ids.HASH_MASK).astype(np.int64)
        keys = ids.id_keys(rows["id"], rows["passage"].fill_null(0).to_numpy() > 0)
        ids.put(state, keys, hashes, rows["position"].to_numpy())
    for records in snapshot.records("deleted", 0):
        keys = ids.id_keys(records["id"])
        ids.put(state, keys, records["content_hash"].to_numpy(), np.full(len(keys), ids.DELETED))
