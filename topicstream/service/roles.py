"""The service's commands: `serve` is `consume` with files to load, and `api` as its child."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from topicstream.api.listening import address_of, listen
from topicstream.errors import InputError
from topicstream.model.topic_model import TopicModel
from topicstream.readers.fields import check_mapping
from topicstream.readers.paths import read_batches
from topicstream.service.api_process import api_process
from topicstream.service.consumer import Consumer
from topicstream.service.loading import Files
from topicstream.service.rehearsal import rehearse
from topicstream.service.supervisor import Supervisor, supervised
from topicstream.service.tuning import announcing_compilation, rehearse_tagging, tune_for_serving
from topicstream.settings import HttpSettings, ReadSettings, StoreSettings
from topicstream.store.stream import open_stream

logger = logging.getLogger(__name__)


def consume(store: StoreSettings, consumer: Consumer) -> None:
    with open_stream(store) as stream:
        consumer.prepare(stream)
        with _running(rehearse) as supervisor:
            consumer.start(stream, supervisor)
            logger.info("Consuming the stream %s.", store.stream)
            supervisor.stop.wait()


def api(store: StoreSettings, http: HttpSettings, reading: ReadSettings) -> None:
    from topicstream.api.context import Context
    from topicstream.service.answering import answer

    check_mapping(reading.fields)
    with listen(http) as listener, open_stream(store) as stream, _running(rehearse_tagging) as supervisor:
        answer(Context(stream, reading), listener, http, supervisor.stop)


def serve(
    store: StoreSettings,
    http: HttpSettings,
    consumer: Consumer,
    files: Files,
    on_loaded: Callable[[TopicModel, str], None],
) -> None:
    """`on_loaded` gets the model and the API's address, once all the files are tagged."""
    read_batches(files.paths, consumer.reading)  # raises now for a missing file
    with (
        _alone(store),
        listen(http) as listener,
        api_process(listener, store, http, consumer.reading, loading=bool(files.paths)) as api,
        open_stream(store) as stream,
    ):
        consumer.prepare(stream, will_fit=bool(files.paths))
        os.nice(5)  # requests and Redis go first

        def load(stop: Event) -> None:
            if not consumer.settings.filter_file:  # else the model would learn what the filter turns down
                files.learn_first(stream, consumer.reading, consumer.model, stop)
            consumer.start(stream, supervisor)
            files.send(stream, consumer.reading, stop)
            api.tell("loaded")
            while not stream.state.patiently(
                lambda: not stream.log.lag() and stream.state.head().settled, float("inf")
            ):
                if stop.wait(0.2):
                    return
            if stream.models.last:
                on_loaded(stream.models.last.model, address_of(listener))

        with _running(rehearse) as supervisor:
            api.tell("start")
            supervisor.start("API", api.relay, restart=False)
            if files.paths:
                supervisor.start("loader", load, restart=False)
            else:
                consumer.start(stream, supervisor)
            supervisor.stop.wait()
            api.stop()  # while the embedded Redis is still there for its last requests


@contextmanager
def _running(rehearsal: Callable[[], None]) -> Iterator[Supervisor]:
    with announcing_compilation():
        rehearsal()
    tune_for_serving()
    with supervised() as supervisor:
        yield supervisor


@contextmanager
def _alone(store: StoreSettings) -> Iterator[None]:
    from topicstream.store.embedded import try_lock

    store.data.mkdir(parents=True, exist_ok=True)
    with (store.data / f"{store.stream}.lock").open("ab") as lock:
        if not try_lock(lock):
            raise InputError(f"Another `topicstream serve` is using {store.data}. Stop it, or give another --data.")
        yield
