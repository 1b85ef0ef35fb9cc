"""A shard's inverted index, kept by tantivy. It finds candidates by an estimate of their scores.

Tantivy's own BM25 ranks too unlike a cosine. So each term of the query adds a constant, and the sum is multiplied by
a stored scale, which stands for the document's norm and its discount for being short.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
import tantivy
from tantivy import FieldType, Occur, Query

from topicstream.analysis.similar.filters import bounds, wanted_facts
from topicstream.analysis.similar.profiles import cells_of
from topicstream.analysis.similar.question import Filters
from topicstream.analysis.similar.vectors import WordVectors, discounts, row_norms
from topicstream.text.strings import word_keys

_QUERY_STEMS = np.array([1, 2, 4, 7, 12])  # a document has a scale for queries of about each size
_GREATEST_NORM = 1000  # about that of a long book; a one-word post has about 10
_ADDED_AT_ONCE = 2048


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "terms", "facts"):
        builder.add_integer_field(name, indexed=True)
    for name in ("row", "time", "length"):
        builder.add_integer_field(name, fast=True)
    for stems in _QUERY_STEMS:
        builder.add_float_field(f"scale{stems}", fast=True)
    return builder.build()


_SCHEMA = _schema()


def write_postings(folder: Path, profiles: pa.Table, vectors: WordVectors) -> Iterator[None]:
    """Yields now and then, so that the caller can pause or give up."""
    matrix = vectors.matrix
    unemphasised = row_norms(
        sp.csr_matrix((vectors.rarities[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
    )
    columns = {name: profiles[name] for name in ("terms", "facts", "length")} | {
        "id": _id_keys(profiles["id"].combine_chunks()),
        "row": np.arange(len(profiles)),
        "time": profiles["time"].cast(pa.int64()),
    }
    for stems in _QUERY_STEMS:
        # Tantivy multiplies by log2(2 + the stored value), which must be from 0 to the greatest 32-bit float.
        scales = _GREATEST_NORM * discounts(profiles, stems) / np.maximum(unemphasised, 1, dtype=float)
        columns[f"scale{stems}"] = 2 ** np.clip(scales, 1, 127) - 2
    folder.mkdir()
    writer = tantivy.Index(_SCHEMA, str(folder)).writer(num_threads=1)
    for batch in pa.table(columns).to_batches(_ADDED_AT_ONCE):
        for document in _as_json(batch).to_pylist():
            writer.add_json(document)
        yield
    writer.commit()
    writer.wait_merging_threads()


def weighted_query(terms: np.ndarray, weights: np.ndarray, filters: Filters) -> Query:
    clauses = [
        (Occur.Should, Query.const_score_query(Query.term_query(_SCHEMA, "terms", term, "basic"), weight))
        for term, weight in zip(terms.tolist(), weights.tolist(), strict=True)
    ]
    conditions = [Query.term_set_query(_SCHEMA, "facts", keys.tolist()) for keys in wanted_facts(filters)]
    for name, least, greatest in bounds(filters):
        conditions.append(Query.range_query(_SCHEMA, name, FieldType.Integer, least, greatest))
    query = Query.boolean_query(clauses)
    return query.and_must_match(*(Query.const_score_query(each, 0) for each in conditions)) if conditions else query


def id_query(ids: pa.StringArray) -> Query:
    return Query.term_set_query(_SCHEMA, "id", _id_keys(ids).tolist())


class Postings:
    def __init__(self, folder: Path) -> None:
        self._searcher = tantivy.Index.open(str(folder)).searcher()

    def best(self, query: Query, query_stems: int, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and their estimates."""
        scale = _QUERY_STEMS[np.abs(np.log(_QUERY_STEMS / max(query_stems, 1))).argmin()]
        hits = self._searcher.search(query, most, count=False, weight_by_field=f"scale{scale}").hits
        rows = self._searcher.fast_field_values("row", [address for _, address in hits])
        return np.array(rows, np.int64), np.array([score for score, _ in hits])

    def has_any(self, query: Query) -> bool:
        return bool(self._searcher.search(query, 1, count=False).hits)


def _id_keys(ids: pa.StringArray) -> np.ndarray:
    return word_keys(ids).view(np.int64)


def _as_json(numbers: pa.RecordBatch) -> pa.Array:
    """Every field as an array, which is empty for a null."""
    parts: list[str | pa.Array] = []
    for name, column in zip(numbers.column_names, numbers.columns, strict=True):
        if pa.types.is_list(column.type):
            offsets, cells = cells_of(pa.chunked_array([column]))
            column = pc.binary_join(pa.ListArray.from_arrays(offsets, cells.cast(pa.string())), ",")
        parts += [f'],"{name}":[' if parts else f'{{"{name}":[', column.cast(pa.string()).fill_null("")]
    return pc.binary_join_element_wise(*parts, "]}", "")
