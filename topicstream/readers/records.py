"""The one place where records become documents: for files, HTTP and Kafka alike.

Each step runs down a whole column inside `map` or a comprehension, and Python code runs per row only where a
value is unusual. A record's result does not depend on its neighbours.
"""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import orjson
import pyarrow as pa
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from topicstream.document import (
    DOCUMENTS,
    EXCERPT_LENGTH,
    MAX_ID_BYTES,
    MAX_RECORD_BYTES,
    PASSAGE_FIELDS,
    REJECTED,
    Batch,
    opens_document,
)
from topicstream.errors import InputError
from topicstream.readers import times, values
from topicstream.readers.fields import take_fields
from topicstream.settings import ReadSettings

TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES >> 20} MiB; split it into several documents"
BAD_ENCODING = "the text is not valid in its encoding; UTF-8 is assumed unless --encoding names another"
_TOO_DEEP = "the record is nested more than 250 levels deep; flatten it"
_EMPTY = "the text is empty and there is no title; if the text has an unusual name, give it with --field text=NAME"

_NO_DOCUMENTS, _NONE_REJECTED = DOCUMENTS.empty_table(), REJECTED.empty_table()
_POST = pa.struct([field for field in DOCUMENTS if field.name not in PASSAGE_FIELDS])
_PASSAGE_TYPES = [DOCUMENTS.field(name).type for name in PASSAGE_FIELDS]
_REJECTION = pa.struct(REJECTED)
_STRING_OR_NONE = {str, type(None)}

Problems = dict[int, str]  # row -> the first reason to reject it


def parse_records(records: Sequence[bytes], *, origin: str, lines: Sequence[int], settings: ReadSettings) -> Batch:
    """Reads records that are one JSON document each. Bad ones become rejected rows; the order is kept."""
    problems: Problems = {}
    usable = records
    if max(map(len, records), default=0) > MAX_RECORD_BYTES:
        problems = {row: TOO_LARGE for row, record in enumerate(records) if len(record) > MAX_RECORD_BYTES}
        usable = [b"{}" if row in problems else record for row, record in enumerate(records)]
    objects = _each(map(orjson.loads, usable), problems, _json_problem)
    return _build(objects, problems, records, origin, lines, settings, sized=True)


def from_objects(objects: Sequence[Any], *, origin: str, lines: Sequence[int], settings: ReadSettings) -> Batch:
    """`parse_records` for records that are decoded already. It leaves them unchanged."""
    copies = [dict(record) if isinstance(record, dict) else record for record in objects]
    return _build(copies, {}, objects, origin, lines, settings, sized=False)


def refusal(origin: str, line: int, reason: str, record: bytes | str = "", *, id: str | None = None) -> Batch:
    """A batch of one rejected row, for what could not even be cut into a record."""
    row = (_printable(origin), line, id and _printable(id[:MAX_ID_BYTES]), _printable(reason), _excerpt(record))
    return Batch(_NO_DOCUMENTS, _table([row], _REJECTION))


def refusals(origin: str, refused: Iterable[tuple[int, str, bytes]]) -> Batch:
    """`refusal` for many lines, each with its reason and its record."""
    rows = [(_printable(origin), line, None, reason, _excerpt(record)) for line, reason, record in refused]
    return Batch(_NO_DOCUMENTS, _table(rows, _REJECTION))


def as_records(documents: pa.Table) -> Iterator[dict[str, Any]]:
    """Posts as plain records, which read back as the same posts. A volume is one record, without its words."""
    names = ["id", "time", "updated", "title", "text", "source", "thread", "url", "entities", "language", "passages"]
    rows = documents.select([*names, "metadata", "counts_only"]).filter(opens_document(documents))
    for row in times.with_iso_times(rows).to_pylist():
        record = {name: row[name] for name in names if row[name] is not None}
        if row["passages"]:
            del record["text"]
        elif row["counts_only"]:
            record["word_counts"] = values.word_counts(record.pop("text"))
        yield record | orjson.loads(row["metadata"]) if row["metadata"] else record


