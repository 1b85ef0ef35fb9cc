"""Learns a model from files, in bounded memory and whatever their order."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from topicstream.files.pipeline import overlapped
from topicstream.jobs.corpus import Shuffle, take_sample, texts_of
from topicstream.jobs.json_lines import ParallelReading
from topicstream.model.quick_start import QuickStart
from topicstream.model.topic_model import TopicModel
from topicstream.settings import ModelSettings, ReadSettings
from topicstream.text.counting import SHARD_BYTES
from topicstream.text.counts import WordCounts
from topicstream.text.languages import function_words, language_codes

logger = logging.getLogger(__name__)

FOREIGN_SHARE = 0.08  # of the topics' top words
OUTWEIGHED = 0.1
"""A sample that is less of the corpus than this gets no Gibbs finish: the rest would leave nothing of it."""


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
    source, shuffle = ParallelReading(paths, reading, advance, on_rejected), Shuffle(model.seed)
    # BLAS's threads would spin on after each small product, on cores that the kernels need.
    with closing(shuffle.batches(source)) as batches, threadpool_limits(1, "blas"):
        sample, share = take_sample(batches)
        advance(0)
        if share < OUTWEIGHED:
            learned = QuickStart.from_settings(model)
        learned.fit(sample)
        del sample
        # Counting may run ahead since the phrases stay those of the sample: `learn` is given no texts.
        for counts in overlapped(partial(_count_on_one_core, learned), batches):
            advance(0)
            learned.learn(counts)
    learned.flush()
    _warn_of_another_language(learned)
    return Fitted(learned, shuffle.documents, source.documents - shuffle.documents, shuffle.conflicts, source.rejected)


def _warn_of_another_language(model: TopicModel) -> None:
    heads = [word.word for topic in model.topics() for word in topic.words]
    found = {code: sum(map(function_words(code).__contains__, heads)) for code in language_codes()}
    code = max(found, key=found.__getitem__)
    if model.settings.language != "none" and found[code] > max(5, FOREIGN_SHARE * len(heads)):
        logger.warning("The topics are full of function words. Give --language %s, or several as en,%s.", code, code)


def _count_on_one_core(model: TopicModel, batch: pa.Table) -> WordCounts:
    """Spread over the cores, it would hold up the learner's short steps, and then leave them idle between those."""
    texts = texts_of(batch)
    step = max(1, len(texts) * SHARD_BYTES * 7 // 8 // pc.sum(pc.binary_length(texts)).as_py())
    return WordCounts.concat([model.count(texts[first : first + step]) for first in range(0, len(texts), step)])
