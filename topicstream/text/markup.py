"""Finds HTML and BBCode tags, Markdown link targets and entities. Every function here reads `data[start:end]`."""

from html.entities import name2codepoint

import numpy as np

from topicstream.text.lines import GREATER, LESS, NEWLINE, SPACE, is_alphanumeric, is_letter, literals, match
from topicstream.text.strings import Bytes, helper

SLASH, EQUALS, CLOSING_BRACKET, QUOTE = b'/=]"'

# What a tag does to the text around it.
NOT_A_TAG, INLINE, BLOCK, HIDING, QUOTING = range(5)
_TAGS = {
    INLINE: "a abbr b big cite code color del em font i ins kbd mark s size small span strike strong sub sup tt u url",
    BLOCK: """article body br caption center dd details div dl dt figure footer h1 h2 h3 h4 h5 h6 head header hr html
        img li list nav ol p pre section spoiler summary table tbody td th thead title tr ul""",
    HIDING: "script style",
    QUOTING: "blockquote quote",
}
_COMMENT_START, _COMMENT_END, _DECLARATIONS = literals("<!--"), literals("-->"), literals("<!doctype", "<?xml")


def _packed(name: str) -> int:
    return int.from_bytes(name.encode()[:8], "big")


_TAG_KINDS = np.array(sorted((_packed(name), kind) for kind, names in _TAGS.items() for name in names.split()))
_ENTITIES = np.array(sorted((_packed(name), code) for name, code in {**name2codepoint, "apos": 39}.items()))


@helper
def _name(data: Bytes, start: int, end: int, case_bit: int) -> tuple[int, int]:
    """The name's first eight bytes as a number, and its end."""
    name, at = 0, start
    while at < end and is_alphanumeric(data[at]):
        if at < start + 8:
            name = name << 8 | data[at] | case_bit
        at += 1
    return name, at


@helper
def _look_up(table: np.ndarray, name: int) -> int:
    low, high = 0, len(table) - 1
    while low < high:
        middle = (low + high) // 2
        if table[middle, 0] < name:
            low = middle + 1
        else:
            high = middle
    return int(table[low, 1]) if table[low, 0] == name else 0


@helper
def tag_at(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The kind and end of the tag that opens with the "<" or "[" at `start`.

    "x <y and z> w" and a ticker such as "<IBM>" are no tags: an unknown name needs a slash or an attribute.
    """
    opening = data[start]
    closing = GREATER if opening == LESS else CLOSING_BRACKET
    closes = start + 1 < end and data[start + 1] == SLASH
    first = start + 1 + closes
    name, at = _name(data, first, end, 32)
    if at == end:
        return NOT_A_TAG, start
    if match(data, start, end, _DECLARATIONS):
        kind = BLOCK
    elif at == first or not is_letter(data[first]):
        return NOT_A_TAG, start
    else:
        kind = _look_up(_TAG_KINDS, name)
        while at < end - 1 and (data[at] <= SPACE or data[at] == SLASH):
            at += 1
        attribute = at
        while at < end - 1 and (is_alphanumeric(data[at]) or data[at] == ord("-")):
            at += 1
        has_value = data[at] == EQUALS
        if not has_value and (at > attribute or data[at] != closing):
            return NOT_A_TAG, start
        if not kind:
            if not closes and not (has_value and at > attribute and at + 1 < end and data[at + 1] == QUOTE):
                return NOT_A_TAG, start
            kind = BLOCK
    while at < end and data[at] != closing and data[at] != opening:
        if data[at] == NEWLINE and data[at - 1] == NEWLINE:
            break
        at += 1
    if at == end or data[at] != closing:
        return NOT_A_TAG, start
    if opening != LESS and at + 1 < end and data[at + 1] == ord("("):  # a Markdown link's text
        return NOT_A_TAG, start
    return (BLOCK if closes and kind > BLOCK else kind), at + 1


@helper
def element_end(data: Bytes, start: int, end: int) -> int:
    """The end of the comment or element that opens at `start`, nested ones included, or -1 if it never closes."""
    if match(data, start, end, _COMMENT_START):
        for at in range(start, end):
            if data[at] == ord("-") and match(data, at, end, _COMMENT_END):
                return at + 3
        return -1
    name = _name(data, start + 1, end, 32)[0]
    depth = 0
    for at in range(start, end - 1):
        if data[at] == data[start]:
            closes = data[at + 1] == SLASH
            found, stop = _name(data, at + 1 + closes, end, 32)
            if found == name:
                depth += -1 if closes else 1
                if depth == 0:
                    return min(stop + 1, end)
    return -1


@helper
def link_target_end(data: Bytes, start: int, end: int) -> int:
    """The end of the "](target)" that opens with the "]" at `start`, or `start` if there is none."""
    if start + 1 < end and data[start + 1] == ord("("):
        for at in range(start + 2, end):
            if data[at] == ord(")"):
                return at + 1
            if data[at] <= SPACE or data[at] == CLOSING_BRACKET:
                break
    return start


@helper
def is_comment(data: Bytes, start: int, end: int) -> bool:
    return match(data, start, end, _COMMENT_START) > 0


@helper
def entity_at(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The code point and end of the entity that opens with the "&" at `start`; 0 if there is none."""
    end = min(end, start + 12)
    if start + 2 < end and data[start + 1] == ord("#"):
        base = 16 if (data[start + 2] | 32) == ord("x") else 10
        code, at = 0, start + 2 + (base == 16)
        while at < end and is_alphanumeric(data[at]):
            code = code * base + (data[at] & 15) + 9 * is_letter(data[at])
            at += 1
        if code > 0xFFFF or 0xD800 <= code <= 0xDFFF:
            code = SPACE  # nearly always an emoji
    else:
        name, at = _name(data, start + 1, end, 0)
        code = _look_up(_ENTITIES, name)
    return (code, at + 1) if at < end and data[at] == ord(";") else (0, start)
