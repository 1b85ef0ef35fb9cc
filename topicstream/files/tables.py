"""Writes rows as JSON Lines, CSV or Parquet."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.errors import InputError
from topicstream.readers.times import with_iso_times

SUFFIXES = (".jsonl", ".csv", ".parquet")


def write_json_lines(records: Iterable[Any], file: BinaryIO) -> None:
    file.write(b"".join([orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records]))
    file.flush()


def table_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"the name {path} does not say which format to write; end it in one of {', '.join(SUFFIXES)}")
    return suffix


def write_tables(tables: Iterable[pa.Table], suffix: str, file: BinaryIO) -> None:
    """Streams tables of one schema into a file. In JSON Lines, a null is left out."""
    remaining = iter(tables)
    if (first := next(remaining, None)) is None:
        return
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
            for table in chain([first], remaining):
                writer.write_table(table)
        return
    for number, table in enumerate(map(with_iso_times, chain([first], remaining))):
        if suffix == ".csv":
            from pyarrow import csv

            columns = [as_plain_text(column) if column.type == pa.string() else column for column in table.columns]
            csv.write_csv(pa.table(columns, table.column_names), file, csv.WriteOptions(include_header=not number))
        else:
            rows = table.to_pylist()
            write_json_lines(({name: cell for name, cell in row.items() if cell is not None} for row in rows), file)


def as_plain_text(cells: pa.Array | pa.ChunkedArray) -> Any:
    """Puts an apostrophe before each cell that a spreadsheet would run as a formula."""
    return pc.replace_substring_regex(cells, r"^(\s*[-=+@－＝＋＠]|[\t\r\n])", r"'\1", max_replacements=1)
