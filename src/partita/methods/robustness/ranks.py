"""Ranks that need no sorting of the rows: each value is looked up in a table of all the values, or of fine bins."""

from collections.abc import Iterable, Sequence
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

_MERGED_AT_ONCE = 8


class Ranks(NamedTuple):
    """Of one variable, over all groups. Ties share their mean rank, and a row counts for its weight."""

    bins: Array
    dropped_bits: int
    shares: Array
    """The share of the weight below the middle of each bin."""

    @classmethod
    def of(cls, histogram: Histogram) -> Self:
        weights = histogram.tally.weight.sum(axis=0)
        return cls(histogram.bins, histogram.dropped_bits, (weights.cumsum() - weights / 2) / (weights.sum() or 1))

    @property
    def are_positive(self) -> bool:
        return bool(self.bins.size and self.bins[0] > 0)

    def at(self, values: Array) -> Array:
        if len(values) <= 4 * MOST_BINS:
            return self._looked_up(values)
        # To find each value's slot, and then look up the few slots, is several times faster.
        slots, bins, _ = binning.binned(values, MOST_BINS, len(values))
        return self._looked_up(bins).take(slots)

    def _looked_up(self, values: Array) -> Array:
        is_gap = np.isnan(values)
        places = self.bins.searchsorted(binning.truncated(np.where(is_gap, 0, values), self.dropped_bits))
        return np.where(is_gap, np.nan, np.append(self.shares, 1.0).take(places))


def histograms_of(summary: Summary, reader: Reader) -> Sequence[Histogram] | None:
    """With the finest bins: the summary's own, or else from a pass. None if the rows are gone.

    If groups and variables are too many, all rows are counted as one group.
    """
    schema, part = summary.schema, summary.part(Quantiles)
    is_by_group = affordable_bins(len(summary.groups), len(schema.numeric)) == MOST_BINS
    if is_by_group and part and part.histograms is not None:
        return [histogram.settled() for histogram in part.histograms]
    numbers, n_groups = replace(schema, strata=None, unit=None, fpc=None), len(summary.groups) if is_by_group else 1
    return reader.fold_groups(numbers, [Grouping(schema.by, summary.groups)], partial(_binned, n_groups), _merged)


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
