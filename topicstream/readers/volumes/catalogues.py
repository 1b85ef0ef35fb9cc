"""Tables that describe volumes: a workset's, and the metadata table in a folder of books."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from topicstream.document import Batch
from topicstream.readers.fields import meaning, plain_name
from topicstream.readers.records import refusal
from topicstream.readers.streams import Stream
from topicstream.readers.tables import keyed_rows
from topicstream.readers.volumes.languages import language_code
from topicstream.readers.volumes.volume import Volume, catalogue_date, other_fields

TABLE_NAMES = ("metadata.csv", "metadata.tsv")
FILE_COLUMNS = ("filename", "file", "path", "id")

_ALSO = {"author": "author", "authors": "author", "creator": "author", "language": "language", "lang": "language"}
_ALSO |= dict.fromkeys(("year", "pubdate", "published", "publicationdate", "publicationyear"), "time")


def usual_names(row: Mapping[str, str]) -> dict[str, str]:
    """The row, with each field that a volume has under its own name."""
    named: dict[str, str] = {}
    for name, cell in row.items():
        found = meaning(name)
        field = found[0] if found else _ALSO.get(plain_name(name), name)
        named[name if field in named else field] = cell
    return named


def described(volume: Volume, row: Mapping[str, str], date_order: str | None) -> Volume:
    """The volume, with what a row says in place of what its file said."""
    stated = {"published": row["time"]} if "time" in row else {}
    return replace(
        volume,
        title=row.get("title", volume.title),
        author=row.get("author", volume.author),
        time=catalogue_date(row.get("time"), date_order) or volume.time,
        updated=catalogue_date(row.get("updated"), date_order) or volume.updated,
        language=language_code(row.get("language")) or volume.language,
        source=row.get("source", volume.source),
        url=row.get("url", volume.url),
        metadata={**volume.metadata, **stated, **other_fields(row)},
    )


class Catalogues:
    """The metadata tables that one reading has met, each parsed once."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._rows: dict[Path, dict[str, dict[str, str]]] = {}
        self._faults: dict[Path, list[Batch]] = {}

    def row(self, book: Path, name: str) -> Mapping[str, str]:
        """From the nearest table, up to the folder in which the book's path is `name`."""
        for folder in book.parents[: name.count("/") + 1]:
            if rows := self._table(folder):
                within = book.relative_to(folder).as_posix()
                for key in (within, within.removesuffix(book.suffix), book.name, book.stem):
                    if key in rows:
                        return rows[key]
        return {}

    def is_table(self, path: Path) -> bool:
        return path.name.lower() in TABLE_NAMES and bool(self._table(path.parent))

    def faults(self, table: Path) -> Iterator[Batch]:
        """A rejected row for each line that is broken, or that names a missing book."""
        return iter(self._faults.pop(table.parent, []))

    def _table(self, folder: Path) -> dict[str, dict[str, str]]:
        if folder not in self._rows:
            self._rows[folder] = {}
            for path in sorted(folder.glob("[mM][eE][tT][aA][dD][aA][tT][aA].[cCtT][sS][vV]")):
                if path.is_file():
                    self._parse(path)
        return self._rows[folder]

    def _parse(self, path: Path) -> None:
        books = [file for file in path.parent.rglob("*") if file != path]
        present = {name for file in books for name in (file.name, file.stem)}
        faults = self._faults.setdefault(path.parent, [])
        with path.open("rb") as file:
            for line, key, row, problem in keyed_rows(Stream(file, self._encoding), FILE_COLUMNS) or ():
                key = key.replace("\\", "/").removeprefix("./")
                if not problem and key.rpartition("/")[2] not in present:
                    problem = f"the book {key} is not in this folder; correct the row or remove it"
                if problem:
                    faults.append(refusal(str(path), line, problem))
                else:
                    self._rows[path.parent][key] = usual_names(row)
