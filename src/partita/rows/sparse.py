"""Numeric variables that are mostly zero, and are never made dense as a whole."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.rows.batch import Numbers


@dataclass(frozen=True)
class SparseNumbers(Numbers):
    values: Any
    """A CSR array without duplicates. It may store zeros and NaN, and may share its memory with the user's."""

    @property
    def is_row_major(self) -> bool:
        return True

    @property
    def entries(self) -> Any:
        """The rows that count."""
        return self.values if self.kept is None else self.values[self.kept]

    def _gaps_in_all_rows(self, besides: Collection[int]) -> Array:
        cells = self.values
        if cells.dtype.kind != "f" or not np.isnan(cells.data.max(initial=0)):
            return np.zeros(self.n_rows, dtype=np.intp)
        gaps = np.flatnonzero(np.isnan(cells.data))
        return np.asarray(np.diff(gaps[~np.isin(cells.indices[gaps], list(besides))].searchsorted(cells.indptr)))

    @cached_property
    def _by_column(self) -> Any:
        return sparse.csc_array(self.entries)

    def stored(self, j: int) -> tuple[Array, Array]:
        """The rows on which a variable has an entry, and those entries."""
        cells = self._by_column
        own = slice(cells.indptr[j], cells.indptr[j + 1])
        return cells.indices[own], cells.data[own]

    def column(self, j: int) -> Array:
        column, (rows, values) = np.zeros(self._by_column.shape[0]), self.stored(j)
        column[rows] = values
        return column

    def take(self, rows: Array | slice) -> Array:
        return np.asarray(self.values[rows if self.kept is None else self.kept[rows]].toarray(), dtype=float)

    def minus(self, centre: Array) -> Array:
        matrix = self.take(slice(None))
        return np.subtract(matrix, centre, out=matrix)
