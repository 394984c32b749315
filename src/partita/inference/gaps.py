"""Whether the rows thin out between clusters."""

from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points, centres_of, nearest

# In standard errors. Strict, because the clusters and the line between them were chosen on the same rows.
_CLEAR_DIP = 3.0
# With fewer rows for each axis, that choice is so free that a dip must be clearer still.
_ROWS_PER_AXIS, _PENALTY = 25, 20
# At a gap, rows are at most this dense, relative to the thinner of the two centres.
_DEEP_DIP = 0.55
_FEWEST_ROWS = 15
# Tenths of the way from one centre to another, from −0.2 to 1.2, and a spare bin at each end.
_BINS = 16


class Thinning(NamedTuple):
    """The mass near the thinner of two centres, that between them, and the variance of their difference."""

    peak: Array
    dip: Array
    variance: Array

    def is_clearer_than(self, errors: float) -> Array:
        return np.asarray(self.peak - self.dip > errors * np.sqrt(np.abs(self.variance)))


def islands(rows: Points, centres: Array) -> Array:
    """A number for each cluster, from 0. Clusters share one unless a clear gap lies between them.

    The rows may have further axes than the centres. A gap can be wider on those, however little inertia they hold.
    """
    seen = rows._replace(values=rows.values[:, : centres.shape[1]])
    labels, large = _of_large(seen, centres)
    if len(large) < 2:
        return np.zeros(len(centres), dtype=np.intp)
    are_apart = _are_apart(seen, labels)
    if rows.values.shape != seen.values.shape:
        are_apart |= _are_apart(rows, labels)
    return np.asarray(_connected(are_apart)[nearest(centres, large)])


def all_apart(numbers: Array) -> bool:
    """Whether each cluster is an island of its own."""
    return bool(numbers.max() + 1 == len(numbers))


def has_gap_in(other_values: Array, rows: Points, centres: Array) -> bool:
    """Whether the same clusters show a gap in other values of the same rows."""
    labels, large = _of_large(rows, centres)
    return len(large) > 1 and bool(_connected(_are_apart(rows._replace(values=other_values), labels)).any())


def thinning(rows: Points, labels: Array, middle: tuple[int, ...] = (4, 5, 6)) -> Thinning:
    """For each pair of clusters. The dip is the deepest of those at these tenths of the way between their centres."""
    counts, variances = _windows(rows, labels)
    end, between = 10 * counts[..., [0, 10]].argmin(axis=2), np.take(middle, counts[..., middle].argmin(axis=2))
    pair = tuple(np.indices(end.shape))
    return Thinning(counts[*pair, end], counts[*pair, between], variances[*pair, end] + variances[*pair, between])


def _of_large(rows: Points, centres: Array) -> tuple[Array, Array]:
    """A cluster too small to show any gap would tie all the others together, so it goes with its neighbour."""
    labels = nearest(rows.values, centres)
    large = centres[np.bincount(labels, rows.frequency, len(centres)) >= _FEWEST_ROWS]
    return nearest(rows.values, large) if 1 < len(large) < len(centres) else labels, large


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


def _are_apart(rows: Points, labels: Array) -> Array:
    pairs = thinning(rows, labels)
    clear = _CLEAR_DIP + _PENALTY * max(rows.values.shape[1] / rows.frequency.sum() - 1 / _ROWS_PER_AXIS, 0)
    return np.asarray(pairs.is_clearer_than(clear) & (pairs.dip < _DEEP_DIP * pairs.peak))
