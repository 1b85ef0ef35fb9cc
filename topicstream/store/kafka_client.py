"""What every connection to Kafka shares."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import TopicPartition
from kafka.errors import (
    AuthorizationError,
    InvalidTopicError,
    KafkaError,
    MessageSizeTooLargeError,
    RequestTimedOutError,
)

from topicstream.errors import InputError, TopicstreamError, UnavailableError
from topicstream.settings import KafkaSecurity, StoreSettings
from topicstream.store.state import CONNECT_SECONDS

REQUEST_MS = 5000
_HUNG_UP = "it hung up, as it does on a wrong password or when only one side uses TLS"


class _BootstrapFailure(logging.Handler):
    """A bootstrap that fails raises a bare timeout. Only the client's log tells a wrong password from a dead broker."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Bootstrap connection to") and isinstance(record.args, tuple):
            cause = str(record.args[1])
            # The client drops a refusal that arrives together with the hang-up.
            cause = _HUNG_UP if "socket disconnected" in cause else cause
            if not (self.cause and isinstance(record.args[1], RequestTimedOutError)):  # the deadline cuts the last try
                self.cause = cause


# The client logs every failed attempt to connect, with a traceback. `reaching` reports the outcome instead.
logging.getLogger("kafka").propagate = False
logging.getLogger("kafka").addHandler(_bootstrap_failure := _BootstrapFailure())


class Cluster:
    def __init__(self, settings: StoreSettings) -> None:
        self.servers = settings.kafka or ""
        self.client_options: dict[str, Any] = _security_options(settings.kafka_security) | {
            "bootstrap_servers": self.servers.split(","),
            "client_id": "topicstream",
            "bootstrap_timeout_ms": CONNECT_SECONDS * 1000,
            "reconnect_backoff_max_ms": 1000,  # the default leaves a restarted broker unused for up to 30 s
            "metadata_max_age_ms": 30_000,  # how soon added partitions are found
        }
        self.consumer_options = self.client_options | {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "allow_auto_create_topics": False,
            "metrics_enabled": False,
        }

    def __str__(self) -> str:
        return f"Kafka at {self.servers}"

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (AuthorizationError, InvalidTopicError) as error:
            raise TopicstreamError(f"{self} refuses this client's request: {error}") from None
        except MessageSizeTooLargeError:
            raise TopicstreamError(f"A record is too large for {self}. Raise the topic's max.message.bytes.") from None
        except KafkaError as error:
            if "Unable to bootstrap" in str(error):
                raise UnavailableError(
                    f"Cannot connect to {self}: {_bootstrap_failure.cause or 'it does not answer'}. "
                    "Check --kafka, and the options for TLS and SASL."
                ) from None
            raise UnavailableError(f"Cannot use {self}: {error}") from None


def _security_options(security: KafkaSecurity) -> dict[str, Any]:
    options: dict[str, Any] = {
        "security_protocol": "SASL_" * bool(security.user) + ("SSL" if security.tls else "PLAINTEXT")
    }
    if security.tls:
        try:
            options["ssl_context"] = context = ssl.create_default_context(cafile=security.ca_file)
            if security.certificate_file:
                context.load_cert_chain(security.certificate_file)
        except ssl.SSLError as error:
            raise InputError(f"--kafka-ca and --kafka-certificate take PEM files: {error}") from None
    if security.user:
        options["sasl_mechanism"] = security.mechanism
        options |= {"sasl_plain_username": security.user, "sasl_plain_password": security.password}
    return options


def partition_name(partition: TopicPartition) -> str:
    return f"{partition.topic}/{partition.partition}"
