"""Means and scatter per group, exact whatever the offset of the data.

A mean is kept as origin + offset: the origin is a rounded mean, and the offset is the mean of what is left
once it is subtracted. The two stay apart until differences of means are taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from typing import Any, Self, cast

import numpy as np

from partita.numerics import Array
from partita.numerics.blocks import in_blocks
from partita.numerics.decomposition import ratio
from partita.numerics.runs import Runs, weighted_products
from partita.store.archive import Record
from partita.summary.powers import Pairs, shifted
from partita.summary.tally import Tally
from partita.vocabulary import limits

# Without weights, each group's own scatter is a luxury: past this many cells, only their sum is kept.
AFFORDABLE_SCATTER = 2**24
_PAIRS = ("gapped", "sandwich")


class Detail(IntEnum):
    SQUARES = 0
    POOLED = 1
    BY_GROUP = 2


@dataclass(frozen=True)
class Moments:
    tally: Tally
    """Groups × 1, or groups × variables where each variable has its own rows."""
    origin: Array
    offset: Array
    squares: Array
    """Groups × variables: sums of squares about each group's mean."""
    products: Array | None = None
    """Sums of squares and products: groups × variables × variables, or their sum over groups."""
    higher: Array | None = None
    """For the tests that allow for skew and weights: Σd³; with sampling weights, Σw²d, Σw²d², Σw³d, Σw³d² and Σw³d³."""
    gapped: Pairs | None = None
    """In place of `products`, where each variable has its own rows."""
    sandwich: Pairs | None = None
    """With sampling weights, the products under the weights w²."""

    @property
    def means(self) -> Array:
        return np.asarray(self.origin + self.offset)

    @property
    def detail(self) -> Detail:
        return Detail.SQUARES if self.products is None else Detail(self.products.ndim - 1)

    @property
    def by_group(self) -> Array | None:
        return self.products if self.detail is Detail.BY_GROUP else None

    @property
    def within(self) -> Array:
        assert self.products is not None
        return self.products if self.by_group is None else self.products.sum(axis=0)

    @property
    def powers(self) -> tuple[list[Array], list[Array]]:
        """Σw²dʲ for j ≤ 2, and Σw³dʲ for j ≤ 3."""
        assert self.higher is not None
        if self.tally.is_weighted:
            return [self.tally.power(2), *self.higher[:2]], [self.tally.power(3), *self.higher[2:]]
        lower = [self.tally.count, np.zeros_like(self.squares), self.squares]
        return lower, [*lower, self.higher[0]]

    @property
    def pairs(self) -> Pairs | None:
        """The products of each pair of variables, with or without gaps."""
        if self.by_group is None:
            return self.gapped
        return Pairs(self.tally.weight[:, :, None], np.zeros((*self.origin.shape, 1)), self.by_group)

    def without_products(self) -> Self:
        return replace(self, products=None, gapped=None, sandwich=None)

    def centred(self, weight: Array) -> tuple[Array, Array]:
        """The grand mean when groups weigh `weight`, and each group's deviation from it."""
        share = ratio(weight, weight.sum(axis=0), 0.0)
        origin = (share * self.origin).sum(axis=0)
        shifted = (self.origin - origin) + self.offset
        offset = (share * shifted).sum(axis=0)
        return origin + offset, np.where(weight > 0, shifted - offset, 0.0)

    def rounding_noise(self) -> Array:
        """Per variable, the sum of squares that the rounding of its values could explain by itself."""
        return np.asarray((self.tally.weight * (2 * np.finfo(float).eps * self.origin) ** 2).sum(axis=0))

    def is_constant(self) -> Array:
        between = self.tally.weight * self.centred(self.tally.weight)[1] ** 2
        return np.asarray((self.squares + between).sum(axis=0) <= self.rounding_noise())

    def record(self) -> Record:
        arrays = {"origin": self.origin, "offset": self.offset, "squares": self.squares, "products": self.products}
        pairs = {name: (one := getattr(self, name)) and vars(one) for name in _PAIRS}
        return {"tally": self.tally.layers, **arrays, "higher": self.higher, **pairs}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        arrays = record["origin"], record["offset"], record["squares"], record.get("products"), record.get("higher")
        pairs = (Pairs(**record[name]) if record.get(name) else None for name in _PAIRS)
        return cls(Tally.from_record(record["tally"]), *arrays, *pairs)

    def of_groups(self, groups: Array) -> Self:
        return type(self)(
            Tally(self.tally.layers[:, groups]),
            self.origin[groups],
            self.offset[groups],
            self.squares[groups],
            products=self.products if self.by_group is None else self.by_group[groups],
            higher=None if self.higher is None else self.higher[:, groups],
            gapped=self.gapped and self.gapped.of_groups(groups),
            sandwich=self.sandwich and self.sandwich.of_groups(groups),
        )

    def of_variables(self, kept: Array) -> Self:
        if np.array_equal(kept, np.arange(self.origin.shape[1])):
            return self
        return type(self)(
            self.tally if self.tally.layers.shape[2] == 1 else Tally(self.tally.layers[:, :, kept]),
            self.origin.take(kept, axis=1),
            self.offset.take(kept, axis=1),
            self.squares.take(kept, axis=1),
            products=None if self.products is None else self.products[..., kept[:, None], kept],
            higher=None if self.higher is None else self.higher.take(kept, axis=-1),
            gapped=self.gapped and self.gapped.of_variables(kept),
            sandwich=self.sandwich and self.sandwich.of_variables(kept),
        )

    def with_empty_variable(self) -> Self:
        """With a last variable that no row has."""

        def padded(array: Array, n_axes: int) -> Array:
            whole = np.broadcast_to(array, (*array.shape[:-n_axes], *self.origin.shape[1:] * n_axes))
            return np.pad(whole, [(0, 0)] * (array.ndim - n_axes) + [(0, 1)] * n_axes)

        gapped, sandwich = (x and Pairs(*(padded(a, 2) for a in vars(x).values())) for x in (self.pairs, self.sandwich))
        layers, origin, offset, squares = (
            padded(x, 1) for x in (self.tally.layers, self.origin, self.offset, self.squares)
        )
        higher = None if self.higher is None else padded(self.higher, 1)
        return type(self)(Tally(layers), origin, offset, squares, None, higher, gapped, sandwich)


