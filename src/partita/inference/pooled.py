"""How uncertain the groups' means are if all groups share one covariance, and the tests that follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from partita.inference.criteria import bartlett_chi2, criteria, rao_f
from partita.inference.laws import ChiSquareTest, chi2_test, f_test, f_tests
from partita.inference.scatter import Scatter
from partita.inference.sizes import effective_size
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments

# The scatter that gaps make between groups is seldom over this many times its mean.
_DOUBT = 3
# Differences are never wiped out, so that there is always an axis.
_LEAST_KEPT = 0.01

Hypothesis = Callable[[Scatter], Array]
"""Gives M, with a line for each degree of freedom, for which the hypothesis's scatter is MᵀM."""


@dataclass(frozen=True)
class Pooled:
    moments: Moments
    """Of the variables, then the covariates."""
    n_covariates: int = 0
    present: Array | None = None
    """With gaps, groups × variables: the share of its group's size that each mean counts for."""
    of_means: Array | None = None
    """With gaps, the covariance that tests take in place of the pooled one."""
    design_effects: Any = 1
    """For each variable, that of the differences between the groups."""
    slope_effect: float = 1
    """The design effect that a covariate's slope is taken to have."""
    most_df: float = np.inf

    @property
    def counts(self) -> Array:
        return self.moments.tally.count[:, 0]

    @property
    def weight_scale(self) -> float:
        return float(self.counts.sum() / self.moments.tally.weight.sum())

    @cached_property
    def unadjusted(self) -> Scatter:
        return Scatter.of(self.moments, effective_size(self.moments.tally)[:, 0])

    @cached_property
    def sized(self) -> Scatter:
        """Groups count for their effective sizes."""
        return self.unadjusted.adjusted(self.n_covariates)

    @cached_property
    def reliability(self) -> Array | None:
        """Groups × variables: the share of its group's size that each mean counts for, if it is not all."""
        if self.present is None and np.isinf(self.most_df):
            return None
        return np.asarray(self._present / self.design_effects)

    @property
    def _present(self) -> Array:
        return np.ones(self.moments.origin.shape) if self.present is None else self.present

    @cached_property
    def discriminating(self) -> Scatter:
        """For the axes. A variable keeps only that part of its differences which its gaps could not make by chance."""
        scatter = self.described
        if self.present is None:
            return scatter
        variances, sizes = scatter.within.diagonal() / scatter.df_within, scatter.sizes / self.sized.sizes
        by_chance = (sizes * (1 - scatter.sizes / scatter.n)) @ ratio(1 - self.present, self.present, 0.0) * variances
        kept = 1 - _DOUBT * ratio(by_chance, np.square(scatter.between_root).sum(axis=0), 0.0)
        return replace(scatter, deviations=scatter.deviations * np.maximum(kept, _LEAST_KEPT))

    @cached_property
    def tested(self) -> Scatter:
        """For tests: each mean is drawn toward the centre as far as gaps or a design make it less certain."""
        sized = self.sized
        if self.reliability is None:
            return sized
        trust = np.sqrt(self.reliability[:, : len(sized.centre)])
        deviations, df = sized.deviations * trust, min(sized.df_within, max(self.most_df, sized.whitening.rank + 1))
        residual, (variables, covariates) = (
            sized.residual,
            np.split(sized.sizes @ self._present / sized.n, [len(sized.centre)]),
        )
        covariance = sized.within / sized.df_within if self.of_means is None else residual.T @ self.of_means @ residual
        return replace(
            sized,
            deviations=deviations - sized.sizes @ deviations / sized.n,
            within=covariance * df,
            df_within=df,
            covariate_roots=sized.covariate_roots * np.sqrt(np.outer(covariates, variables) / self.slope_effect),
        )

    @cached_property
    def described(self) -> Scatter:
        """For all other figures: groups count for their weights, scaled to add up to the number of rows."""
        if not self.moments.tally.is_weighted:
            return self.sized
        return Scatter.of(self.moments, self.moments.tally.weight[:, 0] * self.weight_scale).adjusted(self.n_covariates)

    def rows_behind(self, view: Scatter) -> Array:
        """How many rows each group's fitted mean rests on."""
        return view.sizes

    @property
    def rank(self) -> int:
        return self.sized.whitening.rank

    @property
    def _dfs(self) -> tuple[int, int, float]:
        return self.rank, self.tested.df_between, self.tested.df_within

    def test(self, hypothesis: Hypothesis) -> pd.DataFrame | None:
        """The four criteria; None for a hypothesis that has no degree of freedom."""
        if not (q := len(root := hypothesis(self.tested))):
            return None
        roots, sized, described = (s.roots_of(root if s is self.tested else hypothesis(s)) for s in self._views)
        return criteria(roots, self.rank, q, self.tested.df_within, sized, described)

    def test_groups(self, variables: Array | None = None, **more: float) -> pd.DataFrame:
        """The four criteria for equal means, on all variables or on some."""
        tested, sized, described = (s if variables is None else s.of_variables(variables) for s in self._views)
        p, q, v = tested.whitening.rank, tested.df_between, tested.df_within
        return criteria(tested.roots, p, q, v, sized.roots, described.roots, **more)

    @property
    def _views(self) -> tuple[Scatter, Scatter, Scatter]:
        return self.tested, self.sized, self.described

    def bartlett(self, alpha: float) -> ChiSquareTest:
        chi2 = bartlett_chi2(self.tested.log_wilks, *self._dfs)
        return ChiSquareTest.of(chi2, self.rank * self.tested.df_between, alpha)

    def test_axes(self) -> dict[str, Any]:
        """For each canonical axis, that it and all later ones are null."""
        (p, q, v), roots = self._dfs, self.tested.roots
        h, log_wilks = np.arange(len(roots)), -np.log1p(roots)[::-1].cumsum()[::-1]
        rao = f_test(*rao_f(log_wilks, p - h, q - h, v))
        rao["f_p_value"], rao["f_log10_p"] = rao.pop("p_value"), rao.pop("log10_p")
        wilks = np.exp(-np.log1p(np.resize(self.sized.roots, len(roots)))[::-1].cumsum()[::-1])
        return {"wilks": wilks, **chi2_test(bartlett_chi2(log_wilks, p, q, v), (p - h) * (q - h)), **rao}

    def test_variables(self) -> dict[str, Array]:
        """Each variable by itself."""
        squares = [(np.square(s.between_root).sum(axis=0), s.within.diagonal()) for s in (self.described, self.tested)]
        return f_tests(squares[0], squares[1], self.tested.df_between, self.tested.df_within)

    def test_gain(self, gain: Array, n_others: int) -> dict[str, Any]:
        """`gain` is 1/Λ − 1 for one variable, given `n_others`."""
        df1, df2 = self.tested.df_between, self.tested.df_within - n_others
        return {"partial_wilks": 1 / (1 + gain), **f_test(gain * df2 / df1, df1, df2)}

    def test_pairs(self) -> dict[str, Any]:
        """Hotelling's T² for each pair of groups."""
        p, _, v = self._dfs
        t2 = self.tested.squared_distances() / self.difference_variances()
        return {"t2": t2, **f_test(t2 * (v - p + 1) / (p * v), p, v - p + 1)}

    def difference_variances(self) -> Array:
        """The variance of each pair's difference of means, in units of one row's."""
        from scipy.spatial.distance import pdist

        sizes, (first, second) = self.tested.sizes, np.triu_indices(len(self.counts), 1)
        return np.asarray(1 / sizes[first] + 1 / sizes[second] + pdist(self.tested.leverage, "sqeuclidean"))

    def effect_interval(self, alpha: float, inflation: float) -> tuple[float, float]:
        """Limits for Wilks' η², from those of the noncentrality of Rao's F, which chance inflates so many times."""
        roots, log_wilks = self.described.roots, self.described.log_wilks
        f, df1, df2 = map(float, rao_f(log_wilks, self.rank, self.sized.df_between, self.sized.df_within))
        if f * df1 < 1e-12:
            return 0.0, 0.0
        rao_t, f = -log_wilks / np.log1p(f * df1 / df2), f / inflation
        size, levels = df1 + df2 + 1, np.array([1 - alpha / 2, alpha / 2])
        noncentrality: Array
        if f * df1 < 3000 and df2 < 1e8:
            noncentrality = np.where(special.fdtr(df1, df2, f) > levels, special.ncfdtrinc(df1, df2, levels, f), 0)
        else:
            # Beyond the reach of scipy's search, ln F is close to normal.
            centre = max(f * df1 - df1, 0)
            sd = np.sqrt(2 * (df1 + 2 * centre) / (df1 + centre) ** 2 + 2 / df2)
            noncentrality = np.maximum(f * df1 * np.exp(-special.ndtri(levels) * sd) - df1, 0)
        low, high = -np.expm1(-np.log1p(noncentrality * inflation / size) * rao_t / len(roots))
        return float(low) + 0.0, float(high) + 0.0
