"""Copies out what the author wrote, without markup, quotes, signatures, addresses or encoded data."""

import numpy as np

from topicstream.kernels import kernel
from topicstream.text.lines import (
    COLON,
    LESS,
    NEWLINE,
    SPACE,
    is_alphanumeric,
    is_letter,
    literals,
    match,
    next_kept_line,
    signature_start,
)
from topicstream.text.markup import (
    CLOSING_BRACKET,
    HIDING,
    INLINE,
    QUOTING,
    SLASH,
    element_end,
    entity_at,
    is_comment,
    link_target_end,
    tag_at,
)
from topicstream.text.strings import Bytes, Flags, Ints, helper, wide

AMPERSAND, AT_SIGN, BRACKET, DOT = b"&@[."
GAP = ord(";")  # stands for what was left out, so that no phrase spans it
MIN_BLOB_BYTES = 40
MIN_BLOB_CHANGES = 12  # between lower case, upper case and digits; base64 has 23 on average


def _byte_set(members: str) -> Flags:
    return np.isin(np.arange(256), list(members.encode()))


_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_TRIGGERS = _byte_set("\n<[]&:@.")
_IN_ADDRESS = _byte_set(_ALPHANUMERIC + "._%+-")
_IN_URL = _byte_set(_ALPHANUMERIC + "._%+-~:/?#@!$&'()*,;=|")
_IN_BLOB = _byte_set(_ALPHANUMERIC + "+/=_-")
_WWW = literals("www.")
_DOMAINS = literals(".com", ".org", ".net", ".edu", ".gov", ".mil", ".uucp", ".bitnet", ".co.uk", ".ac.uk")
_ESCAPED_AMPERSAND = literals("&amp;")


def prose(data: Bytes, offsets: Ints) -> tuple[Bytes, Ints]:
    """The prose of each text, followed by a newline, in the same form as the texts came."""
    out = np.empty(offsets[-1] - offsets[0] + len(offsets), np.uint8)
    ends = np.zeros(len(offsets), np.int32)
    _copy_texts(data, offsets, out, ends)
    return out, ends


@kernel
def _copy_texts(data: Bytes, offsets: Ints, out: Bytes, ends: Ints) -> None:
    for text in range(len(offsets) - 1):
        start, end, first = wide(offsets[text]), wide(offsets[text + 1]), wide(ends[text])
        size = first
        for attempt in range(2):
            # A text that is nothing but a quotation is read again, quotes and all.
            keep_quotes = attempt == 1
            size = _copy(
                data, start, end if keep_quotes else signature_start(data, start, end), out, first, keep_quotes
            )
            at = first
            while at < size and out[at] < 128 and not is_letter(out[at]):
                at += 1
            if at < size:
                break
        out[size] = NEWLINE
        ends[text + 1] = size + 1


@helper
def _copy(data: Bytes, start: int, end: int, out: Bytes, first: int, keep_quotes: bool) -> int:
    """Copies one text to `out[first:]` and returns where it ends there. No step writes more than it reads."""
    at, size = next_kept_line(data, start, start, end, keep_quotes), first
    elements_close = True  # after one search to the end in vain, none is tried again
    run = 0  # bytes since the last space or test for a blob
    while at < end:
        byte = data[np.uint64(at)]
        run = (run + 1) * (byte > SPACE)
        if not _TRIGGERS[byte] and run < MIN_BLOB_BYTES:
            out[np.uint64(size)] = byte
            size += 1
            at += 1
            continue
        stop, replacement = at, GAP
        if byte == NEWLINE:
            stop = next_kept_line(data, start, at + 1, end, keep_quotes)
            replacement = NEWLINE if stop == at + 1 else GAP
        elif byte == LESS or byte == BRACKET:  # noqa: SIM109
            kind, stop = (HIDING, at) if is_comment(data, at, end) else tag_at(data, at, end)
            if elements_close and (kind == HIDING or (kind == QUOTING and not keep_quotes)):
                closed = element_end(data, at, end)
                elements_close = closed >= 0
                stop = max(stop, closed)
            replacement = SPACE if kind == INLINE else GAP
        elif byte == CLOSING_BRACKET:
            stop = link_target_end(data, at, end)
        elif byte == AMPERSAND:
            code, stop = _entity(data, at, end)
            if code:
                at, size = stop, _write(out, size, code)
                continue
        elif _TRIGGERS[byte]:
            stop, size = _address(data, at, end, out, first, size)
        else:
            stop, size = _blob(data, at, end, out, first, size)
            run = 0
        if stop > at:
            out[size], at, run = replacement, stop, 0
        else:
            out[size], at = byte, at + 1
        size += 1
    return size


