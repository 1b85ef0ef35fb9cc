"""A keyword list or a trained classifier as a filter on the live stream."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.subset.classifier import Classifier, is_classifier
from topicstream.analysis.subset.keyword_lists import read_keywords
from topicstream.analysis.subset.keywords import Keywords, passing
from topicstream.document import full_texts
from topicstream.errors import InputError
from topicstream.text.counting import count_words

logger = logging.getLogger(__name__)


@dataclass
class Filter:
    scores: Callable[[pa.StringArray], np.ndarray]
    threshold: float | None
    phrase: str | None = None  # one of the list's phrases, if it has any
    _warned: bool = False

    def keeps(self, documents: pa.Table) -> np.ndarray:
        """A bool for each row of DOCUMENTS. What cannot be judged is kept: passages, and for phrases, word counts."""
        judged = documents["passage"].is_null()
        if self.phrase and pc.any(counted := pc.and_(judged, documents["counts_only"].fill_null(False))).as_py():
            judged = pc.and_not(judged, counted)
            if not self._warned:
                self._warned = True
                logger.warning("Posts sent as word counts are all kept: the filter's %r needs word order.", self.phrase)
        rows = judged.to_numpy(zero_copy_only=False)
        kept = np.asarray(~rows)
        if rows.any():
            texts = full_texts(documents)
            kept[rows] = passing(self.scores(texts if rows.all() else texts.filter(rows)), self.threshold)
        return kept


def load_filter(path: Path, threshold: float | None) -> Filter:
    """Of a keyword list in UTF-8, or of a classifier that `subset` saved."""
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--filter-threshold {threshold} is not a number such as 0.05")
    if is_classifier(path):
        return Filter(partial(_classified, Classifier.load(path)), threshold)
    keywords = read_keywords(path)
    return Filter(partial(_summed, keywords), threshold, next(iter(keywords.phrases), None))


def _classified(classifier: Classifier, texts: pa.StringArray) -> np.ndarray:
    return classifier.scores(count_words(texts))


def _summed(keywords: Keywords, texts: pa.StringArray) -> np.ndarray:
    return keywords.sums(keywords.find(texts))
