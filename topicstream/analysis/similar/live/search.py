"""One query on the shards: estimates find candidates, which are then scored exactly."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from topicstream.analysis.similar.live.postings import weighted_query
from topicstream.analysis.similar.live.shard import Shard, highest
from topicstream.analysis.similar.profiles import Profiles
from topicstream.analysis.similar.question import Question
from topicstream.analysis.similar.vectors import Frequencies, WordVectors, topic_vectors
from topicstream.kernels import on_every_core
from topicstream.model.topic_model import TopicModel

# What one query may cost. Its weightiest terms come first.
CANDIDATES = 200  # besides the matches that were asked for
MOST_TERMS = 192
MOST_POSTINGS = 1_000_000  # or one for each document, if there are more
FEWEST_TERMS = 16


def candidates(
    shards: Sequence[Shard], query: Profiles, question: Question, model: TopicModel, frequencies: Frequencies
) -> pa.Table:
    """Their profiles. Some may have been replaced or deleted since they were indexed."""
    most, stems = CANDIDATES + 2 * question.limit, query.table["stems"][0].as_py()
    if question.by == "topics":
        mix = topic_vectors(query.table, model.redirects).toarray()[0]
        mix[list(model.redirects)] = mix[list(model.redirects.values())]
        found = on_every_core(lambda shard: shard.best_mixes(mix, stems, question.filters, most), shards)
    else:
        asked = weighted_query(*weightiest_terms(query, question, frequencies), question.filters)
        found = on_every_core(lambda shard: shard.postings.best(asked, stems, most), shards)
    if not found:
        return query.table[:0]
    rows, estimates = map(np.concatenate, zip(*found, strict=True))
    owners, kept = np.repeat(np.arange(len(found)), [len(rows) for rows, _ in found]), highest(estimates, most)
    parts = [shards[owner].profiles.take(rows[kept[owners[kept] == owner]]) for owner in np.unique(owners[kept])]
    return pa.concat_tables([query.table[:0], *parts])


def weightiest_terms(query: Profiles, question: Question, frequencies: Frequencies) -> tuple[np.ndarray, np.ndarray]:
    """And what each adds to the score of a document that has it, before that is scaled."""
    vector = WordVectors.of(query.table, question.weighting, frequencies)
    weights = vector.matrix.data * vector.rarities
    postings, documents = frequencies(vector.terms, np.ones(len(weights), np.int64))
    useful = np.flatnonzero((weights > 0) & (postings > 1))
    order = useful[np.argsort(-weights[useful], kind="stable")][:MOST_TERMS]
    affordable = int(np.searchsorted(np.cumsum(postings[order]), max(MOST_POSTINGS, documents)))
    order = order[: max(affordable, FEWEST_TERMS)]
    return vector.terms[order], weights[order]
