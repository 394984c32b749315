"""Reading the fitted rows again, for what a summary cannot tell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs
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
from partita.vocabulary.schema import Label, Schema

T = TypeVar("T")
PLOTTED_ROWS = 3000


@dataclass(frozen=True)
class Origin:
    """Where a result's rows came from. It is never saved or pickled with the result."""

    source: Source | None = None
    reading: FileOptions | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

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
            return source.fold(plan(source, self.schema), partial(self._apply, work), merge)

    def _apply(self, work: Callable[[GroupedRows], T], table: Table) -> T:
        return work(self.rows(table))


class Sample(NamedTuple):
    """Scores of some rows of each group: those with the smallest random keys."""

    scores: Array
    groups: Array
    keys: Array

    def thinned(self, quotas: Array) -> Self:
        by_key = np.argsort(self.keys)
        runs, order = Runs.sorting(self.groups[by_key], len(quotas))
        rank = np.arange(len(order)) - np.repeat(runs.edges[:-1], runs.sizes)
        chosen = by_key[order[rank < np.repeat(quotas, runs.sizes)]]
        return type(self)(self.scores[chosen], self.groups[chosen], self.keys[chosen])


def sample_quotas(counts: Array) -> Array:
    """Half of the points go by the groups' sizes and half evenly, so that small groups stay visible."""
    if counts.sum() <= PLOTTED_ROWS:
        return counts
    return np.asarray(np.ceil(PLOTTED_ROWS / 2 * (counts / counts.sum() + 1 / len(counts))))


def sample_keys(first: int, weights: Array) -> Array:
    return np.asarray(np.random.default_rng([0, first]).exponential(size=len(weights)) / weights)


def sample_scores(source: Source, rereading: Rereading, coefficients: Array, counts: Array) -> Sample:
    quotas = sample_quotas(counts)
    sample: Sample = rereading.fold(
        source, partial(_sample_batch, coefficients, quotas), partial(merge_samples, quotas)
    )
    return sample


def _sample_batch(coefficients: Array, quotas: Array, rows: GroupedRows) -> Sample:
    keys = sample_keys(rows.first, rows.frequency * rows.weights)
    chosen = Sample(np.arange(len(keys)), rows.groups, keys).thinned(quotas)
    return chosen._replace(scores=rows.values[chosen.scores] @ coefficients)


def merge_samples(quotas: Array, samples: Iterable[Sample]) -> Sample:
    rest = iter(samples)
    merged = next(rest)
    for sample in rest:
        merged = Sample(*map(np.concatenate, zip(merged, sample, strict=True))).thinned(quotas)
    return merged
