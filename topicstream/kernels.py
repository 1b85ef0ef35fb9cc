"""How numba kernels are compiled and spread over the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS

# Plain threads, since numba's default `prange` pool aborts when two roles enter it at once.
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="kernel")


def kernel(function: Function) -> Function:
    """Compiles once per machine, and runs without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def on_every_core(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Maps `work` over `items`, in order. `work` must not call this again."""
    items = list(items)
    return list(map(work, items) if THREADS == 1 or len(items) < 2 else _pool.map(work, items))
