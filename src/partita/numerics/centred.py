"""Sparse rows measured from a centre, which fills none of their zeros."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.numerics.threads import WORKERS

_ENTRIES_IN_A_BAND = 2**21


def partly_centred(cells: Any, centre: Array) -> tuple[Any, Array]:
    """A new CSR array, and what is still to be taken from each of its rows.

    To subtract after a product would lose the digits of a column that is nearly full and far from 0. Those columns are
    centred at once, which adds few entries.
    """
    cells = sparse.csr_array(cells, dtype=float, copy=True)
    is_full = 4 * np.bincount(cells.indices, minlength=len(centre)) > 3 * cells.shape[0]
    if not (full := np.flatnonzero(is_full)).size:
        return cells, centre
    edges = np.arange(cells.shape[0] + 1) * len(full)
    columns = np.tile(full.astype(cells.indices.dtype), cells.shape[0])
    lines = sparse.csr_array((np.tile(centre[full], cells.shape[0]), columns, edges), shape=cells.shape)
    return cells - lines, np.where(is_full, 0, centre)


def centred_product(cells: Any, centre: Array, coefficients: Array) -> Array:
    cells, rest = partly_centred(cells, centre)
    return np.asarray(cells @ coefficients - rest @ coefficients)


def centred_operator(cells: Any, rows: Array, centre: Array, row_scales: Array, column_scales: Array) -> Any:
    """Some rows less the centre, scaled on both sides, as a matrix that is known through its products."""
    from scipy.sparse.linalg import LinearOperator

    n_bands = max(-(-cells.nnz // _ENTRIES_IN_A_BAND), WORKERS if cells.nnz > 300_000 else 1)
    spans = [slice(*ends) for ends in pairwise(np.linspace(0, len(rows), n_bands + 1).astype(int).tolist())]
    bands = [(span, *partly_centred(cells[rows[span]], centre)) for span in spans]
    # One pool for all the products; its threads end when the operator is dropped.
    pool = ThreadPoolExecutor(WORKERS)
    each: Any = pool.map if n_bands > 1 else map

    def times(x: Array) -> Array:
        x = (x.T * column_scales).T
        return np.asarray((np.concatenate(list(each(lambda band: band[1] @ x - band[2] @ x, bands))).T * row_scales).T)

    def transposed_times(y: Array) -> Array:
        y = (y.T * row_scales).T
        parts = each(lambda band: band[1].T @ y[band[0]] - np.multiply.outer(band[2], y[band[0]].sum(axis=0)), bands)
        return np.asarray((np.asarray(sum(parts)).T * column_scales).T)

    shape = len(rows), len(centre)
    return LinearOperator(shape, times, transposed_times, matmat=times, dtype=float, rmatmat=transposed_times)
