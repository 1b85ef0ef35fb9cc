"""Decides which hits are mentions, and of which entity."""

import numpy as np
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.text.entities.evidence import FAIR, SLIGHT, writing_points
from topicstream.text.entities.index import ENTITY, JOINED_NEED, NEVER
from topicstream.text.entities.ordinary import ALSO_A_NAME, FUNCTION_WORD
from topicstream.text.entities.search import SPACED, SPELLING, START, STOP, TEXT
from topicstream.text.strings import Bytes, Ints, Keys, helper, wide

# How near an entity's family comes to the hit. Of the entities that share a name, the nearest wins.
_ABSENT, _ANCESTOR_IN_TEXT, _PARENT_IN_TEXT, _PARENT_AFTER, _PARENT_BEFORE = range(5)
_FAMILY_POINTS = np.array([0, SLIGHT, FAIR, FAIR, FUNCTION_WORD])


@helper
def _means(starts: Ints, meanings: Ints, spelling: int, entity: int) -> bool:
    """A spelling's meanings are in the order of their entities."""
    low, high = wide(starts[spelling]), wide(starts[spelling + 1])
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if meanings[middle, ENTITY] <= entity else (low, middle)
    return bool(meanings[low, ENTITY] == entity)


@helper
def _neighbours(data: Bytes, hits: Ints, hit: int, count: int) -> tuple[int, int]:
    """The spellings just before ("Ford Focus") and just after ("Paris, Texas") a hit; -1 for none."""
    before = after = -1
    for other in range(max(0, hit - 4), min(count, hit + 4)):
        if hits[other, TEXT] == hits[hit, TEXT]:
            gap = data[hits[hit, START] - 1]
            if before < 0 and hits[other, STOP] + 1 == hits[hit, START] and (gap <= 32 or gap == ord("-")):
                before = wide(hits[other, SPELLING])
            if 0 < hits[other, START] - hits[hit, STOP] <= 2 and data[hits[hit, STOP]] != ord("."):
                after = wide(hits[other, SPELLING])
    return before, after


@helper
def _common_ancestor(parents: Ints, depths: Ints, one: int, other: int) -> int:
    while one != other and one >= 0 and other >= 0:
        if depths[one] > depths[other]:
            one = wide(parents[one])
        else:
            other = wide(parents[other])
    return one if one == other else -1


@kernel
def settle(
    data: Bytes,
    offsets: Ints,
    kinds: Bytes,
    folds: Keys,
    hits: Ints,
    starts: Ints,
    meanings: Ints,
    parents: Ints,
    depths: Ints,
    marks: Ints,
    links: NDArray[np.int64],
) -> int:
    """Writes `text << 32 | entity` once for each link, and returns how many, or -1 if `links` is too short.

    Each text is read twice: first for the entities that are plain, then with those as evidence for the rest.
    `marks` starts as zeros, and holds for each entity the last reading that found it.
    """
    count = last = 0
    while last < len(hits):
        first, text = last, wide(hits[last, TEXT])
        while last < len(hits) and hits[last, TEXT] == text:
            last += 1
        text_start, text_end, present = wide(offsets[text]), wide(offsets[text + 1]), 2 * text + 1
        company = -1  # the spelling of the text's mentions so far, or -2 if there are several
        for reading in range(present, present + 2):
            covered = 0
            for hit in range(first, last):
                start, stop, spelling = wide(hits[hit, START]), wide(hits[hit, STOP]), wide(hits[hit, SPELLING])
                if start < covered:
                    continue
                before, after = _neighbours(data, hits, hit, len(hits))
                chosen, nearest, ties, root, roots = -1, -1, 0, -1, 0
                for row in range(starts[spelling], starts[spelling + 1]):
                    entity, need = wide(meanings[row, ENTITY]), meanings[row, JOINED_NEED + hits[hit, SPACED]]
                    if need == NEVER:
                        continue
                    family, above = _ABSENT, wide(parents[entity])
                    while above >= 0:
                        is_parent = above == parents[entity]
                        if before >= 0 and _means(starts, meanings, before, above):
                            family = max(family, _PARENT_BEFORE if is_parent else _PARENT_AFTER)
                        elif after >= 0 and is_parent and _means(starts, meanings, after, above):
                            family = _PARENT_AFTER
                        elif marks[above] >= present:
                            family = max(family, _PARENT_IN_TEXT if is_parent else _ANCESTOR_IN_TEXT)
                        above = wide(parents[above])
                    points = max(_FAMILY_POINTS[family], SLIGHT * (company != -1 and company != spelling))
                    if points < need % ALSO_A_NAME:
                        points += writing_points(
                            data, text_start, text_end, start, stop, need >= ALSO_A_NAME, kinds, folds
                        )
                    if points < need % ALSO_A_NAME or family < nearest:
                        continue
                    if family > nearest:
                        chosen, nearest, ties, roots = entity, family, 0, 0
                    chosen, ties = _common_ancestor(parents, depths, chosen, entity), ties + 1
                    if parents[entity] < 0:
                        root, roots = entity, roots + 1
                if not ties:
                    continue
                covered, company = stop, spelling if company == -1 or company == spelling else -2
                if chosen < 0 and roots == 1 and reading > present:
                    chosen = root
                while chosen >= 0 and marks[chosen] < reading:
                    if reading > present:
                        if count == len(links):
                            return -1
                        links[count] = text << 32 | chosen
                        count += 1
                    marks[chosen], chosen = reading, wide(parents[chosen])
    return count
