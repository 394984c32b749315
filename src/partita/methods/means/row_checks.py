"""What a MANOVA learns from reading its rows again: whether they are normal, and a test that does not need it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference.laws import simulated_p
from partita.inference.normality import mardia, outlying
from partita.inference.permutations import Exchange, exchange, permutation_p
from partita.inference.pooled import Pooled
from partita.methods.means.coding import Coding
from partita.methods.means.model import FollowUp, MeansModel
from partita.methods.means.term_model import TermModel
from partita.methods.result import cached_table
from partita.numerics import Array
from partita.rows.reader import GroupedRows, Measured, Reader, all_rows
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

# Mardia's skewness sums variables³ products on each row.
_SKEWNESS_WORK, _SKEWNESS_VARIABLES = 2e11, 150


@dataclass(frozen=True, eq=False, repr=False)
class RowChecks(FollowUp):
    """Whether the rows are normal about their fitted means, and which lie too far out."""

    _pooled: Pooled
    alpha: float
    _index: "pd.Index[Any]"
    _third_moments: Array | None
    _groups: Array
    _leverages: Array
    _frequency: Array
    _weights: Array

    key = "row_checks"
    exported = ("mardia", "outliers")

    @classmethod
    def of(cls, terms: TermModel, reader: Reader, data: Any, alpha: float) -> Self:
        model, is_reduced = terms.cells.of_complete_rows, terms.is_reduced
        if is_reduced and model is not terms.cells:
            terms = replace(terms, cells=model, coding=Coding.of(terms.terms, model.cells, model.schema))
        pooled = terms.textbook.of_residuals if is_reduced else model.pooled
        scatter, p = pooled.described, pooled.described.whitening.rank
        with_skewness = p <= _SKEWNESS_VARIABLES and model.n * p**3 <= _SKEWNESS_WORK

        def measure(rows: GroupedRows) -> Measured:
            if is_reduced:
                gaps = scatter.whitening.whiten(terms.residuals(rows.values, rows.groups))
            else:
                gaps = scatter.whitening.whiten(model.adjust(rows.values) - scatter.deviations[rows.groups])
            weights = rows.weights * model.pooled.weight_scale
            third = np.array([(gaps.T * (rows.frequency * weights * x)) @ gaps for x in gaps.T]) if with_skewness else 0
            return Measured([rows.groups, np.einsum("ij,ij->i", gaps, gaps), rows.frequency, weights], third)

        index, (by_row, third) = reader.measure(model.fit, data, measure)
        return cls(model, pooled, alpha, index, third if with_skewness else None, *by_row)

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*super().notes, Note("skewness_skipped")) if self._third_moments is None else super().notes

    @cached_table
    def distances(self) -> "pd.Series[float]":
        """Each row's Mahalanobis distance to its group's mean, under the pooled covariance."""
        return pd.Series(np.sqrt(self._leverages * self._pooled.described.df_within), self._index, name="distance")

    @cached_table
    def mardia(self) -> pd.DataFrame:
        """Mardia's skewness, against χ², and kurtosis, against the normal law."""
        tests = mardia(self._pooled, self._leverages, self._frequency * self._weights, self._third_moments)
        return pd.DataFrame(tests, pd.Index(["skewness", "kurtosis"], name="test"))

    @property
    def departures(self) -> tuple[str, ...]:
        """The lines of `mardia` that reject normality, each at half of `alpha`."""
        return tuple(self.mardia.index[self.mardia["p_value"] < self.alpha / 2])

    @cached_table
    def outliers(self) -> pd.DataFrame:
        """The rows too far out for a normal sample of this size (Bonferroni), the farthest first."""
        far, tests = outlying(self._pooled, self._leverages, self._groups, self._weights, self.alpha)
        columns = {"group": self._model.groups[self._groups[far]], "distance": self.distances.to_numpy()[far], **tests}
        return pd.DataFrame(columns, self._index[far].to_flat_index().rename("row"))


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(FollowUp):
    """Wilks' Λ against its values when the rows are dealt to the groups at random."""

    _rows: GroupedRows
    exchanged: Exchange
    """What traded places: "rows", "units", "rows within units" or "rows within strata"."""
    permutations: int
    seed: int

    key = "permutation_test"
    exported = ("statistic", "permutations", "p_value", "log10_p", "at_floor")

    @classmethod
    def of(cls, model: MeansModel, reader: Reader, data: Any, permutations: int, seed: int) -> Self:
        model.refuse_covariates("permutations_with_covariates")
        kept = model.pooled.sized.whitening.kept
        limits.PERMUTATION_STEPS.check(model.n * len(kept) * max(permutations, 999))
        _, rows = all_rows(reader, model.fit, data)
        if rows.weights.min() < rows.weights.max():
            raise DataError("permutations_with_weights")
        rows = rows._replace(values=rows.values[:, kept])
        rows, schema = rows.among(np.arange(len(rows.groups)).repeat(rows.frequency.astype(np.intp))), model.schema
        # A guess of ours must not cost the user a test.
        exchanged = exchange(rows) or (exchange(rows._replace(units=None)) if schema.unit_is_guessed else None)
        if exchanged is None:
            raise DataError("permutations_with_design", name=schema.unit or schema.strata)
        return cls(model, rows, exchanged, permutations, seed)

    @property
    def notes(self) -> tuple[Note, ...]:
        unit = self.schema.unit
        ignored = [Note("permutations_ignore_units", name=unit)] if unit and "units" not in self.exchanged else []
        return (*super().notes, Note("permutations_assume_spreads"), *ignored)

    @property
    def statistic(self) -> float:
        return float(np.exp(self._model.pooled.sized.log_wilks))

    @cached_property
    def p_value(self) -> float:
        return permutation_p(self.statistic, self._rows, self.exchanged, self.permutations, self.seed)

    @property
    def at_floor(self) -> bool:
        """No permutation did as well as the data, so `p_value` is only an upper bound."""
        return self.p_value == simulated_p(0, self.permutations)

    @property
    def log10_p(self) -> float:
        return float(np.log10(self.p_value))
