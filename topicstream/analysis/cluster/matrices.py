"""Arithmetic on the rows and columns of CSR matrices, which never fills in a zero."""

from contextlib import AbstractContextManager
from typing import cast

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS rounds differently on more threads. The work is shared out in fixed blocks instead."""
    return cast(AbstractContextManager[object], threadpool_limits(1))


def with_values(matrix: sp.csr_matrix, values: np.ndarray) -> sp.csr_matrix:
    return sp.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)


def scale_rows(matrix: sp.csr_matrix, factors: np.ndarray) -> sp.csr_matrix:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: sp.csr_matrix, factors: np.ndarray) -> sp.csr_matrix:
    return with_values(matrix, matrix.data * factors.take(matrix.indices))


def row_totals(matrix: sp.csr_matrix) -> np.ndarray:
    return np.asarray(matrix @ np.ones(matrix.shape[1]))


def column_sums(matrix: sp.csr_matrix) -> np.ndarray:
    return np.asarray(matrix.T @ np.ones(matrix.shape[0]))


def squared(matrix: sp.csr_matrix) -> sp.csr_matrix:
    return with_values(matrix, matrix.data**2)


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, but 0 for 0."""
    return np.asarray(np.divide(1, values, out=np.zeros(values.shape), where=values != 0))


def unit_rows(matrix: sp.csr_matrix) -> sp.csr_matrix:
    return scale_rows(matrix, inverse(np.sqrt(row_totals(squared(matrix)))))


def column_spreads(matrix: sp.csr_matrix) -> np.ndarray:
    """Each column's sample standard deviation, which is exactly 0 if its values are all the same."""
    rows, squares = matrix.shape[0], column_sums(squared(matrix))
    deviations = squares - column_sums(matrix) ** 2 / rows
    return np.asarray(np.sqrt(np.where(deviations > 1e-11 * squares, deviations, 0) / (rows - 1)))


def cluster_sums(matrix: sp.csr_matrix, labels: np.ndarray) -> sp.csr_matrix:
    """[clusters, columns]. A row whose label is negative is in none."""
    rows = np.flatnonzero(labels >= 0)
    return sp.csr_matrix((np.ones(len(rows)), (labels[rows], rows)), (labels.max() + 1, len(labels))) @ matrix
