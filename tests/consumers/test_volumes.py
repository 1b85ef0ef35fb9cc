import random

import pyarrow as pa
import pytest

from tests.support.forum import SUBJECTS, posts
from tests.support.streams import READING, consuming, live_rows, send
from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.readers.paths import read_batches
from topicstream.store.parcel import pack, pack_deletions
from topicstream.store.stream import open_stream
from topicstream.store.tables import replacing
from topicstream.store.trends import Scope, trend


@pytest.fixture
def book(tmp_path):
    def make(subject, words, updated=None):
        rng = random.Random(words)
        lines = (" ".join(rng.choices(SUBJECTS[subject].split(), k=10)) for _ in range(words // 10))
        (tmp_path / "book.txt").write_text("\n".join(lines))
        parcel = pa.concat_tables(map(pack, read_batches([tmp_path / "book.txt"], READING)))
        assert len(parcel) > 10
        return replacing(parcel, updated=pa.array([updated] * len(parcel), pa.int64()).cast(TIME))

    return make


def passages(stream):
    return [row for row in live_rows(stream, "id", "passage", "text", "words") if row["passage"] is not None]


def documents_in_trends(stream):
    return sum(
        stream.query(lambda snapshot: trend(snapshot, Scope(interval=Interval.parse("1y"))))["documents"].to_pylist()
    )


def test_a_volume_is_one_document_through_repeats_conflicts_edits_and_deletion(on_either_log, book):
    first, longer, shorter = book("chess", 40_000), book("baking", 60_000), book("sailing", 30_000, updated=1)
    id = first["id"][0].as_py()
    with open_stream(on_either_log) as stream, consuming(stream) as settle:

        def after(*parcels):
            for parcel in parcels:
                stream.log.append(parcel, patience=10)
            head = settle()
            assert documents_in_trends(stream) == pytest.approx(head.documents, abs=1e-3)
            return head.documents, head.duplicates, head.rejected, head.replaced, len(passages(stream))

        send(stream, [*posts(49), {"id": f"{id}#1", "text": "a post that only looks like a passage"}])
        assert after(first[:5], first[5:]) == (51, 0, 0, 0, len(first))
        assert all(row["text"] is None and row["words"] == sorted(row["words"]) for row in passages(stream))
        assert after(first, longer) == (51, 1, 1, 0, len(first))
        assert after(shorter[:1], shorter[1:], first) == (51, 2, 1, 1, len(shorter))
        assert {word for row in passages(stream) for word in row["words"]} == set(SUBJECTS["sailing"].split())
        assert after(pack_deletions([id]), shorter) == (50, 3, 1, 1, 0)
