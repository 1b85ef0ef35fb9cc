"""Excel workbooks: each sheet is a table."""

import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

from topicstream.errors import InputError
from topicstream.readers.archives import DAMAGE
from topicstream.readers.records import refusal
from topicstream.readers.tables import HEADER_LINES, find_header, no_header, read_rows
from topicstream.readers.volumes.volume import Item
from topicstream.settings import ReadSettings

# From a sheet's first lines to another reader than that of posts, if it needs one.
Special = Callable[[bytes], Callable[[Iterable[bytes], str, ReadSettings], Iterator[Item]] | None]

WORKBOOK = "xl/workbook.xml"
MAX_ROWS = 2**20  # Excel's own limit
MAX_SHARED_BYTES = 2**30  # all parts but the sheets are held in memory


def read_xlsx(
    file: IO[bytes], archive: zipfile.ZipFile, origin: str, settings: ReadSettings, special: Special
) -> Iterator[Item]:
    from openpyxl import load_workbook

    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
    if sum(part.file_size for part in parts if "worksheets/" not in part.filename) > MAX_SHARED_BYTES:
        raise InputError(f"the workbook's strings are larger than {MAX_SHARED_BYTES >> 30} GiB; save it as CSV")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state them wrongly
            rows = islice(sheet.iter_rows(values_only=True), MAX_ROWS)
            name = f"{origin}/{sheet.title}" if len(book.worksheets) > 1 else origin
            yield from _read_sheet(rows, name, settings, special)
    except (*DAMAGE, SyntaxError, LookupError, ValueError, TypeError, OSError) as error:
        cause = error.__cause__ or error
        raise InputError(f"the rest cannot be read as a workbook ({cause!r:.100}); save it again, or as CSV") from None


def _read_sheet(
    values: Iterable[tuple[Any, ...]], origin: str, settings: ReadSettings, special: Special
) -> Iterator[Item]:
    rows = ([_as_typed(cell) for cell in row] for row in values)
    head = list(islice(rows, HEADER_LINES))
    lines = list(map(_as_line, head))
    if reader := special(start := b"\n".join([*lines, b""])):
        yield from reader(chain([start], (_as_line(row) + b"\n" for row in rows)), origin, settings)
    elif header := find_header(lines, settings.fields, "\t"):
        header = replace(header, names=[cell.strip() for cell in head[header.line - 1]])
        numbered = enumerate(chain(head[header.line :], rows), header.line + 1)
        yield from read_rows(header, ((line, cells, None) for line, cells in numbered), origin, settings)
    elif first := next(filter(bytes.strip, lines), None):
        yield refusal(origin, 1, no_header(first), first)


def _as_line(row: list[str]) -> bytes:
    return "\t".join(" ".join(cell.replace('"', "").split()) for cell in row).encode()


def _as_typed(cell: Any) -> str:
    """As the cell would stand in a CSV file."""
    if isinstance(cell, datetime):
        return (cell.date() if cell.time() == time() else cell).isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
