"""From visits to a table with one row for each subject. It comes after all merging, as tidying does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.rows.batch import Coded, unite
from partita.rows.labels import LabelIndex, natural_order, tidy_labels
from partita.summary.occasions import Occasions
from partita.summary.profiles import EVERYONE, SubjectProfiles
from partita.summary.visits import Visits, sums_by
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import in_order_of_time
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Reason, Schema

# Means of equal values can differ by this share of their size.
_ROUNDING = 1e-12


def of_long_rows(
    visits: Visits, schema: Schema, within: Mapping[str, Sequence[Any]], covariates: Sequence[str]
) -> tuple[Schema, Occasions, SubjectProfiles]:
    """`within` has the last factors of the schema, each with the levels that were chosen, if any were."""
    schema, factors = _tidy_factors(visits, schema)
    between = factors[: len(factors) - len(within)]
    times = [_chosen(name, x, within[name], schema) for name, x in zip(within, factors[len(between) :], strict=True)]
    levels = tuple(tuple(factor.labels) for factor in times)
    limits.MEASURES_OF_A_SUBJECT.check(n_occasions := int(np.prod([float(len(own)) for own in levels])))
    is_chosen = np.all([factor.codes >= 0 for factor in times], axis=0)
    occasion = np.ravel_multi_index([factor.codes[is_chosen] for factor in times], [len(own) for own in levels])
    subjects = _Subjects(visits, schema, between, covariates)

    n, columns = len(subjects.names), [j for j, name in enumerate(schema.numeric) if name not in covariates]
    limits.VISITS.check(n * n_occasions * len(columns))
    if not columns:
        raise DataError("no_numeric_variable", why=schema.why_set_aside)
    cells = visits.subjects.codes[is_chosen].astype(np.intp) * n_occasions + occasion
    sums, counts = (
        sums_by(cells, n * n_occasions, x[np.ix_(is_chosen, columns)]).reshape(n, n_occasions, -1).mT
        for x in (visits.sums, visits.counts)
    )
    values = ratio(sums, counts)
    reasons = {schema.numeric[j]: x for j, own in zip(columns, values.swapaxes(0, 1), strict=True) if (x := _idle(own))}
    schema, is_kept = schema.without(reasons), np.array([schema.numeric[j] not in reasons for j in columns])
    if not is_kept.any():
        raise DataError("nothing_is_repeated", factors=within, why=schema.why_set_aside)
    occasions = Occasions(tuple(within), levels, tuple(name for name in schema.numeric if name not in covariates))
    return subjects.profiles(schema, occasions, values[:, is_kept].reshape(n, -1), counts[:, is_kept])


def of_wide_rows(
    visits: Visits, schema: Schema, occasions: Occasions, covariates: Sequence[str]
) -> tuple[Schema, Occasions, SubjectProfiles]:
    schema, between = _tidy_factors(visits, schema)
    subjects, width = _Subjects(visits, schema, between, covariates), len(occasions.score_names)
    sums, counts = (
        sums_by(visits.subjects.codes, len(subjects.names), x[:, :width]) for x in (visits.sums, visits.counts)
    )
    return subjects.profiles(schema, occasions, ratio(sums, counts), counts)


class _Subjects:
    """What belongs to a subject as a whole: its group, its covariates and its weight."""

    def __init__(self, visits: Visits, schema: Schema, between: Sequence[Coded], covariates: Sequence[str]) -> None:
        self.visits, self.names, self.covariates = visits, visits.subjects.labels, covariates
        self.by = schema.by[: len(between)]
        for name, factor in zip(self.by, between, strict=True):
            self._require_one_level(schema, name, factor)
        line = np.zeros(len(self.names), dtype=np.intp)
        line[visits.subjects.codes] = np.arange(len(visits.subjects))
        self.groups = _crossed([factor[line] for factor in between], len(line))
        roles = {role: name for role in ("weights", "frequency") for name in schema.columns(role)}
        numbers = [*schema.numeric, *roles.values()]
        self.constants = [self._constant(name, numbers.index(name)) for name in covariates]
        self.roles = {role: self._constant(name, numbers.index(name)) for role, name in roles.items()}

    def _range(self, values: Array) -> tuple[Array, Array]:
        low, high = np.full((2, len(self.names)), np.nan)
        np.fmin.at(low, self.visits.subjects.codes, values)
        np.fmax.at(high, self.visits.subjects.codes, values)
        return low, high

    def _named(self, which: Array) -> list[str]:
        return natural_order({self.names[i] for i in np.flatnonzero(which).tolist()})

    def _require_one_level(self, schema: Schema, name: str, factor: Coded) -> None:
        low, high = self._range(factor.codes.astype(float))
        if subjects := self._named(low < high):
            first = self.names.index(subjects[0])
            levels = [factor.labels[int(x[first])] for x in (low, high)]
            facts = {"subject": subjects[0], "levels": levels, "count": len(subjects)}
            raise DataError("subject_in_two_groups", name=name, unit=schema.unit, **facts)

    def _constant(self, name: str, column: int) -> Array:
        low, high = self._range(ratio(self.visits.sums[:, column], self.visits.counts[:, column]))
        if subjects := self._named(high - low > _ROUNDING * np.abs(high)):
            raise DataError("varies_within_subject", name=name, subject=subjects[0])
        return low

    def profiles(
        self, schema: Schema, occasions: Occasions, values: Array, counts: Array
    ) -> tuple[Schema, Occasions, SubjectProfiles]:
        values = np.column_stack([values, *self.constants])
        if n_averaged := np.count_nonzero((counts > 1).reshape(len(values), -1).any(axis=1)):
            schema = schema.noting(Note("rows_averaged", count=n_averaged, most=counts.max(), unit=schema.unit))
        own = replace(schema, by=self.by, numeric=tuple(self.covariates))
        found = SubjectProfiles.of(
            own, occasions, self.groups, values, self.roles, self._named(np.isnan(values).sum(axis=1))
        )
        scores = replace(found.scores, ungrouped=self.visits.ungrouped, weightless=self.visits.weightless)
        return schema, occasions, replace(found, scores=scores)


def _tidy_factors(visits: Visits, schema: Schema) -> tuple[Schema, list[Coded]]:
    """Each line's level of each factor."""
    if not len(visits.sums):
        raise DataError("no_rows_with_group", by=schema.by_name) if visits.ungrouped else DataError("no_rows")
    cells, factors = visits.groups, []
    for j, name in enumerate(schema.by):
        labels, (codes,) = unite([[cell[j] if len(schema.by) > 1 else cell for cell in cells.labels]])
        tidy = tidy_labels(name, labels, np.bincount(codes[cells.codes], minlength=len(labels)), schema)
        schema = schema.noting(*tidy.notes)
        factors.append(Coded(tidy.places[codes][cells.codes], tidy.labels))
    return schema, factors


