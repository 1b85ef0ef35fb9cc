"""CSV and TSV as people save them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from topicstream.document import MAX_RECORD_BYTES, Batch
from topicstream.readers.fields import meaning, plain_name
from topicstream.readers.records import BAD_ENCODING, TOO_LARGE, from_objects, refusal
from topicstream.readers.streams import BATCH_RECORDS, CHUNK_BYTES, Oversized, split_lines
from topicstream.readers.values import from_cell
from topicstream.settings import ReadSettings

HEADER_LINES = 50
_LONGEST_HEADER = 100_000
_UNDECODED = re.compile(r"[\udc80-\udcff]")
_CLOCK = re.compile(r"\d\d?:\d\d")


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    spaced: bool  # a space follows each delimiter


def find_header(lines: list[bytes], mapping: Mapping[str, str], delimiters: str = ",;\t|") -> Header | None:
    """The first row that, at one of the usual delimiters, names a text and another field; or else only a text."""
    mapped = {plain_name(path): field for field, path in mapping.items()}
    best, most = None, 0
    widest = dict.fromkeys(delimiters, 1)
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        text = line[:_LONGEST_HEADER].decode(errors="surrogateescape")
        for delimiter in widest:
            names = [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))]
            fields = {mapped.get(plain_name(name)) or _usual_field(name) for name in names} - {None}
            width = sum(map(bool, names))
            # Below a row as wide as itself, a row with "comment" in one cell is data, unless every cell names a field.
            is_lone = width == 1 and max(widest.values()) > 1
            plausible = width > widest[delimiter] or (width == len(fields) and not is_lone)
            if plausible and len(fields) > most and fields & {"text", "title", "word_counts"}:
                best, most = Header(number, delimiter, names, f"{delimiter} " in text), len(fields)
            widest[delimiter] = max(widest[delimiter], width)
        if most > 1:
            break
    return best


def read_table(chunks: Iterable[bytes], origin: str, settings: ReadSettings) -> Iterator[Batch]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES))
    blocks = split_lines(chunks)
    head: list[bytes] = []
    header = None
    for block in blocks:
        head += block
        if (header := find_header(head, settings.fields)) or len(head) >= HEADER_LINES:
            break
    if header is None:
        if first := next(filter(bytes.strip, head), None):
            yield refusal(origin, 1, no_header(first), first)
        return
    rows = TableRows(chain([head[header.line :]], blocks), header)
    yield from read_rows(header, rows, origin, settings, rows.ran_dry)


def no_header(first: bytes) -> str:
    return (
        f"no header in the first {HEADER_LINES} lines names a text column, such as text, body or content; "
        f"name it with --field text=COLUMN. The table begins {first.decode(errors='replace')[:120]!r}"
    )


def read_rows(
    header: Header,
    rows: Iterable[tuple[int, list[str], str | None]],
    origin: str,
    settings: ReadSettings,
    ran_dry: Callable[[], bool] | None = None,
) -> Iterator[Batch]:
    """Reads (line, cells, problem). A batch ends where `ran_dry` says so, or else at a size."""
    names = _distinct(header.names)
    columns = {plain_name(name): name for name in names}
    mapping = {field: columns.get(plain_name(path), path) for field, path in settings.fields.items()}
    if missing := [path for path in mapping.values() if path not in names]:
        yield refusal(origin, header.line, f"--field names the column {missing[0]}, but there are only {names}"[:500])
        return
    settings = replace(settings, fields=mapping)
    size = 0
    records: list[dict[str, Any]] = []
    lines: list[int] = []
    for line, cells, problem in rows:
        if not problem and any(map(str.strip, cells)) and cells != header.names:
            records.append({name: cell for name, cell in zip(names, cells, strict=False) if cell})
            lines.append(line)
            size += 0 if ran_dry else sum(map(len, cells))
        if records and (problem or (ran_dry() if ran_dry else size > CHUNK_BYTES) or len(records) >= BATCH_RECORDS):
            yield from_objects(_adapted(records, names, mapping), origin=origin, lines=lines, settings=settings)
            records, lines, size = [], [], 0
        if problem:
            yield refusal(origin, line, problem, header.delimiter.join(cells))
    if records:
        yield from_objects(_adapted(records, names, mapping), origin=origin, lines=lines, settings=settings)


def keyed_rows(
    chunks: Iterable[bytes], keys: Sequence[str]
) -> Iterator[tuple[int, str, dict[str, str], str | None]] | None:
    """(line, key, other cells, problem) of a table that lists things by the first of the columns `keys` that it has.

    None if it has no such column, or has texts of its own.
    """
    blocks = split_lines(chunks)
    head = next(blocks, [])
    for key in keys:
        header = find_header(head, {"text": key})
        if header and plain_name(key) in (plain := [plain_name(name) for name in header.names]):
            break
    else:
        return None
    if {"text", "word_counts"} & set(map(_usual_field, header.names)):
        return None
    names = _distinct(header.names)

    def rows(header: Header, column: str) -> Iterator[tuple[int, str, dict[str, str], str | None]]:
        for line, cells, problem in TableRows(chain([head[header.line :]], blocks), header):
            row = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if cell.strip()}
            if problem or (row and cells != header.names):
                problem = problem or (BAD_ENCODING if _UNDECODED.search("".join(cells)) else None)
                yield line, row.pop(column, ""), row, problem

    return rows(header, names[plain.index(plain_name(key))])


def _usual_field(name: str) -> str | None:
    found = meaning(name) if len(name) < 32 else None
    return found[0] if found else None


def _distinct(names: list[str]) -> list[str]:
    seen: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        seen[name if name and name not in seen else f"{name or 'column'} {number}"] = None
    return list(seen)


def _adapted(records: list[dict[str, Any]], names: list[str], mapping: Mapping[str, str]) -> list[dict[str, Any]]:
    """Undoes what a table does to a record: lists in one cell, a date and its time in two, padded names."""
    roles = {name: _usual_field(name) for name in names if _usual_field(name) not in mapping}
    roles |= {name: field for field, name in mapping.items()}
    for name, field in roles.items():
        if field in ("entities", "word_counts", "id", "thread", "source", "time", "updated"):
            convert = from_cell if field in ("entities", "word_counts") else str.strip
            for record in records:
                if name in record:
                    record[name] = convert(record[name])
    columns = {plain_name(name): name for name in names}
    if "date" in columns and "time" in columns:
        day, clock = columns["date"], columns["time"]
        for record in records:
            if day in record and _CLOCK.match(record.get(clock, "")):
                record[day] += " " + record.pop(clock)
    return records


class TableRows:
    """Iterates over (line, cells, problem). A stray quote costs its own line, not those that it swallowed."""

    def __init__(self, blocks: Iterator[list[bytes]], header: Header) -> None:
        self._blocks = blocks
        self._header = header
        self._waiting: deque[bytes] = deque()
        self._taken: list[bytes] = []  # the lines of the row being read
        self._refilled = False

    def ran_dry(self) -> bool:
        """Whether a chunk has ended since the last time that this was true."""
        dry, self._refilled = self._refilled or not self._waiting, False
        return dry

    def __iter__(self) -> Iterator[tuple[int, list[str], str | None]]:
        width, delimiter = len(self._header.names), self._header.delimiter
        line, reread_to = self._header.line + 1, 0
        while True:
            try:
                for cells in csv.reader(
                    self._lines(), delimiter=delimiter, strict=True, skipinitialspace=self._header.spaced
                ):
                    extra = len(cells) > width and any(map(str.strip, cells[width:]))
                    problem = (
                        f"the row has {len(cells)} cells but the header {width}; quote a cell with {delimiter!r} in it"
                    )
                    yield line, cells, problem if extra else None
                    line += len(self._taken)
                    self._taken.clear()
                return
            except (csv.Error, OverflowError) as error:
                taken, self._taken = self._taken, []
                if line > reread_to:  # no line is read more than twice
                    reread_to = line + len(taken) - 1
                    self._waiting.extendleft(reversed(taken[1:]))
                    del taken[1:]
                cells = taken[0].decode(errors="surrogateescape").split(delimiter)
                if isinstance(error, OverflowError) and len(taken) == 1 and isinstance(taken[0], Oversized):
                    yield line, cells, TOO_LARGE
                elif delimiter == "\t" and len(cells) == width and len(taken) == 1:  # most TSV has no quoting at all
                    yield line, cells, None
                else:
                    span = f" (to line {line + len(taken) - 1})" if len(taken) > 1 else ""
                    cause = TOO_LARGE if isinstance(error, OverflowError) else 'write a quote in a quoted cell as ""'
                    yield line, cells, f"a quoted cell{span} is not closed properly: {cause}"
                line += len(taken)

    def _lines(self) -> Iterator[str]:
        size = 0
        while True:
            while not self._waiting:
                if (block := next(self._blocks, None)) is None:
                    return
                self._waiting.extend(block)
                self._refilled = True
            line = self._waiting.popleft()
            size = len(line) + 1 + (size if self._taken else 0)
            self._taken.append(line)
            if size > MAX_RECORD_BYTES + 1 or isinstance(line, Oversized):
                raise OverflowError
            yield line.decode(errors="surrogateescape") + "\n"
