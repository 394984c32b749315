"""From rows that are sorted by group to their moments."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.blocks import widest_block
from partita.numerics.decomposition import ratio
from partita.numerics.runs import Runs
from partita.summary.moments import Detail, Moments, about_means, affordable, keeps_pairs, products_in
from partita.summary.powers import Pairs
from partita.summary.tally import Tally

# An origin within 4 standard deviations of the mean costs at most one digit, and one within its rounding costs none.
_FARTHEST_ORIGIN, _ROUNDING = 4, 1e-13


class SortedRows(NamedTuple):
    values: Array
    """They may be overwritten, unless they are read-only."""
    runs: Runs
    layers: Array | None
    groups: Array
    """The group of each run."""

    def split(self, n_groups: int) -> tuple["SortedRows", "SortedRows"]:
        """The first so many groups, and the others, which are numbered from 0 again."""
        run = int(self.groups.searchsorted(n_groups))
        row = self.runs.edges[run]

        def part(rows: slice, runs: slice) -> SortedRows:
            layers = None if self.layers is None else self.layers[:, rows]
            return SortedRows(self.values[rows], Runs(self.runs.sizes[runs]), layers, self.groups[runs] % n_groups)

        return part(slice(row), slice(run)), part(slice(row, None), slice(run, None))


def complete_moments(
    values: Array, runs: Runs, layers: Array | None, detail: Detail, *, for_tests: bool = True
) -> Moments | None:
    """The corrected two-pass algorithm. None if a value is not finite."""
    rows = SortedRows(values, runs, layers, np.arange(len(runs.sizes)))
    return _gathered([rows], np.full((len(runs.sizes), values.shape[1]), np.nan), detail, for_tests)


def moments_of_tiles(
    tiles: Callable[[], Iterable[SortedRows]], shape: tuple[int, int], detail: Detail, *, for_tests: bool
) -> Moments | None:
    """The same, with each group's mean in its first tile as the origin. If that proves far off, they are read again."""
    if (moments := _gathered(tiles(), np.full(shape, np.nan), detail, for_tests)) is None:
        return None
    sds = np.sqrt(ratio(moments.squares, moments.tally.weight, 0.0))
    if (np.abs(moments.offset) > _FARTHEST_ORIGIN * sds + _ROUNDING * np.abs(moments.origin)).any():
        return _gathered(tiles(), moments.means, detail, for_tests)
    # The origin is saved, and must tell of no rows but the whole group's.
    means = moments.means
    return replace(moments, origin=means, offset=(moments.origin - means) + moments.offset)


def _gathered(tiles: Iterable[SortedRows], origin: Array, detail: Detail, for_tests: bool) -> Moments | None:
    """`origin` is NaN for the groups that are to take theirs from the first tile that has them."""
    totals: dict[str, Array] = {}
    lacks_origin, (n_groups, width) = np.asarray(np.isnan(origin).any(axis=1)), origin.shape
    origin[lacks_origin] = 0
    for values, runs, layers, groups in tiles:
        tally = Tally(runs.sizes[None].astype(float) if layers is None else runs.sums(layers.T).T)
        weights = None if layers is None else Tally(layers).weight
        if (is_new := lacks_origin[groups] & (tally.weight > 0)).any():
            origin[groups[is_new]] = runs.sums(values, weights)[is_new] / tally.weight[is_new, None]
            lacks_origin[groups[is_new]] = False
        deviations = runs.subtract(values, origin[groups])
        if not np.isfinite(first := runs.sums(deviations, weights)).all():
            return None
        detail = affordable(detail, n_groups, width, tally.is_weighted)
        sums = {"layers": tally.layers.T, "first": first}
        if for_tests:
            sums["higher"] = _higher(deviations, runs, layers).swapaxes(0, 1)
        if for_tests and layers is not None and tally.is_weighted and keeps_pairs(detail, origin):
            sums["sandwich"] = runs.products(deviations, layers[2])
        if detail:
            sums["products"] = products_in(detail, deviations, runs, weights)
        if detail is not Detail.BY_GROUP:
            sums["squares"] = runs.sums(np.square(deviations, out=deviations), weights)
        for name, own in sums.items():
            is_pooled = name == "products" and detail is Detail.POOLED
            _add(totals, name, own, None if is_pooled else groups, n_groups)
    return _finished(origin, **totals)


