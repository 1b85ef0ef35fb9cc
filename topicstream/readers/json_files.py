"""JSON Lines, JSON arrays and pretty-printed objects, all streamed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from topicstream.document import EXCERPT_LENGTH, MAX_RECORD_BYTES, Batch
from topicstream.readers.records import TOO_LARGE, parse_records, refusal
from topicstream.readers.streams import BATCH_RECORDS, Oversized, split_lines
from topicstream.settings import ReadSettings

Parse = Callable[..., Batch]  # called as `parse_records` is

_IN_STRING = rb'(?:[^"\\\n]++|\\.)*+'
_STRING_REST = re.compile(_IN_STRING)
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"%s")*+' % _IN_STRING)
_TO_VALUE = re.compile(rb"[\s,]*+")
_SCALAR_REST = re.compile(rb'[^\s,"\[\]{}]*+')


def read_json_lines(
    chunks: Iterable[bytes], origin: str, settings: ReadSettings, parse: Parse = parse_records
) -> Iterator[Batch]:
    first = 1
    for records in split_lines(chunks):
        lines: Sequence[int] = range(first, first + len(records))
        first += len(records)
        if not all(records) or any(map(bytes.isspace, records)):
            kept = [row for row, record in enumerate(records) if record.strip() or isinstance(record, Oversized)]
            records, lines = [records[row] for row in kept], [lines[row] for row in kept]
        yield from _batches(records, lines, origin, settings, parse)


def read_json_values(
    chunks: Iterable[bytes], origin: str, settings: ReadSettings, parse: Parse = parse_records
) -> Iterator[Batch]:
    """Reads the elements of arrays, and objects that follow one another."""
    cutter = _Cutter()
    for chunk in chunks:
        yield from _batches(*cutter.feed(chunk), origin, settings, parse)
    yield from _batches(*cutter.feed(b"\n"), origin, settings, parse)
    if cutter.depth or cutter.in_array:
        reason = "the file ends inside a JSON array or object: it is cut short, or a bracket is missing"
        yield refusal(origin, cutter.line - (not cutter.depth), reason, bytes(cutter.value))


def _batches(
    records: list[bytes], lines: Sequence[int], origin: str, settings: ReadSettings, parse: Parse
) -> Iterator[Batch]:
    start = 0
    if records and isinstance(records[0], Oversized):  # being larger than a chunk, it can only end in the first place
        yield refusal(origin, lines[0], TOO_LARGE, records[0])
        start = 1
    parts = -(-(len(records) - start) // BATCH_RECORDS)
    for part in range(parts):
        rows = slice(*(start + (len(records) - start) * edge // parts for edge in (part, part + 1)))
        yield parse(records[rows], origin=origin, lines=lines[rows], settings=settings)


class _Cutter:
    """Finds where each value ends by its brackets alone, so that a broken or huge one costs only itself."""

    def __init__(self) -> None:
        self.value = bytearray()  # what earlier chunks held of the value being read
        self.line = 1  # where that value began
        self.depth = 0
        self.in_array = False
        self._in_value = self._in_string = self._oversized = False
        self._next_line = 1
        self._held = b""  # a backslash at a chunk's end, whose meaning is in the next

    def feed(self, chunk: bytes) -> tuple[list[bytes], list[int]]:
        data, self._held = self._held + chunk, b""
        records: list[bytes] = []
        lines: list[int] = []
        at = counted = 0
        while at < len(data):
            start = at
            if not self._in_value:
                start = at = _skip(_TO_VALUE, data, at)
                self._next_line += data.count(b"\n", counted, at)
                self.line, counted = self._next_line, at
                if at == len(data):
                    break
                if data[at] == ord("]" if self.in_array else "["):
                    self.in_array, at = not self.in_array, at + 1
                    continue
                self._in_value, self._in_string, self.depth = True, data[at] == ord('"'), int(data[at] in b"[{")
                at += 1
            at = self._scan(data, at)
            if not self._oversized:
                self.value += data[start:at]
                if len(self.value) > MAX_RECORD_BYTES:
                    self._oversized, self.value = True, self.value[:EXCERPT_LENGTH]
            if self._in_value:
                self._held = data[at:]
                break
            records.append(Oversized(self.value) if self._oversized else bytes(self.value))
            lines.append(self.line)
            self._oversized, self.value = False, bytearray()
        self._next_line += data.count(b"\n", counted)
        return records, lines

    def _scan(self, data: bytes, at: int) -> int:
        """Moves to the end of the value, or as far as `data` goes."""
        if not (self.depth or self._in_string):
            at = _skip(_SCALAR_REST, data, at)
            self._in_value = at == len(data)
            return at
        while self.depth or self._in_string:
            at = _skip(_STRING_REST if self._in_string else _TO_BRACKET, data, at)
            if at == len(data) or (at == len(data) - 1 and data[at] == ord("\\")):
                return at
            if self._in_string or data[at] == ord('"'):  # a line's end closes a string that lacks its quote
                self._in_string = not self._in_string
            else:
                self.depth += 1 if data[at] in b"[{" else -1
            at += 1
        self._in_value = False
        return at


def _skip(pattern: re.Pattern[bytes], data: bytes, at: int) -> int:
    found = pattern.match(data, at)
    return found.end() if found else at
