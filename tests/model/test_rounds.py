import numpy as np
import pytest

from topicstream.model.rounds import RoundModel
from topicstream.model.topic_model import TopicModel

SUBJECTS = [["brake", "rotor", "engine", "clutch", "piston"], ["goalie", "puck", "rink", "skate", "penalty"]]


def posts(number, extra=()):
    rng = np.random.default_rng(number)
    return [". ".join(rng.choice([*SUBJECTS[n % 2], *extra[n % 2 :: 2]], 12)) for n in range(number)]


def test_statistics_add_up_exactly():
    model = RoundModel(2).fit(posts(60))
    first, second = model.count(posts(30)), model.count(posts(40))
    together = model.statistics([first, second])
    np.testing.assert_array_equal(together, model.statistics([second]) + model.statistics([first]))
    assert together[:-1].sum() / 4096 == pytest.approx(70 * 12, rel=0.01)


@pytest.mark.parametrize("stem", [False, True])
def test_a_round_learns_new_words_and_leaves_a_model_that_carries_on(stem):
    model = RoundModel(2, half_life=100, stem=stem).fit(posts(60))
    counts = model.count(posts(940, ["gaskets", "referees"]))
    model.admit(counts.words, *model.sightings(counts))
    model.absorb(model.statistics([counts]).astype(np.float32))
    model.settle(len(counts))

    later = TopicModel.from_arrays(model.to_arrays())
    main = later.transform(["gaskets", "brake", "referees", "puck"]).argmax(1)
    assert main[0] == main[1] != main[2] == main[3]
    assert (later.documents, later.young) == (1000, False)
    assert later.components_.sum() == pytest.approx(12 * 100 / np.log(2), rel=0.05)  # what the half-life keeps
    assert later.partial_fit(posts(10)).documents == 1010
