"""Results on disk: each appears whole or not at all, never in place of an input, and with a manifest."""

import hashlib
import os
import platform
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from topicstream.errors import InputError
from topicstream.readers.paths import STDIN, is_pipe, list_files
from topicstream.readers.volumes.worksets import recording_opened

MANIFEST_FORMAT = 1
_LIBRARIES = ("topicstream", "gensim", "numba", "numpy", "pyarrow", "pystemmer", "scipy")


def manifest_path(result: Path) -> Path:
    return result.with_name(result.name + ".manifest.json")


@contextmanager
def writing(
    out: Path, command: str, inputs: Sequence[Path], settings: Mapping[str, Any], *, seed: int
) -> Iterator[Path]:
    """Yields a draft path, which becomes `out` if the block ends well. Enter it before the work, to fail early.

    Other files written beside the draft go beside `out`, and the one manifest lists them all.
    """
    files = list_files(inputs)
    _check([out], files)
    _check([manifest_path(out)], files)
    if out.parent.exists() and not out.parent.is_dir():
        raise InputError(f"{out.parent} is a file, where --out needs a folder")
    out.parent.mkdir(parents=True, exist_ok=True)
    # Hidden, so that it is not read as input; beside the result, so that the rename is atomic.
    with (
        TemporaryDirectory(prefix=".topicstream-", dir=out.parent) as folder,
        ThreadPool(1) as hasher,
        recording_opened() as volumes,
    ):
        described = hasher.map_async(lambda file: _describe(file, str(file)), files)  # while the job runs
        yield Path(folder, out.name)
        drafts, known = sorted(Path(folder).iterdir()), set(files)
        manifest = {
            "format": MANIFEST_FORMAT,
            "command": command,
            "settings": settings,
            "seed": seed,
            "inputs": described.get()
            + [_describe(file, str(file)) for file in list_files(volumes) if file not in known],
            "outputs": [_describe(draft, draft.name) for draft in drafts],
            "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        }
        drafts.append(manifest_path(Path(folder, out.name)))
        drafts[-1].write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
        _check([out.with_name(draft.name) for draft in drafts], files)
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        for draft in drafts:
            draft.replace(out.with_name(draft.name))


def was_made_from(result: Path, inputs: Sequence[Path]) -> bool:
    """Whether a result's manifest, if it has one, lists the content of any of these inputs."""
    try:
        used = {entry["sha256"] for entry in orjson.loads(manifest_path(result).read_bytes())["inputs"]} - {None}
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return any(_describe(file, "")["sha256"] in used for file in list_files(inputs))


def _check(targets: list[Path], inputs: list[Path]) -> None:
    for target in filter(Path.exists, targets):
        status = target.stat()
        if not target.is_file() or os.path.realpath(target.parent) == "/dev":
            raise InputError(f"{target} is a folder or a device; give --out the name of a file")
        for source in inputs:
            if source == STDIN:
                same = os.path.samestat(status, os.fstat(sys.stdin.fileno()))
            else:
                same = source.exists() and os.path.samestat(status, source.stat())
            if same:
                raise InputError(f"{target} is one of the inputs, and would be overwritten; choose another --out")


def _describe(path: Path, name: str) -> dict[str, Any]:
    entry: dict[str, Any] = {"path": name.encode(errors="replace").decode(), "sha256": None}
    if not is_pipe(path) and os.access(path, os.R_OK):
        with path.open("rb") as file:
            entry["sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    return entry
