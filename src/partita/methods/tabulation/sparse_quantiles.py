"""Exact quantiles of sparse rows. Most lie among the zeros, and only the variables with one elsewhere are sorted."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.sparse import SparseNumbers
from partita.summary.windows import Bins

_ENTRIES_AT_A_TIME = 2**20


def sparse_quantiles(batch: Batch, rows: Sequence[Array], targets: Array) -> tuple[Array, Array, Array]:
    """For each set of rows and each variable: the values at which `targets` of weight are reached; the weight of all
    its values; and their weighted sum.
    """
    matrix, mass = cast(SparseNumbers, batch.numbers).values, batch.frequency * batch.weights
    found, (weights, sums) = np.zeros(targets.shape), np.zeros((2, *targets.shape[:2]))
    for k, own in enumerate(rows):
        cells = matrix if len(own) == matrix.shape[0] else matrix[batch.kept[own]]
        below, above, gaps, sums[k] = _signed_weights(cells, mass[own])
        weights[k] = mass[own].sum() - gaps
        zeros, wanted = weights[k] - below - above, targets[k].reshape(len(below), -1)
        is_zero = ((wanted > below[:, None]) & (wanted <= (below + zeros)[:, None])).all(axis=1)
        columns = np.flatnonzero(~is_zero)
        reached = np.bincount(cells.indices, minlength=len(below))[columns].cumsum() if columns.size else columns
        for some in np.split(columns, np.flatnonzero(np.diff(reached // _ENTRIES_AT_A_TIME)) + 1):
            if some.size:
                bins = _sorted(sparse.coo_array(cells[:, some]), mass[own], zeros[some])
                found[k, some] = bins.locate(wanted[some]).guess.reshape(len(some), *targets.shape[2:])
    return found, weights, sums


def _signed_weights(cells: Any, mass: Array) -> Array:
    """For each variable, the weight of its negative, its positive and its missing values, and their weighted sum."""
    found, step = np.zeros((4, cells.shape[1])), max(_ENTRIES_AT_A_TIME * len(mass) // max(cells.nnz, 1), 1)
    for start in range(0, len(mass), step):
        band = cells[start : start + step]
        values = band.data.astype(float)
        is_gap = np.isnan(values)
        for line, entries in zip(found, (values < 0, values > 0, is_gap, np.where(is_gap, 0, values)), strict=True):
            if entries.any():
                marked = sparse.csr_array((entries.astype(float), band.indices, band.indptr), shape=band.shape)
                line += mass[start : start + step] @ marked
    return found


def _sorted(cells: Any, mass: Array, zeros: Array) -> Bins:
    """Each value as a bin of its own, with one for all the zeros of a variable."""
    counts, (with_zeros,) = np.abs(cells.data.astype(float)) > 0, np.nonzero(zeros > 0)
    owners = np.concatenate([cells.col[counts], with_zeros])
    values = np.concatenate([cells.data[counts].astype(float), np.zeros(len(with_zeros))])
    order = np.lexsort([values, owners])
    weights = np.concatenate([mass[cells.row[counts]], zeros[with_zeros]])
    return Bins(owners[order], values[order], values[order], weights[order])
