"""What questions need to know of a part's rows, as compact arrays. Each is read only when first asked for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray

from topicstream.document import volume_ids
from topicstream.intervals import Times
from topicstream.store.parts import Part
from topicstream.text.strings import Flags, word_keys

Amounts = NDArray[Any]  # of any real type
Whole = NDArray[np.integer[Any]]


class Summary:
    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in vars(self).values())


@dataclass(frozen=True)
class Rows(Summary):
    """Each row's place in the stream, in time and among the sources, and its size."""

    positions: NDArray[np.int64]
    buckets: Times  # distinct and ascending; NaT, for undated rows, is last
    bucket_of: Whole
    sources: pa.StringArray  # distinct; null is one of them
    source_of: Whole
    share: NDArray[np.float32]  # of a document: less than 1 for a passage
    content_words: Whole

    @classmethod
    def of(cls, part: Part) -> Self:
        rows = part.table("time", "source", "share", "content_words")
        buckets, bucket_of = np.unique(part.bucket.floor(rows["time"].to_numpy()), return_inverse=True)
        sources = rows["source"].chunk(0).dictionary_encode("encode")
        return cls(
            rows["position"].to_numpy(),
            buckets,
            narrowed(bucket_of),
            sources.dictionary,
            narrowed(sources.indices.to_numpy()),
            rows["share"].fill_null(1).to_numpy(),
            narrowed(rows["content_words"].to_numpy()),
        )


def span(part: Part) -> Times:
    """Its first and last dated bucket, and NaT if it has undated rows. So small that it outlasts its `Rows`."""
    buckets = part.summary(Rows.of).buckets
    return np.unique(np.r_[buckets[:1], buckets[-2:]])


def live(part: Part) -> Flags:
    flags = np.ones(len(part), np.bool_)
    if len(part.superseded):
        flags[np.isin(part.summary(Rows.of).positions, part.superseded)] = False
    return flags


class Columns:
    """A sparse matrix of [rows, things], from which one thing's rows are read without touching the rest."""

    def __init__(self, lengths: Whole, columns: Whole, values: NDArray[Any], names: Any = None) -> None:
        shape = len(lengths), int(columns.max(initial=-1)) + 1 if names is None else len(names)
        self._matrix = sp.csr_array((values, columns, np.r_[0, np.cumsum(lengths)].astype(np.int32)), shape).tocsc()
        self.names = names  # of the things; without them, a thing is its column's number

    @property
    def nbytes(self) -> int:
        arrays = self._matrix.data, self._matrix.indices, self._matrix.indptr, self.names
        return sum(array.nbytes for array in arrays if array is not None)

    def cells(self, column: int) -> tuple[Whole, NDArray[Any]]:
        """Its rows, ascending, and their values. There are none outside the matrix."""
        within = slice(*self._matrix.indptr[column : column + 2]) if 0 <= column < self._matrix.shape[1] else slice(0)
        return self._matrix.indices[within], self._matrix.data[within]

    def row_sums(self, columns: Collection[int]) -> Amounts:
        sums = np.zeros(self._matrix.shape[0])
        for rows, values in map(self.cells, columns):
            np.add.at(sums, rows, values.astype(np.float64))
        return sums

    def column_sums(self, amounts: Amounts) -> Amounts:
        """With each row weighed by its amount."""
        return np.asarray(self._matrix.T @ amounts, np.float64)


def topic_weights(part: Part) -> Columns:
    """By the ids that the rows were tagged with."""
    topics = part.table("topics")["topics"].chunk(0)
    ids, weights = (column.to_numpy() for column in topics.flatten().flatten())
    return Columns(lengths_of(topics), ids, weights)


def mentions(part: Part) -> Columns:
    mentioned = part.table("mentions")["mentions"].chunk(0)
    entities = mentioned.flatten().dictionary_encode()
    ones = np.ones(len(entities), np.uint8)
    return Columns(lengths_of(mentioned), entities.indices.to_numpy(), ones, entities.dictionary)


@dataclass(frozen=True)
class Wholes(Summary):
    """Which rows make up which document."""

    known_words: Whole
    passages: Whole  # the rows that are passages
    volume_of: Whole  # for each of those
    volumes: pa.StringArray

    @classmethod
    def of(cls, part: Part) -> Self:
        rows = part.table("known_words", "passage")
        passages = np.flatnonzero(rows["passage"].is_valid().to_numpy())
        ids = volume_ids(part.table("id", "passage").take(passages)) if len(passages) else pa.array([], pa.string())
        volumes = ids.dictionary_encode()
        return cls(narrowed(rows["known_words"].to_numpy()), passages, volumes.indices.to_numpy(), volumes.dictionary)


def thread_keys(part: Part) -> NDArray[np.uint64]:
    return word_keys(part.table("thread")["thread"].chunk(0).fill_null(""))


def lengths_of(lists: pa.ListArray) -> Whole:
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy())


def narrowed(numbers: Whole) -> Whole:
    """In the smallest type that holds them. None is negative."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))


def highest(scores: Amounts, limit: int) -> NDArray[np.intp]:
    """The places of the highest, in order. Of equals, the earlier comes first."""
    least = np.partition(scores, -limit)[-limit] if len(scores) > limit else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:limit]]
