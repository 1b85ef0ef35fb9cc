"""Serving the API on a port."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn

from topicstream.api.app import create_app
from topicstream.api.context import Context
from topicstream.settings import HttpSettings


@contextmanager
def serving(context: Context, listener: socket.socket, settings: HttpSettings) -> Iterator[None]:
    config = uvicorn.Config(
        create_app(context, settings),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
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
