"""Text files: a short one is a post, and a long one or one from Project Gutenberg is a book."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from topicstream.errors import InputError
from topicstream.readers.records import BAD_ENCODING, from_objects, refusal
from topicstream.readers.volumes.catalogues import described
from topicstream.readers.volumes.languages import language_code
from topicstream.readers.volumes.locations import VOLUME_ID
from topicstream.readers.volumes.pages import text_pages
from topicstream.readers.volumes.volume import Item, Unread, Volume, whole
from topicstream.settings import ReadSettings

BOOK_WORDS = 5000
BOOK_BYTES = 2**17  # for scripts that put no space between words
PAGE_LINES = 40
_FRONT = 40_000  # characters within which the opening boilerplate ends

_START = re.compile(
    r"^(?:\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*{3}|\*END\*? ?THE SMALL PRINT).*",
    re.MULTILINE | re.IGNORECASE,
)
_END = re.compile(r"\n *(?:\*{3} ?)?END OF (?:THE |THIS )?PROJECT GUTENBERG", re.IGNORECASE)
_CREDIT = re.compile(r"\s*(?:Produced by|E-?text prepared by|This e-?(?:text|book) was produced)(?:.+\n){1,8}")
# How Gutenberg's transcribers label what was set apart in print.
_MARKER = re.compile(r"\[(?:Illustration|Footnote|Sidenote|Greek|Pg|Transcriber['’]s [Nn]otes?)\b(?: \w{1,4})?:? ?")
_HEADER_FIELD = re.compile(r"^(Title|Author|Language): +(.+(?:\n +\S.*)*)", re.MULTILINE)
_PAGE = re.compile(rf"(?:\s*+.+){{1,{PAGE_LINES}}}")


def read_text(
    name: str, row: Mapping[str, str], chunks: Iterable[bytes], origin: str, settings: ReadSettings, *, listed: bool
) -> Iterator[Item]:
    """`row` is what a metadata table says of the file. One that a workset has `listed` is a book, however short."""
    try:
        content = whole(chunks)
    except InputError as error:
        yield refusal(origin, 1, str(error))
        return
    text = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode(errors="surrogateescape").rstrip()
    is_scan = "\f" in text and VOLUME_ID.fullmatch(PurePosixPath(name).stem)
    if (
        listed
        or is_scan
        or len(content) >= BOOK_BYTES
        or len(text.split()) >= BOOK_WORDS
        or _START.search(text, 0, _FRONT)
    ):
        yield Unread(partial(_book, name, text, row, settings.date_order), origin, 1, name)
    else:
        plain = ReadSettings(id_prefix=settings.id_prefix, date_order=settings.date_order)
        yield from_objects([{"id": name, **row, "text": text}], origin=origin, lines=[1], settings=plain)


def _book(name: str, text: str, row: Mapping[str, str], date_order: str | None) -> Volume:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(BAD_ENCODING) from None
    header: dict[str, str] = {}
    if start := _START.search(text, 0, _FRONT):
        header = {key: " ".join(value.split()) for key, value in _HEADER_FIELD.findall(text[: start.start()])}
        text = text[(_CREDIT.match(text, start.end()) or start).end() :]
    if end := _END.search(text):
        text = text[: end.start()]
    text = _MARKER.sub("[", text)
    paged = "\f" in text
    pages = text_pages(text.split("\f") if paged else _PAGE.findall(text.strip()), running_heads=paged)
    volume = Volume(
        id=name,
        pages=pages,
        tokens=sum(page.tokens for page in pages),
        title=header.get("Title"),
        author=header.get("Author"),
        language=language_code(header.get("Language")),
        scanned=paged,
    )
    return replace(described(volume, row, date_order), id=row.get("id", name))
