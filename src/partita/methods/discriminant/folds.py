"""Dealing the fitted rows to folds, and what is left of the fit without one of them."""

from dataclasses import replace

import numpy as np

from partita.inference.scatter import Scatter
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.runs import Runs
from partita.rows.reader import GroupedRows

# Each fold costs as much as the fit's own algebra, which grows with the cube of the variables.
_FOLDS, _FOLDS_IF_WIDE, _WIDE = 10, 3, 2000
# Of a sum of squares, the share that a subtraction may leave by rounding alone.
_LEFT_BY_ROUNDING = 1e-8


def folds(rows: GroupedRows) -> Array:
    """Units stay whole. Each group is dealt evenly: a fold short of one group would push its rows away from it."""
    # Sorted first, so that the order in which the rows came does not matter.
    if rows.units is None:
        items = np.argsort(np.lexsort([rows.frequency, rows.weights, *rows.values.T, rows.groups]))
    else:
        items = np.unique(rows.units, return_inverse=True)[1]
    # A unit that spans groups is dealt with the last of them.
    groups = np.zeros(items.max() + 1, dtype=np.intp)
    np.maximum.at(groups, items, rows.groups)
    order = np.random.default_rng(0).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    return np.argsort(order)[items] % (_FOLDS if rows.values.shape[1] <= _WIDE else _FOLDS_IF_WIDE)


def without(scatter: Scatter, rows: GroupedRows, weight_scale: float, *, by_group: bool = False) -> Scatter:
    """The scatter of the other rows, whose sizes add up to their number. Its centre is measured from the old one."""
    runs, order = Runs.sorting(rows.groups, len(scatter.sizes))
    gaps = (rows.values - scatter.deviations[rows.groups])[order]
    mass = (rows.frequency * rows.weights * weight_scale)[order]
    sizes = scatter.sizes - runs.sums(mass[:, None])[:, 0]
    sizes *= sizes > _LEFT_BY_ROUNDING * scatter.sizes
    shifts = ratio(-runs.sums(gaps, mass), sizes[:, None], 0.0)
    lost = np.vstack([gaps * np.sqrt(mass)[:, None], shifts * np.sqrt(sizes)[:, None]])
    n, means, own = scatter.n - rows.frequency.sum(), scatter.deviations + shifts, None
    scale, centre = ratio(n, sizes.sum(), 0.0), ratio(sizes @ means, sizes.sum(), 0.0)
    if by_group:
        assert scatter.by_group is not None
        owners = np.concatenate([rows.groups[order], np.arange(len(sizes))])
        own = (scatter.by_group - [lost[owners == k].T @ lost[owners == k] for k in range(len(sizes))]) * scale
    return replace(
        scatter,
        sizes=sizes * scale,
        centre=centre,
        deviations=means - centre,
        within=(scatter.within - lost.T @ lost) * scale,
        stack=own,
        rescale=None,
        noise=(scatter.noise + _LEFT_BY_ROUNDING * scatter.within.diagonal()) * scale,
        df_within=max(n - np.count_nonzero(sizes), 1),
    )
