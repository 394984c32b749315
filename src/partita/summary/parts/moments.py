"""Each group's means and scatter of the numeric variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs
from partita.numerics.tiles import tiles
from partita.rows.batch import Batch
from partita.rows.sparse import SparseNumbers
from partita.store.archive import Record
from partita.summary.gathering import SortedRows, available_moments, complete_moments, moments_of_tiles
from partita.summary.moments import Detail, Moments, affordable, combine_moments
from partita.summary.parts.part import Kept, Moves, Part
from partita.summary.sparse_sums import SparseSums
from partita.summary.tally import Tally, packed, tally_by
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Schema

# Squares of larger values, summed over many rows, would overflow.
_LARGEST_VALUE = 1e145
_FIRST_ROWS = 64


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
        if isinstance(batch.numbers, SparseNumbers) and detail is Detail.SQUARES:
            sums, names = batch.shared(SparseSums.of), batch.schema.numeric
            return cls(checked(sums.complete, names), sums.incomplete and checked(sums.incomplete, names), sums.blank)
        detail = affordable(detail, n_groups, width, "weights" in batch.roles)
        with np.errstate(invalid="ignore", over="ignore"):
            if not _shows_gaps(batch) and (complete := _complete(batch, detail)):
                return cls(checked(complete, batch.schema.numeric))
            return cls._with_gaps(batch, detail)

    @classmethod
    def _with_gaps(cls, batch: Batch, detail: Detail) -> Self:
        names, n_groups, n_gaps = batch.schema.numeric, len(batch.groups.labels), batch.shared(count_gaps)
        # The incomplete rows are sorted behind the others, as groups of their own, so that all are read once.
        codes = packed([n_gaps > 0, batch.groups.codes], [2, n_groups])
        parts: list[Moments] = []
        places: list[Array] = []

        def complete_tiles() -> Iterator[SortedRows]:
            del parts[:], places[:]
            for tile in _sorted_tiles(batch, codes, 2 * n_groups):
                whole, gapped = tile.split(n_groups)
                if len(gapped.values):
                    parts.append(available_moments(*gapped[:3], detail, for_tests=bool(batch.schema.by)))
                    places.append(gapped.groups)
                yield whole

        complete = moments_of_tiles(complete_tiles, (n_groups, len(names)), detail, for_tests=bool(batch.schema.by))
        if complete is None or not all(np.isfinite(part.origin).all() for part in parts):
            is_infinite = np.array([np.isinf(batch.numbers.column(j)).any() for j in range(len(names))])
            _refuse(is_infinite, names, "infinite_value")
        if not parts:
            return cls(checked(complete, names))
        return cls(
            checked(complete, names),
            checked(combine_moments([checked(part, names) for part in parts], places, n_groups), names),
            _tally_of(batch, n_gaps == len(names))[0],
        )

    def sizes(self, batch: Batch) -> Tally:
        """Of the batch that these moments come from. They have already counted its complete rows."""
        complete = self.complete.tally.layers[..., 0]
        return Tally(complete + _tally_of(batch, batch.shared(count_gaps) > 0) if self.incomplete else complete)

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


def _shows_gaps(batch: Batch) -> bool:
    """In its first rows. Most data with gaps does, and is spared a vain try without them."""
    if len(batch) < _FIRST_ROWS**2:
        return False
    return bool(np.isnan(without_optional_gaps(batch.numbers.take(slice(_FIRST_ROWS)), batch.schema)).any())


def count_gaps(batch: Batch) -> Array:
    return batch.numbers.count_gaps(besides=[batch.schema.numeric.index(name) for name in batch.schema.optional])


def _tally_of(batch: Batch, is_among: Array) -> Array:
    rows = np.flatnonzero(is_among)
    return tally_by(batch.groups.codes[rows], len(batch.groups.labels), batch.layers_at(rows))


def _complete(batch: Batch, detail: Detail) -> Moments | None:
    n_groups, schema = len(batch.groups.labels), batch.schema
    sorted_tiles = partial(_sorted_tiles, batch, batch.groups.codes, n_groups)
    return moments_of_tiles(sorted_tiles, (n_groups, len(schema.numeric)), detail, for_tests=bool(schema.by))


def _sorted_tiles(batch: Batch, codes: Array, n_groups: int) -> Iterator[SortedRows]:
    numbers, schema = batch.numbers, batch.schema
    for rows, runs, groups in tiles(codes, n_groups, len(schema.numeric), is_row_major=numbers.is_row_major):
        yield SortedRows(without_optional_gaps(numbers.take(rows), schema), runs, batch.layers_at(rows), groups)
