"""Chooses the words that describe a topic, and those that name it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topicstream.kernels import kernel
from topicstream.model.vocabulary import Floats, Vocabulary
from topicstream.text.strings import Ints, frozen

LABEL_WORDS = 3
LABEL_CANDIDATES = 20

# A word in this share of the documents is shown only in a topic that uses it this much more than the corpus does.
COMMON_SHARE, COMMON_LIFT = 0.2, 4.0
MIN_DOCUMENTS, MIN_WORDS = 100, 500  # with fewer, every word that matters is common


@dataclass(frozen=True)
class Word:
    word: str
    weight: float  # its probability in the topic


@dataclass(frozen=True)
class Description:
    label: str
    words: tuple[Word, ...]


def describe(word_topic: Floats, totals: Floats, vocabulary: Vocabulary, words: int) -> list[Description]:
    """Each topic's automatic label and likeliest words, from expected counts of [words, topics] and their sums."""
    common = np.zeros(len(vocabulary), np.bool_)
    if vocabulary.documents >= MIN_DOCUMENTS and len(vocabulary) >= MIN_WORDS:
        common[vocabulary.pinned :] = vocabulary.frequency[vocabulary.pinned :] > COMMON_SHARE * vocabulary.documents
    totals = np.maximum(totals, np.float32(1e-30))
    shares = totals / totals.sum()
    # A topic with half of the corpus cannot use any word more than twice as much.
    least_part = np.minimum(COMMON_LIFT * shares, (1 + shares) / 2).astype(np.float32)
    # Twice as many as asked for, since phrases stand in for some.
    room = min(2 * max(words, LABEL_CANDIDATES), max(len(vocabulary), 1))
    rows, counts = _top_rows(frozen(np.ascontiguousarray(word_topic)), common, least_part, room)
    descriptions = []
    for topic, total in enumerate(totals):
        top, count = rows[topic][counts[topic] > 0], counts[topic][counts[topic] > 0]
        spelled, weights = vocabulary.words.take(top).to_pylist(), count / total
        shown = _without_parts(spelled, weights.tolist())
        candidates = shown[:LABEL_CANDIDATES]
        # A name should be likely in the topic, and should point to this topic rather than to others.
        scores = weights[candidates] * count[candidates] / word_topic[top[candidates]].sum(axis=1)
        label = name([spelled[candidates[at]] for at in np.argsort(-scores, kind="stable")])
        descriptions.append(Description(label, tuple(Word(spelled[at], float(weights[at])) for at in shown[:words])))
    return descriptions


def name(ranked: Sequence[str]) -> str:
    """The first few words that do not repeat one another, as "gun" and "guns" or "gun control" would."""
    chosen: list[str] = []
    used: set[str] = set()
    for word in ranked:
        roots = {part.removesuffix("s")[:6] for part in word.split()}
        if len(chosen) < LABEL_WORDS and not roots & used:
            chosen.append(word)
            used |= roots
    return ", ".join(chosen)


def _without_parts(words: list[str], weights: list[float]) -> list[int]:
    """The places of the words, but for those that the topic mostly uses within one of its phrases."""
    in_phrases: dict[str, float] = {}
    for word, weight in zip(words, weights, strict=True):
        if " " in word:
            for part in word.split():
                in_phrases[part] = max(in_phrases.get(part, 0), weight)
    return [at for at, word in enumerate(words) if in_phrases.get(word, 0) < 0.5 * weights[at]]


@kernel
def _top_rows(word_topic: Floats, common: np.ndarray, least_part: Floats, room: int) -> tuple[Ints, Floats]:
    """Each topic's heaviest rows and their counts, [topics, room], in one pass over the matrix."""
    topics = word_topic.shape[1]
    rows, counts = np.zeros((topics, room), np.int32), np.zeros((topics, room), np.float32)
    lightest = np.zeros(topics, np.float32)
    for row in range(len(word_topic)):
        total, heavier = np.float32(0), 0
        for topic in range(topics):
            total += word_topic[row, topic]
            heavier += word_topic[row, topic] > lightest[topic]
        for topic in range(topics if heavier else 0):
            count = word_topic[row, topic]
            if count > lightest[topic] and not (common[row] and count < 0.999 * least_part[topic] * total):
                at = room - 1
                while at and counts[topic, at - 1] < count:
                    rows[topic, at], counts[topic, at] = rows[topic, at - 1], counts[topic, at - 1]
                    at -= 1
                rows[topic, at], counts[topic, at] = row, count
                lightest[topic] = counts[topic, room - 1]
    return rows, counts
