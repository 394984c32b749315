"""Means and scatter per group, exact whatever the offset of the data.

A mean is kept as origin + offset: the origin is a rounded mean, and the offset is the mean of what is left
once it is subtracted. The two stay apart until differences of means are taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.runs import Runs
from partita.store.archive import Record
from partita.summary.tally import Tally
from partita.vocabulary import limits

# Without weights, each group's own scatter is a luxury: past this many cells, only their sum is kept.
AFFORDABLE_SCATTER = 2**24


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
        return {"tally": self.tally.layers, **arrays}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(
            Tally(record["tally"]), record["origin"], record["offset"], record["squares"], record.get("products")
        )

    def of_groups(self, groups: Array) -> Self:
        products = self.products if self.by_group is None else self.by_group[groups]
        tally = Tally(self.tally.layers[:, groups])
        return type(self)(tally, self.origin[groups], self.offset[groups], self.squares[groups], products)

    def of_variables(self, kept: Array) -> Self:
        if np.array_equal(kept, np.arange(self.origin.shape[1])):
            return self
        products = None if self.products is None else self.products[..., kept[:, None], kept]
        tally = self.tally if self.tally.layers.shape[2] == 1 else Tally(self.tally.layers[:, :, kept])
        return type(self)(tally, self.origin[:, kept], self.offset[:, kept], self.squares[:, kept], products)


def affordable(detail: Detail, n_groups: int, n_variables: int, weighted: bool) -> Detail:
    cells = n_groups * n_variables**2
    if detail is not Detail.BY_GROUP or cells <= AFFORDABLE_SCATTER:
        return detail
    if not weighted:
        return Detail.POOLED
    limits.SCATTER_CELLS.check(cells)
    return detail


def _products(values: Array, runs: Runs, detail: Detail) -> Array:
    return runs.products(values) if detail is Detail.BY_GROUP else np.asarray(np.dot(values.T, values))


def complete_moments(values: Array, runs: Runs, layers: Array | None, detail: Detail) -> Moments | None:
    """The corrected two-pass algorithm on sorted rows, which it overwrites. None if a value is not finite."""
    weights = None if layers is None else Tally(layers).weight
    tally = Tally((runs.sizes[None].astype(float) if layers is None else runs.sums(layers.T).T)[..., None])
    origin = ratio(runs.sums(values, weights), tally.weight, 0.0)
    if not np.isfinite(origin).all():
        return None
    runs.subtract(values, origin)
    offset = ratio(runs.sums(values, weights), tally.weight, 0.0)
    if weights is not None:
        values *= np.sqrt(weights)[:, None]
    detail = affordable(detail, len(origin), values.shape[1], tally.is_weighted)
    products = _products(values, runs, detail) if detail else None
    if products is not None and detail is Detail.BY_GROUP:
        squares = products.diagonal(axis1=1, axis2=2).copy()
        products -= (tally.weight * offset)[:, :, None] * offset[:, None, :]
    else:
        squares = runs.sums(np.square(values, out=values))
        if products is not None:
            products -= (tally.weight * offset).T @ offset
    return Moments(tally, origin, offset, np.maximum(squares - tally.weight * offset**2, 0), products)


def available_moments(values: Array, runs: Runs, layers: Array | None) -> Moments:
    """Each variable's moments on the sorted rows where it is present."""
    present = ~np.isnan(values)
    tallies = present[None] if layers is None else layers[:, :, None] * present
    return _pool(Tally(tallies), np.where(present, values, 0.0), 0.0, runs)[0]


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
    (width,) = np.broadcast_shapes(*(part.tally.layers.shape[2:] for part in parts))
    layers = [np.broadcast_to(part.tally.layers, (*part.tally.layers.shape[:2], width)) for part in parts]
    tally = Tally(np.concatenate(layers, axis=1)[:, order])
    origin, offset, squares = (
        np.concatenate(arrays)[order] for arrays in zip(*((p.origin, p.offset, p.squares) for p in parts), strict=True)
    )
    pooled, deviations = _pool(tally, origin, offset, runs)
    pooled = replace(pooled, squares=pooled.squares + runs.sums(squares))
    detail = affordable(min(part.detail for part in parts), n_groups, origin.shape[1], tally.is_weighted)
    if not detail:
        return pooled
    products = _products(deviations * np.sqrt(tally.weight), runs, detail)
    for part, place in zip(parts, places, strict=True):
        if part.by_group is None or detail is Detail.POOLED:
            products += part.within if part.by_group is None else part.by_group[place >= 0].sum(axis=0)
        elif np.array_equal(place, np.arange(n_groups)):
            products += part.by_group
        else:
            for group, target in enumerate(place.tolist()):
                if target >= 0:
                    products[target] += part.by_group[group]
    return replace(pooled, products=products)
