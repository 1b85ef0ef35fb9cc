"""What the writing around a name says: capitals, and the word before it. Each sign is worth some points."""

import numpy as np

from topicstream.text.characters import DIGIT, LETTER
from topicstream.text.entities.search import character
from topicstream.text.entities.spelling import CAPITAL
from topicstream.text.strings import Bytes, Keys, helper, wide

CLEAR, FAIR, SLIGHT = 3, 2, 1
REACH = 40  # bytes looked at on either side

_CUES = {
    FAIR: "my our new",
    SLIGHT: "the a an this that these his her your their another old first second used",
}
_CUE_WORDS = np.array([int.from_bytes(word.encode()) for words in _CUES.values() for word in words.split()], np.int64)
_CUE_POINTS = np.array([points for points, words in _CUES.items() for _ in words.split()], np.int64)
_OPENS_SENTENCE = np.isin(np.arange(256), list(b".!?:;\n*|"))


@helper
def _case(data: Bytes, start: int, stop: int, kinds: Bytes, folds: Keys) -> tuple[int, int]:
    """How many capitals there are, and how many other letters."""
    capitals = others = 0
    while start < stop:
        code, kind, start = character(data, start, kinds)
        if code < len(folds) and folds[code] & CAPITAL:
            capitals += 1
        else:
            others += kind == LETTER
    return capitals, others


@helper
def _in_word(byte: int) -> bool:
    return byte >= 128 or 97 <= byte | 32 <= 122 or 48 <= byte <= 57


@helper
def _word_before(data: Bytes, first: int, at: int) -> tuple[int, int]:
    """The span of the word before `at`, which is empty if `at` opens a sentence."""
    limit, stop = max(first, at - REACH), at
    while stop > limit:
        if stop - 3 >= first and data[stop - 3] == 0xE2:  # curly quotes, dashes and bullets
            stop -= 3
        elif _OPENS_SENTENCE[data[stop - 1]]:
            return at, at
        elif _in_word(wide(data[stop - 1])):
            break
        else:
            stop -= 1
    start = stop
    while start > limit and _in_word(wide(data[start - 1])):
        start -= 1
    return start, stop


@helper
def capitals_mean_something(data: Bytes, first: int, end: int, at: int, kinds: Bytes, folds: Keys) -> bool:
    """False if the line around `at` is in Title Case or all capitals: under a third of its longer words are lower."""
    start = at
    while start > max(first, at - 2 * REACH) and data[start - 1] != 10:
        start -= 1
    lower = upper = 0
    for place in range(start, min(end - 4, at + 2 * REACH)):
        if data[place] == 10:
            break
        if data[place] == 32 and place + 1 != at and min(data[place + 2], data[place + 3]) > 64:
            code, kind, _ = character(data, place + 1, kinds)
            if code < len(folds) and folds[code] & CAPITAL:
                upper += 1
            else:
                lower += kind > DIGIT
    return 2 * lower >= upper


@helper
def writing_points(
    data: Bytes, first: int, end: int, start: int, stop: int, also_a_name: bool, kinds: Bytes, folds: Keys
) -> int:
    """The points for the name at `start:stop`, in the text at `first:end`."""
    before, before_stop = _word_before(data, first, start)
    points = _cue_points(data, first, before, before_stop) if before_stop + 1 == start else 0
    capitals, others = _case(data, start, stop, kinds, folds)
    if data[stop] == ord("-") and 97 <= data[stop + 1] <= 122:  # the cue in "my mini-console" is the compound's
        points = 0
    if not capitals:
        return points
    is_initials = capitals > 1 and capitals + others <= 3
    if not also_a_name and (
        (before == before_stop and not is_initials)
        or not capitals_mean_something(data, first, end, start, kinds, folds)
    ):
        return points + SLIGHT
    if before_stop + 1 == start and not points:  # "Harrison Ford"
        capitals_before, others_before = _case(data, before, before_stop, kinds, folds)
        earlier, earlier_stop = _word_before(data, first, before)
        if capitals_before and others_before and earlier < earlier_stop:
            points = _cue_points(data, first, earlier, earlier_stop)
            if points < FAIR:  # unlike "my Blue Eclipse"
                return SLIGHT
    is_shouted = capitals > 3 and not others
    is_continued = data[stop] == 32 and 65 <= data[stop + 1] <= 90 and 97 <= data[stop + 2] <= 122  # "Civic Center"
    return points + (FAIR if is_shouted or (is_continued and not also_a_name) else CLEAR)


@helper
def _cue_points(data: Bytes, first: int, start: int, stop: int) -> int:
    if not 0 < stop - start < 8:
        return 0
    word = number = digits = 0
    for at in range(start, stop):
        word = word << 8 | data[at] | 32
        if 48 <= data[at] <= 57:
            number, digits = 10 * number + data[at] - 48, digits + 1
    if digits == stop - start and data[stop] == 32:
        is_short_year = digits == 2 and (number < 10 or (start > first and data[start - 1] == ord("'")))
        if is_short_year or (digits == 4 and 1900 <= number < 2100):
            return CLEAR
    for cue in range(len(_CUE_WORDS)):
        if _CUE_WORDS[cue] == word:
            return wide(_CUE_POINTS[cue])
    return 0
