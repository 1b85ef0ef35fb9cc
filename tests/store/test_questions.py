from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.support.forum import posts
from tests.support.streams import consuming, live_rows, send
from topicstream.intervals import Interval
from topicstream.settings import ModelSettings
from topicstream.store.archive import Archive
from topicstream.store.journal import Entry
from topicstream.store.lookups import find_thread
from topicstream.store.manifest import Manifest
from topicstream.store.movers import movers
from topicstream.store.parts import parts_of
from topicstream.store.places import claim_places
from topicstream.store.ranking import DOUBT_WORDS, top_documents
from topicstream.store.schemas import JOURNAL
from topicstream.store.trends import Scope, totals, trend
from topicstream.store.word_trends import word_trends

DAYS = Scope(interval=Interval.parse("1d"))


@pytest.fixture
def snapshot(stream):
    """Three segments, under a model that stems."""
    with consuming(stream, model=ModelSettings(topics=4, stem=True)) as settle:
        for first in (0, 200, 400):
            send(stream, posts(200, first=first))
            settle()
    stream.refresh()
    return stream.query(lambda snapshot: snapshot)


def as_tail(snapshot, superseded):
    """The same stream with its last segment still in the journal, whose batch supersedes some rows."""
    *archived, last = snapshot.manifest.segments
    (rows,) = snapshot.archive.read(last, [name for name in JOURNAL.names if name != "learned"])
    tail = [
        Entry(0, first, rows[first:end], {}, np.array(superseded, np.int64), 0, 0)
        for first, end in ((0, 7), (7, 7), (7, None))
    ]
    return replace(snapshot, manifest=Manifest(segments=tuple(archived)), tail=tail)


def test_answers_are_those_of_the_live_rows_wherever_they_lie(stream, snapshot):
    rows, model = (
        live_rows(stream, "time", "title", "text", "source", "topics", "known_words"),
        stream.models.last.model,
    )
    topic = rows[0]["topics"][0]["id"]
    for row in rows:
        row["weight"] = sum(tag["weight"] for tag in row["topics"] if tag["id"] == topic)
    for gone in ([], list(range(0, 600, 7))):
        seen, live = as_tail(snapshot, gone) if gone else snapshot, [row for row in rows if row["position"] not in gone]
        days, sources, rooks = Counter(), Counter(), Counter()
        for row in live:
            days[row["time"].date()] += row["weight"]
            sources[row["source"]] += 1
            rooks[row["time"].date()] += f"{row['title']} {row['text']}".count("rook")
        assert trend(seen, DAYS, [topic])["count"].to_pylist() == pytest.approx(list(days.values()))
        assert totals(seen, DAYS, "source") == (sources, len(live))
        assert word_trends(seen, DAYS, model, ["Rooks"], None)["0"].to_pylist() == list(rooks.values())
        scores = [row["weight"] * row["known_words"] / (row["known_words"] + DOUBT_WORDS) for row in live]
        ranked = top_documents(seen, DAYS, [[topic]], 1000)
        assert [each.score for each in ranked] == pytest.approx(sorted(filter(None, scores))[::-1], abs=1e-5)
        assert not {each.position for each in ranked} & set(gone)


def test_each_file_is_read_once_and_only_the_newest_summaries_are_kept(snapshot, monkeypatch):
    reads, read = [], Archive.read
    monkeypatch.setattr(Archive, "read", lambda *given: reads.append(given[1:]) or read(*given))
    thread = posts(1)[0]["thread"]
    for _ in range(2):
        reads.clear()
        movers(snapshot, DAYS, {})
        trend(snapshot, replace(DAYS, since=datetime(2020, 1, 2, tzinfo=UTC), source="chess"), [1])
        assert find_thread(snapshot, thread, ["id"])["id"][0].as_py() == "post/0"
    assert [segment for segment, *_ in reads] == [snapshot.manifest.segments[0]]

    made = []

    def hundred_bytes(part):
        made.append(part.name)
        return np.zeros(100, np.uint8)

    parts = parts_of(snapshot)
    for part in parts * 3:
        part.summary(hundred_bytes, room=100 * len(parts) - 1)
    assert made == [part.name for part in [*parts, parts[0], parts[0]]]


def test_the_first_place_claimed_stays(stream):
    claim_places(stream.state, {1: (0.1, 0.2)})
    assert claim_places(stream.state, {1: (0.9, 0.9), 2: (0.5, 0.5)}) == {1: (0.1, 0.2), 2: (0.5, 0.5)}
