"""Labelled texts to learn from: a table of ids, folders named for their labels, or documents that have a label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicstream.analysis.corpus import as_matrix
from topicstream.analysis.subset.conditions import Field
from topicstream.analysis.subset.named import LABEL_COLUMNS, Named, Roll, read_labels
from topicstream.analysis.subset.parts import Part, read_parts
from topicstream.errors import InputError
from topicstream.files.pipeline import overlapped
from topicstream.files.reading import Reading
from topicstream.readers.paths import is_pipe, list_files
from topicstream.text.counts import WordCounts
from topicstream.text.languages import Language
from topicstream.text.strings import word_keys

Labeller = Callable[[Part], list[str]]  # "" for a document that has no label


@dataclass(frozen=True)
class Examples:
    """In the order of their ids, and with their content words in alphabetical order, however they were read."""

    ids: list[str]
    labels: np.ndarray
    words: pa.StringArray
    counts: sp.csr_matrix
    missing: list[Named]  # labelled, but not among the documents


def read_examples(path: Path, corpus: Reading, label_field: str | None, language: str) -> Examples:
    """A table of ids has `corpus` read once for them."""
    content, named = Language(language), read_labels(path, label_field, corpus.settings.encoding)
    roll = Roll(named or ())
    if named is None:
        source, labeller = Reading([path], corpus.settings, None, corpus.on_rejected), _own_labels(label_field)
    elif any(map(is_pipe, list_files(corpus.paths))):
        raise InputError(f"the ids in {path} need the input read twice, which a pipe cannot be; save it as a file")
    else:
        labels = [*(each.label for each in named), ""]
        source, labeller = (
            Reading(corpus.paths, corpus.settings),
            lambda part: [labels[n] for n in roll.find(part.documents)],
        )
    found = list(overlapped(lambda pair: (pair[1], pair[0].counts()), _labelled(source, labeller)))
    if not found:
        wanted = f"the field {label_field or 'label'}, or lies in a folder named for its label"
        raise InputError(
            f"no document in {path} has {wanted}; --label-field names another field"
            if named is None
            else f"none of the labelled ids in {path} is in the input; `topicstream inspect` shows the ids there"
        )
    table, counts = pa.concat_tables(table for table, _ in found), WordCounts.concat([counts for _, counts in found])
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy()
    keys = word_keys(table["id"].combine_chunks()) ^ table["content_hash"].to_numpy()
    rows = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    columns = pc.sort_indices(counts.words).to_numpy()
    columns = columns[content.content_words(counts.words, word_keys(counts.words))[columns]]
    return Examples(
        table["id"].take(rows).to_pylist(),
        table["label"].take(rows).to_numpy(),
        counts.words.take(columns),
        as_matrix(counts)[rows][:, columns].sorted_indices(),
        roll.missing(),
    )


def _labelled(source: Reading, labeller: Labeller) -> Iterator[tuple[Part, pa.Table]]:
    for part in read_parts(source, passages=True):
        labels = np.array(labeller(part), object)
        if len(part := part.only(labels != "")):
            known = part.documents.select(["id", "content_hash"])
            yield part, known.append_column("label", pa.array(labels[labels != ""], pa.string()))


def _own_labels(label_field: str | None) -> Labeller:
    # Of the other usual names for a column of labels, a forum's posts have several for ends of their own.
    field = Field(label_field or LABEL_COLUMNS[0])

    def labels(part: Part) -> list[str]:
        folders = [
            "" if label_field or "/" not in place.name else place.name.partition("/")[0] for place in part.places
        ]
        stated = field.values(part.documents)
        return [(each[0] if each else folder).strip().casefold() for each, folder in zip(stated, folders, strict=True)]

    return labels