def _chosen(name: str, factor: Coded, wanted: Sequence[Any], schema: Schema) -> Coded:
    """The factor with its levels in the order of the analysis. Any other gets the code −1."""
    if wanted:
        order = LabelIndex(factor.labels).places(wanted).tolist()
        if -1 in order:
            raise DataError("unknown_occasion", level=wanted[order.index(-1)], name=name, known=factor.labels)
        order = list(dict.fromkeys(order))
    else:
        order = list(range(len(factor.labels))) if name in schema.orders else in_order_of_time(factor.labels)
    places = np.full(len(factor.labels), -1)
    places[order] = np.arange(len(order))
    return Coded(places[factor.codes], [factor.labels[i] for i in order])


def _crossed(factors: Sequence[Coded], n: int) -> Coded:
    if len(factors) < 2:
        return factors[0] if factors else Coded(np.zeros(n, dtype=np.intp), (EVERYONE,))
    codes, cells = pd.MultiIndex.from_arrays([factor.codes for factor in factors]).factorize()
    return Coded(codes, [tuple(x.labels[i] for x, i in zip(factors, cell, strict=True)) for cell in cells])


def _idle(values: Array) -> Reason | None:
    """Why a column, as subjects × occasions, is no repeated measure."""
    if np.isnan(values).all():
        return Reason.EMPTY
    for axis, reason in [(1, Reason.SAME_ON_ALL_OCCASIONS), (0, Reason.SAME_FOR_ALL_SUBJECTS)]:
        low, high = np.fmin.reduce(values, axis), np.fmax.reduce(values, axis)
        if np.isfinite(values).sum(axis).max() > 1 and not (high - low > _ROUNDING * np.abs(high)).any():
            return reason
    return None
