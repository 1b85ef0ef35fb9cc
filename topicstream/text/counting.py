"""Texts to word counts, on every core."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from topicstream.errors import InputError
from topicstream.kernels import kernel, on_every_core
from topicstream.text.counts import WordCounts
from topicstream.text.phrases import Phrases
from topicstream.text.scanner import scan
from topicstream.text.strings import Ints, buffers

Texts: TypeAlias = Iterable[str | Mapping[str, Any] | None] | pa.Array | pa.ChunkedArray

# Fixed, so that the result is the same on any number of threads.
SHARD_BYTES = 2**20
MAX_TEXT_BYTES = 2**30
BATCH_TEXTS = 4096  # taken at a time from an iterable, which may be endless


def count_words(texts: Texts, phrases: Phrases | None = None) -> WordCounts:
    """Counts each text's words, and the given phrases besides.

    >>> count_words(["The F-150's plugs, the plugs!"]).words.to_pylist()
    ['the', 'f-150', 'plugs']
    """
    shards = [shard for chunk in text_batches(texts) for shard in _shards(chunk)]
    return WordCounts.concat(on_every_core(lambda shard: _count_shard(shard, phrases), shards))


def text_batches(texts: Texts) -> Iterator[pa.StringArray]:
    """Strings, documents or an Arrow column as string arrays without nulls."""
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        yield from map(_strings, texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts])
        return
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable) or hasattr(texts, "columns"):
        raise InputError(f"Expected a list or a column of texts but got one {type(texts).__name__}: pass [text, ...].")
    remaining = iter(texts)
    while strings := [text if isinstance(text, str) else _text_of(text) for text in islice(remaining, BATCH_TEXTS)]:
        try:
            batch = pa.array(strings, pa.string())
        except UnicodeEncodeError:  # half a surrogate pair, which JSON allows
            batch = pa.array([text.encode(errors="replace") for text in strings], pa.string())
        yield from text_batches(batch)


def _strings(column: pa.Array) -> pa.StringArray:
    if column.type != pa.string():
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
            raise InputError(f"Expected a column of texts but got one of {column.type}: pass the text column.")
        column = column.cast(pa.string())
    return column.fill_null("") if column.null_count else column


def _text_of(document: object) -> str:
    if document is None:
        return ""
    if isinstance(document, Mapping) and ("text" in document or "title" in document):
        return "\n\n".join(str(document[name]) for name in ("title", "text") if document.get(name))
    raise InputError(
        f"Cannot read a text from {type(document).__name__} {document!r:.60}: "
        "pass strings, or documents with a 'text' or 'title'."
    )


def _shards(texts: pa.StringArray) -> list[pa.StringArray]:
    offsets = buffers(texts)[1]
    size = int(offsets[-1] - offsets[0])
    if size <= SHARD_BYTES:
        return [texts]
    if np.diff(offsets).max() > MAX_TEXT_BYTES:
        raise InputError("A text is longer than 1 GiB: split it into passages.")
    marks = np.linspace(offsets[0], offsets[-1], -(-size // SHARD_BYTES) + 1)[1:-1]
    cuts = np.unique([0, *np.searchsorted(offsets, marks), len(texts)]).tolist()
    return [texts[start:stop] for start, stop in pairwise(cuts)]


def _count_shard(texts: pa.StringArray, phrases: Phrases | None) -> WordCounts:
    tokens = scan(texts)
    words, ends = tokens.words, np.empty(0, np.int32)
    found = ends
    if phrases:
        ends, found, spelled = phrases.find(tokens)
        if len(ends):
            words = pa.concat_arrays([words, spelled])
    return WordCounts(words, *_count(tokens.offsets, tokens.ids, ends, found, len(tokens.words), len(words)))


@kernel
def _count(
    token_offsets: Ints, ids: Ints, phrase_ends: Ints, phrase_ids: Ints, words: int, columns: int
) -> tuple[Ints, Ints, Ints]:
    """CSR offsets, indices and counts. Phrase p ends at token `phrase_ends[p]`; its column follows the words'."""
    offsets = np.empty(len(token_offsets), np.int32)
    indices, counts = np.empty(len(ids) + len(phrase_ids) + 1, np.int32), np.empty(len(ids) + len(phrase_ids), np.int32)
    tally = np.zeros(columns, np.int32)
    offsets[0] = cells = phrase = 0
    for text in range(len(offsets) - 1):
        for token in range(token_offsets[text], token_offsets[text + 1]):
            # No branch on whether the word is new to the text: it would be mispredicted half of the time.
            column = np.uint32(ids[np.uint32(token)])
            indices[np.uint64(cells)] = column
            cells += tally[column] == 0
            tally[column] += 1
        while phrase < len(phrase_ends) and phrase_ends[phrase] < token_offsets[text + 1]:
            column = np.uint32(words + phrase_ids[phrase])
            indices[cells] = column
            cells += tally[column] == 0
            tally[column] += 1
            phrase += 1
        for cell in range(offsets[text], cells):
            column = np.uint32(indices[np.uint32(cell)])
            counts[np.uint32(cell)], tally[column] = tally[column], 0
        offsets[text + 1] = cells
    return offsets, indices[:cells].copy(), counts[:cells].copy()
