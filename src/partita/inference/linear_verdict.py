"""Verdicts on a linear model of the cells, which hold their level under unequal spreads and skew.

Each is the adjusted test of `adjusted.py`. They differ in where the covariance of a cell's mean comes from: its own
rows, where it has enough; else the model's residuals, which serve even for one row a cell.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from partita.inference.adjusted import Tested, _whitener, _wilks, any_of, compare_means
from partita.inference.comparisons import Chosen
from partita.inference.criteria import rao_f
from partita.inference.linear import Lines, Textbook
from partita.inference.means import Means, diagonals
from partita.inference.slopes import ASSUMED_INFLATION, Sandwich
from partita.inference.verdict import Verdicts
from partita.numerics import Array
from partita.numerics.decomposition import ratio

# From so many rows on, a cell's own spread is as good as the residuals', and its skewness can be allowed for.
ROWS_FOR_OWN_SPREAD = 10
# A cell that the model fits this closely shows nothing of its spread, and is lent the pooled one.
_LEAST_DF = 0.05


@dataclass(frozen=True)
class OwnSpreads:
    """Each cell's own covariance, or under a design that of all cells' means."""

    lines: Lines
    means: Means
    centre: Array
    """Problems × 1 × variables: what `means` are measured from."""

    def _on_cells(self, weights: Array) -> Array:
        return np.asarray(weights[:, : self.lines.n_cells] * np.sqrt(self.lines.scatter.sizes))

    def test(self, weights: Array) -> Tested:
        return compare_means(*self.problem(weights))

    def problem(self, weights: Array) -> tuple[Means, Chosen]:
        matrix, means = self._on_cells(weights), self.means
        if self.lines.constant_in(weights).any():
            means = replace(means, values=means.values + self.centre)
        is_in = np.abs(matrix).max(axis=0) > 1e-9 * np.abs(matrix).max()
        chosen = Chosen(matrix[:, is_in], self.lines.scatter.sizes[is_in])
        return means.among(np.flatnonzero(is_in)[None]), chosen

    def variances(self, weights: Array) -> tuple[Array, Array]:
        """Problems of one variable × lines of weights: each estimate's variance, and its degrees of freedom."""
        matrix, means = self._on_cells(weights), self.means.lending(to_lone_rows=True)
        own, df = means.blocks[..., 0, 0], means.df[..., 0]
        variances = own @ matrix.T**2
        df = ratio(variances**2, ratio(own**2, df, 0.0) @ matrix.T**4)
        if means.joint is not None:
            variances = (matrix @ means.joint[:, :, 0, :, 0] * matrix).sum(axis=2)
        slack = ratio(np.square(weights).sum(axis=1), np.square(weights[:, : self.lines.n_cells]).sum(axis=1), 1.0)
        return variances * slack, np.minimum(df, np.reshape(means.most_df, (-1, 1)))


