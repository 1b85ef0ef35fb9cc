"""Places topics in the unit square, so that those which are alike lie close together.

This is t-SNE on the ranks of distances: most topics share almost no words, so true distances would give a ring.
scikit-learn's takes longer to import than a first view may, and cannot add a point among fixed ones.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from topicstream.model._vectors import Doubles
from topicstream.text.strings import Flags

Place = tuple[float, float]

_MARGIN = 0.04
_ROUNDS, _MOST_PAIRS = 250, 10**8  # over all rounds
_GRID = 64
_CLEAR = np.log1p(0.7**2)  # a newcomer may lie a little nearer to others than they do


def lay_out(ids: Sequence[int], distances: Doubles, placed: Mapping[int, Place]) -> dict[int, Place]:
    """Places for those of the topics that have none. The others stay where they are."""
    ranks = np.argsort(np.argsort(distances - np.eye(len(ids)), kind="stable"), kind="stable")
    ties = np.where(ranks, np.maximum(ranks, 1) ** -1.5, 0)
    ties, room = ties + ties.T, 0.6 / len(ids) ** 0.5
    known = np.array([id in placed for id in ids])
    points = np.array([placed.get(id, (0.5, 0.5)) for id in ids])
    if known.any():
        _fill_in(points, known, ties, room)
    elif len(ids) > 1:
        rounds = max(10, min(_ROUNDS, _MOST_PAIRS // ties.size))
        points = _spread(_embedded(ties / ties.sum(), rounds), room, rounds // 8)
    return {id: (x, y) for id, (x, y) in zip(ids, points.round(4).tolist(), strict=True) if id not in placed}


def _embedded(ties: Doubles, rounds: int) -> Doubles:
    """Gradient descent with momentum, where ties pull harder at first (van der Maaten and Hinton, 2008)."""
    points = np.random.default_rng(0).normal(0, 0.01, (len(ties), 2))
    step = np.zeros_like(points)
    for done in range(rounds):
        pull = 4 if done < rounds // 3 else 1
        nearness = 1 / (1 + _squared_gaps(points, points))
        np.fill_diagonal(nearness, 0)
        step = 0.8 * step + len(ties) / pull * _pushed(points, (nearness / nearness.sum() - pull * ties) * nearness)
        points += step
    return points


def _spread(points: Doubles, room: float, rounds: int) -> Doubles:
    """Fits them into the square, and parts those that lie nearer than `room`."""
    for _ in range(rounds):
        points = _fitted(points)
        gaps = np.sqrt(_squared_gaps(points, points) + np.eye(len(points)) + 1e-12)
        points += _pushed(points, np.maximum(room / gaps - 1, 0) / 2)
    return _fitted(points)


def _pushed(points: Doubles, forces: Doubles) -> Doubles:
    """For each point, the sum of its offsets from the others, each times their force."""
    return np.asarray(forces.sum(axis=1, keepdims=True) * points - forces @ points)


def _fitted(points: Doubles) -> Doubles:
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray(0.5 + (points - (low + high) / 2) * (1 - 2 * _MARGIN) / (high - low).max())


def _fill_in(points: Doubles, known: Flags, ties: Doubles, room: float) -> None:
    """Moves each other point to the spot on a grid that is nearest to its neighbours, of those that have room."""
    steps = np.linspace(_MARGIN, 1 - _MARGIN, _GRID)
    spots = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    costs = np.log1p(_squared_gaps(points, spots) / room**2) * known[:, None]
    nearest = costs[known].min(axis=0)
    for new in np.flatnonzero(~known):
        free = nearest >= min(_CLEAR, nearest.max())
        points[new] = spots[np.where(free, ties[new] @ costs, np.inf).argmin()]
        costs[new] = np.log1p(_squared_gaps(points[new, None], spots)[0] / room**2)
        nearest = np.minimum(nearest, costs[new])


def _squared_gaps(these: Doubles, those: Doubles) -> Doubles:
    across, down = these[:, :1] - those[:, 0], these[:, 1:] - those[:, 1]
    return np.asarray(across * across + down * down)
