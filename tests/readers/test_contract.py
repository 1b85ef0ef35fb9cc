"""What holds for every reader."""

import bz2
import gzip
import json
import random

import pytest
from backports import zstd

from tests.readers import samples
from tests.readers.samples import POSTS, TEXTS, TIME, batch_of, features, outcome, packed, prose, put, zipped
from topicstream.document import DOCUMENTS

PAGES = [prose(seed, 6) for seed in range(3)]
POST_FILES = {
    "posts.jsonl": samples.json_lines(POSTS),
    "posts.json": json.dumps(POSTS, indent=1).encode(),
    "posts.csv": samples.table(";"),
    "posts.tsv.gz": gzip.compress(samples.table("\t"), mtime=0),
    "posts.xlsx": samples.workbook(),
    "posts.parquet": samples.parquet(),
    "posts.zip": zipped({"export/posts.csv": samples.table()}),
    "Posts.xml": samples.stack_exchange(),
    "RC_2020-01": samples.reddit(),
    "RC_2020-01.zst": zstd.compress(samples.reddit()),
    "RC_2020-01.bz2": bz2.compress(samples.reddit()),
    "topic.json": samples.discourse(),
    "2020-January.txt": samples.mbox(),
}
VOLUME_FILES = {
    "v.json.bz2": packed(features(PAGES, "2015")),
    "v.json": json.dumps(features(PAGES, "2.0")).encode(),
    "download.zip": zipped({f"test.v1/{n:08}.txt": page for n, page in enumerate(PAGES, 1)}),
    "book.txt": ("*** START OF THE PROJECT GUTENBERG EBOOK X ***\n" + "\n".join(PAGES)).encode(),
}
FILES = POST_FILES | VOLUME_FILES


@pytest.mark.parametrize("name", POST_FILES)
def test_posts_keep_their_texts_and_times_and_read_back_the_same(tmp_path, name):
    records, rejected = outcome(put(tmp_path / name, FILES[name]))
    assert [(record["text"], record["time"]) for record in records] == [(text, TIME) for text in TEXTS]
    assert len({record["id"] for record in records}) == 3 and not rejected
    assert outcome(put(tmp_path / "again.jsonl", samples.json_lines(records))) == (records, [])


@pytest.mark.parametrize("name", VOLUME_FILES)
def test_a_volume_is_one_record_with_its_tokens_and_no_word_order(tmp_path, name):
    path = put(tmp_path / name, FILES[name])
    (record,), rejected = outcome(path)
    assert (record["tokens"], record["language"], rejected) == (len(" ".join(PAGES).split()), "en", [])
    assert "text" not in record and "word_counts" not in record
    (words,) = (text.split() for text in batch_of(path).documents["text"].to_pylist())
    assert words == sorted(words) and words.count("whale") == " ".join(PAGES).count("whale")


@pytest.mark.parametrize("name", FILES)
def test_the_place_of_a_file_changes_nothing_and_a_prefix_only_ids(tmp_path, name):
    here = batch_of(put(tmp_path / "a" / name, FILES[name])).documents
    there = batch_of(put(tmp_path / "b" / name, FILES[name]).parent).documents
    assert here.schema == DOCUMENTS and here.drop_columns("origin") == there.drop_columns("origin")
    prefixed = batch_of(tmp_path / "a", id_prefix="x/").documents
    assert prefixed["id"].to_pylist() == ["x/" + id for id in here["id"].to_pylist()]


@pytest.mark.parametrize("name", FILES)
def test_damage_raises_nothing_and_spares_the_next_file(tmp_path, name):
    rng, after = random.Random(name), put(tmp_path / "z" / "after.jsonl", '{"id": "after", "text": "fine"}')
    for trial in range(25):
        content = bytearray(FILES[name])
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(content)), rng.randrange(len(content))
            piece = rng.choice(
                [b"", rng.randbytes(1), content[other : other + 9], rng.choice(b'{}[]"<>,:\\-').to_bytes()]
            )
            content[at : at + rng.choice([0, 1, len(piece), 20])] = piece
        put(tmp_path / str(trial) / name, bytes(content[: rng.randrange(len(content))] if trial % 5 == 0 else content))
    batch = batch_of(tmp_path)
    batch.documents.validate(full=True)
    assert batch.documents["origin"][-1].as_py() == str(after)
    assert all(batch.rejected["reason"].to_pylist())


@pytest.mark.parametrize("name", sorted(set(FILES) - {"2020-January.txt", "book.txt"}))  # text may end anywhere
def test_a_file_that_is_cut_short_is_reported(tmp_path, name):
    assert outcome(put(tmp_path / name, FILES[name][:-12]))[1]


def test_sites_that_number_their_posts_alike_lose_none(tmp_path):
    put(tmp_path / "a" / "Posts.xml", samples.stack_exchange())
    put(tmp_path / "b" / "Posts.xml", samples.stack_exchange(created="2014-05-06T07:08:09.123"))
    put(tmp_path / "forum.example.org" / "7.json", samples.discourse())
    put(tmp_path / "help.example.org" / "7.json", samples.discourse())
    put(tmp_path / "table.csv", "id,text\n1,one\n2,two\n3,three\n")
    assert len({record["id"] for record in outcome(tmp_path)[0]}) == 15
