"""Multivariate analysis of variance: do the groups' means differ?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods import assumptions, comparisons
from partita.methods.anova import f_tests
from partita.methods.complete_rows import CompleteRows
from partita.methods.criteria import ChiSquareTest, bartlett_chi2, criteria
from partita.methods.effects import effects
from partita.methods.result import Model, table
from partita.methods.selection import Selection, unique_contributions
from partita.numerics import Array
from partita.numerics.multiplicity import benjamini_hochberg
from partita.summary.summary import Summary
from partita.vocabulary.errors import require_alpha
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import Schema

_EXPORTED_PAIRS = 5000


@dataclass(frozen=True, eq=False, repr=False)
class Manova(Model):
    _summary: Summary
    alpha: float = 0.05

    covariates: tuple[str, ...] = ()

    @property
    def exported(self) -> tuple[str, ...]:
        n_pairs = len(self.counts) * (len(self.counts) - 1) // 2
        return (
            *("n", "n_variables", "verdict", "effect_interval", "tests", "bartlett", "univariate", "counts", "means"),
            *(
                "grand_mean",
                "total",
                "within",
                "between",
                "within_by_group",
                "unique_contributions",
                "box_m",
                "johansen",
            ),
            *("effects",) * self._has_effects,
            *("adjusted_means",) * bool(self.covariates),
            *("pairs",) * (n_pairs <= _EXPORTED_PAIRS),
            *("tukey", "games_howell") * (n_pairs * len(self._rows.variables) <= _EXPORTED_PAIRS),
        )

    @property
    def _has_effects(self) -> bool:
        return len(self.schema.by) > 1 or bool(self.covariates)

    def __post_init__(self) -> None:
        require_alpha(self.alpha)
        self._rows.require_full_model()

    @cached_property
    def _rows(self) -> CompleteRows:
        return CompleteRows.of(self._summary, self.covariates)

    @property
    def schema(self) -> Schema:
        return self._rows.schema

    @cached_property
    def notes(self) -> tuple[str, ...]:
        rows = self._rows
        adjusted = [f"The MANOVA is adjusted for {named(rows.covariates)}, with one slope for all groups."]
        return (
            *super().notes,
            *adjusted * bool(rows.covariates),
            *rows.rank_notes(),
            *rows.notes(),
            *self._verdict.notes,
        )

    @property
    def n(self) -> int:
        """The number of complete rows."""
        return int(self._rows.counts.sum())

    @property
    def n_variables(self) -> int:
        """The number of dimensions that the variables span."""
        return self._rows.tested.whitening.rank

    @table
    def counts(self) -> "pd.Series[Any]":
        return pd.Series(self._rows.counts.astype(np.int64), self._rows.groups, name="n")

    @table
    def means(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows.moments.means, self._rows.groups, self._rows.variables)

    @table
    def grand_mean(self) -> "pd.Series[float]":
        return pd.Series(self._rows.described.centre, self._rows.variables, name="mean")

    @table
    def within(self) -> pd.DataFrame:
        """W: sums of squares and products about each group's own mean."""
        return self._matrix(self._rows.described.within)

    @table
    def between(self) -> pd.DataFrame:
        """B: the scatter of the group means about the grand mean."""
        return self._matrix(self._rows.described.between)

    @table
    def total(self) -> pd.DataFrame:
        """T = W + B."""
        return self.within + self.between

    @table
    def within_by_group(self) -> pd.DataFrame:
        """Each group's own scatter matrix, stacked: `.loc[group]` gives one."""
        rows = self._rows
        index = pd.MultiIndex.from_product([rows.groups, rows.variables])
        return pd.DataFrame(rows.own_scatter(rows.described).reshape(len(index), -1), index, rows.variables)

    @table
    def tests(self) -> pd.DataFrame:
        """Wilks, Pillai, Hotelling–Lawley and Roy. Roy's F is an upper bound."""
        tested = self._rows.tested
        return criteria(tested.roots, self.n_variables, tested.df_between, tested.df_within, self._rows.described.roots)

    @cached_property
    def bartlett(self) -> ChiSquareTest:
        """Bartlett's χ² for Wilks' Λ, on p(K − 1) degrees of freedom."""
        tested, p = self._rows.tested, self.n_variables
        chi2 = bartlett_chi2(-np.log1p(tested.roots).sum(), p, tested.df_between, tested.df_within)
        return ChiSquareTest.of(chi2, p * tested.df_between, self.alpha)

    @table
    def univariate(self) -> pd.DataFrame:
        """Each variable's own analysis of variance, on the same complete rows."""
        described, tested = self._rows.described, self._rows.tested
        squares = [(np.square(s.between_root).sum(axis=0), s.within.diagonal()) for s in (described, tested)]
        columns = f_tests(squares[0], squares[1], tested.df_between, tested.df_within)
        return pd.DataFrame(columns | {"p_adjusted": benjamini_hochberg(columns["p_value"])}, self._rows.variables)

    @cached_property
    def _verdict(self) -> assumptions.Verdict:
        return assumptions.verdict(self._rows)

    @property
    def verdict(self) -> assumptions.FTest:
        """The test that the finding rests on: Wilks', or Johansen's where unequal spreads could mislead it."""
        return self._verdict.test

    @property
    def effect_interval(self) -> tuple[float, float]:
        """Confidence limits for Wilks' effect size, at the level 1 − alpha."""
        return assumptions.effect_interval(self._rows, self.alpha)

    @cached_property
    def box_m(self) -> assumptions.BoxTest:
        """Box's test that the groups share one covariance."""
        return assumptions.box_m(assumptions.Spreads.all_own(self._rows), self.alpha)

    @cached_property
    def johansen(self) -> assumptions.FTest:
        """Johansen's (Welch–James) test of the means, which does not assume one covariance."""
        self._rows.refuse_covariates("Johansen's test")
        return assumptions.johansen(assumptions.Spreads.all_own(self._rows))

    @table
    def pairs(self) -> pd.DataFrame:
        """Each pair's Mahalanobis distance and Hotelling's test, with Holm's adjustment."""
        return comparisons.pairs(self._rows)

    @table
    def tukey(self) -> pd.DataFrame:
        """For each variable, simultaneous intervals for `group` less `other`, assuming one variance."""
        return comparisons.tukey(self._rows, self.alpha)

    @table
    def games_howell(self) -> pd.DataFrame:
        """The same, with each group's own variance."""
        return comparisons.games_howell(self._rows, self.alpha)

    def contrast(self, contrast: Any) -> comparisons.Contrast:
        """Test a group against the others' mean, weights such as {"a": 1, "b": -1}, or a list of these jointly."""
        return comparisons.Contrast(self._rows, comparisons.contrast_matrix(self._rows.groups, contrast), self.alpha)

    @table
    def unique_contributions(self) -> pd.DataFrame:
        """What each variable adds to all the others: partial Wilks' Λ, F to remove, and tolerance."""
        return unique_contributions(self._rows)

    def select(self, direction: str = "stepwise", *, enter: float = 0.15, remove: float = 0.15) -> Selection:
        """Choose variables "forward", "backward" or "stepwise". `enter` and `remove` are p-values."""
        return Selection(self._rows, direction, enter, remove)

    @table
    def effects(self) -> pd.DataFrame:
        """Type II tests of each covariate, factor and interaction: `.loc["a:b"]` is a table like `tests`."""
        return effects(self._rows)

    @table
    def adjusted_means(self) -> pd.DataFrame:
        """The groups' means at the overall mean of the covariates."""
        described = self._rows.described
        return pd.DataFrame(described.centre + described.deviations, self._rows.groups, self._rows.variables)

    def _matrix(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self._rows.variables, self._rows.variables.rename(None))
