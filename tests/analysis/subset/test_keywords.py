import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from topicstream.analysis.subset.keyword_lists import read_keywords
from topicstream.analysis.subset.keywords import Entry, Keywords
from topicstream.analysis.subset.live import load_filter
from topicstream.errors import InputError
from topicstream.readers.records import from_objects
from topicstream.settings import ReadSettings

WEIGHTED = {"truth": 2, "free will": 0.5, "kant": 1}


def counted(keywords, text):
    listed = Keywords([Entry(keyword) for keyword in keywords])
    hits = listed.find(pa.array([text]))
    return np.bincount(hits.keywords, minlength=len(listed.names)).tolist(), int(hits.words[0])


def read(tmp_path, content, name="list.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    keywords = read_keywords(tmp_path / name)
    return dict(zip(keywords.names, keywords.weights, strict=True))


@pytest.mark.parametrize(
    ("keywords", "text", "counts", "words"),
    [
        (["art"], "The ART of the artist, and art's part", [2], 8),
        (["free will", "will"], "Free will is free. Will it be free\nwill?", [2, 3], 9),
        (["St. Augustine"], "St Augustine or St. Augustine", [2], 5),
        (["self-knowledge"], "self-knowledge, self knowledge, self, knowledge", [2], 6),
        (["xbox 360", "9/11"], "Xbox 360, xbox 3600, xbox 360.5, on 9/11", [1, 1], 4),
        (["T'an"], "an essay by T’an, an old man", [1], 7),
        (["发动机"], "我的发动机", [1], 4),
        (["Kant", "Kant's", "kant,"], "Kant and Kant's", [2], 3),
    ],
)
def test_whole_words_and_phrases_are_counted_among_all_words(keywords, text, counts, words):
    assert counted(keywords, text) == (counts, words)


def test_a_phrase_runs_over_pages_but_not_from_one_post_to_the_next():
    keywords, texts = Keywords([Entry("free will")]), pa.array(["is it free", "", "will or not"])
    assert keywords.sums(keywords.find(texts)).tolist() == [0, 0, 0]
    assert keywords.sums(keywords.find(texts, pages=True)).tolist() == [1 / 6]


runs = st.lists(st.sampled_from(["aa", "bb", "cc"]), min_size=1, max_size=4).map(tuple)


@given(st.lists(runs, min_size=1, max_size=6, unique=True), st.lists(st.sampled_from(["aa", "bb", "cc", "dd"])))
def test_counts_equal_a_plain_search(phrases, words):
    expected = [sum(tuple(words[at : at + len(run)]) == run for at in range(len(words))) for run in phrases]
    assert counted(map(" ".join, phrases), " ".join(words)) == (expected, len(words))


@pytest.mark.parametrize(
    "content",
    [
        "keyword,weight\ntruth,2\nfree will,0.5\nkant,\n",
        "\ufeffMy list;\r\n\r\nWEIGHT;Term\r\n2;truth\r\n;\r\n0,5;free will\r\n1;kant\r\n",
        "Word\tWeight\tComment\ntruth\t2\tsure\nfree will\t.5\t\nkant\t1\ta name\n",
        '# my list\ntruth, 2\n"free will", 0.5\nkant\n',
        "truth;2\nfree will;0,5\nkant;1\nTotal;3,5",
    ],
)
def test_a_list_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == WEIGHTED


def test_a_workbook(tmp_path):
    book = Workbook()
    for row in [("Keyword", "Weight"), *WEIGHTED.items()]:
        book.active.append(row)
    book.save(tmp_path / "made.xlsx")
    assert read(tmp_path, (tmp_path / "made.xlsx").read_bytes(), "list.xlsx") == WEIGHTED


def test_a_plain_list_keeps_what_could_be_a_header(tmp_path):
    assert list(read(tmp_path, "term\nSmith, Adam\nword\n", "list.txt")) == ["term", "Smith, Adam", "word"]
    assert list(read(tmp_path, "Keywords\nterm\n", "list.txt")) == ["term"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "lists no keyword"),
        ("keyword,weight\ntruth,high\n", "list.csv:2: the weight 'high' is not a number"),
        ("truth;1,500\n", "could be 1500 or 1.5000"),
        ("truth;0,5\nkant;1.500\n", "could be 1500 or 1.5000"),
        ("truth 2\nkant 1\n", "put a comma before a weight"),
        ("Kant,1\nkant's,2\n", "has another weight"),
        ("keyword,score\ntruth,2\n", "call it weight"),
        ("truth, beauty, justice\n", "several keywords"),
        ("philosoph*\n", "wildcard"),
        ("truth\n???\n", "list.csv:2: the keyword '...' has no word"),
        ("é\n".encode("cp1252"), "--encoding"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@given(st.lists(st.sampled_from([*"\n\r\t,;|\"'# .-2é\0", "keyword", "weight", "truth", "1e999"])).map("".join))
def test_any_list_is_read_or_refused(tmp_path_factory, content):
    try:
        weights = read(tmp_path_factory.getbasetemp(), content)
    except InputError:
        return
    assert weights and np.isfinite(list(weights.values())).all()


def documents(*records):
    return from_objects(records, origin="test", lines=range(len(records)), settings=ReadSettings()).documents


def test_a_live_filter_judges_posts_by_title_and_text(tmp_path):
    (path := tmp_path / "list.txt").write_text("brake\n")
    posts = documents({"title": "Brake", "text": "it is so loud"}, {"text": "brake pads"}, {"text": "sourdough"})
    assert load_filter(path, None).keeps(posts).tolist() == [True, True, False]
    assert load_filter(path, 0.5).keeps(posts).tolist() == [False, True, False]
    assert load_filter(path, None).keeps(posts[:0]).tolist() == []


def test_a_live_filter_keeps_what_it_cannot_judge(tmp_path, caplog):
    (path := tmp_path / "list.txt").write_text("brake pads\n")
    rows = documents({"text": "rye"}, {"text": "rye"}, {"word_counts": {"rye": 2}})
    rows = rows.set_column(rows.schema.get_field_index("passage"), "passage", pa.array([None, 3, None], pa.int32()))
    assert load_filter(path, None).keeps(rows).tolist() == [False, True, True]
    assert "'brake pads' needs word order" in caplog.text


@pytest.mark.slow
def test_a_live_filter_imports_no_learning_library():
    check = "import sys, topicstream.analysis.subset.live; print({'sklearn', 'scipy.sparse'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
