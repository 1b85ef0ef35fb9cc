"""A trained classifier: a weight for each word, whichever method found it. Its file is JSON."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa

from topicstream.errors import FormatError, InputError
from topicstream.text.counts import WordCounts
from topicstream.text.strings import KeyIndex, word_keys

FORMAT = 1
FORMAT_NAME = "topicstream_classifier_format"
MAX_FILE_BYTES = 256 * 2**20
USUAL_WORDS = 1000  # belongs to the format


@dataclass(frozen=True)
class Classifier:
    label: str
    method: str
    words: pa.StringArray
    rarities: np.ndarray  # each word's inverse document frequency
    weights: np.ndarray
    bias: float

    def scores(self, counts: WordCounts) -> np.ndarray:
        """Above 0 for a text that is like those with the label. NaN for one with no known word."""
        columns = self._index.find(word_keys(counts.words)).take(counts.indices)
        known = np.flatnonzero(columns >= 0)
        rows, columns = np.repeat(np.arange(len(counts)), np.diff(counts.offsets))[known], columns[known]
        values = features(rows, counts.counts[known], self.rarities[columns])
        sums = np.bincount(rows, values * self.weights[columns], len(counts))
        return np.where(np.bincount(rows, minlength=len(counts)), sums + self.bias, np.nan)

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(word_keys(self.words))

    def encode(self) -> bytes:
        stored = {FORMAT_NAME: FORMAT, "label": self.label, "method": self.method, "bias": self.bias}
        stored |= {"words": self.words.to_pylist(), "rarities": self.rarities, "weights": self.weights}
        return orjson.dumps(stored, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        if not is_classifier(path) or path.stat().st_size > MAX_FILE_BYTES:
            raise FormatError(f"{path} is not a classifier; make one with `topicstream subset --save-classifier`")
        try:
            stored = orjson.loads(path.read_bytes())
            if (version := stored[FORMAT_NAME]) > FORMAT:
                raise FormatError(f"{path} has format {version}, and this version reads {FORMAT}; upgrade topicstream")
            words = pa.array(stored["words"], pa.string())
            numbers = np.array([stored["rarities"], stored["weights"]], np.float64)
            if numbers.shape != (2, len(words.drop_null().unique())) or not np.isfinite(numbers).all():
                raise ValueError("the words and their weights do not agree")
            return cls(
                str(stored["label"]), str(stored["method"]), words, numbers[0], numbers[1], float(stored["bias"])
            )
        except (LookupError, TypeError, ValueError) as error:
            raise FormatError(f"the classifier {path} is damaged ({error!s:.100}); train it again") from None


def features(rows: np.ndarray, counts: np.ndarray, rarities: np.ndarray) -> np.ndarray:
    """TF-IDF of the cells of a count matrix, with each row of length 1.

    A word's tenth use says less than its first. A long text is first scaled down to a passage, since the logarithm of
    a whole book's counts would leave little but which words occur in it at all.
    """
    scales = USUAL_WORDS / np.maximum(np.bincount(rows, counts), USUAL_WORDS)
    values = np.log1p(counts * scales[rows]) * rarities
    return np.asarray(values / np.sqrt(np.bincount(rows, values * values))[rows])


def is_classifier(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return FORMAT_NAME.encode() in file.read(100)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
