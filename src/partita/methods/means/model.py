"""The groups' means: the ground that MANOVA and discriminant analysis share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.inference.counted_tails import UnitMeans
from partita.inference.incomplete import AllValues
from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.original_units import OriginalUnits
from partita.inference.pooled import Pooled
from partita.inference.sampling import Estimates, Sampling
from partita.inference.scatter import Scatter
from partita.inference.single_means import variable_verdicts
from partita.inference.sizes import weight_notes
from partita.inference.slopes import ASSUMED_INFLATION, Sandwich, sandwiches
from partita.inference.verdict import Verdicts, under_design
from partita.methods.requirements import (
    all_values_notes,
    dropped_row_notes,
    lone_group_notes,
    require_groups,
    rows_with_values,
)
from partita.methods.result import Result
from partita.numerics import Array
from partita.numerics.decomposition import axis_signs, ratio
from partita.rows.labels import group_index, group_name
from partita.rows.reader import Fit
from partita.summary.closure import closure_notes
from partita.summary.moments import Moments
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.slopes import SlopeSums
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Label, Reason, Schema


class Basis(NamedTuple):
    """What a verdict rests on."""

    n: int
    """The rows that gave it any value."""
    n_total: int
    n_groups: int
    gaps: "pd.Series[float]"
    """For each variable with gaps, the adjusted p-value of the test that they are as common in every group."""


def axis_strengths(roots: Array) -> dict[str, Array]:
    """The first columns of a table of discriminant axes."""
    share, power = ratio(roots, roots.sum(), 0.0), roots / (1 + roots)
    strength = {"eigenvalue": roots, "correlation_ratio": power, "canonical_correlation": np.sqrt(power)}
    return strength | {"share": share, "cumulative_share": share.cumsum()}


def _uses_all_values(summary: Summary, incomplete: str) -> bool:
    moments = summary.moments
    if moments.incomplete is None or incomplete == "drop":
        return False
    if moments.pairwise.gapped is None:
        if incomplete == "use":
            raise DataError("pairs_not_kept")
        return False
    complete, rows = moments.complete.tally.count[:, 0], rows_with_values(summary)
    return bool(incomplete == "use" or 2 * complete.sum() < rows.sum() or np.count_nonzero(complete) < 2)


@dataclass(frozen=True)
class MeansModel:
    """The groups and the variables that vary. The textbook's figures rest on the complete rows, or on all values."""

    schema: Schema
    """Its numeric columns are the variables, then the covariates."""
    summary: Summary
    sampling: Sampling
    present: Array
    """The positions of its groups in the summary."""
    covariates: tuple[str, ...]
    incomplete: str
    active: tuple[str, ...]
    uses_all_values: bool
    gap_notes: list[Note]

    @classmethod
    def of(
        cls, summary: Summary, incomplete: str = "drop", covariates: tuple[str, ...] = (), active: tuple[str, ...] = ()
    ) -> Self:
        schema = summary.schema.without(dict.fromkeys(summary.schema.categorical, Reason.NOT_NUMERIC))
        if not schema.numeric:
            raise DataError("no_numeric_variable", why=schema.why_set_aside)
        uses_all_values = _uses_all_values(summary, incomplete)
        moments = summary.moments.available if uses_all_values else summary.moments.complete
        gap_notes = all_values_notes(summary) if uses_all_values else dropped_row_notes(summary)
        has_rows = moments.tally.count.any(axis=1)
        lost = (group_name(summary.groups[k]) for k in np.flatnonzero(~has_rows))
        schema = schema.noting(
            *gap_notes, *note_on("groups_without_values" if uses_all_values else "groups_lost", lost)
        )
        is_constant = moments.is_constant()
        if is_constant.all():
            raise DataError("nothing_varies", names=schema.numeric)
        schema = schema.without({schema.numeric[j]: Reason.CONSTANT for j in np.flatnonzero(is_constant)})
        # Such a column would seem to separate the groups perfectly, and so stop the tests of all the others.
        is_few = 2 * moments.tally.count.sum(axis=0) < moments.tally.count.sum(axis=0).max()
        is_flat = moments.squares.sum(axis=0) <= moments.rounding_noise()
        is_rare = ((moments.tally.count.max(axis=0) < 2) | (is_few & is_flat)) & ~is_constant
        if not (is_rare | is_constant).all():
            schema = schema.without({summary.schema.numeric[j]: Reason.TOO_FEW_VALUES for j in np.flatnonzero(is_rare)})
        covariates = tuple(Names([*schema.numeric, *schema.set_aside]).find_all(covariates))
        if unfit := schema.reasons(covariates):
            raise DataError("unusable_covariate", reasons=unfit)
        if len(covariates) == len(schema.numeric):
            raise DataError("only_covariates")
        variables = [name for name in schema.numeric if name not in covariates]
        active = tuple(name for name in Names(summary.schema.known).find_all(active) if name in variables)
        schema, choices = replace(schema, numeric=(*variables, *covariates)), (covariates, incomplete, active)
        return cls(
            schema, summary, Sampling.of(summary), np.flatnonzero(has_rows), *choices, uses_all_values, gap_notes
        )

    @cached_property
    def cells(self) -> tuple[Label, ...]:
        """The groups; for crossed columns, as tuples."""
        return tuple(self.summary.groups[k] for k in self.present)

    @cached_property
    def _positions(self) -> Array:
        position = {name: j for j, name in enumerate(self.summary.schema.numeric)}
        return np.array([position[name] for name in self.schema.numeric])

    def _complete_rows(self, moments: GroupMoments) -> Moments:
        return moments.complete.of_variables(self._positions)

    def _all_values(self, moments: GroupMoments) -> Moments:
        return moments.pairwise.of_variables(self._positions)

    def _textbook_rows(self, moments: GroupMoments) -> Moments:
        return self._all_values(moments) if self.uses_all_values else self._complete_rows(moments)

    @cached_property
    def estimates(self) -> Estimates:
        """On the rows of the textbook's figures."""
        return self.sampling.means(self.summary.moments, self._textbook_rows)

    @cached_property
    def pooled(self) -> Pooled:
        summary, present, of_means = self.summary, None, None
        moments = self._textbook_rows(summary.moments)
        moments = moments.of_groups(self.present) if len(self.present) < len(summary.groups) else moments
        if self.uses_all_values:
            rows = summary.sizes.layers * (rows_with_values(summary) / summary.sizes.count)
            if summary.sizes.is_weighted:
                rows[2] = np.minimum(rows[2], rows[1] ** 2)  # A group counts for at least one row.
            moments, present, of_means = AllValues.of(moments, Tally(rows[:, self.present]))
        pooled = Pooled(moments, len(self.covariates), present, of_means)
        return under_design(pooled, self.estimates) if self.sampling.layout else pooled

    @property
    def _tests_all_values(self) -> bool:
        """An adjusted mean needs its covariates on its own rows."""
        has_gaps = self.summary.moments.incomplete is not None
        return self.uses_all_values or (has_gaps and self.incomplete != "drop" and not self.covariates)

    @cached_property
    def verdicts(self) -> Verdicts:
        moments, choose = self.summary.moments, self._all_values if self._tests_all_values else self._complete_rows
        is_same = self._tests_all_values == self.uses_all_values
        estimates = self.estimates if is_same else self.sampling.means(moments, choose)
        is_free = np.array([name not in self.active for name in self._names], dtype=bool)
        return Verdicts(self.pooled, estimates, moments, choose, self.present, is_free)

    @cached_property
    def sandwiches(self) -> list[Sandwich] | None:
        """For the slope of each covariate, if the summary has the sums."""
        variables, covariates = np.split(self._positions, [len(self.variables)])
        part, complete = self.summary.part(SlopeSums), self.summary.moments.complete
        return sandwiches(part, complete, variables[self.verdicts.free], covariates)

    @cached_property
    def basis(self) -> Basis:
        summary, alone = self.summary, len(self.schema.numeric) == 1
        counts = self.verdicts.estimates.sides.count
        rows = rows_with_values(summary).sum() if self._tests_all_values and not alone else counts.max(axis=1).sum()
        gaps = pd.Series(dtype=float)
        if summary.moments.incomplete is not None:
            lacking = self._positions[summary.moments.available.tally.count.sum(axis=0)[self._positions] < summary.n]
            p = np.exp(variable_verdicts(self.sampling.gaps(summary, lacking)).log_p) if lacking.size else np.zeros(0)
            gaps = pd.Series(benjamini_hochberg(p), np.array(summary.schema.numeric)[lacking]).sort_values(
                kind="stable"
            )
        return Basis(round(rows), summary.n, int(counts.any(axis=1).sum()), gaps)

    @cached_property
    def of_complete_rows(self) -> "MeansModel":
        """For the follow-ups that read the rows again."""
        if not self.uses_all_values:
            return self
        model = MeansModel.of(self.summary, "drop", self.covariates, self.active)
        model.require_full_model()
        return model

    @cached_property
    def groups(self) -> "pd.Index[Any]":
        return group_index(self.cells, self.schema)

    @property
    def _names(self) -> tuple[str, ...]:
        return self.schema.numeric[: len(self.schema.numeric) - len(self.covariates)]

    @cached_property
    def variables(self) -> "pd.Index[str]":
        return pd.Index(self._names, name="variable")

    @property
    def means(self) -> Array:
        return self.pooled.moments.means[:, : len(self.variables)]

    @cached_property
    def original_units(self) -> OriginalUnits:
        return OriginalUnits(self.schema.transform, self.variables)

    def by_group(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(np.where(self.lacking, np.nan, values), self.groups, self.variables)

    def clear_variables(self, alpha: float) -> "pd.Index[str]":
        scatter = self.pooled.described
        between = np.square(scatter.between_root).sum(axis=0)
        strongest = np.argsort(ratio(scatter.within.diagonal(), between, np.inf).round(9), stable=True)
        return self.variables[strongest[benjamini_hochberg(self.verdicts.variables)[strongest] < alpha]]

    @property
    def lacking(self) -> Array:
        """Groups × variables: True where a group has no value, so that the overall mean only stands in for its own."""
        counts = np.broadcast_to(self.estimates.sides.count, self.estimates.sides.deviation.shape)
        return np.asarray(counts[self.present, : len(self.variables)] == 0)

    @property
    def n(self) -> int:
        return int(self.pooled.counts.sum())

    @property
    def fit(self) -> Fit:
        moments, weight = self.pooled.moments, self.pooled.moments.tally.weight
        centre, deviations = moments.centred(weight)
        variances = (moments.squares + weight * deviations**2).sum(axis=0) / weight.sum()
        return Fit(self.schema, self.cells, self.pooled.counts, centre, np.sqrt(variances))

    def unit_means(self) -> UnitMeans | None:
        """Of the complete rows. None without a `unit`, or if the design was too large to keep."""
        if not (self.schema.unit and (layout := self.sampling.layout)):
            return None
        of_cells, of_groups = map(self._complete_rows, (layout.cells.moments, self.summary.moments))
        return UnitMeans.of(layout.cells, of_cells, of_groups, self.present)

    def adjust(self, values: Array) -> Array:
        """Centred rows of variables and covariates, as adjusted variables."""
        variables, covariates = np.split(values, [len(self.variables)], axis=1)
        return np.asarray(variables - covariates @ self.pooled.described.slopes) if self.covariates else values

    def axis_coefficients(self, scatter: Scatter) -> Array:
        """Scaled for a pooled within-group variance of 1, and signed by the within-group correlations."""
        weights = scatter.whitening.coefficients(scatter.canonical[1]) * np.sqrt(scatter.df_within)
        weights = self.as_log_contrasts(weights)
        loadings = ratio(scatter.within @ weights, np.sqrt(scatter.within.diagonal())[:, None], 0.0)
        return np.asarray(weights * axis_signs(loadings, self.schema.numeric))

    def as_log_contrasts(self, weights: Array) -> Array:
        """Of all the weights of parts that give the same scores, those that add up to 0 treat every part alike."""
        is_part = self.variables.isin(self.schema.transform.parts)
        return weights - np.outer(is_part, weights[is_part].mean(axis=0)) if is_part.any() else weights

    def refuse_covariates(self, code: str) -> None:
        if self.covariates:
            raise DataError(code)

    def require_full_model(self, shrunk: Scatter | None = None) -> None:
        """Refuse data on which Wilks' Λ would be 0 whatever the groups are worth."""
        require_groups(self.cells, self.schema, "one_complete_group")
        n_variables, n_groups = len(self.schema.numeric), len(self.cells)
        if self.covariates:
            idle = self.pooled.unadjusted.of_variables(np.arange(len(self.variables), n_variables)).redundant
            if idle.size:
                raise DataError("idle_covariate", names=(self.covariates[j] for j in idle))
        scatter = shrunk or self.pooled.sized
        separating = scatter.separating() if scatter.redundant.size else scatter.redundant
        needed = 1 if shrunk else scatter.whitening.rank
        if scatter.df_within < needed - 1e-9 or (separating.size and scatter.df_within <= needed + 1e-9):
            code = "too_few_effective_rows" if self.schema.weights else "too_few_rows"
            sizes = {"variables": n_variables, "groups": n_groups, "needed": n_variables + n_groups, "n": scatter.n}
            raise DataError(code, **sizes, dropped=next(iter(self.gap_notes), ""))
        if separating.size:
            name, others = self.variables[separating[0]], self._explaining(separating[0], self.pooled.sized)
            raise DataError("separates_together" if others else "separates_alone", name=name, others=others)
        if not scatter.whitening.rank:
            raise DataError("covariates_explain_all", names=self.variables)

    def _explaining(self, variable: int, scatter: Scatter) -> list[str]:
        sd = np.sqrt(np.maximum(scatter.within.diagonal(), 0))
        if sd[variable] ** 2 <= scatter.noise[variable]:
            return []
        share = np.abs(scatter.regression(np.array([variable]))[:, 0]) * sd / sd[variable]
        return list(self.variables[share > 1e-4])

    def size_notes(self) -> list[Note]:
        weights = weight_notes(self.schema, self.pooled.moments.tally)
        return [*lone_group_notes(self.cells, self.pooled.counts), *weights, *self.sampling.notes]

    def test_notes(self, error: Scatter | None = None) -> list[Note]:
        """`error` is that of a model of terms, where it is not the scatter within the groups."""
        scatter = error or self.pooled.sized
        redundant, relations = scatter.redundant, []
        # Log-ratios add up to 0, so one part always follows from the others.
        redundant = np.delete(
            redundant, np.flatnonzero(self.variables[redundant].isin(self.schema.transform.parts))[-1:]
        )
        for j in redundant[:3]:
            others = self._explaining(j, scatter)
            relations.append(
                Note("follows_from" if others else "follows_from_covariates", name=self.variables[j], others=others)
            )
        relations += note_on("likewise", self.variables[redundant[3:]])
        collinear = note_on("collinear", relations, count=len(self.variables), rank=scatter.whitening.rank)
        fuller = [Note("verdict_uses_dropped_rows")] if self._tests_all_values and self.basis.n > self.n else []
        is_cautious = self.covariates and self.verdicts.is_free.any() and not self.sandwiches
        slopes = note_on("cautious_slopes", self.covariates if is_cautious else (), times=ASSUMED_INFLATION)
        collinear += closure_notes(self.summary, tuple(self.variables))
        sizes = self.size_notes()
        if error:
            # The residuals serve the smallest cells, and the slopes among them.
            sizes = [note for note in sizes if note.code not in ("lone_groups", "groups_in_one_unit")]
            slopes = slopes if self.pooled.counts.max() > 2 else []
        return [*collinear, *sizes, *note_on("built_the_groups", self.active), *fuller, *slopes]


@dataclass(frozen=True, eq=False, repr=False)
class FollowUp(Result):
    """A further result on the rows of a MANOVA or a discriminant analysis."""

    _model: MeansModel

    @property
    def schema(self) -> Schema:
        return self._model.schema

    @property
    def is_scaled_for_design(self) -> bool:
        """Whether each F, with its degrees of freedom and `p_value`, is scaled for the units or the strata."""
        return self._model.sampling.layout is not None

    @property
    def n(self) -> int:
        return self._model.n
