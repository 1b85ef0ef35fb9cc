"""Tags as the API and the `tag` command print them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.model.learner import Learner
from topicstream.model.tags import Heaviest, coverage_of, word_totals
from topicstream.text.counts import WordCounts
from topicstream.text.strings import Ints

Result = dict[str, Any]

DIGITS = 6  # about all that a float32 holds
_SCALE = np.float64(10**DIGITS)
EXPLAINING_WORDS = 5
MIN_CLAIM = 0.5

_NOT_READY = "The model has not learned any topics yet."
_NO_CONTENT = "The text has no content words."
_ALL_UNKNOWN = "The model knows none of the text's words."


def tag_results(tags: Heaviest, labels: Mapping[int, str], counts: WordCounts, rows: Ints) -> list[Result]:
    """`rows` are those of `counts.words`. A model that has learned nothing has no labels."""
    lengths, ids, weights = tags
    content, known, _ = word_totals(counts, rows)
    named = [
        {"id": id, "label": labels[id], "weight": weight}
        for id, weight in zip(ids.tolist(), rounded(weights).tolist(), strict=True)
    ]
    coverages, results, end = rounded(coverage_of(content, known)).tolist(), [], 0
    for length, coverage, words in zip(lengths.tolist(), coverages, content.tolist(), strict=True):
        result: Result = {"topics": named[end : (end := end + length)], "coverage": coverage}
        if not length:
            result["reason"] = _NOT_READY if not labels else _ALL_UNKNOWN if words else _NO_CONTENT
        results.append(result)
    return results


def rounded(values: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.asarray(np.rint(values * _SCALE) / _SCALE)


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
