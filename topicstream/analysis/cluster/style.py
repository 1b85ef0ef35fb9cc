"""Measures of style. Each is a rate or a mean, so that a text's length does not decide it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.text.prose import prose
from topicstream.text.strings import buffers, from_buffers

LONG_WORD = 7  # in letters, as the LIX readability index has it

_SENTENCE_END = r"""[.!?…]+["'”’»)\]_]*\s+["'“‘«(_¿¡]*\p{Lu}|[。！？]+"""
_MARKS = {
    "commas": "[,，、]",
    "semicolons": "[;；]",
    "colons": "[:：]",
    "questions": "[?？]",
    "exclamations": "[!！]",
    "quotation marks": '["“”„«»「」]',
    "dashes": "--+|[—–]| - ",
    "brackets": r"[(（]",
    "capitals": r"\p{Lu}+",
    "numbers": r"\p{Nd}+",
}


def count_marks(texts: pa.StringArray) -> np.ndarray:
    """Each text's sentences, and then its marks of each kind."""
    # `prose` leaves a semicolon where it took out markup, so the writer's own go by another name.
    cleaned = from_buffers(*prose(*buffers(_semicolons_widened(texts))))
    cleaned = pc.replace_substring(cleaned, ";", " ")
    counts = [pc.count_substring_regex(cleaned, pattern).to_numpy() for pattern in (_SENTENCE_END, *_MARKS.values())]
    return np.column_stack([counts[0] + 1, *counts[1:]])


def _semicolons_widened(texts: pa.StringArray) -> pa.StringArray:
    entities_closed = pc.replace_substring_regex(texts, r"(&(?:amp;)?#?\w{1,10});", "\\1\uffff")
    widened = pc.replace_substring(pc.replace_substring(entities_closed, "&amp;", "&"), ";", "；")
    return pc.replace_substring(widened, "\uffff", ";")


def style_measures(
    marks: np.ndarray, words: pa.StringArray, counts: sp.csr_matrix, content: sp.csr_matrix
) -> dict[str, np.ndarray]:
    """`counts` are those of `words`, and `content` those that are no function words."""
    lengths = pc.utf8_length(words).to_numpy().astype(float)
    total = counts @ np.ones(len(words))
    repeats = counts.astype(float).power(2) @ np.ones(len(words)) - total
    return (
        {
            "word length": counts @ lengths / total,
            "long words": counts @ (lengths >= LONG_WORD).astype(float) / total,
            "sentence length": total / marks[:, 0],
            "repetition": repeats
            / np.maximum(total * (total - 1), 1),  # Simpson's D: that two words drawn are the same
            "function words": 1 - content @ np.ones(content.shape[1]) / total,
        }
        | dict(zip(_MARKS, marks[:, 1:].T / total, strict=True))
    )
