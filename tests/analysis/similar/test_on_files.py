import csv
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from tests.support.forum import SUBJECTS, posts, write_lines
from tests.support.service import run
from topicstream import TopicModel
from topicstream.analysis.similar import similar
from topicstream.analysis.similar.question import parse_conditions
from topicstream.errors import InputError, NotFoundError
from topicstream.readers.paths import RejectedRecordWarning

WORDS = " ".join(SUBJECTS.values()).split()
ARTICLES = [
    {
        "id": "a",
        "title": "GELÉE",
        "text": "Le froid gèle les eaux.",
        "author": "Ratte",
        "time": "1757",
        "tome": {"n": 7},
    },
    {"id": "b", "title": "Gelée blanche", "text": "Un matin froid", "author": ["Ratte", "Diderot"], "time": "1765"},
    {"id": "c", "title": "Givre", "text": "Les hivers froids, et l'eau des brouillards", "author": "Jaucourt"},
    {"id": "d", "title": "Fusil", "text": "Le canon et la poudre", "author": "Diderot", "time": "1757"},
]


@pytest.fixture
def articles(tmp_path):
    return write_lines(tmp_path / "articles.jsonl", ARTICLES)


@pytest.fixture
def essays(tmp_path):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, range(1, 49), k=40)) for _ in range(60)]
    return write_lines(tmp_path / "essays.jsonl", [{"id": f"{at:02}", "text": text} for at, text in enumerate(texts)])


def ids(matches):
    return [match["id"] for match in matches]


@pytest.mark.parametrize("weights", ["tfidf", "log"])
@pytest.mark.parametrize("pruning", [{}, {"min_df": 10, "max_df": 0.7}, {"max_df": 40}])
def test_the_classic_weights_equal_scikit_learns(essays, weights, pruning):
    texts = [json.loads(line)["text"] for line in essays.read_text().splitlines()]
    vectors = TfidfVectorizer(sublinear_tf=True, use_idf=weights == "tfidf", **pruning).fit_transform(texts)
    cosines = (vectors @ vectors.T).toarray() - np.eye(60)
    found = similar(essays, limit=7, weights=weights, stem=False, **pruning).to_pydict()
    assert found["score"] == pytest.approx(-np.sort(-cosines)[:, :7].ravel(), abs=1e-5)
    assert found["score"] == pytest.approx(cosines[np.int_(found["document"]), np.int_(found["id"])], abs=1e-5)


def test_one_query_a_pair_and_the_batch_agree(essays):
    batch = [row for row in similar(essays).to_pylist() if row["document"] == "07"]
    matches = similar(essays, document="07", words=5)
    assert [(row["id"], row["words"]) for row in batch] == [(match["id"], match["words"]) for match in matches]
    [pair] = similar(essays, document="07", other=batch[0]["id"])
    assert pair["score"] == matches[0]["score"] == pytest.approx(batch[0]["score"], abs=1e-5)
    assert sum(pair["weights"]) == pytest.approx(pair["score"], abs=1e-4)
    assert pair["weights"] == sorted(pair["weights"], reverse=True)


def test_stems_match_and_are_shown_as_words(articles):
    [match] = similar(articles, document="a", other="c", language="fr")
    assert sorted(match["words"]) == ["eaux", "froid"]
    assert similar(articles, document="a", other="c", language="fr", stem=False)[0]["words"] == []
    assert ids(similar(articles, text="canons", language="fr")) == ["d"]
    assert ids(similar(articles, text="canon", language="la")) == ["d"]  # a language with no stemmer


def test_the_exact_form_and_an_early_place_count_for_more(tmp_path):
    filler = " ".join(WORDS * 5)
    texts = {"stem": f"{filler} zebras", "late": f"{filler} zebra", "early": f"zebra {filler}"}
    path = write_lines(tmp_path / "texts.jsonl", [{"id": id, "text": text} for id, text in texts.items()])
    matches = similar(path, text="zebra")
    assert ids(matches) == ["early", "late", "stem"]
    assert len({match["score"] for match in matches}) == 3


def test_very_short_texts_do_not_crowd_in_but_a_copy_scores_one(tmp_path):
    words = WORDS[:12]
    texts = {word: word for word in words} | {"long": " ".join([*words[:5], *WORDS[20:27]]), "twin": "brake"}
    texts["rest"] = " ".join(WORDS[20:])
    path = write_lines(tmp_path / "texts.jsonl", [{"id": id, "text": text} for id, text in texts.items()])
    matches = similar(path, text=" ".join(words))
    assert matches[0]["id"] == "long"
    assert matches[1]["score"] < 0.1  # its cosine is about 0.3
    assert [(match["id"], match["score"]) for match in similar(path, document="brake", limit=1)] == [("twin", 1)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"where": {"author": "ratte"}}, "ab"),
        ({"where": {"author": ["Jaucourt", "Diderot"]}}, "bcd"),
        ({"where": {"author": "Ratte", "tome.n": 7}}, "a"),
        ({"where": {"editor": "Ratte"}}, ""),
        ({"since": 1757, "until": "1765"}, "ad"),
        ({"until": 1800}, "abd"),
        ({"min_words": 6, "max_words": 6}, "ad"),
    ],
)
def test_filters(articles, filters, expected):
    assert sorted(ids(similar(articles, text="froid canon", language="fr", **filters))) == list(expected)


