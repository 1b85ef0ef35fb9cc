import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from topicstream import TopicModel
from topicstream.model.atlas import Atlas
from topicstream.model.catalogue import Event, lineage
from topicstream.model.layout import lay_out


def test_relevance_runs_from_frequent_to_distinctive_and_distances_are_hellingers():
    counts = np.array([[500, 900], [100, 0], [1, 0], [0, 100]], np.float32)
    atlas = Atlas(TopicModel.from_counts(["time", "whale", "typo", "rook"], counts, np.ones(2, np.float32), 10))
    assert [word.word for word in atlas.words(0, 1, 9)] == ["time", "whale", "typo"]
    assert [word.word for word in atlas.words(0, 0, 9)] == ["whale", "time", "typo"]
    assert atlas.distances[0, 1] == pytest.approx((1 - (500 / 601 * 0.9) ** 0.5) ** 0.5, abs=1e-5)
    assert dict(atlas.topics_of("Time")) == pytest.approx({1: 9 / 14, 0: 5 / 14})


def test_alike_topics_lie_together_and_a_new_one_joins_its_kind():
    rng, kinds = np.random.default_rng(0), np.arange(65) % 5
    vectors = np.eye(30)[kinds] + rng.normal(0, 0.1, (65, 30))
    distances = cdist(vectors, vectors)
    old = lay_out(range(60), distances[:60, :60], {})
    new = lay_out(range(65), distances, old)
    assert list(new) == [60, 61, 62, 63, 64]
    points = np.array([*old.values(), *new.values()])
    assert points.min() > 0 and points.max() < 1 and pdist(points).min() > 0.03
    nearest = (cdist(points, points) + np.eye(65)).argmin(axis=1)
    assert (kinds[nearest] == kinds).mean() > 0.9
    assert kinds[nearest[60:]].tolist() == kinds[60:].tolist()


@pytest.mark.parametrize("count", [1, 2, 3, 9])
@pytest.mark.parametrize("apart", [0, 1])
def test_topics_that_are_all_equally_far_apart_get_places_of_their_own(count, apart):
    points = np.array(list(lay_out(range(count), apart * (1 - np.eye(count)), {}).values()))
    assert ((points > 0) & (points < 1)).all() and pdist(points).min(initial=1) > 0.05


def test_a_lineage_has_ancestors_and_children_but_no_siblings():
    history = [("born", 0, None), ("born", 1, None), ("born", 2, 0), ("born", 3, 0), ("retired", 2, 4), ("born", 4, 2)]
    history += [("merged", 1, 4), ("born", 5, 4), ("born", 6, 5)]
    events = [Event(number, 0, *each, ()) for number, each in enumerate(history)]
    assert [event.number for event in lineage(events, 4)] == [0, 1, 2, 4, 5, 6, 7]
