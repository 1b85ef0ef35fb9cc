"""Serving the API on a port."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

import uvicorn

from topicstream.api.app import create_app
from topicstream.api.context import Context
from topicstream.api.guard import is_loopback
from topicstream.errors import InputError
from topicstream.settings import HttpSettings
from topicstream.store.stream import Stream

_REFRESH_SECONDS = 0.1


def listen(settings: HttpSettings) -> socket.socket:
    """Done before anything else starts, so that a port in use fails at once."""
    if not (settings.tokens or is_loopback(settings.host)):
        raise InputError(f"--host {settings.host} is open to other machines, so it needs --token or --token-file.")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {settings.port}: {error.strerror}. Choose another --port or --host."
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def serving(context: Context, listener: socket.socket, settings: HttpSettings) -> Iterator[None]:
    config = uvicorn.Config(
        create_app(context, settings),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=3,
    )
    config.load()
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="api", daemon=True)
    thread.start()
    try:
        yield
    finally:
        context.closing.set()
        server.should_exit = True
        thread.join()


def keep_model_fresh(stream: Stream, stop: Event) -> None:
    """So that tagging never waits for Redis."""
    while not stop.wait(_REFRESH_SECONDS):
        stream.refresh()
