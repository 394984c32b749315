"""The summaries of the same rows on logs, on ranks and without the outlying ones, all from one pass."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from partita.methods.means.term_model import TermModel
from partita.methods.robustness.outlying import Jointly, Singly, widths_of
from partita.methods.robustness.ranks import Ranks, histograms_of, in_groups, ranks_of
from partita.numerics import Array
from partita.rows.batch import Batch, Coded, Numbers
from partita.rows.reader import Grouping, Reader
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.part import Needs
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.slopes import SlopeSums
from partita.summary.summary import Summary, combined, merged, merged_each
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Schema

LOGS, RANKS, WITHOUT_OUTLIERS = "logs", "ranks", "without_outliers"


class Variants(NamedTuple):
    summaries: dict[str, Summary]
    """By check. There is none for logs if no variable can take them, nor without outliers if there are none."""
    logged: tuple[str, ...]
    n_outliers: int


class Measures(NamedTuple):
    """What the numbers of a row stand for."""

    columns: Mapping[str, range]
    """Each variable's, in order. They share their ranks, and take logs only together."""
    as_they_are: Collection[str]
    """The variables whose logs would mean nothing."""
    summarize: Callable[[Batch], Summary]

    @classmethod
    def of(cls, schema: Schema, model: TermModel | None) -> Self:
        """A column for each variable. With the `model` of a MANOVA, the summaries serve a MANOVA too."""
        columns = {name: range(j, j + 1) for j, name in enumerate(schema.numeric)}
        return cls(columns, {*schema.dates, *schema.transform.names}, partial(Summary.of, needs=_needs(model)))


class _Seen(NamedTuple):
    summaries: Sequence[Summary]
    sums: Array
    """Of the weighted gaps to the groups' means. They are 0 if these are still the fitted rows."""


def variants_of(
    fitted: Summary, model: TermModel | None, reader: Reader, alpha: float, measures: Measures | None = None
) -> Variants:
    fitted = fitted.restricted(replace(fitted.schema, categorical=()))
    schema, moments = fitted.schema, fitted.moments.available
    measures = measures or Measures.of(schema, model)
    _require_rows(reader)
    limits.REPEATED_VARIABLES.check(len(schema.numeric))
    histograms = histograms_of(fitted, reader)
    tables = ranks_of(fitted, reader, histograms, measures.columns)
    ranks = [tables[name] for name, own in measures.columns.items() for _ in own]
    widths = widths_of(fitted, histograms)
    # The rarer of two values is no outlier, and their logs are only other codes.
    graded = [j for j, histogram in enumerate(histograms) if len(histogram.bins) > 2]
    logged = tuple(
        name for name, x in tables.items() if len(x.weights) > 2 and x.are_positive and name not in measures.as_they_are
    )
    judged = np.array(
        [j for j in graded if not model or schema.numeric[j] not in model.cells.covariates], dtype=np.intp
    )
    rules = [Singly.of(fitted, judged, widths, alpha), model and Jointly.of(model, fitted, judged, widths, alpha)]
    scale = fitted.sizes.count.sum() / fitted.sizes.weight.sum()
    to_log = [j for name in logged for j in measures.columns[name]]
    work = _Work(schema, measures.summarize, ranks, to_log, moments.means.T, [x for x in rules if x], scale)
    seen = reader.fold_groups(schema, [Grouping(schema.by, fitted.groups)], work, _merged)
    if seen is None:
        raise DataError("rows_have_changed")
    names = [*[LOGS] * bool(logged), RANKS, WITHOUT_OUTLIERS]
    found = {name: _relabelled(one, fitted) for name, one in zip(names, seen.summaries, strict=True)}
    require_same_rows(fitted, found[RANKS], seen.sums, np.abs(moments.means).max(axis=0))
    if not (n_outliers := fitted.n - found[WITHOUT_OUTLIERS].n):
        del found[WITHOUT_OUTLIERS]
    return Variants(found, logged, n_outliers)


def summary_again(fitted: Summary, reader: Reader) -> Summary:
    """Of the numbers as the reader gives them, in the fitted groups, where the fit has summarized others."""
    _require_rows(reader)
    schema = fitted.schema
    found = reader.fold_groups(schema, [Grouping(schema.by, fitted.groups)], partial(_summary, fitted.schema), merged)
    if found is None or len(found.groups) < len(fitted.groups):
        raise DataError("rows_have_changed")
    return _relabelled(found, fitted)


def require_same_rows(fitted: Summary, found: Summary, sums: Array, sizes: Array) -> None:
    """`sums` are those of the weighted gaps to the fitted means. They hold the rounding of values of these `sizes`."""
    moments = fitted.moments.available
    weight = moments.tally.weight.sum(axis=0)
    slack = 1e-7 * np.sqrt(moments.squares.sum(axis=0) * weight) + 1e-13 * sizes * weight
    if not np.array_equal(found.sizes.count, fitted.sizes.count) or (np.abs(sums) > slack).any():
        raise DataError("rows_have_changed")


def _require_rows(reader: Reader) -> None:
    if not reader.can_reread:
        raise DataError("robustness_needs_rows")
    if reader.is_sparse:
        raise DataError("robustness_of_sparse_rows")


def _summary(schema: Schema, batch: Batch, places: list[Array]) -> Summary:
    return Summary.of(_placed(schema, batch, places[0])[0], [GroupMoments.with_products, Quantiles.of])


def _placed(schema: Schema, batch: Batch, places: Array) -> tuple[Batch, Array]:
    """The rows that are in a fitted group, labelled by its position; and those positions."""
    batch, groups = in_groups(batch, places)
    return replace(batch, schema=schema, groups=Coded(groups, range(groups.max(initial=0) + 1)).compacted()), groups


def _needs(model: TermModel | None) -> Needs:
    if model is None:
        return (GroupMoments.of,)
    slopes = [partial(SlopeSums.of, covariates=model.cells.covariates)] if model.cells.summary.part(SlopeSums) else []
    return (GroupMoments.with_products, *slopes)


@dataclass(frozen=True)
class _Work:
    """What is done to each batch. It is small, and can be sent to a worker."""

    schema: Schema
    summarize: Callable[[Batch], Summary]
    ranks: Sequence[Ranks]
    logged: Sequence[int]
    means: Array
    """Variables × groups."""
    rules: Sequence[Singly | Jointly]
    weight_scale: float

    def __call__(self, batch: Batch, places: list[Array]) -> _Seen:
        batch, groups = _placed(self.schema, batch, places[0])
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
        summaries = [self.summarize(replace(one, groups=one.groups.compacted())) for one in batches]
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
