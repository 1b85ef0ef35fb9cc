"""Files, folders and standard input, as batches of documents."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from topicstream.document import Batch
from topicstream.errors import InputError
from topicstream.readers.data_folder import archive_of, archives_in, read_archive
from topicstream.readers.fields import check_mapping
from topicstream.readers.formats import Source, read_file, read_path
from topicstream.readers.members import Sieve
from topicstream.readers.records import as_records, refusal
from topicstream.readers.streams import BATCH_RECORDS, CHUNK_BYTES
from topicstream.readers.subsets import Members, Place, is_subset, read_subset
from topicstream.readers.times import AMBIGUOUS, OTHER_ORDER
from topicstream.readers.volumes.catalogues import Catalogues
from topicstream.readers.volumes.companions import reading_path
from topicstream.readers.volumes.decoding import Decoder, Made, as_passages
from topicstream.readers.volumes.page_types import keeping
from topicstream.readers.volumes.volume import Item, PageFilter, Volume
from topicstream.settings import LISTING, ReadSettings

STDIN = Path("-")
AnyPath = str | os.PathLike[str]


class RejectedRecordWarning(UserWarning):
    """`read` met a record that is no document, and went on."""


@dataclass(frozen=True)
class _Input:
    path: Path
    name: str  # its path within the folder that was given
    in_folder: bool = False
    members: tuple[Members, ...] | None = None  # of a workset that `subset` wrote


class _Step(NamedTuple):
    size: int  # the bytes on disk that were read for an item
    urgent: bool  # a pipe comes next, which may keep what is held waiting
    place: Place | None = None


_NOTHING = Batch()


def list_files(paths: Iterable[AnyPath]) -> list[Path]:
    """Every file once, sorted, with folders expanded and their hidden files left out.

    After a workset that `subset` wrote come the files that hold its members, which hold other documents too.
    """
    files: list[Path] = []
    for found in _inputs(paths, ReadSettings()):
        files.append(found.path)
        for path in (members.place.path for members in found.members or ()):
            files += sorted(_walk(path)) if path.is_dir() else filter(Path.is_file, [path])
    return list(dict.fromkeys(files))


def is_pipe(path: Path) -> bool:
    """Whether a path can be read only once, and has no size."""
    return path == STDIN or not path.is_file()


def read_batches(
    paths: Iterable[AnyPath],
    settings: ReadSettings,
    on_progress: Callable[[int], None] | None = None,
    *,
    keep_pages: PageFilter | None = None,
) -> Iterator[Batch]:
    """Bounded batches of the posts and passages in `paths`. A missing path or a bad setting raises at once.

    Before each batch, `on_progress` gets the number of bytes on disk that were read since its last call.
    `keep_pages` picks each volume's pages, and is called on several threads.
    """
    decoded = _decoded(paths, settings, as_passages, keep_pages)
    return _gathered(decoded, on_progress or (lambda _: None))


def read_volumes(
    paths: Iterable[AnyPath], settings: ReadSettings, *, keep_pages: PageFilter | None = None
) -> Iterator[Volume | Batch]:
    """Each volume whole. Rejected rows, and any posts among the volumes, come as batches."""
    return (item for item, _ in read_placed(paths, settings, lambda volume: volume, keep_pages=keep_pages))


def read_placed(
    paths: Iterable[AnyPath],
    settings: ReadSettings,
    make: Callable[[Volume], Made],
    on_progress: Callable[[int], None] | None = None,
    *,
    keep_pages: PageFilter | None = None,
    linked: bool = False,
) -> Iterator[tuple[Made | Batch, Place]]:
    """Batches, and what `make` makes of each volume, with the place from which each can be read again.

    `make` runs on several threads, and rejects a volume by raising InputError. `linked` is as in `read_archive`.
    """
    decoded = _decoded(paths, settings, make, keep_pages, linked)

    def placed() -> Iterator[tuple[Made | Batch, Place]]:
        for item, step in decoded:
            if on_progress:
                on_progress(step.size)
            if step.place and (not isinstance(item, Batch) or len(item)):
                yield item, step.place

    return placed()


def check_settings(settings: ReadSettings) -> None:
    check_mapping(settings.fields)
    try:
        b"a".decode(settings.encoding, "ignore")
    except LookupError:
        raise InputError(f"--encoding {settings.encoding} is unknown; try cp1252, latin-1 or utf-16") from None
    if settings.date_order not in (None, "dmy", "mdy"):
        raise InputError(f"the date order {settings.date_order!r} is neither 'dmy' nor 'mdy'")
    if settings.volumes is not None and not Path(settings.volumes).is_dir():
        raise InputError(f"--volumes {settings.volumes} is not a folder; give the one that holds the workset's volumes")


def read(
    path: AnyPath | Iterable[AnyPath], *, on_rejected: Callable[[dict[str, Any]], None] | None = None, **options: Any
) -> Iterator[dict[str, Any]]:
    """Yields the documents of files or folders, as `topicstream inspect` prints them.

    The options are `fields`, `id_prefix`, `encoding`, `date_order`, `volumes` and `page_types`. Each bad record is a
    RejectedRecordWarning, or goes to `on_rejected` with its `origin`, `line`, `id`, `reason` and `record`.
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


