"""A book in memory, whatever it was read from."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import orjson
from xxhash import xxh3_64

from topicstream.document import Batch
from topicstream.errors import InputError
from topicstream.readers.fields import meaning
from topicstream.readers.times import parse_time

if TYPE_CHECKING:
    from topicstream.readers.volumes.tallies import Tally

MAX_VOLUME_BYTES = 2**30
TOO_LARGE = f"the volume is larger than {MAX_VOLUME_BYTES >> 30} GiB; split it into several files"

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_OWN_FIELDS = ("author", "language", "tokens", "pages", "passages")


@dataclass(frozen=True, slots=True)
class Page:
    """A page's body, without running heads. It has `text` or else `words`."""

    number: int  # its place in the volume, from 1
    text: str | None  # with the words that a line's end had split joined again
    words: "Tally | None"  # tokens as Extracted Features spell them
    tokens: int
    lines: int  # those that are not empty
    line_starts: Mapping[str, int]  # how many lines begin with each character, as printed
    line_ends: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class Volume:
    id: str
    pages: Sequence[Page]
    tokens: int  # in all page bodies, also those of pages that were left out later
    title: str | None = None
    author: str | None = None
    time: datetime | None = None
    updated: datetime | None = None
    language: str | None = None  # ISO 639-1
    source: str | None = None
    url: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    scanned: bool = False  # its words came by OCR
    origin: str = ""
    line: int = 0

    @cached_property
    def content_hash(self) -> int:
        """Of all but `id`, `updated` and where it was read. A change here needs a new format version."""
        described = (self.title, self.author, self.time, self.language, self.source, self.url, dict(self.metadata))
        digest = xxh3_64(orjson.dumps(described, str, orjson.OPT_SORT_KEYS))
        for page in self.pages:
            digest.update(orjson.dumps(page.text if page.words is None else page.words.content_hash))
        return digest.intdigest()


@dataclass(frozen=True)
class Unread:
    """A volume that is yet to be decoded, which any thread may do. `load` raises InputError for a bad one."""

    load: Callable[[], Volume | None]  # None: it was no volume after all, and `otherwise` reads it
    origin: str
    line: int = 0
    id: str | None = None
    otherwise: Callable[[], Iterator["Item"]] | None = None


Item: TypeAlias = Batch | Unread
PageFilter: TypeAlias = Callable[[Volume], Iterable[Page]]  # gives the pages to keep


def whole(chunks: Iterable[bytes]) -> bytes:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        if (size := size + len(chunk)) > MAX_VOLUME_BYTES:
            raise InputError(TOO_LARGE)
    return b"".join(parts)


def catalogue_date(value: Any, date_order: str | None = None) -> datetime | None:
    """A date, or else the first year that it names, as in "c. 1850". "19uu" and "9999" are no dates."""
    year = _YEAR.search(text := str(value or ""))
    for spelling in (text, year[0]) if year else (text,) if re.fullmatch(r"\d{8}", text) else ():
        with suppress(InputError):
            return parse_time(spelling, date_order)
    return None


def other_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """What a catalogue says besides a document's own fields."""
    return {
        name: value
        for name, value in record.items()
        if value not in (None, "", " ", [], {}) and not meaning(name) and name.lower() not in _OWN_FIELDS
    }