def _build(
    objects: list[Any],
    problems: Problems,
    originals: Sequence[Any],
    origin: str,
    lines: Sequence[int],
    settings: ReadSettings,
    *,
    sized: bool,
) -> Batch:
    if set(map(type, objects)) != {dict}:
        for row, value in enumerate(objects):
            if not isinstance(value, dict):
                problems.setdefault(
                    row, f'the record is {values.kind_of(value)}, not an object such as {{"text": "…"}}'
                )
                objects[row] = {}
    found = _clean_columns(objects, problems, settings)
    absent: list[Any] = [None] * len(objects)
    ids, moments, updated, titles, texts, sources, threads, urls, entities, spelled = (
        found.get(name, absent)
        for name in ("id", "time", "updated", "title", "text", "source", "thread", "url", "entities", "word_counts")
    )
    counts_only = [words is not None for words in spelled]
    if any(counts_only):
        for row in (row for row, text in enumerate(texts) if text and counts_only[row]):
            problems.setdefault(row, "the record has both text and word_counts; send one of them")
        texts = [words or text for words, text in zip(spelled, texts, strict=True)]
    texts = [text or "" for text in texts]
    for row in [row for row, text in enumerate(texts) if not text or text.isspace()]:
        if not titles[row] or titles[row].isspace():
            problems.setdefault(row, _EMPTY)
    if prefix := settings.id_prefix:
        threads = [thread and prefix + thread for thread in threads]
    metadata = _each(map(_metadata, objects), problems, _json_problem) if any(objects) else absent

    # Stored hashes and made-up ids rest on these very bytes: a change here needs a new format version.
    content = zip(moments, titles, texts, sources, threads, urls, entities, metadata, counts_only, strict=True)
    canonical = _each(map(orjson.dumps, content), problems, _json_problem, b"")
    if not sized:
        for row in (row for row, data in enumerate(canonical) if len(data) > MAX_RECORD_BYTES and not counts_only[row]):
            problems.setdefault(row, TOO_LARGE)
    ids = _final_ids(ids, canonical, updated, prefix, problems)

    origin = _printable(origin)
    columns = (ids, moments, updated, titles, texts, sources, threads, urls, entities, metadata, counts_only)
    rows = list(zip(*columns, map(xxh3_64_intdigest, canonical), repeat(origin, len(ids)), lines, strict=True))
    if not problems:
        return Batch(_posts(rows), _NONE_REJECTED)
    sent_ids = found.get("id", absent)
    rejected = [
        (origin, lines[row], sent_ids[row] and _printable(ids[row][:MAX_ID_BYTES]), reason, _excerpt(originals[row]))
        for row, reason in sorted(problems.items())
    ]
    good = [document for row, document in enumerate(rows) if row not in problems]
    return Batch(_posts(good), _table(rejected, _REJECTION))


def _clean_columns(objects: list[dict[str, Any]], problems: Problems, settings: ReadSettings) -> dict[str, list[Any]]:
    """Each field that some record has, with None for an empty or a bad value."""
    columns = take_fields(objects, settings.fields)
    for field in sorted(columns):  # so that a record with two faults always gets the same reason
        column = columns[field]
        clean: Callable[[Any], Any]
        if field in ("time", "updated"):
            if regular := times.regular_microseconds(column):
                columns[field] = regular
                continue
            clean = partial(times.microseconds, date_order=settings.date_order)
        elif field == "entities":
            clean = values.as_entities
        elif field == "word_counts":
            clean = values.Speller()
        elif set(map(type, column)) <= _STRING_OR_NONE:
            columns[field] = [value or None for value in column]
            continue
        else:
            clean = values.as_name if field in ("id", "thread", "source") else values.as_text
        cleaned = map(partial(_unless_empty, clean), column)
        columns[field] = _each(cleaned, problems, partial("{} {}".format, field))
    return columns


def _unless_empty(clean: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None or value == "" else clean(value)


def _metadata(rest: dict[str, Any]) -> str | None:
    return orjson.dumps(rest, str, orjson.OPT_SORT_KEYS | orjson.OPT_UTC_Z).decode() if rest else None


def _final_ids(
    ids: list[Any], canonical: list[bytes], updated: list[Any], prefix: str, problems: Problems
) -> list[str]:
    if not all(ids):
        ids = [
            sent or xxh3_128_hexdigest(data + b"%a" % moment)
            for sent, data, moment in zip(ids, canonical, updated, strict=True)
        ]
    if prefix:
        ids = [prefix + name for name in ids]
    if not all(map(str.isascii, ids)) or max(map(len, ids), default=0) > MAX_ID_BYTES:
        for row, encoded in enumerate(_each(map(str.encode, ids), problems, _json_problem, b"")):
            if len(encoded) > MAX_ID_BYTES:
                problems.setdefault(row, f"the id is longer than {MAX_ID_BYTES:,} bytes; shorten it or leave it out")
    return ids


def _each(
    results: Iterable[Any], problems: Problems, explain: Callable[[Exception], str], instead: Any = None
) -> list[Any]:
    """Drains a `map`. Where its function fails, the row gets a reason, and the map goes on with the next."""
    done: list[Any] = []
    while True:
        try:
            done.extend(results)
            return done
        except (InputError, orjson.JSONDecodeError, orjson.JSONEncodeError, UnicodeError) as error:
            problems.setdefault(len(done), _printable(explain(error)))
            done.append(instead)


def _json_problem(error: Exception) -> str:
    message = error.msg if isinstance(error, orjson.JSONDecodeError) else str(error)
    if "utf-8" in message.lower() and "BOM" not in message:
        return BAD_ENCODING
    if "depth limit" in message or "Recursion limit" in message:
        return _TOO_DEEP
    place = f" at character {error.pos + 1}" if isinstance(error, orjson.JSONDecodeError) else ""
    return f"the record is not valid JSON: {message}{place}"


def _table(rows: list[Any], row_type: pa.StructType) -> pa.Table:
    # One call, not one a column: after each, Arrow has to wait for the GIL again.
    return pa.Table.from_struct_array(pa.array(rows, row_type))


def _posts(rows: list[Any]) -> pa.Table:
    nulls = [pa.nulls(len(rows), kind) for kind in _PASSAGE_TYPES]
    return pa.Table.from_arrays([*_table(rows, _POST).columns, *nulls], schema=DOCUMENTS)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _excerpt(record: Any) -> str:
    if isinstance(record, bytes):
        return record[: 4 * EXCERPT_LENGTH].decode(errors="replace")[:EXCERPT_LENGTH]
    if not isinstance(record, str):
        try:
            return _excerpt(orjson.dumps(record, str))
        except orjson.JSONEncodeError:
            record = reprlib.repr(record)
    return _printable(record[:EXCERPT_LENGTH])