def _decoded(
    paths: Iterable[AnyPath],
    settings: ReadSettings,
    make: Callable[[Volume], Made],
    keep_pages: PageFilter | None,
    linked: bool = False,
) -> Iterator[tuple[Made | Batch, _Step]]:
    check_settings(settings)
    decoder = Decoder(make, settings.id_prefix, keep_pages or keeping(settings.page_types))
    inputs = _inputs(paths, settings)
    within = (members.place.path for each in inputs for members in each.members or ())
    if settings.page_types and any(map(_is_archive, [*(each.path for each in inputs), *within])):
        raise InputError("a data folder keeps no pages; leave out --page-types, or give the volumes' files")
    return decoder.decode(_items(inputs, settings, linked))


def _inputs(paths: Iterable[AnyPath], settings: ReadSettings) -> list[_Input]:
    found: list[_Input] = []
    for path in map(Path, paths):
        if path != STDIN and (archive := archive_of(path)):
            found.append(_Input(archive / LISTING, LISTING))
        elif path != STDIN and path.is_dir():
            found += (_Input(file, file.relative_to(path).as_posix(), True) for file in _walk(path))
        elif path != STDIN and is_subset(path):
            found.append(_Input(path, path.name, members=tuple(read_subset(path, settings))))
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
        # The service's own data is no part of the folder that it lies in.
        visible = sorted(name for name in folders if not name.startswith(".") and not archives_in(Path(folder, name)))
        folders.clear()
        for name in visible:
            if (real := Path(folder, name).resolve()) not in seen:  # links may form a loop
                seen.add(real)
                folders.append(name)
        yield from (Path(folder, name) for name in files if not name.startswith("."))


def _gathered(
    decoded: Iterable[tuple[Iterator[Batch] | Batch, _Step]], on_progress: Callable[[int], None]
) -> Iterator[Batch]:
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

    for item, step in decoded:
        unreported += step.size
        for batch in filter(len, [item] if isinstance(item, Batch) else item):
            if held and (records + len(batch) > BATCH_RECORDS or size + batch.documents.nbytes > CHUNK_BYTES):
                yield from release()
            held.append(batch)
            records, size = records + len(batch), size + batch.documents.nbytes
            if records > BATCH_RECORDS // 2 or size > CHUNK_BYTES // 2:
                yield from release()
        if step.urgent and held:
            yield from release()
    yield from release()


