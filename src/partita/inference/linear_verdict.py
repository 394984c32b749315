"""Verdicts on a linear model of the cells, which hold their level under unequal spreads, skew and designs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from partita.inference.adjusted import TESTS, Tested, any_of
from partita.inference.criteria import rao_f
from partita.inference.linear import Lines, Textbook, orthonormal
from partita.inference.linear_spreads import OwnSpreads, ResidualSpreads, Spreads, UnitSpreads
from partita.inference.means import Means, diagonals
from partita.inference.sampling import mean_gaps
from partita.inference.slopes import Sandwich
from partita.inference.verdict import Verdicts
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail

# From so many rows or units on, a cell's own spread is as good as the residuals', and its skewness can be allowed for.
ROWS_FOR_OWN_SPREAD = 10


def are_large(cells: Verdicts) -> bool:
    return bool(cells.estimates.own.df[cells.groups].min() >= ROWS_FOR_OWN_SPREAD - 1 - 1e-9)


@dataclass(frozen=True)
class LinearVerdicts:
    """Hypotheses and estimates are weights on the lines of the described fit."""

    textbook: Textbook
    cells: Verdicts
    combinations: Array
    """The weights that make the tested variables out of those of `cells`."""
    slopes: Array
    """Cells × covariates × tested variables, as the model fits them."""
    factors: list[Array]
    """For each factor, the position of each cell's level."""
    is_reduced: bool
    """False if the model has a mean for each cell, and slopes that all cells share."""
    sandwiches: list[Sandwich] | None
    """For the slope of each covariate within the cells, if the summary has the sums."""
    implied_skewness: Array | None = None
    """Of each tested variable, if more is known of it than its own values show. The larger of the two counts."""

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

    def _plain_skewness(self, kept: Array) -> Array | None:
        """1 × cells × these variables. None if some are sums of others, whose skewness the summary does not hold."""
        chosen = self.combinations[:, kept] != 0
        is_plain = (chosen.sum(axis=0) == 1).all() and (self.combinations >= 0).all()
        return self._means.skewness[..., chosen.argmax(axis=0)] if self._means and is_plain else None

    def _larger(self, skewness: Array, kept: Array) -> Array:
        if self.implied_skewness is None:
            return skewness
        implied = self.implied_skewness[kept]
        return np.where(np.abs(skewness) >= np.abs(implied), skewness, implied)

    @property
    def _cell_skewness(self) -> Array:
        known = self._plain_skewness(np.arange(len(self.is_free)))
        return np.zeros((self._lines.n_cells, len(self.is_free))) if known is None else known[0]

    def _own(self, kept: Array, *, singly: bool) -> OwnSpreads:
        """With the slopes within cells, the covariates' own lines are 0, so the cells' means say everything."""
        cells, lines, means = self.cells, self.textbook.described.lines, self._means
        weights, centre = (cells.pooled.described.residual @ self.combinations)[:, kept], lines.scatter.centre[kept]
        if means is None:
            values = (cells.estimates.sides.deviation[cells.groups] @ weights).T[..., None]
            return OwnSpreads(lines, replace(self._unadjusted.of_problems(kept), values=values), centre[:, None, None])
        means = means.combined(weights, self._plain_skewness(kept))
        means = replace(means, skewness=self._larger(means.skewness, kept))
        return OwnSpreads(
            lines, means.each_variable() if singly else means, centre[:, None, None] if singly else centre
        )

    def _residual(self, kept: Array, *, singly: bool) -> ResidualSpreads:
        pooled, problems = self.cells.pooled, kept[:, None] if singly else kept[None]
        if self._means is None:
            of_means = self._unadjusted.of_rows[kept]
        else:
            each = np.broadcast_to(self.combinations, (len(self.slopes), *self.combinations.shape))
            weights = np.concatenate([each, -self.slopes], axis=1)[..., kept]
            of_means = weights.mT @ self._means.of_rows @ weights
            of_means = diagonals(of_means).T[..., None] if singly else of_means
        inflation = max(np.max(pooled.design_effects), pooled.slope_effect, 1)
        spreads = ResidualSpreads.of(self.textbook, of_means, problems, self.factors, inflation, self._cell_skewness)
        return replace(spreads, skewness=self._larger(spreads.skewness, problems))

    def _by_unit(self, kept: Array, *, singly: bool) -> UnitSpreads:
        cells, layout = self.cells, self.cells.estimates.sampling.layout
        assert layout is not None
        entries, places = cells.choose(layout.cells.moments), np.full(layout.n_groups, -1)
        places[cells.groups] = np.arange(len(cells.groups))
        is_in = entries.tally.weight[:, 0] > 0
        gaps, own = (
            mean_gaps(entries, cells.choose(cells.moments), layout.cells.groups)[is_in],
            places[layout.cells.groups[is_in]],
        )
        variables, covariates = np.split(gaps, [len(self.combinations)], axis=1)
        gaps = variables @ self.combinations - np.einsum("ec,ecp->ep", covariates, self.slopes[own])
        units, weights = layout.cells.units[is_in], entries.tally.weight[is_in, 0]
        return UnitSpreads.of(
            self.textbook.described, units, own, weights, gaps, kept[:, None] if singly else kept[None], self.factors
        )

    def _spreads(self, *, is_slope: bool, singly: bool) -> Spreads:
        """A cell's own spread serves only where the slopes cancel, and the totals of units say nothing of slopes."""
        if (is_slope, singly) not in self._made:
            layout, share_slopes = self.cells.estimates.sampling.layout, (self.slopes == self.slopes[:1]).all()
            kept = np.arange(len(self.is_free)) if singly else self.free
            spreads: Spreads
            if not self.is_reduced or (not is_slope and share_slopes and are_large(self.cells)):
                spreads = self._own(kept, singly=singly)
            elif self._cells_are_units:
                spreads = ResidualSpreads.of(
                    self.textbook, None, kept[:, None] if singly else kept[None], self.factors, 1, self._cell_skewness
                )
            elif layout and not layout.by_rows and not (is_slope and len(self._lines.cells) > self._lines.n_cells):
                spreads = self._by_unit(kept, singly=singly)
            else:
                spreads = self._residual(kept, singly=singly)
            self._made[is_slope, singly] = spreads
        return self._made[is_slope, singly]

    def spreads_of_all(self) -> OwnSpreads | ResidualSpreads:
        """Of all variables, even if some follow from the others. For independent rows, and no hypothesis on slopes."""
        is_own = not self.is_reduced or ((self.slopes == self.slopes[:1]).all() and are_large(self.cells))
        return (self._own if is_own else self._residual)(np.arange(len(self.is_free)), singly=False)

    @property
    def _cells_are_units(self) -> bool:
        """As with several rows from each plot. The plots' means are then all that the verdicts need."""
        layout, fit = self.cells.estimates.sampling.layout, self.textbook.described
        if not layout or layout.by_rows or not len(fit.lines.cells) == fit.lines.n_cells > fit.basis.shape[1]:
            return False
        return len(layout.cells.units) == len(np.unique(layout.cells.units)) == layout.n_groups

    @cached_property
    def _made(self) -> dict[tuple[bool, bool], Spreads]:
        return {}

    @property
    def _lines(self) -> Lines:
        return self.textbook.described.lines

    def _slope_sandwich(self, weights: Array) -> Sandwich | None:
        """For weights that measure a slope: how far the spread within the cells follows its covariate."""
        lines, covariates = self._lines, self._lines.regressors[:, 1:]
        if not covariates.size or lines.constant_in(weights).any():
            return None
        weights = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        share = np.square(weights[:, lines.n_cells :]).sum() / len(weights)
        along = ratio(np.linalg.norm(weights @ covariates, axis=0), np.linalg.norm(covariates, axis=0), 0.0)
        # Differences between slopes cancel in the sum, but rest on the lines within the cells.
        involved = (
            np.flatnonzero(along > 1e-7)
            if share < 0.5 or not self.is_reduced or along.max() > 1e-7
            else np.arange(len(along))
        )
        if not involved.size:
            return None
        if self.sandwiches:
            within = max((self.sandwiches[j] for j in involved), key=lambda one: float(one.inflation))
        else:
            inflation = max(self.cells.assumed_inflation(j) for j in involved.tolist())
            if self.is_reduced:
                # A cell of two rows has one line within it, which the residuals judge as they would a row.
                inflation = min(inflation, max(self.textbook.sized.lines.scatter.sizes.max() - 1, 1))
            within = Sandwich(np.asarray(inflation), np.asarray(0.0), len(self.free))
        leverage = share**2 * within.leverage * self.cells.pooled.slope_effect
        return Sandwich(share * within.inflation + 1 - share, leverage, within.df1)

    def _test(self, weights: Array, *, singly: bool) -> Tested:
        if (sandwich := self._slope_sandwich(weights)) is None:
            return self._spreads(is_slope=False, singly=singly).test(weights)
        error, q = self.textbook.tested, len(weights)
        root = self._lines.estimate(weights) / np.sqrt(self.textbook.relative_variances(weights).mean(axis=0))
        if singly:
            log_wilks = -np.log1p(ratio(np.square(root).sum(axis=0), error.within.diagonal()))
        else:
            log_wilks = -np.log1p(error.of_variables(self.free).roots_of(root[:, self.free])).sum(keepdims=True)
        f, df1, df2 = np.broadcast_arrays(*rao_f(log_wilks, 1 if singly else len(self.free), q, error.df_within))
        tested = Tested(np.full(len(f), TESTS.index("wilks")), np.exp(log_wilks), f, df1, df2, log_f_tail(f, df1, df2))
        if self.is_reduced:
            tested = self._spreads(is_slope=True, singly=singly).test(weights)
        if self.sandwiches:
            f = self.cells.less_skew(f, np.arange(len(f))[:, None] if singly else self.free)
        within = sandwich._replace(df1=q * (1 if singly else sandwich.df1)).log_p(f, df2)
        return tested._replace(log_p=np.maximum(tested.log_p, within))

    def each(self, weights: Array) -> Tested:
        """A test for each variable."""
        tested = self._test(weights, singly=True)
        return tested._replace(log_p=np.where(self.is_free, np.nan_to_num(tested.log_p, neginf=-np.inf), np.nan))

    def together(self, weights: Array) -> Tested | None:
        """None if every variable helped to build the groups. Where too little is known, they are tested singly."""
        if not self.is_free.any():
            return None
        if self._means is not None and not np.isnan((tested := self._test(weights, singly=False)).log_p).any():
            return tested
        return any_of(Tested(*(column[self.free] for column in self.each(weights))), len(self.free))

    def inflation(self, weights: Array) -> float:
        """How many times more chance adds to a hypothesis than the textbook takes it to, and at least as much."""
        variances = self.variances(weights)[0].mean(axis=0)
        return float(max(ratio(variances, self.textbook.sized.error.within_sd**2, 1.0).mean(), 1))

    def leans(self, weights: Array) -> Array:
        """Lines of weights × variables: the share by which skewed residuals would raise each variance at a true 0."""
        spreads = self._spreads(is_slope=False, singly=True)
        if not isinstance(spreads, ResidualSpreads) or self._slope_sandwich(weights):
            return np.zeros((len(weights), len(self.is_free)))
        return np.array([spreads.lean(orthonormal(line[None]))[:, 0] for line in weights])

    def variances(self, weights: Array) -> tuple[Array, Array]:
        """Lines of weights × variables: the variance of each estimate, and its degrees of freedom."""
        if (sandwich := self._slope_sandwich(weights)) is None:
            variances, df = self._spreads(is_slope=False, singly=True).variances(weights)
            return variances.T, df.T
        variances = self.textbook.variances(weights) * sandwich.inflation
        df = np.full(variances.shape, min(self.textbook.tested.df_within, float(ratio(1, sandwich.leverage, np.inf))))
        if not self.is_reduced:
            return variances, df
        by_cell, own_df = self._spreads(is_slope=True, singly=True).variances(weights)
        return np.maximum(variances, by_cell.T), np.minimum(df, own_df.T)
