"""The follow-ups of all the terms of a MANOVA, stacked in flat tables."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from partita.methods.means.term import TermResult
from partita.methods.result import cached_table
from partita.vocabulary.errors import DataError

# With more levels, such as those of a block or of an interaction, the pairs are left to `term`.
MOST_PAIRS = 66


def has_few_pairs(term: TermResult) -> bool:
    return len(term.factors) == 1 and not term.is_block and 0 < term.n_pairs <= MOST_PAIRS


@dataclass(frozen=True, eq=False, repr=False)
class ByTerm:
    """Each table has a column `term`, and is None if no term has any line in it."""

    _terms: tuple[TermResult, ...]

    exported = ("univariate", "marginal_means", "slopes", "pairs", "differences", "trends", "axes")

    @cached_table
    def univariate(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.univariate.reset_index())

    @cached_table
    def marginal_means(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.marginal_means)

    @cached_table
    def slopes(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.slopes)

    @cached_table
    def pairs(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.pairs, has_few_pairs)

    @cached_table
    def differences(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.differences, has_few_pairs)

    @cached_table
    def trends(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.trends, lambda term: term.is_graded)

    @cached_table
    def axes(self) -> pd.DataFrame | None:
        return self._stacked(lambda term: term.axes.rename_axis("axis").reset_index())

    def _stacked(
        self, table_of: Callable[[TermResult], pd.DataFrame], applies: Callable[[TermResult], bool] = lambda _: True
    ) -> pd.DataFrame | None:
        tables = {}
        for term in filter(applies, self._terms):
            # A slope has no means, and a factor no slopes.
            with suppress(DataError):
                tables[term.name] = table_of(term)
        return pd.concat(tables, names=["term"]).reset_index("term").reset_index(drop=True) if tables else None
