"""Every row's nearest rows, exactly.

A query's products with a tile of documents are summed, term by term, in an array that fits the first-level cache. The
inner loop only multiplies and adds: it keeps no list of the cells that it touched, since scanning the array with vector
instructions for the few sums that beat the query's worst match costs less.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.sparse as sp

from topicstream.kernels import THREADS, kernel, on_every_core
from topicstream.model.vocabulary import Floats
from topicstream.text.strings import Ints, frozen

_TILE = 6144  # documents: 24 KiB of sums
_RUN = 64  # sums that are checked at once
_BLOCK_CELLS = 2**16  # queries times matches, for one thread at a time

Nearest = tuple[np.ndarray, Ints, Floats]  # query rows; then [queries, limit] rows and scores, best first


def nearest(matrix: sp.csr_matrix, trusts: Floats, limit: int) -> Iterator[Nearest]:
    """In blocks of rows. A score of 0 is no match. Of equals, the earlier row wins. See `vectors.trust`."""
    useful = np.bincount(matrix.indices[matrix.data > 0], minlength=matrix.shape[1]) > 1
    matrix = matrix[:, useful].astype(np.float32, copy=False)
    tiles = [_inverted(matrix[first : first + _TILE]) for first in range(0, matrix.shape[0], _TILE)]
    step = max(_BLOCK_CELLS // limit, 1)
    blocks = [range(first, min(first + step, matrix.shape[0])) for first in range(0, matrix.shape[0], step)]
    for at in range(0, len(blocks), THREADS):
        yield from on_every_core(partial(_search, matrix, tiles, frozen(trusts), limit), blocks[at : at + THREADS])


def _inverted(tile: sp.csr_matrix) -> tuple[Ints, np.ndarray, Floats]:
    by_term = tile.tocsc()
    return by_term.indptr, by_term.indices.astype(np.uint16), by_term.data


def _search(
    matrix: sp.csr_matrix, tiles: list[tuple[Ints, np.ndarray, Floats]], trusts: Floats, limit: int, rows: range
) -> Nearest:
    matches, scores = np.zeros((len(rows), limit), np.int32), np.zeros((len(rows), limit), np.float32)
    for number, tile in enumerate(tiles):
        _offer(matrix.indptr, matrix.indices, matrix.data, rows.start, *tile, number * _TILE, trusts, matches, scores)
    return np.array(rows), matches, scores


@kernel
def _offer(
    offsets: Ints,
    terms: Ints,
    weights: Floats,
    first_query: int,
    term_offsets: Ints,
    documents: np.ndarray,
    term_weights: Floats,
    first_document: int,
    trusts: Floats,
    matches: Ints,
    scores: Floats,
) -> None:
    """Gives one tile's documents their places among each query's `matches` and `scores`."""
    sums, last = np.zeros(_TILE, np.float32), scores.shape[1] - 1
    for row in range(len(scores)):
        query = first_query + row
        for cell in range(offsets[query], offsets[query + 1]):
            term, weight = terms[cell], weights[cell]
            # Unsigned indices spare numba's check for negative ones.
            for posting in range(np.uint64(term_offsets[term]), np.uint64(term_offsets[term + 1])):
                sums[documents[posting]] += weight * term_weights[posting]
        if 0 <= query - first_document < _TILE:
            sums[query - first_document] = 0
        worst = scores[row, last]
        for run in range(0, _TILE, _RUN):
            promising = False
            for lane in range(_RUN):
                promising |= sums[np.uint64(run + lane)] > worst
            for place in range(run, run + _RUN * promising):
                if sums[np.uint64(place)] <= worst:
                    continue
                score, document = sums[place], first_document + place
                if trusts[document] < trusts[query]:
                    score *= trusts[document] / trusts[query]
                if score > worst:
                    at = last
                    while at and scores[row, at - 1] < score:
                        scores[row, at], matches[row, at] = scores[row, at - 1], matches[row, at - 1]
                        at -= 1
                    scores[row, at], matches[row, at] = score, document
                    worst = scores[row, last]
        sums[:] = 0