def _items(inputs: list[_Input], settings: ReadSettings, linked: bool) -> Iterator[tuple[Item, _Step]]:
    catalogues, given = cache(Catalogues), {each.path for each in inputs}
    folders: set[Path] = set()

    def content(place: Place, in_folder: bool = False, wanted: Set[str] | None = None) -> Iterator[tuple[Item, int]]:
        if _is_archive(place.path):
            return ((batch, 0) for batch in read_archive(place.path.parent, linked=linked))
        row = catalogues(place.settings.encoding).row(place.path, place.name)
        source = Source(str(place.path), place.name, place.path, in_folder, row, wanted=wanted)
        return _with_date_order(source, place.settings)

    for each in inputs:
        place = Place(each.path, each.name, settings)
        items: Iterable[tuple[Item, int]] = ()
        if is_pipe(each.path):
            yield _NOTHING, _Step(0, True)
            piped = _opened(Source(str(each.path), each.name, each.path, each.in_folder), settings)
            yield from ((item, _Step(size, True, place)) for item, size in _by_steps(piped, None))
            continue
        if each.members is not None:
            for members in each.members:
                found = content(members.place, wanted=members.lines.keys()) if members.place.path.exists() else ()
                sifted = _by_steps(Sieve(members, settings.id_prefix).sift(found), members.place.path)
                yield from ((item, _Step(size, False, members.place)) for item, size in sifted)
        elif _is_archive(each.path):
            items = content(place := replace(place, settings=replace(settings, id_prefix="")))
        elif catalogues(settings.encoding).is_table(each.path):
            items = ((fault, 0) for fault in catalogues(settings.encoding).faults(each.path))
        elif path := reading_path(each.path, given, folders):
            items = content(place := replace(place, path=path), each.in_folder)
        yield from ((item, _Step(size, False, place)) for item, size in _by_steps(items, each.path))


def _is_archive(path: Path) -> bool:
    return path.name == LISTING and bool(archives_in(path.parent))


def _by_steps(items: Iterable[tuple[Item, int]], file: Path | None) -> Iterator[tuple[Item, int]]:
    """Each item with the bytes read for it, in place of its position; and then the rest of the file's bytes."""
    reported = 0
    for item, position in items:
        yield item, max(position - reported, 0)
        reported = max(position, reported)
    if file and file.is_file():
        yield _NOTHING, max(file.stat().st_size - reported, 0)


def _with_date_order(source: Source, settings: ReadSettings) -> Iterator[tuple[Item, int]]:
    """Reads a file. At a date such as 03/04/2020, it lets the file's other dates say which comes first."""
    undecided = settings.date_order is None
    for number, (item, position) in enumerate(read_path(source, settings)):
        if undecided and _mentions(item, AMBIGUOUS):
            undecided = False
            if order := _date_order(source, settings):
                yield from islice(read_path(source, replace(settings, date_order=order)), number, None)
                return
        yield item, position


def _date_order(source: Source, settings: ReadSettings) -> str | None:
    trials = (read_path(source, replace(settings, date_order=order)) for order in ("dmy", "mdy"))
    for (day_first, _), (month_first, _) in zip(*trials, strict=False):
        not_dmy, not_mdy = _mentions(day_first, OTHER_ORDER), _mentions(month_first, OTHER_ORDER)
        if not_dmy or not_mdy:
            return None if not_dmy and not_mdy else "mdy" if not_dmy else "dmy"
    return None


def _mentions(item: Item, cause: str) -> bool:
    if not isinstance(item, Batch) or not len(item.rejected):
        return False
    return any(cause in reason for reason in item.rejected["reason"].to_pylist())


def _opened(pipe: Source, settings: ReadSettings) -> Iterator[tuple[Item, int]]:
    if pipe.path == STDIN:
        # A reader of its own: Python aborts at exit if a thread still waits inside sys.stdin's.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stdin:
            yield from ((item, 0) for item in read_file(stdin, Source("stdin", "-"), settings))
    elif pipe.in_folder:
        yield refusal(pipe.origin, 0, "this is a broken link or no regular file"), 0
    else:
        yield from read_path(pipe, settings)
