"""Writes a model with MALLET's topics, and the word counts of the documents that it learned from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np

from topicstream.errors import InputError
from topicstream.files.outputs import writing
from topicstream.files.tables import write_json_lines
from topicstream.jobs.mallet.naming import Naming
from topicstream.jobs.mallet.state import Tokens, read_state
from topicstream.jobs.mallet.tally import Tally
from topicstream.model.topic_model import TopicModel
from topicstream.readers.paths import AnyPath, check_settings
from topicstream.settings import ReadSettings

MODEL_FILE, DOCUMENTS_FILE = "mallet.model", "documents.jsonl"


@dataclass(frozen=True)
class Imported:
    model: str
    documents_file: str
    topics: int
    words: int
    documents: int
    described: int  # the documents that the metadata has a row for
    coverage: float  # the share of MALLET's tokens that are words to topicstream too, and so count in tagging


def import_mallet(
    state: AnyPath,
    *,
    out: AnyPath,
    doc_topics: AnyPath | None = None,
    metadata: AnyPath | None = None,
    on_progress: Callable[[int], None] = lambda _: None,
    **options: Any,
) -> Imported:
    """Writes MODEL_FILE and DOCUMENTS_FILE into the folder `out`. The options are `read`'s.

    `doc_topics` is MALLET's file of that name, for the documents' names. `metadata` is a table of their fields.
    """
    check_settings(reading := ReadSettings(**options))
    names, table = (Path(path) if path else None for path in (doc_topics, metadata))
    inputs, folder = [path for path in (Path(state), names, table) if path], Path(out)
    for path in inputs:
        if not path.is_file():
            raise InputError(f"{path} is not a file; check the path")
    with (
        writing(folder / MODEL_FILE, "import-mallet", inputs, {"reading": reading}, seed=0) as draft,
        inputs[0].open("rb") as file,
        draft.with_name(DOCUMENTS_FILE).open("wb") as documents,
    ):
        naming, (prior, blocks) = Naming(names, table, reading), read_state(file, reading.encoding)
        tally = Tally(len(prior))
        for document in tally.add(_reporting(blocks, file, on_progress)):
            write_json_lines([naming.record(document)], documents)
        if not tally.documents:
            raise InputError(f"{state} has no tokens; train MALLET on documents imported with --keep-sequence")
        if table and not naming.described:
            raise InputError(
                f"no row of {table} names a document. If MALLET read them with import-file, the state has only their "
                "numbers, from 0: give --doc-topics too"
            )
        counts = tally.counts
        model = TopicModel.from_counts(tally.words, counts, prior, tally.documents)
        model.save(draft)
    coverage = np.average(model.matrix(model.count(tally.words)).diagonal() > 0, weights=counts.sum(axis=1))
    paths = str(folder / MODEL_FILE), str(folder / DOCUMENTS_FILE)
    return Imported(*paths, len(prior), len(counts), tally.documents, naming.described, round(float(coverage), 6))


def _reporting(blocks: Iterable[Tokens], file: BufferedReader, on_progress: Callable[[int], None]) -> Iterator[Tokens]:
    reported = 0
    for tokens in blocks:
        on_progress(file.tell() - reported)
        reported = file.tell()
        yield tokens
