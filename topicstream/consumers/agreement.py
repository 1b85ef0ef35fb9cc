"""Before a consumer starts: its settings must agree with what the stream holds, or become the stream's."""

import hashlib
import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from topicstream.errors import InputError
from topicstream.intervals import Interval
from topicstream.model.topic_model import TopicModel
from topicstream.readers.entities import read_entities
from topicstream.readers.fields import check_mapping
from topicstream.readers.times import parse_time
from topicstream.settings import DEFAULT_BUCKET, ConsumeSettings, ModelSettings, ReadSettings
from topicstream.store.addresses import allowed_networks
from topicstream.store.redis_log import RedisLog
from topicstream.store.stream import Stream

if TYPE_CHECKING:
    from topicstream.store.kafka_log import Start

logger = logging.getLogger(__name__)


def agree(stream: Stream, consume: ConsumeSettings, reading: ReadSettings, model: ModelSettings) -> ConsumeSettings:
    """Returns `consume` with what the stream remembers in place of the options that were left out."""
    consume = _with_remembered(stream, consume)
    check_mapping(reading.fields)
    TopicModel.from_settings(model)
    _agree_on_log(stream, consume)
    if consume.model_file:
        _start_from(stream, consume.model_file, model, consume.chosen)
    if published := stream.models.current(stream.state.head()):
        _check_model(published.model.settings, model, consume.chosen)
    _agree_on_bucket(stream, consume.bucket)
    networks = ",".join(map(str, allowed_networks(",".join(consume.webhook_networks))))
    about: dict[str, int | str] = {
        "frozen": int(consume.frozen),
        "keep_text": int(consume.keep_text),
        "webhook_networks": networks,
    }
    about |= {"retention": consume.retention or "", "filter": consume.filter_file.name if consume.filter_file else ""}
    about["language"] = (published.model.settings if published else model).language
    stream.state.call("HSET", stream.state.prefix + "about", *(part for field in about.items() for part in field))
    if consume.entities_file:
        _load_entities(stream, consume.entities_file, reading.encoding)
    return consume


def _with_remembered(stream: Stream, consume: ConsumeSettings) -> ConsumeSettings:
    about = stream.state.fields("about")
    for name, given in (("retention", consume.retention), ("filter", consume.filter_file)):
        if about.get(name) and not given:
            logger.warning("The last run had --%s %s, and this one has none.", name, about[name])
    if about.get("keep_text") == "0" and "keep_text" not in consume.chosen:
        consume = replace(consume, keep_text=False)
    if about.get("frozen") == "1" and "frozen" not in consume.chosen and stream.state.head().model_version:
        consume = replace(consume, frozen=True)
    return consume


def _load_entities(stream: Stream, file: Path, encoding: str) -> None:
    """Only if the file has changed, so that a restart does not undo a table that came over HTTP."""
    data = file.read_bytes()
    digest = hashlib.sha256(encoding.encode() + data).hexdigest()
    if stream.state.fields("about").get("entities_file") != digest:
        stream.entities.replace(read_entities(data, str(file), encoding))
        stream.state.call("HSET", stream.state.prefix + "about", "entities_file", digest)


def _agree_on_bucket(stream: Stream, bucket: str | None) -> None:
    wanted = Interval.parse(bucket or DEFAULT_BUCKET)
    # Until something is counted, a mistake can still be put right.
    command = "HSET" if bucket and not stream.state.head().batches else "HSETNX"
    stream.state.call(command, stream.state.prefix + "about", "bucket", bucket or DEFAULT_BUCKET)
    if bucket and wanted != Interval.parse(stream.bucket_name):
        raise _contradiction("bucket", bucket, stream.bucket_name)


def _agree_on_log(stream: Stream, consume: ConsumeSettings) -> None:
    state, on_redis = stream.state, isinstance(stream.log, RedisLog)
    if on_redis and consume.kafka_topics:
        raise InputError("--kafka-topic needs --kafka HOST:PORT.")
    if not on_redis:
        from topicstream.store.kafka_log import KafkaLog

        if waiting := RedisLog(state).lag():
            raise InputError(f"{waiting:,} records wait in this stream's Redis log. Run once without --kafka first.")
        assert isinstance(stream.log, KafkaLog)
        stream.log.follow(consume.kafka_topics, _start(consume.start))
    state.call("HSET", state.prefix + "about", "log", "redis" if on_redis else "kafka")
    state.call("UNLINK", state.prefix + "backlogs")  # a partition that is no longer read would hold the watermark


def _start(text: str) -> "Start":
    try:
        return "earliest" if text == "earliest" else "latest" if text == "latest" else parse_time(text)
    except InputError as error:
        raise InputError(f"--start is earliest, latest or a date: {error}") from None


def _start_from(stream: Stream, file: Path, wanted: ModelSettings, chosen: frozenset[str]) -> None:
    model = TopicModel.load(file)
    _check_model(model.settings, wanted, chosen)
    with file.open("rb") as contents:
        digest = hashlib.file_digest(contents, "sha256").hexdigest()
    if not stream.state.head().model_version:
        stream.models.publish_first(model, model_file=digest)
    if stream.state.fields("about").get("model_file") != digest:
        raise InputError(
            f"This stream has a model already, which did not come from {file}. "
            "Leave --model out, or give a new --data or --stream."
        )


def _check_model(stored: ModelSettings, wanted: ModelSettings, chosen: frozenset[str]) -> None:
    for name, value in asdict(wanted).items():
        if name in chosen and value != getattr(stored, name):
            raise _contradiction(name, value, getattr(stored, name))


def _contradiction(name: str, wanted: object, stored: object) -> InputError:
    return InputError(
        f"--{name.replace('_', '-')} is {wanted}, but what is stored was made with {stored}. "
        "Leave the option out, or start afresh with a new --data or --stream."
    )
