"""Reads what MALLET's --output-state writes: its priors, and then a line for each token.

#doc source pos typeindex type topic
#alpha : 0.084 0.033
#beta : 0.029
0 books/moby dick.txt 0 0 whale 1
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from topicstream.errors import InputError
from topicstream.kernels import kernel
from topicstream.model.learner import MOST_TOPICS
from topicstream.model.vocabulary import Floats
from topicstream.readers.streams import Stream
from topicstream.text.strings import Bytes, helper

MAX_LINE_BYTES = 2**20
_MAX_DIGITS = 9
_HEADER = re.compile(rb"#doc source pos typeindex type topic\s+#alpha : ([^\n]+)\n#beta : [^\n]+\n")
_DOCUMENT, _SOURCE, _SOURCE_END, _TYPE, _SPELLING, _SPELLING_END, _TOPIC = range(7)


@dataclass(frozen=True)
class Tokens:
    """Some whole lines."""

    _data: bytes
    _fields: NDArray[np.int64]

    @property
    def documents(self) -> NDArray[np.int64]:
        return np.asarray(self._fields[_DOCUMENT])

    @property
    def types(self) -> NDArray[np.int64]:
        return np.asarray(self._fields[_TYPE])

    @property
    def topics(self) -> NDArray[np.int64]:
        return np.asarray(self._fields[_TOPIC])

    def source(self, token: int) -> str:
        return self._text(token, _SOURCE)

    def spelling(self, token: int) -> str:
        return self._text(token, _SPELLING)

    def _text(self, token: int, field: int) -> str:
        text = self._data[self._fields[field, token] : self._fields[field + 1, token]]
        try:
            return text.decode()
        except UnicodeDecodeError:
            raise InputError(f"the state holds {text!r:.60}, which is not UTF-8; give --encoding, as cp1252") from None


def read_state(file: BufferedReader, encoding: str) -> tuple[Floats, Iterator[Tokens]]:
    """The prior, which MALLET calls alpha, and the tokens in the order of their documents."""
    blocks = _whole_lines(Stream(file, encoding))
    head = next(blocks, b"")
    if not (header := _HEADER.match(head)):
        raise InputError("this is no state file of MALLET's; give what `train-topics --output-state` wrote")
    try:
        prior = np.array(header[1].split(), float)
    except ValueError:
        prior = np.empty(0)
    if not 1 <= len(prior) <= MOST_TOPICS or not ((prior >= 0) & (prior < 1e6)).all() or prior.sum() < 1e-6:
        raise InputError(f"the state's #alpha line must hold 1 to {MOST_TOPICS:,} positive numbers; train it again")
    return prior.astype(np.float32), _tokens(chain([head[header.end() :]], blocks), len(prior))


def _whole_lines(stream: Stream) -> Iterator[bytes]:
    rest = b""
    for chunk in stream:
        lines, end, rest = (rest + chunk).rpartition(b"\n")
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB, so this is no state file of MALLET's")
        if end:
            yield lines + end
    if stream.damage:
        raise InputError(f"the state is cut short or damaged ({stream.damage}); copy it again")
    if rest:
        yield rest + b"\n"


def _tokens(blocks: Iterator[bytes], topics: int) -> Iterator[Tokens]:
    line, last = 4, 0
    for block in filter(bytes.strip, blocks):
        data = np.frombuffer(block.rstrip() + b"\n", np.uint8)
        fields = _parse(data, np.flatnonzero(data == 10))
        bad = (fields[_TYPE] < 0) | (fields[_TOPIC] >= topics) | (np.diff(fields[_DOCUMENT], prepend=last) < 0)
        if bad.any():
            raise InputError(
                f"line {line + bad.argmax():,} of the state is not `doc source pos typeindex type topic` with "
                f"documents in order and a topic below {topics}; give the file as MALLET wrote it"
            )
        yield Tokens(block, fields)
        line, last = line + block.count(b"\n"), fields[_DOCUMENT, -1]


@helper
def _field_before(data: Bytes, first: int, end: int) -> tuple[int, int]:
    """Where the field that ends at `end` starts, and its number, or -1 if it is none."""
    start, number, scale = end, 0, 1
    while start > first and data[start - 1] != 32:
        start -= 1
        if number >= 0 and 48 <= data[start] <= 57 and end - start <= _MAX_DIGITS:
            number, scale = number + scale * (data[start] - 48), scale * 10
        else:
            number = -1
    return start, number if start < end else -1


@kernel
def _parse(data: Bytes, ends: NDArray[np.intp]) -> NDArray[np.int64]:
    """[fields, lines], with a type of -1 for a bad line.

    A source and a type may both hold spaces. The last two numbers in a row before the type are taken to part them.
    """
    fields = np.full((7, len(ends)), -1, np.int64)
    for line in range(len(ends)):
        first = ends[line - 1] + 1 if line else 0
        end = ends[line] - (ends[line] > first and data[ends[line] - 1] == 13)
        source = first
        while source < end and data[source] != 32:
            source += 1
        start, document = _field_before(data, first, source)
        start, topic = _field_before(data, source, end)
        spelling_end = start - 1
        spelling, _ = _field_before(data, source, spelling_end)
        while spelling > source + 1 and document >= 0 and topic >= 0:
            start, number = _field_before(data, source, spelling - 1)
            before, place = _field_before(data, source, start - 1)
            if number >= 0 and place >= 0 and before > source + 1:
                fields[_DOCUMENT, line], fields[_TYPE, line], fields[_TOPIC, line] = document, number, topic
                fields[_SOURCE, line], fields[_SOURCE_END, line] = source + 1, before - 1
                fields[_SPELLING, line], fields[_SPELLING_END, line] = spelling, spelling_end
                break
            spelling = start
    return fields
