"""What texts are compared by."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from tests.support.forum import SUBJECTS, posts
from topicstream import TopicModel
from topicstream.analysis.cluster import cluster
from topicstream.analysis.cluster.ngrams import character_ngrams
from topicstream.analysis.cluster.segments import check_milestone, segment
from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.analysis.cluster.word_lists import WordLists
from topicstream.analysis.corpus import as_matrix
from topicstream.errors import InputError

TEXTS = ["The cat sat on the mat, the cat!", "Dogs chased the cats and the cat", "mat", "State of nature, state of war"]
BY_WRITER, BY_SUBJECT = [["ames"], ["bell"]], sorted([subject] for subject in SUBJECTS)


def writer(id):
    return id.split("-")[0]


def subject(id):
    return id.split("-")[1].split(".")[0]


def matrix(path, **options):
    result = cluster(path, bootstrap=0, **options)
    return dict(zip(result.features, result.matrix.toarray().T.tolist(), strict=True))


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({"function_words": True, "weights": "raw"}, CountVectorizer()),
        ({"function_words": True, "weights": "raw", "ngram": "2-3"}, CountVectorizer(ngram_range=(2, 3))),
        ({"function_words": True, "ngram": (1, 2)}, TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)),
        ({"function_words": True, "weights": "raw", "min_texts": 2}, CountVectorizer(min_df=2)),
        ({"features": "characters", "weights": "raw"}, CountVectorizer(analyzer="char", ngram_range=(3, 3))),
    ],
)
def test_matrices_are_scikit_learns(texts_file, options, peer):
    expected, found = peer.fit_transform(TEXTS).toarray(), matrix(texts_file(*TEXTS), **options)
    assert sorted(found) == list(peer.get_feature_names_out())
    np.testing.assert_allclose(np.array([found[term] for term in sorted(found)]).T, expected[expected.any(axis=1)])


@given(st.lists(st.text("abé語 ", max_size=8).map(lambda text: " ".join(text.split())), min_size=1, max_size=5))
@settings(max_examples=30)
def test_runs_never_span_texts(texts):
    found = character_ngrams(pa.array(texts), range(2, 5))
    for text, row in zip(texts, as_matrix(found).toarray(), strict=True):
        runs = [text[at : at + size] for size in (2, 3, 4) for at in range(len(text) - size + 1)]
        assert sorted(np.repeat(found.words.to_pylist(), row)) == sorted(runs)


def test_the_most_frequent_terms_as_shares_of_all(texts_file):
    path = texts_file(*TEXTS[:2])
    assert matrix(path, top=2, function_words=True, weights="proportional") == {
        "the": pytest.approx([3 / 8, 2 / 7]),
        "cat": pytest.approx([2 / 8, 1 / 7]),
    }
    assert list(matrix(path, top=3)) == ["cat", "cats", "chased"]


def test_a_phrase_may_hold_a_function_word_but_not_end_in_one(texts_file):
    found = matrix(texts_file(TEXTS[3], TEXTS[3]), ngram="2-3")
    assert set(found) == {"state of nature", "nature state", "state of war"}


def test_the_language_is_known_by_its_function_words(texts_file):
    path = texts_file("Le vaisseau est dans le port de la ville", "La ville est sur une rivière et dans les bois")
    assert set(matrix(path)) == {"vaisseau", "port", "ville", "rivière", "bois"}
    assert "dans" in matrix(path, language="en")


def test_word_lists(texts_file, tmp_path):
    path = texts_file(*TEXTS[:2])
    assert set(matrix(path, stop=["CAT", "mat"])) == {"sat", "dogs", "chased", "cats"}
    assert matrix(path, keep={"the", "Cat"}, lemmas={"cats": "cat"}, weights="raw") == {"the": [3, 2], "cat": [2, 2]}
    assert matrix(path, lemmas={"cats": "cat"}, ngram=2, function_words=True, weights="raw")["the cat"] == [2, 2]
    assert set(matrix(path, lemmas={"cats": "cat"}, stop=["cats", "mat"])) == {"sat", "dogs", "chased"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_lists_as_people_save_them(tmp_path, encoding):
    (tmp_path / "stop").write_bytes("# mine\r\nÉté; hiver,\r\n\r\nL’eau".encode(encoding))
    (tmp_path / "lemmas").write_bytes('am, IS: be\r\nwent;go\r\n"était"\t"être"\r\nwent,wend\r\n;\r\n'.encode(encoding))
    lists = WordLists.load(ClusterSettings(stop=tmp_path / "stop", lemmas=tmp_path / "lemmas"), "cp1252")
    assert lists.stop.to_pylist() == ["eau", "hiver", "été"]
    assert lists.lemmas == {"am": "be", "is": "be", "went": "go", "était": "être"}


@given(st.one_of(st.binary(max_size=30), st.text("ab,;: \n#'é", max_size=30).map(str.encode)))
def test_any_list_is_read_or_refused(tmp_path_factory, data):
    (path := tmp_path_factory.getbasetemp() / "fuzzed").write_bytes(data)
    with suppress(InputError):
        lists = WordLists.load(ClusterSettings(stop=path, lemmas=path), "utf-8")
        assert not any(" " in word for word in [*lists.lemmas.values(), *lists.stop.to_pylist()])


def pieces(*texts, **options):
    cut, owners = segment(pa.array(texts), ClusterSettings(**options))
    return [[piece.strip() for piece in cut.filter(owners == at).to_pylist()] for at in range(len(texts))]


def test_segments():
    assert pieces("a b c d e f g h i", "j", "a b c d e f", segment_size=4) == [
        ["a b c d", "e f g h i"],
        ["j"],
        ["a b c d", "e f"],
    ]
    assert pieces("a b c d e f g", "h i", "", segment_count=3) == [["a b", "c d", "e f g"], ["h", "i"], [""]]
    assert pieces("学而时习", segment_size=2) == [["学而", "时习"]]
    assert pieces("a *** b", "c", milestone="***") == [["a", "b"], ["c"]]
    assert pieces("Act I\r\na Act V\r\nAct II\r\nb", milestone="/^Act [IV]+$/") == [["", "a Act V", "b"]]


@given(st.text("ab/()[]*+?\\^$|{}1 ", max_size=6))
def test_any_milestone_is_used_or_refused(milestone):
    with suppress(InputError):
        check_milestone(f"/{milestone}/")
        assert "z" in "".join(*pieces("a b z", milestone=f"/{milestone}/")) or "[^" in milestone or "\\" in milestone


def test_books_group_by_subject_and_by_writer(books, groups):
    assert groups(cluster(books, clusters=4, bootstrap=0), subject) == BY_SUBJECT
    assert groups(cluster(books, clusters=4, ngram=2, bootstrap=0), subject) == BY_SUBJECT
    assert groups(cluster(books, metric="delta", top=8, clusters=2, bootstrap=0), writer) == BY_WRITER
    assert groups(cluster(books, features="characters", ngram=4, clusters=2, top=8, bootstrap=0), writer) == BY_WRITER
    by_style = cluster(books, features="style", clusters=2, bootstrap=0)
    assert groups(by_style, writer) == BY_WRITER and by_style.clusters[0].features["sentence length"] > 1
    assert groups(cluster(books, metadata=["Author", "time"], clusters=2, bootstrap=0), writer) == BY_WRITER


def test_books_in_segments(books, groups):
    chapters = cluster(books, milestone=r"/^CHAPTER \d+/", clusters=4, bootstrap=0)
    assert chapters.ids[:4] == [*(f"ames-baking.txt#{number}" for number in (1, 2, 3)), "ames-brakes.txt#1"]
    assert chapters.table()["words"][0].as_py() == 1800 and groups(chapters, subject) == BY_SUBJECT
    assert len(cluster(books, segment_count=5, bootstrap=0).ids) == 40


def test_a_scanned_volume_keeps_its_order(tmp_path):
    for name, line in (("test.one", "pure rea-\nson of man"), ("test.two", "reason pure and simple")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "00000001.txt").write_text(line)
    assert matrix(tmp_path, ngram=2, weights="raw", language="en") == {"pure reason": [1, 0], "reason pure": [0, 1]}


def test_extracted_features_keep_function_words_but_have_no_order(tmp_path):
    for name, the in (("test.one", 9), ("test.two", 4)):
        page = {"seq": "1", "body": {"tokenPosCount": {"The": {"DT": the}, "whale": {"NN": 2}}}}
        record = {"id": name, "metadata": {"language": "eng"}, "features": {"pages": [page]}}
        (tmp_path / f"{name}.json").write_text(json.dumps(record))
    assert matrix(tmp_path, weights="raw") == {"whale": [2, 2]}
    assert matrix(tmp_path, weights="raw", function_words=True) == {"the": [9, 4], "whale": [2, 2]}
    for option, value in (("ngram", 2), ("features", "style"), ("segment_size", 5), ("milestone", "x")):
        with pytest.raises(InputError, match=f"--{option.replace('_', '-')}.* only the word counts of test.one"):
            cluster(tmp_path, **{option: value})


def test_measures_of_style(texts_file):
    path = texts_file("The whale, the enormous whale; gone? <p>Yes &amp; no.</p>", "Plain words")
    measures = {name: values[0] for name, values in cluster(path, features="style").vectors.measures.items()}
    expected = {"word length": 33 / 8, "long words": 1 / 8, "repetition": 4 / 56, "function words": 4 / 8}
    expected |= {"sentence length": 4, "commas": 1 / 8, "semicolons": 1 / 8, "questions": 1 / 8, "capitals": 2 / 8}
    assert {name: value for name, value in measures.items() if value} == pytest.approx(expected)


def test_metadata_as_numbers_and_as_values(texts_file):
    path = texts_file("x", "y", "z", score=["1", None, 3], car=[{"tags": ["a", "b"]}, {"tags": ["b"]}, {}])
    assert matrix(path, metadata=["score", "car.tags"]) == {
        "score": pytest.approx([-(0.5**0.5), 0, 0.5**0.5]),
        "car.tags=b": [1, 1, 0],
        "car.tags=a": [1, 0, 0],
    }


def test_topic_mixes(forum, tmp_path):
    model = TopicModel(4).fit(posts(300))
    model.save(tmp_path / "model")
    result = cluster(forum, model=tmp_path / "model", clusters=4, label="source", metric="jensenshannon", bootstrap=0)
    assert sorted(list(each.labels) for each in result.clusters) == BY_SUBJECT
    np.testing.assert_allclose(result.matrix[0].toarray(), model.transform(posts(1)), atol=1e-4)
