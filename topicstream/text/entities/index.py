"""Every spelling of every entity, as the arrays that the kernels read."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topicstream.errors import InputError
from topicstream.kernels import kernel
from topicstream.text.entities.hierarchy import Entity, Hierarchy
from topicstream.text.entities.ordinary import (
    ALSO_A_NAME,
    CODE,
    DISTINCT,
    FUNCTION_WORD,
    PART_OF_NAME,
    RARE_WORD,
    OrdinaryWords,
)
from topicstream.text.entities.spelling import pieces, spell
from topicstream.text.strings import SCATTER, Bytes, Ints, Keys, helper, slot_of, word_keys

MAX_NAME_PIECES = 64
GOES_ON, GOES_ON_PAST_SIGN = 1, 2
# Each kind plus 1 is its plural. Of the meanings of one spelling, only those of the lowest kind are kept.
LISTED, WITHOUT_PARENT, COINED = 0, 2, 4
NEVER = -1  # the spaced need of a name in one piece: "GT is" does not spell "GTIs"
ENTITY, KIND, JOINED_NEED, SPACED_NEED = range(4)


class Index(NamedTuple):
    """Spelling s, or beginning of one, has the key `keys[s]` and means `meanings[starts[s]:starts[s + 1]]`."""

    sieve: Bytes  # a bit for each key, which turns most words away without leaving the cache
    slots: Ints
    keys: Keys
    goes_on: Bytes
    starts: Ints
    meanings: Ints  # columns: ENTITY, KIND, JOINED_NEED, SPACED_NEED

    def listed(self, names: list[str]) -> list[int]:
        """For each string, the one entity that has it as its name or alias, or -1."""
        found = []
        for spelling in _find(self.slots, self.keys, _keys([spell(name) for name in names]), SCATTER):
            rows = (
                self.meanings[self.starts[spelling] : self.starts[spelling + 1]] if spelling >= 0 else self.starts[:0]
            )
            found.append(int(rows[0, ENTITY]) if len(rows) == 1 and rows[0, KIND] == LISTED else -1)
        return found


def build_index(hierarchy: Hierarchy, language: str) -> Index:
    forms = _Forms(language)
    for number, entity_id in enumerate(hierarchy.ids):
        entity = hierarchy.by_id[entity_id]
        forms.add_entity(number, entity, hierarchy.by_id.get(entity.parent or ""))
    keys, numbers = np.unique(_keys(forms.spellings + forms.beginnings), return_inverse=True)
    spellings, beginnings = np.split(numbers, [len(forms.spellings)])
    goes_on = np.zeros(len(keys), np.uint8)
    goes_on[beginnings] = GOES_ON
    goes_on[beginnings[np.array(forms.before_sign, np.bool_)]] = GOES_ON_PAST_SIGN

    meanings = np.array(forms.meanings, np.int32).reshape(-1, 4)
    first_kind = np.full(len(keys), COINED + 1, np.int32)
    np.minimum.at(first_kind, spellings, meanings[:, KIND])
    # A coined word in the names of several families, such as "GmbH", stands for none of them.
    parents, some_parent = hierarchy.parents[meanings[:, ENTITY]], np.empty(len(keys), np.int32)
    some_parent[spellings] = parents
    first_kind[spellings[(some_parent[spellings] != parents) & (first_kind[spellings] >= COINED)]] = -1
    kept = np.flatnonzero(meanings[:, KIND] == first_kind[spellings])
    kept = kept[np.unique(spellings[kept] << 32 | meanings[kept, ENTITY], return_index=True)[1]]
    starts = np.searchsorted(spellings[kept], np.arange(len(keys) + 1)).astype(np.int32)

    room = 2 << len(keys).bit_length()
    sieve, slots = np.zeros(max(room, 1 << 14), np.uint8), np.full(room, -1, np.int32)
    _fill(sieve, slots, keys, SCATTER)
    return Index(sieve, slots, keys, goes_on, starts, meanings[kept])


def _keys(spellings: list[str]) -> Keys:
    return word_keys(pa.array(spellings, pa.string()))


class _Forms:
    """Collects the ways in which the entities may be written."""

    def __init__(self, language: str) -> None:
        self.spellings: list[str] = []
        self.meanings: list[int] = []  # four numbers for each spelling
        self.beginnings: list[str] = []
        self.before_sign: list[bool] = []
        self._ordinary = OrdinaryWords(language)

    def add_entity(self, number: int, entity: Entity, parent: Entity | None) -> None:
        for name in (entity.name, *entity.aliases):
            parts = pieces(name)
            if len(parts) > MAX_NAME_PIECES:
                raise InputError(f"A name of {entity.id!r:.80} has over {MAX_NAME_PIECES} words: shorten it.")
            self._add(number, parts, LISTED, entity.ambiguous if name == entity.name else None)
            if parent and len(parts) > 1 and not entity.ambiguous:
                self._add_short_forms(number, name, parts, spell(parent.name))

    def _add_short_forms(self, number: int, name: str, parts: list[tuple[str, str]], parent: str) -> None:
        """What follows the parent's name ("Civic" of "Honda Civic"), and coined words ("Miata" of "MX-5 Miata")."""
        beginning = ""
        for count, (piece, _) in enumerate(parts, 1):
            beginning += piece
            if beginning == parent:
                self._add(number, parts[count:], WITHOUT_PARENT, None)
        for word in name.split() if " " in name and self._ordinary.covers_language else ():
            word_parts = pieces(word)
            spelled = "".join([piece for piece, _ in word_parts])
            is_coined = not self._ordinary.is_known(spelled) and self._ordinary.need_of_word(spelled) == DISTINCT
            if is_coined and len(spelled) > 3 and spelled.isascii():
                self._add(number, word_parts, COINED, None)

    def _add(self, number: int, parts: list[tuple[str, str]], kind: int, ambiguous: bool | None) -> None:
        if not parts:
            return
        spelled = ""
        for piece, gap in parts[:-1]:
            spelled += piece
            self.beginnings.append(spelled)
            self.before_sign.append(bool(gap.strip()))
        spelled += parts[-1][0]
        joined = spaced = self._ordinary.need_of_word(spelled)
        if len(parts) > 1:
            spaced = self._ordinary.need_of_phrase([piece for piece, _ in parts])
            if joined == CODE and len(spelled) > 2:  # "CR-V" is nobody's initials
                joined = DISTINCT
        if ambiguous:
            joined = spaced = FUNCTION_WORD
        elif ambiguous is not None:
            joined, spaced = DISTINCT, spaced if len(parts) > 1 and not parts[0][1] else DISTINCT
        if kind == COINED:
            joined, spaced = RARE_WORD, max(spaced, RARE_WORD)
        elif kind == WITHOUT_PARENT:  # "City" alone seldom means Mexico City
            joined, spaced = (PART_OF_NAME if need > CODE else CODE for need in (joined, spaced))
        if len(parts) == 1:
            spaced = NEVER
        self.spellings.append(spelled)
        self.meanings += (number, kind, joined, spaced)
        if len(spelled) > 1 and spelled[-1].isascii():
            plural = spelled + ("es" if spelled.endswith(("s", "ch", "sh")) else "s")
            need = max(joined % ALSO_A_NAME, self._ordinary.need_of_word(plural) % ALSO_A_NAME)
            self.spellings.append(plural)
            self.meanings += (number, kind + 1, need, spaced)


@helper
def sieve_place(sieve: Bytes, key: np.uint64, scatter: np.uint64) -> tuple[np.uint64, np.uint8]:
    """The key's byte, and its bit in that byte. `sieve` is a power of two long."""
    mixed = key * scatter >> np.uint64(32)
    return mixed >> np.uint64(3) & np.uint64(len(sieve) - 1), np.uint8(np.uint64(1) << (mixed & np.uint64(7)))


@kernel
def _fill(sieve: Bytes, slots: Ints, keys: Keys, scatter: np.uint64) -> None:
    for number in range(len(keys)):
        slots[slot_of(slots, keys, keys[number], scatter)] = number
        byte, bit = sieve_place(sieve, keys[number], scatter)
        sieve[byte] |= bit


@kernel
def _find(slots: Ints, keys: Keys, wanted: Keys, scatter: np.uint64) -> Ints:
    numbers = np.empty(len(wanted), np.int32)
    for at in range(len(wanted)):
        numbers[at] = slots[slot_of(slots, keys, wanted[at], scatter)]
    return numbers
