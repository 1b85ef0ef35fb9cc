"""Pairs of words that name one thing, such as "spark plug": finding them in a sample, and then in every text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.kernels import kernel
from topicstream.text.languages import Language
from topicstream.text.scanner import Tokens, scan
from topicstream.text.strings import Flags, Ints, KeyIndex, Keys, buffers, word_keys

MAX_PHRASES = 20_000
MIN_TEXTS = 5  # that a phrase must occur in
MIN_CONTEXTS = 4  # different words around it, which a signature or a thread's repeated title lacks
MIN_NPMI = 0.55
SAMPLED_CHARACTERS = 4000  # of one text

SAMPLE_BYTES = 2**20
FIRST_SAMPLE_BYTES = 2**15
LONGEST_REST_BYTES = 32 * SAMPLE_BYTES


class Phrases:
    """A fixed set of phrases, ready for look-up."""

    def __init__(self, phrases: pa.StringArray) -> None:
        self.phrases = phrases
        keys = word_keys(pc.split_pattern(phrases, " ").flatten())
        self._words = KeyIndex(keys)
        numbers = self._words.find(keys).astype(np.uint64)
        self._pairs = KeyIndex(numbers[::2] << np.uint64(32) | numbers[1::2])

    def __len__(self) -> int:
        return len(self.phrases)

    def extended(self, found: pa.StringArray) -> "Phrases":
        """With these too. Past the limit, the phrases that were last found longest ago make way."""
        return Phrases(pc.unique(pa.concat_arrays([found, self.phrases]))[:MAX_PHRASES]) if len(found) else self

    def find(self, tokens: Tokens) -> tuple[Ints, Ints, pa.StringArray]:
        """The token at which each phrase in `tokens` ends, its number, and the phrases so numbered."""
        ends, pairs = _adjacent(tokens.ids, tokens.follows, self._words.find(word_keys(tokens.words)))
        numbers = self._pairs.find(pairs)
        found = numbers >= 0
        if not found.any():
            return ends[:0], numbers[:0], self.phrases[:0]
        used = KeyIndex(pairs[:0])
        renumbered = used.add(numbers[found].astype(np.uint64))
        return ends[found], renumbered, self.phrases.take(used.keys)


class PhraseSampler:
    """Watches an endless stream, and now and then looks for phrases in a sample of it.

    The sample stays in memory: a saved model holds nobody's text.
    """

    def __init__(self, language: Language, rest: int = 0, rested: int = 0) -> None:
        self._language = language
        self.rest, self.rested = rest, rested  # bytes to let pass before the next sample, and those that have
        self._sample: list[pa.StringArray] = []
        self._size = self._searched = 0

    def observe(self, texts: pa.StringArray) -> pa.StringArray:
        """The phrases found, if it was time to look. `texts` holds no nulls."""
        if self.rested < self.rest:
            self.rested += _bytes(texts)
            return texts[:0]
        part = sample(texts, SAMPLE_BYTES)
        if size := _bytes(part):
            self._sample.append(part)
            self._size += size
        full = self._size >= SAMPLE_BYTES // 2
        # A new model looks early too, so that a small or slow stream has phrases.
        if not full and (self.rest or self._size < max(FIRST_SAMPLE_BYTES, 4 * self._searched)):
            return texts[:0]
        self._sample, self._searched = [pa.concat_arrays(self._sample)], self._size
        found = find_phrases(self._sample[0], self._language)
        if full:
            self.rest, self.rested = min(2 * self.rest or SAMPLE_BYTES, LONGEST_REST_BYTES), 0
            self._sample, self._size = [], 0
        return found


def sample(texts: pa.StringArray, size: int) -> pa.StringArray:
    """The beginnings of evenly spaced texts, about `size` bytes in all."""
    total = int(np.minimum(np.diff(buffers(texts)[1]), SAMPLED_CHARACTERS).sum())
    if total > size:
        texts = texts.take(np.linspace(0, len(texts) - 1, len(texts) * size // total).astype(np.int64))
    return pc.utf8_slice_codeunits(texts, 0, SAMPLED_CHARACTERS)


def find_phrases(texts: pa.StringArray, language: Language) -> pa.StringArray:
    """The pairs of content words that gensim scores as phrases, best first."""
    tokens = scan(pc.unique(texts))
    # Overlapping pairs of Han characters never follow one another, so they make no phrases.
    content = language.content_words(tokens.words, word_keys(tokens.words))
    ends, keys = _adjacent(tokens.ids, tokens.follows, np.where(content, np.arange(len(content)), -1).astype(np.int32))
    pairs = KeyIndex(keys)
    numbers = pairs.find(keys)
    occurrences = np.bincount(numbers, minlength=len(pairs))
    around = np.pad(tokens.ids.astype(np.int64), 1)
    in_texts = _variety(numbers, np.searchsorted(tokens.offsets, ends, "right"), len(pairs))
    contexts = _variety(numbers, around[ends - 1] * 0x9E3779B1 + around[ends + 2], len(pairs))
    frequent = np.flatnonzero((in_texts >= MIN_TEXTS) & (contexts >= MIN_CONTEXTS))
    if not len(frequent):
        return texts[:0]

    from gensim.models.phrases import Phrases as Scorer

    # Counting is done above, since feeding gensim the tokens would cost more than learning from them.
    halves = np.stack([pairs.keys[frequent] >> np.uint64(32), pairs.keys[frequent].astype(np.uint32)]).astype(np.int64)
    first, second = (tokens.words.take(half).to_pylist() for half in halves)
    scorer = Scorer(min_count=MIN_TEXTS, threshold=MIN_NPMI, scoring="npmi", delimiter=" ")
    scorer.corpus_word_count = len(tokens.ids)
    scorer.vocab = dict(zip(first + second, np.bincount(tokens.ids)[halves.ravel()].tolist(), strict=True))
    scorer.vocab.update(
        zip(map(" ".join, zip(first, second, strict=True)), occurrences[frequent].tolist(), strict=True)
    )
    scores = scorer.export_phrases()
    return pa.array(sorted(scores, key=lambda phrase: (-scores[phrase], phrase)), pa.string())


def _variety(numbers: Ints, values: np.ndarray, size: int) -> np.ndarray:
    """For each number, how many different values come with it."""
    distinct = KeyIndex((values << 32 | numbers).astype(np.uint64))
    return np.bincount(distinct.keys.astype(np.uint32), minlength=size)


def _bytes(texts: pa.StringArray) -> int:
    offsets = buffers(texts)[1]
    return int(offsets[-1] - offsets[0])


@kernel
def _adjacent(ids: Ints, follows: Flags, numbers: Ints) -> tuple[Ints, Keys]:
    """Where two different words that both have a number (not -1) stand side by side, and those numbers as one key."""
    ends, pairs, count = np.empty(len(ids), np.int32), np.empty(len(ids), np.uint64), 0
    before = np.int64(-1)
    for token in range(len(ids)):
        number = np.int64(numbers[np.uint32(ids[token])])
        ends[np.uint64(count)], pairs[np.uint64(count)] = token, before << 32 | number
        count += follows[token] & ((before | number) >= 0) & (before != number)
        before = number
    return ends[:count], pairs[:count]
