"""The complete rows of a summary: the ground that MANOVA and discriminant analysis share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.methods.criteria import criteria
from partita.methods.result import Result, lone_group_notes, weight_notes
from partita.methods.scatter import Scatter
from partita.numerics import Array
from partita.summary.moments import Moments
from partita.summary.summary import Summary
from partita.summary.tidy import group_index, group_name
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.phrases import counted, joined, named, quoted
from partita.vocabulary.schema import NOT_NUMERIC, Label, Schema

_DROPPED = "Dropped"


@dataclass(frozen=True)
class CompleteRows:
    """The groups and the variables that vary, over the rows that have every variable."""

    schema: Schema
    cells: tuple[Label, ...]
    """The groups; for crossed columns, as tuples."""
    all_moments: Moments
    """Of the variables, then the covariates."""
    covariates: tuple[str, ...] = ()

    @classmethod
    def of(cls, summary: Summary, covariates: tuple[str, ...] = ()) -> Self:
        schema = summary.schema.without(dict.fromkeys(summary.schema.categorical, NOT_NUMERIC))
        if not schema.numeric:
            raise DataError(
                f"There is no numeric variable{schema.why_set_aside}. "
                "Name some in `variables`, or use `describe` for categorical ones."
            )
        present = np.flatnonzero(summary.complete.tally.count[:, 0])
        schema = schema.noting(*gap_notes(summary, present))
        moments = summary.complete if len(present) == len(summary.groups) else summary.complete.of_groups(present)
        is_constant = moments.is_constant()
        if is_constant.all():
            raise DataError(f"Nothing varies: {named(schema.numeric)} took one value on all complete rows.")
        schema = schema.without({schema.numeric[j]: "constant" for j in np.flatnonzero(is_constant)})
        covariates = tuple(Names([*schema.numeric, *schema.set_aside]).find_all(covariates))
        if unfit := [f"{quoted(name)} is {schema.set_aside[name]}" for name in covariates if name in schema.set_aside]:
            raise DataError(f"A covariate must be a number that varies, but {joined(unfit)}. A factor goes in `by`.")
        if len(covariates) == len(schema.numeric):
            raise DataError(
                "Every numeric variable is among the `covariates`, so none is left to compare the groups on."
            )
        position = {name: j for j, name in enumerate(summary.schema.numeric)}
        schema = replace(schema, numeric=(*(name for name in schema.numeric if name not in covariates), *covariates))
        moments = moments.of_variables(np.array([position[name] for name in schema.numeric]))
        return cls(schema, tuple(summary.groups[k] for k in present), moments, covariates)

    @cached_property
    def moments(self) -> Moments:
        return self.all_moments.of_variables(np.arange(len(self.variables)))

    @cached_property
    def groups(self) -> "pd.Index[Any]":
        return group_index(self.cells, self.schema)

    @cached_property
    def variables(self) -> "pd.Index[str]":
        return pd.Index(self.schema.numeric[: len(self.schema.numeric) - len(self.covariates)], name="variable")

    @property
    def counts(self) -> Array:
        return self.moments.tally.count[:, 0]

    @cached_property
    def described(self) -> Scatter:
        """Groups count for their weights, scaled to add up to the number of rows."""
        return self._scatter(self.moments.tally.weight[:, 0] * self.weight_scale)

    @property
    def weight_scale(self) -> float:
        return float(self.counts.sum() / self.moments.tally.weight.sum())

    @cached_property
    def tested(self) -> Scatter:
        """Groups count for their effective sizes."""
        tally = self.moments.tally
        return self._scatter(tally.effective_size[:, 0]) if tally.is_weighted else self.described

    def _scatter(self, sizes: Array) -> Scatter:
        scatter = Scatter.of(self.all_moments, sizes)
        if self.covariates:
            idle = scatter.of_variables(np.arange(len(self.variables), len(self.schema.numeric))).redundant
            if idle.size:
                raise DataError(
                    f"The covariate {named(self.covariates[j] for j in idle)} follows from the groups and the other "
                    "covariates, so its effect cannot be told from theirs. Leave it out."
                )
        return scatter.adjusted(len(self.covariates))

    def adjust(self, values: Array) -> Array:
        """Centred rows of variables and covariates, as adjusted variables."""
        variables, covariates = np.split(values, [len(self.variables)], axis=1)
        return np.asarray(variables - covariates @ self.described.slopes) if self.covariates else values

    def test(self, tested: Array, described: Array) -> pd.DataFrame:
        """The four criteria for a hypothesis, given its root under each way of counting the groups."""
        p, v = self.tested.whitening.rank, self.tested.df_within
        return criteria(self.tested.roots_of(tested), p, len(tested), v, self.described.roots_of(described))

    @staticmethod
    def own_scatter(scatter: Scatter) -> Array:
        if scatter.by_group is None:
            raise DataError("With this many groups and variables, only the sum of the groups' scatter was kept.")
        return scatter.by_group

    def refuse_covariates(self, what: str) -> None:
        if self.covariates:
            raise DataError(f"{what} cannot allow for `covariates`.")

    def require_full_model(self, shrunk: Scatter | None = None) -> None:
        """Refuse data on which Wilks' Λ would be 0 whatever the groups are worth."""
        require_groups(self.cells, self.schema, " with complete rows")
        scatter, n_variables = shrunk or self.tested, len(self.schema.numeric)
        separating = scatter.separating() if scatter.redundant.size else scatter.redundant
        needed = 1 if shrunk else scatter.whitening.rank
        if scatter.df_within < needed - 1e-9 or (separating.size and scatter.df_within <= needed + 1e-9):
            rows = f"{scatter.n:,.0f} {'effective' if self.schema.weights else 'complete'} rows"
            raise DataError(
                f"There are too few rows: {counted(n_variables, 'variable')} in {len(self.cells):,} groups "
                f"need at least {n_variables + len(self.cells):,}, and there are {rows}. Choose fewer `variables`, "
                "reduce them with `pca`, classify with `discriminant` and `shrinkage`, or use `describe`."
                + "".join(f" {note}" for note in self.schema.notes if note.startswith(_DROPPED))
            )
        if separating.size:
            name, others = self.variables[separating[0]], self._explaining(separating[0])
            how = f"together with {named(others)} separates" if others else "alone separates"
            raise DataError(
                f"{quoted(name)} {how} the groups perfectly, with no spread within them, so no test can be made. "
                "Leave it out with `exclude`, or use `describe`."
            )
        if not scatter.whitening.rank:
            raise DataError(f"Nothing is left of {named(self.variables)} once the `covariates` are allowed for.")

    def _explaining(self, variable: int) -> list[str]:
        scatter = self.tested
        sd = np.sqrt(np.maximum(scatter.within.diagonal(), 0))
        if sd[variable] ** 2 <= scatter.noise[variable]:
            return []
        share = np.abs(scatter.regression(np.array([variable]))[:, 0]) * sd / sd[variable]
        return list(self.variables[share > 1e-4])

    def notes(self) -> list[str]:
        lone = lone_group_notes(list(self.groups), self.counts)
        return lone + weight_notes(self.schema, self.counts.sum(), self.tested.n)

    def rank_notes(self) -> list[str]:
        redundant = self.tested.redundant
        if not redundant.size:
            return []
        relations = [
            f"{quoted(self.variables[j])} follows from {named(self._explaining(j), 4) or 'the covariates'}"
            for j in redundant[:3]
        ]
        more = f"; likewise {named(self.variables[redundant[3:]])}" if len(redundant) > 3 else ""
        return [
            f"Collinear variables: {'; '.join(relations)}{more}. "
            f"The {len(self.variables):,} variables have rank {self.tested.whitening.rank:,}, which the tests use."
        ]


