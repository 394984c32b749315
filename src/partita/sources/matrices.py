"""Rows that come as one matrix, with their groups beside it: a bare array, or ready distances."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.sources.dataset import on_dataset
from partita.sources.files.options import FileOptions
from partita.sources.frames import is_instance
from partita.sources.held_rows import HeldRows
from partita.sources.opening import open_source
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import ROLES

_ROW = "(row)"


def is_bare(data: Any, options: Mapping[str, Any]) -> bool:
    """Whether the data are an array of numbers, none of whose columns an option names."""
    is_array = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "fiub"
    others = (value for name, value in options.items() if name not in ROLES)
    return is_array and all(value is None for value in others) and not _names_a_column(options, len(data))


def _names_a_column(options: Mapping[str, Any], n_rows: int) -> bool:
    for role in ROLES:
        given = options.get(role)
        items = given if isinstance(given, list | tuple) and role == "by" and len(given) < min(n_rows, 9) else [given]
        if any(map(np.isscalar, items)):
            return True
    return False


def as_square(data: Any) -> tuple[Any, "pd.Index[Any] | None"]:
    """A matrix and its rows' labels, from scipy's condensed form, scikit-bio's class or a frame; else the data."""
    if is_instance(data, "skbio", "DistanceMatrix"):
        return as_square(data.data)[0], pd.Index(data.ids)
    if isinstance(data, pd.DataFrame) and len(data) == data.shape[1] and all(x.kind in "fiu" for x in data.dtypes):
        has_same_labels = data.index.is_unique and data.columns.is_unique and data.index.isin(data.columns).all()
        return (data[data.index] if has_same_labels else data).to_numpy(float, na_value=np.nan), data.index
    if isinstance(data, list) and data and all(isinstance(row, list) and len(row) == len(data) for row in data):
        return np.array(data), None
    if isinstance(data, np.ndarray) and data.ndim == 1 and data.dtype.kind in "fiu":
        from scipy.spatial.distance import squareform

        if math.comb(n := math.isqrt(2 * len(data)) + 1, 2) != len(data):
            raise DataError("distances_not_condensed", size=len(data))
        limits.DISTANT_ROWS.check(n)
        return squareform(data), None
    return data, None


def held_matrix(matrix: Any, options: Mapping[str, Any], index: "pd.Index[Any] | None" = None) -> HeldRows:
    """The groups and the design go through the usual pass, beside a column that stands in for the matrix."""
    stand_in = open_source(pd.DataFrame({_ROW: np.zeros(matrix.shape[0])}, index), FileOptions())
    roles = {role: options.get(role) for role in ROLES}
    held = on_dataset(stand_in, roles | {"variables": [_ROW]}, partial(HeldRows.of, keep_totals=True))
    limits.DISTANT_CELLS.check(matrix.size)
    values = (matrix if len(held.positions) == len(matrix) else matrix[held.positions]).astype(float, copy=False)
    return held.with_values(values, numeric=tuple(f"x{j}" for j in range(matrix.shape[1])), order=())
