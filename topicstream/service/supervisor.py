"""Runs each role in a thread, and starts it again after an outage.

A role keeps nothing that Redis does not hold too, so starting again is all the recovery there is.
"""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, Thread

from topicstream.errors import UnavailableError
from topicstream.store.lease import StoppedError
from topicstream.store.state import FencedError

logger = logging.getLogger(__name__)

Role = Callable[[Event], None]

_RETRY_SECONDS = 0.25
_REPEAT_WARNING_SECONDS = 30
_STOP_SECONDS = 6  # a role may be stuck in a read of standard input


class Supervisor:
    def __init__(self) -> None:
        self.stop = Event()
        self.failure: BaseException | None = None
        self.at_exit = ExitStack()  # closed once the roles have stopped
        self._threads: list[Thread] = []
        self._warned_at = -float("inf")

    def start(self, name: str, role: Role, *, restart: bool = True) -> None:
        thread = Thread(target=self._run, args=(name, role, restart), name=name, daemon=True)
        self._threads.append(thread)
        thread.start()

    def join(self) -> None:
        self.stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self.at_exit.close()

    def _run(self, name: str, role: Role, restart: bool) -> None:
        while not self.stop.is_set():
            try:
                role(self.stop)
                return
            except StoppedError:
                return
            except Exception as error:
                if self.stop.is_set():
                    return
                if not (restart and isinstance(error, UnavailableError | OSError)):
                    self.failure = error
                    self.stop.set()
                elif isinstance(error, FencedError):
                    logger.debug("The %s starts again: %s", name, error)
                elif time.monotonic() - self._warned_at > _REPEAT_WARNING_SECONDS:
                    self._warned_at = time.monotonic()
                    logger.warning("The %s is waiting, and will resume by itself. %s", name, error)
            self.stop.wait(_RETRY_SECONDS)


@contextmanager
def supervised() -> Iterator[Supervisor]:
    """Stops the roles on the way out, and raises what made one of them fail. SIGTERM and Ctrl-C set `stop`."""
    supervisor = Supervisor()
    before = {
        number: signal.signal(number, lambda *_: supervisor.stop.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield supervisor
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        supervisor.join()
    if supervisor.failure:
        raise supervisor.failure
