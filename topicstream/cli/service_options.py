"""Options of the commands that work on a stream."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Context, Option

from topicstream.cli import logs
from topicstream.errors import InputError
from topicstream.settings import (
    DEFAULT_BUCKET,
    Access,
    ConsumeSettings,
    HttpSettings,
    IndexSettings,
    KafkaSecurity,
    SinkSettings,
    StoreSettings,
)


def _option(panel: str, help: str, *names: str, **extras: Any) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, **extras)


def _file(panel: str, help: str, *names: str) -> Any:
    return _option(panel, help, *names, metavar="FILE", exists=True, dir_okay=False)


def store_settings(
    data: Annotated[
        Path, _option("Stream", "The folder of the archive and the embedded Redis.", metavar="DIR")
    ] = StoreSettings.data,
    stream: Annotated[
        str, _option("Stream", "Names the Kafka topic and group, and the keys.", metavar="NAME")
    ] = StoreSettings.stream,
    kafka: Annotated[str | None, _option("Stream", "Keep the log in Kafka, not in Redis.", metavar="HOST:PORT")] = None,
    redis: Annotated[str | None, _option("Stream", "Use this Redis, not an embedded one.", metavar="URL")] = None,
    kafka_tls: Annotated[
        bool | None, _option("Kafka security", "Use TLS.", show_default="with any other option here")
    ] = None,
    kafka_ca: Annotated[Path | None, _file("Kafka security", "Trust this authority, not the system's.")] = None,
    kafka_certificate: Annotated[Path | None, _file("Kafka security", "The client's certificate and key.")] = None,
    kafka_user: Annotated[str | None, _option("Kafka security", "Log in by SASL.", metavar="NAME")] = None,
    kafka_password: Annotated[str | None, _option("Kafka security", "Best given as a variable.")] = None,
    kafka_mechanism: Annotated[
        Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"], _option("Kafka security", "Of SASL.")
    ] = "SCRAM-SHA-512",
    log_format: Annotated[Literal["text", "json"], Option(help="Of the messages on standard error.")] = "text",
) -> StoreSettings:
    if log_format == "json":
        logs.write_json()
    if bool(kafka_user) != bool(kafka_password):
        raise InputError("--kafka-user and --kafka-password go together.")
    security = KafkaSecurity(
        tls=bool(kafka_ca or kafka_certificate or kafka_user) if kafka_tls is None else kafka_tls,
        ca_file=kafka_ca,
        certificate_file=kafka_certificate,
        user=kafka_user,
        password=kafka_password,
        mechanism=kafka_mechanism,
    )
    return StoreSettings(data=data, stream=stream, kafka=kafka or None, kafka_security=security, redis=redis or None)


def consume_settings(
    context: Context,
    bucket: Annotated[
        str | None, _option("Consumer", "The finest interval of trends.", show_default=DEFAULT_BUCKET)
    ] = None,
    keep_text: Annotated[
        bool, _option("Consumer", "Archive each post's text, besides its word counts. The stream remembers it.")
    ] = True,
    kafka_topic: Annotated[
        list[str] | None, _option("Consumer", "Also read this topic of JSON documents. Repeatable.", metavar="NAME")
    ] = None,
    start: Annotated[
        str, _option("Consumer", "Where to begin a new --kafka-topic: earliest, latest or a date.")
    ] = ConsumeSettings.start,
    model_file: Annotated[
        Path | None, _option("Model", "Start from this saved model.", "--model", metavar="FILE")
    ] = None,
    frozen: Annotated[bool, _option("Model", "Tag, but learn nothing. The stream remembers it.")] = False,
    entities: Annotated[
        Path | None, _option("Consumer", "A table of id, name, parent and aliases to look for.", metavar="FILE")
    ] = None,
    allow_webhooks_to: Annotated[
        list[str] | None,
        _option("Consumer", "A private address or network that webhooks may reach. Repeatable.", metavar="NETWORK"),
    ] = None,
    filter_file: Annotated[
        Path | None, _file("Consumer", "Keep only the posts that this keyword list or classifier picks.", "--filter")
    ] = None,
    filter_threshold: Annotated[float | None, _option("Consumer", "The score that --filter asks of a post.")] = None,
    retention: Annotated[
        str | None, _option("Consumer", "Delete documents once they are this old, as in 90d.", metavar="AGE")
    ] = None,
    sink_topic: Annotated[str | None, _option("Sinks", "Write tags to this Kafka topic.", metavar="NAME")] = None,
    sink_url: Annotated[
        str | None, _option("Sinks", "Write tags to Elasticsearch or OpenSearch here.", metavar="URL")
    ] = None,
    sink_index: Annotated[str | None, _option("Sinks", "The index that holds the posts.", metavar="TEMPLATE")] = None,
    sink_id: Annotated[str, _option("Sinks", "A post's id there.", metavar="TEMPLATE")] = IndexSettings.id,
    sink_routing: Annotated[
        str | None, _option("Sinks", "A post's routing value, as in {thread}.", metavar="TEMPLATE")
    ] = None,
    sink_field: Annotated[str, _option("Sinks", "The one field to write.", metavar="NAME")] = IndexSettings.target,
    sink_api_key: Annotated[str | None, _option("Sinks", "In place of a user and password in the URL.")] = None,
    sink_ca: Annotated[Path | None, _file("Sinks", "Trust this authority, not the system's.")] = None,
) -> ConsumeSettings:
    if bool(sink_url) != bool(sink_index):
        raise InputError("--sink-url and --sink-index go together.")
    index = None
    if sink_url and sink_index:
        index = IndexSettings(
            url=sink_url,
            index=sink_index,
            id=sink_id,
            routing=sink_routing,
            target=sink_field,
            api_key=sink_api_key,
            ca_file=sink_ca,
        )
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return ConsumeSettings(
        bucket=bucket,
        keep_text=keep_text,
        kafka_topics=tuple(name for names in kafka_topic or [] for name in names.split(",")),
        start=start,
        model_file=model_file,
        frozen=frozen,
        entities_file=entities,
        webhook_networks=tuple(allow_webhooks_to or []),
        filter_file=filter_file,
        filter_threshold=filter_threshold,
        retention=retention,
        sinks=SinkSettings(kafka_topic=sink_topic, index=index),
        chosen=frozenset(name for name, source in sources.items() if source and source.name != "DEFAULT"),
    )


def http_settings(
    host: Annotated[str, _option("HTTP", "Any address but loopback needs a token.")] = HttpSettings.host,
    port: Annotated[int, _option("HTTP", "0 picks a free one.", min=0, max=65535)] = HttpSettings.port,
    token: Annotated[str | None, _option("HTTP", "A bearer token that allows everything.")] = None,
    token_file: Annotated[
        Path | None, _option("HTTP", "Read --token from this file; a missing one is made.", metavar="FILE")
    ] = None,
    write_token: Annotated[str | None, _option("HTTP", "One that may read, and send or delete documents.")] = None,
    read_token: Annotated[str | None, _option("HTTP", "One that may only read.")] = None,
    read_only: Annotated[bool, _option("HTTP", "Let nobody change anything.", "--read-only")] = False,
) -> HttpSettings:
    if token_file and not token:
        with (
            suppress(FileExistsError),
            open(token_file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
        ):
            print(secrets.token_urlsafe(), file=file)
        if not (token := token_file.read_text().strip()):
            raise InputError(f"{token_file} is empty. Write a token in it, or remove it to have one made.")
    given = [(token, Access.ADMIN), (write_token, Access.WRITE), (read_token, Access.READ)]
    tokens = {secret: access for secret, access in given if secret}
    if len(tokens) < sum(bool(secret) for secret, _ in given):
        raise InputError("--token, --write-token and --read-token must differ from each other.")
    return HttpSettings(host=host, port=port, tokens=tokens, read_only=read_only)
