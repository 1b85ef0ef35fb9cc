"""The small tables that people write for `subset`: keywords, labels and ids."""

import csv
import io
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from topicstream.errors import InputError
from topicstream.readers import archives, xlsx
from topicstream.readers.fields import plain_name
from topicstream.readers.records import BAD_ENCODING
from topicstream.readers.streams import Oversized, Stream, split_lines
from topicstream.readers.tables import HEADER_LINES, Header, TableRows, find_header

MAX_SHEET_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Sheet:
    path: Path
    lines: list[bytes]

    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8") -> "Sheet":
        """A text file, or the first sheet of a workbook."""
        try:
            with path.open("rb") as file:
                is_workbook = path.suffix.lower() == ".xlsx"
                sheet = cls(path, _workbook_lines(file, path) if is_workbook else _text_lines(file, path, encoding))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from None
        for number, line in enumerate(sheet.lines, 1):
            if isinstance(line, Oversized) or b"\0" in line or line.decode(errors="ignore").encode() != line:
                raise sheet.problem(number, "the line is too long" if isinstance(line, Oversized) else BAD_ENCODING)
        return sheet

    def problem(self, line: int, reason: str) -> InputError:
        return InputError(f"{self.path}:{line}: {reason}")

    def header(self, names: Sequence[str]) -> Header | None:
        """The first row that has one of `names` among other columns; or else one of them alone."""
        head, found = self.lines[:HEADER_LINES], []
        for name in names:
            # The table reader looks for a text column, so any other name that it knows must not pass for one.
            for start in (at for at, line in enumerate(head) if name in plain_name(line.decode())):
                header = find_header(head[start : start + 1], {"text": name})
                if header and column_of(header, [name]) is not None:
                    found.append(Header(start + 1, header.delimiter, header.names, header.spaced))
        return min(found, key=lambda header: (sum(map(bool, header.names)) < 2, header.line), default=None)

    def rows(self, header: Header) -> Iterator[tuple[int, list[str]]]:
        """Each row below the header that is not empty, with its line and a cell for every column."""
        for line, cells, problem in TableRows(iter([self.lines[header.line :]]), header):
            if problem:
                raise self.problem(line, problem)
            cells = [cell.strip() for cell in cells] + [""] * (len(header.names) - len(cells))
            if any(cells) and cells != header.names:
                yield line, cells


def column_of(header: Header, names: Collection[str]) -> int | None:
    """The place of the first of `names` that the header has."""
    plain = [plain_name(name) for name in header.names]
    return next((plain.index(name) for name in names if name in plain), None)


def _text_lines(file: io.BufferedReader, path: Path, encoding: str) -> list[bytes]:
    stream, size = Stream(file, encoding), 0
    lines: list[bytes] = []
    for block in split_lines(stream):
        lines += block
        if (size := size + sum(map(len, block)) + len(block)) > MAX_SHEET_BYTES:
            raise _too_large(path)
    if stream.damage:
        raise InputError(f"{path} is cut short, damaged or not in {encoding}: {stream.damage}")
    return lines


def _workbook_lines(file: io.BufferedReader, path: Path) -> list[bytes]:
    import zipfile

    from openpyxl import load_workbook

    text = io.StringIO()
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_SHEET_BYTES:
                raise _too_large(path)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            sheet = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets[0]
        sheet.reset_dimensions()
        csv.writer(text, "excel-tab").writerows(islice(sheet.iter_rows(values_only=True), xlsx.MAX_ROWS))
    except InputError:
        raise
    except (*archives.DAMAGE, SyntaxError, LookupError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a workbook ({error!r:.100}); save it again, or as CSV") from None
    return text.getvalue().encode().splitlines()


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is larger than {MAX_SHEET_BYTES >> 20} MiB, the limit for a list; shorten it")
