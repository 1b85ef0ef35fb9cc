"""HTRC's Extracted Features, of every generation."""

import bz2
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from topicstream.errors import InputError
from topicstream.readers.streams import Stream
from topicstream.readers.volumes.languages import language_code
from topicstream.readers.volumes.locations import HANDLE, counterpart
from topicstream.readers.volumes.volume import Page, Volume, catalogue_date, other_fields, whole

MAX_PAGE_TOKENS = 100_000  # a broadsheet has a fifth of that
MAX_TOKENS = 200_000_000
_STEP_BYTES = 16 * 2**20
_HEAD_BYTES = 2**16

_SIGNS = (re.compile(rb'"features"\s*:\s*\{'), re.compile(rb'"pages"\s*:\s*\['), re.compile(rb'"(seq|pageCount)"\s*:'))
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
        return _volume(orjson.loads(data), orjson.loads(advanced)["features"]["pages"] if advanced else [])
    except InputError:
        raise
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"the Extracted Features are cut short or not valid JSON ({error.msg}); copy them again"
        ) from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"the file is not laid out as Extracted Features are ({error!r:.100}); copy it again"
        ) from None


def _content(path: Path) -> bytes | None:
    with path.open("rb") as file:
        stream = Stream(file, "utf-8")
        chunks = _bz2_chunks(file.read()) if file.peek(3).startswith(b"BZh") else iter(stream)
        head = next(chunks, b"")
        return whole([head] if stream.damage else _after(head, chunks)) if is_features(head) else None


def _after(head: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
    yield head
    yield from chunks


def _bz2_chunks(packed: bytes) -> Iterator[bytes]:
    """In few calls: after each of a BZ2File's many small ones, a thread would wait for the GIL again."""
    try:
        while packed.startswith(b"BZh"):
            decoder = bz2.BZ2Decompressor()
            yield decoder.decompress(packed, _STEP_BYTES)
            while not (decoder.eof or decoder.needs_input):
                yield decoder.decompress(b"", _STEP_BYTES)
            packed = decoder.unused_data
    except OSError:
        return  # what came before the damage is no whole JSON, and is reported as that


def _volume(record: dict[str, Any], advanced_pages: list[dict[str, Any]]) -> Volume:
    about, features = record.get("metadata") or {}, record["features"]
    margins = {int(page["seq"]): page.get("body") or {} for page in advanced_pages}
    numbered = sorted(((int(page["seq"]), page.get("body") or {}) for page in features["pages"]), key=lambda at: at[0])
    if any(body for _, body in numbered) and not any(
        "tokens" in body or "tokenPosCount" in body for _, body in numbered
    ):
        raise InputError(_ADVANCED)
    pages = [_page(number, margins.get(number, {}) | body) for number, body in numbered]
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
        url=HANDLE + name,
        metadata=other_fields({key: value for key, value in about.items() if key not in _ABOUT_THE_FILE}),
    )


def _page(number: int, body: dict[str, Any]) -> Page:
    tagged = body.get("tokenPosCount") or body.get("tokens") or {}
    counts = list(map(sum, map(dict.values, tagged.values())))
    tokens = sum(counts)
    if type(tokens) is not int or tokens > MAX_PAGE_TOKENS or min(counts, default=0) < 0:
        raise InputError(f"the counts of page {number} are not whole numbers that sum to at most {MAX_PAGE_TOKENS:,}")
    starts = body.get("beginCharCount") or body.get("beginCharCounts") or body.get("beginLineChars") or {}
    ends = body.get("endCharCount") or body.get("endLineChars") or {}
    lines = (body.get("lineCount") or 0) - (body.get("emptyLineCount") or 0)
    return Page(number, None, dict(zip(tagged, counts, strict=True)), tokens, lines, dict(starts), dict(ends))


def _names(value: Any) -> str | None:
    """Of a string, an object with a name, or a list of either."""
    each = (
        one.get("name") if isinstance(one, dict) else one for one in (value if isinstance(value, list) else [value])
    )
    return "; ".join(str(name).strip() for name in each if name) or None