def _add(totals: dict[str, Array], name: str, own: Array, groups: Array | None, n_groups: int) -> None:
    if groups is not None and len(groups) < n_groups:
        if name not in totals:
            totals[name] = np.zeros((n_groups, *own.shape[1:]))
        totals[name][groups] += own
    elif name in totals:
        totals[name] += own
    else:
        totals[name] = own


def _finished(
    origin: Array,
    layers: Array,
    first: Array,
    higher: Array | None = None,
    sandwich: Array | None = None,
    products: Array | None = None,
    squares: Array | None = None,
) -> Moments:
    """From sums about the origins, each of which has a line for each group."""
    tally = Tally(layers.T[..., None])
    offset = ratio(first, tally.weight, 0.0)
    if squares is None:
        assert products is not None
        squares, step = products.diagonal(axis1=1, axis2=2).copy(), widest_block(origin.shape[1] ** 2)
        for some in (slice(start, start + step) for start in range(0, len(products), step)):
            products[some] -= (tally.weight[some] * offset[some])[:, :, None] * offset[some, None, :]
    elif products is not None:
        products -= (tally.weight * offset).T @ offset
    pairs = None
    if higher is not None and sandwich is not None:
        pairs = Pairs(tally.power(2)[..., None], higher[:, 0, :, None], sandwich)
    higher = None if higher is None else higher.swapaxes(0, 1)
    return about_means(Moments(tally, origin, offset, squares, products, higher, None, pairs))


def available_moments(values: Array, runs: Runs, layers: Array | None, detail: Detail, *, for_tests: bool) -> Moments:
    """Each variable's moments on the rows where it is present."""
    return about_means(_available_sums(values, runs, layers, detail, for_tests))


def _available_sums(values: Array, runs: Runs, layers: Array | None, detail: Detail, for_tests: bool) -> Moments:
    # The deviations and their presence side by side, whose products hold all the sums over pairs.
    width, weights = values.shape[1], None if layers is None else Tally(layers).weight
    both = np.empty((2 * width, len(values)))
    both[:width] = values.T
    gaps, cells = np.flatnonzero(np.isnan(both[:width])), both.reshape(-1)
    both[width:], cells[gaps], cells[values.size + gaps] = 1, 0, 0
    values, present = both[:width].T, both[width:].T

    tally = Tally(np.array([runs.sums(present, layer) for layer in ([None] if layers is None else layers)]))
    origin = ratio(runs.sums(values, weights), tally.weight, 0.0)
    runs.subtract(values, origin)
    cells[gaps] = 0
    offset = ratio(runs.sums(values, weights), tally.weight, 0.0)
    moments = Moments(tally, origin, offset, runs.sums(np.square(values), weights))
    if for_tests:
        moments = replace(moments, higher=_higher(values, runs, layers))
    if keeps_pairs(detail, origin):
        is_needed = for_tests and tally.is_weighted
        sandwich = Pairs.of(runs.products(both.T, layers[2])) if layers is not None and is_needed else None
        moments = replace(moments, gapped=Pairs.of(runs.products(both.T, weights)), sandwich=sandwich)
    return moments


def _higher(deviations: Array, runs: Runs, layers: Array | None) -> Array:
    if layers is None or len(layers) == 1:
        return runs.cubes(deviations, None if layers is None else layers[0])[None]
    power = np.square(deviations)
    lower = [runs.sums(values, layer) for layer in layers[2:] for values in (deviations, power)]
    return np.array([*lower, runs.sums(np.multiply(power, deviations, out=power), layers[3])])
