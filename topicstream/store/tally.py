"""Tagged rows to trend counts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.store.schemas import COUNTS_FILE

ALL_TOPICS = -1  # the rows with this topic count whole documents; those with a null entity count them all
TALLIED_COLUMNS = ["time", "source", "topics", "mentions", "share", "content_words"]


def buckets_of(times: pa.ChunkedArray, interval: Interval) -> pa.Array:
    """Null where a document is undated."""
    return pa.array(interval.floor(times.to_numpy()), TIME, from_pandas=True)


def tally(rows: pa.Table, bucket: Interval) -> pa.Table:
    """A document adds its weight in each topic to that topic's count, alone and with each entity that it mentions.

    A passage adds only its share of its volume.
    """
    mentions = rows["mentions"].combine_chunks()
    # Each row once, and once more for each entity.
    copies = np.concatenate([np.arange(len(rows)), pc.list_parent_indices(mentions).to_numpy()])
    entities = pa.concat_arrays([pa.nulls(len(rows), pa.string()), mentions.flatten()]).dictionary_encode()
    topics = rows["topics"].combine_chunks().take(copies)
    tags = topics.flatten()
    # Each copy once, and once more for each topic.
    cells = np.concatenate([np.arange(len(copies)), pc.list_parent_indices(topics).to_numpy()])
    owners, weights = copies[cells], np.concatenate([np.ones(len(copies)), tags.field("weight").to_numpy()])
    keys = {
        "topic": np.concatenate([np.full(len(copies), ALL_TOPICS, np.int32), tags.field("id").to_numpy()]),
        "entity": entities.take(cells),
        "bucket": buckets_of(rows["time"], bucket).take(owners),
        "source": rows["source"].combine_chunks().dictionary_encode().take(owners),
    }
    amounts = {
        "count": weights * rows["share"].fill_null(1).to_numpy()[owners],
        "words": weights * rows["content_words"].to_numpy()[owners],
    }
    return summed(pa.table(keys | amounts), list(keys)).select(COUNTS_FILE.names).cast(COUNTS_FILE)


def summed(table: pa.Table, keys: list[str]) -> pa.Table:
    """One row for each combination of the keys, with the sums of the other columns."""
    amounts = [name for name in table.column_names if name not in keys]
    sums = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in amounts])
    return sums.rename_columns({f"{name}_sum": name for name in amounts})
