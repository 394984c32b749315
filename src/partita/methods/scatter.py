"""Within- and between-group scatter on the complete rows: the ground that MANOVA and discriminant analysis share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.methods.result import lone_group_notes, weight_notes
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE, Whitening, principal_axes, whitening
from partita.summary.moments import Moments
from partita.summary.summary import Summary
from partita.summary.tidy import group_index, group_name
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined, named, quoted
from partita.vocabulary.schema import NOT_NUMERIC, Label, Schema

_DROPPED = "Dropped"


@dataclass(frozen=True)
class Scatter:
    """W and B, for one choice of how much each group counts."""

    sizes: Array
    centre: Array
    deviations: Array
    """Each group's mean less the centre."""
    within: Array
    by_group: Array | None
    noise: Array
    """Per variable, the sum of squares below which there is only rounding."""

    @classmethod
    def of(cls, moments: Moments, sizes: Array) -> Self:
        centre, deviations = moments.centred(sizes[:, None])
        rescale = sizes / moments.tally.weight[:, 0]
        noise = moments.rounding_noise() * sizes.sum() / moments.tally.weight.sum()
        if not moments.tally.is_weighted:
            return cls(sizes, centre, deviations, moments.within, moments.by_group, noise)
        assert moments.by_group is not None
        by_group = moments.by_group * rescale[:, None, None]
        return cls(sizes, centre, deviations, by_group.sum(axis=0), by_group, noise)

    @property
    def n(self) -> float:
        return float(self.sizes.sum())

    @property
    def df_between(self) -> int:
        return len(self.sizes) - 1

    @property
    def df_within(self) -> float:
        return self.n - len(self.sizes)

    @cached_property
    def between_root(self) -> Array:
        """The matrix M, one line a group, for which B = MᵀM."""
        return np.asarray(np.sqrt(self.sizes)[:, None] * self.deviations)

    @property
    def between(self) -> Array:
        return np.asarray(self.between_root.T @ self.between_root)

    @cached_property
    def whitening(self) -> Whitening:
        return whitening(self.within, np.maximum(self.within.diagonal(), self.noise / RANK_TOLERANCE))

    @cached_property
    def canonical(self) -> tuple[Array, Array]:
        """The eigenvalues of W⁻¹B, and their directions where W is the identity."""
        return principal_axes(self.whitening.whiten(self.between_root), min(self.whitening.rank, self.df_between))

    @property
    def roots(self) -> Array:
        return self.canonical[0]

    @cached_property
    def redundant(self) -> Array:
        """The variables that the others determine within each group."""
        return np.setdiff1d(np.arange(len(self.centre)), self.whitening.kept, assume_unique=True)

    def regression(self, variables: Array) -> Array:
        """Within-group coefficients of these variables on the kept ones, a column each."""
        return self.whitening.coefficients(self.whitening.whiten(self.within[variables]).T)

    def separating(self) -> Array:
        """The redundant variables whose relation to the others shifts from group to group."""
        between = self.between_root[:, self.redundant]
        residual = between - self.between_root @ self.regression(self.redundant)
        total = self.within.diagonal()[self.redundant] + (between**2).sum(axis=0)
        return np.asarray(self.redundant[(residual**2).sum(axis=0) > 1e-8 * total + self.noise[self.redundant]])


@dataclass(frozen=True)
class CompleteRows:
    """The groups and the variables that vary, over the rows that have every variable."""

    schema: Schema
    cells: tuple[Label, ...]
    """The groups; for crossed columns, as tuples."""
    moments: Moments

    @classmethod
    def of(cls, summary: Summary) -> Self:
        schema = summary.schema.without(dict.fromkeys(summary.schema.categorical, NOT_NUMERIC))
        if not schema.numeric:
            reasons = joined(f"{quoted(name)} is {reason}" for name, reason in schema.set_aside.items())
            raise DataError(
                f"There is no numeric variable{': ' * bool(reasons)}{reasons}. "
                "Name some in `variables`, or use `describe` for categorical ones."
            )
        present = np.flatnonzero(summary.complete.tally.count[:, 0])
        schema = schema.noting(*_gap_notes(summary, present))
        moments = summary.complete if len(present) == len(summary.groups) else summary.complete.of_groups(present)
        is_constant = moments.is_constant()
        if is_constant.all():
            raise DataError(f"Nothing varies: {named(schema.numeric)} took one value on all complete rows.")
        schema = schema.without({schema.numeric[j]: "constant" for j in np.flatnonzero(is_constant)})
        return cls(
            schema, tuple(summary.groups[k] for k in present), moments.of_variables(np.flatnonzero(~is_constant))
        )

    @cached_property
    def groups(self) -> "pd.Index[Any]":
        return group_index(self.cells, self.schema)

    @cached_property
    def variables(self) -> "pd.Index[str]":
        return pd.Index(self.schema.numeric, name="variable")

    @property
    def counts(self) -> Array:
        return self.moments.tally.count[:, 0]

    @cached_property
    def described(self) -> Scatter:
        """Groups count for their weights, scaled to add up to the number of rows."""
        weight = self.moments.tally.weight[:, 0]
        return Scatter.of(self.moments, weight * (self.counts.sum() / weight.sum()))

    @cached_property
    def tested(self) -> Scatter:
        """Groups count for their effective sizes."""
        tally = self.moments.tally
        return Scatter.of(self.moments, tally.effective_size[:, 0]) if tally.is_weighted else self.described

    def require_full_model(self) -> None:
        """Refuse data on which Wilks' Λ would be 0 whatever the groups are worth."""
        require_groups(self.cells, self.schema, " with complete rows")
        scatter, n_variables = self.tested, len(self.variables)
        separating = scatter.separating() if scatter.redundant.size else scatter.redundant
        exhausted = scatter.whitening.rank >= scatter.df_within - 1e-9
        if (separating.size and exhausted) or scatter.df_within < scatter.whitening.rank - 1e-9:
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
        relations = [f"{quoted(self.variables[j])} follows from {named(self._explaining(j), 4)}" for j in redundant[:3]]
        more = f"; likewise {named(self.variables[redundant[3:]])}" if len(redundant) > 3 else ""
        return [
            f"Collinear variables: {'; '.join(relations)}{more}. "
            f"The {len(self.variables):,} variables have rank {self.tested.whitening.rank:,}, which the tests use."
        ]


def require_groups(groups: tuple[Label, ...], schema: Schema, condition: str = "") -> None:
    if len(groups) < 2:
        raise DataError(
            f"{quoted(schema.by_name)} has only one group{condition}, {named(map(group_name, groups))}. "
            "A comparison needs at least two: check `by`."
        )


def _gap_notes(summary: Summary, present: Array) -> list[str]:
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