def test_in_a_batch_the_filters_choose_both_sides(articles):
    found = similar(articles, language="fr", where={"author": "Ratte"}).to_pydict()
    assert (found["document"], found["id"]) == (["a", "b"], ["b", "a"])


def test_a_whole_title_wins_over_a_part(articles):
    assert similar(articles, title="gelee") == similar(articles, document="a")
    assert similar(articles, title="Blanche") == similar(articles, document="b")
    with pytest.raises(InputError, match=r"'a' \('GELÉE'\); 'b'"):
        similar(articles, title="gel")
    with pytest.raises(NotFoundError, match="title"):
        similar(articles, title="neige")


@pytest.mark.parametrize("given", [True, False])
def test_by_topics(tmp_path, given):
    documents = posts(200)
    path, sources = write_lines(tmp_path / "posts.jsonl", documents), {post["id"]: post["source"] for post in documents}
    model = TopicModel(4).fit(documents) if given else None
    matches = similar(path, text="gambit pawn rook", by="topics", model=model)
    assert [sources[id] for id in ids(matches)] == ["chess"] * 10
    assert sum(topic["weight"] for topic in matches[0]["topics"]) == pytest.approx(matches[0]["score"], abs=1e-4)
    assert all(
        sources[row["document"]] == sources[row["id"]]
        for row in similar(path, by="topics", model=model, limit=1).to_pylist()
    )


def test_the_file_is_the_same_for_any_order_and_holds_the_newest_version(tmp_path):
    edit = {"id": "=post/0", "text": "mast keel", "updated": "2024"}
    first = write_lines(tmp_path / "first.jsonl", [*posts(30), edit])
    second = write_lines(tmp_path / "second.jsonl", [*posts(30, first=20), {"id": "=post/0", "text": "rook pawn"}])
    similar([first, second], out=tmp_path / "one.csv")
    similar([second, first], out=tmp_path / "two.csv")
    written = (tmp_path / "one.csv").read_text()
    assert written == (tmp_path / "two.csv").read_text()
    rows = [row for row in csv.DictReader(written.splitlines()) if row["document"] == "'=post/0"]
    assert {word for row in rows for word in row["words"].split(", ")} == {"mast", "keel"}
    assert json.loads((tmp_path / "one.csv.manifest.json").read_text())["settings"]["question"]["limit"] == 10


def test_texts_with_no_content_and_bad_records(tmp_path):
    path = write_lines(tmp_path / "texts.jsonl", [{"id": "a", "text": "the"}, {"id": "b", "text": "the 12"}])
    assert (similar(path, document="a"), similar(path, text="\ud800"), len(similar(path))) == ([], [], 0)
    with pytest.warns(RejectedRecordWarning):
        similar(write_lines(path, [{"id": "a", "text": "mast"}, {"id": "b"}]), text="mast")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"document": "a", "text": "b"}, "one document, title or text"),
        ({"other": "a"}, "one document, title or text"),
        ({"limit": 0}, "limit"),
        ({"by": "colour"}, "words or topics"),
        ({"weights": "bm25"}, "standard, tfidf or log"),
        ({"max_df": float("nan")}, "max_df"),
        ({"language": "xx"}, "Unknown language"),
        ({"since": 1800, "until": 1700}, "earlier"),
        ({"where": {"author": "nobody"}}, "passes the filters"),
        ({"out": "matches.txt"}, ".csv"),
    ],
)
def test_bad_options_are_refused(articles, options, cause):
    with pytest.raises(InputError, match=cause):
        similar(articles, **options)


@given(st.text("ab= \n", max_size=6))
def test_a_condition_is_split_at_its_first_sign_or_refused(condition):
    name, _, value = condition.partition("=")
    if name.strip() and value.strip():
        assert parse_conditions([condition]) == {name.strip(): [value.strip()]}
    else:
        with pytest.raises(InputError, match="NAME=VALUE"):
            parse_conditions([condition])


@pytest.mark.parametrize("where", ["author=Diderot", ["author=Diderot"], {"author": "Diderot"}])
def test_where_has_the_forms_of_subset_and_reading_options_are_keywords(articles, where):
    assert ids(similar(articles, title="givre", language="fr", where=where, id_prefix="x/")) == ["x/b"]


def test_a_test_that_only_subset_has_is_refused(articles):
    with pytest.raises(InputError, match="NAME=VALUE"):
        similar(articles, title="givre", where=["author!=Diderot"])


def test_the_command(articles):
    printed = run("similar", articles, "--title", "givre", "--language", "fr", "--where", "author=Diderot", "--json")
    assert [(match["id"], match["words"]) for match in json.loads(printed.stdout)["similar"]] == [("b", ["froids"])]
    assert "--out" in run("similar", articles).stderr
