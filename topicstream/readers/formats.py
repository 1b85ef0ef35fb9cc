"""Which reader a file gets. A new format is a function from chunks to batches, and a line here."""

import codecs
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePath, PurePosixPath
from typing import cast

from topicstream.document import Batch
from topicstream.errors import InputError
from topicstream.readers import archives, subsets
from topicstream.readers.json_files import read_json_lines, read_json_values
from topicstream.readers.mbox import ENVELOPE, read_mbox
from topicstream.readers.parquet import read_parquet
from topicstream.readers.records import parse_records, refusal
from topicstream.readers.sites import STACK_EXCHANGE, read_stack_exchange, site_parser
from topicstream.readers.streams import COMPRESSED, Stream
from topicstream.readers.tables import find_header, read_table
from topicstream.readers.volumes import features, scans, worksets
from topicstream.readers.volumes.catalogues import described
from topicstream.readers.volumes.locations import VOLUME_ID
from topicstream.readers.volumes.plain import read_text
from topicstream.readers.volumes.volume import MAX_VOLUME_BYTES, TOO_LARGE, Item, Unread, Volume, whole
from topicstream.readers.xlsx import WORKBOOK, read_xlsx
from topicstream.settings import ReadSettings

Reader = Callable[[Iterable[bytes], str, ReadSettings], Iterator[Item]]

MAX_INNER_ZIP_BYTES = 256 * 2**20
_LINES_SUFFIXES, _JSON_SUFFIXES, _TABLE_SUFFIXES = (".jsonl", ".ndjson"), (".json", ".jsonld"), (".csv", ".tsv")
_TEXT_SUFFIXES, _ZIP_SUFFIXES = (".txt", ".text", ".md"), (".zip", ".xlsx")
_KNOWN = (
    *_LINES_SUFFIXES,
    *_JSON_SUFFIXES,
    *_TABLE_SUFFIXES,
    *_TEXT_SUFFIXES,
    *_ZIP_SUFFIXES,
    ".parquet",
    ".xml",
    ".mbox",
)
_UNKNOWN = f"the file is in no known format; these are read: {' '.join(_KNOWN)}, also as {' '.join(COMPRESSED)}"
_HEAD_BYTES = 2**16
_SMALL_BZ2_BYTES = 64 * 2**20
# An array, or an object whose first line leaves it open.
_SPREAD_JSON = re.compile(rb'\s*(\[\s*([{\]]|\Z)|\{([^\r\n]*[,\[{])?[ \t]*[\r\n]\s*("|\Z))')
_ARRAY_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")
_OBJECT_LINE = re.compile(rb'^\{[ \t]*"', re.MULTILINE)


@dataclass(frozen=True)
class Source:
    origin: str
    name: str  # its path within the folder that was given, which is the id of a text file
    path: Path | None = None  # None in a zip or a pipe
    in_folder: bool = False
    row: Mapping[str, str] = field(default_factory=dict)  # what a metadata table says of it
    zips: int = 0  # that it lies within
    listed: bool = False  # by a workset, so that it cannot be one itself
    wanted: Set[str] | None = None  # the only ids that will be kept, so that a list of volumes need not load others


def read_path(source: Source, settings: ReadSettings) -> Iterator[tuple[Item, int]]:
    """Each item of a file on disk, with how far into the file it ends."""
    path = cast(Path, source.path)
    try:
        if path.is_dir():
            yield Unread(partial(scans.load_folder, path), source.origin), 0
        elif path.name.endswith(".json.bz2") and path.is_file() and path.stat().st_size < _SMALL_BZ2_BYTES:
            # Most likely Extracted Features. To look would be most of the work, so that too is left to a thread.
            def otherwise() -> Iterator[Item]:
                return (item for item, _ in _read_opened(path, source, settings))

            yield Unread(partial(features.load_features, path), source.origin, otherwise=otherwise), 0
        else:
            yield from _read_opened(path, source, settings)
    except OSError as error:
        yield refusal(source.origin, 0, f"the file cannot be read: {error.strerror or error}"), 0


def _read_opened(path: Path, source: Source, settings: ReadSettings) -> Iterator[tuple[Item, int]]:
    with path.open("rb") as file:
        for item in read_file(file, source, settings):
            yield item, file.tell() if file.seekable() else 0


