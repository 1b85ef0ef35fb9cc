"""Cuts texts into segments by size, by count or at a milestone."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.errors import InputError
from topicstream.text.prose import prose
from topicstream.text.strings import buffers, from_buffers

_CUT = "\uffff"  # a noncharacter, set aside by Unicode for such use


def segment(texts: pa.StringArray, settings: ClusterSettings) -> tuple[pa.StringArray, np.ndarray]:
    """The segments in order, and the row of the text that each is from."""
    if settings.milestone is not None:
        pieces = pc.split_pattern(_marked(texts, settings.milestone), _CUT)
        return pieces.flatten(), pc.list_parent_indices(pieces).to_numpy()
    if not settings.segmenting:
        return texts, np.arange(len(texts))
    data, offsets = prose(*buffers(texts))  # first, so that no cut falls inside markup
    starts = np.flatnonzero(word_starts(data[: offsets[-1]]))
    cuts = []
    for start, (first, last) in zip(offsets, pairwise(np.searchsorted(starts, offsets).tolist()), strict=False):
        words = last - first
        if size := settings.segment_size:  # a rest of less than half the size stays with the segment before it
            places = np.arange(size, words - (size + 1) // 2 + 1, size)
        else:
            count = max(min(settings.segment_count or 1, words), 1)
            places = np.arange(1, count) * words // count
        cuts.append(np.r_[start, starts[first + places]])
    owners = np.repeat(np.arange(len(texts)), list(map(len, cuts)))
    return from_buffers(data, np.concatenate([*cuts, offsets[-1:]]).astype(np.int32)), owners


def word_starts(data: np.ndarray) -> np.ndarray:
    """Which bytes of UTF-8 begin a word as a word processor counts them: after a space, or as any kana or Han."""
    starts = data > 32
    starts[1:] &= data[:-1] <= 32
    return np.asarray(starts | ((data >= 0xE3) & (data <= 0xE9)))


def check_milestone(milestone: str) -> None:
    if _is_pattern(milestone):
        try:
            is_empty = pc.match_substring_regex(pa.array([""]), _pattern(milestone)).true_count
        except pa.ArrowInvalid as error:
            raise InputError(
                f"--milestone {milestone} is not a pattern ({error}); without slashes it is text"
            ) from None
    else:
        is_empty = not milestone
    if is_empty:
        raise InputError(f"--milestone {milestone!r} matches empty text; give what stands between segments")


def _marked(texts: pa.StringArray, milestone: str) -> pa.StringArray:
    texts = pc.replace_substring(pc.replace_substring(texts, _CUT, " "), "\r\n", "\n")
    if _is_pattern(milestone):
        return pc.replace_substring_regex(texts, _pattern(milestone), _CUT)  # RE2, whose time is linear
    return pc.replace_substring(texts, milestone, _CUT)


def _is_pattern(milestone: str) -> bool:
    return milestone.startswith("/") and milestone.endswith("/") and bool(milestone.strip("/"))


def _pattern(milestone: str) -> str:
    return f"(?m){milestone[1:-1]}"
