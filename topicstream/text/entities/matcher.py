"""From a column of texts to a column of entity ids."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from topicstream.text.characters import character_kinds
from topicstream.text.entities.hierarchy import Entity, Hierarchy
from topicstream.text.entities.index import build_index
from topicstream.text.entities.search import find_hits
from topicstream.text.entities.settling import settle
from topicstream.text.entities.spelling import folding_table
from topicstream.text.languages import Language
from topicstream.text.prose import prose
from topicstream.text.strings import SCATTER, buffers

Links = NDArray[np.int64]  # each is `text << 32 | entity`


class EntityMatcher:
    """Finds the entities of one table in texts. It never changes, so threads may share it.

    >>> matcher = EntityMatcher([Entity("ford", "Ford"), Entity("ford/focus", "Focus", "ford")])
    >>> matcher.link(pa.array(["My 2008 focus stalls", "I cannot focus"])).to_pylist()
    [['ford', 'ford/focus'], []]
    """

    def __init__(self, entities: Sequence[Entity], language: str = "en") -> None:
        self._hierarchy = Hierarchy(entities)
        self.entities: Mapping[str, Entity] = self._hierarchy.by_id
        self._ids = pa.array(self._hierarchy.ids, pa.string())
        self._index = None
        if entities:
            Language(language)  # refuses an unknown one
            self._index = build_index(self._hierarchy, language)

    def link(self, texts: pa.Array, given: pa.Array | None = None) -> pa.ListArray:
        """For each text, the sorted ids of what it mentions, with their ancestors.

        `given` lists each text's own entities: one that the table knows is linked, and any other is kept as it is.
        """
        links, ids = self._mentions(_whole(texts)), self._ids
        if given is not None and given.null_count < len(given):
            links, ids = self._with_given(links, _whole(given))
        offsets = np.searchsorted(links, np.arange(len(texts) + 1, dtype=np.int64) << 32).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, ids.take(links.astype(np.int32)))

    def resolve(self, name_or_id: str) -> str:
        """The id for an id, or for a name or alias that only one entity has; else the string itself."""
        return self._resolve_all([name_or_id])[0]

    def _resolve_all(self, names: list[str]) -> list[str]:
        if self._index is None:
            return names
        return [
            name if number < 0 or name in self.entities else self._hierarchy.ids[number]
            for name, number in zip(names, self._index.listed(names), strict=True)
        ]

    def _mentions(self, texts: pa.Array) -> Links:
        index, hierarchy = self._index, self._hierarchy
        if index is None:
            return np.empty(0, np.int64)
        if texts.type != pa.string() or texts.null_count:
            texts = texts.cast(pa.string()).fill_null("")
        data, offsets = prose(*buffers(texts))
        written = (data, offsets, character_kinds(), folding_table())
        arguments = (
            *written,
            index.sieve,
            index.slots,
            index.keys,
            index.goes_on,
            index.starts,
            index.meanings,
            SCATTER,
        )
        room, count = 64 + len(data) // 16, -1
        while count < 0:
            hits = np.empty((room, 5), np.int32)
            room, count = 4 * room, find_hits(*arguments, hits)
        if not count:
            return np.empty(0, np.int64)
        hits, room, count = hits[:count], 4 * count, -1
        while count < 0:
            marks, links = np.zeros(len(hierarchy.ids), np.int32), np.empty(room, np.int64)
            count = settle(
                *written, hits, index.starts, index.meanings, hierarchy.parents, hierarchy.depths, marks, links
            )
            room *= 4
        return np.sort(links[:count])

    def _with_given(self, links: Links, given: pa.ListArray) -> tuple[Links, pa.StringArray]:
        """The links of both kinds, renumbered for the sorted ids that come with them."""
        names = given.flatten().cast(pa.string()).fill_null("").dictionary_encode()
        if not len(names):
            return links, self._ids
        resolved = self._resolve_all(names.dictionary.to_pylist())
        lineages = pa.array([self._hierarchy.lineage(name) if name else [] for name in resolved], pa.list_(pa.string()))
        lineages = lineages.take(names.indices)
        owners = np.repeat(np.arange(len(given)), pc.list_value_length(given).fill_null(0).to_numpy())
        texts = np.concatenate([links >> 32, owners[pc.list_parent_indices(lineages).to_numpy()]])
        ids = pa.concat_arrays([self._ids.take(links.astype(np.int32)), lineages.flatten()])
        distinct = ids.unique().sort()
        return np.unique(texts << 32 | pc.index_in(ids, distinct).to_numpy()), distinct


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