def affordable(detail: Detail, n_groups: int, n_variables: int, weighted: bool) -> Detail:
    cells = n_groups * n_variables**2
    if detail is not Detail.BY_GROUP or cells <= AFFORDABLE_SCATTER:
        return detail
    if not weighted:
        return Detail.POOLED
    limits.SCATTER_CELLS.check(cells)
    return detail


def keeps_pairs(detail: Detail, means: Array) -> bool:
    return detail is Detail.BY_GROUP and means.size * means.shape[1] <= AFFORDABLE_SCATTER


def products_in(detail: Detail, values: Array, runs: Runs, weights: Array | None = None) -> Array:
    """XᵀWX of each run, or of all together."""
    return runs.products(values, weights) if detail is Detail.BY_GROUP else weighted_products(values, weights)


def about_means(sums: Moments) -> Moments:
    """From sums about the origins. `products` are already corrected."""
    offset, weight = sums.offset, sums.tally.weight
    gapped, sandwich = (pairs and pairs.shifted(-offset) for pairs in (sums.gapped, sums.sandwich))
    moments = replace(sums, squares=np.maximum(sums.squares - weight * offset**2, 0), gapped=gapped, sandwich=sandwich)
    if sums.higher is None:
        return moments
    if sums.tally.is_weighted:
        higher = _shifted_higher(sums, -offset)
    else:
        higher = sums.higher - offset * (3 * sums.squares - 2 * weight * offset**2)
    return replace(moments, higher=higher)


def _shifted_higher(moments: Moments, delta: Array) -> Array:
    second, third = moments.powers
    if moments.tally.is_weighted:
        return np.array([*shifted(second, delta)[1:], *shifted(third, delta)[1:]])
    return shifted(third, delta)[3][None]


