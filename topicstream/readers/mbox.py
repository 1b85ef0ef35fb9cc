"""Mailboxes and the archives of mailing lists."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from topicstream.document import Batch
from topicstream.readers.records import from_objects, refusal
from topicstream.readers.streams import BATCH_RECORDS, CHUNK_BYTES, split_lines
from topicstream.settings import ReadSettings

MAX_MESSAGE_BYTES = 64 * 2**20  # with its attachments

# Pipermail does not escape a body's "From ", so only a line with a date opens a message.
ENVELOPE = re.compile(rb"From .{0,300}?(\w{3} \w{3} [ \d]?\d \d\d:\d\d(?::\d\d)?(?: [-+\w]{3,5})? \d{4})")
_ESCAPED_FROM = re.compile(rb">+From ")
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")
_SCRUBBED = re.compile(r"^-{14} next part -{14}$", re.MULTILINE)


def read_mbox(chunks: Iterable[bytes], origin: str, settings: ReadSettings) -> Iterator[Batch]:
    posts: list[dict[str, Any]] = []
    lines: list[int] = []
    size = 0
    for line, message in _messages(chunks):
        problem = f"the message is larger than {MAX_MESSAGE_BYTES >> 20} MiB; remove its attachments"
        if message:
            try:
                posts.append(_post(message))
                lines.append(line)
                size, problem = size + len(posts[-1]["text"]), ""
            except (RecursionError, ValueError, TypeError, MessageError) as error:
                problem = f"the message's MIME parts are broken or nested too deeply ({error!r:.100})"
        if posts and (problem or size > CHUNK_BYTES // 2 or len(posts) >= BATCH_RECORDS):
            yield from_objects(posts, origin=origin, lines=lines, settings=settings)
            posts, lines, size = [], [], 0
        if problem:
            yield refusal(origin, line, problem)
    if posts:
        yield from_objects(posts, origin=origin, lines=lines, settings=settings)


def _messages(chunks: Iterable[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    """Each message's first line number and its lines, or no lines if it is too large."""
    held: list[bytes] = []
    first = number = size = 0
    for block in split_lines(chunks):
        for line in block:
            number += 1
            if line.startswith(b"From ") and ENVELOPE.match(line):
                if first:
                    yield first, held
                held, first, size = [], number, 0
            if (size := size + len(line) + 1) > MAX_MESSAGE_BYTES:
                held = []
            else:
                held.append(line[1:] if line.startswith(b">") and _ESCAPED_FROM.match(line) else line)
    if first:
        yield first, held


def _post(lines: list[bytes]) -> dict[str, Any]:
    message = message_from_bytes(b"\n".join(lines[1:]))
    headers = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    own, references, parent = (
        _MESSAGE_ID.search(_header(headers.get(name, ""))) for name in ("message-id", "references", "in-reply-to")
    )
    envelope = ENVELOPE.match(lines[0])
    received = _date(envelope[1].decode()) if envelope else None
    root = references or parent or own
    post = {
        "id": own and f"mail:{own[1]}",  # a Message-ID names its own site
        "time": _date(headers.get("date", "")) or received,
        "updated": received if own else None,  # a copy that came later, as through another list, is the newer
        "title": _header(headers.get("subject", "")),
        "text": _SCRUBBED.split(_body(message), 1)[0].strip(),
        "thread": root and f"mail:{root[1]}",
    }
    return post | ({"author": _header(headers["from"])} if "from" in headers else {})


def _body(part: Message) -> str:
    """The text of all parts but attachments. Of alternatives, the first: senders put plain text there."""
    if part.get_content_disposition() == "attachment":
        return ""
    if part.is_multipart():
        texts = [text for inner in part.get_payload() if isinstance(inner, Message) and (text := _body(inner)).strip()]
        return "\n\n".join(texts[:1] if part.get_content_subtype() == "alternative" else texts)
    content = part.get_payload(decode=True)
    if part.get_content_type() not in ("text/plain", "text/html") or not isinstance(content, bytes):
        return ""
    return _decoded(content, part.get_content_charset())


def _header(value: str) -> str:
    text = " ".join(_decoded(value.encode(errors="surrogateescape"), None).split())
    if "=?" in text and text.isascii() and len(text) < 2000:
        with suppress(MessageError):
            pieces = decode_header(text)
            return "".join(piece if isinstance(piece, str) else _decoded(piece, charset) for piece, charset in pieces)
    return text


def _decoded(content: bytes, charset: str | None) -> str:
    """One archive mixes its senders' encodings, and pipermail drops the header that named each."""
    for encoding in (charset or "utf-8", "utf-8"):
        with suppress(LookupError, ValueError):
            return content.decode(encoding)
    return content.decode("cp1252", "replace")


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if 1969 < moment.year < 2200 else None
