import csv
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from gensim.corpora import Dictionary
from gensim.models import LdaModel

from topicstream.jobs.export import FORMATS, export
from topicstream.jobs.measures import word_probabilities


@pytest.fixture
def posts(planted):
    return [{"id": "=a\tb", "text": "unheard"}, *planted(4, 20, seed=1)]


def test_gensim_loads_the_same_topics(model, tmp_path):
    export(model, None, "gensim", tmp_path)
    lda, dictionary = LdaModel.load(str(tmp_path / "model.lda")), Dictionary.load(str(tmp_path / "model.dictionary"))
    np.testing.assert_allclose(lda.get_topics(), word_probabilities(model.components_), rtol=1e-5)
    assert [dictionary[number] for number in range(len(dictionary))] == model.words_
    topic = model.topics()[0]
    found = lda.get_document_topics(dictionary.doc2bow([word.word for word in topic.words]))
    assert model.topic_ids_[max(found, key=lambda pair: pair[1])[0]] == topic.id


@pytest.mark.parametrize("documents", [True, False])
def test_pyldavis_gets_distributions_of_matching_shapes(model, tables, posts, tmp_path, documents):
    export(model, tables(posts) if documents else None, "pyldavis", tmp_path)
    data = json.loads((tmp_path / "pyldavis.json").read_text())
    assert np.shape(data["topic_term_dists"]) == (4, len(data["vocab"])) == (4, len(data["term_frequency"]))
    assert np.shape(data["doc_topic_dists"]) == (len(data["doc_lengths"]), 4) == (20 if documents else 1, 4)
    for name in ("topic_term_dists", "doc_topic_dists"):
        np.testing.assert_allclose(np.sum(data[name], axis=1), 1, rtol=1e-5)


def test_mallets_tables(model, tables, posts, tmp_path):
    export(model, tables(posts), "mallet", tmp_path)
    rows, keys = (
        [line.split("\t") for line in (tmp_path / name).read_text().splitlines()]
        for name in ("doc-topics.txt", "topic-keys.txt")
    )
    assert [row[:2] for row in rows[:2]] == [["0", "'=a%09b"], ["1", "1-0"]]
    np.testing.assert_allclose(np.array([row[2:] for row in rows], float), model.transform(posts), atol=1e-6)
    heads = [model.words_[row.argmax()] for row in model.components_]
    assert [(key[0], key[2].split()[0]) for key in keys] == list(zip("0123", heads, strict=True))


def test_csv_and_parquet_hold_the_same_tables(model, tables, posts, tmp_path):
    for form in ("csv", "parquet"):
        export(model, tables(posts), form, tmp_path)
    words = pq.ParquetFile(tmp_path / "topic-words.parquet").read()
    with (tmp_path / "topic-words.csv").open() as file:
        assert [row["word"] for row in csv.DictReader(file)] == words["word"].to_pylist()
    assert words["word"][0].as_py() == model.topics()[0].words[0].word
    assert [pq.read_metadata(tmp_path / f"{name}.parquet").num_rows for name in ("topics", "documents")] == [4, 21]


@pytest.mark.parametrize("form", FORMATS)
def test_two_exports_are_the_same_bytes(model, tables, posts, tmp_path, form):
    contents = []
    for folder in (tmp_path / "a", tmp_path / "b"):
        folder.mkdir()
        export(model, None if form == "gensim" else tables(posts), form, folder)
        contents.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert contents[0] == contents[1] != {}
