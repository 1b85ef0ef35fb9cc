"""Whole lines that are not the author's prose: quoted replies, their attributions, signatures and uuencoding.

Every function here reads `data[start:end]`.
"""

import numpy as np

from topicstream.text.strings import Bytes, helper

NEWLINE, SPACE = b"\n "
LESS, GREATER, BAR, COLON, DASH = b"<>|:-"

MAX_ATTRIBUTION_BYTES = 200
MAX_SIGNATURE_LINES = 12
MAX_SIGNATURE_LINE_BYTES = 100
MIN_RULER_BYTES = 20


def literals(*texts: str) -> Bytes:
    """Lower-case alternatives for `match`, each closed by a zero."""
    return np.frombuffer("".join(f"{text}\0" for text in texts).encode(), np.uint8)


_QUOTE_MARKS = literals("&gt;", "&amp;gt;", ": ", ":>", "::", "#>", "#|", "}>", "+>", "+|>", "->>", "=>>")
_BLOCK_QUOTE_MARKS = literals("# ", "} ")  # on a single line, "# " opens a heading
_ATTRIBUTION_OPENINGS = literals("in article <", "in <", "from article <")
_ATTRIBUTION_VERBS = literals(
    "writes", "wrote", "says:", "said:", "écrit", "schrieb", "scritto", "escribió", "escreveu", "schreef", "skrev"
)
_WRITES = literals(") writes:", "> writes:", ") wrote:", "> wrote:", "  writes:", "  wrote:")
_DATE_OPENINGS = literals("on ", "le ", "am ", "il ", "el ", "em ", "op ")
_ARMOUR = literals("-----begin ", "-----end ", "begin 6", "begin 7")
_FORWARDED = literals("-----original message", "----- original message")
_HEADERS = literals(
    "archive-name:", "last-modified:", "message-id:", "content-type:", "content-transfer-encoding:", "mime-version:",
    "nntp-posting-host:", "newsgroups:", "x-newsreader:", "in-reply-to:", "reply-to:",
)  # fmt: skip


