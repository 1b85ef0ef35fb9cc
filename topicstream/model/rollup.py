"""A volume's topics from its passages', or a thread's from its posts'."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.model.tags import TOPICS, Tags, as_column, heaviest


def averaging(starts: np.ndarray, weights: np.ndarray) -> sp.csr_matrix:
    """The matrix that takes the weighted mean of each group of rows. Group g begins at row `starts[g]`."""
    offsets = np.r_[starts, len(weights)]
    totals = np.repeat(np.add.reduceat(weights.astype(np.float64), starts), np.diff(offsets))
    shares = np.divide(weights, totals, out=np.zeros(len(weights)), where=totals > 0)
    return sp.csr_matrix((shares, np.arange(len(weights)), offsets), (len(starts), len(weights)))


def roll_up(tags: Tags, starts: np.ndarray) -> Tags:
    """One row for each group of rows, as `averaging` has them. A group of one stays as it is.

    A row's topics weigh by its known words, and its misfit by its content words.
    """
    ids, weights = (column.to_numpy() for column in tags.topics.flatten().flatten())
    topic_ids, columns = np.unique(ids, return_inverse=True)
    offsets = np.r_[0, np.cumsum(tags.topics.value_lengths().fill_null(0).to_numpy())]
    by_row = sp.csr_matrix((weights, columns, offsets), (len(tags), len(topic_ids)))
    several = np.diff(np.r_[starts, len(tags)]) > 1
    rolled = as_column(heaviest((averaging(starts, tags.known)[several] @ by_row).toarray(), topic_ids))
    rows = np.where(several, len(tags) + np.cumsum(several) - 1, starts)
    return Tags(
        pa.concat_arrays([tags.topics.cast(TOPICS), rolled]).take(rows),
        np.add.reduceat(tags.content, starts).astype(np.int32),
        np.add.reduceat(tags.known, starts).astype(np.int32),
        (averaging(starts, tags.content) @ tags.misfit).astype(np.float32),
    )
