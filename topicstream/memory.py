"""Makes a long-running command reuse the memory of one batch for the next."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def reuse_freed_memory() -> None:
    """Call it before Arrow is imported.

    By default each batch's buffers go back to the system, and faulting them in again takes a fifth of an ingest.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_TRIM_THRESHOLD, 2**28), (_M_MMAP_THRESHOLD, 2**25), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)
