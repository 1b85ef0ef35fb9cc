"""A row for each judged text: who wrote it, how it scored, and each keyword's frequency."""

import codecs
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.subset.conditions import Field
from topicstream.analysis.subset.scoring import Judged
from topicstream.errors import InputError
from topicstream.files.tables import as_plain_text, write_tables
from topicstream.readers.fields import plain_name

MAX_COLUMNS = 16_384  # Excel's own limit
_CELLS = 2**21  # that are spelled out at a time
_DIGITS = 9
_OWN = ("id", "title", "author", "time", "selected", "sum", "words", "score", "label")


def column_names(keywords: list[str], suffix: str) -> list[str]:
    if len(keywords) > (most := MAX_COLUMNS - len(_OWN)):
        raise InputError(f"--table has a column for each keyword, and room for {most:,}; shorten the list")
    names = [f"{name} (keyword)" if plain_name(name) in _OWN else name for name in keywords]
    return list(as_plain_text(pa.array(names, pa.string())).to_pylist()) if suffix == ".csv" else names


def write_scores(judged: Iterable[Judged], keywords: list[str], suffix: str, file: BinaryIO) -> None:
    """`keywords` are as `column_names` gives them."""
    if suffix == ".csv":
        file.write(codecs.BOM_UTF8)  # without it, Excel reads the file in a Windows code page
    write_tables(_tables(judged, keywords), suffix, file)


def _tables(judged: Iterable[Judged], keywords: list[str]) -> Iterator[pa.Table]:
    """Each has a cost for every column, so that books, which come one at a time, are gathered first."""
    size = _CELLS // (len(keywords) + 100)
    held: list[tuple[pa.Table, sp.csr_matrix]] = []
    for each in judged:
        held.append(
            (_described(each), each.frequencies.each if each.frequencies else sp.csr_matrix((len(each.chosen), 0)))
        )
        if sum(len(table) for table, _ in held) >= size:
            yield from _joined(held, keywords, size)
            held.clear()
    if held:
        yield from _joined(held, keywords, size)


def _joined(held: list[tuple[pa.Table, sp.csr_matrix]], keywords: list[str], size: int) -> Iterator[pa.Table]:
    described = pa.concat_tables(table for table, _ in held).combine_chunks()
    frequencies = sp.vstack([matrix for _, matrix in held], "csr")
    frequencies.data = frequencies.data.round(_DIGITS)
    for start in range(0, len(described), size):
        columns = frequencies[start : start + size].toarray(order="F").T
        yield pa.table([*described[start : start + size].columns, *columns], [*described.column_names, *keywords])


def _described(judged: Judged) -> pa.Table:
    documents = judged.documents
    authors = pa.array(["; ".join(names) or None for names in Field("author").values(documents)], pa.string())
    columns = {"id": documents["id"], "title": documents["title"], "author": authors, "time": documents["time"]}
    columns["selected"] = judged.chosen
    if judged.frequencies:
        columns |= {"words": judged.frequencies.words, "sum": judged.frequencies.sums.round(_DIGITS)}
    if judged.scores is not None:
        columns["score"] = pa.array(judged.scores.round(_DIGITS), mask=np.isnan(judged.scores))
    return pa.table(columns)
