"""A keyword list as people save it: a keyword a line, perhaps with a weight, perhaps under a header."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from topicstream.analysis.subset.keywords import Entry, Keywords
from topicstream.analysis.subset.sheets import Sheet, column_of
from topicstream.errors import InputError
from topicstream.readers.tables import Header

_KEYWORD_COLUMNS = ("keyword", "keywords", "term", "terms", "word", "words", "phrase", "phrases")
_WEIGHT_COLUMNS = ("weight", "weights")
_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_UNWEIGHTED = (Header(0, "\t", ["keyword"], False), 0, None)


def as_keywords(given: Path | Iterable[str], encoding: str) -> Keywords:
    return read_keywords(given, encoding) if isinstance(given, Path) else Keywords(list(map(Entry, given)))


def read_keywords(path: Path, encoding: str = "utf-8") -> Keywords:
    sheet = Sheet.read(path, encoding)
    sheet = Sheet(path, [b"" if line.lstrip().startswith(b"# ") else line for line in sheet.lines])
    entries = list(_entries(sheet))
    if len(entries) > 2 and _is_total(entries[-1], entries[:-1]):
        entries.pop()
    if not entries:
        raise InputError(f"{path} lists no keyword; write one on each line")
    return Keywords(entries)


def _is_total(last: Entry, others: list[Entry]) -> bool:
    return last.text.lower() in ("total", "sum") and math.isclose(last.weight, sum(each.weight for each in others))


def _entries(sheet: Sheet) -> Iterator[Entry]:
    header, keywords, weights = _layout(sheet)
    rows = [(line, cells[keywords], "" if weights is None else cells[weights]) for line, cells in sheet.rows(header)]
    has_commas = any("," in written for _, _, written in rows)
    for line, keyword, written in rows:
        if not written and not keyword.strip(",;|"):
            continue
        number = written.replace("−", "-").replace(",", ".")
        weight = float(number) if re.fullmatch(_NUMBER, written) else math.nan if written else 1.0
        if has_commas and _THOUSANDS.fullmatch(written):
            choices = f"{number.replace('.', '')} or {number}0"
            raise sheet.problem(line, f"the weight {written} could be {choices}; write it as one of those")
        if not math.isfinite(weight):
            raise sheet.problem(line, f"the weight {written!r:.40} is not a number such as 2, 0.5 or -1")
        yield Entry(keyword, weight, f"{sheet.path}:{line}")


def _layout(sheet: Sheet) -> tuple[Header, int, int | None]:
    """The header, made up if there is none, and the columns of the keywords and of their weights."""
    if (header := sheet.header(_KEYWORD_COLUMNS)) and _is_header(header, sheet):
        keywords, weights = column_of(header, _KEYWORD_COLUMNS) or 0, column_of(header, _WEIGHT_COLUMNS)
        if len(header.names) == 1:  # a comma is then part of a keyword
            return Header(header.line, "\t", header.names, False), 0, None
        numbers = (line for line, cells in sheet.rows(header) if any(re.fullmatch(_NUMBER, cell) for cell in cells[1:]))
        if weights is None and len(header.names) == 2 and next(numbers, None):
            raise sheet.problem(header.line, f"if {header.names[1]!r:.40} holds weights, call it weight; or remove it")
        return header, keywords, weights
    for delimiter in "\t;|,":
        weighted = re.compile(rf'{re.escape(delimiter)} *"?{_NUMBER}"?[{delimiter} ]*$')
        if any(weighted.search(line.decode()[-80:]) for line in sheet.lines):
            return Header(0, delimiter, ["keyword", "weight"], True), 0, 1
    for number, line in enumerate(sheet.lines, 1):
        if len(re.findall(rb"[,;] *[^,;\s]", line)) > 1 and not line.startswith(b'"'):
            raise sheet.problem(number, "the line seems to hold several keywords; write one on each line, or quote it")
    filled = [line.decode().rsplit(maxsplit=1) for line in sheet.lines if line.decode().strip()]
    if len(filled) > 1 and all(len(words) == 2 and re.fullmatch(_NUMBER, words[1]) for words in filled):
        raise sheet.problem(
            1, "each line ends in a number; put a comma before a weight, or else add the header keyword"
        )
    return _UNWEIGHTED


def _is_header(header: Header, sheet: Sheet) -> bool:
    """In a plain list, "term" or "word,2" is a keyword like any other."""
    names = [name for name in header.names if name]
    if column_of(header, _WEIGHT_COLUMNS) is not None:
        return True
    if any(re.fullmatch(_NUMBER, name) for name in names):
        return False
    is_table = sheet.path.suffix.lower() in (".csv", ".tsv", ".xlsx")
    is_first = not any(line.strip(b" \t,;") for line in sheet.lines[: header.line - 1])
    is_named = column_of(header, _KEYWORD_COLUMNS[:2]) is not None
    return is_table + is_first + is_named + (len(names) > 1) >= 2
