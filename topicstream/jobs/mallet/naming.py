"""A state file knows a document only by its number, and at best its file. This finds its id, title and date."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from topicstream.errors import InputError
from topicstream.jobs.mallet.tally import Document
from topicstream.readers.streams import Stream, split_lines
from topicstream.readers.tables import keyed_rows
from topicstream.readers.volumes.catalogues import FILE_COLUMNS, usual_names
from topicstream.readers.volumes.volume import catalogue_date
from topicstream.readers.volumes.worksets import ID_COLUMNS
from topicstream.settings import ReadSettings

KEY_COLUMNS = (*FILE_COLUMNS, *ID_COLUMNS, "name", "doc")
_NO_SOURCE = "NA"
_MAX_NAME_BYTES = 900  # leaves an id room for a number


class Naming:
    def __init__(self, doc_topics: Path | None, metadata: Path | None, reading: ReadSettings) -> None:
        self._names = dict(_names(doc_topics, reading.encoding)) if doc_topics else None
        self._rows = dict(_rows(metadata, reading.encoding)) if metadata else {}
        self._reading = reading
        self._taken: set[str] = set()
        self.described = 0

    def record(self, document: Document) -> dict[str, Any]:
        name = str(document.number) if document.source == _NO_SOURCE else document.source
        if self._names is not None:
            if document.number not in self._names:
                raise InputError(f"--doc-topics lacks document {document.number}; give the file of the same run")
            name = self._names[document.number] if document.source == _NO_SOURCE else name
        file = PureWindowsPath(name)  # which takes both kinds of slash
        row = next((self._rows[key] for key in (name, file.name, file.stem) if key in self._rows), {})
        self.described += bool(row)
        fields: dict[str, Any] = dict(row)
        if "time" in row:
            fields |= {"time": catalogue_date(row["time"], self._reading.date_order), "published": row["time"]}
        id = fields.pop("id", name)
        if not id.strip() or len(id.encode()) > _MAX_NAME_BYTES:  # MALLET gives a whole text as a source, if asked
            id = str(document.number)
        while id in self._taken:
            id = f"{id}~{document.number}"
        self._taken.add(id)
        return {"id": self._reading.id_prefix + id, **fields, "word_counts": dict(sorted(document.counts.items()))}


def _names(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    with path.open("rb") as file:
        for line in (line for lines in split_lines(Stream(file, encoding)) for line in lines):
            if line.strip() and not line.startswith(b"#"):
                number, _, rest = line.decode(errors="replace").partition("\t")
                if not (number.isdecimal() and len(number) < 10 and rest):
                    raise InputError(f"{path} is not what `train-topics --output-doc-topics` writes; give that file")
                name = rest.partition("\t")[0]
                yield int(number), unquote(name.removeprefix("file:")) if name.startswith("file:") else name


def _rows(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    with path.open("rb") as file:
        stream = Stream(file, encoding)
        if (rows := keyed_rows(stream, KEY_COLUMNS)) is None:
            raise InputError(f"{path} must be a table with no column of texts, and one of: {', '.join(KEY_COLUMNS)}")
        for line, key, row, problem in rows:
            if problem:
                raise InputError(f"{path}:{line}: {problem}")
            yield key, usual_names(row)
        if stream.damage:
            raise InputError(f"{path} is cut short or damaged ({stream.damage}); copy it again")
