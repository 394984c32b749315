"""Reading the fitted rows again, for what a summary cannot tell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
import pandas as pd

from partita.methods.complete_rows import CompleteRows
from partita.numerics import Array
from partita.sources.batches import plan, to_batch
from partita.sources.files.options import FileOptions
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.roles import survey_all
from partita.sources.source import InMemory, Source
from partita.sources.table import Table
from partita.summary.labels import LabelIndex
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.schema import NOT_SAVED, Label, Schema

T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """Where a result's rows came from. Of this, only the user's codes for a missing value are saved or pickled."""

    source: Source | None = field(default=None, metadata=NOT_SAVED)
    options: FileOptions | None = field(default=None, metadata=NOT_SAVED)
    missing_values: tuple[str, ...] | None = None

    @classmethod
    def of(cls, source: Source, options: FileOptions) -> Self:
        stated = source.head.spelling.gaps.stated
        return cls(source, options, None if stated is None else tuple(sorted(stated)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, None, self.missing_values)

    @property
    def reading(self) -> FileOptions:
        """How to read further rows."""
        return replace(self.options or FileOptions(), missing_values=self.missing_values)

    @property
    def can_reread(self) -> bool:
        return self.source is not None and self.source.repeatable

    def open(self, data: Any, schema: Schema) -> Source:
        """`data`, or the fitted rows if it is None, with any labels or weights that were given beside them."""
        if data is None:
            if self.source is None:
                raise DataError("This needs the rows, and the result was made from a summary. Pass the data.")
            return self.source
        source = open_source(data, self.reading)
        absent = [name for name in schema.used if name not in source.head.columns]
        if isinstance(source, InMemory) and isinstance(self.source, InMemory) and source.n_rows == self.source.n_rows:
            loose = {name: self.source.table.columns[name] for name in absent if name not in schema.numeric}
            source = InMemory(replace(source.table, columns={**source.table.columns, **loose}), index=source.index)
        survey_all(source, Names(source.names).find_all(schema.used))
        return source


class GroupedRows(NamedTuple):
    """The rows of one batch that a result used."""

    values: Array
    """Measured from the result's grand mean."""
    groups: Array
    frequency: Array
    weights: Array
    kept: Array
    """Which of the batch's rows these are."""
    first: int


@dataclass(frozen=True)
class Rereading:
    schema: Schema
    cells: Sequence[Label]
    centre: Array
    counts: Array
    sds: Array

    @classmethod
    def of(cls, rows: CompleteRows) -> Self:
        moments = rows.all_moments
        centre, deviations = moments.centred(moments.tally.weight)
        variances = (moments.squares + moments.tally.weight * deviations**2).sum(axis=0) / moments.tally.weight.sum()
        return cls(rows.schema, rows.cells, centre, rows.counts, np.sqrt(variances))

    def per_row(
        self, origin: Origin, data: Any, work: Callable[[GroupedRows], Any], finish: Callable[[Any], Any] = list
    ) -> tuple["pd.Index[Any]", list[Array]]:
        """The labels of the fitted rows, and the arrays that `work` gives for them, rows along the last axis."""
        source = origin.open(data, self.schema)
        if source.is_remote:
            raise DataError("This gives a figure for every row, and rows stay on the workers. Use a sample of them.")

        masks, parts, totals = [], [], np.zeros(len(self.cells) + 1 + len(self.centre))
        with reading_errors("the data"):
            for kept, sums, part in source.map(plan(source, self.schema), partial(self._apply, work)):
                masks.append(kept)
                parts.append(finish(part))
                totals += sums
        self._require_same(totals)
        positions = np.flatnonzero(np.concatenate(masks))
        index = pd.Index(positions) if source.index is None else source.index[positions]
        return index, [np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)]

    def rows(self, table: Table) -> GroupedRows:
        batch = to_batch(table, self.schema)
        groups = self._places(batch.groups.labels).take(batch.groups.codes)
        values = batch.numbers.minus(self.centre, len(batch))
        frequency, weights = (np.ones(len(batch)) if x is None else x for x in (batch.frequency, batch.weights))
        kept = (groups >= 0) & (frequency * weights > 0) & ~np.isnan(np.einsum("ij->i", values))
        rows = slice(None) if kept.all() else kept
        first = table.positions[0] if len(table) else 0
        return GroupedRows(values[rows], groups[rows], frequency[rows], weights[rows], kept, first)

    def _places(self, labels: Sequence[Label]) -> Array:
        if len(self.schema.by) < 2:
            return LabelIndex(self.cells).places(labels)
        factors = [LabelIndex(list(dict.fromkeys(factor))) for factor in zip(*self.cells, strict=True)]

        def key(cell: Label) -> tuple[int, ...]:
            return tuple(factor.place(label) for factor, label in zip(factors, cell or (), strict=False))

        position = {key(cell): place for place, cell in enumerate(self.cells)}
        return np.array([position.get(key(cell), -1) for cell in labels], dtype=np.intp)

    def fold(self, source: Source, work: Callable[[GroupedRows], T], merge: Callable[[Iterable[T]], T]) -> T:
        with reading_errors("the data"):
            _, totals, value = source.fold(
                plan(source, self.schema), partial(self._apply, work), partial(_merge, merge)
            )
        self._require_same(totals)
        return cast(T, value)

    def _apply(self, work: Callable[[GroupedRows], T], table: Table) -> tuple[Array, Array, T]:
        """Which rows count, sums that tell these rows from others, and the work."""
        rows = self.rows(table)
        weights = rows.frequency * rows.weights
        counts = np.bincount(rows.groups, rows.frequency, len(self.cells))
        return (
            rows.kept,
            np.concatenate([counts, [weights.sum()], np.einsum("i,ij->j", weights, rows.values)]),
            work(rows),
        )

    def _require_same(self, totals: Array) -> None:
        counts, weight, sums = np.split(totals, [len(self.cells), len(self.cells) + 1])
        if (counts != self.counts).any() or (
            np.abs(sums) > weight * (1e-6 * self.sds + 1e-14 * np.abs(self.centre))
        ).any():
            raise DataError("These are not the rows that the result was fitted on. To score new rows, use `predict`.")


def _merge(merge: Callable[[Iterable[T]], T], parts: Iterable[tuple[Array, Array, T]]) -> tuple[Array, Array, T]:
    totals = []

    def values() -> Iterable[T]:
        for _, sums, value in parts:
            totals.append(sums)
            yield value

    merged = merge(values())
    return np.zeros(0), np.sum(totals, axis=0), merged
