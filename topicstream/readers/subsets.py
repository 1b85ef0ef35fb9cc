"""The worksets that `subset` writes: each member's id, under the file that holds it and how that was read.

# topicstream workset {"format":1,"folder":"../forum","was":"/data/forum"}
# file {"path":"2020.csv","reading":{"fields":{"text":"Post"}}}
1041
1187
"""

import codecs
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from topicstream.errors import FormatError
from topicstream.readers.fields import check_mapping
from topicstream.readers.streams import Stream, split_lines
from topicstream.settings import LISTING, ReadSettings

FORMAT = 1
SUFFIX = ".workset"
MARK = b"# topicstream workset "
_FILE = b"# file "
_RECORDED = ("fields", "id_prefix", "encoding", "date_order", "volumes")
# An id that would not come back from a line as it is, or that a spreadsheet would run, is written as a JSON string.
_SIGN = re.compile("[-=+@－＝＋＠]")
_UNUSUAL = re.compile(rf'^[\s#"]|\s$|[\x00-\x1f\x7f\x85\u2028\u2029]|(?:^|[,;])[\s"]*{_SIGN.pattern}')


@dataclass(frozen=True, eq=False)
class Place:
    """A file or a volume's folder, and how to read it."""

    path: Path
    name: str  # its path within the folder that was given, which is the id of a text file
    settings: ReadSettings


@dataclass(frozen=True)
class Members:
    """Those of a workset that are in one place."""

    workset: Path
    place: Place
    lines: dict[str, int] = field(default_factory=dict)  # of each id in the workset


def is_subset(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(64).removeprefix(codecs.BOM_UTF8).startswith(MARK)


def write_subset(groups: Sequence[tuple[Place, Iterable[str]]], out: Path, file: BinaryIO) -> None:
    """Paths lead from one folder, which is named both from `out` and in full, so that either may move."""
    here = out.parent.resolve()
    root = Path(os.path.commonpath([_full(place.path).parent for place, _ in groups] or [here]))
    file.write(_line(MARK, {"format": FORMAT, "folder": _relative(root, here), "was": root.as_posix()}))
    for place, ids in groups:
        entry: dict[str, Any] = {"path": _relative(place.path, root)}
        entry |= {"name": place.name} if place.name != entry["path"] else {}
        settings = replace(place.settings, volumes=place.settings.volumes and _relative(place.settings.volumes, root))
        reading = {name: value for name in _RECORDED if (value := getattr(settings, name)) != _default(name)}
        file.write(_line(_FILE, entry | ({"reading": reading} if reading else {})))
        file.writelines(f"{_quoted(id) if _UNUSUAL.search(id) else id}\n".encode() for id in ids)


def read_subset(path: Path, settings: ReadSettings) -> list[Members]:
    """Of `settings`, `volumes` is where to look first, and `id_prefix` replaces the one that the members had."""
    groups: list[Members] = []
    roots: list[Path] = []
    old = new = ""
    for number, line in _lines(path):
        try:
            if line.startswith(MARK):  # also further down, where two worksets were joined
                roots = _roots(json.loads(line[len(MARK) :]), path, settings)
            elif line.startswith(_FILE):
                place = _place(json.loads(line[len(_FILE) :]), roots, settings)
                old = place.settings.id_prefix
                new = old if place.path.name == LISTING else settings.id_prefix or old  # a stream's ids are final
                groups.append(Members(path, replace(place, settings=replace(place.settings, id_prefix=new))))
            elif line and not line.startswith(b"#"):
                id = orjson.loads(line) if line.startswith(b'"') else line.decode()
                if not groups:
                    raise ValueError("no `# file` line above it says where this id is")
                groups[-1].lines.setdefault(new + id.removeprefix(old), number)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise FormatError(
                f"{path}:{number}: the workset is damaged ({error!s:.100}); mend the line, or make it again"
            ) from None
    return [members for members in groups if members.lines]


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        yield from enumerate(map(bytes.strip, chain.from_iterable(split_lines(Stream(file, "utf-8")))), 1)


def _roots(head: dict[str, Any], path: Path, settings: ReadSettings) -> list[Path]:
    if head["format"] > FORMAT:
        raise FormatError(f"{path} has format {head['format']}, and this version reads {FORMAT}; upgrade topicstream")
    given = [Path(settings.volumes)] if settings.volumes else []
    return [*given, path.resolve().parent / head["folder"], Path(head["was"])]


def _place(entry: dict[str, Any], roots: list[Path], settings: ReadSettings) -> Place:
    def found(relative: str) -> Path:
        places = [_full(root / relative) for root in roots]
        return next(filter(os.path.exists, places), places[-1])

    reading = {name: entry.get("reading", {}).get(name, _default(name)) for name in _RECORDED}
    check_mapping(reading["fields"])
    b"a".decode(reading["encoding"], "ignore")
    name = entry.get("name", entry["path"])
    if not all(isinstance(text, str) for text in (name, reading["id_prefix"], *reading["fields"].values())):
        raise TypeError("a name is not a string")
    reading["volumes"] = reading["volumes"] and str(found(reading["volumes"]))
    if reading["volumes"] and settings.volumes and not Path(reading["volumes"]).exists():
        reading["volumes"] = settings.volumes
    return Place(found(entry["path"]), name, replace(settings, **reading))


def _default(name: str) -> Any:
    return getattr(ReadSettings(), name)


def _full(path: Path | str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link stays, since a volume's id may come from its path


def _relative(path: Path | str, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _line(mark: bytes, entry: dict[str, Any]) -> bytes:
    # Not orjson: a file's name need not be valid Unicode.
    return mark + json.dumps(entry, separators=(",", ":"), ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _quoted(id: str) -> str:
    return _SIGN.sub(lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(id))