@helper
def is_letter(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122


@helper
def is_alphanumeric(byte: int) -> bool:
    return is_letter(byte) or 48 <= byte <= 57


@helper
def match(data: Bytes, start: int, end: int, alternatives: Bytes) -> int:
    """The length of the first alternative that the text starts with, in either case, or 0."""
    at = 0
    while at < len(alternatives):
        length = 0
        while alternatives[at] and start + length < end:
            byte = data[start + length]
            if byte + 32 * (65 <= byte <= 90) != alternatives[at]:
                break
            length += 1
            at += 1
        if not alternatives[at]:
            return length
        while alternatives[at]:
            at += 1
        at += 1
    return 0


@helper
def line_end(data: Bytes, start: int, end: int) -> int:
    while start < end and data[np.uint64(start)] != NEWLINE:
        start += 1
    return start


@helper
def _after_spaces(data: Bytes, start: int, end: int) -> int:
    while start < end and data[start] <= SPACE:
        start += 1
    return start


@helper
def _before_spaces(data: Bytes, start: int, end: int) -> int:
    while end > start and data[end - 1] <= SPACE:
        end -= 1
    return end


@helper
def _has_twin(data: Bytes, text_start: int, start: int, end: int, text_end: int) -> bool:
    """Whether the line above or below opens with the same single sign."""
    above = start - 1
    while above > text_start and data[above - 1] != NEWLINE:
        above -= 1
    if above >= text_start and data[above] == data[start] != data[above + 1]:
        return True
    return bool(end + 2 < text_end and data[end + 1] == data[start] != data[end + 2])


@helper
def _is_quote(data: Bytes, text_start: int, start: int, end: int, text_end: int) -> bool:
    first = _after_spaces(data, start, end)
    if first == end:
        return False
    if data[first] == BAR:
        return bool(data[_before_spaces(data, first, end) - 1] != BAR)  # or else a table's row
    if not is_letter(data[first]):
        if match(data, start, end, _BLOCK_QUOTE_MARKS):
            return _has_twin(data, text_start, start, end, text_end)
        return bool(data[first] == GREATER or match(data, first, end, _QUOTE_MARKS))
    at = first
    while at < min(end, first + 8) and is_letter(data[at]):
        at += 1
    if at == end or data[at] != GREATER:
        return False
    # "JD> text" is a quote, but not where it closes a "<Name" that the line before opened.
    at = start - 1
    while at > max(text_start, start - 80) and data[at] != LESS and data[at] != GREATER:
        at -= 1
    return bool(at < text_start or data[at] != LESS)


@helper
def _is_attribution(data: Bytes, start: int, end: int, text_end: int) -> bool:
    if end - start > MAX_ATTRIBUTION_BYTES:
        return False
    if match(data, start, end, _ATTRIBUTION_OPENINGS):
        return True
    last = _before_spaces(data, start, end)
    if last == start or data[last - 1] != COLON:
        return False
    for at in range(max(start, last - 9), last - 7):
        if match(data, at, last, _WRITES):  # after a sender's name or address
            return True
    following = _after_spaces(data, end, text_end)
    if not _is_quote(data, start, following, line_end(data, following, text_end), text_end):
        return False
    # The verb closes the line, unless the line opens as "On <date>, ..." does.
    dated = match(data, start, end, _DATE_OPENINGS)
    for at in range(start if dated else max(start, last - 12), last):
        if match(data, at, last, _ATTRIBUTION_VERBS):
            return True
    return False


@helper
def _is_encoding(data: Bytes, start: int, end: int) -> bool:
    """A uuencoded line, or the frame of an encoded block. Base64 is found by its look, wherever it stands."""
    if data[start] == DASH or data[start] == ord("b"):
        return match(data, start, end, _ARMOUR) > 0
    if data[start] != ord("M") or not 55 <= end - start <= 64:
        return False
    symbols = 0
    for at in range(start, end):
        if data[at] > ord("`"):
            return False
        symbols += data[at] > SPACE and not is_letter(data[at])
    return symbols >= 15


@helper
def _is_header(data: Bytes, start: int, end: int) -> bool:
    at = start
    while at < end and (is_letter(data[at]) or data[at] == DASH):
        at += 1
    return bool(at < end and data[at] == COLON and match(data, start, end, _HEADERS))


@helper
def next_kept_line(data: Bytes, text_start: int, start: int, end: int, keep_quotes: bool) -> int:
    """From the line at `start`, where the first line to keep begins, or `end`."""
    while start < end and data[start] != NEWLINE:
        stop = line_end(data, start, end)
        if not keep_quotes and data[start] == DASH and match(data, start, stop, _FORWARDED):
            return end
        if not (
            (not keep_quotes and _is_quote(data, text_start, start, stop, end))
            or _is_attribution(data, start, stop, end)
            or _is_encoding(data, start, stop)
            or _is_header(data, start, stop)
        ):
            break
        start = min(stop + 1, end)
    return start


@helper
def signature_start(data: Bytes, start: int, end: int) -> int:
    """Where the signature begins, or `end`: at a "--" line near the end, or at a long ruler above a few short lines."""
    found = end
    stop = _before_spaces(data, start, end)
    for lines in range(MAX_SIGNATURE_LINES + 1):
        first = stop
        while first > start and data[first - 1] != NEWLINE and stop - first <= MAX_SIGNATURE_LINE_BYTES:
            first -= 1
        if first == start or stop - first > MAX_SIGNATURE_LINE_BYTES:
            break
        last = _before_spaces(data, first, stop)
        if last - first == 2 and data[first] == DASH and data[first + 1] == DASH:
            return first
        if last - first >= MIN_RULER_BYTES and lines <= 8 and first - start > (end - first) // 2:
            at = first
            while at < last and data[at] < 128 and not is_alphanumeric(data[at]) and data[at] != COLON:
                at += 1
            if at == last and data[first] != BAR:
                found = first
        stop = first - 1
    return found
