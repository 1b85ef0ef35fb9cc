import numpy as np
import pytest

from topicstream.errors import InputError
from topicstream.jobs import corpus
from topicstream.jobs.fit import fit_files
from topicstream.settings import ModelSettings, ReadSettings


@pytest.fixture
def small_sample(monkeypatch):
    for name, value in {"SAMPLE_DOCUMENTS": 200, "BATCH_DOCUMENTS": 100, "RUN_BYTES": 50_000}.items():
        monkeypatch.setattr(corpus, name, value)


def fit(paths, **options):
    return fit_files(paths, ReadSettings(), ModelSettings(topics=4), **options)


def test_planted_topics_are_found(model):
    assert sorted("".join({word.word[2] for word in topic.words}) for topic in model.topics(5)) == list("bcdf")


def test_what_is_past_the_sample_is_learned_once_in_any_order(planted, jsonl, small_sample):
    posts = planted(4, 600)
    first = fit([jsonl(posts)])
    second = fit([jsonl(posts[:200:-1]), jsonl([*posts[:300], {"id": "no text"}])])
    assert first.model.documents == second.model.documents == second.documents == 600
    assert (second.duplicates, second.conflicts, second.rejected) == (99, 0, 1)
    np.testing.assert_array_equal(first.model.components_, second.model.components_)


def test_a_corpus_of_many_samples_finds_the_topics_too(planted, jsonl, small_sample):
    model = fit([jsonl(planted(4, 3000))]).model
    assert sorted("".join({word.word[2] for word in topic.words}) for topic in model.topics(5)) == list("bcdf")
    assert model.documents == 3000


@pytest.mark.parametrize("calls", [1, 5])
def test_on_progress_can_stop_reading_and_learning(planted, jsonl, small_sample, calls):
    seen = []

    def stop(size):
        seen.append(size)
        if len(seen) == calls:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit([jsonl(planted(4, 600))], on_progress=stop)


def test_nothing_to_learn_from_is_an_error(jsonl):
    with pytest.raises(InputError, match="every record was rejected"):
        fit([jsonl([{"id": 1}])])
