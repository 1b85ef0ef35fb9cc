"""Connecting to a stream's Redis and log."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from topicstream.errors import FormatError, InputError
from topicstream.settings import StoreSettings
from topicstream.store.log import Log, LogWriter
from topicstream.store.redis_log import RedisLog
from topicstream.store.state import CONNECT_SECONDS, FORMAT, State


@contextmanager
def connect(settings: StoreSettings) -> Iterator[tuple[State, Log]]:
    with ExitStack() as stack:
        url = settings.redis
        if not url:
            from topicstream.store.embedded import embedded_server  # it needs fcntl, which Windows lacks

            url = stack.enter_context(embedded_server(settings.data))
        state = stack.enter_context(closing(State(url, settings.stream)))
        state.patiently(lambda: _check_format(state), CONNECT_SECONDS)
        _check_eviction(state)
        log: Log = RedisLog(state, None if settings.redis else settings.data)
        if settings.kafka:
            from topicstream.store.kafka_client import Cluster
            from topicstream.store.kafka_log import KafkaLog

            log = KafkaLog(Cluster(settings), settings.stream, state)
        yield state, stack.enter_context(closing(log))


@contextmanager
def connect_to_write(settings: StoreSettings) -> Iterator[LogWriter]:
    """With Kafka, a producer needs no Redis."""
    if settings.kafka:
        from topicstream.store.kafka_client import Cluster
        from topicstream.store.kafka_writer import KafkaWriter

        with closing(KafkaWriter(Cluster(settings), settings.stream)) as writer:
            yield writer
    else:
        with connect(settings) as (_, log):
            yield log


def _check_format(state: State) -> None:
    stored = state.fields("about").get("format")
    if stored is None:
        state.call("HSETNX", state.prefix + "about", "format", FORMAT)
    elif int(stored) > FORMAT:
        raise FormatError(
            f"Redis holds this stream in format {stored}, and this version reads {FORMAT}. Upgrade topicstream."
        )


def _check_eviction(state: State) -> None:
    if (policy := state.call("INFO", "memory").get("maxmemory_policy", "")).startswith("allkeys"):
        raise InputError(
            f"This Redis drops data when it is full (maxmemory-policy {policy}). Set the policy to noeviction."
        )
