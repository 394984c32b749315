"""The groups' means over the complete rows: the ground that MANOVA and discriminant analysis share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference.pooled import Pooled
from partita.inference.scatter import Scatter
from partita.inference.sizes import weight_notes
from partita.inference.verdict import Verdict, verdict
from partita.methods.requirements import dropped_row_notes, lone_group_notes, require_groups
from partita.methods.result import Result
from partita.numerics import Array
from partita.rows.labels import group_index, group_name
from partita.rows.reader import Fit
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Label, Reason, Schema


@dataclass(frozen=True)
class MeansModel:
    """The groups and the variables that vary, over the rows that have every variable."""

    schema: Schema
    """Its numeric columns are the variables, then the covariates."""
    cells: tuple[Label, ...]
    """The groups; for crossed columns, as tuples."""
    pooled: Pooled
    covariates: tuple[str, ...]
    gap_notes: list[Note]

    @classmethod
    def of(cls, summary: Summary, covariates: tuple[str, ...] = ()) -> Self:
        schema = summary.schema.without(dict.fromkeys(summary.schema.categorical, Reason.NOT_NUMERIC))
        if not schema.numeric:
            raise DataError("no_numeric_variable", why=schema.why_set_aside)
        moments, gap_notes = summary.moments.complete, dropped_row_notes(summary)
        present, lost = (np.flatnonzero(is_so) for is_so in (moments.tally.count > 0, moments.tally.count == 0))
        schema = schema.noting(*gap_notes, *note_on("groups_lost", (group_name(summary.groups[k]) for k in lost)))
        moments = moments.of_groups(present) if lost.size else moments
        is_constant = moments.is_constant()
        if is_constant.all():
            raise DataError("nothing_varies", names=schema.numeric)
        schema = schema.without({schema.numeric[j]: Reason.CONSTANT for j in np.flatnonzero(is_constant)})
        covariates = tuple(Names([*schema.numeric, *schema.set_aside]).find_all(covariates))
        if unfit := schema.reasons(covariates):
            raise DataError("unusable_covariate", reasons=unfit)
        if len(covariates) == len(schema.numeric):
            raise DataError("only_covariates")
        position = {name: j for j, name in enumerate(summary.schema.numeric)}
        schema = replace(schema, numeric=(*(name for name in schema.numeric if name not in covariates), *covariates))
        pooled = Pooled(moments.of_variables(np.array([position[name] for name in schema.numeric])), len(covariates))
        return cls(schema, tuple(summary.groups[k] for k in present), pooled, covariates, gap_notes)

    @cached_property
    def groups(self) -> "pd.Index[Any]":
        return group_index(self.cells, self.schema)

    @cached_property
    def variables(self) -> "pd.Index[str]":
        return pd.Index(self.schema.numeric[: len(self.schema.numeric) - len(self.covariates)], name="variable")

    @property
    def means(self) -> Array:
        return self.pooled.moments.means[:, : len(self.variables)]

    @property
    def n(self) -> int:
        return int(self.pooled.counts.sum())

    @cached_property
    def verdict(self) -> Verdict:
        return verdict(self.pooled)

    @property
    def fit(self) -> Fit:
        moments, weight = self.pooled.moments, self.pooled.moments.tally.weight
        centre, deviations = moments.centred(weight)
        variances = (moments.squares + weight * deviations**2).sum(axis=0) / weight.sum()
        return Fit(self.schema, self.cells, self.pooled.counts, centre, np.sqrt(variances))

    def adjust(self, values: Array) -> Array:
        """Centred rows of variables and covariates, as adjusted variables."""
        variables, covariates = np.split(values, [len(self.variables)], axis=1)
        return np.asarray(variables - covariates @ self.pooled.described.slopes) if self.covariates else values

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
        scatter = shrunk or self.pooled.tested
        separating = scatter.separating() if scatter.redundant.size else scatter.redundant
        needed = 1 if shrunk else scatter.whitening.rank
        if scatter.df_within < needed - 1e-9 or (separating.size and scatter.df_within <= needed + 1e-9):
            code = "too_few_effective_rows" if self.schema.weights else "too_few_rows"
            sizes = {"variables": n_variables, "groups": n_groups, "needed": n_variables + n_groups, "n": scatter.n}
            raise DataError(code, **sizes, dropped=next(iter(self.gap_notes), ""))
        if separating.size:
            name, others = self.variables[separating[0]], self._explaining(separating[0])
            raise DataError("separates_together" if others else "separates_alone", name=name, others=others)
        if not scatter.whitening.rank:
            raise DataError("covariates_explain_all", names=self.variables)

    def _explaining(self, variable: int) -> list[str]:
        scatter = self.pooled.tested
        sd = np.sqrt(np.maximum(scatter.within.diagonal(), 0))
        if sd[variable] ** 2 <= scatter.noise[variable]:
            return []
        share = np.abs(scatter.regression(np.array([variable]))[:, 0]) * sd / sd[variable]
        return list(self.variables[share > 1e-4])

    def size_notes(self) -> list[Note]:
        return lone_group_notes(self.cells, self.pooled.counts) + weight_notes(self.schema, self.pooled.moments.tally)

    def test_notes(self) -> list[Note]:
        redundant, relations = self.pooled.tested.redundant, []
        for j in redundant[:3]:
            others = self._explaining(j)
            relations.append(
                Note("follows_from" if others else "follows_from_covariates", name=self.variables[j], others=others)
            )
        relations += note_on("likewise", self.variables[redundant[3:]])
        collinear = note_on("collinear", relations, count=len(self.variables), rank=self.pooled.rank)
        return [*collinear, *self.size_notes(), *self.verdict.notes]


@dataclass(frozen=True, eq=False, repr=False)
class FollowUp(Result):
    """A further result on the rows of a MANOVA or a discriminant analysis."""

    _model: MeansModel

    @property
    def schema(self) -> Schema:
        return self._model.schema

    @property
    def n(self) -> int:
        return self._model.n
