"""Multivariate analysis of variance: do the groups' means differ?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.anova import one_way
from partita.methods.criteria import ChiSquareTest, bartlett_chi2, criteria
from partita.methods.result import Result, table
from partita.methods.scatter import CompleteRows
from partita.numerics import Array
from partita.numerics.multiplicity import benjamini_hochberg
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError, require_alpha
from partita.vocabulary.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class Manova(Result):
    _summary: Summary
    alpha: float = 0.05

    exported = (
        "n",
        "n_variables",
        "tests",
        "bartlett",
        "univariate",
        "counts",
        "means",
        "grand_mean",
        "total",
        "within",
        "between",
        "within_by_group",
    )

    def __post_init__(self) -> None:
        require_alpha(self.alpha)
        self._rows.require_full_model()

    @cached_property
    def _rows(self) -> CompleteRows:
        return CompleteRows.of(self._summary)

    @property
    def schema(self) -> Schema:
        return self._rows.schema

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, *self._rows.rank_notes(), *self._rows.notes())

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
        if rows.described.by_group is None:
            raise DataError("With this many groups and variables, only the sum of the groups' scatter was kept.")
        index = pd.MultiIndex.from_product([rows.groups, rows.variables])
        return pd.DataFrame(rows.described.by_group.reshape(len(index), -1), index, rows.variables)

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
        columns = one_way(self._rows.moments)
        return pd.DataFrame(columns | {"p_adjusted": benjamini_hochberg(columns["p_value"])}, self._rows.variables)

    def _matrix(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self._rows.variables, self._rows.variables.rename(None))
