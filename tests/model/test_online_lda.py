import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.model.planted import SPAN, WORDS, posts
from topicstream import OnlineLDA


@parametrize_with_checks([OnlineLDA(n_components=3, random_state=0)])
@pytest.mark.filterwarnings("ignore:Can't check dok sparse matrix")
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, the check of array API input skips itself
    check(estimator)


def test_in_a_pipeline():
    texts = ["puck goal ice", "ice puck skate goal", "goal skate ice", "oil valve gear", "gear oil", "valve gear oil"]
    pipeline = make_pipeline(CountVectorizer(), OnlineLDA(2, random_state=0))
    mixes = pipeline.fit_transform(texts)
    np.testing.assert_allclose(mixes.sum(1), 1)
    assert mixes.argmax(1).tolist() in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])
    assert pipeline.get_feature_names_out().tolist() == ["onlinelda0", "onlinelda1"]


def test_a_search_finds_the_number_of_topics():
    search = GridSearchCV(OnlineLDA(random_state=0), {"n_components": [1, 2, 5]}, cv=2).fit(posts(400, range(5)))
    assert search.best_params_ == {"n_components": 5}
    assert search.best_estimator_.perplexity(posts(50, range(5), seed=1)) < 150


def test_columns_stay_with_their_topics_as_a_stream_changes():
    model, probe = OnlineLDA(8, random_state=0), posts(1, [0])
    column = model.partial_fit(posts(14_000, range(4))).transform(probe).argmax()
    model = pickle.loads(pickle.dumps(model)).partial_fit(posts(5000, range(6), seed=1))
    assert model.transform(probe).argmax() == column
    assert model.components_.shape == (8, WORDS)
    assert model.components_[column].argmax() == 0
    assert model.components_[model.transform(posts(1, [5])).argmax()].argmax() == 5 * SPAN
    assert not model.transform(probe)[0, model.topic_ids_ < 0].any()


@pytest.mark.parametrize(("value", "message"), [(-1, "Negative"), (np.nan, "NaN"), (np.inf, "infinite")])
def test_bad_counts_are_refused_before_they_are_learned(value, message):
    model, bad = OnlineLDA(2, random_state=0).partial_fit(posts(20, range(2))), posts(3, [0])
    before = model.components_.copy()
    bad.data[5] = value
    with pytest.raises(ValueError, match=message):
        model.partial_fit(bad)
    with pytest.raises(ValueError, match="features"):
        model.partial_fit(posts(3, [0])[:, :-1])
    np.testing.assert_array_equal(model.components_, before)


def test_reading_before_fitting_is_refused():
    with pytest.raises(NotFittedError):
        OnlineLDA().transform([[1]])
