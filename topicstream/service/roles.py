"""The service's commands: `serve` is `consume` and `api` in one process, with files to load."""

import gc
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from socket import socket
from threading import Event

from topicstream.errors import InputError
from topicstream.model.topic_model import TopicModel
from topicstream.readers.fields import check_mapping
from topicstream.readers.paths import read_batches
from topicstream.service.consumer import Consumer
from topicstream.service.loading import Files
from topicstream.service.rehearsal import rehearse
from topicstream.service.supervisor import Supervisor, supervised
from topicstream.settings import HttpSettings, ReadSettings, StoreSettings
from topicstream.store.stream import Stream, open_stream

logger = logging.getLogger(__name__)


def consume(store: StoreSettings, consumer: Consumer) -> None:
    with open_stream(store) as stream:
        consumer.prepare(stream)
        with _running() as supervisor:
            consumer.start(stream, supervisor)
            logger.info("Consuming the stream %s.", store.stream)
            supervisor.stop.wait()


def api(store: StoreSettings, http: HttpSettings, reading: ReadSettings) -> None:
    from topicstream.api.server import listen

    check_mapping(reading.fields)
    with (
        listen(http) as listener,
        open_stream(store) as stream,
        _running() as supervisor,
        _answering(stream, supervisor, listener, http, reading, Event()),
    ):
        supervisor.stop.wait()


def serve(
    store: StoreSettings,
    http: HttpSettings,
    consumer: Consumer,
    files: Files,
    on_loaded: Callable[[TopicModel, str], None],
) -> None:
    """`on_loaded` gets the model and the API's address, once all the files are tagged."""
    from topicstream.api.server import address_of, listen

    read_batches(files.paths, consumer.reading)  # raises now for a missing file
    with _alone(store), listen(http) as listener, open_stream(store) as stream:
        consumer.prepare(stream, will_fit=bool(files.paths))
        address, loading = address_of(listener), Event()

        def load(stop: Event) -> None:
            if not consumer.settings.filter_file:  # else the model would learn what the filter turns down
                files.learn_first(stream, consumer.reading, consumer.model, stop)
            consumer.start(stream, supervisor)
            files.send(stream, consumer.reading, stop)
            loading.clear()
            while not stream.state.patiently(
                lambda: not stream.log.lag() and stream.state.head().settled, float("inf")
            ):
                if stop.wait(0.2):
                    return
            if stream.models.last:
                on_loaded(stream.models.last.model, address)

        if files.paths:
            loading.set()
        with _running() as supervisor, _answering(stream, supervisor, listener, http, consumer.reading, loading):
            if files.paths:
                supervisor.start("loader", load, restart=False)
            else:
                consumer.start(stream, supervisor)
            supervisor.stop.wait()


@contextmanager
def _running() -> Iterator[Supervisor]:
    rehearse()
    # A role that is back from a kernel or a socket would otherwise wait 5 ms for the GIL each time.
    sys.setswitchinterval(0.0005)
    # A batch makes many short-lived objects, and each full collection would walk every imported module.
    gc.freeze()
    gc.set_threshold(100_000)
    with supervised() as supervisor:
        yield supervisor


@contextmanager
def _answering(
    stream: Stream, supervisor: Supervisor, listener: socket, http: HttpSettings, reading: ReadSettings, loading: Event
) -> Iterator[None]:
    from topicstream.api.context import Context
    from topicstream.api.server import address_of, keep_model_fresh, serving

    stream.refresh()
    supervisor.start("API", partial(keep_model_fresh, stream))
    address = address_of(listener)
    with serving(Context(stream, reading, loading), listener, http):
        logger.info("Serving on %s", address)
        yield


@contextmanager
def _alone(store: StoreSettings) -> Iterator[None]:
    from topicstream.store.embedded import try_lock

    store.data.mkdir(parents=True, exist_ok=True)
    with (store.data / f"{store.stream}.lock").open("ab") as lock:
        if not try_lock(lock):
            raise InputError(f"Another `topicstream serve` is using {store.data}. Stop it, or give another --data.")
        yield
