"""What a page holds, judged by the shapes of its words and by the characters at its margins.

It needs no word order, so text and Extracted Features are judged alike, and no dictionary, so any language is.
"""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

Bags: TypeAlias = tuple[pa.StringArray, sp.csr_matrix]  # keys, and their counts in each page

FEWEST_WORDS = 15  # below this, a page is a title, a caption or a stamp
# Contents and indexes need no heading in a volume's first and last sixth, within these numbers of pages.
FRONT_PAGES, BACK_PAGES = (12, 40), (4, 80)

_NUMBER = r"^[^\pL]*\pN|^[〇一二三四五六七八九十百]+$"
_PAGE_NUMBER = r"^[.(\[]*[1-9]\d{0,3}([-–]\d{1,4})?[.,;:)\]]*$"
_LEGIBLE = r"[\pL\pM]{3}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_CONTENTS = r"(?i)^(contents|inhalt(sverzeichnis+)?|matières|sommaire|sommario|sumario|inhoud|оглавление|目次)\pP*$"
_CHAPTER = r"(?i:^(chap(ter|itre)?|kapitel|cap[ií]t[ou]lo|глава)\pP*$)|^[IVXL]{2,7}\pP*$"
_INDEX = r"^(INDEX|Index|(SACH|NAMEN)?REGISTER|(Sach|Namen)register|[IÍ]NDICE)\pP*$"


def tokens_of(texts: list[str]) -> Bags:
    """The pages' tokens as they are printed. In scripts that have no spaces, each character is one."""
    spaced = pc.replace_substring_regex(
        pa.array(texts, pa.large_string()), r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\.{2,}", r" \0 "
    )
    split = pc.utf8_split_whitespace(spaced)
    tokens = split.flatten().dictionary_encode()
    cells = np.ones(len(tokens), np.int32), tokens.indices.to_numpy(), split.offsets.to_numpy()
    return tokens.dictionary, sp.csr_matrix(cells, (len(texts), len(tokens.dictionary)))


def name_pages(tokens: Bags, starts: Bags, ends: Bags, lines: NDArray[Any]) -> list[str]:
    """The type of each page of one volume, in order. `starts` and `ends` may be empty, and then none is poetry."""
    words, numbers = _count(tokens, r"[\pL\pN]"), _count(tokens, _NUMBER)
    capitals = _share(tokens, r"^[^\pL\pN]*\p{Lu}", r"^[^\pL\pN]*[\p{Lu}\p{Ll}\p{Lo}]")
    numeric, per_line = numbers / np.maximum(words, 1), words / np.maximum(lines, 1)
    ending_in_numbers = _share(ends, r"\pN", "")
    places = np.arange(len(lines))
    in_front = places < min(np.clip(len(lines) / 6, *FRONT_PAGES), len(lines) / 2)
    at_back = places[::-1] < np.clip(len(lines) / 6, *BACK_PAGES)

    # Scholarly prose cites much, so figures make a list only if they are very many, amid names, or in short lines.
    is_list = (numeric > 0.3) | ((numeric > 0.15) & ((capitals > 0.45) | (per_line < 6)))
    is_list |= (numeric > 0.07) & (ending_in_numbers > 0.4)
    cites_pages = is_list & (_count(tokens, _PAGE_NUMBER) > 0.6 * numbers) & (numeric < 0.8)
    lists_chapters = (capitals > 0.45) & (_count(tokens, _CHAPTER) >= 5)
    headed = _count(tokens, _CONTENTS) > 0
    # Quick dialogue has short lines that open with capitals too, but nearly each of them ends a sentence.
    is_verse = (_share(starts, r"\p{Lu}", r"\pL") > 0.75) & (_share(ends, "[.?]", "") < 0.55)
    verdicts = [
        ((cites_pages | lists_chapters) & (in_front | headed) & (words > 5), "contents"),
        (words < FEWEST_WORDS, "other"),
        (cites_pages & (at_back | (_count(tokens, _INDEX) > 0)), "index"),
        (is_list, "table"),
        ((_count(tokens, _LEGIBLE) < 0.45 * words) | (capitals > 0.55) | (per_line < 3), "other"),
        (is_verse & (per_line < 11) & (lines >= 4) & (capitals < 0.4) & (numeric < 0.07), "poetry"),
    ]
    return list(np.select([holds for holds, _ in verdicts], [name for _, name in verdicts], "prose").tolist())


def _count(bags: Bags, pattern: str) -> NDArray[Any]:
    keys, counts = bags
    return np.asarray(counts @ pc.match_substring_regex(keys, pattern).cast(pa.int32()).to_numpy())


def _share(bags: Bags, pattern: str, among: str) -> NDArray[Any]:
    return np.asarray(_count(bags, pattern) / np.maximum(_count(bags, among), 1))
