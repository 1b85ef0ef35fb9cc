"""For each pair of sparse rows, the sum over the columns of some difference f(a, b).

That sum is own(i) + own(j) + the sum of g(a, b) over the columns that both rows fill, where own is the sum of f(a, 0)
and g(a, b) = f(a, b) - f(a, 0) - f(0, b). So the work grows with what two texts share, and not with the vocabulary.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from topicstream.kernels import kernel
from topicstream.text.strings import helper

SQUARE, ABSOLUTE, CANBERRA, UNEQUAL, POWER, ENTROPY = range(6)
BLOCK_ROWS = 128  # fixed, so that the result is the same on any number of threads
# A column that more than this share of the rows fill is quicker to go through whole, zeros and all.
DENSE_SHARES = {SQUARE: 1 / 10, ABSOLUTE: 1 / 6}
ROUNDING = 1e-13  # a sum this small beside its parts is what is left of two equal rows

Spread: TypeAlias = Callable[[Callable[[int], None], Iterable[int]], Any]
# Turns the sums of rows [a, b) with rows [a, n) into distances. It also gets the two ranges, as indices that broadcast.
Finish: TypeAlias = Callable[[np.ndarray, Any, Any], np.ndarray]


def own_sums(rows: sp.csr_matrix, kind: int, power: float = 1) -> np.ndarray:
    return _own_sums(rows.indptr, rows.data, kind, float(power))


def condensed(
    rows: sp.csr_matrix, kind: int, own: np.ndarray, finish: Finish, spread: Spread, power: float = 1
) -> np.ndarray:
    """The distances of all pairs, in the order of scipy's `pdist`."""
    count = rows.shape[0]
    filled = np.bincount(rows.indices, minlength=rows.shape[1])
    is_dense = filled > max(DENSE_SHARES.get(kind, 1) * count, 1)
    cells = rows.indptr, rows.indices, rows.data
    places, sizes = np.where(is_dense, np.cumsum(is_dense) - 1, -1), filled * (~is_dense & (filled > 1))
    dense, ends = np.zeros((count, places.max() + 1)), np.cumsum(sizes)
    later, their_rows, their_values = _by_column(*cells, places, ends - sizes, ends, dense)
    by_column = np.ascontiguousarray(dense.T) if kind == ABSOLUTE else np.empty((0, count))
    result = np.empty(count * (count - 1) // 2)

    def fill(start: int) -> None:
        stop = min(start + BLOCK_ROWS, count)
        sums = (-2 * dense[start:stop]) @ dense[start:].T if kind == SQUARE else np.zeros((stop - start, count - start))
        _add_absolute(sums, by_column, start)
        _add_shared(sums, start, *cells, later, ends, their_rows, their_values, own, kind, float(power))
        _copy_upper(finish(sums, np.s_[start:stop, None], np.s_[start:]), start, count, result)

    spread(fill, range(0, count, BLOCK_ROWS))
    return result


@helper
def _difference(kind: int, a: float, b: float, power: float) -> float:
    if kind == SQUARE:
        return (a - b) ** 2
    if kind == ABSOLUTE:
        return abs(a - b)
    if a == b:
        return 0.0
    if kind == CANBERRA:
        return abs(a - b) / (abs(a) + abs(b))
    if kind == POWER:
        return math.pow(abs(a - b), power)
    if kind == ENTROPY:
        return a * math.log(2 * a / (a + b)) + b * math.log(2 * b / (a + b)) if a and b else (a + b) * math.log(2)
    return 1.0


@kernel
def _own_sums(offsets: np.ndarray, values: np.ndarray, kind: int, power: float) -> np.ndarray:
    own = np.zeros(len(offsets) - 1)
    for row in range(len(own)):
        for value in values[offsets[row] : offsets[row + 1]]:
            own[row] += _difference(kind, value, 0.0, power)
    return own


@kernel
def _by_column(
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    dense: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fills `dense` with the columns that have a place there, and sorts the others' cells by column, using up `starts`.

    It returns, for each cell, where its column's later cells start; and the sorted cells' rows and values.
    """
    later, their_rows, their_values = np.empty(len(values), np.int64), np.empty(ends[-1], np.uint32), np.empty(ends[-1])
    for row in range(len(dense)):
        for cell in range(offsets[row], offsets[row + 1]):
            column = columns[cell]
            if places[column] >= 0:
                dense[row, places[column]] = values[cell]
            elif starts[column] < ends[column]:
                their_rows[starts[column]], their_values[starts[column]] = row, values[cell]
                starts[column] += 1
            later[cell] = starts[column]
    return later, their_rows, their_values


@kernel
def _add_absolute(sums: np.ndarray, by_column: np.ndarray, start: int) -> None:
    for first in range(0, sums.shape[1], 512):  # a strip that stays in the cache
        for row in range(len(sums)):
            strip = sums[row, first : first + 512]
            for column in range(len(by_column)):
                a, others = by_column[column, start + row], by_column[column, start + first :]
                if a:
                    for at in range(len(strip)):
                        strip[at] += abs(a - others[at]) - abs(others[at]) - abs(a)


@kernel
def _add_shared(
    sums: np.ndarray,
    start: int,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    later: np.ndarray,
    ends: np.ndarray,
    their_rows: np.ndarray,
    their_values: np.ndarray,
    own: np.ndarray,
    kind: int,
    power: float,
) -> None:
    for row in range(start, start + len(sums)):
        line, others = sums[row - start], own[start:]
        for cell in range(offsets[row], offsets[row + 1]):
            a, first, last = values[cell], np.uint64(later[cell]), np.uint64(ends[columns[cell]])
            if kind == SQUARE:
                for at in range(first, last):
                    line[np.uint64(their_rows[at] - start)] -= 2 * a * their_values[at]
            else:
                alone = _difference(kind, a, 0.0, power)
                for at in range(first, last):
                    b = their_values[at]
                    shared = _difference(kind, a, b, power) - _difference(kind, b, 0.0, power) - alone
                    line[np.uint64(their_rows[at] - start)] += shared
        for at in range(len(line)):
            apart = own[row] + others[at]
            line[at] = line[at] + apart if line[at] + apart > ROUNDING * apart else 0.0


@kernel
def _copy_upper(block: np.ndarray, start: int, count: int, result: np.ndarray) -> None:
    for row in range(start, start + len(block)):
        source, target = block[row - start, row - start + 1 :], result[row * (2 * count - row - 1) // 2 :]
        for at in range(len(source)):
            target[at] = source[at]
