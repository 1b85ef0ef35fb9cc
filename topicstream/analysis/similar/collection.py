"""The documents of some files or a data folder, in memory, where every answer is exact."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.corpus import newest_versions
from topicstream.analysis.similar.all_pairs import nearest
from topicstream.analysis.similar.filters import only_id, passing, titled
from topicstream.analysis.similar.profiles import Profiles, profile_documents, profile_text
from topicstream.analysis.similar.question import Question
from topicstream.analysis.similar.ranking import Match, Ranking, rounded
from topicstream.analysis.similar.shared_words import SharedWords
from topicstream.analysis.similar.vectors import WordVectors, topic_vectors, trust
from topicstream.document import opens_document
from topicstream.errors import InputError, NotFoundError
from topicstream.files.pipeline import overlapped
from topicstream.files.reading import whole_volumes
from topicstream.model.topic_model import TopicModel
from topicstream.text.languages import Language


@dataclass(frozen=True)
class Collection:
    profiles: Profiles  # each id once, in the order of the ids
    language: Language
    model: TopicModel | None

    @classmethod
    def load(cls, tables: Iterable[pa.Table], language: Language, model: TopicModel | None = None) -> "Collection":
        def profiled(documents: pa.Table) -> tuple[Profiles, pa.Table]:
            versions = documents.select(["id", "updated", "content_hash"]).filter(opens_document(documents))
            return profile_documents(documents, language, model), versions

        parts, versions = zip(*overlapped(profiled, whole_volumes(tables)), strict=True)
        every = Profiles.concat(parts)
        newest = every.table.take(newest_versions(pa.concat_tables(versions)))
        return cls(Profiles(newest, every.spellings), language, model)

    def id_of(self, title: str) -> str:
        exact, containing = titled([self.profiles.table], title)
        return only_id(exact or containing, title)

    def like_document(self, id: str, question: Question, other: str | None = None) -> list[Match]:
        table, row = self.profiles.table, _row(self.profiles.table, id)
        others = table if other == id else pa.concat_tables([table[:row], table[row + 1 :]])
        return self._matches(Profiles(table[row : row + 1], self.profiles.spellings), others, question, other)

    def like_text(self, text: str, question: Question, other: str | None = None) -> list[Match]:
        return self._matches(profile_text(text, self.language, self.model), self.profiles.table, question, other)

    def _matches(self, query: Profiles, others: pa.Table, question: Question, other: str | None) -> list[Match]:
        ranking = Ranking(query, others, question, self.model)
        return ranking.explain(ranking.best(question.limit) if other is None else np.array([_row(others, other)]))

    def all_matches(self, question: Question) -> Iterator[pa.Table]:
        """A row for each match of each document, among those that pass the filters."""
        table = self.profiles.table
        if not len(rows := np.flatnonzero(passing(table, question.filters))):
            raise InputError(f"None of the {len(table):,} documents passes the filters. Check their names and values.")
        words = WordVectors.of(table, question.weighting)
        shared, ids = SharedWords(words, self.profiles.spellings), table["id"].combine_chunks()
        matrix = words.matrix if question.by == "words" else topic_vectors(table, {})
        trusts = trust(table["stems"].to_numpy()[rows])
        for block, matches, scores in nearest(matrix[rows], trusts, min(question.limit, len(rows))):
            at, ranks = np.nonzero(scores := rounded(scores))
            queries, found = rows[block[at]], rows[matches[at, ranks]]
            columns = {"document": ids.take(queries), "rank": ranks + 1, "id": ids.take(found)}
            yield pa.table(columns | {"score": scores[at, ranks], "words": shared(queries, found, question.words)[0]})


def _row(profiles: pa.Table, id: str) -> int:
    if (row := int(pc.index(profiles["id"], id).as_py())) < 0:
        raise NotFoundError(f"There is no document {id!r:.200}. `topicstream inspect` prints the ids.")
    return row
