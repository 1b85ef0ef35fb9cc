import numpy as np
import pytest

from topicstream.errors import InputError
from topicstream.jobs.evaluate import TopicScore, evaluate, flag_junk, sweep
from topicstream.jobs.measures import word_probabilities
from topicstream.settings import ModelSettings


def test_a_model_of_planted_topics_scores_well_in_any_order(model, planted, tables):
    posts = planted(4, 200, seed=1)
    result = evaluate(model, tables(posts))
    assert result == evaluate(model, tables(posts[::-1]))
    assert (result.documents, result.coverage, result.diversity) == (200, 1, 1)
    assert 15 < result.perplexity < 30  # one topic leaves about 15 words to choose from, and no topics 60
    assert result.baseline == pytest.approx(60, 0.1)
    assert result.npmi > 0.2
    assert [topic.flags for topic in result.topics] == [[]] * 4


@pytest.mark.parametrize(("topics", "sizes"), [(4, [2, 4, 8, 16]), (12, [3, 6, 12, 24])])
def test_the_sweep_finds_the_planted_number(planted, tables, topics, sizes):
    assert sweep(tables(planted(topics, 1500)), ModelSettings(), sizes).recommended == topics


def test_each_sign_of_junk():
    counts = np.kron(np.eye(6), np.ones(10)).astype(np.float32) * 100
    counts[2] = 100
    words = [[f"word{topic}{rank}" for rank in range(10)] for topic in range(6)]
    words[3], words[4] = words[0], [f"x{rank}" for rank in range(10)]
    shares, coherence = [0.2, 0.2, 0.2, 0.2, 0.199, 0.001], [0.2, -0.1, 0.2, 0.2, None, 0.2]
    topics = [TopicScore(id, "", shares[id], coherence[id], [], words[id]) for id in range(6)]
    flag_junk(topics, dict(enumerate(word_probabilities(counts))))
    assert [topic.flags for topic in topics] == [
        [],
        ["incoherent"],
        ["background"],
        ["duplicate"],
        ["fragments"],
        ["tiny"],
    ]


def test_too_little_to_score(model, tables):
    with pytest.raises(InputError, match="too few"):
        evaluate(model, tables([{"text": "unheard"}]))
    with pytest.raises(InputError, match="needs 20 documents"):
        sweep(tables([{"text": "unheard"}]), ModelSettings(), [2])
