"""How much of each group is zero on each variable that is never negative."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.numerics.tiles import tiles
from partita.rows.batch import Batch
from partita.rows.sparse import SparseNumbers
from partita.store.archive import Record
from partita.summary.parts.part import Kept, Moves, Part
from partita.summary.parts.quantiles import Quantiles
from partita.summary.sparse_sums import SparseSums

_FIRST_ROWS = 32


@dataclass(frozen=True)
class Zeros(Part):
    weight: Array
    """Groups × variables. It is 0 for a variable that has a negative value."""
    has_negative: Array

    name = "zeros"

    @classmethod
    def of(cls, batch: Batch) -> Self:
        if isinstance(batch.numbers, SparseNumbers) and batch.schema.numeric:
            *_, weight, has_negative = batch.shared(SparseSums.of)
            return cls(weight * ~has_negative, has_negative)
        weight = np.zeros((len(batch.groups.labels), len(batch.schema.numeric)))
        if not weight.size:
            return cls(weight, np.zeros(weight.shape[1], dtype=bool))
        # Most variables that have negative values show one at once, and then cost nothing more.
        has_negative = np.asarray((batch.numbers.take(slice(_FIRST_ROWS)) < 0).any(axis=0))
        if not has_negative.all():
            (_add_by_rows if batch.numbers.is_row_major else _add_by_columns)(batch, weight, has_negative)
        return cls(weight * ~has_negative, has_negative)

    @classmethod
    def from_bins(cls, batch: Batch) -> Self:
        """For a pass that builds `Quantiles` anyway. Zero has a bin of its own there, so no row is read again."""
        if not (histograms := batch.shared(Quantiles.of).histograms):
            return cls.of(batch)
        weight, has_negative = np.zeros((len(batch.groups.labels), len(histograms))), np.zeros(len(histograms), bool)
        for j, histogram in enumerate(histograms):
            bins, weights = histogram.bins, histogram.tally.weight
            # A batch's bins may be empty, and may hold −0 apart from 0.
            if (low := (bins <= 0).nonzero()[0]).size == 1 and bins[low[0]] == 0:
                weight[:, j] = weights[:, low[0]]
            elif weights[:, bins < 0].any():
                has_negative[j] = True
            else:
                weight[:, j] = weights[:, low].sum(axis=1)
        return cls(weight, has_negative)

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        has_negative = np.any([part.has_negative for part in parts], axis=0)
        # A spare last line takes the groups that are sent to −1.
        weight = np.zeros((moves.n_groups + 1, len(has_negative)))
        for part, places in zip(parts, moves.groups, strict=True):
            if len(np.unique(places)) == len(places):
                weight[places] += part.weight
            else:
                np.add.at(weight, places, part.weight)
        return cls(weight[:-1] * ~has_negative, has_negative)

    def restricted(self, kept: Kept) -> Self:
        weight, has_negative = np.pad(self.weight, [(0, 0), (0, 1)]), np.append(self.has_negative, False)
        return type(self)(weight[:, kept.numeric], has_negative[kept.numeric])

    def record(self) -> Record:
        return {"weight": self.weight, "has_negative": self.has_negative}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(record["weight"], record["has_negative"])

    @property
    def n_cells(self) -> int:
        return self.weight.size


def _mass(batch: Batch, rows: Array | slice) -> Array | None:
    return None if batch.layers is None else batch.layers[min(len(batch.layers) - 1, 1), rows]


def _add_by_columns(batch: Batch, weight: Array, has_negative: Array) -> None:
    for j in np.flatnonzero(~has_negative).tolist():
        column = batch.numbers.column(j)
        if (rows := np.flatnonzero(column <= 0)).size:
            has_negative[j] = column.take(rows).any()
            weight[:, j] = np.bincount(batch.groups.codes.take(rows), _mass(batch, rows), len(weight))


def _add_by_rows(batch: Batch, weight: Array, has_negative: Array) -> None:
    # It is NaN if there are gaps.
    if (least := np.min(batch.numbers.values)) > 0:
        return
    if least != 0:
        lowest = np.fmin.reduce(batch.numbers.take(slice(None)), axis=0, initial=np.inf)
        has_negative |= lowest < 0
        if lowest.all():
            return
    for tile in tiles(batch.groups.codes, *weight.shape, is_row_major=True):
        is_zero = batch.numbers.take(tile.rows) == 0
        weight[tile.groups] += tile.runs.sums(is_zero.astype(float), _mass(batch, tile.rows))