def _pool(tally: Tally, origin: Array, offset: Any, runs: Runs) -> tuple[Moments, Array]:
    """Moments of weighted points at origin + offset, and the points' deviations, which overwrite `origin`."""
    total = Tally(np.array([runs.sums(layer) for layer in tally.layers]))
    new_origin = ratio(runs.sums(tally.weight * origin), total.weight, 0.0)
    deviations = runs.subtract(origin, new_origin)
    deviations += offset
    new_offset = ratio(runs.sums(tally.weight * deviations), total.weight, 0.0)
    runs.subtract(deviations, new_offset)
    return Moments(total, new_origin, new_offset, runs.sums(tally.weight * deviations**2)), deviations


def combine_moments(parts: Sequence[Moments], places: Sequence[Array], n_groups: int) -> Moments:
    """Chan's update, for any number of parts, given where each one's groups go. Groups sent to −1 are dropped."""
    runs, order = Runs.sorting(np.concatenate(places), n_groups)
    if len(parts) == 1 and len(places[0]) == n_groups and (runs.sizes == 1).all():
        return parts[0].of_groups(order)
    if any(part.detail or part.gapped or part.sandwich for part in parts):
        return _combined(parts, places, runs, order, n_groups)
    variables = np.arange(parts[0].origin.shape[1])

    def of_block(block: slice) -> Record:
        return _combined(
            [part.of_variables(variables[block]) for part in parts], places, runs, order, n_groups
        ).record()

    return Moments.from_record(in_blocks(of_block, len(order), len(variables)))


def _combined(parts: Sequence[Moments], places: Sequence[Array], runs: Runs, order: Array, n_groups: int) -> Moments:
    (width,) = np.broadcast_shapes(*(part.tally.layers.shape[2:] for part in parts))
    layers = [np.broadcast_to(part.tally.layers, (*part.tally.layers.shape[:2], width)) for part in parts]
    tally = Tally(np.concatenate(layers, axis=1)[:, order])
    origin, offset, squares = (
        np.concatenate(arrays)[order] for arrays in zip(*((p.origin, p.offset, p.squares) for p in parts), strict=True)
    )
    pooled, deviations = _pool(tally, origin, offset, runs)
    pooled = replace(pooled, squares=pooled.squares + runs.sums(squares))
    if all(part.higher is not None for part in parts):
        higher = np.concatenate([cast(Array, part.higher) for part in parts], axis=1)[:, order]
        moved = _shifted_higher(Moments(tally, origin, offset, squares, higher=higher), deviations)
        with np.errstate(over="ignore", invalid="ignore"):
            pooled = replace(pooled, higher=np.array([runs.sums(layer) for layer in moved]))

    def added(each: list[Pairs | None]) -> Pairs | None:
        known = [pairs for pairs in each if pairs]
        if len(known) < len(each) or not keeps_pairs(Detail.BY_GROUP, pooled.origin):
            return None
        shifts = np.zeros((sum(map(len, places)), deviations.shape[1]))
        shifts[order] = deviations
        own_shifts = np.split(shifts, np.cumsum([len(place) for place in places[:-1]]))
        # One part at a time, since each can be large.
        moved = (own.moved(shift, to, n_groups) for own, shift, to in zip(known, own_shifts, places, strict=True))
        return reduce(Pairs.__add__, moved)

    gapped = added([part.pairs for part in parts]) if any(part.gapped for part in parts) else None
    pooled = replace(pooled, gapped=gapped, sandwich=added([part.sandwich for part in parts]))
    detail = affordable(min(part.detail for part in parts), n_groups, origin.shape[1], tally.is_weighted)
    if not detail:
        return pooled
    products = products_in(detail, deviations * np.sqrt(tally.weight), runs)
    for part, place in zip(parts, places, strict=True):
        if part.by_group is None or detail is Detail.POOLED:
            products += part.within if part.by_group is None else part.by_group[place >= 0].sum(axis=0)
        elif place.size and place[0] >= 0 and (np.diff(place) == 1).all():
            products[place[0] : place[-1] + 1] += part.by_group
        else:
            for target, own in zip(place.tolist(), part.by_group, strict=True):
                if target >= 0:
                    products[target] += own
    return replace(pooled, products=products)
