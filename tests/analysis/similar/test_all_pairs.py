import numpy as np
import pytest
import scipy.sparse as sp

from topicstream.analysis.similar import all_pairs
from topicstream.analysis.similar.vectors import trust


@pytest.mark.parametrize(("documents", "limit"), [(1, 3), (40, 100), (all_pairs._TILE + 70, 20)])
def test_the_neighbours_are_those_of_brute_force(documents, limit):
    rng = np.random.default_rng(documents)
    matrix = sp.random(documents, 300, 0.03, "csr", np.float32, rng)
    matrix.data = np.ceil(4 * matrix.data)  # sums of whole numbers are exact, and often tie
    trusts = trust(rng.choice([1, 4], documents))
    rows, matches, scores = map(np.concatenate, zip(*all_pairs.nearest(matrix, trusts, limit), strict=True))
    assert rows.tolist() == list(range(documents))
    for row in rows[::-23]:
        exact = matrix @ matrix[row].toarray()[0] * np.minimum(trusts / trusts[row], 1)
        exact[row] = 0
        best = np.argsort(-exact, kind="stable")[: min(limit, np.count_nonzero(exact))]
        assert matches[row][scores[row] > 0].tolist() == best.tolist()
        assert scores[row][: len(best)].tolist() == exact[best].tolist()
