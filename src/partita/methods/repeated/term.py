"""What follows the test of a term of repeated measures: marginal means, pairs and trends."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from partita.inference.linear_estimates import estimates, tested_estimates
from partita.inference.multiplicity import benjamini_hochberg, holm
from partita.inference.original_units import OriginalUnits, with_ratios
from partita.inference.profiles import any_verdict
from partita.methods.means.formula import name_of
from partita.methods.repeated.margins import Margins, chosen, trends
from partita.methods.result import Result, cached_table
from partita.vocabulary import options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label, Schema


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedTerm(Result):
    """Some factors of repeated measures. Comparisons are of the last one's levels, at each level of the others."""

    _schema: Schema
    _margins: Margins
    factors: tuple[str, ...]
    held: Mapping[str, Label]
    """The level that each factor of `within` is held at."""
    alpha: float

    key = "term"
    exported = ("name", "marginal_means", "pairs", "differences", "trends")

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def n(self) -> int:
        return self._margins.model.whole.cells.n

    @property
    def name(self) -> str:
        return name_of(self.factors)

    @property
    def is_over_occasions(self) -> bool:
        """Whether the levels that are compared lie within subjects."""
        return self.factors[-1] in self._margins.model.occasions.factors

    @cached_table
    def marginal_means(self) -> pd.DataFrame:
        """The model's mean at each level: over the other factors' levels equally, and at the covariates' means."""
        table = self._margins.table(partial(estimates, alpha=self.alpha), "group")
        return in_original_units(table.rename(columns={"estimate": "mean"}), self.schema)

    @cached_table
    def differences(self) -> pd.DataFrame:
        """For each variable, simultaneous intervals for `group` less `other`, `at` each level of any other factors."""
        return with_ratios(self._margins.paired(self.alpha), self.schema.transform)

    @cached_table
    def pairs(self) -> pd.DataFrame:
        """For each pair of levels, the verdict that it differs on any of the variables."""
        table = self.differences
        is_first = (table["variable"] == table["variable"].iloc[0]).to_numpy()
        by_pair = {x: table[x].to_numpy().reshape(-1, is_first.sum()).T for x in ("p_verdict", "p_adjusted")}
        keys: pd.DataFrame = table[[name for name in ("at", "group", "other") if name in table]][is_first]
        return keys.assign(**{name: list(map(any_verdict, x.tolist())) for name, x in by_pair.items()})

    @cached_table
    def trends(self) -> pd.DataFrame:
        """The linear, quadratic and cubic trend of each variable. A positive linear one rises along the levels."""
        table = self._tested(self._margins.compared(trends))
        return table.assign(p_adjusted=benjamini_hochberg(np.asarray(table["p_verdict"])))

    @public
    def contrast(self, contrast: options.Contrast, *, across: options.Across = None) -> "RepeatedContrast":
        """Test a comparison of the last factor's levels that was chosen before seeing the data.

        Example:
            >>> result = pt.manova(pt.datasets.iris(), by="Species", repeated="{part}.Length")
            >>> gap = result.term("Species:part").contrast("Sepal", across={"setosa": 1, "virginica": -1})
            >>> gap.estimates["estimate"].round(2).tolist()
            [2.51]
        """
        margins = self._margins.compared(partial(chosen, contrast, "contrast"))
        if across is not None and len(self.factors) < 2:
            raise DataError("nothing_to_cross", name=self.name)
        if across is not None:
            margins = margins.compared(partial(chosen, across, "across"))
        return RepeatedContrast(self, margins)

    def _tested(self, margins: Margins) -> pd.DataFrame:
        return margins.table(partial(tested_estimates, alpha=self.alpha), "at")


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedContrast(Result):
    """Weighted sums of the marginal means of a term of repeated measures."""

    term: RepeatedTerm
    _margins: Margins

    key = "contrast"
    exported = ("estimates",)

    @property
    def schema(self) -> Schema:
        return self.term.schema

    @property
    def n(self) -> int:
        return self.term.n

    @cached_table
    def estimates(self) -> pd.DataFrame:
        """A line for each variable and contrast, `at` each level of any other factors. The adjustment is Holm's."""
        table = self.term._tested(self._margins)
        return table.assign(p_adjusted=holm(np.asarray(table["p_verdict"])))

    @property
    def differs(self) -> bool:
        """Whether any of them is clearly not 0."""
        return bool((self.estimates["p_adjusted"] < self.term.alpha).any())


def in_original_units(means: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A flat table of means, with geometric ones for the variables that were analysed as logarithms."""
    units = OriginalUnits(schema.transform, means["variable"])
    if not units.applies:
        return means
    means = means.assign(**{name: units.means(means[name].to_numpy()) for name in ("mean", "low", "high")})
    return means.assign(se=means["se"].mask(units.is_scaled)) if "se" in means else means
