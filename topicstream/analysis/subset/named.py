"""Documents that a person has named in a list: as examples with a label, or as false positives."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from topicstream.analysis.subset.sheets import MAX_SHEET_BYTES, Sheet, column_of
from topicstream.readers.fields import plain_name
from topicstream.readers.subsets import is_subset, read_subset
from topicstream.readers.volumes.locations import id_of_entry
from topicstream.settings import ReadSettings

ID_COLUMNS = ("id", "htid", "htitemid", "volumeid", "postid", "docid", "documentid", "filename", "file", "path")
LABEL_COLUMNS = ("label", "class", "category", "tag", "type")
_TEXT_COLUMNS = ("text", "body", "selftext", "content", "fulltext", "message", "review")
_BOOK_SUFFIXES = (".txt", ".text", ".md")


@dataclass(frozen=True)
class Named:
    id: str
    origin: str
    line: int = 0
    label: str = ""


class Roll:
    """Finds the named documents as they go past. A text file also answers to its name, with or without the suffix."""

    def __init__(self, named: Iterable[Named]) -> None:
        self._named = list(named)
        self._numbers: dict[str, int] = {}
        for spelled in (str, _as_meant):  # the second never overrides the first
            for number, each in enumerate(self._named):
                self._numbers.setdefault(spelled(each.id), number)
        self._found: set[str] = set()

    def find(self, documents: pa.Table) -> np.ndarray:
        """Each document's place in the list, or -1."""
        numbers = np.fromiter(map(self._number, documents["id"].to_pylist()), np.int64, len(documents))
        self._found.update(self._named[number].id for number in numbers[numbers >= 0])
        return numbers

    def missing(self) -> list[Named]:
        return [each for each in self._named if each.id not in self._found]

    def _number(self, id: str) -> int:
        if id in self._numbers or not id.lower().endswith(_BOOK_SUFFIXES):
            return self._numbers.get(id, -1)
        steps = id.split("/")
        tails = ["/".join(steps[at:]) for at in range(len(steps))]
        names = (name for tail in tails for name in (tail, tail.rpartition(".")[0]))
        return next((self._numbers[name] for name in names if name in self._numbers), -1)


def read_ids(path: Path, encoding: str) -> list[Named]:
    """Ids one a line, a table with a column of them, or a workset."""
    if is_subset(path):
        groups = read_subset(path, ReadSettings())
        return [Named(id, str(path), line) for members in groups for id, line in members.lines.items()]
    sheet = Sheet.read(path, encoding)
    if header := sheet.header(ID_COLUMNS):
        column = column_of(header, ID_COLUMNS) or 0
        return [Named(cells[column], str(path), line) for line, cells in sheet.rows(header) if cells[column]]
    lines = enumerate((line.decode().strip() for line in sheet.lines), 1)
    return [Named(id, str(path), line) for line, id in lines if id and not id.startswith("#")]


def read_labels(path: Path, label_field: str | None, encoding: str) -> list[Named] | None:
    """None if this is no table of ids and labels, and so may hold the texts themselves."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx") or not path.is_file():
        return None
    if path.stat().st_size > MAX_SHEET_BYTES:
        return None
    sheet = Sheet.read(path, encoding)
    names = [plain_name(label_field)] if label_field else LABEL_COLUMNS
    header = sheet.header(ID_COLUMNS) or sheet.header(names)
    if header and column_of(header, _TEXT_COLUMNS) is not None:
        return None
    ids, labels = (column_of(header, each) if header else None for each in (ID_COLUMNS, names))
    if not header or ids is None or labels is None:
        raise sheet.problem(
            header.line if header else 1,
            f"the header needs the columns id (or text) and {names[0]}; --label-field names another for the labels",
        )
    named: dict[str, Named] = {}
    for line, cells in sheet.rows(header):
        if label := cells[labels].casefold():
            first = named.setdefault(cells[ids], Named(cells[ids], str(path), line, label))
            if first.label != label:
                raise sheet.problem(line, f"{first.id!r:.80} has another label on line {first.line}; keep one of them")
    return list(named.values())


def _as_meant(id: str) -> str:
    """Without the apostrophe that guards a cell in a spreadsheet, or a link around a volume's id."""
    return id_of_entry(id.removeprefix("'").replace("\\", "/").removeprefix("./"))
