"""Files that grow at their end: where their whole records stop, and how a stretch of those is read."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import Batch
from topicstream.readers.json_files import read_json_lines
from topicstream.readers.mbox import ENVELOPE, read_mbox
from topicstream.readers.records import parse_records
from topicstream.readers.sites import site_parser
from topicstream.readers.streams import Stream
from topicstream.readers.tables import find_header, read_table
from topicstream.readers.volumes.catalogues import TABLE_NAMES
from topicstream.readers.volumes.features import is_features
from topicstream.readers.volumes.worksets import is_workset
from topicstream.settings import ReadSettings

HEAD_BYTES = 2**16

_ROTATED = re.compile(r"[-.]\d[-\d]*$")  # posts.csv.1, posts.csv-20200131
_LAST_MESSAGE = re.compile(rb"(?s:.*)\n(?=%s)" % ENVELOPE.pattern)


@dataclass(frozen=True)
class Growing:
    reader: Callable[[Iterable[bytes], str, ReadSettings], Iterator[Batch]]
    finished: Callable[[bytes, bool], int]  # the size of the whole records, given whether the file has come to rest
    header: bytes = b""

    def read(self, records: bytes, lines_before: int, origin: str, settings: ReadSettings) -> Iterator[Batch]:
        header = self.header if lines_before else b""
        shift = lines_before - header.count(b"\n")
        stream = Stream(io.BufferedReader(io.BytesIO(header + records)), settings.encoding)
        for batch in self.reader(stream, origin, settings):
            yield Batch(_shifted(batch.documents, shift), _shifted(batch.rejected, shift))


def growing(head: bytes, name: str, origin: str, settings: ReadSettings) -> Growing | None:
    """How to follow a file that begins with `head`. None: it can only be read whole."""
    path, text = PurePath(_ROTATED.sub("", name.lower())), head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"\0" in head[:4096]:  # UTF-16, whose lines end in two bytes, or not text
        return None
    if ENVELOPE.match(text):
        return Growing(read_mbox, _whole_messages)
    first, ended, _ = text.partition(b"\n")
    is_lines = path.suffix not in (".txt", ".text", ".md") and ended and _is_object(first)
    if (path.suffix in (".jsonl", ".ndjson") and not text.startswith(b"[")) or (
        is_lines and not is_features(text) and not is_workset(text, settings.volumes)
    ):
        parse = (None if settings.fields else site_parser(text, origin)) or parse_records
        return Growing(partial(read_json_lines, parse=parse), _whole_lines)
    if path.suffix in (".csv", ".tsv") and path.name not in TABLE_NAMES and not is_workset(text, settings.volumes):
        lines = head[: head.rfind(b"\n") + 1].splitlines(keepends=True)
        decoded = [line.decode(settings.encoding, "replace").lstrip("\ufeff").encode() for line in lines[:100]]
        if header := find_header([line.rstrip(b"\r\n") for line in decoded], settings.fields):
            above = b"".join(lines[: header.line])
            return Growing(read_table, partial(_whole_rows, header.delimiter.encode()), above)
    return None


def _is_object(line: bytes) -> bool:
    with suppress(orjson.JSONDecodeError):
        return isinstance(orjson.loads(line), dict)
    return False


def _whole_lines(data: bytes, _at_rest: bool) -> int:
    """A last line that is a whole object needs no line's end."""
    end = data.rfind(b"\n") + 1
    return len(data) if _is_object(data[end:]) else end


def _whole_rows(delimiter: bytes, data: bytes, _at_rest: bool) -> int:
    """A line's end within a quoted cell ends no row."""
    cell = rb'(?: *"(?:[^"]++|"")*+"|(?! *"))[^%s\n]*+' % delimiter
    rows = re.match(rb"(?:%s(?:[%s]%s)*+\n)*+" % (cell, delimiter, cell), data)
    return rows.end() if rows else 0


def _whole_messages(data: bytes, at_rest: bool) -> int:
    """Only the next message, or a pause after an empty line, shows that one has ended."""
    if at_rest and data.endswith((b"\n\n", b"\n\r\n")):
        return len(data)
    return last.end() if (last := _LAST_MESSAGE.match(data)) else 0


def _shifted(rows: pa.Table, lines: int) -> pa.Table:
    return rows.set_column(rows.schema.get_field_index("line"), "line", pc.add(rows["line"], lines))
