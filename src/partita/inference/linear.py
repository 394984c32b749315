"""A linear model of the cells, and the textbook's tests on it.

Least squares on the rows equals least squares on a few lines: one for each cell's mean, and some for the covariates
within the cells. Every estimate and hypothesis is a matrix of weights on those lines.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from partita.inference.pooled import Pooled
from partita.inference.scatter import Scatter
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE, Whitening, ratio, whitening


@dataclass(frozen=True)
class Lines:
    """Each line's errors have the covariance of one row's. The first lines are the cells' means."""

    scatter: Scatter
    """Of the variables alone. Its `within` is what no line holds."""
    cells: Array
    """The cell that each line comes from; −1 for one that serves all cells."""
    regressors: Array
    """Lines × (the constant, then each centred covariate)."""
    responses: Array
    covariate_means: Array

    @classmethod
    def of(cls, whole: Scatter, n_covariates: int, *, by_cell: bool) -> Self:
        """`whole` has the variables, then the covariates. Unless `by_cell`, the covariates' lines serve all cells."""
        n_cells, roots = len(whole.sizes), np.sqrt(whole.sizes)[:, None]
        ys, xs = np.split(np.arange(len(whole.centre)), [len(whole.centre) - n_covariates])
        lines, cells = np.hstack([roots * whole.deviations, roots]), np.arange(n_cells)
        scatter = whole.of_variables(ys)
        if n_covariates:
            products = whole.covariances * (whole.sizes - 1)[:, None, None] if by_cell else whole.within[None]
            scale = ratio(1.0, np.sqrt((whole.within + whole.between).diagonal()[xs]), 0.0)
            values, vectors = np.linalg.eigh(products[:, xs][:, :, xs] * scale * scale[:, None])
            is_kept = values > 1e-3 * RANK_TOLERANCE * values[:, -1:] + 1e-24
            within = (vectors.mT @ (products[:, xs] * scale[:, None]))[is_kept] / np.sqrt(values[is_kept])[:, None]
            owners = is_kept.nonzero()[0] if by_cell else np.full(len(within), -1)
            lines, cells = np.vstack([lines, np.pad(within, ((0, 0), (0, 1)))]), np.r_[cells, owners]
            noise = scatter.noise + 1e-3 * RANK_TOLERANCE * scatter.within.diagonal()
            scatter = replace(scatter, within=scatter.within - within[:, ys].T @ within[:, ys], noise=noise)
        return cls(scatter, cells, lines[:, np.r_[-1, xs].astype(np.intp)], lines[:, ys], whole.centre[xs])

    def combined(self, weights: Array) -> Self:
        old = self.scatter
        scatter = replace(
            old,
            centre=old.centre @ weights,
            deviations=old.deviations @ weights,
            within=weights.T @ old.within @ weights,
            noise=old.noise @ weights**2,
            slopes=old.slopes @ weights,
            covariate_roots=old.covariate_roots @ weights,
        )
        return replace(self, scatter=scatter, responses=self.responses @ weights)

    @property
    def n_cells(self) -> int:
        return len(self.scatter.sizes)

    def constant_in(self, weights: Array) -> Array:
        """How many times each line of weights holds the grand mean. In a comparison, exactly 0."""
        constant = weights @ self.regressors[:, 0]
        rounding = 1e-8 * np.linalg.norm(weights, axis=1) * np.sqrt(self.scatter.n)
        return np.asarray(constant * (np.abs(constant) > rounding))

    def estimate(self, weights: Array) -> Array:
        return np.asarray(weights @ self.responses + np.outer(self.constant_in(weights), self.scatter.centre))

    def slack(self, weights: Array) -> Array:
        """For each line of weights, how many times less certain the slopes make it."""
        return ratio(np.square(weights).sum(axis=1), np.square(weights[:, : self.n_cells]).sum(axis=1), 1.0)

    def of_each(self, values: Array) -> Array:
        """For each line, its cell's value; for one that serves all cells, their average."""
        return np.asarray(np.append(values, np.average(values, weights=self.scatter.sizes))[self.cells])

    def by_cell(self, values: Array) -> Array:
        """Sums over each cell's lines, which lie along the last axis."""
        sums = values[..., : self.n_cells].copy()
        np.add.at(sums.T, self.cells[self.n_cells :], values.T[self.n_cells :])
        return sums


def added_by(columns: Array, before: Array) -> Array:
    """Orthonormal weights, a line for each degree of freedom, for what some columns add to those before."""
    design = np.hstack([before, columns])
    factor = whitening(design.T @ design)
    return np.asarray(factor.whiten(design).T[factor.kept >= before.shape[1]])


def orthonormal(weights: Array) -> Array:
    """The hypothesis that these weighted sums of the lines are all 0."""
    return added_by(weights.T, weights.T[:, :0])


