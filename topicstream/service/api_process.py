"""The API of `serve`, in a child process: beside the consumer's threads, each request would queue for the GIL."""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, Pipe
from socket import socket
from threading import Event, Lock, Thread
from typing import Literal

from topicstream.errors import TopicstreamError
from topicstream.memory import reuse_freed_memory
from topicstream.settings import HttpSettings, ReadSettings, StoreSettings

Order = Literal["start", "loaded", "stop"]

_STOP_SECONDS = 5


class ApiProcess:
    """The parent's end."""

    def __init__(self, child: subprocess.Popen[bytes], pipe: Connection) -> None:
        self._child, self._pipe = child, pipe

    def stop(self) -> None:
        self.tell("stop")
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_STOP_SECONDS)
        self._child.kill()

    def tell(self, order: Order) -> None:
        with suppress(OSError):  # `relay` reports that the child has ended
            self._pipe.send(order)

    def relay(self, stop: Event) -> None:
        """Logs what the child logs until it ends, and raises what ends it."""
        while True:
            try:
                message = self._pipe.recv()
            except (EOFError, OSError):
                if stop.is_set():
                    return
                raise TopicstreamError("The API's process was killed. Start `serve` again.") from None
            if isinstance(message, Exception):
                raise message
            logging.getLogger(message.name).handle(message)


@contextmanager
def api_process(
    listener: socket, store: StoreSettings, http: HttpSettings, reading: ReadSettings, *, loading: bool
) -> Iterator[ApiProcess]:
    """The child does its imports at once, but opens the stream only when told to start."""
    ours, theirs = Pipe()
    ours.send((store, http, reading, loading))
    files = theirs.fileno(), listener.fileno()
    with theirs:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *map(str, files)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            pass_fds=files,
            start_new_session=True,  # Ctrl-C is the parent's to act on
        )
    with ours, child:
        try:
            yield (api := ApiProcess(child, ours))
        finally:
            api.stop()


class _Parent:
    """The child's end."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._sending = pipe, Lock()
        self.start, self.loading, self.stop = Event(), Event(), Event()

    def put_nowait(self, message: logging.LogRecord | Exception) -> None:
        with self._sending:
            self._pipe.send(message)

    def obey(self) -> None:
        deeds = {"start": self.start.set, "loaded": self.loading.clear, "stop": self.stop.set}
        with suppress(EOFError, OSError):
            while (order := self._pipe.recv()) != "stop" or self.start.is_set():
                deeds[order]()
        os._exit(0)  # the parent was killed, or never got as far as serving


def _run(pipe: Connection, listener: socket) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to every process
    store, http, reading, loading = pipe.recv()
    reuse_freed_memory()
    parent = _Parent(pipe)
    if loading:
        parent.loading.set()
    Thread(target=parent.obey, name="orders", daemon=True).start()
    logging.basicConfig(format="%(message)s", handlers=[QueueHandler(parent)], force=True)  # type: ignore[arg-type]
    logging.getLogger("topicstream").setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        from topicstream.api.context import Context
        from topicstream.service.answering import answer
        from topicstream.service.tuning import rehearse_tagging, tune_for_serving
        from topicstream.store.stream import open_stream

        rehearse_tagging()
        tune_for_serving()
        parent.start.wait()
        with open_stream(store) as stream:
            answer(Context(stream, reading, parent.loading), listener, http, parent.stop)
    except (TopicstreamError, OSError) as error:
        parent.put_nowait(error)


if __name__ == "__main__":
    _run(Connection(int(sys.argv[1])), socket(fileno=int(sys.argv[2])))
