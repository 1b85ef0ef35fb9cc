"""Printed pages as text: running heads go, and words that a line's end split are joined."""

import re
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

from topicstream.readers.volumes.volume import Page

EDGE_LINES = 2  # at the top and at the bottom of a page, where a running head may be
NEARBY_PAGES = 4  # heads alternate between left and right, and a plate may come between
LONGEST_HEAD = 100

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_PAGE_NUMBER = re.compile(r"\W*(\d{1,4}|[ivx]{1,7})\W*")
_HYPHENS = "-\u00ad\u2010¬"
_SPLIT_WORD = re.compile(rf"[{_HYPHENS}](?<=[^\W\d_].)\n(\w\S*)[ \n]?")


def text_pages(texts: Sequence[str], *, running_heads: bool = True) -> list[Page]:
    printed = [list(filter(None, map(str.strip, text.splitlines()))) for text in texts]
    bodies = _without_heads(printed) if running_heads else printed
    joined = [_SPLIT_WORD.sub(_rejoin, "\n".join(lines)) for lines in bodies]
    for at in range(len(joined) - 1):
        text, following = joined[at], joined[at + 1]
        if text.endswith(tuple(_HYPHENS)) and text[-2:-1].isalpha() and following[:1].islower():
            rest, *others = following.split(maxsplit=1)
            joined[at], joined[at + 1] = text[:-1] + rest, "".join(others)
    return [
        Page(
            number,
            text,
            None,
            len(text.split()),
            len(lines),
            Counter(map(itemgetter(0), lines)),
            Counter(map(itemgetter(-1), lines)),
        )
        for number, (text, lines) in enumerate(zip(joined, bodies, strict=True), 1)
    ]


def _rejoin(split: re.Match[str]) -> str:
    """The hyphen stays before a capital or a digit, as in Anglo-Saxon."""
    return f"{'' if split[1][0].islower() else '-'}{split[1]}\n"


def _without_heads(pages: list[list[str]]) -> list[list[str]]:
    """Takes off each edge's page number, and the lines whose letters recur at that edge of a nearby page."""
    for _edge in ("top", "bottom"):
        edges = [[_letters(line) for line in lines[:EDGE_LINES]] for lines in pages]
        trimmed = []
        for at, lines in enumerate(pages):
            nearby = set().union(*edges[max(0, at - NEARBY_PAGES) : at], *edges[at + 1 : at + 1 + NEARBY_PAGES])
            heads = 0
            for line, letters in zip(lines, edges[at], strict=False):
                if len(line) > LONGEST_HEAD or not (_PAGE_NUMBER.fullmatch(line) or (letters and letters in nearby)):
                    break
                heads += 1
            trimmed.append(lines[heads:][::-1])
        pages = trimmed
    return pages


def _letters(line: str) -> str:
    return _NOT_LETTERS.sub("", line[:LONGEST_HEAD]).lower()
