"""Which reader a file gets. A new format is a function from chunks to batches, and a line here."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePath

from topicstream.document import MAX_RECORD_BYTES, Batch
from topicstream.readers.json_files import read_json_lines, read_json_values
from topicstream.readers.parquet import read_parquet
from topicstream.readers.records import TOO_LARGE, from_objects, refusal
from topicstream.readers.streams import COMPRESSED, Stream
from topicstream.readers.tables import find_header, read_table
from topicstream.settings import ReadSettings

Reader = Callable[[Iterable[bytes], str, ReadSettings], Iterator[Batch]]

_BY_SUFFIX: dict[str, Reader] = {
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".csv": read_table,
    ".tsv": read_table,
}
_TEXT_SUFFIXES = (".txt", ".text", ".md")
_KNOWN = (*_BY_SUFFIX, ".json", ".parquet", *_TEXT_SUFFIXES)
_UNKNOWN = f"the file is in no known format; these are read: {' '.join(_KNOWN)}, also as {' '.join(COMPRESSED)}"
_HEAD_BYTES = 2**16
# An array, or an object whose first line leaves it open.
_SPREAD_JSON = re.compile(rb'\s*(\[\s*([{\]]|\Z)|\{([^\r\n]*[,\[{])?[ \t]*[\r\n]\s*("|\Z))')
_ARRAY_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")
_OBJECT_LINE = re.compile(rb'^\{[ \t]*"', re.MULTILINE)


def read_file(
    file: io.BufferedReader, origin: str, name: str, settings: ReadSettings, *, in_folder: bool
) -> Iterator[Batch]:
    """Reads one file. `name` is its path within the folder that was given, and the id of a text file."""
    path = PurePath(name.lower())
    suffix = (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix
    if not suffix[1:].isalnum() or suffix[1:].isdigit():  # the end of a name such as "dump.2020" is no format
        suffix = ""
    if in_folder and suffix and suffix not in _KNOWN:
        yield refusal(origin, 0, _UNKNOWN)
        return
    if suffix == ".parquet" or (suffix not in _KNOWN and file.peek(4).startswith(b"PAR1")):
        yield from read_parquet(file, origin, settings)
        return
    stream = Stream(file, settings.encoding)
    chunks = iter(stream)
    head = next(chunks, b"")
    reader = _choose(head[:_HEAD_BYTES], suffix, name, settings, is_pipe=not file.seekable() or name == "-")
    if isinstance(reader, str):
        yield refusal(origin, 0, reader)
        return
    line = 0
    for batch in reader(chain([head], chunks), origin, settings):
        line = max(table["line"][-1].as_py() if len(table) else line for table in (batch.documents, batch.rejected))
        yield batch
    if stream.damage:
        yield refusal(origin, line + 1, f"the file is cut short or damaged, so the rest is unread: {stream.damage}")


def _choose(head: bytes, suffix: str, name: str, settings: ReadSettings, *, is_pipe: bool) -> Reader | str:
    """The reader for a file that begins with `head`, or why there is none."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "the file is not UTF-8; give --encoding utf-16"
    if _BY_SUFFIX.get(suffix) is read_json_lines and _ARRAY_OF_OBJECTS.match(head):
        return read_json_values
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in _TEXT_SUFFIXES:
        return partial(_read_text, name)
    if _SPREAD_JSON.match(head) or (suffix == ".json" and not _OBJECT_LINE.search(head)):
        return read_json_values
    if suffix == ".json" or _OBJECT_LINE.search(head, 0, _HEAD_BYTES if is_pipe else 4096):
        return read_json_lines
    if b"\0" in head:
        return _UNKNOWN
    header = find_header(head.splitlines(), settings.fields)
    if header and (len(header.names) > 1 or is_pipe):
        return read_table
    if is_pipe:
        return read_json_lines
    return _UNKNOWN if suffix else partial(_read_text, name)


def _read_text(name: str, chunks: Iterable[bytes], origin: str, settings: ReadSettings) -> Iterator[Batch]:
    content = b""
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_RECORD_BYTES:
            yield refusal(origin, 1, TOO_LARGE, content)
            return
    record = {"id": name, "text": b"\n".join(content.splitlines()).decode(errors="surrogateescape").rstrip()}
    yield from_objects([record], origin=origin, lines=[1], settings=ReadSettings(id_prefix=settings.id_prefix))
