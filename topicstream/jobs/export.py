"""A model, and documents tagged by it, in the forms that other tools read."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import numpy as np
import orjson
import pyarrow as pa

from topicstream.document import full_texts, opens_document
from topicstream.errors import InputError
from topicstream.files.reading import whole_volumes
from topicstream.files.tables import as_plain_text, write_tables
from topicstream.jobs.corpus import sample_of
from topicstream.jobs.measures import SMOOTHING, word_probabilities
from topicstream.jobs.tag import write_tags
from topicstream.model.rollup import averaging
from topicstream.model.topic_model import TopicModel

Documents = Iterable[pa.Table] | None

KEY_WORDS = 20  # MALLET's default
TABLE_WORDS = 100
PYLDAVIS_DOCUMENTS = 20_000
_BLOCK_CELLS = 2**22  # documents times topics, at a time


def export(model: TopicModel, tables: Documents, form: str, folder: Path) -> None:
    """Writes the files of one of FORMATS into `folder`. With no documents, those that need them are left out."""
    if form not in FORMATS:
        raise InputError(f"there is no export format {form!r}; choose from {', '.join(FORMATS)}")
    if not model.ready:
        raise InputError("the model has learned nothing yet, so there is nothing to export")
    FORMATS[form](model, tables, folder)


def _gensim(model: TopicModel, tables: Documents, folder: Path) -> None:
    from gensim.corpora import Dictionary
    from gensim.models import LdaModel

    if tables is not None:
        raise InputError("a gensim model holds no documents; leave the paths out")
    dictionary = Dictionary()
    dictionary.token2id = {word: number for number, word in enumerate(model.words_)}
    counts = model.components_
    lda = LdaModel(id2word=dictionary, num_topics=len(counts), alpha=model.prior_, eta=SMOOTHING, random_state=0)
    lda.state.sstats[:] = counts
    lda.sync_state()
    for part in (dictionary, lda, lda.state):
        part.lifecycle_events = None  # they hold the time of day, so no two exports would be alike
    lda.save(str(folder / "model.lda"))
    dictionary.save(str(folder / "model.dictionary"))


def _pyldavis(model: TopicModel, tables: Documents, folder: Path) -> None:
    """The arguments of `pyLDAvis.prepare`. It uses documents only for the topics' sizes."""
    counts = model.components_
    if tables is None:  # one row stands for all that was learned
        sizes = counts.sum(axis=1, dtype=np.float64)
        mixes, lengths = sizes[None] / sizes.sum(), np.array([round(sizes.sum())])
    else:
        texts = sample_of(tables, model.settings.seed)[:PYLDAVIS_DOCUMENTS]
        lengths = np.asarray(model.matrix(model.count(texts)).sum(axis=1), np.int64).ravel()
        if not lengths.any():
            raise InputError("the model knows none of these documents' words; check the input and its language")
        mixes, lengths = model.transform(texts)[lengths > 0], lengths[lengths > 0]
    arguments = {
        "topic_term_dists": np.ascontiguousarray(word_probabilities(counts)),
        "doc_topic_dists": np.ascontiguousarray(mixes),
        "doc_lengths": lengths,
        "vocab": model.words_,
        "term_frequency": counts.sum(axis=0) + SMOOTHING,
        "sort_topics": False,
        "start_index": 0,
    }
    (folder / "pyldavis.json").write_bytes(orjson.dumps(arguments, option=orjson.OPT_SERIALIZE_NUMPY))


def _mallet(model: TopicModel, tables: Documents, folder: Path) -> None:
    """As MALLET 2.0.8 writes them: no header, and topics numbered by their column."""
    words = {topic.id: [word.word.replace(" ", "_") for word in topic.words] for topic in model.topics(KEY_WORDS)}
    with (folder / "topic-keys.txt").open("w", encoding="utf-8", newline="") as file:
        for number, (topic, prior) in enumerate(zip(model.topic_ids_.tolist(), model.prior_.tolist(), strict=True)):
            alpha = np.format_float_positional(prior, 5, unique=False, trim="-")
            file.write(f"{number}\t{alpha}\t{''.join(word + ' ' for word in words[topic])}\n")
    if tables is None:
        return
    with (folder / "doc-topics.txt").open("wb") as file:
        for number, (name, mix) in enumerate(_mixes(model, tables)):
            weights = orjson.dumps(mix, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b",", b"\t")
            file.write(b"%d\t%s\t%s\n" % (number, re.sub(r'[\s"]', lambda gap: quote(gap[0]), name).encode(), weights))


def _mixes(model: TopicModel, tables: Iterable[pa.Table]) -> Iterator[tuple[str, np.ndarray]]:
    step = max(1, _BLOCK_CELLS // len(model.topic_ids_))
    for table in whole_volumes(tables):
        opens = np.flatnonzero(opens_document(table).to_numpy(zero_copy_only=False))
        for start, stop in pairwise([*opens[::step], len(table)]):
            texts, starts = full_texts(table[start:stop]), opens[(opens >= start) & (opens < stop)]
            mixes = model.transform(texts)
            if len(starts) < len(texts):
                mixes = averaging(starts - start, model.tag_counts(model.count(texts)).known) @ mixes
            ids = as_plain_text(table["id"].take(starts)).to_pylist()
            yield from zip(ids, np.ascontiguousarray(mixes, np.float32), strict=True)


def _tables(suffix: str, model: TopicModel, tables: Documents, folder: Path) -> None:
    topics = model.topics(TABLE_WORDS)
    listed = {
        "topics": [
            {"topic": topic.id, "label": topic.label, "share": topic.share}
            | {"words": ", ".join(word.word for word in topic.words[:KEY_WORDS])}
            for topic in topics
        ],
        "topic-words": [
            {"topic": topic.id, "rank": rank, "word": word.word, "weight": word.weight}
            for topic in topics
            for rank, word in enumerate(topic.words, 1)
        ],
    }
    for name, rows in listed.items():
        with (folder / f"{name}{suffix}").open("wb") as file:
            write_tables([pa.Table.from_pylist(rows)], suffix, file)
    if tables is not None:
        with (folder / f"documents{suffix}").open("wb") as file:
            write_tags(model, tables, suffix, file)


FORMATS: dict[str, Callable[[TopicModel, Documents, Path], None]] = {
    "gensim": _gensim,
    "pyldavis": _pyldavis,
    "mallet": _mallet,
    "csv": partial(_tables, ".csv"),
    "parquet": partial(_tables, ".parquet"),
}
