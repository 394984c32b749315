"""Results as users get them: a method's result, with the steps that need rows again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from partita.api.sampling import Sample, sample_scores
from partita.api.scoring import Scorer, score
from partita.api.second_pass import GroupedRows, Origin, Rereading
from partita.methods.discriminant import Discriminant
from partita.methods.leave_one_out import LeaveOneOut
from partita.methods.manova import Manova
from partita.methods.rules import Rule, posteriors
from partita.methods.validation import CrossValidation, PermutationTest, RowChecks
from partita.numerics import Array
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError, require_count

# Mardia's skewness sums variables³ products on each row.
_SKEWNESS_WORK, _SKEWNESS_VARIABLES = 2e11, 150


@dataclass(frozen=True, eq=False, repr=False)
class ManovaResult(Manova):
    """Do the groups' means differ?

    The steps that take `data` read the fitted rows again; by default, from where they first came.
    """

    _origin: Origin = field(default=Origin(), kw_only=True)

    def check_rows(self, data: Any = None) -> RowChecks:
        """Mardia's tests of normality, and the outlying rows."""
        rows, scatter = self._rows, self._rows.described
        p, rereading = scatter.whitening.rank, Rereading.of(rows)
        with_skewness = p <= _SKEWNESS_VARIABLES and self.n * p**3 <= _SKEWNESS_WORK
        third = np.zeros((p, p, p)) if with_skewness else None

        def measure(batch: GroupedRows) -> tuple[list[Array], Array | None]:
            gaps = scatter.whitening.whiten(rows.adjust(batch.values) - scatter.deviations[batch.groups])
            weights = batch.weights * rows.weight_scale
            moments = (
                np.array([(gaps.T * (batch.frequency * weights * column)) @ gaps for column in gaps.T])
                if with_skewness
                else None
            )
            return [batch.groups, np.einsum("ij,ij->i", gaps, gaps), batch.frequency, weights], moments

        def add_moments(measured: tuple[list[Array], Array | None]) -> list[Array]:
            if third is not None:
                np.add(third, np.asarray(measured[1]), out=third)
            return measured[0]

        index, (groups, leverages, frequency, weights) = rereading.per_row(self._origin, data, measure, add_moments)
        return RowChecks(rows, index, groups, leverages, frequency, weights, third, self.alpha)

    def permutation_test(self, data: Any = None, *, permutations: int = 9999, seed: int = 0) -> PermutationTest:
        """Test Wilks' Λ without assuming normality."""
        require_count("permutations", permutations)
        require_count("seed", seed, least=0)
        rows, kept = self._rows, self._rows.tested.whitening.kept
        rows.refuse_covariates("A permutation test")
        limits.PERMUTED_CELLS.check(self.n * len(kept) * max(permutations, 999), "The permutation test")
        _, (values, frequency, weights) = Rereading.of(rows).per_row(
            self._origin, data, lambda batch: [batch.values[:, kept].T, batch.frequency, batch.weights]
        )
        if weights.min() < weights.max():
            raise DataError(
                "Rows with unequal sampling `weights` cannot be exchanged, so there is no permutation test."
            )
        return PermutationTest(rows, np.repeat(values.T, frequency.astype(np.intp), axis=0), permutations, seed)


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantResult(Discriminant):
    """Along which axes do the groups differ, and where does a new row belong?"""

    _origin: Origin = field(default=Origin(), kw_only=True)

    def transform(self, rows: Any) -> Any:
        """The scores of rows on the axes."""
        return score(self._scorer(partial(_project, self._coefficients), self.axes.index), rows, self._origin.reading)

    def predict_proba(self, rows: Any) -> Any:
        """Each row's posterior probability of each group."""
        return score(self._prober, rows, self._origin.reading)

    def predict(self, rows: Any) -> Any:
        """Each row's most probable group."""
        return score(self._classifier, rows, self._origin.reading)

    @property
    def _prober(self) -> Scorer:
        return self._scorer(partial(_posteriors, self._rule), self._rows.groups)

    @property
    def _classifier(self) -> Scorer:
        return self._scorer(partial(_most_probable, self._rule), pd.Index([self.schema.by_name]), self._rows.groups)

    def cross_validate(self, data: Any = None) -> CrossValidation:
        """Classify each fitted row by the rule made without it, the priors and the shrinkage held fixed."""
        rows = self._rows
        limits.DENSE_CELLS.check(max(self.n, len(rows.groups)) * len(rows.groups), "The table of posteriors")
        rule = LeaveOneOut(rows.described, rows.tested.sizes, self._priors, self.covariance == "pooled", self.shrinkage)
        limits.REFIT_STEPS.check(self.n * rule.work_per_row(), "With shrinkage, leave-one-out")

        def classify(batch: GroupedRows) -> list[Array]:
            log_densities = rule.log_densities(batch.values, batch.groups, batch.weights * rows.weight_scale)
            return [batch.groups, batch.frequency, batch.weights, posteriors(log_densities)]

        index, (groups, frequency, weights, found) = Rereading.of(rows).per_row(self._origin, data, classify)
        return CrossValidation(rows, index, groups, frequency, weights, found)

    @cached_property
    def _sample(self) -> Sample | None:
        """Rows to plot, read when first needed."""
        if not self._origin.can_reread:
            return None
        try:
            return sample_scores(self._origin.open(None, self.schema), Rereading.of(self._rows), self._coefficients)
        except DataError:
            # The rows have changed or gone since the fit.
            return None

    def _scorer(
        self, compute: Callable[[Array], Array], outputs: "pd.Index[Any]", choices: "pd.Index[Any] | None" = None
    ) -> Scorer:
        layout = self._summary.schema.numeric
        return Scorer(self.schema.numeric, self._scatter.centre, compute, outputs, {}, choices, layout)


def _project(coefficients: Array, rows: Array) -> Array:
    return np.asarray(coefficients.T @ rows.T)


def _posteriors(rule: Rule, rows: Array) -> Array:
    return posteriors(rule.log_densities(rows))


def _most_probable(rule: Rule, rows: Array) -> Array:
    return np.asarray(rule.log_densities(rows).argmax(axis=0)[None].astype(float))
