"""Tags as the API and the `tag` command print them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.model.learner import Learner
from topicstream.model.tags import Tags
from topicstream.model.vocabulary import FUNCTION_WORD
from topicstream.text.counts import WordCounts
from topicstream.text.strings import Ints

Result = dict[str, Any]

DIGITS = 6  # about all that a float32 holds
EXPLAINING_WORDS = 5
MIN_CLAIM = 0.5


def tag_results(tags: Tags, labels: Mapping[int, str], counts: WordCounts, rows: Ints) -> list[Result]:
    """`rows` are those of `counts.words`. A model that has learned nothing has no labels."""
    results = []
    for at, (topics, coverage) in enumerate(zip(tags.topics.to_pylist(), tags.coverage.tolist(), strict=True)):
        named = [
            {"id": tag["id"], "label": labels[tag["id"]], "weight": round(tag["weight"], DIGITS)} for tag in topics
        ]
        result: Result = {"topics": named, "coverage": round(coverage, DIGITS)}
        if not labels:
            result["reason"] = "The model has not learned any topics yet."
        elif not topics:
            empty = (rows[counts.indices[counts.offsets[at] : counts.offsets[at + 1]]] == FUNCTION_WORD).all()
            result["reason"] = (
                "The text has no content words." if empty else "The model knows none of the text's words."
            )
        results.append(result)
    return results


def add_explanations(results: list[Result], matrix: sp.csr_matrix, learner: Learner, words: pa.StringArray) -> None:
    """Gives each tag the `words` behind it, each with its share of the tag."""
    columns = {id: column for column, id in enumerate(learner.topic_ids.tolist())}
    for result, document in zip(results, matrix, strict=True):
        if not result["topics"]:
            continue
        votes = learner.explain(document)
        for tag in result["topics"]:
            mine = votes[:, columns[tag["id"]]]
            # Every topic has a little of every word. It explains by those that it holds about as much as any other.
            claim = mine / np.maximum(votes.max(axis=1), 1e-30)
            shares = mine * document.data / (mine @ document.data)
            top = np.argsort(-shares * (claim >= MIN_CLAIM * claim.max()), kind="stable")[:EXPLAINING_WORDS]
            top = top[claim[top] >= MIN_CLAIM * claim.max()]
            pairs = zip(words.take(document.indices[top]).to_pylist(), shares[top].tolist(), strict=True)
            tag["words"] = [{"word": word, "weight": round(share, DIGITS)} for word, share in pairs]
