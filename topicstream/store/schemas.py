"""The columns of the journal and of the archive's files."""

import pyarrow as pa

from topicstream.document import DOCUMENTS, REJECTED
from topicstream.model.tags import TOPICS

_POSITION = pa.field("position", pa.int64())  # the row's number in the stream, never reused
KEPT_FIELDS = ("id", "time", "updated", "title", "text", "source", "thread", "url", "entities", "metadata")
PASSAGE_FIELDS = ("passage", "passages", "share", "language")

_DOCUMENT = [
    *(DOCUMENTS.field(name) for name in KEPT_FIELDS),
    pa.field("words", pa.list_(pa.dictionary(pa.int32(), pa.string()))),  # plain strings in Parquet
    pa.field("counts", pa.list_(pa.int32())),
    *(DOCUMENTS.field(name) for name in PASSAGE_FIELDS),
    DOCUMENTS.field("content_hash"),
    pa.field("earlier_hashes", pa.list_(pa.int64())),  # of the versions that this one replaced
]
_TAGS = [
    pa.field("topics", TOPICS),
    pa.field("mentions", pa.list_(pa.string())),
    pa.field("content_words", pa.int32()),
    pa.field("known_words", pa.int32()),
    pa.field("misfit", pa.float32()),
    pa.field("model_version", pa.int64()),
]

JOURNAL = pa.schema([*_DOCUMENT, *_TAGS, ("learned", pa.bool_())])

# A segment's documents and tags files have the same rows in the same order.
DOCUMENTS_FILE = pa.schema([_POSITION, *_DOCUMENT])
TAGS_FILE = pa.schema([_POSITION, DOCUMENTS.field("id"), *_TAGS])

# Records that are no rows. Each kind is numbered from 0 by the counter of its name, and has a folder of that name.
LEDGERS = {
    "rejected": pa.schema([*REJECTED, ("number", pa.int64())]),
    "deleted": pa.schema(
        {
            "id": pa.string(),
            "content_hash": pa.int64(),  # of what it deleted
            "address": pa.string(),  # in the search index, as JSON; null if there was no such sink or no such post
            "number": pa.int64(),
        }
    ),
}
