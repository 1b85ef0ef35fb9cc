"""A model from its own file, or from a stream's data folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from topicstream.errors import InputError
from topicstream.model.topic_model import TopicModel
from topicstream.readers.data_folder import archive_of
from topicstream.settings import StoreSettings
from topicstream.store.stream import Stream, open_stream


@contextmanager
def stream_at(archive: Path, redis: str | None) -> Iterator[Stream]:
    archive = archive.resolve()
    with open_stream(StoreSettings(data=archive.parents[1], stream=archive.name, redis=redis), create=False) as stream:
        yield stream


def load_model(path: Path, redis: str | None = None) -> TopicModel:
    """Of a data folder, its current model."""
    if not (archive := archive_of(path)):
        return TopicModel.load(path)
    with stream_at(archive, redis) as stream:
        if not stream.state.head().model_version:
            raise InputError(f"The stream in {path} has no model yet. Send it some documents first.")
        return stream.models.load_for_learning()
