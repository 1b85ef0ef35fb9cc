"""The API's role: answering requests, with a model that is kept fresh."""

import logging
import time
from contextlib import suppress
from socket import socket
from threading import Event

from topicstream.api.context import Context
from topicstream.api.listening import address_of
from topicstream.api.server import serving
from topicstream.errors import UnavailableError
from topicstream.settings import HttpSettings

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.1
_BUSY_SECONDS = 2  # between models while documents pour in, since loading each would slow the ingest


def answer(context: Context, listener: socket, http: HttpSettings, stop: Event) -> None:
    """Serves until `stop`. The model is fetched here, so that tagging never waits for Redis."""
    stream = context.stream
    stream.models.answers = True
    stream.refresh()
    with serving(context, listener, http):
        logger.info("Serving on %s", address_of(listener))
        refreshed_at = time.monotonic()
        while not stop.wait(_LOOK_SECONDS):
            with suppress(UnavailableError):  # requests that need Redis name the outage
                head = stream.state.head()
                stream.spam.refresh(head)
                if head.learned == head.batches or time.monotonic() - refreshed_at > _BUSY_SECONDS:
                    stream.refresh()
                    refreshed_at = time.monotonic()
