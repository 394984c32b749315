"""Each group's quartiles on some variables, with a sample of its values, as a plot of boxes draws them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from partita.methods.tabulation.quartiles import Quartiles
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.rows.batch import Batch, Coded
from partita.rows.reader import Grouping, Reader
from partita.summary.parts.part import Moves
from partita.summary.parts.quantiles import Quantiles
from partita.summary.summary import Summary, as_one_group, combined

T = TypeVar("T")

_VALUES_IN_PANEL, _FEWEST_VALUES = 600, 30
_CELLS_IN_BOX = 128
_FIGURES = ("value", "count", "mass", "offset")


@dataclass(frozen=True)
class Distributions:
    quartiles: Array
    """Groups × variables × 3, of all the rows. NaN where they are not known."""
    are_exact: bool
    means: Array
    counts: Array
    values: list[list[Array]] | None
    """For each variable and group, its values or a sample of them. None if the rows are not at hand."""

    @classmethod
    def of(
        cls, summary: Summary, reader: Reader, variables: Sequence[str], groups: Array, known: Quartiles | None = None
    ) -> Self:
        """`groups` are positions in the summary, and `known` its quartiles if they have been found already."""
        own = _narrowed(summary, variables, groups)
        found, lines, columns = known, groups, np.array([summary.schema.numeric.index(name) for name in variables])
        if found is None:
            binned = own if Quantiles.name in own.parts else _with_bins(own, reader)
            found = Quartiles.of(as_one_group(binned), [binned], reader)
            lines, columns = np.arange(len(groups)), np.arange(len(variables))
        quartiles, errors = (x[np.ix_(lines + 1, columns)] for x in (found.values[..., :3], found.errors))
        moments = own.moments.available
        counts = np.broadcast_to(moments.tally.count, errors.shape)
        means = np.where(counts > 0, moments.means, np.nan)
        values = _sampled(own, reader, quartiles)
        if values is None and known is None and Quantiles.name not in own.parts:
            # Any bins were made from other rows than the fitted ones.
            quartiles = np.full(quartiles.shape, np.nan)
        return cls(quartiles, not errors[counts > 0].any(), means, counts, values)


def _narrowed(summary: Summary, variables: Sequence[str], groups: Array) -> Summary:
    summary = summary.restricted(replace(summary.schema, numeric=tuple(variables), categorical=()))
    places = np.full(len(summary.groups), -1)
    places[groups] = np.arange(len(groups))
    return combined([summary], (tuple(summary.groups[k] for k in groups), [places]), [])


def _fold(
    summary: Summary, reader: Reader, work: Callable[[Batch, list[Array]], T], merge: Callable[[Iterable[T]], T]
) -> T | None:
    schema = replace(
        summary.schema.without_variables(), numeric=summary.schema.numeric, strata=None, unit=None, fpc=None
    )
    return reader.fold_groups(schema, [Grouping(schema.by, summary.groups)], work, merge)


def _with_bins(summary: Summary, reader: Reader) -> Summary:
    """A pass for the bins is much quicker than a search for quartiles without them."""
    n_groups = len(summary.groups)
    if (bins := _fold(summary, reader, partial(_bins, n_groups), partial(_merged_bins, n_groups))) is None:
        return summary
    bins = Quantiles.combine([bins], Moves(n_groups, [np.arange(-1, n_groups)], [], []))
    return replace(summary, parts={**summary.parts, Quantiles.name: bins})


def _bins(n_groups: int, batch: Batch, places: list[Array]) -> Quantiles:
    """A spare first group takes the rows of those that are not drawn."""
    return Quantiles.of(replace(batch, groups=Coded(places[0] + 1, range(n_groups + 1))))


def _merged_bins(n_groups: int, parts: Iterable[Quantiles]) -> Quantiles:
    moves = Moves(n_groups + 1, [np.arange(n_groups + 1)] * 2, [], [])
    return reduce(lambda a, b: Quantiles.combine([a, b], moves), parts)


def _sampled(summary: Summary, reader: Reader, quartiles: Array) -> list[list[Array]] | None:
    """The rows are tallied in cells too narrow to see, and drawn from the tally. So their order cannot matter."""
    moments, shape = summary.moments.available, quartiles.shape[:2]
    counts, weights = (np.broadcast_to(x, shape) for x in (moments.tally.count, moments.tally.weight))
    sds = np.sqrt(ratio(moments.squares, weights, 0.0))
    quota = _VALUES_IN_PANEL if summary.n <= _VALUES_IN_PANEL else max(_VALUES_IN_PANEL // shape[0], _FEWEST_VALUES)
    widths = np.where(quartiles[..., 2] > quartiles[..., 0], quartiles[..., 2] - quartiles[..., 0], sds)
    work = partial(_cells, np.nan_to_num(quartiles[..., 1]), widths * (counts > quota), moments.means)
    cells = _fold(summary, reader, work, _merged)
    if cells is None:
        return None
    values = [[np.zeros(0)] * shape[0] for _ in range(shape[1])]
    seen, offsets = np.zeros(shape), np.zeros(shape)
    for _, own in cells.sort_index().groupby(level=["variable", "group"]):
        j, k, _ = own.index[0]
        seen[k, j], offsets[k, j], values[j][k] = own["count"].sum(), own["offset"].sum(), _drawn(own, quota)
    slack = weights * (1e-6 * sds + 1e-14 * np.abs(np.nan_to_num(moments.means)))
    # Other rows must not be drawn as the fitted ones.
    return values if (seen == counts).all() and (np.abs(offsets) <= slack).all() else None


def _cells(medians: Array, widths: Array, means: Array, batch: Batch, places: list[Array]) -> pd.DataFrame:
    """Cells widen away from the median, so that they are few. With a width of 0, each value has its own."""
    tallies, mass = {}, batch.frequency * batch.weights
    for j in range(medians.shape[1]):
        column = batch.numbers.column(j)
        rows = np.flatnonzero((places[0] >= 0) & ~np.isnan(column))
        values, groups = column[rows], places[0][rows]
        width = widths[groups, j]
        steps = np.rint(_CELLS_IN_BOX * np.arcsinh(ratio(values - medians[groups, j], width, 0.0))) + 0.0
        figures = values, batch.frequency[rows], mass[rows], mass[rows] * (values - means[groups, j])
        keys = {"group": groups, "cell": np.where(width > 0, steps, values)}
        frame = pd.DataFrame(keys | dict(zip(_FIGURES, figures, strict=True)), copy=False)
        tallies[j] = _added(frame.groupby(list(keys), sort=False))
    return pd.concat(tallies, names=["variable", "group", "cell"])


def _added(cells: Any) -> pd.DataFrame:
    """A cell is drawn at its least value."""
    sums: pd.DataFrame = cells.sum()
    sums["value"] = cells["value"].min().to_numpy()
    return sums


def _merged(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return reduce(lambda a, b: _added(pd.concat([a, b]).groupby(level=[0, 1, 2], sort=False)), parts)


def _drawn(cells: pd.DataFrame, quota: int) -> Array:
    """All the values of a small group. Of a large one, a value from each of `quota` equal slices of its weight."""
    values = cells["value"].to_numpy()
    if cells["count"].sum() <= quota:
        return values.repeat(cells["count"].to_numpy(dtype=int))
    reached = cells["mass"].cumsum().to_numpy()
    targets = (np.arange(quota) + np.random.default_rng(0).random(quota)) / quota
    return np.asarray(values[reached.searchsorted(targets * reached[-1])])
