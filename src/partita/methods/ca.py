"""Correspondence analysis: which rows and columns of a table go together?"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.clouds import PointCloud, axes_table, kept_axes
from partita.methods.independence import IndependenceTest, small_cell_notes
from partita.methods.result import Model, table, weight_notes
from partita.methods.stability import MapStability
from partita.numerics import Array
from partita.numerics.decomposition import axis_signs, ratio
from partita.numerics.residuals import Residuals, profile_distances
from partita.numerics.tails import log_chi2_tail, p_columns
from partita.numerics.threads import serial_blas
from partita.summary.contingency import Contingency
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError, require_alpha, require_count
from partita.vocabulary.phrases import counted, named
from partita.vocabulary.schema import Schema


def _frame(values: Any, lines: Contingency) -> pd.DataFrame:
    if not isinstance(values, np.ndarray):
        return pd.DataFrame.sparse.from_spmatrix(values, lines.rows, lines.columns)  # type: ignore[no-any-return,attr-defined]
    return pd.DataFrame(values, lines.rows, lines.columns)


@dataclass(frozen=True, eq=False, repr=False)
class Profiles(PointCloud):
    """The rows or the columns of a table, as points."""

    _lines: Contingency = field(kw_only=True)
    _centre: Array = field(kw_only=True)

    exported = (*PointCloud.exported, "profiles")

    @property
    def _profiles(self) -> Any:
        return self._lines.counts / self._lines.row_totals[:, None]

    @table
    def profiles(self) -> pd.DataFrame:
        """Each line divided by its total."""
        return _frame(self._profiles, self._lines)

    @table
    def distances(self) -> pd.DataFrame:
        """The χ² distance between each pair of profiles."""
        from scipy.spatial.distance import pdist, squareform

        limits.DERIVED_CELLS.check(len(self) ** 2, "The table of distances between all pairs")
        scaled = self._profiles / np.sqrt(self._centre)
        if not self._lines.is_sparse:
            return pd.DataFrame(squareform(pdist(scaled)), self.labels, self.labels)
        products = (scaled @ scaled.T).toarray()
        squared = products.diagonal() + products.diagonal()[:, None] - 2 * products
        return pd.DataFrame(np.sqrt(np.maximum(squared, 0)), self.labels, self.labels)


@dataclass(frozen=True, eq=False, repr=False)
class Correspondence(Model):
    _table: Contingency
    _extra_rows: Contingency | None = None
    _extra_columns: Contingency | None = None
    """Transposed, so that its lines are rows too."""
    alpha: float = 0.05
    n_axes: int | None = None
    seed: int = 0

    exported = (
        "n",
        "total_inertia",
        "test",
        "axes",
        "axis_guide",
        "rows",
        "columns",
        "supplementary_rows",
        "supplementary_columns",
        "observed",
        "expected",
        "residuals",
    )

    def __post_init__(self) -> None:
        require_alpha(self.alpha)
        require_count("n_axes", self.n_axes)
        require_count("seed", self.seed, least=0)
        n_rows, n_columns = self._table.counts.shape
        if min(n_rows, n_columns) < 2:
            raise DataError(
                f"The table has {counted(n_rows, 'row')} and {counted(n_columns, 'column')} with counts in them. "
                "Correspondence analysis needs at least two of each."
            )
        limits.DENSE_CELLS.check(
            (n_rows + n_columns) * self._wanted_axes, "With this `n_axes`, the table of coordinates"
        )

    @property
    def _wanted_axes(self) -> int:
        return kept_axes(self.n_axes, min(self._table.counts.shape) - 1)

    @cached_property
    def _residuals(self) -> Residuals:
        lines = self._table
        return Residuals(lines.counts, lines.row_totals / self.n, lines.column_totals / self.n, self.n)

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """The eigenvalues, and the columns' standard coordinates."""
        eigenvalues, standard = self._residuals.axes(self._wanted_axes, self._table.columns)
        return eigenvalues, standard * axis_signs(standard, self._table.columns)

    @property
    def schema(self) -> Schema:
        return self._table.schema

    @cached_property
    def notes(self) -> tuple[str, ...]:
        lines, residuals, notes = self._table, self._residuals, list(super().notes)
        if not lines.holds_counts:
            notes.append("The cells are not whole counts (percentages?), so the map holds but there is no χ² test.")
        elif lines.adds_up_to_100:
            notes.append("The lines add up to 100, as percentages do. `test` holds only if the cells are counts.")
        if residuals.n_blocks > 1:
            block = residuals.blocks[0]
            smallest = lines.rows[block == np.bincount(block, residuals.row_mass).argmin()]
            notes.append(
                f"The table falls into {residuals.n_blocks:,} disconnected blocks that share no column (the smallest "
                f"holds {named(smallest, 4)}). Eigenvalues of 1 only tell the blocks apart: analyse each by itself."
            )
        notes += small_cell_notes({"": self.test}, "of the table")
        return (*notes, *weight_notes(self.schema, self.n, self._strata[1].sum()))

    @cached_property
    def n(self) -> float:
        """The table's grand total."""
        return float(self._table.row_totals.sum())

    @property
    def total_inertia(self) -> float:
        """χ² / n, however many axes are kept."""
        return self._residuals.inertia

    @table
    def axes(self) -> pd.DataFrame:
        return axes_table(self._axes[0], self.total_inertia)

    @cached_property
    def _strata(self) -> tuple[Contingency, Array]:
        """The lines that count for their effective sizes: those of the side by which the weights vary most."""
        if self._table.squared_weights is None:
            return self._table, self._table.row_totals
        sides = [self._table, self._table.transposed()]
        sized = [(side, side.row_totals**2 / side.squared_weights.sum(axis=1)) for side in sides]
        return max(sized, key=lambda pair: pair[1].sum())

    @cached_property
    def test(self) -> IndependenceTest:
        """Pearson's test of independence."""
        lines, sizes = self._strata
        if lines.squared_weights is None:
            chi2, totals = self.n * self.total_inertia, lines.column_totals
        else:
            totals = (sizes / lines.row_totals) @ lines.counts
            chi2 = float(sizes @ profile_distances(lines.counts, totals / totals.sum()))
        test = IndependenceTest.of_table(chi2, self.total_inertia, (sizes, totals), self.alpha, self.seed)
        return test if lines.holds_counts else replace(test, chi2=np.nan, p_value=np.nan, log10_p=np.nan)

    @table
    def axis_guide(self) -> pd.DataFrame:
        """How many axes to keep: those above the average inertia, and Malinvaud's test of each with all later ones."""
        eigenvalues, (n_rows, n_columns) = self._axes[0], self._table.counts.shape
        h = np.arange(len(eigenvalues))
        left = np.maximum(self.total_inertia - (eigenvalues.cumsum() - eigenvalues), eigenvalues)
        chi2, df = self.test.chi2 * ratio(left, self.total_inertia), (n_rows - 1 - h) * (n_columns - 1 - h)
        is_large = eigenvalues >= self.total_inertia / (min(n_rows, n_columns) - 1) * (1 - 1e-9)
        return self.axes[["share"]].assign(
            above_average=is_large, chi2=chi2, df=df, **p_columns(log_chi2_tail(chi2, df))
        )

    def bootstrap(self, resamples: int = 1000, *, seed: int | None = None) -> MapStability:
        """Confidence ellipses for the points."""
        return MapStability(self, resamples, self.seed if seed is None else seed)

    @table
    def observed(self) -> pd.DataFrame:
        return _frame(self._table.counts, self._table)

    @table
    def expected(self) -> pd.DataFrame:
        """The counts that independence would give."""
        lines = self._table
        if lines.is_sparse:
            limits.DERIVED_CELLS.check(len(lines.rows) * len(lines.columns), "Made dense, this sparse table")
        return _frame(np.outer(lines.row_totals, lines.column_totals / self.n), lines)

    @table
    def residuals(self) -> pd.DataFrame:
        """Pearson's (observed − expected) / √expected."""
        expected = self.expected.to_numpy()
        return _frame((self._table.counts - expected) / np.sqrt(expected), self._table)

    @cached_property
    def rows(self) -> Profiles:
        coordinates = self._transition(self._table, self._axes[1])
        return self._cloud(self._table, coordinates, self._residuals.column_mass, self._residuals.squared_distances[0])

    @cached_property
    def columns(self) -> Profiles:
        coordinates, residuals = self._axes[1] * np.sqrt(self._axes[0]), self._residuals
        return self._cloud(self._table.transposed(), coordinates, residuals.row_mass, residuals.squared_distances[1])

    @cached_property
    def supplementary_rows(self) -> Profiles | None:
        return self._supplementary(self._extra_rows, self.columns)

    @cached_property
    def supplementary_columns(self) -> Profiles | None:
        return self._supplementary(self._extra_columns, self.rows)

    @staticmethod
    def _transition(lines: Contingency, standard: Array) -> Array:
        """A line's coordinates are its profile times the other side's standard coordinates."""
        with serial_blas():
            return np.asarray(lines.counts @ standard / lines.row_totals[:, None])

    def _supplementary(self, lines: Contingency | None, other_side: Profiles) -> Profiles | None:
        if lines is None:
            return None
        coordinates = self._transition(lines, other_side.standard_coordinates.to_numpy())
        cloud = self._cloud(lines, coordinates, other_side._mass, profile_distances(lines.counts, other_side._mass))
        return replace(cloud, is_supplementary=True)

    def _cloud(self, lines: Contingency, coordinates: Array, centre: Array, distances: Array) -> Profiles:
        mass = lines.row_totals / self.n
        return Profiles(lines.rows, coordinates, self._axes[0], mass, distances, _lines=lines, _centre=centre)
