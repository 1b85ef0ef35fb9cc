"""Tags documents with a model that stays as it is."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import full_texts
from topicstream.jobs.pipeline import overlapped
from topicstream.jobs.tables import write_tables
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
    tagged: Iterator[pa.Table] = map(work, tables) if live else overlapped(work, tables)
    write_tables(map(_flattened, tagged) if suffix == ".csv" else tagged, suffix, file)


def tag_documents(model: TopicModel, documents: pa.Table, *, explain: bool = False) -> pa.Table:
    """What `TopicModel.tag` says of each document, in columns, after those that tell which document it is."""
    texts = full_texts(documents)
    results = pa.array(model.tag(texts, explain=True), _EXPLAINED).flatten() if explain else _results(model, texts)
    known = documents.select(["id", "time", "title", "source", "thread"])
    return pa.table([*known.columns, *results], [*known.column_names, "topics", "coverage", "reason"])


def _results(model: TopicModel, texts: pa.Array) -> list[pa.Array]:
    tags = model.tag_counts(model.count(texts))
    ids, weights = tags.topics.flatten().flatten()
    names = model.labels
    labels = pa.array(names.values(), pa.string()).take(pc.index_in(ids, pa.array(names.keys(), pa.int32())))
    topics = pa.StructArray.from_arrays([ids, labels, _rounded(weights.to_numpy())], list(_TOPIC))
    untagged = pc.equal(tags.topics.value_lengths(), 0)
    reasons = pa.array([result["reason"] for result in model.tag(texts.filter(untagged))], pa.string())
    return [
        pa.ListArray.from_arrays(tags.topics.offsets, topics),
        _rounded(tags.coverage),
        pc.replace_with_mask(pa.nulls(len(texts), pa.string()), untagged, reasons),
    ]


def _rounded(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.float64).round(6))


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
