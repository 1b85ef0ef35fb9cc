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
    }
)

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
    """What the model reads of each document: its title, a blank line and its text."""
    joined = pc.binary_join_element_wise(documents["title"], documents["text"], "\n\n", null_handling="replace")
    return joined.combine_chunks()
