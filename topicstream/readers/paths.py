"""Files, folders and standard input, as batches of documents."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from topicstream.document import Batch
from topicstream.errors import InputError
from topicstream.readers.fields import check_mapping
from topicstream.readers.formats import read_file
from topicstream.readers.records import as_records, refusal
from topicstream.readers.streams import BATCH_RECORDS, CHUNK_BYTES
from topicstream.readers.times import AMBIGUOUS, OTHER_ORDER
from topicstream.settings import ReadSettings

STDIN = Path("-")
AnyPath = str | os.PathLike[str]


class RejectedRecordWarning(UserWarning):
    """`read` met a record that is no document, and went on."""


@dataclass(frozen=True)
class _Input:
    path: Path
    name: str  # its path within the folder that was given
    in_folder: bool = False


def list_files(paths: Iterable[AnyPath]) -> list[Path]:
    """Every file once, sorted, with folders expanded and their hidden files left out."""
    return [found.path for found in _inputs(paths)]


def is_pipe(path: Path) -> bool:
    """Whether a path can be read only once, and has no size."""
    return path == STDIN or not path.is_file()


def read_batches(
    paths: Iterable[AnyPath], settings: ReadSettings, on_progress: Callable[[int], None] | None = None
) -> Iterator[Batch]:
    """Bounded batches of all that `paths` hold. A missing path or a bad setting raises at once.

    Before each batch, `on_progress` gets the number of bytes on disk that were read since its last call.
    """
    check_mapping(settings.fields)
    try:
        b"a".decode(settings.encoding, "ignore")
    except LookupError:
        raise InputError(f"--encoding {settings.encoding} is unknown; try cp1252, latin-1 or utf-16") from None
    if settings.date_order not in (None, "dmy", "mdy"):
        raise InputError(f"the date order {settings.date_order!r} is neither 'dmy' nor 'mdy'")
    return _gathered(_inputs(paths), settings, on_progress or (lambda _: None))


def read(
    path: AnyPath | Iterable[AnyPath], *, on_rejected: Callable[[dict[str, Any]], None] | None = None, **options: Any
) -> Iterator[dict[str, Any]]:
    """Yields the documents of files or folders, as `topicstream inspect` prints them.

    The options are `fields`, `id_prefix`, `encoding` and `date_order`. Each bad record is a RejectedRecordWarning,
    or goes to `on_rejected` with its `origin`, `line`, `id`, `reason` and `record`.
    """
    batches = read_batches([path] if isinstance(path, str | os.PathLike) else path, ReadSettings(**options))

    def documents() -> Iterator[dict[str, Any]]:
        for batch in batches:
            for row in batch.rejected.to_pylist():
                if on_rejected:
                    on_rejected(row)
                else:
                    warnings.warn(describe_rejected(row), RejectedRecordWarning, stacklevel=2)
            yield from as_records(batch.documents)

    return documents()


def describe_rejected(row: dict[str, Any]) -> str:
    """As in "posts.jsonl:7: the text is empty". Line 0 stands for a whole file."""
    return f"{row['origin']}:{row['line']}: {row['reason']}" if row["line"] else f"{row['origin']}: {row['reason']}"


def _inputs(paths: Iterable[AnyPath]) -> list[_Input]:
    found: list[_Input] = []
    for path in map(Path, paths):
        if path != STDIN and path.is_dir():
            found += (_Input(file, file.relative_to(path).as_posix(), True) for file in _walk(path))
        elif path == STDIN or path.exists():
            found.append(_Input(path, path.name))
        else:
            raise InputError(f"{path} does not exist; give a file, a folder, or - for standard input")
    found.sort(key=lambda each: (each.path.absolute(), each.name))
    return list({os.path.normpath(each.path.absolute()): each for each in found}.values())


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise InputError(f"the folder {error.filename} cannot be listed: {error.strerror}")

    seen = {root.resolve()}
    for folder, folders, files in os.walk(root, onerror=fail, followlinks=True):
        visible = sorted(name for name in folders if not name.startswith("."))
        folders.clear()
        for name in visible:
            if (real := Path(folder, name).resolve()) not in seen:  # links may form a loop
                seen.add(real)
                folders.append(name)
        yield from (Path(folder, name) for name in files if not name.startswith("."))


def _gathered(inputs: list[_Input], settings: ReadSettings, on_progress: Callable[[int], None]) -> Iterator[Batch]:
    """Joins the batches of small files, since every batch has a fixed cost downstream."""
    held: list[Batch] = []
    records = size = unreported = 0

    def release() -> Iterator[Batch]:
        nonlocal records, size, unreported
        on_progress(unreported)
        joined, records, size, unreported = Batch.concat(held), 0, 0, 0
        held.clear()
        if len(joined):
            yield Batch(joined.documents.combine_chunks(), joined.rejected.combine_chunks())

    for source in inputs:
        piped, reported = is_pipe(source.path), 0
        if piped and held:
            yield from release()
        for batch, position in _with_date_order(source, settings):
            if held and (records + len(batch) > BATCH_RECORDS or size + batch.documents.nbytes > CHUNK_BYTES):
                yield from release()
            held.append(batch)
            records, size = records + len(batch), size + batch.documents.nbytes
            unreported, reported = unreported + max(position - reported, 0), max(position, reported)
            if piped or records > BATCH_RECORDS // 2 or size > CHUNK_BYTES // 2:
                yield from release()
        unreported += 0 if piped else max(source.path.stat().st_size - reported, 0)
    yield from release()


def _with_date_order(source: _Input, settings: ReadSettings) -> Iterator[tuple[Batch, int]]:
    """Reads a file. At a date such as 03/04/2020, it lets the file's other dates say which comes first."""
    undecided = settings.date_order is None and not is_pipe(source.path)
    for number, (batch, position) in enumerate(_opened(source, settings)):
        if undecided and _mentions(batch, AMBIGUOUS):
            undecided = False
            if order := _date_order(source, settings):
                yield from islice(_opened(source, replace(settings, date_order=order)), number, None)
                return
        yield batch, position


def _date_order(source: _Input, settings: ReadSettings) -> str | None:
    trials = (_opened(source, replace(settings, date_order=order)) for order in ("dmy", "mdy"))
    for (day_first, _), (month_first, _) in zip(*trials, strict=False):
        not_dmy, not_mdy = _mentions(day_first, OTHER_ORDER), _mentions(month_first, OTHER_ORDER)
        if not_dmy or not_mdy:
            return None if not_dmy and not_mdy else "mdy" if not_dmy else "dmy"
    return None


def _mentions(batch: Batch, cause: str) -> bool:
    return len(batch.rejected) > 0 and any(cause in reason for reason in batch.rejected["reason"].to_pylist())


def _opened(source: _Input, settings: ReadSettings) -> Iterator[tuple[Batch, int]]:
    """Each batch of a file, with how far into the file it ends."""
    if source.path == STDIN:
        # A reader of its own: Python aborts at exit if a thread still waits inside sys.stdin's.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stdin:
            yield from ((batch, 0) for batch in read_file(stdin, "stdin", "-", settings, in_folder=False))
        return
    origin = str(source.path)
    if source.in_folder and is_pipe(source.path):
        yield refusal(origin, 0, "this is a broken link or no regular file"), 0
        return
    try:
        with source.path.open("rb") as file:
            for batch in read_file(file, origin, source.name, settings, in_folder=source.in_folder):
                yield batch, file.tell() if file.seekable() else 0
    except OSError as error:
        yield refusal(origin, 0, f"the file cannot be read: {error.strerror or error}"), 0