@dataclass(frozen=True)
class ResidualSpreads:
    """Each cell's scatter about the model, over the degrees of freedom that the fit leaves it: the HC2 sandwich."""

    lines: Lines
    to_problems: Array
    """Problems × their variables: positions among the model's."""
    spreads: Array
    """Problems × cells × variables × variables: the covariance of each of a cell's lines."""
    df: Array
    pooled: Array
    unevenness: Array
    pooled_df: float

    @classmethod
    def of(cls, textbook: Textbook, of_means: Array, to_problems: Array, inflation: float) -> Self:
        """`of_means` is the covariance of each cell's mean, from its rows' deviations about the model's slopes."""
        fit, unevenness, sizes = textbook.described, textbook.unevenness, textbook.sized.lines.scatter.sizes
        residuals = fit.residuals[: len(sizes), to_problems].transpose(1, 0, 2)
        scatters = of_means * (fit.lines.scatter.sizes * (sizes - 1))[:, None, None]
        scatters = (scatters + residuals[..., None] * residuals[..., None, :]) * inflation
        df = sizes - fit.lines.by_cell(fit.leverages)
        pooled = np.einsum("bkij,k->bij", scatters, 1 / unevenness) / df.sum()
        is_lent = (df < _LEAST_DF)[:, None, None]
        spreads = np.where(is_lent, pooled[:, None] * unevenness[:, None, None], ratio(scatters, df[:, None, None]))
        df, pooled_df = np.where(df < _LEAST_DF, df.sum(), df), textbook.tested.df_within
        return cls(fit.lines, to_problems, spreads, df, pooled, unevenness, pooled_df)

    def _overstated(self, excess: float) -> Array:
        """How many times too large a square of each cell's estimated spread is, if the rows are normal."""
        return np.asarray(1 + excess / np.maximum(self.df, 1))

    def test(self, weights: Array) -> Tested:
        (n_problems, p), q = self.to_problems.shape, len(weights)
        lines = self.lines.estimate(weights)[:, self.to_problems].transpose(1, 0, 2)
        shares = self.lines.by_cell(np.square(weights).sum(axis=0))
        whitener = _whitener(np.einsum("k,bkij->bij", shares, self.spreads))
        blocks = whitener[:, None].mT @ self.spreads @ whitener[:, None]
        flat = blocks.reshape(n_problems, len(shares), -1)
        norms, traces = np.square(flat).sum(axis=2), diagonals(blocks).sum(axis=2)
        noise = (norms + traces**2) @ (shares**2 / self.df / self._overstated((p + 3) / (p + 1)))
        df_within, df_between = np.minimum(ratio(p * (p + 1), noise), self.pooled_df), np.ones(n_problems)
        if q > 1:
            shared = self.lines.by_cell(self.lines.by_cell(np.square(weights.T @ weights)).T)
            np.fill_diagonal(shared, shared.diagonal() / self._overstated(p + 1))
            df_between = np.clip(ratio(p, np.einsum("bkx,bkx->b", flat, shared @ flat), 1.0), 1, q)
        tested = _wilks(lines, whitener, df_between, df_within, "adjusted_wilks")
        # Small or skewed cells can look tighter than they are, so the test must also pass with the pooled covariance.
        of_all = _whitener(self.pooled * (shares @ self.unevenness))
        usual = _wilks(lines, of_all, np.full(n_problems, q), np.full(n_problems, self.pooled_df), "wilks")
        tested = tested.where(usual.log_p > tested.log_p, usual)
        return tested._replace(log_p=np.where((p == 1) | (df_within >= 1.5 * p + 2), tested.log_p, np.nan))

    def variances(self, weights: Array) -> tuple[Array, Array]:
        shares, spreads = self.lines.by_cell(np.square(weights)).T, self.spreads[..., 0, 0]
        variances, noise = spreads @ shares, spreads**2 / self.df / self._overstated(2) @ shares**2
        return variances, np.minimum(ratio(variances**2, noise), self.pooled_df)


