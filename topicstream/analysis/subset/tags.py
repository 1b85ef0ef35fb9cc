"""Conditions on what topicstream finds in a document: its topics and its entities."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.data_folders import archives_behind, only_archive_behind
from topicstream.analysis.subset.frequencies import refuse_word_order
from topicstream.analysis.subset.parts import Part
from topicstream.analysis.subset.request import Request
from topicstream.document import full_texts
from topicstream.errors import InputError
from topicstream.files.reading import Reading
from topicstream.files.stored import load_model, stream_at
from topicstream.model.rollup import roll_up
from topicstream.model.topic_model import TopicModel
from topicstream.readers.entities import read_entities
from topicstream.text.entities import EntityMatcher


def model_for(paths: Sequence[Path], model: Path | None, redis: str | None) -> TopicModel:
    if not (model := model or only_archive_behind(paths)):
        raise InputError("--topic needs --model, a file from `topicstream fit`, unless the input is one data folder")
    return load_model(model, redis)


def topic_weights(model: TopicModel, part: Part) -> sp.csr_matrix:
    """[documents, topic ids]: the tags that `tag` gives."""
    part = part.by_passage()
    tags = model.tag_counts(model.count(full_texts(part.rows)))
    if len(part.rows) > len(part):
        tags = roll_up(tags, np.searchsorted(part.owners, np.arange(len(part))))
    ids, weights = (column.to_numpy() for column in tags.topics.flatten().flatten())
    offsets = np.r_[0, np.cumsum(tags.topics.value_lengths().to_numpy())]
    return sp.csr_matrix((weights, ids, offsets), (len(part), max(model.labels, default=0) + 1), np.float64, copy=True)


class Topics:
    """With no `min_weight`, a document's heaviest topic must be one of these."""

    def __init__(self, model: TopicModel, topics: Sequence[int | str], min_weight: float | None) -> None:
        self._model, self._min_weight = model, min_weight
        self._ids = sorted({self._resolve(str(topic)) for topic in topics})

    def __call__(self, part: Part) -> np.ndarray:
        weights = topic_weights(self._model, part)
        chosen = weights[:, self._ids].toarray()
        least = weights.max(axis=1).toarray().ravel() if self._min_weight is None else self._min_weight - 1e-6
        held = chosen.max(axis=1) if self._min_weight is None else chosen.sum(axis=1)
        return np.asarray((held > 0) & (held >= least))

    def _resolve(self, topic: str) -> int:
        named = {id for id, label in self._model.labels.items() if label.casefold() == topic.casefold()}
        if not topic.isdecimal() and len(named := set(map(self._model.resolve, named))) != 1:
            raise InputError(f"{len(named)} topics have the label {topic!r}; give --topic a topic's id")
        id = self._model.resolve(int(topic)) if topic.isdecimal() else named.pop()
        if id not in self._model.topic_ids_:
            raise InputError(f"topic {topic} is retired, so the model gives it to no document; choose a live one")
        return id


@dataclass
class Entities:
    """A document must name one of these, or something below it in the table."""

    wanted: dict[str, str]  # each id in lower case, and how it was asked for
    matcher: EntityMatcher | None  # None: a document's `entities` are all there is to know
    seen: set[str] = field(default_factory=set)

    @classmethod
    def named(cls, request: Request, source: Reading, redis: str | None) -> "Entities":
        names = request.entity
        if table := request.entities:
            listed = read_entities(table.read_bytes(), str(table), source.settings.encoding)
            matcher = EntityMatcher(listed, request.language)
            return cls({matcher.resolve(name).lower(): name for name in names}, matcher)
        ids: dict[str, str] = {}
        for archive in archives_behind(source.paths):
            with stream_at(archive, redis) as stream:
                known = stream.entities.current(stream.state.head()).matcher
            ids |= {known.resolve(name).lower(): name for name in names}
        return cls({name.lower(): name for name in names} | ids, None)

    def __call__(self, part: Part) -> np.ndarray:
        found, owners = part.rows["entities"].combine_chunks(), part.owners
        if self.matcher and part.volume and (pages := [page.text for page in part.volume.pages if page.text]):
            found, owners = self.matcher.link(pa.array(pages)), np.zeros(len(pages), np.int64)
        elif self.matcher:
            part = part.by_passage()
            self._check_word_order(self.matcher, part.rows)
            found, owners = self.matcher.link(full_texts(part.rows), part.rows["entities"]), part.owners
        ids = pc.utf8_lower(found.flatten())
        matching = pc.is_in(ids, pa.array(list(self.wanted), pa.string()))
        self.seen.update(self.wanted[id] for id in ids.filter(matching).unique().to_pylist())
        kept = np.zeros(len(part), np.bool_)
        kept[owners[pc.list_parent_indices(found).filter(matching).to_numpy()]] = True
        return kept

    def _check_word_order(self, matcher: EntityMatcher, rows: pa.Table) -> None:
        if (row := pc.index(rows["counts_only"], True).as_py()) < 0:
            return
        for id, entity in matcher.entities.items():
            if " " in entity.name and id.lower() in self.wanted:
                refuse_word_order(f"the name {entity.name!r}", rows["id"][row].as_py())
