"""HTRC's Extracted Features, of every generation."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import orjson

from topicstream.errors import InputError
from topicstream.readers.streams import CHUNK_BYTES, Stream
from topicstream.readers.volumes.languages import language_code
from topicstream.readers.volumes.locations import HANDLE, counterpart
from topicstream.readers.volumes.volume import Page, Volume, catalogue_date, other_fields, whole

MAX_PAGE_TOKENS = 100_000  # a broadsheet has a fifth of that
MAX_TOKENS = 200_000_000
_HEAD_BYTES = 2**16

_SIGNS = (re.compile(rb'"features"\s*:\s*\{'), re.compile(rb'"pages"\s*:\s*\['), re.compile(rb'"(seq|pageCount)"\s*:'))
# What the generations call a page's words, and the characters that begin and end its lines.
_COUNTS = (
    ("tokenPosCount", "tokens"),
    ("beginCharCount", "beginCharCounts", "beginLineChars"),
    ("endCharCount", "endLineChars"),
)
_ADVANCED = "this advanced file has no words; put the volume's .basic.json.bz2 file beside it"
_ABOUT_THE_FILE = ("schemaVersion", "dateCreated", "handleUrl", "names", "contributor")


def is_features(head: bytes) -> bool:
    return all(sign.search(head, 0, _HEAD_BYTES) for sign in _SIGNS)


def load_features(path: Path) -> Volume | None:
    """Reads a file, with its advanced file if it has one. None if it holds something else."""
    if (data := _content(path)) is None:
        return None
    advanced = counterpart(path, "basic", "advanced")
    return parse_features(data, _content(advanced) if advanced else None)


def parse_features(data: bytes, advanced: bytes | None = None) -> Volume:
    try:
        record, pages = _pages(data)
        if advanced:
            margins = {page.number: page for page in _pages(advanced, needs_words=False)[1]}
            pages = [_with_margins(page, margins.get(page.number, page)) for page in pages]
        return _volume(record, pages)
    except InputError:
        raise
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"the Extracted Features are cut short or not valid JSON ({error.msg}); copy them again"
        ) from None
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise InputError(
            f"the file is not laid out as Extracted Features are ({error!r:.100}); copy it again"
        ) from None


def _content(path: Path) -> bytes | None:
    with path.open("rb") as file:
        if file.peek(3).startswith(b"BZh"):
            with suppress(RuntimeError, ValueError):  # damage, of which a Stream gives what comes before it
                return _if_features(_bz2_chunks(file.read()))
            file.seek(0)
        return _if_features(iter(Stream(file, "utf-8")))


def _if_features(chunks: Iterator[bytes]) -> bytes | None:
    head = next(chunks, b"")
    return whole(chain([head], chunks)) if is_features(head) else None


def _bz2_chunks(packed: bytes) -> Iterator[bytes]:
    """Python's own bz2 is several times slower, and would take most of the time of reading a volume."""
    import indexed_bzip2

    with indexed_bzip2.open(io.BytesIO(packed), parallelization=1) as file:
        yield file.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8)
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _pages(data: bytes, *, needs_words: bool = True) -> tuple[dict[str, Any], list[Page]]:
    from topicstream.readers.volumes.tallies import Tally, split_counts  # posts need neither numba nor scipy

    record, tallies = split_counts(data)
    pages, has_words = [], False
    for page in record["features"]["pages"]:
        number, body = int(page["seq"]), page.get("body") or {}
        words, starts, ends = (Tally(tallies, _row(body, names, len(tallies.totals))) for names in _COUNTS)
        if (tokens := tallies.totals[words.row]) > MAX_PAGE_TOKENS:
            raise InputError(f"page {number} has more than {MAX_PAGE_TOKENS:,} tokens; split it into several pages")
        lines = int(body.get("lineCount") or 0) - int(body.get("emptyLineCount") or 0)
        pages.append(Page(number, None, words, tokens, lines, starts, ends))
        has_words = has_words or not body.keys().isdisjoint(_COUNTS[0])
    if needs_words and not has_words and any(page.line_starts for page in pages):
        raise InputError(_ADVANCED)
    return record, sorted(pages, key=attrgetter("number"))


def _row(body: dict[str, Any], names: tuple[str, ...], rows: int) -> int:
    for name in names:
        if row := body.get(name):
            return range(rows).index(row)
    return 0


def _with_margins(page: Page, advanced: Page) -> Page:
    return replace(page, line_starts=advanced.line_starts, line_ends=advanced.line_ends)


def _volume(record: dict[str, Any], pages: list[Page]) -> Volume:
    about, features = record.get("metadata") or {}, record["features"]
    if (tokens := sum(page.tokens for page in pages)) > MAX_TOKENS:
        raise InputError(f"the volume has more than {MAX_TOKENS:,} tokens; split it into several files")
    name = str(record.get("htid") or record["id"])
    return Volume(
        id=name,
        pages=pages,
        tokens=tokens,
        title=_names(about.get("title")),
        author=_names(about.get("names") or about.get("contributor")),
        time=catalogue_date(about.get("pubDate")),
        updated=catalogue_date(features.get("dateCreated")),
        language=language_code(about.get("language")),
        source="hathitrust",
        scanned=True,
        url=HANDLE + name,
        metadata=other_fields({key: value for key, value in about.items() if key not in _ABOUT_THE_FILE}),
    )


def _names(value: Any) -> str | None:
    """Of a string, an object with a name, or a list of either."""
    each = (
        one.get("name") if isinstance(one, dict) else one for one in (value if isinstance(value, list) else [value])
    )
    return "; ".join(str(name).strip() for name in each if name) or None
