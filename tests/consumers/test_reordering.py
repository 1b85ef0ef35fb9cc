import numpy as np
import pyarrow as pa

from topicstream.consumers.reordering import Reordering
from topicstream.document import TIME
from topicstream.store.journal import NO_BACKLOG, Contents, Entry


def add(reordering, batch, seconds, watermark):
    rows = pa.table({"time": pa.array(np.array(seconds) * 10**6, TIME), "second": seconds})
    entry = Entry.placed([batch, 100 * batch, 10 * batch, watermark, 0, 0], Contents(rows, {}, []))
    reordering.add(entry, 10 * batch - 10, np.ones(len(seconds), bool))


def released(reordering, everything=False):
    rows = reordering.release(everything=everything)
    return rows["second"].to_pylist() if rows else []


def test_rows_wait_for_the_partition_furthest_behind(monkeypatch):
    monkeypatch.setattr("topicstream.consumers.reordering.GRACE_SECONDS", 0)
    reordering = Reordering(["second"], most_bytes=1000)
    add(reordering, 1, [1, 4, 7], watermark=-NO_BACKLOG)
    assert released(reordering) == []
    add(reordering, 2, [2, 5, 8], watermark=4)
    assert released(reordering) == [1, 2, 4]
    assert (reordering.oldest(), reordering.positions().tolist()) == ((0, 0), [102, 201, 202])
    add(reordering, 3, [6], watermark=NO_BACKLOG)
    assert (released(reordering), reordering.oldest()) == ([5, 6, 7, 8], None)


def test_fresh_rows_wait_for_the_rest_of_their_batch(monkeypatch):
    monkeypatch.setattr("topicstream.consumers.reordering.GRACE_SECONDS", 1000)
    reordering = Reordering(["second"], most_bytes=1000)
    add(reordering, 1, [1, 3, 5], watermark=NO_BACKLOG)
    assert released(reordering) == [1]
    add(reordering, 2, [2, 4], watermark=NO_BACKLOG)
    assert released(reordering, everything=True) == [2, 3, 4, 5]


def test_no_row_holds_the_journal_for_long():
    reordering = Reordering(["second"], most_bytes=15)
    for batch in (1, 2, 3):
        add(reordering, batch, [batch], watermark=0)
    assert released(reordering) == [1]
