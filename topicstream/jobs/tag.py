"""Tags documents with a model that stays as it is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import full_texts, has_passages, opens_document
from topicstream.files.pipeline import overlapped
from topicstream.files.reading import whole_volumes
from topicstream.files.tables import write_tables
from topicstream.model.rollup import roll_up
from topicstream.model.tag_results import DIGITS, EXPLAINING_WORDS, rounded
from topicstream.model.tags import Tags
from topicstream.model.topic_model import TopicModel

_TOPIC = {"id": pa.int32(), "label": pa.string(), "weight": pa.float64()}
_WORDS = pa.list_(pa.struct({"word": pa.string(), "weight": pa.float64()}))
_EXPLAINED = pa.struct(
    {"topics": pa.list_(pa.struct(_TOPIC | {"words": _WORDS})), "coverage": pa.float64(), "reason": pa.string()}
)


def write_tags(
    model: TopicModel,
    tables: Iterable[pa.Table],
    suffix: str,
    file: BinaryIO,
    *,
    explain: bool = False,
    live: bool = False,
) -> None:
    """Writes a row for each document. With `live`, no batch waits for the next one to be read."""
    work = partial(tag_documents, model, explain=explain)
    tables = whole_volumes(tables)
    tagged: Iterator[pa.Table] = map(work, tables) if live else overlapped(work, tables)
    write_tables(map(_flattened, tagged) if suffix == ".csv" else tagged, suffix, file)


def tag_documents(model: TopicModel, documents: pa.Table, *, explain: bool = False) -> pa.Table:
    """What `TopicModel.tag` says of each document, in columns, after those that tell which document it is.

    A volume, all of whose passages must be there, is tagged by passage and gets one row.
    """
    texts, known = full_texts(documents), documents.select(["id", "time", "title", "source", "thread"])
    if has_passages(documents):
        opens = opens_document(documents)
        starts = np.flatnonzero(opens.to_numpy(zero_copy_only=False))
        by_passage = model.tag_counts(model.count(texts))
        tags = roll_up(by_passage, starts)
        results, known = _results(model, tags, texts.filter(opens)), known.filter(opens)
        if explain:
            results[0] = _explained(results[0], model.tag(texts, explain=True), by_passage.known, starts)
    elif explain:
        results = pa.array(model.tag(texts, explain=True), _EXPLAINED).flatten()
    else:
        results = _results(model, model.tag_counts(model.count(texts)), texts)
    return pa.table([*known.columns, *results], [*known.column_names, "topics", "coverage", "reason"])


def _explained(topics: pa.Array, passages: list[dict[str, Any]], known: np.ndarray, starts: np.ndarray) -> pa.Array:
    """Gives each rolled-up tag the words that weigh most in its passages' tags."""
    documents = topics.to_pylist()
    for tags, rows in zip(documents, np.split(np.arange(len(passages)), starts[1:]), strict=True):
        for tag in tags:
            words: dict[str, float] = defaultdict(float)
            parts = [(row, part) for row in rows for part in passages[row]["topics"] if part["id"] == tag["id"]]
            total = sum(known[row] * part["weight"] for row, part in parts)
            for row, part in parts:
                for word in part["words"]:
                    words[word["word"]] += word["weight"] * known[row] * part["weight"] / total
            heaviest = sorted(words, key=words.__getitem__, reverse=True)[:EXPLAINING_WORDS]
            tag["words"] = [{"word": word, "weight": round(words[word], DIGITS)} for word in heaviest]
    return pa.array(documents, _EXPLAINED.field("topics").type)


def _results(model: TopicModel, tags: Tags, texts: pa.Array) -> list[pa.Array]:
    ids, weights = tags.topics.flatten().flatten()
    names = model.labels
    labels = pa.array(names.values(), pa.string()).take(pc.index_in(ids, pa.array(names.keys(), pa.int32())))
    topics = pa.StructArray.from_arrays([ids, labels, pa.array(rounded(weights.to_numpy()))], list(_TOPIC))
    untagged = pc.equal(tags.topics.value_lengths(), 0)
    reasons = pa.array([result["reason"] for result in model.tag(texts.filter(untagged))], pa.string())
    return [
        pa.ListArray.from_arrays(tags.topics.offsets, topics),
        pa.array(rounded(tags.coverage)),
        pc.replace_with_mask(pa.nulls(len(texts), pa.string()), untagged, reasons),
    ]


def _flattened(tagged: pa.Table) -> pa.Table:
    """For a spreadsheet: the heaviest topic in columns of its own, and all of them as in "3:0.75 12:0.25"."""
    topics = tagged["topics"].combine_chunks()
    tags, offsets = topics.flatten(), topics.offsets.to_numpy()
    heaviest = tags.take(pa.array(offsets[:-1], mask=np.diff(offsets) == 0))
    columns = dict(zip(("topic", "label", "weight", "words"), heaviest.flatten(), strict=False))
    if (words := columns.get("words")) is not None:
        words = words.fill_null([])
        columns["words"] = pc.binary_join(pa.ListArray.from_arrays(words.offsets, words.flatten().field("word")), ", ")
    pairs = pc.binary_join_element_wise(*(tags.field(name).cast(pa.string()) for name in ("id", "weight")), ":")
    columns["topics"] = pc.binary_join(pa.ListArray.from_arrays(topics.offsets, pairs), " ")
    columns |= {name: tagged[name] for name in ("coverage", "reason")}
    return pa.table({name: tagged[name] for name in tagged.column_names[:-3]} | columns)
