"""`similar`, from its arguments to its result."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.similar.collection import Collection
from topicstream.analysis.similar.profiles import stemming
from topicstream.analysis.similar.question import MAX_WORDS, Filters, Question, Weighting, parse_conditions
from topicstream.analysis.similar.ranking import Match
from topicstream.analysis.where import AnyWhere, as_choices
from topicstream.document import TIME, full_texts
from topicstream.errors import InputError, TopicstreamError
from topicstream.files.outputs import writing
from topicstream.files.reading import Reading
from topicstream.files.stored import load_model
from topicstream.files.tables import table_suffix, write_tables
from topicstream.model.topic_model import TopicModel
from topicstream.readers.data_folder import archive_of
from topicstream.readers.paths import AnyPath, RejectedRecordWarning, describe_rejected
from topicstream.readers.times import parse_time
from topicstream.settings import ModelSettings, ReadSettings

_LEARNED_TEXTS = 200_000
_MATCHES = pa.schema(
    {"id": pa.string(), "score": pa.float64(), "words": pa.list_(pa.string()), "title": pa.string(), "time": TIME}
)


def similar(
    paths: AnyPath | Iterable[AnyPath],
    *,
    document: str | None = None,
    title: str | None = None,
    text: str | None = None,
    other: str | None = None,
    by: str = "words",
    limit: int = 10,
    words: int | None = None,
    language: str | None = None,
    stem: bool = True,
    weights: str = "standard",
    min_df: int = 1,
    max_df: float = 1.0,
    where: AnyWhere | None = None,
    since: str | int | date | None = None,
    until: str | int | date | None = None,
    min_words: int | None = None,
    max_words: int | None = None,
    model: TopicModel | AnyPath | None = None,
    redis: str | None = None,
    out: AnyPath | None = None,
    on_progress: Callable[[int], None] | None = None,
    on_rejected: Callable[[pa.Table], None] | None = None,
    **reading: Any,
) -> Any:
    """The documents of files or a data folder that are most like a `document`, one with a `title`, or a `text`.

    It returns a list of matches, best first, each with its `id`, `score`, shared `words`, `title` and `time`. With
    `other`, the list holds that one document. With no query it finds every document's matches, and returns them as an
    Arrow table or, if they go to the file `out`, returns None. docs/similar.md describes the options.
    It also takes those of `read`.
    """
    files = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    asked = {"document": document, "title": title, "text": text, "other": other}
    query = {name: str(value).encode(errors="replace").decode() for name, value in asked.items() if value is not None}
    if len(query.keys() - {"other"}) != bool(query):
        raise InputError("Give one document, title or text to find the matches of.")
    question = Question(
        by=by,
        limit=limit,
        words=words if words is not None else MAX_WORDS if other is not None else 10 if query else 5,
        weighting=Weighting(scheme=weights, min_df=min_df, max_df=max_df),
        filters=Filters(
            where=_choices(where or {}),
            since=None if since is None else parse_time(since),
            until=None if until is None else parse_time(until),
            min_words=min_words,
            max_words=max_words,
        ),
    )
    suffix = table_suffix(Path(out)) if out else ""
    inputs = [*files, Path(model)] if isinstance(model, str | os.PathLike) else files
    tagger = _given_model(model, files, redis, needed=by == "topics" or language is None)
    language = language or (tagger.settings.language if tagger else ModelSettings.language)
    source = Reading(files, ReadSettings(**reading), on_progress, on_rejected or _warn)
    recorded = {"reading": source.settings, "language": language, "stem": stem, "query": query, "question": question}
    with writing(Path(out), "similar", inputs, recorded, seed=0) if out else nullcontext() as draft:
        analyser = stemming(language, stem)
        tables: Iterable[pa.Table] = source
        if by == "topics" and not tagger:
            tagger = _learn(tables := list(source), language)
        collection = Collection.load(tables, analyser, tagger if by == "topics" else None)
        matches = _matches(collection, question, **query) if query else None
        results = collection.all_matches(question) if matches is None else [pa.Table.from_pylist(matches, _MATCHES)]
        if not draft:
            return pa.concat_tables(results) if matches is None else matches
        with draft.open("wb") as file:
            write_tables(_for_spreadsheets(results) if suffix == ".csv" else results, suffix, file)
        return matches


def _choices(where: AnyWhere) -> Mapping[str, Sequence[object]]:
    if isinstance(where, Mapping):
        return as_choices(where)
    return parse_conditions([where] if isinstance(where, str) else where)


def _matches(collection: Collection, question: Question, other: str | None = None, **query: str) -> list[Match]:
    if "text" in query:
        return collection.like_text(query["text"], question, other)
    id = query["document"] if "document" in query else collection.id_of(query["title"])
    return collection.like_document(id, question, other)


def _given_model(
    model: TopicModel | AnyPath | None, files: list[Path], redis: str | None, *, needed: bool
) -> TopicModel | None:
    """The one that was named, or else a data folder's own, which also knows the stream's language."""
    if model is not None:
        return model if isinstance(model, TopicModel) else load_model(Path(model), redis)
    if not (needed and (folder := next(filter(archive_of, files), None))):
        return None
    try:
        return load_model(folder, redis)
    except TopicstreamError as error:
        raise InputError(f"{error} A search by words needs no model if you give its --language.") from None


def _learn(tables: list[pa.Table], language: str) -> TopicModel:
    """From a sample in the order of the contents' hashes, which the order of the files does not change."""
    documents = pa.concat_tables(tables)
    order = pc.sort_indices(documents, [("content_hash", "ascending"), ("id", "ascending")])
    return TopicModel(language=language).fit(full_texts(documents.take(order[:_LEARNED_TEXTS])))


def _for_spreadsheets(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for table in tables:
        yield table.set_column(table.column_names.index("words"), "words", pc.binary_join(table["words"], ", "))


def _warn(rejected: pa.Table) -> None:
    for row in rejected.to_pylist():
        warnings.warn(describe_rejected(row), RejectedRecordWarning, stacklevel=2)