def read_file(file: io.BufferedReader, source: Source, settings: ReadSettings) -> Iterator[Item]:
    path, origin = PurePath(source.name.lower()), source.origin
    suffix = (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix
    if not suffix[1:].isalnum() or suffix[1:].isdigit():  # the end of a name such as "dump.2020" is no format
        suffix = ""
    if source.in_folder and suffix and suffix not in (*_KNOWN, subsets.SUFFIX):
        yield refusal(origin, 0, _UNKNOWN)
        return
    if source.in_folder and path.name == "metadata.xlsx":
        yield refusal(origin, 0, "to describe the books beside it, save this table as metadata.csv")
        return
    magic = b"" if suffix in _KNOWN else file.peek(4)
    if suffix == ".parquet" or magic.startswith(b"PAR1"):
        yield from read_parquet(file, origin, settings)
        return
    line = 0
    try:
        if suffix in _ZIP_SUFFIXES or magic.startswith(b"PK\3\4"):
            yield from _read_zip(file, source, settings)
            return
        stream = Stream(file, settings.encoding)
        chunks = iter(stream)
        head = next(chunks, b"")
        reader = _choose(
            head[:_HEAD_BYTES], suffix, source, settings, is_pipe=not file.seekable() or source.name == "-"
        )
        for item in reader(chain([head], chunks), origin, settings):
            if isinstance(item, Batch):
                line = max(rows["line"][-1].as_py() if len(rows) else line for rows in (item.documents, item.rejected))
            elif stream.damage and item.line <= 1:  # part of a book must not pass for the book
                break
            yield item
        if stream.damage:
            yield refusal(origin, line + 1, f"the file is cut short or damaged, so the rest is unread: {stream.damage}")
    except InputError as error:
        yield refusal(origin, 0, str(error))


def _choose(head: bytes, suffix: str, source: Source, settings: ReadSettings, *, is_pipe: bool) -> Reader:
    """The reader for a file that begins with `head`. It raises InputError if there is none."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("the file is not UTF-8; give --encoding utf-16")
    if head.startswith(subsets.MARK):
        raise InputError("a workset from `subset` is read only where it is named itself, uncompressed and not piped")
    if ENVELOPE.match(head.lstrip()):
        return read_mbox
    if STACK_EXCHANGE.match(head):
        return read_stack_exchange
    if suffix in (".xml", ".mbox"):
        raise InputError("of XML, only Stack Exchange's Posts.xml is read, and a mailbox must begin with a From line")
    if suffix not in _LINES_SUFFIXES and head.lstrip().startswith(b"{") and features.is_features(head):
        return _read_features
    if suffix not in _LINES_SUFFIXES and (as_workset := _workset_reader(source, settings, head)):
        return as_workset
    parse = (None if settings.fields else site_parser(head, source.origin)) or parse_records
    as_lines, as_values = partial(read_json_lines, parse=parse), partial(read_json_values, parse=parse)
    if suffix in _LINES_SUFFIXES:
        return as_values if _ARRAY_OF_OBJECTS.match(head) else as_lines
    if suffix in _TABLE_SUFFIXES:
        return read_table
    if suffix in _TEXT_SUFFIXES:
        return partial(read_text, source.name, source.row, listed=source.listed)
    if _SPREAD_JSON.match(head) or (suffix in _JSON_SUFFIXES and not _OBJECT_LINE.search(head)):
        return as_values
    if suffix in _JSON_SUFFIXES or _OBJECT_LINE.search(head, 0, _HEAD_BYTES if is_pipe else 4096):
        return as_lines
    if b"\0" in head:
        raise InputError(_UNKNOWN)
    header = find_header(head.splitlines(), settings.fields)
    if header and (len(header.names) > 1 or is_pipe):
        return read_table
    if is_pipe:
        return as_lines
    if suffix:
        raise InputError(_UNKNOWN)
    return partial(read_text, source.name, source.row, listed=source.listed)


def _workset_reader(source: Source, settings: ReadSettings, head: bytes) -> Reader | None:
    may_list = not (source.listed or settings.fields)
    return partial(_read_workset, source) if may_list and worksets.is_workset(head, settings.volumes) else None


def _read_features(chunks: Iterable[bytes], origin: str, settings: ReadSettings) -> Iterator[Item]:
    yield Unread(partial(features.parse_features, whole(chunks)), origin)


def _read_workset(source: Source, chunks: Iterable[bytes], origin: str, settings: ReadSettings) -> Iterator[Item]:
    folder = Path(settings.volumes or (source.path.parent if source.path else ""))
    rest = iter(chunks)
    entries = worksets.entries(next(rest), rest)
    if source.wanted is not None:
        entries = worksets.among(entries, {id.removeprefix(settings.id_prefix) for id in source.wanted})
    for line, name, row, problem in entries:
        if problem or not (path := worksets.locate(name, folder)):
            reason = (
                problem or f"the volume {name:.200} is not in {folder}; name the folder that holds it with --volumes"
            )
            yield refusal(origin, line, reason, id=settings.id_prefix + name)
            continue
        is_book = path.is_relative_to(folder / name) or path == folder / f"{name}.txt"
        member = Source(str(path), path.relative_to(folder).as_posix() if is_book else path.name, path, listed=True)
        if VOLUME_ID.fullmatch(name):
            member = replace(member, row={"id": name})
        worksets.note_opened(path)
        for item, _ in read_path(member, settings):
            if isinstance(item, Unread) and row:
                item = replace(item, load=partial(_load_described, item.load, row, settings.date_order))
            yield item


def _load_described(load: Callable[[], Volume | None], row: Mapping[str, str], order: str | None) -> Volume | None:
    """A workset describes only a volume that has no record of its own, so that each reads the same by any route."""
    volume = load()
    return described(volume, row, order) if volume and not volume.title else volume


def _read_zip(file: io.BufferedReader, source: Source, settings: ReadSettings) -> Iterator[Item]:
    if source.zips > 1 or not file.seekable():
        raise InputError("a zip cannot be read from a pipe, or from within two others; unpack it")
    if source.zips:  # to seek in a packed member would unpack it again and again
        if len(data := file.read(MAX_INNER_ZIP_BYTES + 1)) > MAX_INNER_ZIP_BYTES:
            raise InputError(f"a zip within a zip is larger than {MAX_INNER_ZIP_BYTES >> 20} MiB; unpack the outer one")
        file = cast(io.BufferedReader, io.BytesIO(data))
    try:
        size = file.seek(0, io.SEEK_END)
        with zipfile.ZipFile(file) as archive:
            members = archives.members(archive, size)
            if any(member.filename == WORKBOOK for member in members):
                yield from read_xlsx(file, archive, source.origin, settings, partial(_workset_reader, source, settings))
            else:
                yield from _read_members(archive, members, source, settings)
    except InputError:
        raise
    except (*archives.DAMAGE, ValueError, OSError) as error:
        raise InputError(f"the zip is cut short or damaged, so the rest is unread: {error}") from None


def _read_members(
    archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], source: Source, settings: ReadSettings
) -> Iterator[Item]:
    path = source.path or Path(source.origin)
    groups: dict[str | None, list[zipfile.ZipInfo]] = defaultdict(list)
    for member in members:
        groups[scans.page_folder_id(member.filename, path)].append(member)
    others = groups.pop(None, [])
    for name, pages in groups.items():
        origin = source.origin if len(groups) == 1 else f"{source.origin}/{PurePosixPath(pages[0].filename).parent}"
        try:
            if sum(page.file_size for page in pages) > MAX_VOLUME_BYTES:
                raise InputError(TOO_LARGE)
            files = {PurePosixPath(page.filename).name: archive.read(page) for page in pages}
        except (*archives.DAMAGE, InputError) as error:
            yield refusal(origin, 0, f"the volume's pages cannot be unpacked: {error}", id=name)
            continue
        mets = scans.mets_path(path) if len(groups) == 1 else None
        yield Unread(partial(scans.scanned_volume, str(name), files, mets), origin, id=name)
    beside_pages = {PurePosixPath(pages[0].filename).parent for pages in groups.values()}
    for member in others:
        origin, inner = f"{source.origin}/{member.filename}", PurePosixPath(member.filename)
        if inner.name == "ERROR.err":
            with archive.open(member) as file:
                said = " ".join(file.read(1000).decode(errors="replace").split())
            yield refusal(origin, 0, f"the download lacks a volume: {said}")
        elif inner.parent not in beside_pages and inner.name != "volume-rights.txt":  # images and coordinates lie there
            with archive.open(member) as file:
                within = Source(origin, member.filename, in_folder=True, zips=source.zips + 1)
                yield from read_file(cast(io.BufferedReader, file), within, settings)
