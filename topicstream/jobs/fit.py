"""Learns a model from files, in bounded memory and whatever their order."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from topicstream.files.pipeline import overlapped
from topicstream.files.reading import Reading
from topicstream.jobs.corpus import Shuffle, take_sample
from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings, ReadSettings


@dataclass(frozen=True)
class Fitted:
    model: TopicModel
    documents: int  # distinct ids
    duplicates: int  # records left out because another had their id
    conflicts: int  # those of them that had other content and no older `updated`
    rejected: int


def fit_files(
    paths: Sequence[Path],
    reading: ReadSettings,
    model: ModelSettings,
    on_progress: Callable[[int], None] | None = None,
    on_rejected: Callable[[pa.Table], None] | None = None,
) -> Fitted:
    """Learns from a random sample in several passes, and then from the rest in one.

    `on_progress` gets the bytes read, and 0 between batches of learning. What it raises stops the job.
    """
    learned = TopicModel.from_settings(model)
    advance = on_progress or (lambda _: None)
    source, shuffle = Reading(paths, reading, advance, on_rejected), Shuffle(model.seed)
    with closing(shuffle.texts(source)) as batches:
        sample = take_sample(batches)
        advance(0)
        learned.fit(sample)
        del sample
        # Counting may run ahead since the phrases stay those of the sample: `learn` is given no texts.
        for counts in overlapped(learned.count, batches):
            advance(0)
            learned.learn(counts)
    learned.flush()
    return Fitted(learned, shuffle.documents, source.documents - shuffle.documents, shuffle.conflicts, source.rejected)
