"""How far each followed file has been sent. A file is known by its content, so that a rotated one is found again."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64_hexdigest

from topicstream.errors import FormatError

FORMAT = 1
_CHECKED_BYTES = 4096  # at the start of a file, and before the bookmark


@dataclass(frozen=True)
class Bookmark:
    name: str  # the file's first, within the folder that was given; it tells the format
    stamp: tuple[int, ...] = ()  # inode, size and time of the file when all that it had was last sent
    inode: int = 0
    offset: int = 0  # stays 0 in a file that is read whole
    lines: int = 0
    checksum: str = xxh3_64_hexdigest(b"")

    def moved(self, file: BinaryIO, sent: bytes) -> "Bookmark":
        offset = self.offset + len(sent)
        return replace(self, offset=offset, lines=self.lines + sent.count(b"\n"), checksum=_checksum(file, offset))

    def fits(self, file: BinaryIO) -> bool:
        return _checksum(file, self.offset) == self.checksum

    def successors(self, path: Path) -> Iterator[Path]:
        """Where what was at `path` may be now: under any name beside it, or in a copy that is named after it."""
        with suppress(OSError):
            if path.stat().st_ino == self.inode:
                yield path
        stem, renamed, copies = Path(self.name).name.partition(".")[0], [], []
        with suppress(OSError), os.scandir(path.parent) as entries:
            for entry in entries:
                if entry.inode() == self.inode and (self.offset or entry.name.startswith(stem)):
                    renamed.append(Path(entry.path))
                elif self.offset and entry.name.startswith(stem):
                    copies.append(Path(entry.path))
        yield from (*renamed, path, *sorted(copies))


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _checksum(file: BinaryIO, offset: int) -> str:
    size, parts = min(offset, _CHECKED_BYTES), []
    for start in (0, offset - size):
        file.seek(start)
        parts.append(file.read(size))
    return xxh3_64_hexdigest(b"".join(parts))


def load_bookmarks(path: Path) -> dict[Path, Bookmark]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise FormatError(f"{path} is in format {stored['format']}, and this version reads {FORMAT}. Upgrade it.")
        return {Path(at): Bookmark(**mark | {"stamp": tuple(mark["stamp"])}) for at, mark in stored["files"].items()}
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FormatError(f"{path} is damaged. Remove it; the files are then sent again, which does no harm.") from None


def save_bookmarks(path: Path, bookmarks: dict[Path, Bookmark]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.draft")
    with draft.open("w") as file:
        # json, since orjson refuses a file's name that is not UTF-8
        file.write(json.dumps({"format": FORMAT, "files": {str(at): vars(mark) for at, mark in bookmarks.items()}}))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
