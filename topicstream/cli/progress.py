"""What a command says: progress and rejected records on stderr, results on stdout."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

logger = logging.getLogger(__name__)


@contextmanager
def reading_progress(paths: Sequence[Path], *, quiet: bool = False) -> Iterator[Callable[[int], None]]:
    """Shows a bar if stderr is a terminal. What it yields advances the bar by a number of bytes."""
    if quiet or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    from topicstream.readers.paths import is_pipe, list_files

    files = list_files(paths)
    total = None if any(map(is_pipe, files)) else sum(file.stat().st_size for file in files)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=total)

        def advance(size: int) -> None:
            if task in bar.task_ids:
                bar.advance(task, size)
            if bar.finished:  # a command may have much left to do
                bar.remove_task(task)
                bar.add_task("Working", total=None)

        yield advance


def printable(text: str) -> str:
    """Users' text, without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def print_json(result: Any) -> None:
    import orjson

    sys.stdout.buffer.write(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.flush()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """One line a row, in aligned columns, so that it can be searched and piped."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    sys.stdout.flush()


class RejectionReport:
    """Call it with each batch's rejected rows: it prints the first `limit` as "file:line: reason", and counts all."""

    def __init__(self, limit: int | None = 20) -> None:
        self.count = 0
        self._limit = sys.maxsize if limit is None else limit

    def __call__(self, rejected: "pa.Table") -> None:
        from topicstream.readers.paths import describe_rejected

        for row in rejected.slice(0, max(min(self._limit - self.count, len(rejected)), 0)).to_pylist():
            logger.warning("%s", printable(describe_rejected(row)))
        if self.count <= self._limit < self.count + len(rejected):
            logger.warning("More records are rejected; `topicstream inspect` lists them all.")
        self.count += len(rejected)


report_rejected = RejectionReport()  # a process runs one command
