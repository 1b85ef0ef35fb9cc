"""Options of the commands that work on a stream."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from topicstream.errors import InputError
from topicstream.settings import DEFAULT_BUCKET, ConsumeSettings, HttpSettings, StoreSettings


def _option(panel: str, help: str, *names: str, **extras: Any) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, **extras)


def store_settings(
    data: Annotated[
        Path, _option("Stream", "The folder of the archive and the embedded Redis.", metavar="DIR")
    ] = StoreSettings.data,
    stream: Annotated[
        str, _option("Stream", "Names the Kafka topic and group, and the keys.", metavar="NAME")
    ] = StoreSettings.stream,
    kafka: Annotated[str | None, _option("Stream", "Keep the log in Kafka, not in Redis.", metavar="HOST:PORT")] = None,
    redis: Annotated[str | None, _option("Stream", "Use this Redis, not an embedded one.", metavar="URL")] = None,
) -> StoreSettings:
    return StoreSettings(data=data, stream=stream, kafka=kafka or None, redis=redis or None)


def consume_settings(
    context: Context,
    bucket: Annotated[
        str | None, _option("Consumer", "The finest interval of trends.", show_default=DEFAULT_BUCKET)
    ] = None,
    keep_text: Annotated[bool, _option("Consumer", "Archive each post's text, besides its word counts.")] = True,
    kafka_topic: Annotated[
        list[str] | None, _option("Consumer", "Also read this topic of JSON documents. Repeatable.", metavar="NAME")
    ] = None,
    start: Annotated[
        str, _option("Consumer", "Where to begin a new --kafka-topic: earliest, latest or a date.")
    ] = ConsumeSettings.start,
    model_file: Annotated[
        Path | None, _option("Model", "Start from this saved model.", "--model", metavar="FILE")
    ] = None,
    frozen: Annotated[bool, _option("Model", "Tag, but learn nothing.", "--frozen")] = False,
    entities: Annotated[
        Path | None, _option("Consumer", "A table of id, name, parent and aliases to look for.", metavar="FILE")
    ] = None,
    allow_webhooks_to: Annotated[
        list[str] | None,
        _option("Consumer", "A private address or network that webhooks may reach. Repeatable.", metavar="NETWORK"),
    ] = None,
) -> ConsumeSettings:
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
        chosen=frozenset(name for name, source in sources.items() if source and source.name != "DEFAULT"),
    )


def http_settings(
    host: Annotated[str, _option("HTTP", "Any address but loopback needs a token.")] = HttpSettings.host,
    port: Annotated[int, _option("HTTP", "0 picks a free one.", min=0, max=65535)] = HttpSettings.port,
    token: Annotated[str | None, _option("HTTP", "Require this bearer token.")] = None,
    token_file: Annotated[
        Path | None, _option("HTTP", "Read the token from this file; a missing one is made.", metavar="FILE")
    ] = None,
) -> HttpSettings:
    if token_file and not token:
        with (
            suppress(FileExistsError),
            open(token_file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
        ):
            print(secrets.token_urlsafe(), file=file)
        if not (token := token_file.read_text().strip()):
            raise InputError(f"{token_file} is empty. Write a token in it, or remove it to have one made.")
    return HttpSettings(host=host, port=port, token=token or None)
