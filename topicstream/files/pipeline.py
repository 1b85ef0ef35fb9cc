"""Overlaps one stage of a job with the next."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def overlapped(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but `work` runs in a thread while the next item is made and the last result is used."""
    with ThreadPoolExecutor(1, thread_name_prefix="stage") as pool:
        running: Future[Result] | None = None
        for item in items:
            finished, running = running, pool.submit(work, item)
            if finished:
                yield finished.result()
        if running:
            yield running.result()
