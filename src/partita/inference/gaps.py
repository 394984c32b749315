"""Whether the rows thin out between clusters."""

from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points, centres_of, nearest

# With fewer rows for each axis, the line between two clusters is so free that a dip must be clearer still.
_ROWS_PER_AXIS, _PENALTY = 25, 20
# A smaller cluster shows a gap only if it is an island by itself, and under the second size not even then.
_FEWEST_ROWS, FEWEST_ALONE = 15, 10
# Tenths of the way from one centre to another, from −0.2 to 1.2, and a spare bin at each end.
_BINS = 16


class Bar(NamedTuple):
    """What a dip must be to count."""

    depth: float
    """The rows are at most this dense there, relative to the thinner of the two centres."""
    errors: float
    """They are fewer by so many standard errors."""


# Strict, because the clusters and the line between them were chosen on the same rows.
GAP = Bar(0.55, 3.0)
# No bend makes a gap like this, and hardly any search through many cuts.
NEARLY_EMPTY = Bar(0.12, 3.3)


class Thinning(NamedTuple):
    """The mass near the thinner of two centres, that between them, and the variance of their difference."""

    peak: Array
    dip: Array
    variance: Array

    def passes(self, bar: Bar) -> Array:
        is_clear = self.peak - self.dip > bar.errors * np.sqrt(np.abs(self.variance))
        return np.asarray(is_clear & (self.dip < bar.depth * self.peak))

    def total(self) -> "Thinning":
        return Thinning(*map(np.sum, self))


def islands(rows: Points, centres: Array, bar: Bar = GAP) -> Array:
    """A number for each cluster, from 0. Clusters share one unless a clear gap lies between them.

    The rows may have further axes than the centres. A gap can be wider on those, however little inertia they hold.
    """
    seen = rows._replace(values=rows.values[:, : centres.shape[1]])
    return _islands([seen] if rows.values.shape == seen.values.shape else [seen, rows], seen, centres, bar)


def too_small(rows: Points, centres: Array, numbers: Array) -> Array:
    """The clusters that share an island with others, but have so few rows that even an empty gap might not count."""
    sizes = np.bincount(nearest(rows.values, centres), rows.frequency, len(centres))
    is_small = sizes < max(_FEWEST_ROWS, _raised(GAP, rows).errors ** 2)
    return np.flatnonzero(is_small & (np.bincount(numbers)[numbers] > 1))


def all_apart(numbers: Array) -> bool:
    """Whether each cluster is an island of its own."""
    return bool(numbers.max() + 1 == len(numbers))


def has_gap_in(other_values: Array, rows: Points, centres: Array, bar: Bar) -> bool:
    """Whether the same clusters show a gap in other values of the same rows."""
    return bool(_islands([rows._replace(values=other_values)], rows, centres, bar).any())


def thinning(rows: Points, labels: Array, middle: tuple[int, ...] = (4, 5, 6)) -> Thinning:
    """For each pair of clusters. The dip is the deepest of those at these tenths of the way between their centres."""
    counts, variances = _windows(rows, labels)
    end, between = 10 * counts[..., [0, 10]].argmin(axis=2), np.take(middle, counts[..., middle].argmin(axis=2))
    pair = tuple(np.indices(end.shape))
    return Thinning(counts[*pair, end], counts[*pair, between], variances[*pair, end] + variances[*pair, between])


def _islands(views: list[Points], rows: Points, centres: Array, bar: Bar) -> Array:
    """A gap in any of the views counts.

    A cluster too small to show its gaps would tie all the others together, so it goes with its neighbour.
    """
    labels = nearest(rows.values, centres)
    sizes = np.bincount(labels, rows.frequency, len(centres))
    is_judged = sizes >= FEWEST_ALONE
    while is_judged.sum() > 1:
        judged = centres[is_judged]
        labels = labels if is_judged.all() else nearest(rows.values, judged)
        are_apart = np.any([thinning(view, labels).passes(_raised(bar, view)) for view in views], axis=0)
        stays = (sizes[is_judged] >= _FEWEST_ROWS) | (are_apart | np.eye(len(judged), dtype=bool)).all(axis=1)
        if stays.all():
            return np.asarray(_connected(are_apart)[nearest(centres, judged)])
        is_judged[is_judged] = stays
    return np.zeros(len(centres), dtype=np.intp)


def _raised(bar: Bar, rows: Points) -> Bar:
    crowding = max(rows.values.shape[1] / rows.frequency.sum() - 1 / _ROWS_PER_AXIS, 0)
    return bar._replace(errors=bar.errors + _PENALTY * crowding)


def _connected(are_apart: Array) -> Array:
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(~are_apart, directed=False)[1])


def _windows(rows: Points, labels: Array) -> tuple[Array, Array]:
    """On each pair's discriminant line, the mass within 0.2 of each of 0, 0.1, …, 1, and its variance."""
    (centres, _), mass = centres_of(rows, labels), rows.mass
    k, residuals = len(centres), rows.values - centres[labels]
    within = residuals.T * mass @ residuals
    # Few rows on many axes would otherwise always find some line that parts them.
    ridge = np.trace(within) / rows.frequency.sum() + 1e-12 * mass.sum() * centres.var(axis=0).sum()
    directions = np.linalg.solve(within + ridge * np.eye(len(within)), centres.T)
    inner, along = centres @ directions, residuals @ directions
    lengths = inner.diagonal() + inner.diagonal()[:, None] - 2 * inner
    # Rows × clusters: how far each row lies from its own centre towards each other one.
    ways = (along - along[np.arange(len(labels)), labels, None]) * ratio(10.0, lengths, 0.0)[labels]
    cells = (labels[:, None] * k + np.arange(k)) * _BINS + (ways + 3).clip(0, _BINS - 1).astype(np.intp)

    def windows(weights: Array) -> Array:
        """Within 0.2 of each of 0, 0.1, …, 1."""
        bins = np.bincount(cells.ravel(), weights.repeat(k), k * k * _BINS).reshape(k, k, _BINS)
        running = (bins + bins.transpose(1, 0, 2)[..., ::-1]).cumsum(axis=2)
        return np.asarray(running[..., 4:15] - running[..., :11])

    return windows(mass), windows(mass * rows.weights)
