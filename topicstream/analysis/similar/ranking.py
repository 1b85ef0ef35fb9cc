"""One query's matches, exactly, each with what is behind its score."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.similar.filters import passing
from topicstream.analysis.similar.profiles import Profiles
from topicstream.analysis.similar.question import Question
from topicstream.analysis.similar.shared_words import SharedWords
from topicstream.analysis.similar.vectors import Frequencies, WordVectors, discounts, topic_vectors
from topicstream.model.topic_model import TopicModel

Match = dict[str, Any]

DIGITS = 6


class Ranking:
    """Scores `others`, which must not include the query. Without `frequencies`, they are the rest of the corpus."""

    def __init__(
        self,
        query: Profiles,
        others: pa.Table,
        question: Question,
        model: TopicModel | None,
        frequencies: Frequencies | None = None,
    ) -> None:
        self._others, self._question, self._model = others, question, model
        table = pa.concat_tables([query.table, others]).select(["terms", "tallies", "topics"])
        words = WordVectors.of(table, question.weighting, frequencies)
        self._shared = SharedWords(words, query.spellings)
        self._matrix = words.matrix
        if question.by == "topics":
            self._matrix = topic_vectors(table, model.redirects if model else {})
        self._discounts = discounts(others, query.table["stems"][0].as_py())
        self._scores = rounded((self._matrix @ self._matrix[0].toarray()[0])[1:] * self._discounts)

    def best(self, most: int) -> np.ndarray:
        """The rows of `others` that pass the filters and share anything: best first, and equals by their ids."""
        rows = np.flatnonzero(passing(self._others, self._question.filters) & (self._scores > 0))
        ranked = pa.table({"score": self._scores[rows], "id": self._others["id"].take(rows)})
        return np.asarray(
            rows[pc.sort_indices(ranked, [("score", "descending"), ("id", "ascending")])[:most].to_numpy()]
        )

    def explain(self, rows: np.ndarray) -> list[Match]:
        words, parts = (column.to_pylist() for column in self._shared(rows * 0, rows + 1, self._question.words))
        matches = self._others.select(["id", "title", "time"]).take(rows).to_pylist()
        topics = self._question.by == "topics" and self._shared_topics(self._matrix[rows + 1])
        explained = []
        for at, (row, match) in enumerate(zip(rows, matches, strict=True)):
            discount = float(self._discounts[row])
            reasons: Match = {"words": words[at]}
            if topics:
                reasons["topics"] = [tag | {"weight": round(tag["weight"] * discount, DIGITS)} for tag in topics[at]]
            else:
                reasons["weights"] = [round(part * discount, DIGITS) for part in parts[at]]
            explained.append({"id": match["id"], "score": float(self._scores[row])} | reasons | match)
        return explained

    def _shared_topics(self, mixes: sp.csr_matrix) -> list[list[dict[str, Any]]]:
        labels, own = self._model.labels if self._model else {}, self._matrix[0]
        shared = []
        for parts in (mixes[:, own.indices].toarray() * own.data).tolist():
            ranked = sorted(zip(parts, own.indices.tolist(), strict=True), reverse=True)
            shared.append([{"id": id, "label": labels.get(id, ""), "weight": part} for part, id in ranked if part])
        return shared


def rounded(scores: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(scores.astype(np.float64).round(DIGITS), 1))
