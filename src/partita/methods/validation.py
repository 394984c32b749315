"""The results of second passes over the rows: cross-validation, checks of the rows, and permutations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.complete_rows import OnRows
from partita.methods.result import table
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.permutations import permuted_wilks
from partita.numerics.tails import log_chi2_tail, log_f_tail, log_two_sided_normal, p_columns


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(OnRows):
    """How well the rule classifies rows that it has not seen, by leaving out one at a time."""

    _index: "pd.Index[Any]"
    _groups: Array
    _frequency: Array
    _weights: Array
    _posteriors: Array

    key = "cross_validation"
    exported = ("accuracy", "chance", "confusion")

    @cached_property
    def _predicted(self) -> Array:
        return np.asarray(self._posteriors.argmax(axis=0))

    @property
    def accuracy(self) -> float:
        """The weighted share of rows put in their own group."""
        return float(np.average(self._predicted == self._groups, weights=self._frequency * self._weights))

    @property
    def chance(self) -> float:
        """The accuracy of always answering the largest group."""
        return float(self._rows.described.sizes.max() / self._rows.described.n)

    @table
    def confusion(self) -> pd.DataFrame:
        """Numbers of rows, true group by predicted group."""
        groups = self._rows.groups
        counts = np.bincount(self._groups * len(groups) + self._predicted, self._frequency, len(groups) ** 2)
        return pd.DataFrame(
            counts.reshape(len(groups), -1).astype(np.int64), groups.rename("true"), groups.rename("predicted")
        )

    @table
    def posteriors(self) -> pd.DataFrame:
        return pd.DataFrame(self._posteriors.T, self._index, self._rows.groups)

    @table
    def predicted(self) -> "pd.Series[Any]":
        return pd.Series(self._rows.groups[self._predicted], self._index)


@dataclass(frozen=True, eq=False, repr=False)
class RowChecks(OnRows):
    """Whether the rows are normal about their groups' means, and which lie too far out."""

    _index: "pd.Index[Any]"
    _groups: Array
    _leverages: Array
    """Per row, dᵀW⁻¹d for its gap d to its group's mean."""
    _frequency: Array
    _weights: Array
    _third_moments: Array | None
    alpha: float

    key = "row_checks"
    exported = ("mardia", "outliers")

    @property
    def notes(self) -> tuple[str, ...]:
        skipped = ["With this many variables, Mardia's skewness is left out."] * (self._third_moments is None)
        return (*super().notes, *skipped)

    @table
    def distances(self) -> "pd.Series[float]":
        """Each row's Mahalanobis distance to its group's mean, under the pooled covariance."""
        return pd.Series(np.sqrt(self._leverages * self._rows.described.df_within), self._index, name="distance")

    @table
    def mardia(self) -> pd.DataFrame:
        """Mardia's skewness, against χ², and kurtosis, against the normal law."""
        described, tally = self._rows.described, self._rows.moments.tally.sum(0)
        n, v, p, effective_n = described.n, described.df_within, described.whitening.rank, tally.effective_size.item()
        skewness = np.nan if self._third_moments is None else n * np.square(self._third_moments).sum()
        kurtosis = n * (self._frequency * self._weights) @ self._leverages**2
        expected = n * p * (p + 2) / (v * (v + 2)) * (described.sizes * (1 - 1 / self._rows.tested.sizes) ** 2).sum()
        chi2, df = effective_n * skewness / 6, p * (p + 1) * (p + 2) / 6
        z = (kurtosis - expected) / np.sqrt(8 * p * (p + 2) / effective_n)
        columns = {"coefficient": [skewness, kurtosis], "statistic": [chi2, z], "df": [df, np.nan]}
        tails = p_columns(np.array([log_chi2_tail(chi2, df), log_two_sided_normal(z)]))
        return pd.DataFrame(columns | tails, pd.Index(["skewness", "kurtosis"], name="test"))

    @table
    def outliers(self) -> pd.DataFrame:
        """The rows too far out for a normal sample of this size (Bonferroni), the farthest first."""
        described, sizes = self._rows.described, self._rows.described.sizes[self._groups]
        p, v = (
            described.whitening.rank,
            described.df_within - described.n + self._rows.moments.tally.sum(0).effective_size.item(),
        )
        # Each row is measured against the scatter of all the others.
        stretched = self._leverages * ratio(sizes, sizes - self._weights, 0.0)
        odds = ratio(stretched, 1 - self._weights * stretched, np.inf) * described.df_within / v
        far = np.argsort(-odds, kind="stable")[:10_000]
        tests = p_columns(log_f_tail(odds[far] * (v - p) / p, p, v - p))
        columns = {"group": self._rows.groups[self._groups[far]], "distance": self.distances.to_numpy()[far], **tests}
        found = pd.DataFrame(columns, self._index[far].to_flat_index().rename("row")).assign(
            p_adjusted=np.minimum(tests["p_value"] * self.n, 1)
        )
        return found[found["p_adjusted"] < self.alpha]


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(OnRows):
    """Wilks' Λ against its values when the rows are dealt to the groups at random."""

    _values: Array
    permutations: int
    seed: int

    key = "permutation_test"
    exported = ("statistic", "permutations", "p_value", "log10_p")

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, "The permutation test needs no normality, but it too assumes equal spreads.")

    @property
    def statistic(self) -> float:
        return float(np.prod(1 / (1 + self._rows.tested.roots)))

    @cached_property
    def p_value(self) -> float:
        sizes = self._rows.counts.astype(np.intp)
        as_small = (
            permuted_wilks(self._values, sizes, self.permutations, self.seed) <= self.statistic * (1 + 1e-9) + 1e-13
        )
        return (1 + int(as_small.sum())) / (1 + self.permutations)

    @property
    def log10_p(self) -> float:
        return float(np.log10(self.p_value))