@dataclass(frozen=True, eq=False, repr=False)
class OnRows(Result):
    """A further result on the rows of a MANOVA or a discriminant analysis."""

    _rows: CompleteRows

    @property
    def schema(self) -> Schema:
        return self._rows.schema

    @property
    def n(self) -> int:
        return int(self._rows.counts.sum())


def require_groups(groups: tuple[Label, ...], schema: Schema, condition: str = "") -> None:
    if len(groups) < 2:
        raise DataError(
            f"{quoted(schema.by_name)} has only one group{condition}, {named(map(group_name, groups))}. "
            "A comparison needs at least two: check `by`."
        )


def gap_notes(summary: Summary, present: Array) -> list[str]:
    if summary.incomplete is None:
        return []
    n_complete = summary.complete.tally.count.sum()
    gaps = summary.n - summary.available.tally.count.sum(axis=0)
    worst = [
        f"{quoted(summary.schema.numeric[j])} ({gaps[j]:,.0f})" for j in np.argsort(-gaps, kind="stable") if gaps[j]
    ]
    where = f" in {joined(worst, 4)}" if worst else " in variables that the summary was made with"
    if not n_complete:
        raise DataError(f"No row is complete: values are missing{where}. Leave the worst out with `exclude`.")
    notes = [f"{_DROPPED} {counted(summary.n - n_complete, 'row')} of {summary.n:,} for missing values{where}."]
    if lost := [group_name(summary.groups[k]) for k in np.setdiff1d(np.arange(len(summary.groups)), present)]:
        notes.append(f"No complete row is left in the group {named(lost)}.")
    return notes
