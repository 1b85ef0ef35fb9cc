"""Documents as they travel: in batches of Arrow columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

MAX_RECORD_BYTES = 8 * 2**20
MAX_ID_BYTES = 1024

TIME = pa.timestamp("us", "UTC")

DOCUMENTS = pa.schema(
    {
        "id": pa.string(),
        "time": TIME,  # null: undated
        "updated": TIME,
        "title": pa.string(),
        "text": pa.string(),
        "source": pa.string(),
        "thread": pa.string(),
        "url": pa.string(),
        "entities": pa.list_(pa.string()),
        "metadata": pa.string(),  # the other fields, as a JSON object with sorted keys
        "counts_only": pa.bool_(),  # came as word counts, which `text` spells out in alphabetical order
        "content_hash": pa.uint64(),  # of every field as sent, but for `id` and `updated`
        "origin": pa.string(),  # a file, a request or a partition
        "line": pa.int64(),  # the line, index or offset there
        # A volume travels as passages, in order. Each has its fields and hash, but only the first its metadata.
        "passage": pa.int32(),  # from 0; null for a post, as are the next three
        "passages": pa.int32(),
        "share": pa.float32(),  # of the volume's words
        "language": pa.string(),  # ISO 639-1, if known
    }
)

PASSAGE_FIELDS = ("passage", "passages", "share", "language")

REJECTED = pa.schema(
    {
        "origin": pa.string(),
        "line": pa.int64(),
        "id": pa.string(),
        "reason": pa.string(),
        "record": pa.string(),  # its first EXCERPT_LENGTH characters
    }
)
EXCERPT_LENGTH = 2000


@dataclass(frozen=True)
class Batch:
    """What some records turned out to be: each is a row of one of the two tables."""

    documents: pa.Table = field(default_factory=DOCUMENTS.empty_table)
    rejected: pa.Table = field(default_factory=REJECTED.empty_table)

    def __len__(self) -> int:
        return len(self.documents) + len(self.rejected)

    @classmethod
    def concat(cls, batches: Sequence["Batch"]) -> "Batch":
        if not batches:
            return cls()
        return cls(pa.concat_tables(b.documents for b in batches), pa.concat_tables(b.rejected for b in batches))


def full_texts(documents: pa.Table) -> pa.Array:
    """What the model reads of each document: its title, a blank line and its text. Of a passage, only its words."""
    titles = documents["title"]
    if has_passages(documents):
        titles = pc.if_else(documents["passage"].is_null(), titles, None)
    return pc.binary_join_element_wise(titles, documents["text"], "\n\n", null_handling="replace").combine_chunks()


def has_passages(documents: pa.Table) -> bool:
    return "passage" in documents.column_names and documents["passage"].null_count < len(documents)


def passage_ids(id: str, passages: int) -> list[str]:
    """
    >>> passage_ids("hvd.hn6ltf", 3)
    ['hvd.hn6ltf', 'hvd.hn6ltf#1', 'hvd.hn6ltf#2']
    """
    return [f"{id}#{passage}" if passage else id for passage in range(passages)]


def opens_document(documents: pa.Table) -> pa.Array:
    """Which rows are a post, or a volume's first passage."""
    return pc.equal(documents["passage"].fill_null(0), 0).combine_chunks()


def count_documents(documents: pa.Table) -> int:
    """A volume counts once, in the table that has its first passage."""
    return int(opens_document(documents).true_count) if has_passages(documents) else len(documents)


def volume_ids(documents: pa.Table) -> pa.Array:
    """The id of each row's volume, or a post's own. It needs the columns `id` and `passage`."""
    ids = documents["id"].combine_chunks()
    if not has_passages(documents):
        return ids
    return pc.if_else(opens_document(documents), ids, pc.replace_substring_regex(ids, r"#[0-9]+$", ""))
