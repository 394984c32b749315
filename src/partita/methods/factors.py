"""What PCA, MCA and FAMD share: each is the PCA of numeric variables and of levels' indicators, suitably scaled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from partita.methods.clouds import PointCloud, axes_table, kept_axes
from partita.methods.complete_rows import gap_notes
from partita.methods.joint import Joint
from partita.methods.result import Model, table, weight_notes
from partita.methods.ties import Correlation, Ties
from partita.numerics import Array
from partita.numerics.decomposition import axis_signs, principal_axes, ratio, whitening
from partita.summary.moments import Moments
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary.errors import DataError, require_count
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import MISSING_LEVEL, NOT_CATEGORICAL, NOT_NUMERIC, Schema


@dataclass(frozen=True, eq=False, repr=False)
class Factors(Model):
    _summary: Summary
    n_axes: int | None = None
    supplementary: tuple[str, ...] = ()
    _partial: tuple[Summary, ...] = ()
    """For each supplementary number with gaps: the active variables and it, on the rows that have it."""

    takes_numbers: ClassVar[bool] = True
    takes_levels: ClassVar[bool] = True
    exported = (
        *("n", "total_inertia", "axes", "variables", "levels"),
        *("supplementary_variables", "supplementary_levels", "axis_ties"),
    )

    def __post_init__(self) -> None:
        require_count("n_axes", self.n_axes)
        if not self._active.size:
            raise DataError(f"No variable is left to build axes on{self.schema.why_set_aside}.")

    @classmethod
    def unusable(cls, schema: Schema, supplementary: tuple[str, ...]) -> dict[str, str]:
        """The columns of a kind that this method does not take, each with the reason."""
        reasons = dict.fromkeys(() if cls.takes_numbers else schema.numeric, NOT_CATEGORICAL)
        reasons |= dict.fromkeys(() if cls.takes_levels else schema.categorical, NOT_NUMERIC)
        return {name: reason for name, reason in reasons.items() if name not in supplementary}

    def _scales(self, variances: Array, shares: Array) -> Array:
        """What the active numeric variables, then the active indicators, are multiplied by."""
        raise NotImplementedError

    def _level_cloud(self, columns: Array, is_supplementary: bool) -> PointCloud:
        """Each level at the mean of its rows."""
        shares, active = self._joint.means[columns], self._active
        distances = np.square(self._joint.covariance[np.ix_(columns, active)] * self._scale).sum(axis=1) / shares**2
        contributions = None if is_supplementary else self._axes[1][np.isin(active, columns)] ** 2
        points = self._with_axes[columns] / shares[:, None]
        return PointCloud(
            self._labels(columns), points, self._axes[0], shares, distances, is_supplementary, contributions
        )

    @cached_property
    def _joint(self) -> Joint:
        self._gap_notes  # noqa: B018  They refuse data with no complete row.
        return Joint.of(self._summary)

    @cached_property
    def _gap_notes(self) -> list[str]:
        return gap_notes(self._summary, np.arange(len(self._summary.groups)))

    @cached_property
    def schema(self) -> Schema:
        schema, joint = self._summary.schema, self._joint
        reasons = self.unusable(schema, self.supplementary)
        reasons |= {schema.numeric[j]: "constant" for j in np.flatnonzero(joint.moments.is_constant())}
        n_levels = pd.Series([name for name, _ in joint.columns[joint.n_numeric :]]).value_counts()
        return schema.without(reasons | dict.fromkeys(map(str, n_levels.index[n_levels < 2]), "constant"))

    @cached_property
    def _used(self) -> Array:
        return np.flatnonzero([name not in self.schema.set_aside for name, _ in self._joint.columns])

    @cached_property
    def _active(self) -> Array:
        """The positions of the columns that shape the axes."""
        return np.array([j for j in self._used if self._joint.columns[j][0] not in self.supplementary], dtype=np.intp)

    @cached_property
    def active(self) -> tuple[str, ...]:
        """The variables that built the axes."""
        return tuple(dict.fromkeys(self._joint.columns[j][0] for j in self._active))

    @cached_property
    def _scale(self) -> Array:
        joint, active = self._joint, self._active
        return self._scales(
            joint.covariance.diagonal()[active[active < joint.n_numeric]],
            joint.means[active[active >= joint.n_numeric]],
        )

    @property
    def _matrix(self) -> Array:
        return np.asarray(
            self._joint.covariance[np.ix_(self._active, self._active)] * self._scale * self._scale[:, None]
        )

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """Eigenvalues and unit eigenvectors."""
        matrix = self._matrix
        root = whitening(matrix).root(matrix)
        eigenvalues, vectors = principal_axes(root, kept_axes(self.n_axes, len(root)))
        return eigenvalues, vectors * axis_signs(vectors, self._labels(self._active))

    @cached_property
    def _coefficients(self) -> Array:
        """Active columns × axes."""
        return np.asarray(self._axes[1] * self._scale[:, None])

    @cached_property
    def _with_axes(self) -> Array:
        """The covariance of every column with the rows' scores."""
        return np.asarray(self._joint.covariance[:, self._active] @ self._coefficients)

    def _labels(self, columns: Array) -> "pd.Index[str]":
        pairs = (self._joint.columns[j] for j in columns)
        return pd.Index([name if level is None else f"{name}={level}" for name, level in pairs], dtype=str)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        notes, tally = [*super().notes, *self._gap_notes], self._joint.moments.tally
        if gapped := [
            name for name, level in map(self._joint.columns.__getitem__, self._used) if level == MISSING_LEVEL
        ]:
            notes.append(f"Missing values of {named(gapped, 4)} form the level {MISSING_LEVEL}.")
        if self._partial:
            gapped = [summary.schema.numeric[-1] for summary in self._partial]
            notes.append(f"Values are missing in {named(gapped, 4)}: each is placed from the rows that have it.")
        return (*notes, *weight_notes(self.schema, self.n, tally.effective_size.item()))

    @property
    def n(self) -> int:
        return int(self._joint.moments.tally.count.item())

    @cached_property
    def total_inertia(self) -> float:
        return float(self._joint.covariance.diagonal()[self._active] @ self._scale**2)

    @table
    def axes(self) -> pd.DataFrame:
        return axes_table(self._axes[0], self.total_inertia)

    @cached_property
    def _correlations(self) -> dict[str, tuple[Array, float, Tally]]:
        """For each numeric variable: its correlations with the axes, its variance, and its rows."""
        joint, found = self._joint, {}
        for j in self._used[self._used < joint.n_numeric]:
            variance = joint.covariance[j, j]
            found[joint.columns[j][0]] = (
                self._with_axes[j] / np.sqrt(variance * self._axes[0]),
                variance,
                joint.moments.tally,
            )
        coefficients = dict(zip((joint.columns[j] for j in self._active), self._coefficients, strict=True))
        for part in (Joint.of(summary) for summary in self._partial if summary.complete.tally.count.sum() > 1):
            j, weights = (
                part.n_numeric - 1,
                np.array([coefficients.get(column, 0 * self._axes[0]) for column in part.columns]),
            )
            with_axes, variance = part.covariance @ weights, part.covariance[j, j] * ~part.moments.is_constant()[j]
            spreads = np.sqrt(variance * (with_axes * weights).sum(axis=0).clip(0))
            found[part.columns[j][0]] = ratio(with_axes[j], spreads), variance, part.moments.tally
        return found

    def _variable_cloud(self, is_supplementary: bool) -> PointCloud | None:
        names = [name for name in self._correlations if (name in self.supplementary) == is_supplementary]
        if not names:
            return None
        correlations, variances, _ = zip(*(self._correlations[name] for name in names), strict=True)
        lengths = np.sqrt(variances) * self._scales(np.array(variances), np.zeros(0))
        points = np.array(correlations) * lengths[:, None]
        return PointCloud(pd.Index(names), points, self._axes[0], np.ones(len(names)), lengths**2, is_supplementary)

    @cached_property
    def variables(self) -> PointCloud | None:
        """The active numeric variables. Standardized, their coordinates are their correlations with the axes."""
        return self._variable_cloud(False)

    @cached_property
    def supplementary_variables(self) -> PointCloud | None:
        return self._variable_cloud(True)

    @cached_property
    def levels(self) -> PointCloud | None:
        columns = self._active[self._active >= self._joint.n_numeric]
        return self._level_cloud(columns, False) if columns.size else None

    @cached_property
    def supplementary_levels(self) -> PointCloud | None:
        columns = np.setdiff1d(self._used[self._used >= self._joint.n_numeric], self._active)
        return self._level_cloud(columns, True) if columns.size else None

    def describe_axis(self, axis: int = 1, *, alpha: float = 0.05) -> Ties:
        """The variables and levels tied to an axis, counted from 1."""
        require_count("axis", axis)
        if axis > len(self.axes):
            raise DataError(f"There is no axis {axis}: the result has {len(self.axes)}.")
        h, joint = axis - 1, self._joint
        correlations = {
            name: Correlation(r[h], rows.count.item(), rows.effective_size.item())
            for name, (r, _, rows) in self._correlations.items()
        }
        by_level: dict[str, Any] = {}
        for name in self.schema.categorical:
            columns = np.array([j for j in self._used if joint.columns[j][0] == name])
            tally, shares = Tally(joint.levels.layers[:, columns - joint.n_numeric, None]), joint.means[columns]
            means = (self._with_axes[columns, h] / shares)[:, None]
            # The summary has the variance within levels only as a whole, which is all that the tests use.
            squares = tally.weight * max(self._axes[0][h] - shares @ means[:, 0] ** 2, 0)
            by_level[name] = [joint.columns[j][1] for j in columns], Moments(tally, means, 0 * means, squares)
        return Ties(f"axis {axis}", self.schema, self.n, correlations, by_level, self.active, alpha)

    @table
    def axis_ties(self) -> pd.DataFrame:
        """Variables × axes: the squared correlation of a number with each axis, or η² for a category."""
        joint, levels = self._joint, self._used[self._used >= self._joint.n_numeric]
        between = self._with_axes[levels] ** 2 / joint.means[levels, None] / self._axes[0]
        by_variable = pd.DataFrame(between, [joint.columns[j][0] for j in levels]).groupby(level=0, sort=False).sum()
        lines = [r**2 for r, _, _ in self._correlations.values()] + list(by_variable.to_numpy())
        return pd.DataFrame(
            lines, pd.Index([*self._correlations, *by_variable.index], name="variable"), self.axes.index
        )
