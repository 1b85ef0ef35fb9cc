"""Writes rows as JSON Lines, CSV or Parquet."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import orjson


def write_json_lines(records: Iterable[Any], file: BinaryIO) -> None:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
    file.writelines([orjson.dumps(record, option=options) for record in records])
    file.flush()
