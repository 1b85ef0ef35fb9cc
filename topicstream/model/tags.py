"""A batch's tags: each document's few heaviest topics, and how much of it the model could read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from topicstream.kernels import kernel
from topicstream.model._vectors import Doubles
from topicstream.model.vocabulary import FUNCTION_WORD, Floats
from topicstream.text.counts import WordCounts
from topicstream.text.strings import Bytes, Ints, buffers

TOPICS = pa.list_(pa.struct({"id": pa.int32(), "weight": pa.float32()}))

MAX_TOPICS = 10
MIN_WEIGHT = 0.03  # a topic with less of a document is a sliver, unless it is the heaviest

UNKNOWN_SURPRISE = 16.0  # nats: a little more than that of the rarest known word

Heaviest = tuple[Ints, Ints, Floats]  # topics per document, then their ids and weights


@dataclass(frozen=True)
class Tags:
    topics: pa.ListArray  # of TOPICS, heaviest first, summing to 1; empty where no word is known
    content: Ints  # how many content words the document has
    known: Ints  # how many of those the model knows
    misfit: Floats  # how surprising a content word of it is to the model, in nats

    @property
    def coverage(self) -> Floats:
        return coverage_of(self.content, self.known)

    def __len__(self) -> int:
        return len(self.known)


def coverage_of(content: Ints, known: Ints) -> Floats:
    return np.asarray(known / np.maximum(content, 1), np.float32)


def heaviest(expected: Floats, topic_ids: Ints) -> Heaviest:
    """Picks the tags from expected counts, [documents, topics]."""
    return _heaviest(np.ascontiguousarray(expected, np.float32), np.array(topic_ids, np.int32))


def joined(parts: Sequence[Heaviest]) -> Heaviest:
    lengths, ids, weights = map(np.concatenate, zip(*parts, strict=True))
    return lengths, ids, weights


def no_tags(documents: int) -> Heaviest:
    return np.zeros(documents, np.int32), np.empty(0, np.int32), np.empty(0, np.float32)


def as_column(tags: Heaviest) -> pa.ListArray:
    lengths, ids, weights = tags
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    pairs = pa.StructArray.from_arrays([pa.array(ids), pa.array(weights)], fields=list(TOPICS.value_type))
    return pa.ListArray.from_arrays(pa.array(offsets), pairs, TOPICS)


def word_totals(counts: WordCounts, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Content words and known ones, without phrases since their words are counted too; then known ones with them."""
    return _word_totals(*counts.cells, *buffers(counts.words), rows)


def make_tags(tags: Heaviest, scores: Doubles | float, counts: WordCounts, rows: Ints) -> Tags:
    """`scores` are the documents' log likelihoods."""
    content, known, scored = word_totals(counts, rows)
    misfit = (UNKNOWN_SURPRISE * (content - known) - scores) / np.maximum(scored + content - known, 1)
    return Tags(as_column(tags), content, known, misfit.astype(np.float32))


@kernel
def _heaviest(expected: Floats, topic_ids: Ints) -> Heaviest:
    lengths = np.zeros(len(expected), np.int32)
    ids, weights = (
        np.empty(len(expected) * MAX_TOPICS + 1, np.int32),
        np.empty(len(expected) * MAX_TOPICS + 1, np.float32),
    )
    start = 0
    for document in range(len(expected)):
        total, most = 0.0, 0.0
        for topic in range(len(topic_ids)):
            total += expected[document, topic]
            most = max(most, expected[document, topic])
        if most <= 0:
            continue
        least, length = min(most, MIN_WEIGHT * total), 0
        for topic in range(len(topic_ids)):
            weight = expected[document, topic]
            if weight >= least:
                at = start + length
                while at > start and weights[at - 1] < weight:
                    ids[at], weights[at] = ids[at - 1], weights[at - 1]
                    at -= 1
                ids[at], weights[at] = topic_ids[topic], weight
                length = min(length + 1, MAX_TOPICS)
        kept = 0.0
        for at in range(start, start + length):
            kept += weights[at]
        for at in range(start, start + length):
            weights[at] /= kept
        lengths[document] = length
        start += length
    return lengths, ids[:start], weights[:start]


@kernel
def _word_totals(
    offsets: Ints, indices: Ints, counts: Ints, spelling: Bytes, word_offsets: Ints, rows: Ints
) -> tuple[Ints, Ints, Ints]:
    is_content = np.empty(len(rows), np.bool_)
    for word in range(len(rows)):
        spaces = 0
        for at in range(np.uint32(word_offsets[word]), np.uint32(word_offsets[word + 1])):
            spaces += spelling[at] == 32
        is_content[word] = rows[word] != FUNCTION_WORD and not spaces
    totals = np.empty((3, len(offsets) - 1), np.int32)
    for document in range(len(offsets) - 1):
        content = known = scored = 0
        for cell in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
            column = np.uint32(indices[cell])
            found = counts[cell] * (rows[column] >= 0)
            content += counts[cell] * is_content[column]
            known += found * is_content[column]
            scored += found
        totals[0, document], totals[1, document], totals[2, document] = content, known, scored
    return totals[0], totals[1], totals[2]