@helper
def _entity(data: Bytes, at: int, end: int) -> tuple[int, int]:
    if match(data, at, end, _ESCAPED_AMPERSAND):  # dumps often escape twice: "&amp;nbsp;"
        code, stop = entity_at(data, at + 4, end)
        if code:
            return code, stop
    code, stop = entity_at(data, at, end)
    return code, stop if code else at


@helper
def _write(out: Bytes, size: int, code: int) -> int:
    if code < 0x80:
        out[size] = code
        return size + 1
    if code < 0x800:
        out[size], out[size + 1] = 0xC0 | code >> 6, 0x80 | code & 63
        return size + 2
    out[size], out[size + 1], out[size + 2] = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63
    return size + 3


@helper
def _skip(data: Bytes, at: int, end: int, members: Flags) -> int:
    while at < end and members[data[at]]:
        at += 1
    return at


@helper
def _take_back(out: Bytes, first: int, size: int, members: Flags) -> int:
    while size > first and members[out[size - 1]]:
        size -= 1
    return size


@helper
def _address(data: Bytes, at: int, end: int, out: Bytes, first: int, size: int) -> tuple[int, int]:
    """If the ":", "@" or "." at `at` is inside a URL, e-mail address or host name: its end, and `size` before it."""
    if size == first or at + 2 >= end or not is_alphanumeric(out[size - 1]):
        return at, size
    if data[at] == COLON:
        if data[at + 1] != SLASH or data[at + 2] != SLASH:
            return at, size
        while size > first and is_letter(out[size - 1]):
            size -= 1
        return _skip(data, at, end, _IN_URL), size
    if not is_alphanumeric(data[at + 1]):
        return at, size
    if data[at] == AT_SIGN:
        return _skip(data, at + 1, end, _IN_ADDRESS), _take_back(out, first, size, _IN_ADDRESS)
    opens = size - first == 3 or (size - first > 3 and not is_alphanumeric(out[size - 4]))  # unlike "awww.so"
    if opens and match(data, at - 3, end, _WWW):
        return _skip(data, at, end, _IN_URL), size - 3
    stop = at + match(data, at, end, _DOMAINS)
    if stop == at or (stop < end and (is_alphanumeric(data[stop]) or data[stop] >= 128)):
        return at, size
    name = _take_back(out, first, size, _IN_ADDRESS)
    if stop < end and data[stop] == SLASH:
        return _skip(data, stop, end, _IN_URL), name
    for inside in range(name, size):
        if out[inside] == DOT:
            return _skip(data, stop, end, _IN_ADDRESS), name
    return stop, size  # "Amazon.com" names a company


@helper
def _blob(data: Bytes, at: int, end: int, out: Bytes, first: int, size: int) -> tuple[int, int]:
    """If `at` is inside base64 or the like: its end, and `size` before it."""
    behind = size - _take_back(out, max(first, size - MIN_BLOB_BYTES + 1), size, _IN_BLOB)
    stop = _skip(data, at, min(end, at - behind + MIN_BLOB_BYTES), _IN_BLOB)
    if behind + stop - at < MIN_BLOB_BYTES:
        return at, size
    changes = 0
    for inside in range(at - behind + 1, stop):
        before, byte = data[inside - 1], data[inside]
        changes += is_alphanumeric(before) and is_alphanumeric(byte) and before >> 5 != byte >> 5
    if changes < MIN_BLOB_CHANGES:
        return at, size
    stop = _skip(data, stop, end, _IN_BLOB)
    # The short last line of a base64 block, and a PGP checksum, are known only by their "=".
    for _ in range(2):
        line = stop + 1 + (stop < end and data[stop] == ord("\r"))
        last = _skip(data, line, min(end, line + 80), _IN_BLOB)
        if line < last and data[line - 1] == NEWLINE and (data[line] == ord("=") or data[last - 1] == ord("=")):
            stop = last
    return stop, _take_back(out, first, size, _IN_BLOB)
