"""Rows that are held in memory together, for the methods that compare each row with every other."""

from collections.abc import Iterable

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.reader import GroupedRows


def held(batch: Batch, groups: Array) -> GroupedRows:
    return GroupedRows(batch.numbers.take(np.arange(len(batch))), groups, batch.frequency, batch.weights).in_design(
        batch
    )


def stacked(parts: Iterable[GroupedRows]) -> GroupedRows:
    columns = zip(*parts, strict=True)
    return GroupedRows._make(same[0] if len(same) == 1 or same[0] is None else np.concatenate(same) for same in columns)


def have_equal_weights(rows: GroupedRows) -> bool:
    return bool(np.ptp(rows.weights) <= 1e-9 * rows.weights.max())


def value_keys(values: Array) -> Array:
    """A number for each row, dense or sparse, that only an equal row shares."""
    direction = np.random.default_rng(0).standard_normal(values.shape[1])
    return np.asarray(values @ direction)


def settled_order(rows: GroupedRows, keys: Array) -> Array:
    """Each row as often as it occurs, in an order that owes nothing to the one in which they came."""
    order = np.lexsort([part for part in (rows.groups, keys, rows.units, rows.strata) if part is not None])
    return order.repeat(rows.frequency[order].astype(np.intp))
