"""Ranks that need no sorting of the rows: each value is looked up in a table of all the values, or of fine bins."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from partita.numerics import Array, binning
from partita.rows.batch import Batch
from partita.rows.reader import Grouping, Reader
from partita.summary.parts.part import Moves
from partita.summary.parts.quantiles import MOST_BINS, Histogram, Quantiles, affordable_bins
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError

_MERGED_AT_ONCE = 8
# Ties in bins of up to this share of the weight leave a correlation of over 0.998 with the exact ranks.
_MOST_TIED = 0.05


class Ranks(NamedTuple):
    """Of one variable, over all groups. The values of a bin share their mean rank, and a row counts for its weight."""

    least: Array
    most: Array
    """The ends of the occupied bins, in rising order."""
    weights: Array
    dropped_bits: int
    """Of the finest bins."""

    @classmethod
    def of(cls, histogram: Histogram) -> Self:
        return cls(*histogram.ends, histogram.tally.weight.sum(axis=0), histogram.dropped_bits)

    @property
    def are_positive(self) -> bool:
        return bool(self.least.size and self.least[0] > 0)

    @property
    def is_crowded(self) -> Array:
        """Which bins tie too many values. Scattered wild values can take nearly all bins from the bulk."""
        return np.asarray((self.least < self.most) & (self.weights > _MOST_TIED * self.weights.sum()))

    def refined(self, finer: Self) -> Self:
        """With the bins of `finer` in place of the crowded ones."""
        kept = ~self.is_crowded
        least, most, weights = (np.append(old[kept], new) for old, new in zip(self[:3], finer[:3], strict=True))
        order = least.argsort()
        return type(self)(least[order], most[order], weights[order], min(self.dropped_bits, finer.dropped_bits))

    def at(self, values: Array) -> Array:
        shares = (self.weights.cumsum() - self.weights / 2) / (self.weights.sum() or 1)
        return self.of_bins(shares, values)

    def of_bins(self, figures: Array, values: Array) -> Array:
        """The figure of each value's bin, or NaN for a gap."""

        def looked_up(values: Array) -> Array:
            return np.asarray(np.append(figures, np.nan).take(self.most.searchsorted(values)))

        if len(values) > 4 * MOST_BINS:
            # To find each value's slot, and then look up the few slots, is several times faster.
            slots, bins, dropped_bits = binning.binned(values, MOST_BINS, len(values))
            if dropped_bits <= self.dropped_bits:
                return looked_up(bins).take(slots)
        return looked_up(values)


def ranks_of(
    summary: Summary, reader: Reader, histograms: Sequence[Histogram], columns: Mapping[str, range]
) -> dict[str, Ranks]:
    """Each variable's, over all its columns. Further passes split the crowded bins."""
    tables = {name: Ranks.of(together([histograms[j] for j in own])) for name, own in columns.items()}
    while crowded := {name: table for name, table in tables.items() if table.is_crowded.any()}:
        work = partial(_binned_where_crowded, [(table, columns[name]) for name, table in crowded.items()])
        for name, finer in zip(crowded, _from_a_pass(summary, reader, work), strict=True):
            tables[name] = tables[name].refined(Ranks.of(finer))
    return tables


def histograms_of(summary: Summary, reader: Reader) -> Sequence[Histogram]:
    """With the finest bins: the summary's own, or else from a pass.

    If groups and variables are too many, all rows are counted as one group.
    """
    part = summary.part(Quantiles)
    is_by_group = affordable_bins(len(summary.groups), len(summary.schema.numeric)) == MOST_BINS
    if is_by_group and part and part.histograms is not None:
        return [histogram.settled() for histogram in part.histograms]
    return _from_a_pass(summary, reader, partial(_binned, len(summary.groups) if is_by_group else 1))


def _from_a_pass(
    summary: Summary, reader: Reader, work: Callable[[Batch, list[Array]], list[Histogram]]
) -> list[Histogram]:
    numbers = replace(summary.schema, strata=None, unit=None, fpc=None)
    if (found := reader.fold_groups(numbers, [Grouping(numbers.by, summary.groups)], work, _merged)) is None:
        raise DataError("rows_have_changed")
    return found


def _binned_where_crowded(
    variables: Sequence[tuple[Ranks, range]], batch: Batch, places: list[Array]
) -> list[Histogram]:
    batch, groups = in_groups(batch, places[0])

    def binned(table: Ranks, values: Array) -> Histogram:
        values = np.where(table.of_bins(table.is_crowded, values) == 1, values, np.nan)
        return Histogram.of(values, np.zeros(len(groups), np.uint8), 1, batch.layers, MOST_BINS)

    return [together([binned(table, batch.numbers.column(j)) for j in own]) for table, own in variables]


def _binned(n_groups: int, batch: Batch, places: list[Array]) -> list[Histogram]:
    batch, groups = in_groups(batch, places[0])
    groups = np.minimum(groups, n_groups - 1).astype(np.min_scalar_type(n_groups))
    columns = map(batch.numbers.column, range(len(batch.schema.numeric)))
    return [Histogram.of(values, groups, n_groups, batch.layers, MOST_BINS) for values in columns]


def in_groups(batch: Batch, places: Array) -> tuple[Batch, Array]:
    """The rows that are in a fitted group, and their groups."""
    if places.min(initial=0) >= 0:
        return batch, places
    return batch.among(np.flatnonzero(places >= 0)), places[places >= 0]


def together(histograms: Sequence[Histogram]) -> Histogram:
    """Of all their values. They have the same groups."""
    n_groups = len(histograms[0].tally.count)
    return Histogram.combine(histograms, Moves(n_groups, [np.arange(n_groups)] * len(histograms), [], []), MOST_BINS)


def _merged(stream: Iterable[list[Histogram]]) -> list[Histogram]:
    def added(parts: list[list[Histogram]]) -> list[Histogram]:
        return list(map(together, zip(*parts, strict=True)))

    pending: list[list[Histogram]] = []
    for histograms in stream:
        pending = [*pending, histograms] if len(pending) < _MERGED_AT_ONCE else [added([*pending, histograms])]
    return added(pending)
