"""`compare`: what two subsets share, and the words and topics that tell them apart."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import xlogy

from topicstream.analysis.subset.parts import Part, read_parts
from topicstream.analysis.subset.scoring import Seen
from topicstream.analysis.subset.selection import as_paths
from topicstream.document import has_passages
from topicstream.errors import InputError
from topicstream.files.pipeline import overlapped
from topicstream.files.reading import Reading
from topicstream.readers.paths import AnyPath
from topicstream.settings import ReadSettings
from topicstream.text.languages import Language
from topicstream.text.strings import KeyIndex, word_keys

if TYPE_CHECKING:
    from topicstream.model.topic_model import TopicModel

# Scans and Extracted Features lose these as scraps of OCR, so they would seem typical of any other side.
_SHORT_WORD = r"^[\p{Latin}\p{Cyrillic}\p{Greek}\d]{1,2}$"


@dataclass(frozen=True)
class Contrast:
    """A word that is in a larger share of one side's documents than of the other's."""

    word: str
    log_likelihood: float  # Dunning's G², of the two shares
    share: float  # of this side's documents
    other_share: float
    per_million: float  # of this side's words
    other_per_million: float


@dataclass(frozen=True)
class Side:
    documents: int
    rejected: int
    words: int
    earliest: datetime | None
    latest: datetime | None
    typical: list[Contrast]


@dataclass(frozen=True)
class TopicShares:
    id: int
    label: str
    first: float  # its mean weight in the documents
    second: float


@dataclass(frozen=True)
class Comparison:
    first: Side
    second: Side
    shared: int  # ids that are in both
    jaccard: float
    topics: list[TopicShares]  # the most different first


def compare(
    first: AnyPath | Iterable[AnyPath],
    second: AnyPath | Iterable[AnyPath],
    *,
    model: AnyPath | None = None,
    limit: int = 20,
    language: str = "en",
    redis: str | None = None,
    on_progress: Callable[[int], None] | None = None,
    on_rejected: Callable[[pa.Table], None] | None = None,
    **reading: Any,
) -> Comparison:
    """Each side is a workset, or any other input. An id counts once on a side. It also takes the options of `read`."""
    if limit < 1:
        raise InputError(f"--limit {limit} leaves nothing to show; give 1 or more")
    content, tagger = Language(language), None
    if model:
        from topicstream.files.stored import load_model

        tagger = load_model(Path(model), redis)
    sources = [Reading(as_paths(side), ReadSettings(**reading), on_progress, on_rejected) for side in (first, second)]
    totals = _Totals(tagger)
    for side, source in enumerate(sources):
        deque(overlapped(partial(totals.add, side), read_parts(source, passages=True)), 0)
    words = pa.concat_arrays(totals.words)
    is_content, sizes = content.content_words(words, word_keys(words)), [len(seen) for seen in totals.seen]
    if totals.has_volumes:
        is_content = is_content & ~np.asarray(pc.match_substring_regex(words, _SHORT_WORD))
    one, two = (
        Side(
            sizes[side],
            source.rejected,
            int(totals.uses[side].sum()),
            min(totals.times[side], default=None),
            max(totals.times[side], default=None),
            _typical(totals, side, words, is_content, limit),
        )
        for side, source in enumerate(sources)
    )
    shares = totals.topics / np.array(sizes)[:, None]
    apart = np.argsort(-abs(shares[0] - shares[1]), kind="stable")
    labels = tagger.labels if tagger else {}
    topics = [TopicShares(id, labels[id], *shares[:, id].tolist()) for id in apart.tolist() if shares[:, id].any()]
    shared = sum(sizes) - len(totals.either)
    return Comparison(one, two, shared, shared / len(totals.either), topics[:limit])


class _Totals:
    """Sums over each side's documents. Its arrays have a row for each side."""

    def __init__(self, model: "TopicModel | None") -> None:
        self._model, self._index = model, KeyIndex(np.empty(0, np.uint64))
        self.seen, self.either = (Seen(), Seen()), Seen()
        self.words: list[pa.Array] = []
        self.uses, self.texts = np.zeros((2, 0), np.int64), np.zeros((2, 0), np.int64)
        self.topics = np.zeros((2, max(model.labels, default=0) + 1 if model else 0))
        self.times: tuple[list[datetime], ...] = ([], [])
        self.has_volumes = False

    def add(self, side: int, part: Part) -> None:
        keys = word_keys(part.documents["id"].combine_chunks())
        self.either.first_time(keys)
        if not len(part := part.only(self.seen[side].first_time(keys))):
            return
        self.has_volumes |= part.volume is not None or has_passages(part.rows)
        counts, known = part.counts(), len(self._index)
        columns = self._index.add(word_keys(counts.words))
        self.words.append(counts.words.filter(columns >= known))
        if (short := len(self._index) - self.uses.shape[1]) > 0:
            self.uses, self.texts = (np.pad(sums, ((0, 0), (0, short + known))) for sums in (self.uses, self.texts))
        self.uses[side, columns] += np.bincount(counts.indices, counts.counts, len(columns)).astype(np.int64)
        self.texts[side, columns] += np.bincount(counts.indices, minlength=len(columns))
        self.times[side].extend(filter(None, pc.min_max(part.documents["time"]).as_py().values()))
        if self._model:
            from topicstream.analysis.subset.tags import topic_weights

            self.topics[side] += np.asarray(topic_weights(self._model, part).sum(axis=0)).ravel()


def _typical(totals: _Totals, side: int, words: pa.Array, is_content: np.ndarray, limit: int) -> list[Contrast]:
    """Ranked by documents, not by uses: one novel's hero would otherwise outrank what all the novels share."""
    order = [side, 1 - side]
    sizes = np.array([[len(totals.seen[each])] for each in order])
    texts, uses = totals.texts[order, : len(words)], totals.uses[order, : len(words)]
    shares, rates = texts / sizes, 1e6 * uses / np.maximum(uses.sum(axis=1, keepdims=True), 1)

    def likelihood(share: np.ndarray) -> np.ndarray:
        return np.asarray((xlogy(texts, share) + xlogy(sizes - texts, 1 - share)).sum(axis=0))

    scores = (2 * (likelihood(shares) - likelihood(texts.sum(axis=0) / sizes.sum()))).round(6)
    found = np.flatnonzero(is_content & (shares[0] > shares[1]) & (rates[0] > rates[1]))
    ranked = pa.table({"score": scores[found], "rate": rates[0, found], "word": words.take(found)})
    best = found[
        pc.sort_indices(ranked, [("score", "descending"), ("rate", "descending"), ("word", "ascending")])[
            :limit
        ].to_numpy()
    ]
    return [
        Contrast(words[at].as_py(), float(scores[at]), *shares[:, at].tolist(), *rates[:, at].tolist()) for at in best
    ]