@dataclass(frozen=True)
class LinearVerdicts:
    """Hypotheses and estimates are weights on the lines of the described fit."""

    textbook: Textbook
    cells: Verdicts
    combinations: Array
    """The weights that make the tested variables out of those of `cells`."""
    slopes: Array
    """Cells × covariates × tested variables, as the model fits them."""
    has_own_spreads: bool
    sandwiches: list[Sandwich] | None
    """For the slope of each covariate within the cells, if the summary has the sums."""

    @cached_property
    def is_free(self) -> Array:
        """False for the variables that helped to build the groups."""
        return np.asarray(~(self.combinations[~self.cells.is_free] != 0).any(axis=0))

    @cached_property
    def free(self) -> Array:
        """The variables that are tested together: none that the others determine."""
        free = np.flatnonzero(self.is_free)
        return np.asarray(free[self.textbook.sized.error.of_variables(free).whitening.kept])

    @cached_property
    def _means(self) -> Means | None:
        """Of the variables, then the covariates. None where the summary could not afford each cell's products."""
        cells = self.cells
        means = Means.of_all_variables(cells.estimates, cells.choose(cells.moments), cells.choose)
        return means and means.among(cells.groups[None])

    @cached_property
    def _unadjusted(self) -> Means:
        """In place of `_means`. Each variable keeps the variance that it had before, which is cautious."""
        means = Means.of_each_variable(self.cells.estimates).among(self.cells.groups[None])
        return means.of_problems(np.arange(len(self.is_free)))

    def _own(self, kept: Array, *, singly: bool) -> OwnSpreads:
        """With the slopes within cells, the covariates' own lines are 0, so the cells' means say everything."""
        cells, lines, means = self.cells, self.textbook.described.lines, self._means
        weights, centre = (cells.pooled.described.residual @ self.combinations)[:, kept], lines.scatter.centre[kept]
        if means is None:
            values = (cells.estimates.sides.deviation[cells.groups] @ weights).T[..., None]
            return OwnSpreads(lines, replace(self._unadjusted.of_problems(kept), values=values), centre[:, None, None])
        chosen = self.combinations[:, kept] != 0
        is_plain = (chosen.sum(axis=0) == 1).all() and (self.combinations >= 0).all()
        means = means.combined(weights, means.skewness[..., chosen.argmax(axis=0)] if is_plain else None)
        return OwnSpreads(
            lines, means.each_variable() if singly else means, centre[:, None, None] if singly else centre
        )

    def _residual(self, kept: Array, *, singly: bool) -> ResidualSpreads:
        pooled, to_problems = self.cells.pooled, kept[:, None] if singly else kept[None]
        if self._means is None:
            of_means = self._unadjusted.of_rows[kept]
        else:
            each = np.broadcast_to(self.combinations, (len(self.slopes), *self.combinations.shape))
            weights = np.concatenate([each, -self.slopes], axis=1)[..., kept]
            of_means = weights.mT @ self._means.of_rows @ weights
            of_means = diagonals(of_means).T[..., None] if singly else of_means
        inflation = max(np.max(pooled.design_effects), pooled.slope_effect)
        return ResidualSpreads.of(self.textbook, of_means, to_problems, inflation)

    def _spreads(self, weights: Array | None, *, singly: bool) -> Any:
        """The cells' own spreads serve only hypotheses that the slopes take no part in."""
        is_own = self.has_own_spreads and (weights is None or not self.is_on_slopes(weights))
        if (is_own, singly) not in self._made:
            kept = np.arange(len(self.is_free)) if singly else self.free
            self._made[is_own, singly] = (self._own if is_own else self._residual)(kept, singly=singly)
        return self._made[is_own, singly]

    def spreads_of_all(self) -> OwnSpreads | ResidualSpreads:
        """For a hypothesis that the slopes take no part in: of all variables, even if some follow from the others."""
        return (self._own if self.has_own_spreads else self._residual)(np.arange(len(self.is_free)), singly=False)

    @cached_property
    def _made(self) -> dict[tuple[bool, bool], Any]:
        return {}

    def _slopes_in(self, weights: Array) -> Array:
        """For each covariate, how far these weights are from cancelling its slope in every cell."""
        lines = self.textbook.described.lines
        covariates = lines.regressors[:, 1:]
        if not covariates.size or lines.constant_in(weights).any():
            return np.zeros(covariates.shape[1])
        # Slopes that vary between cells can cancel in the sum, but then the cells' means take no part.
        within = np.linalg.norm(weights[:, lines.n_cells :]) ** 2 / len(weights)
        along = np.linalg.norm(weights @ covariates, axis=0) / np.linalg.norm(covariates, axis=0)
        return np.asarray(along + (within > 0.5))

    def is_on_slopes(self, weights: Array) -> bool:
        return bool((self._slopes_in(weights) > 1e-7).any())

    def _guarded(self, weights: Array, *, singly: bool) -> Tested:
        """A slope must also pass a test that lets the spread within a cell follow the covariate."""
        tested: Tested = self._spreads(weights, singly=singly).test(weights)
        lines, error = self.textbook.described.lines, self.textbook.tested
        share = np.square(weights[:, lines.n_cells :]).sum() / len(weights)
        if not self.is_on_slopes(weights) or share < 1e-9:
            return tested
        root, q = lines.estimate(weights), len(weights)
        if singly:
            f, df1, df2 = rao_f(
                -np.log1p(ratio(np.square(root).sum(axis=0), error.within.diagonal())), 1, q, error.df_within
            )
        else:
            roots = error.of_variables(self.free).roots_of(root[:, self.free])
            f, df1, df2 = rao_f(-np.log1p(roots).sum(), len(self.free), q, error.df_within)
        within = self._slope_sandwich(weights, float(df1) / q)
        inflation = (share * within.inflation + 1 - share) * self.cells.pooled.slope_effect
        sandwich = Sandwich(inflation, share**2 * within.leverage, q * (1 if singly else within.df1))
        return tested._replace(log_p=np.maximum(tested.log_p, sandwich.log_p(f, df2)))

    def _slope_sandwich(self, weights: Array, n_variables: float) -> Sandwich:
        if self.sandwiches is None:
            # A cell of two rows has one line within it, which the residuals judge as they would a row.
            most = max(self.textbook.sized.lines.scatter.sizes.max() - 1, 1)
            return Sandwich(np.asarray(min(ASSUMED_INFLATION, most)), np.asarray(0.0), n_variables)
        return self.sandwiches[int(self._slopes_in(weights).argmax())]

    def each(self, weights: Array) -> Tested:
        """A test for each variable."""
        tested = self._guarded(weights, singly=True)
        return tested._replace(log_p=np.where(self.is_free, np.nan_to_num(tested.log_p, neginf=-np.inf), np.nan))

    def together(self, weights: Array) -> Tested | None:
        """None if every variable helped to build the groups. Where too little is known, they are tested singly."""
        if not self.is_free.any():
            return None
        if self._means is not None:
            tested = self._guarded(weights, singly=False)
            if not np.isnan(tested.log_p).any():
                return tested
        return any_of(Tested(*(column[self.free] for column in self.each(weights))), len(self.free))

    def variances(self, weights: Array) -> tuple[Array, Array]:
        """Lines of weights × variables: the variance of each estimate, and its degrees of freedom."""
        variances, df = self._spreads(None, singly=True).variances(weights)
        return variances.T, df.T
