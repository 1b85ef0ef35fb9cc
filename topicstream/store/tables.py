"""Small helpers for Arrow tables."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa


def to_bytes(table: pa.Table, *, compression: str | None = None) -> memoryview:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return memoryview(sink.getvalue()).cast("B")


def from_bytes(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def with_schema(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    """A table of the schema's columns; those not given are null."""
    rows = len(next(iter(columns.values())))
    arrays = [columns[field.name] if field.name in columns else pa.nulls(rows, field.type) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def replacing(table: pa.Table, **columns: Any) -> pa.Table:
    for name, column in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def unified(table: pa.Table) -> pa.Table:
    """Arrow rewrites a list's dictionary in place, which other threads may be reading. A slice spares it."""
    return table.slice(0).unify_dictionaries()


def summed(table: pa.Table, keys: list[str]) -> pa.Table:
    """One row for each combination of the keys, with the sums of the other columns."""
    amounts = [name for name in table.column_names if name not in keys]
    sums = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in amounts])
    return sums.rename_columns({f"{name}_sum": name for name in amounts})
