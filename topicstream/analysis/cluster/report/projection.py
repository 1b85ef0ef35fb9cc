"""Places texts on a plane, from their distances alone."""

import numpy as np
from scipy.linalg import eigh

from topicstream.kernels import kernel

PERPLEXITY = 30  # about how many neighbours each text keeps near
EARLY_STEPS, STEPS = 100, 400


def scaled(distances: np.ndarray) -> np.ndarray:
    """Classical multidimensional scaling: [texts, 2], as true to all the distances as a flat view can be."""
    count, inner = len(distances), -0.5 * distances**2
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    variances, axes = eigh(inner, subset_by_index=(count - 2, count - 1))
    places = (axes * np.sqrt(np.where(variances > 1e-12 * variances[-1], variances, 0)))[:, ::-1]
    return np.asarray(places * np.sign(places[np.abs(places).argmax(axis=0), [0, 1]]))


def embedded(distances: np.ndarray) -> np.ndarray:
    """t-SNE (van der Maaten and Hinton 2008), exactly, from `scaled`: among many texts it keeps neighbours together."""
    affinities = _affinities(distances)
    places = scaled(distances).T
    places = np.ascontiguousarray(places * 1e-4 / (places[0].std() or 1), np.float32)
    moves, gains = np.zeros_like(places), np.ones_like(places)
    pull, push = np.empty_like(places), np.empty_like(places)
    for step in range(STEPS):
        exaggeration, momentum = (12, 0.5) if step < EARLY_STEPS else (1, 0.8)
        total = _forces(affinities, places[0], places[1], pull, push)
        slope = 4 * (exaggeration * pull - push / total)
        gains = np.maximum(np.where(slope * moves < 0, gains + 0.2, gains * 0.8), 0.01)
        moves = momentum * moves - len(distances) / exaggeration / 4 * gains * slope
        places += moves
    return places.T.astype(float)


def _affinities(distances: np.ndarray) -> np.ndarray:
    """Each text shares its attention among its nearest, as sharply as gives it PERPLEXITY."""
    others = distances**2 + np.diag(np.full(len(distances), np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, : min(3 * PERPLEXITY, len(others) - 1)]
    gaps = np.take_along_axis(others, nearest, axis=1)
    gaps = (gaps - gaps[:, :1]) / np.maximum(gaps[:, -1:] - gaps[:, :1], 1e-300)
    sharpness = np.zeros((len(gaps), 1))  # its logarithm, found by halving
    for step in 8 / 2.0 ** np.arange(16):
        shares = np.exp(-gaps * np.exp(sharpness))
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares + 1e-300)).sum(axis=1, keepdims=True)
        sharpness += np.where(entropy > np.log(PERPLEXITY), step, -step)
    affinities = np.zeros(others.shape, np.float32)
    np.put_along_axis(affinities, nearest, shares / (2 * len(others)), axis=1)
    return np.asarray(affinities + affinities.T)


@kernel
def _forces(affinities: np.ndarray, xs: np.ndarray, ys: np.ndarray, pull: np.ndarray, push: np.ndarray) -> float:
    """Fills `pull` and `push`, [2, texts], and returns the nearness of all pairs together."""
    one, total = np.float32(1), -float(len(xs))
    for text in range(len(xs)):
        pull_x = pull_y = push_x = push_y = near = np.float32(0)
        for other in range(len(xs)):
            across, up = xs[text] - xs[other], ys[text] - ys[other]
            nearness = one / (one + across * across + up * up)
            drawn, repelled = affinities[text, other] * nearness, nearness * nearness
            pull_x, pull_y = pull_x + drawn * across, pull_y + drawn * up
            push_x, push_y = push_x + repelled * across, push_y + repelled * up
            near += nearness
        pull[0, text], pull[1, text], push[0, text], push[1, text] = pull_x, pull_y, push_x, push_y
        total += float(near)
    return total
