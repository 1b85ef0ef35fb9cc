import numpy as np
import pytest

from topicstream.model._drift import SurgeWatcher


@pytest.mark.parametrize("size", [1, 0.05])
def test_a_topic_that_trebles_is_a_surge_in_batches_of_any_size(size):
    rng, watcher = np.random.default_rng(0), SurgeWatcher(20)

    def surges(batches, weights):
        chances = np.divide(weights, sum(weights))
        draws = (rng.choice(20, int(200 * size), p=chances) for _ in range(int(batches / size)))
        return sum(watcher.surged(mains, size) for mains in draws)

    assert surges(100, [1] * 20) == 0
    assert surges(8, [4] + [1] * 19) > 0
