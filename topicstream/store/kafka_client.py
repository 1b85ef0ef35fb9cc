"""What every connection to Kafka shares."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import TopicPartition
from kafka.errors import AuthorizationError, KafkaError, MessageSizeTooLargeError

from topicstream.errors import TopicstreamError, UnavailableError
from topicstream.store.state import CONNECT_SECONDS

# The client logs every failed attempt to connect, with a traceback. `reaching` reports the outcome instead.
logging.getLogger("kafka").setLevel(logging.CRITICAL)

REQUEST_MS = 5000


def client_options(servers: str) -> dict[str, Any]:
    return {
        "bootstrap_servers": servers.split(","),
        "client_id": "topicstream",
        "bootstrap_timeout_ms": CONNECT_SECONDS * 1000,
        "reconnect_backoff_max_ms": 1000,  # the default leaves a restarted broker unused for up to 30 s
        "metadata_max_age_ms": 30_000,  # how soon added partitions are found
    }


def consumer_options(servers: str) -> dict[str, Any]:
    return client_options(servers) | {
        "enable_auto_commit": False,
        "auto_offset_reset": "none",
        "isolation_level": "read_committed",
        "allow_auto_create_topics": False,
        "metrics_enabled": False,
    }


def partition_name(partition: TopicPartition) -> str:
    return f"{partition.topic}/{partition.partition}"


@contextmanager
def reaching(servers: str) -> Iterator[None]:
    try:
        yield
    except AuthorizationError as error:
        raise TopicstreamError(f"Kafka at {servers} denies this client access: {error}") from None
    except MessageSizeTooLargeError:
        raise TopicstreamError(
            f"A record is too large for Kafka at {servers}. Raise the topic's max.message.bytes."
        ) from None
    except KafkaError as error:
        raise UnavailableError(f"Cannot use Kafka at {servers}: {error}") from None
