"""`subset`: reads a corpus once, and writes the workset of the documents that it chooses."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from topicstream.analysis.subset.classifier import Classifier
from topicstream.analysis.subset.conditions import Where, dated, parse_conditions
from topicstream.analysis.subset.examples import read_examples
from topicstream.analysis.subset.frequencies import KeywordCounter
from topicstream.analysis.subset.keyword_lists import as_keywords
from topicstream.analysis.subset.named import Named, Roll, read_ids
from topicstream.analysis.subset.parts import read_parts
from topicstream.analysis.subset.request import Request
from topicstream.analysis.subset.results import Selection
from topicstream.analysis.subset.score_table import column_names, write_scores
from topicstream.analysis.subset.scoring import Blaming, Condition, Judge, Judged, Membership
from topicstream.errors import InputError
from topicstream.files.outputs import writing
from topicstream.files.pipeline import overlapped
from topicstream.files.reading import Reading
from topicstream.files.tables import table_suffix
from topicstream.readers.paths import AnyPath, is_pipe, list_files
from topicstream.readers.subsets import write_subset
from topicstream.settings import ReadSettings

_NAMED_IN_A_NOTE = 10


def subset(
    paths: AnyPath | Iterable[AnyPath],
    *,
    redis: str | None = None,
    on_progress: Callable[[int], None] | None = None,
    on_rejected: Callable[[pa.Table], None] | None = None,
    **options: Any,
) -> Selection:
    """Chooses from files, worksets or a data folder. The options are those of the command, and those of `read`.

    subset("books", keywords="philosophy.txt", threshold=0.1, before=1900, out="philosophy.workset").ids
    """
    request = Request.taken_from(options)
    source = Reading(as_paths(paths), ReadSettings(**options), on_progress, on_rejected)
    suffix = table_suffix(request.table) if request.table else ""
    list_files([*source.paths, *request.inputs])  # a missing one is named before any work
    if request.out and any(is_pipe(path) and not path.is_dir() for path in source.paths):
        raise InputError("a workset points into files, and a pipe cannot be read again; save the input as a file")
    recorded = {"reading": source.settings, **request.recorded}
    with ExitStack() as stack:
        drafts = {
            name: stack.enter_context(
                writing(path, "subset", [*source.paths, *request.inputs], recorded, seed=request.seed)
            )
            for name, path in request.outputs.items()
        }
        run = _Run(request, source, redis)
        if "table" in drafts:
            with drafts["table"].open("wb") as file:
                write_scores(run.judged(), column_names(run.keyword_names, suffix), suffix, file)
        else:
            deque(run.judged(), 0)
        selection = run.selection()
        if request.out:
            groups = [(place, _each(ids)) for place, ids in run.membership.groups]
            with drafts["out"].open("wb") as file:
                write_subset(groups, request.out, file)
        if request.save_classifier and isinstance(run.scorer, Classifier):
            drafts["save_classifier"].write_bytes(run.scorer.encode())
    return selection


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not listed:
        raise InputError("there is nothing to read; give a file, a folder or a workset")
    return listed


class _Run:
    def __init__(self, request: Request, source: Reading, redis: str | None) -> None:
        self._request, self._source, encoding = request, source, source.settings.encoding
        self._conditions = _conditions(request, source, redis)
        self._notes: list[str] = []
        self._training = self._blaming = None
        self.membership = Membership()
        self.keyword_names: list[str] = []
        self.scorer: KeywordCounter | Classifier | None = None
        named = [Named(id, "--false-positive") for id in request.false_positive]
        named += read_ids(request.false_positives, encoding) if request.false_positives else []
        self._false_positives = Roll(named)
        if request.keywords:
            keywords = as_keywords(request.keywords, encoding)
            self.scorer, self.keyword_names = KeywordCounter(keywords), keywords.names
            self._blaming = Blaming(keywords, self._false_positives) if named else None
        elif request.classifier:
            self.scorer = Classifier.load(request.classifier)
        elif request.examples:
            from topicstream.analysis.subset.training import train  # scikit-learn takes a second to import

            examples = read_examples(request.examples, source, request.label_field, request.language)
            self._note("Labelled, but not in the input", [each.id for each in examples.missing])
            self.scorer, self._training = train(examples, request.label, request.method, request.seed)

    def judged(self) -> Iterator[Judged]:
        request = self._request
        parts = read_parts(
            self._source,
            passages=isinstance(self.scorer, Classifier) or bool(request.topic or request.entities),
            linked=bool(request.entity and not request.entities),
        )
        with closing(parts):  # after a refusal, the collector would close it in one of the reader's own threads
            for judged in filter(None, overlapped(Judge(self._conditions, self.scorer, request.threshold), parts)):
                self.membership.add(judged)
                if self._blaming:
                    self._blaming.add(judged)
                yield judged

    def selection(self) -> Selection:
        """Once every document is judged."""
        for condition in self._conditions:
            if isinstance(condition, Where) and not condition.field.seen:
                self._note("No document that was tested has the field (`inspect` shows them)", [condition.field.name])
        if isinstance(self.scorer, KeywordCounter):
            cause = "Not counted in a stream's word counts, which lack hyphens, numbers and books' function words"
            self._note(cause, sorted(self.scorer.uncounted, key=lambda name: (len(name), name)))
        if self._request.entity:
            from topicstream.analysis.subset.tags import Entities

            seen = set().union(*(each.seen for each in self._conditions if isinstance(each, Entities)))
            hint = "" if self._request.entities else " (to look in the texts of files, give --entities)"
            self._note(f"No document that was tested names{hint}", sorted(set(self._request.entity) - seen))
        self._note(
            "False positives that are not among the judged documents",
            [each.id for each in self._false_positives.missing()],
        )
        return Selection(
            members=self.membership.ids(),
            documents=self._source.documents,
            rejected=self._source.rejected,
            training=self._training,
            blame=self._blaming.worst() if self._blaming else [],
            notes=self._notes,
        )

    def _note(self, cause: str, names: Sequence[str]) -> None:
        if names:
            more = f" and {rest:,} more" if (rest := len(names) - _NAMED_IN_A_NOTE) > 0 else ""
            self._notes.append(f"{cause}: {', '.join(names[:_NAMED_IN_A_NOTE])}{more}")


def _conditions(request: Request, source: Reading, redis: str | None) -> list[Condition]:
    conditions: list[Condition] = []
    if request.since is not None or request.before is not None:
        conditions.append(dated(request.since, request.before, source.settings.date_order))
    conditions += parse_conditions(request.where)
    if request.entity or request.topic:
        from topicstream.analysis.subset.tags import Entities, Topics, model_for  # these bring the model and Redis

        if request.entity:
            conditions.append(Entities.named(request, source, redis))
        if request.topic:
            conditions.append(Topics(model_for(source.paths, request.model, redis), request.topic, request.min_weight))
    return conditions


def _each(chunks: list[pa.Array]) -> Iterator[str]:
    for chunk in chunks:
        yield from chunk.unique().to_pylist()
