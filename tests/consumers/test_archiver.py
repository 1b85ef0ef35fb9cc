from tests.support.forum import posts
from tests.support.servers import wait_until
from tests.support.service import archived
from tests.support.streams import FOUR_TOPICS, READING, consuming, live_rows, send, stored_values
from topicstream.consumers.compaction import FEWEST_TO_JOIN, next_join
from topicstream.consumers.tagger import Tagger
from topicstream.intervals import Interval
from topicstream.service.supervisor import Supervisor
from topicstream.store.lookups import find_rows
from topicstream.store.manifest import Segment
from topicstream.store.parcel import pack_deletions
from topicstream.store.trends import Scope, trend


def yearly(stream):
    sums = stream.query(lambda snapshot: trend(snapshot, Scope(interval=Interval.parse("1y"))))
    return {row["start"] and row["start"].year: row["documents"] for row in sums.to_pylist()}


def test_the_archive_opens_in_duckdb_with_words_as_strings(stream, on_redis):
    with consuming(stream) as settle:
        send(stream, [*posts(99), {"id": "x", "text": "The brake, the rotor", "votes": 3}, {"text": ""}])
        settle()
    query = "select words, counts, metadata, len(topics) from documents join tags using (position) where tags.id = 'x'"
    ((words, counts, metadata, topics),) = archived(on_redis.data, query, on_redis.stream)
    assert (dict(zip(words, counts, strict=True)), metadata) == ({"the": 2, "brake": 1, "rotor": 1}, '{"votes":3}')
    assert topics >= 1
    assert archived(on_redis.data, "select count(*) from rejected", on_redis.stream) == [(1,)]
    assert not stream.state.call("KEYS", stream.state.prefix + "journal:*")


def test_a_trickle_ends_in_few_files_and_loses_nothing(stream, on_redis):
    with consuming(stream) as settle:
        for number in range(2 * FEWEST_TO_JOIN + 1):
            send(stream, [*posts(3, first=3 * number), {"text": ""}])
            head = settle()
    assert len(list(stream.archive.folder.glob("documents/*"))) < FEWEST_TO_JOIN
    assert [row["id"] for row in live_rows(stream, "id")] == [f"post/{number}" for number in range(head.documents)]
    assert archived(on_redis.data, "select count(distinct number) from rejected", on_redis.stream) == [(head.rejected,)]


def test_replaced_and_deleted_text_leaves_the_files(stream):
    secrets = [{"id": "a", "text": "brake zanzibar"}, {"id": "b", "text": "rotor timbuktu"}]
    with consuming(stream) as settle:
        send(stream, posts(50) + secrets)
        settle()
        assert "zanzibar" in stored_values(stream)
        send(stream, [{"id": "a", "text": "brake pedal", "updated": "2024-01-01"}])
        stream.log.append(pack_deletions(["b"]), patience=10)
        send(stream, [{"id": "b", "text": "timbuktu again"}])
        settle()
    assert "zanzibar" not in (stored := stored_values(stream))
    assert "timbuktu" not in stored


def test_readers_see_edits_and_deletions_before_the_archiver_does(stream):
    with consuming(stream) as settle:
        send(stream, posts(50))
        settle()
    tagger_alone = Supervisor()
    tagger_alone.start("tagger", Tagger(stream, READING, FOUR_TOPICS, keep_text=True).run)
    send(stream, [{"id": "post/1", "text": "mast", "time": "1999-01-01", "updated": "2024-01-01"}, {"text": "keel"}])
    stream.log.append(pack_deletions(["post/2"]), patience=10)
    wait_until(lambda: not stream.log.lag())
    tagger_alone.join()
    assert yearly(stream) == {1999: 1, 2020: 48, None: 1}
    assert find_rows(stream, "post/1", ["text"])["text"].to_pylist() == ["mast"]
    with consuming(stream) as settle:
        settle()
    assert yearly(stream) == {1999: 1, 2020: 48, None: 1}


def test_without_text_nothing_kept_tells_the_order_of_the_words(stream):
    with consuming(stream, keep_text=False) as settle:
        send(stream, [{"id": "a", "text": "zebra mast apple keel"}, {"id": "a", "text": "yonder secret"}, *posts(20)])
        settle()
    row = live_rows(stream, "text", "words")[0]
    assert (row["text"], row["words"]) == (None, ["apple", "keel", "mast", "zebra"])
    assert "yonder" not in stored_values(stream)


def test_word_counts_are_tagged_and_kept_as_counts(stream):
    with consuming(stream) as settle:
        send(stream, [{"id": "page", "word_counts": {"rotor": 2, "brake": 3}}, *posts(60)])
        settle()
    row = live_rows(stream, "text", "words", "counts", "topics")[0]
    assert (row["text"], row["words"], row["counts"]) == (None, ["brake", "rotor"], [3, 2])
    assert row["topics"]


def test_files_that_a_crash_left_are_swept_and_others_are_not(stream):
    with consuming(stream) as settle:
        send(stream, posts(10))
        settle()
    litter = [stream.archive.path("documents/0123456789abcdef"), stream.archive.staged("tags/0123456789abcdef")]
    for path in [*litter, notes := stream.archive.folder / "documents/notes.txt"]:
        path.write_text("x")
    with consuming(stream):
        wait_until(lambda: not any(path.exists() for path in litter))
    assert notes.exists()
    assert len(live_rows(stream, "id")) == 10


def test_joining_rewrites_each_row_only_a_few_times():
    segments, rewritten = [], 0
    for _ in range(2000):
        segments.append(Segment("", "", 1, 1, 0, {}))
        while run := next_join(segments, 500):
            size = sum(segment.bytes for segment in segments[run])
            segments[run], rewritten = [Segment("", "", size, size, 0, {})], rewritten + size
    assert len(segments) < 40
    assert rewritten < 8 * 2000
