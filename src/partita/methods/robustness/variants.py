"""The summaries of the same rows on logs, on ranks and without the outlying ones, all from one pass."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from partita.methods.means.term_model import TermModel
from partita.methods.robustness.outlying import Jointly, Singly, widths_of
from partita.methods.robustness.ranks import Ranks, histograms_of, in_groups
from partita.numerics import Array
from partita.rows.batch import Batch, Coded, Numbers
from partita.rows.reader import Grouping, Reader
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.part import Needs
from partita.summary.parts.slopes import SlopeSums
from partita.summary.summary import Summary, combined, merged_each
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Schema

LOGS, RANKS, WITHOUT_OUTLIERS = "logs", "ranks", "without_outliers"


class Variants(NamedTuple):
    summaries: dict[str, Summary]
    """By check. There is none for logs if no variable can take them, nor without outliers if there are none."""
    logged: tuple[str, ...]
    n_outliers: int


class _Seen(NamedTuple):
    summaries: Sequence[Summary]
    sums: Array
    """Of the weighted gaps to the groups' means. They are 0 if these are still the fitted rows."""


def variants_of(fitted: Summary, model: TermModel | None, reader: Reader, alpha: float) -> Variants:
    """With the `model` of a MANOVA, the summaries serve a MANOVA too."""
    fitted = fitted.restricted(replace(fitted.schema, categorical=()))
    schema, moments = fitted.schema, fitted.moments.available
    if not reader.can_reread:
        raise DataError("robustness_needs_rows")
    if reader.is_sparse:
        raise DataError("robustness_of_sparse_rows")
    limits.REPEATED_VARIABLES.check(len(schema.numeric))
    if (histograms := histograms_of(fitted, reader)) is None:
        raise DataError("rows_have_changed")
    ranks, widths = list(map(Ranks.of, histograms)), widths_of(fitted, histograms)
    # The rarer of two values is no outlier, and their logs are only other codes.
    graded = [j for j, table in enumerate(ranks) if len(table.bins) > 2]
    as_they_are = {*schema.dates, *schema.transform.names}
    logged = [j for j in graded if ranks[j].are_positive and schema.numeric[j] not in as_they_are]
    judged = np.array(
        [j for j in graded if not model or schema.numeric[j] not in model.cells.covariates], dtype=np.intp
    )
    rules = [Singly.of(fitted, judged, widths, alpha), model and Jointly.of(model, fitted, judged, widths, alpha)]
    scale = fitted.sizes.count.sum() / fitted.sizes.weight.sum()
    work = _Work(schema, _needs(model), ranks, logged, moments.means.T, [x for x in rules if x], scale)
    seen = reader.fold_groups(schema, [Grouping(schema.by, fitted.groups)], work, _merged)
    if seen is None:
        raise DataError("rows_have_changed")
    names = [*[LOGS] * bool(logged), RANKS, WITHOUT_OUTLIERS]
    found = {name: _relabelled(one, fitted) for name, one in zip(names, seen.summaries, strict=True)}
    weight = moments.tally.weight.sum(axis=0)
    slack = 1e-7 * np.sqrt(moments.squares.sum(axis=0) * weight) + 1e-13 * np.abs(moments.means).max(axis=0) * weight
    if not np.array_equal(found[RANKS].sizes.count, fitted.sizes.count) or (np.abs(seen.sums) > slack).any():
        raise DataError("rows_have_changed")
    if not (n_outliers := fitted.n - found[WITHOUT_OUTLIERS].n):
        del found[WITHOUT_OUTLIERS]
    return Variants(found, tuple(schema.numeric[j] for j in logged), n_outliers)


def _needs(model: TermModel | None) -> Needs:
    if model is None:
        return (GroupMoments.of,)
    slopes = [partial(SlopeSums.of, covariates=model.cells.covariates)] if model.cells.summary.part(SlopeSums) else []
    return (GroupMoments.with_products, *slopes)


@dataclass(frozen=True)
class _Work:
    """What is done to each batch. It is small, and can be sent to a worker."""

    schema: Schema
    needs: Needs
    ranks: Sequence[Ranks]
    logged: Sequence[int]
    means: Array
    """Variables × groups."""
    rules: Sequence[Singly | Jointly]
    weight_scale: float

    def __call__(self, batch: Batch, places: list[Array]) -> _Seen:
        batch, groups = in_groups(batch, places[0])
        batch = replace(batch, schema=self.schema, groups=Coded(groups, range(self.means.shape[1])).compacted())
        columns = [np.ascontiguousarray(batch.numbers.column(j)) for j in range(len(self.means))]
        gaps = np.empty((len(columns), len(batch)))
        for line, column, means in zip(gaps, columns, self.means, strict=True):
            np.subtract(column, means.take(groups), out=line)
        weights = batch.weights * self.weight_scale
        is_out = np.any([rule.find(gaps, groups, weights) for rule in self.rules], axis=0)
        batches = [
            *([self._with(batch, self._logs(columns))] if self.logged else []),
            self._with(batch, [table.at(column) for table, column in zip(self.ranks, columns, strict=True)]),
            self._with(batch, columns).among(np.flatnonzero(~is_out)),
        ]
        summaries = [Summary.of(replace(one, groups=one.groups.compacted()), self.needs) for one in batches]
        mass = batch.frequency * batch.weights
        sums = np.dot(gaps, mass)
        return _Seen(summaries, np.dot(np.nan_to_num(gaps), mass) if np.isnan(sums).any() else sums)

    def _logs(self, columns: list[Array]) -> list[Array]:
        logs = list(columns)
        # A value that is no longer positive is caught with all other changes to the rows.
        with np.errstate(divide="ignore", invalid="ignore"):
            for j in self.logged:
                logs[j] = np.log(columns[j])
        return logs

    @staticmethod
    def _with(batch: Batch, columns: list[Array]) -> Batch:
        return replace(batch, numbers=Numbers(columns, len(batch)))


def _merged(stream: Iterable[_Seen]) -> _Seen:
    sums = np.zeros(())

    def summaries() -> Iterable[Sequence[Summary]]:
        nonlocal sums
        for seen in stream:
            sums = sums + seen.sums
            yield seen.summaries

    return _Seen(merged_each(summaries()), sums)


def _relabelled(found: Summary, fitted: Summary) -> Summary:
    """Its groups are positions among the fitted ones."""
    present = np.sort(np.array(found.groups, dtype=np.intp))
    labels = tuple(fitted.groups[k] for k in present)
    return combined([found], (labels, [present.searchsorted(np.array(found.groups))]))
