"""A contingency table, dense or sparse: the summary that correspondence analysis reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from partita.numerics import Array
from partita.summary.moments import Moments
from partita.summary.summary import Levels, Summary, check_groups, check_levels
from partita.summary.tally import Crosstab, Tally
from partita.summary.tidy import group_index
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import quoted
from partita.vocabulary.schema import MISSING_LEVEL, Schema

# A table made from rows is stored dense up to this many cells.
_DENSE_CELLS = 250_000


@dataclass(frozen=True)
class Contingency:
    counts: Any
    """A float array or a CSR array. Blank cells are NaN."""
    rows: "pd.Index[Any]"
    columns: "pd.Index[Any]"
    schema: Schema
    squared_weights: Any = None
    """With sampling weights, Σw² of each cell; `counts` is then Σw, scaled to add up to the number of rows."""

    @classmethod
    def of(cls, summary: Summary) -> Self:
        """The groups crossed with the summary's one categorical variable."""
        labels, table, schema = summary.levels[0].labels, summary.levels[0].table, summary.schema
        scale = table.tally.count.sum() / table.tally.weight.sum()

        def matrix(values: Array) -> Any:
            cells = sparse.csr_array((values, (table.rows, table.columns)), shape=table.shape)
            return cells.toarray() if np.prod(table.shape) <= _DENSE_CELLS else cells

        whole = cls(
            matrix(table.tally.weight * scale),
            group_index(summary.groups, schema),
            pd.Index(labels, name=schema.categorical[0]),
            schema,
            matrix(table.tally.layers[2] * scale**2) if table.tally.is_weighted else None,
        )
        return whole.part(columns=whole.column_totals > 0)

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.counts))

    @property
    def has_positions(self) -> bool:
        """Whether the columns have only their positions for names, as those of an array do."""
        return self.columns.dtype.kind == "i" and self.columns.name is None

    @property
    def values(self) -> Array:
        """The stored cells."""
        return np.asarray(self.counts.data if self.is_sparse else self.counts)

    @cached_property
    def row_totals(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def column_totals(self) -> Array:
        return np.asarray(self.counts.sum(axis=0))

    @cached_property
    def holds_counts(self) -> bool:
        """Whether the cells are numbers of observations, so that tests mean something."""
        if self.squared_weights is not None:
            return True
        values = self.values.ravel(order="K")
        blocks = (values[start : start + 2**16] for start in range(0, values.size, 2**16))
        return all(np.abs(block - np.rint(block)).max() < 1e-9 for block in blocks) and bool(values.max() >= 1)

    @property
    def adds_up_to_100(self) -> bool:
        """Whether every row, or every column, could be rounded percentages."""
        sides = [(self.row_totals, len(self.columns)), (self.column_totals, len(self.rows))]
        is_near = (np.abs(totals - 100).max() <= min(n_cells // 3, 3) for totals, n_cells in sides)
        return not self.schema.is_long_table and any(is_near)

    def transposed(self) -> Self:
        squared = None if self.squared_weights is None else self.squared_weights.T
        flipped = type(self)(self.counts.T, self.columns, self.rows, self.schema, squared)
        # Totals cost a pass over the table, so those already known go along.
        for ours, theirs in [("row_totals", "column_totals"), ("column_totals", "row_totals")]:
            if ours in vars(self):
                vars(flipped)[theirs] = vars(self)[ours]
        return flipped

    def part(self, rows: Array | None = None, columns: Array | None = None) -> Self:
        """The lines chosen by two masks."""
        table = self
        if rows is not None and not rows.all():
            squared = None if self.squared_weights is None else self.squared_weights[rows]
            table = replace(self, counts=self.counts[rows], rows=self.rows[rows], squared_weights=squared)
        return table if columns is None or columns.all() else table.transposed().part(columns).transposed()

    def without_missing(self) -> Self:
        return self.part(np.asarray(self.rows != MISSING_LEVEL), np.asarray(self.columns != MISSING_LEVEL))

    def noting(self, *notes: str) -> Self:
        return replace(self, schema=self.schema.noting(*notes)) if notes else self

    def require_valid_cells(self) -> None:
        values = self.values
        if np.isfinite(self.row_totals).all() and values.min(initial=0) >= 0:
            return
        cells = sparse.coo_array(self.counts)
        first = int(np.argmax(~(np.isfinite(cells.data) & (cells.data >= 0))))
        value = cells.data[first]
        cell = f"The cell in row {quoted(self.rows[cells.row[first]])}, column {quoted(self.columns[cells.col[first]])}"
        if np.isnan(value):
            raise DataError(f"{cell} is blank. Fill it in, or set `blank_as_zero` if blanks mean 0.")
        raise DataError(f"{cell} is {value:g}. A contingency table holds finite counts, never negative.")

    def as_summary(self) -> Summary:
        """The summary of the rows that the table counts, its lines being the groups."""
        if not self.holds_counts:
            raise DataError(
                "Without `by` the data are read as a contingency table, but these cells are not whole counts. "
                "Name the group column with `by`, or use `ca` for a table of shares."
            )
        by, variable = str(self.rows.name or "row"), str(self.columns.name or "column")
        groups, levels = tuple(self.rows.tolist()), tuple(self.columns.tolist())
        schema = replace(self.schema, by=(by,), numeric=(), categorical=(variable,))
        check_groups(schema, len(groups))
        check_levels(variable, len(levels))
        cells, sizes, nothing = sparse.coo_array(self.counts), self.row_totals[None], np.zeros((len(groups), 0))
        table = Crosstab(cells.shape, cells.row, cells.col, Tally(np.rint(cells.data)[None]))
        moments = Moments(Tally(sizes[..., None]), nothing, nothing, nothing)
        return Summary(schema, groups, Tally(sizes), moments, None, (Levels(levels, table),))
