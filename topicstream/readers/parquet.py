"""Parquet files: a row is a record."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from topicstream.document import Batch
from topicstream.readers.records import from_objects, refusal
from topicstream.readers.streams import BATCH_RECORDS, CHUNK_BYTES
from topicstream.settings import ReadSettings


def read_parquet(file: BinaryIO, origin: str, settings: ReadSettings) -> Iterator[Batch]:
    import pyarrow.parquet as pq

    line = 1
    try:
        table = pq.ParquetFile(file, buffer_size=CHUNK_BYTES, pre_buffer=False)
        for number in range(table.num_row_groups):
            group = table.metadata.row_group(number)
            size = min(BATCH_RECORDS, 1 + CHUNK_BYTES * group.num_rows // max(group.total_byte_size, 1))
            for rows in table.iter_batches(size, [number], use_threads=False):
                columns = zip(*map(_values, rows.columns), strict=True)
                names = rows.schema.names
                records = [
                    {name: cell for name, cell in zip(names, row, strict=True) if cell is not None} for row in columns
                ]
                yield from_objects(records, origin=origin, lines=range(line, line + len(records)), settings=settings)
                line += len(records)
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        yield refusal(origin, line, f"the rest cannot be read as Parquet, which needs a whole file on disk: {error}")


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):  # as text, since Python has no nanoseconds and no year past 9999
        column = column.cast(pa.timestamp("us", "UTC"), safe=False).cast(pa.string())
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):  # how older writers mark text
        return [cell and cell.decode(errors="backslashreplace") for cell in column.to_pylist()]
    cells: list[Any] = column.to_pylist(maps_as_pydicts="strict")
    if pa.types.is_floating(column.type):  # NaN is how pandas says that a number is missing
        return [cell if cell == cell else None for cell in cells]
    return cells
