import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.samples import GENERATIONS, features, outcome, packed, prose, put, volume_of, words_of
from topicstream.errors import InputError
from topicstream.readers.volumes.features import parse_features

PAGES = ["Call me Ishmael .\nSome years ago 3", "", prose()]


@pytest.mark.parametrize("generation", GENERATIONS)
def test_every_generation_gives_the_bodies_of_its_pages(tmp_path, generation):
    record = features(PAGES, generation, language=["und", "fre"], contributor=[{"name": "Melville"}])
    record["features"]["pages"].reverse()
    volume = volume_of(put(tmp_path / "a.json.bz2", packed(record)))
    assert (volume.id, volume.time.year, volume.language, volume.author) == ("test.v1", 1851, "fr", "Melville")
    assert [dict(page.words) for page in volume.pages] == [Counter(page.split()) for page in PAGES]
    assert volume.tokens == len(" ".join(PAGES).split())
    first = volume.pages[0]
    assert (first.lines, dict(first.line_starts), dict(first.line_ends)) == (2, {"C": 1, "S": 1}, {".": 1, "3": 1})


def test_a_basic_file_and_its_advanced_file_are_one_volume(tmp_path):
    advanced = put(tmp_path / "v.advanced.json.bz2", packed(features(PAGES, "2015", without=["tokens"])))
    assert ".basic.json.bz2" in outcome(advanced)[1][0]
    put(tmp_path / "v.basic.json.bz2", packed(features(PAGES, "2015", without=["beginLineChars", "endLineChars"])))
    for path in (tmp_path, advanced):
        first = volume_of(path).pages[0]
        assert (first.words["Ishmael"], dict(first.line_starts)) == (1, {"C": 1, "S": 1})


BAGS = st.dictionaries(st.text('a"\\{}[]:,é鯨\n😀 ', max_size=4), st.dictionaries(st.text('N"}'), st.integers(0, 99)))


@given(st.lists(BAGS, max_size=4), st.sampled_from([None, 1]), st.booleans())
def test_counts_are_what_a_json_parser_finds_however_the_file_is_written(bags, indent, escaped):
    record = features(["word"] * len(bags), title='{"[\\')
    for page, bag in zip(record["features"]["pages"], bags, strict=True):
        page["body"]["tokenPosCount"] = bag
    volume = parse_features(json.dumps(record, indent=indent, ensure_ascii=escaped).encode())
    assert [dict(page.words) for page in volume.pages] == [{w: sum(n.values()) for w, n in bag.items()} for bag in bags]
    assert volume.content_hash == parse_features(json.dumps(record, sort_keys=True).encode()).content_hash


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 3), st.text('{}[]":,\\0-.e x', max_size=4)), max_size=3))
def test_a_damaged_file_is_refused_or_counted_as_a_json_parser_would(edits):
    text = json.dumps(features(PAGES[:1]), separators=(",", ":"))
    for at, size, piece in edits:
        text = text[: at % len(text)] + piece + text[at % len(text) + size :]
    try:
        tokens = parse_features(text.encode()).tokens
    except InputError:
        assert edits
        return
    try:
        pages = json.loads(text).get("features")["pages"]
    except ValueError:  # a stray comma or a leading zero among the counts is forgiven
        return
    counts = [n for page in pages for n in (page.get("body") or {}).get("tokenPosCount", {}).values()]
    assert tokens == sum(sum(n.values()) if isinstance(n, dict) else n for n in counts)


@pytest.mark.parametrize(
    ("count", "cause"),
    [("-1", "whole number"), ("1.5", "whole number"), ('"1"', "whole number"), ("9" * 30, "100,000 tokens")],
)
def test_a_bad_count_is_refused(count, cause):
    with pytest.raises(InputError, match=cause):
        parse_features(
            json.dumps(features(["whale"])).replace('"whale": {"NN": 1', f'"whale": {{"NN": {count}').encode()
        )


def test_bad_and_conflicting_volumes_are_reported_and_the_rest_go_on(tmp_path):
    put(tmp_path / "1.json.bz2", packed(features(PAGES)))
    put(tmp_path / "2.json.bz2", packed(features([*PAGES, "whale"])))
    put(tmp_path / "3.json.bz2", packed(features(PAGES, id="test.v3"))[:-40])
    put(tmp_path / "4.json.bz2", packed(features([". ,"], id="test.v4")))
    put(tmp_path / "5.json.bz2", packed(features([*PAGES, "whale"], created=20200125)))
    put(tmp_path / "6.json.bz2", packed({"id": "post", "text": "no volume"}))
    records, (conflict, damaged, empty) = outcome(tmp_path)
    assert [(record["id"], record.get("pages")) for record in records] == [
        ("test.v1", 3),
        ("test.v1", 4),
        ("post", None),
    ]
    assert "read already" in conflict and "cut short" in damaged and "no words" in empty


def test_the_tokeniser_leaves_no_fragments(tmp_path):
    words = words_of(put(tmp_path / "a.json.bz2", packed(features(["Whale whale 's -LRB- n't con- , 1851"]))))
    assert words == {"whale": 2}
