"""Ranks that need no sorting of the rows: each value is looked up in a table of all the values, or of fine bins."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from partita.numerics import Array, binning
from partita.rows.batch import Batch
from partita.rows.reader import Grouping, Reader
from partita.summary.parts.part import Moves
from partita.summary.parts.quantiles import MOST_BINS, Histogram, Quantiles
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
        histogram = histogram.settled()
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


def rank_tables(summary: Summary, reader: Reader) -> list[Ranks] | None:
    """From the summary's own bins if they are as fine as can be, or else from a pass. None if the rows are gone."""
    schema, part = summary.schema, summary.part(Quantiles)
    if part and part.histograms is not None and part.has_finest_bins:
        return list(map(Ranks.of, part.histograms))
    numbers = replace(schema, strata=None, unit=None, fpc=None)
    found = reader.fold_groups(numbers, [Grouping(schema.by, summary.groups)], _binned, _merged)
    return None if found is None else list(map(Ranks.of, found))


def _binned(batch: Batch, places: list[Array]) -> list[Histogram]:
    batch = batch if places[0].min(initial=0) >= 0 else batch.among(np.flatnonzero(places[0] >= 0))
    binned = partial(Histogram.of, groups=np.zeros(len(batch), np.uint8), n_groups=1, layers=batch.layers)
    return [binned(batch.numbers.column(j), most_bins=MOST_BINS) for j in range(len(batch.schema.numeric))]


def _merged(stream: Iterable[list[Histogram]]) -> list[Histogram]:
    def added(parts: list[list[Histogram]]) -> list[Histogram]:
        moves = Moves(1, [np.zeros(1, dtype=np.intp)] * len(parts), [], [])
        return [Histogram.combine(same, moves, MOST_BINS) for same in zip(*parts, strict=True)]

    pending: list[list[Histogram]] = []
    for histograms in stream:
        pending = [*pending, histograms] if len(pending) < _MERGED_AT_ONCE else [added([*pending, histograms])]
    return added(pending)
