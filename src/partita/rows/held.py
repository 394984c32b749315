"""Rows that are held in memory together, for the methods that compare each row with every other."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.gram import dense_blocks
from partita.rows.batch import Batch
from partita.rows.reader import GroupedRows
from partita.rows.sparse import SparseNumbers


def held(batch: Batch, groups: Array) -> GroupedRows:
    """Sparse rows stay sparse. They come as one batch, and so are never stacked."""
    numbers = batch.numbers
    values = _own_copy(numbers.entries) if isinstance(numbers, SparseNumbers) else numbers.take(np.arange(len(batch)))
    return GroupedRows(values, groups, batch.frequency, batch.weights).in_design(batch)


def _own_copy(entries: Any) -> Any:
    """With the types that scikit-learn's distances need."""
    values = sparse.csr_array(entries, dtype=float, copy=True)
    values.indices, values.indptr = sparse.safely_cast_index_arrays(values, np.int32)
    return values


def stacked(parts: Iterable[GroupedRows]) -> GroupedRows:
    columns = zip(*parts, strict=True)
    return GroupedRows._make(same[0] if len(same) == 1 or same[0] is None else np.concatenate(same) for same in columns)


def have_equal_weights(rows: GroupedRows) -> bool:
    return bool(np.ptp(rows.weights) <= 1e-9 * rows.weights.max())


def value_keys(values: Array) -> Array:
    """A number for each row, dense or sparse, that only an equal row shares."""
    direction = np.random.default_rng(0).standard_normal(values.shape[1])
    return np.asarray(values @ direction)


def unitless_keys(values: Any) -> Array:
    """Likewise for rows with gaps, in an order that the variables' units and origins do not change."""
    random, keys = np.random.default_rng(0), np.zeros(values.shape[0])
    for block in dense_blocks(values):
        low, high = np.fmin.reduce(block), np.fmax.reduce(block)
        keys += np.nan_to_num(ratio(block - low, high - low, 0.0), copy=False, nan=-1) @ random.standard_normal(
            len(low)
        )
    return keys


def settled_order(rows: GroupedRows, keys: Array) -> Array:
    """Each row as often as it occurs, in an order that owes nothing to the one in which they came."""
    order = np.lexsort([part for part in (rows.groups, keys, rows.units, rows.strata) if part is not None])
    return order.repeat(rows.frequency[order].astype(np.intp))
