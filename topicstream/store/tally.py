"""Tagged rows to trend counts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.store.schemas import COUNTS_FILE

ALL_TOPICS = -1  # the rows with this topic count whole documents
TALLIED_COLUMNS = ["time", "source", "topics"]


def buckets_of(times: pa.ChunkedArray, interval: Interval) -> pa.Array:
    """Null where a document is undated."""
    return pa.array(interval.floor(times.to_numpy()), TIME, from_pandas=True)


def tally(rows: pa.Table, bucket: Interval) -> pa.Table:
    """A document adds its weight in each topic to that topic's count."""
    topics = rows["topics"].combine_chunks()
    tags = topics.flatten()
    owners = np.concatenate([np.arange(len(rows)), pc.list_parent_indices(topics).to_numpy()])
    cells = {
        "topic": np.concatenate([np.full(len(rows), ALL_TOPICS, np.int32), tags.field("id").to_numpy()]),
        "bucket": buckets_of(rows["time"], bucket).take(owners),
        "source": rows["source"].combine_chunks().dictionary_encode().take(owners),
        "count": np.concatenate([np.ones(len(rows)), tags.field("weight").to_numpy()]),
    }
    sums = pa.table(cells).group_by(["topic", "bucket", "source"], use_threads=False).aggregate([("count", "sum")])
    return sums.rename_columns({"count_sum": "count"}).cast(COUNTS_FILE)
