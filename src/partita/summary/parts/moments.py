"""Each group's means and scatter of the numeric variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs
from partita.numerics.tiles import Tile, tiles
from partita.rows.batch import Batch
from partita.store.archive import Record
from partita.summary.moments import Detail, Moments, affordable, available_moments, combine_moments, complete_moments
from partita.summary.parts.part import Kept, Moves, Part
from partita.summary.tally import Tally, tally_by
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Schema

# Squares of larger values, summed over many rows, would overflow.
_LARGEST_VALUE = 1e145


@dataclass(frozen=True)
class GroupMoments(Part):
    complete: Moments
    """Over the rows that have every numeric variable."""
    incomplete: Moments | None = None
    """Over the other rows, if any, each variable where it is present."""
    blank: Array | None = None
    """How many of those rows, in each group, have no number at all."""

    name = "moments"

    @classmethod
    def of(cls, batch: Batch, detail: Detail = Detail.SQUARES) -> Self:
        n_groups, width = len(batch.groups.labels), len(batch.schema.numeric)
        if not width:
            return cls.of_no_variable(Tally(tally_by(batch.groups.codes, n_groups, batch.layers)))
        detail = affordable(detail, n_groups, width, "weights" in batch.roles)
        cut = list(tiles(batch.groups.codes, n_groups, width, is_row_major=batch.numbers.is_row_major))
        parts = [cls._of_tile(batch, tile, detail) for tile in cut]
        return cls.combine(parts, Moves(n_groups, [tile.groups for tile in cut], [], [])) if cut[1:] else parts[0]

    @classmethod
    def _of_tile(cls, batch: Batch, tile: Tile, detail: Detail) -> Self:
        names, runs = batch.schema.numeric, tile.runs
        values = without_optional_gaps(batch.numbers.take(tile.rows), batch.schema)
        layers = None if batch.layers is None else _lines_at(batch.layers, tile.rows)
        for_tests = bool(batch.schema.by)
        with np.errstate(invalid="ignore", over="ignore"):
            if complete := complete_moments(values, runs, layers, detail, for_tests=for_tests):
                return cls(checked(complete, names))
            _refuse(np.isinf(values).any(axis=0), names, "infinite_value")
            is_gap = np.isnan(values)
            gapped, is_blank = is_gap.any(axis=1), np.asarray(is_gap.all(axis=1, keepdims=True))
            incomplete = available_moments(*_chosen(gapped, values, runs, layers), detail, for_tests=for_tests)
            complete = complete_moments(*_chosen(~gapped, values, runs, layers), detail, for_tests=for_tests)
        blank = runs.sums(is_blank, None if layers is None else layers[0])[:, 0]
        return cls(checked(complete, names), checked(incomplete, names), blank)

    @classmethod
    def with_products(cls, batch: Batch) -> Self:
        """Also the products of each pair of variables, which the multivariate methods need."""
        return cls.of(batch, Detail.BY_GROUP)

    @classmethod
    def of_no_variable(cls, sizes: Tally) -> Self:
        nothing = np.zeros((len(sizes.count), 0))
        return cls(Moments(Tally(sizes.layers[..., None]), nothing, nothing, nothing, np.zeros((len(nothing), 0, 0))))

    @cached_property
    def available(self) -> Moments:
        """Each variable over all the rows where it is present."""
        return _added([part.without_products() for part in (self.complete, self.incomplete) if part])

    @cached_property
    def pairwise(self) -> Moments:
        """The same, with each pair of variables over the rows that have both, if their products were kept."""
        return _added([part for part in (self.complete, self.incomplete) if part])

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        complete = combine_moments([part.complete for part in parts], moves.groups, moves.n_groups)
        gapped = [part.incomplete for part in parts if part.incomplete]
        places = [to for part, to in zip(parts, moves.groups, strict=True) if part.incomplete]
        if not gapped:
            return cls(complete)
        blank = np.zeros(moves.n_groups + 1)
        for part, to in zip(parts, moves.groups, strict=True):
            np.add.at(blank, to, 0 if part.blank is None else part.blank)
        return cls(complete, combine_moments(gapped, places, moves.n_groups), blank[:-1])

    def restricted(self, kept: Kept) -> Self:
        if not kept.numeric.size:
            return self.of_no_variable(kept.sizes)
        if kept.numeric.min() >= 0:
            incomplete = self.incomplete and self.incomplete.of_variables(kept.numeric)
            return type(self)(self.complete.of_variables(kept.numeric), incomplete, self.blank)
        # No row is complete any more. Position −1 takes a last column of zeros.
        rows, n_groups, p = (
            self.pairwise.with_empty_variable().of_variables(kept.numeric),
            *kept.sizes.count.shape,
            len(kept.numeric),
        )
        no_rows = np.zeros((len(kept.sizes.layers), 0))
        nothing = complete_moments(np.zeros((0, p)), Runs(np.zeros(n_groups, dtype=int)), no_rows, self.complete.detail)
        return type(self)(checked(nothing, ()), rows, self.blank)

    def record(self) -> Record:
        incomplete = self.incomplete and self.incomplete.record()
        return {"complete": self.complete.record(), "incomplete": incomplete, "blank": self.blank}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        incomplete = Moments.from_record(record["incomplete"]) if record.get("incomplete") else None
        return cls(Moments.from_record(record["complete"]), incomplete, record.get("blank"))

    @property
    def n_cells(self) -> int:
        return (self.complete.origin if self.complete.products is None else self.complete.products).size


def _added(parts: Sequence[Moments]) -> Moments:
    same = np.arange(len(parts[0].origin))
    return parts[0] if len(parts) == 1 else combine_moments(parts, [same] * len(parts), len(same))


def without_optional_gaps(values: Array, schema: Schema) -> Array:
    """Gaps in optional variables cost no row: they become 0 here, and `Supplements` has their true figures."""
    values = np.require(values, requirements="W") if schema.optional else values
    for name in schema.optional:
        column = values[:, schema.numeric.index(name)]
        column[np.isnan(column)] = 0
    return values


def checked(moments: Moments | None, names: Sequence[str]) -> Moments:
    if moments is None:
        raise DataError("too_large_to_add")
    fits = (np.abs(moments.origin) < _LARGEST_VALUE) & (moments.squares < _LARGEST_VALUE**2)
    _refuse(~fits.all(axis=0), names, "too_large_to_square")
    return moments


def _refuse(is_faulty: Any, names: Sequence[str], code: str) -> None:
    if is_faulty.any():
        raise DataError(code, name=names[is_faulty.argmax()])


def _chosen(rows: Any, values: Array, runs: Runs, layers: Array | None) -> tuple[Array, Runs, Array | None]:
    positions = np.flatnonzero(rows)
    taken = values.take(positions, axis=0) if values.flags.c_contiguous else values.T.take(positions, axis=1).T
    return taken, runs.among(rows), None if layers is None else layers.take(positions, axis=1)


def _lines_at(layers: Array, rows: Array | slice) -> Array:
    return layers[:, rows] if isinstance(rows, slice) else layers.take(rows, axis=1)
