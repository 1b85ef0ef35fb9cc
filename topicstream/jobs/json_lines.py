"""Reads large JSON Lines files on every core. Parsing holds the GIL, so it takes processes."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import Any

import pyarrow.compute as pc

from topicstream.document import Batch
from topicstream.files.reading import Reading
from topicstream.memory import reuse_freed_memory
from topicstream.readers.json_files import Parse, read_json_lines
from topicstream.readers.paths import check_settings, is_pipe, list_files, read_batches
from topicstream.readers.records import parse_records
from topicstream.readers.sites import site_parser
from topicstream.readers.streams import COMPRESSED, Stream
from topicstream.readers.times import AMBIGUOUS
from topicstream.settings import ReadSettings

LINES_SUFFIXES = (".jsonl", ".ndjson")
LARGE_BYTES = 128 * 2**20  # less is read before the processes have paid for their start
LEAST_FILE_BYTES = 2**20  # on average; the usual reader joins smaller files into batches
_MOST_PROCESSES = 8  # that one thread can feed
_HEAD_BYTES = 2**16


class ParallelReading(Reading):
    """Gives what a `Reading` gives. Whatever is not a large amount of plain lines is left to that."""

    def _batches(self) -> Iterator[Batch]:
        files = list_files(self.paths)
        if not _are_large_lines(files):
            return super()._batches()
        return _read(files, self.settings, self.on_progress or (lambda _: None))


def parser_for(head: bytes, origin: str, settings: ReadSettings) -> Parse:
    return (None if settings.fields else site_parser(head[:_HEAD_BYTES], origin)) or parse_records


def _are_large_lines(files: list[Path]) -> bool:
    endings = tuple(suffix + packing for suffix in LINES_SUFFIXES for packing in ("", *COMPRESSED))
    if not all(file.name.lower().endswith(endings) and not is_pipe(file) for file in files):
        return False
    return sum(file.stat().st_size for file in files) >= max(LARGE_BYTES, LEAST_FILE_BYTES * len(files))


def _read(files: list[Path], settings: ReadSettings, advance: Callable[[int], None]) -> Iterator[Batch]:
    from topicstream.kernels import THREADS  # here, since the processes need no numba

    check_settings(settings)
    processes = min(THREADS, _MOST_PROCESSES)
    with ProcessPoolExecutor(processes, get_context("spawn"), _serve_parent) as pool:
        unusual: set[Path] = set()
        begun = ((path, item) for path in files for item in _begin(path, settings, pool, advance, unusual))
        waiting = deque(islice(begun, 2 * processes))
        done = dict.fromkeys(files, 0)  # the last line given
        while waiting:
            waiting.extend(islice(begun, 1))
            path, item = waiting.popleft()
            if path in unusual:
                continue
            batch = item.result() if isinstance(item, Future) else item
            if batch is None or any(AMBIGUOUS in reason for reason in batch.rejected["reason"].to_pylist()):
                unusual.add(path)  # the usual reader reports damage, and finds the order of day and month
                yield from (_after(done[path], batch) for batch in read_batches([path], settings))
            elif len(batch):
                done[path] = max(rows["line"][-1].as_py() for rows in (batch.documents, batch.rejected) if len(rows))
                yield batch


def _begin(
    path: Path, settings: ReadSettings, pool: ProcessPoolExecutor, advance: Callable[[int], None], unusual: set[Path]
) -> Iterator[Future[Batch] | Batch | None]:
    """A file's batches, most of them still being parsed. None stands for a rest that cannot be read this way."""
    if not os.access(path, os.R_OK):
        yield None
        return
    with path.open("rb") as file:
        stream, reported = Stream(file, settings.encoding), 0
        chunks = iter(stream)
        if (head := next(chunks, b"")).lstrip().startswith(b"{"):
            submit: Any = partial(pool.submit, parser_for(head, str(path), settings))
            for item in read_json_lines(chain([head], chunks), str(path), settings, submit):
                advance(file.tell() - reported)
                reported = file.tell()
                yield item
                if path in unusual:
                    return
            if not stream.damage:
                return
    yield None


def _after(line: int, batch: Batch) -> Batch:
    if not line:
        return batch
    documents, rejected = batch.documents, batch.rejected
    is_new = pc.or_(pc.greater(rejected["line"], line), pc.equal(rejected["line"], 0))  # 0 is the whole file
    return Batch(documents.filter(pc.greater(documents["line"], line)), rejected.filter(is_new))


def _serve_parent() -> None:
    """The parent answers Ctrl-C, and leaves no process behind even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    reuse_freed_memory()
    gc.set_threshold(100_000)  # a batch's records live and die together, so looking for cycles among them is waste

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    Thread(target=follow, args=[parent_process()], daemon=True).start()
