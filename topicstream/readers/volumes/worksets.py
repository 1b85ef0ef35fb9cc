"""Lists of volumes: ids one a line, a table with a column of ids, or JSON-LD."""

import os
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from topicstream.document import MAX_RECORD_BYTES
from topicstream.errors import InputError
from topicstream.readers.streams import split_lines
from topicstream.readers.tables import keyed_rows
from topicstream.readers.volumes.catalogues import usual_names
from topicstream.readers.volumes.locations import VOLUME_ID, id_of_entry, places

ID_COLUMNS = ("htitem_id", "htid", "volume_id")
MAX_JSON_BYTES = 32 * MAX_RECORD_BYTES
_SAMPLE_LINES = 20
_GATHERS = re.compile(rb'"(?:\w+:)?gathers"\s*:')
_ID_COLUMN = re.compile(rb"ht(item)?[_ -]?id|volume[_ -]?id", re.IGNORECASE)
_recordings: dict[object, set[Path]] = {}

Entry = tuple[int, str, dict[str, str], str | None]  # line, id, what else the row says, and why it is bad


def is_workset(head: bytes, volumes: str | None) -> bool:
    """With `volumes`, ids need no digit to tell them from host names, and their column may be a plain `id`."""
    if head.lstrip().startswith((b"{", b"[")):
        return bool(_GATHERS.search(head)) and b'"@' in head
    if _ID_COLUMN.search(head, 0, 4096) and keyed_rows([head], ID_COLUMNS) is not None:
        return True
    rows = islice(keyed_rows([head], ("id",)) or (), _SAMPLE_LINES) if volumes else ()
    if any(VOLUME_ID.fullmatch(key) and locate(key, Path(str(volumes))) for _, key, _, _ in rows):
        return True
    lines = head[:4096].decode(errors="replace").splitlines()[:_SAMPLE_LINES]
    ids = [id_of_entry(line.strip()) for line in lines if line.strip() and not line.startswith("#")]
    good = [name for name in ids if VOLUME_ID.fullmatch(name) and not re.search(r"[,;@]|^www\.", name)]
    return len(good) > 0.7 * len(ids) and (volumes is not None or bool(re.search(r"\d", "".join(good))))


def entries(head: bytes, rest: Iterable[bytes]) -> Iterator[Entry]:
    chunks = chain([head], rest)
    if head.lstrip().startswith((b"{", b"[")):
        yield from ((number, id_of_entry(name), {}, None) for number, name in enumerate(_gathered(chunks), 1))
    elif keyed_rows([head], columns := (*ID_COLUMNS, "id")) is not None:
        for line, key, row, problem in keyed_rows(chunks, columns) or ():
            yield line, id_of_entry(key), usual_names(row), problem
    else:
        for line, text in enumerate(chain.from_iterable(split_lines(chunks)), 1):
            if (entry := text.decode(errors="replace").strip()) and not entry.startswith("#"):
                yield line, id_of_entry(entry), {}, None


def among(listed: Iterable[Entry], ids: Set[str]) -> Iterator[Entry]:
    """The entries that name these volumes. All of them if an id is not named, since any file may then hold it."""
    everything = list(listed)
    named = [entry for entry in everything if entry[1] in ids]
    return iter(named if len({entry[1] for entry in named}) == len(ids) else everything)


def locate(volume_id: str, folder: Path) -> Path | None:
    """Tries each layout's place for the id, and lists no folder."""
    # os.path.exists also takes a name that is too long, or that holds a NUL, for a missing file.
    return next((folder / place for place in places(volume_id) if os.path.exists(f"{folder}/{place}")), None)  # noqa: PTH110


@contextmanager
def recording_opened() -> Iterator[set[Path]]:
    """The volumes that worksets lead to meanwhile, on any thread, which only reading them can tell."""
    _recordings[key := object()] = opened = set[Path]()
    try:
        yield opened
    finally:
        del _recordings[key]


def note_opened(volume: Path) -> None:
    for opened in list(_recordings.values()):
        opened.add(volume)


def _gathered(chunks: Iterable[bytes]) -> Iterator[str]:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_JSON_BYTES:
            raise InputError(f"the workset is larger than {MAX_JSON_BYTES >> 20} MiB; give its ids one a line")
    try:
        waiting: list[tuple[Any, bool]] = [(orjson.loads(data), False)]
    except orjson.JSONDecodeError as error:
        raise InputError(f"the workset is not valid JSON: {error}") from None
    while waiting:
        value, gathered = waiting.pop()
        if isinstance(value, list):
            waiting += ((member, gathered) for member in reversed(value))
        elif gathered:
            yield str(value.get("@id") or value.get("id") if isinstance(value, dict) else value)
        elif isinstance(value, dict):
            waiting += ((member, key.endswith("gathers")) for key, member in reversed(value.items()))
