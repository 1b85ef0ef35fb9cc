"""Places topics in the unit square, so that those which are alike lie close together."""

from collections.abc import Mapping, Sequence

import numpy as np

from topicstream.model._vectors import Doubles

Place = tuple[float, float]

_MARGIN = 0.04
_RADIUS = 0.5 - _MARGIN
_ROUNDS, _MOST_PAIRS = 120, 2 * 10**7  # over all rounds
_GRID = 48


def lay_out(ids: Sequence[int], distances: Doubles, placed: Mapping[int, Place]) -> dict[int, Place]:
    """Places for those of the topics that have none. The others stay where they are."""
    targets = _targets(distances)
    known = np.array([id in placed for id in ids])
    points = np.array([placed.get(id, (0.5, 0.5)) for id in ids])
    if known.any():
        for new in np.flatnonzero(~known):
            points[new] = _best_spot(points[known], targets[new, known])
            known[new] = True
    elif len(ids) > 1:
        points = _fitted(_relaxed(_projected(targets), targets))
    return {id: (x, y) for id, (x, y) in zip(ids, points.round(4).tolist(), strict=True) if id not in placed}


def _targets(distances: Doubles) -> Doubles:
    """How far apart each pair should be drawn.

    Most topics share almost no words, so true distances would give a ring. Ranks are used instead: on an evenly
    filled disc, the nth nearest neighbour is as far away as the root of n.
    """
    ranks = np.argsort(np.argsort(distances - np.eye(len(distances)), kind="stable"), kind="stable")
    return np.asarray(1.2 * _RADIUS * np.sqrt(np.maximum(ranks + ranks.T, 1) / (2 * len(ranks))))


def _projected(targets: Doubles) -> Doubles:
    """Classical scaling, by power iteration."""
    squares = targets**2
    centred = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()
    start = axes = np.random.default_rng(0).normal(size=(len(targets), 2))
    for _ in range(30):
        axes = np.linalg.qr(centred @ axes)[0]
    return np.asarray((axes + 1e-3 * start) * np.sqrt(len(axes)) * _RADIUS / 2)


def _relaxed(points: Doubles, targets: Doubles) -> Doubles:
    """Stress majorisation (Gansner, Koren and North), in which near pairs weigh most."""
    weights = targets**-3.0
    np.fill_diagonal(weights, 0)
    pushes, totals = weights * targets, weights.sum(axis=1, keepdims=True)
    for _ in range(max(3, min(_ROUNDS, _MOST_PAIRS // targets.size))):
        pulls = pushes / _gaps(points, points)
        np.fill_diagonal(pulls, 0)
        moved = (weights @ points + pulls.sum(axis=1, keepdims=True) * points - pulls @ points) / totals
        points = 0.1 * points + 0.9 * moved  # all move at once, so a whole step would let a pair swing for ever
    return points


def _fitted(points: Doubles) -> Doubles:
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray(0.5 + (points - (low + high) / 2) * 2 * _RADIUS / (high - low).max())


def _best_spot(points: Doubles, targets: Doubles) -> Doubles:
    """Of a grid's points, that with the least stress, where lying on top of another topic costs most."""
    steps = np.linspace(_MARGIN, 1 - _MARGIN, max(_GRID, 3 * int(len(points) ** 0.5)))
    spots = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    gaps = _gaps(spots, points)
    return np.asarray(spots[((gaps - targets) ** 2 / gaps @ targets**-2.0).argmin()])


def _gaps(these: Doubles, those: Doubles) -> Doubles:
    across, down = these[:, :1] - those[:, 0], these[:, 1:] - those[:, 1]
    return np.asarray(np.sqrt(across * across + down * down + 1e-12))