@dataclass(frozen=True)
class LeastSquares:
    lines: Lines
    design: Array
    """Lines × columns. A column that earlier ones determine is passed over."""

    @cached_property
    def _factor(self) -> Whitening:
        return whitening(self.design.T @ self.design)

    @cached_property
    def basis(self) -> Array:
        return self._factor.whiten(self.design)

    @cached_property
    def coefficients(self) -> Array:
        return self._factor.coefficients(self.basis.T @ self.lines.responses)

    @cached_property
    def residuals(self) -> Array:
        return np.asarray(self.lines.responses - self.basis @ (self.basis.T @ self.lines.responses))

    @cached_property
    def leverages(self) -> Array:
        return np.asarray(np.square(self.basis).sum(axis=1))

    @cached_property
    def error(self) -> Scatter:
        """Its `within` is the model's error, which holds whatever the terms leave out."""
        scatter = self.lines.scatter
        return replace(
            scatter,
            within=scatter.within + self.residuals.T @ self.residuals,
            df_within=scatter.n - self._factor.rank,
            noise=scatter.noise + 1e-24 * np.square(self.lines.responses).sum(axis=0),
        )

    def weights_for(self, points: Array) -> Array:
        """For the model's value at each of these rows of a design; NaN where the data do not determine it."""
        weights = self._factor.whiten(points) @ self.basis.T
        scale = np.linalg.norm(self.design, axis=0) * np.linalg.norm(weights, axis=1, keepdims=True)
        is_estimable = (np.abs(weights @ self.design - points) <= 1e-7 * scale).all(axis=1)
        return np.where(is_estimable[:, None], weights, np.nan)


LinearHypothesis = Callable[[LeastSquares], Array]
"""Gives orthonormal weights on a fit's lines."""


@dataclass(frozen=True)
class PooledHypothesis(Pooled):
    """The tests of `Pooled`, with a hypothesis's scatter as `between` and the model's error as `within`."""

    views: tuple[Scatter, ...] = ()
    leverages: Array | None = None
    """For the checks of rows: the share of each cell's fitted mean that comes from the cell itself."""

    def rows_behind(self, view: Scatter) -> Array:
        return view.sizes if self.leverages is None else view.sizes / self.leverages.round(10)

    @cached_property
    def tested(self) -> Scatter:
        return self.views[0]

    @cached_property
    def sized(self) -> Scatter:
        return self.views[1]

    @cached_property
    def described(self) -> Scatter:
        return self.views[2]


@dataclass(frozen=True)
class Textbook:
    """Tests that take all rows to share one covariance. The three views are those of `Pooled`."""

    described: LeastSquares
    sized: LeastSquares
    pooled: Pooled
    to_variables: Array
    """The weights that make the tested variables, less their covariates, out of those of `pooled`."""

    @cached_property
    def tested(self) -> Scatter:
        error, pooled = self.sized.error, self.pooled
        if pooled.reliability is None:
            return error
        df = min(error.df_within, max(pooled.most_df, error.whitening.rank + 1))
        if pooled.of_means is None:
            return replace(error, within=error.within * df / error.df_within, df_within=df)
        return replace(error, within=self.to_variables.T @ pooled.of_means @ self.to_variables * df, df_within=df)

    def _inflation(self, weights: Array) -> Array:
        """Lines of weights × variables: their variance under gaps or a design, in units of one row's."""
        squares, pooled, n_cells = np.square(weights), self.pooled, self.sized.lines.n_cells
        if pooled.reliability is None:
            return np.asarray(squares.sum(axis=1, keepdims=True))
        used = np.square(self.to_variables[: len(self.to_variables) - pooled.n_covariates])
        of_cells = 1 / np.maximum(pooled.reliability[:, : len(used)], 1e-12) @ (used / used.sum(axis=0))
        of_slopes = pooled.slope_effect / (1 if pooled.present is None else pooled.present.mean(axis=0).min())
        return np.asarray(squares[:, :n_cells] @ of_cells + squares[:, n_cells:].sum(axis=1, keepdims=True) * of_slopes)

    def of(self, hypothesis: LinearHypothesis) -> "PooledHypothesis":
        weights = hypothesis(self.sized)
        sized = self.sized.lines.estimate(weights)
        is_same = self.described is self.sized
        described = sized if is_same else self.described.lines.estimate(hypothesis(self.described))
        tested = sized / np.sqrt(self._inflation(weights).mean(axis=0))
        views = zip((self.tested, self.sized.error, self.described.error), (tested, sized, described), strict=True)
        scatters = (
            replace(error, sizes=np.ones(len(root)), deviations=root, leverage=root[:, :0], df_between=len(root))
            for error, root in views
        )
        return PooledHypothesis(self.pooled.moments, views=tuple(scatters))

    @property
    def of_residuals(self) -> PooledHypothesis:
        views, n_cells = (self.tested, self.sized.error, self.described.error), self.described.lines.n_cells
        return PooledHypothesis(self.pooled.moments, views=views, leverages=self.described.leverages[:n_cells])

    @cached_property
    def unevenness(self) -> Array:
        """For each cell, how many times sampling weights make the variance of its described lines."""
        return np.asarray(self.described.lines.scatter.sizes / self.sized.lines.scatter.sizes)

    def relative_variances(self, weights: Array) -> Array:
        """Of the described estimates with these weights, in units of one row's."""
        return self._inflation(weights * np.sqrt(self.described.lines.of_each(self.unevenness)))

    def variances(self, weights: Array) -> Array:
        return np.asarray(self.relative_variances(weights) * self.tested.within_sd**2)
