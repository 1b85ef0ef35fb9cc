"""A table of entities, as people save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from topicstream.errors import InputError
from topicstream.readers.fields import plain_name
from topicstream.readers.tables import HEADER_LINES
from topicstream.readers.values import from_cell
from topicstream.text.entities.hierarchy import Entity, EntityError, Hierarchy

MAX_TABLE_BYTES = 256 * 2**20
MAX_ENTITIES = 2_000_000

_COLUMNS = {
    "id": "id entityid",
    "name": "name entity entityname label",
    "parent": "parent parentid parentname",
    "aliases": "aliases alias synonyms",
    "ambiguous": "ambiguous",
}
_FIELDS = {header: field for field, headers in _COLUMNS.items() for header in headers.split()}
_ANSWERS = {"": None} | dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_LONGEST_HEADER = 100_000
_LINE_BREAK = re.compile(r"\r\n?|\n")


def read_entities(data: bytes, origin: str, encoding: str = "utf-8") -> list[Entity]:
    """Reads and checks a whole table. Only the column `name` is required; an error names `origin` and the line."""
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(f"{origin} is over {MAX_TABLE_BYTES >> 20} MiB, the limit for a table of entities.")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = len(_LINE_BREAK.findall(data[: error.start].decode(encoding, "replace"))) + 1
        raise _problem(
            origin, line, f"This is not {encoding}: save the table as UTF-8, or name its encoding."
        ) from None
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}: use a name such as utf-8 or cp1252.") from None
    entities: list[Entity] = []
    lines: list[int] = []
    for line, row in _rows(text, origin):
        if len(entities) == MAX_ENTITIES:
            raise _problem(origin, line, f"A table holds at most {MAX_ENTITIES:,} entities: shorten it.")
        entities.append(_entity(row, origin, line))
        lines.append(line)
    entities = _with_parents_by_id(entities)
    try:
        Hierarchy(entities)
    except EntityError as error:
        raise _problem(origin, lines[error.position], str(error)) from None
    return entities


def _problem(origin: str, line: int, message: str) -> InputError:
    return InputError(f"{origin}, line {line}: {message}")


def _header(text: str, origin: str) -> tuple[int, str, list[str]]:
    """The line, delimiter and cells of the first row that names `name` and another column; or else only `name`."""
    best, most = None, 0
    for number, line in enumerate(islice(io.StringIO(text, newline=None), HEADER_LINES), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True), [])
            fields = {_FIELDS.get(plain_name(cell.strip())) for cell in cells} - {None}
            if "name" in fields and len(fields) > most:
                best, most = (number, delimiter, cells), len(fields)
        if most > 1:
            break
    if best is None:
        raise _problem(origin, 1, "No header has a column called name. Start the table with: id,name,parent,aliases")
    return best


def _rows(text: str, origin: str) -> Iterator[tuple[int, dict[str, str]]]:
    header_line, delimiter, header = _header(text, origin)
    places = {plain_name(cell.strip()): place for place, cell in enumerate(header)}
    # Of two headers for one field, the one that _COLUMNS lists first wins.
    columns = {field: places[name] for name, field in reversed(_FIELDS.items()) if name in places}
    # A list of names alone has no delimiter, and a comma in it is part of a name.
    delimiter = delimiter if len(header) > 1 else "\t"
    body = islice(io.StringIO(text, newline=None), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                remedy = f"quote a cell with {delimiter!r} in it"
                raise _problem(origin, line, f"The row has {len(cells)} cells but the header {len(header)}: {remedy}.")
            if any(map(str.strip, cells)) and cells != header:
                yield line, {field: cells[place].strip() for field, place in columns.items() if place < len(cells)}
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        remedy = 'Close each quoted cell, and write a quote in it as "".'
        raise _problem(origin, line, f"The row cannot be read ({error}). {remedy}") from None


def _entity(row: dict[str, str], origin: str, line: int) -> Entity:
    name, answer = row.get("name", ""), row.get("ambiguous", "").lower()
    if answer not in _ANSWERS:
        raise _problem(origin, line, f"The column ambiguous holds {answer!r:.40}: write yes, no or nothing.")
    aliases = from_cell(row["aliases"]) if row.get("aliases") else []
    if not isinstance(aliases, list) or not all(isinstance(alias, str) for alias in aliases):
        raise _problem(origin, line, "The aliases are not a list of names: write them as Chevy; Chev")
    if aliases and not row["aliases"].startswith("["):
        separators = r"[;|\n]" if re.search(r"[;|\n]", row["aliases"]) else ","
        aliases = re.split(separators, row["aliases"])
    distinct = dict.fromkeys(filter(None, map(str.strip, aliases)))
    return Entity(row.get("id") or name, name, row.get("parent") or None, tuple(distinct), _ANSWERS[answer])


def _with_parents_by_id(entities: list[Entity]) -> list[Entity]:
    """A parent may be written as its name, in any case, if no other entity has that name."""
    ids = {entity.id for entity in entities}
    if all(entity.parent is None or entity.parent in ids for entity in entities):
        return entities
    uses = Counter(entity.name.casefold() for entity in entities)
    named = {name: entity.id for entity in entities if uses[name := entity.name.casefold()] == 1}
    return [
        replace(entity, parent=named.get(entity.parent.casefold(), entity.parent))
        if entity.parent and entity.parent not in ids
        else entity
        for entity in entities
    ]
