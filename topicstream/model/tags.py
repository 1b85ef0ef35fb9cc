"""A batch's tags: each document's few heaviest topics, and how much of it the model could read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.kernels import kernel
from topicstream.model.vocabulary import FUNCTION_WORD, Floats
from topicstream.text.counts import WordCounts
from topicstream.text.strings import Bytes, Ints, buffers, frozen

TOPICS = pa.list_(pa.struct({"id": pa.int32(), "weight": pa.float32()}))

MAX_TOPICS = 10
MIN_WEIGHT = 0.03  # a topic with less of a document is a sliver, unless it is the heaviest

Heaviest = tuple[Ints, Ints, Floats]  # topics per document, then their ids and weights


@dataclass(frozen=True)
class Tags:
    topics: pa.ListArray  # of TOPICS, heaviest first, summing to 1; empty where no word is known
    coverage: Floats  # the share of the document's content words that the model knows
    known: Ints  # their number

    def __len__(self) -> int:
        return len(self.known)


def heaviest(expected: Floats, topic_ids: Ints) -> Heaviest:
    """Picks the tags from expected counts, [documents, topics]."""
    return _heaviest(frozen(np.ascontiguousarray(expected, np.float32)), frozen(np.asarray(topic_ids, np.int32)))


def make_tags(parts: Sequence[Heaviest], counts: WordCounts, rows: Ints) -> Tags:
    """`parts` cover the documents in order; with none, no document gets a topic."""
    nothing = np.zeros(len(counts), np.int32), np.empty(0, np.int32), np.empty(0, np.float32)
    lengths, ids, weights = (np.concatenate(arrays) for arrays in zip(*(parts or [nothing]), strict=True))
    offsets = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    pairs = pa.StructArray.from_arrays([pa.array(ids), pa.array(weights)], fields=list(TOPICS.value_type))
    cells = frozen(counts.offsets), frozen(counts.indices), frozen(counts.counts)
    return Tags(pa.ListArray.from_arrays(pa.array(offsets), pairs), *_coverage(*cells, *buffers(counts.words), rows))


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
def _coverage(
    offsets: Ints, indices: Ints, counts: Ints, spelling: Bytes, word_offsets: Ints, rows: Ints
) -> tuple[Floats, NDArray[np.int32]]:
    """A phrase is left out, since its words are counted too."""
    is_content = np.empty(len(rows), np.bool_)
    for word in range(len(rows)):
        spaces = 0
        for at in range(np.uint32(word_offsets[word]), np.uint32(word_offsets[word + 1])):
            spaces += spelling[at] == 32
        is_content[word] = rows[word] != FUNCTION_WORD and not spaces
    coverage, known = np.empty(len(offsets) - 1, np.float32), np.empty(len(offsets) - 1, np.int32)
    for document in range(len(known)):
        content = found = 0
        for cell in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
            column = np.uint32(indices[cell])
            count = counts[cell] * is_content[column]
            content += count
            found += count * (rows[column] >= 0)
        coverage[document], known[document] = found / max(content, 1), found
    return coverage, known
