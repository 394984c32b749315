"""Each group's moments from the stored entries of sparse rows. The zeros are counted, and never visited."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.runs import Runs
from partita.numerics.threads import in_parallel
from partita.rows.batch import Batch
from partita.rows.sparse import SparseNumbers
from partita.summary.moments import Moments, about_means
from partita.summary.tally import Tally, tally_by
from partita.vocabulary.errors import DataError

_ENTRIES_IN_A_TILE = 2**18
# Raw powers serve where centring would leave at least this share of a sum of squares.
_LEAST_LEFT = 1 / 16


class SparseSums(NamedTuple):
    complete: Moments
    incomplete: Moments | None
    blank: Array | None
    zeros: Array
    """Groups × variables: the weight of the zeros."""
    has_negative: Array
    """For each variable."""

    @classmethod
    def of(cls, batch: Batch) -> "SparseSums":
        n_gaps = batch.numbers.count_gaps()
        complete, zeros, has_negative = _moments(batch, np.flatnonzero(n_gaps == 0), has_gaps=False)
        if not n_gaps.any():
            return cls(complete, None, None, zeros, has_negative)
        incomplete, more_zeros, more_negative = _moments(batch, np.flatnonzero(n_gaps), has_gaps=True)
        blank = np.bincount(batch.groups.codes, batch.frequency * (n_gaps == zeros.shape[1]), len(zeros))
        return cls(complete, incomplete, blank, zeros + more_zeros, has_negative | more_negative)


class _Sums(NamedTuple):
    powers: Array
    """4 × layers × groups × variables: the sums of dʲ over the values that are neither zero nor missing."""
    gaps: Array | None
    """Layers × groups × variables."""
    negative: Array
    """The variables with a value under zero."""


class _Rows(NamedTuple):
    """Some rows of a matrix, sorted by group."""

    positions: Array
    groups: Array
    layers: Array


def _moments(batch: Batch, chosen: Array, *, has_gaps: bool) -> tuple[Moments, Array, Array]:
    """Of the chosen rows, with the weight of their zeros and the variables that have a negative value."""
    matrix, n_groups = cast(SparseNumbers, batch.numbers).values, len(batch.groups.labels)
    chosen = chosen[Runs.sorting(batch.groups.codes[chosen], n_groups)[1]]
    layers = np.ones((1, len(chosen))) if batch.layers is None else batch.layers[:, chosen]
    rows = _Rows(batch.kept[chosen], batch.groups.codes[chosen].astype(np.intp), layers)
    with np.errstate(over="ignore", invalid="ignore"):
        powers, gaps, negative = _summed(matrix, rows, n_groups, has_gaps=has_gaps)
        _refuse_infinite(batch, rows, powers[1, 0])
        present = tally_by(rows.groups, n_groups, layers)[..., None]
        tally = Tally(present if gaps is None else _less(present, gaps))
        zeros, w = _less(tally.layers, powers[0]), int(tally.is_weighted)
        means = ratio(powers[1, w], tally.weight, 0.0)
        origin = np.zeros(means.shape)
        left = powers[2, w:] - means * (2 * powers[1, w:] - means * tally.layers[w:])
        # A column that is nearly full and far from 0 is summed again, about its means.
        if (far := np.flatnonzero((left < _LEAST_LEFT * powers[2, w:]).any(axis=(0, 1)))).size:
            origin[:, far] = own = means[:, far]
            of_zeros = np.array([zeros[..., far] * (-own) ** j for j in range(4)])
            powers[..., far] = _summed(matrix, rows, n_groups, far, own).powers + of_zeros
        offset, higher = ratio(powers[1, w], tally.weight, 0.0), None
        if batch.schema.by:
            higher = np.array([*powers[1:3, 2], *powers[1:, 3]]) if tally.is_weighted else powers[3]
        moments = about_means(Moments(tally, origin, offset, powers[2, w], higher=higher))
    # The origin is to be the rounded mean.
    moments = replace(moments, origin=means, offset=(origin - means) + offset)
    return moments, zeros[w], negative


def _less(whole: Array, part: Array) -> Array:
    """Of two tallies. Where no row is left, no rounding error of the weights is either."""
    rest = np.maximum(whole - part, 0)
    return np.asarray(rest if len(rest) == 1 else np.where(rest[0] > 0, rest, 0))


def _refuse_infinite(batch: Batch, rows: _Rows, sums: Array) -> None:
    if not np.isfinite(sums).all():
        cells = cast(SparseNumbers, batch.numbers).values[rows.positions]
        if (columns := cells.indices[np.isinf(cells.data)]).size:
            raise DataError("infinite_value", name=batch.schema.numeric[columns.min()])


def _summed(
    matrix: Any,
    rows: _Rows,
    n_groups: int,
    columns: Array | None = None,
    origin: Array | None = None,
    *,
    has_gaps: bool = False,
) -> _Sums:
    """Of all columns about 0, or of some `columns` about an `origin` for each group."""
    width = matrix.shape[1] if columns is None else len(columns)

    def of_tile(tile: slice) -> tuple[Array, _Sums]:
        cells = matrix[rows.positions[tile]]
        groups, places = np.unique(rows.groups[tile], return_inverse=True)
        cells = cells if columns is None else cells[:, columns]
        own = None if origin is None else origin[groups]
        return groups, _of_tile(cells, places, rows.layers[:, tile], own, has_gaps=has_gaps)

    powers, negative = np.zeros((4, len(rows.layers), n_groups, width)), np.zeros(width, dtype=bool)
    gaps = np.zeros(powers.shape[1:]) if has_gaps else None
    for groups, found in in_parallel(of_tile, _tiles(matrix, rows)):
        at: Any = slice(groups[0], groups[-1] + 1) if groups[-1] - groups[0] < len(groups) else groups
        powers[:, :, at] += found.powers
        negative[found.negative] = True
        if gaps is not None:
            gaps[:, at] += found.gaps
    return _Sums(powers, gaps, negative)


def _tiles(matrix: Any, rows: _Rows) -> Iterator[slice]:
    """Each group in a tile costs a line of sums, besides its entries."""
    width = matrix.shape[1]
    costs = np.diff(matrix.indptr)[rows.positions] + 1 + width * (np.diff(rows.groups, prepend=-1) > 0)
    starts = np.flatnonzero(np.diff(costs.cumsum(dtype=np.int64) // max(_ENTRIES_IN_A_TILE, 4 * width), prepend=-1))
    return (slice(start, stop) for start, stop in pairwise([*starts.tolist(), len(costs)]))


def _of_tile(cells: Any, groups: Array, layers: Array, origin: Array | None, *, has_gaps: bool) -> _Sums:
    """Each group gets columns of its own, so that one sparse product makes a sum for them all."""
    (n_rows, width), n_groups = cells.shape, int(groups[-1]) + 1
    values, keys = cells.data.astype(float, copy=False), cells.indices
    if n_groups > 1:
        keys = keys + (groups * width).astype(keys.dtype).repeat(np.diff(cells.indptr))
    by_row = sparse.csc_array((values, keys, cells.indptr), shape=(n_groups * width, n_rows))

    def sums(entries: Array) -> Array:
        by_row.data = entries
        return np.asarray(by_row @ layers.T).T.reshape(len(layers), n_groups, width)

    gaps, negative, counted = sums(np.isnan(values).astype(float)) if has_gaps else None, keys[:0], np.ones(len(keys))
    if not values.min(initial=1) > 0:
        negative, counted = cells.indices[values < 0], (np.abs(values) > 0).astype(float)
        values = np.where(np.isnan(values), 0, values)
    with np.errstate(over="ignore", invalid="ignore"):
        if origin is not None:
            values = (values - origin.ravel().take(keys)) * counted
        powers = [sums(counted), sums(values), sums(power := np.square(values, out=counted))]
        powers.append(sums(np.multiply(power, values, out=power)))
    return _Sums(np.array(powers), gaps, negative)
