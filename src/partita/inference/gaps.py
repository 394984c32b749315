"""Whether the rows thin out between clusters."""

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points, centres_of, nearest, two_nearest, without_gaps

# In standard errors. Strict, because the clusters and the line between them were chosen on the same rows.
_CLEAR_DIP = 3.0
# With fewer rows for each axis, that choice is so free that a dip must be clearer still.
_ROWS_PER_AXIS, _PENALTY = 25, 20
# At a gap, rows are at most this dense, relative to the thinner of the two centres.
_DEEP_DIP = 0.55
_FEWEST_ROWS = 15
_MUCH_SMALLER = 0.4
# Tenths of the way from one centre to another, from −0.2 to 1.2, and a spare bin at each end.
_BINS = 16
# In a chain, this share of the rows have a neighbour on it as their second nearest centre. A ring is one too.
_ON_CHAIN = 0.85
# A level chain is on average this dense between its centres, and nowhere clearly thinner, nor nearly empty.
_LEVEL, _NEARLY_EMPTY, _LIKELY_DIP = 0.7, 0.25, 2.2
# More is asked of two clusters, which always make a chain, and most of clusters that make none.
_LEVEL_PAIR, _LEVEL_UNCHAINED = 0.85, 1.1


def islands(rows: Points, centres: Array) -> Array:
    """A number for each cluster, from 0. Clusters share one unless a clear gap lies between them."""
    labels, large = _of_large(rows, centres)
    if len(large) < 2:
        return np.zeros(len(centres), dtype=np.intp)
    return np.asarray(_connected(rows, labels)[nearest(centres, large)])


def all_apart(numbers: Array) -> bool:
    """Whether each cluster is an island of its own."""
    return bool(numbers.max() + 1 == len(numbers))


def has_gap_in(other_values: Array, rows: Points, centres: Array) -> bool:
    """Whether the same clusters show a gap in other values of the same rows."""
    labels, large = _of_large(rows, centres)
    return len(large) > 1 and bool(_connected(rows._replace(values=other_values), labels).any())


def is_chain(rows: Points, centres: Array) -> bool:
    """Whether the clusters follow one another along a line, however it bends, and hardly touch otherwise."""
    first, second = two_nearest(rows.values, centres).T
    return bool(np.average(_links(centres)[first, second], weights=rows.mass) >= _ON_CHAIN)


def is_level(rows: Points, centres: Array) -> bool:
    """Whether the rows are about as dense between neighbouring centres as at them."""
    peak, dip, error = _along_links(rows, centres)
    is_thin = (dip < _LEVEL * peak) & (peak - dip > _CLEAR_DIP * error)
    least = _LEVEL_PAIR if len(peak) == 1 else _LEVEL if is_chain(rows, centres) else _LEVEL_UNCHAINED
    return bool(dip.sum() >= least * peak.sum() and not is_thin.any() and not has_empty_link(rows, centres))


def has_empty_link(rows: Points, centres: Array) -> bool:
    """Whether so few rows lie between two neighbours that no bend explains it."""
    peak, dip, error = _along_links(rows, centres)
    return bool(((dip < _NEARLY_EMPTY * peak) & (peak - dip > _LIKELY_DIP * error)).any())


def has_small_island(rows: Points, centres: Array) -> bool:
    """Whether a gap cuts off a cluster much smaller than the rest, whose link lies in a large neighbour's tail."""
    numbers, mass = islands(rows, centres), np.bincount(nearest(rows.values, centres), rows.mass, len(centres))
    is_alone = np.bincount(numbers)[numbers] == 1
    return bool(is_alone[mass.argmin()] and mass.min() < _MUCH_SMALLER * np.median(mass))


def _along_links(rows: Points, centres: Array) -> tuple[Array, Array, Array]:
    """For each link, the mass at its thinner end and at its middle, and the standard error of their difference."""
    labels = without_gaps(nearest(rows.values, centres))
    counts, variances = (one[np.triu(_links(centres_of(rows, labels)[0]))] for one in _windows(rows, labels))
    links, end = np.arange(len(counts)), 10 * counts[:, [0, 10]].argmin(axis=1)
    return counts[links, end], counts[:, 5], np.sqrt(np.abs(variances[links, end] + variances[:, 5]))


def _links(centres: Array) -> Array:
    """Which pairs are joined in the shortest tree through the centres."""
    from scipy.sparse.csgraph import minimum_spanning_tree

    # Adding to every length changes no tree, and scipy takes a tiny one for no link.
    links = minimum_spanning_tree(1 + np.linalg.norm(centres[:, None] - centres, axis=2)).toarray() > 0
    return np.asarray(links | links.T)


def _of_large(rows: Points, centres: Array) -> tuple[Array, Array]:
    """A cluster too small to show any gap would tie all the others together, so it goes with its neighbour."""
    labels = nearest(rows.values, centres)
    large = centres[np.bincount(labels, rows.frequency, len(centres)) >= _FEWEST_ROWS]
    return nearest(rows.values, large) if 1 < len(large) < len(centres) else labels, large


def _connected(rows: Points, labels: Array) -> Array:
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(~_are_apart(rows, labels), directed=False)[1])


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
    """For each pair, the rows near the middle are set against those at the ends."""
    counts, variances = _windows(rows, labels)
    end, middle = 10 * counts[..., [0, 10]].argmin(axis=2), 4 + counts[..., 4:7].argmin(axis=2)
    first, second = np.indices(end.shape)
    peak, dip = counts[first, second, end], counts[first, second, middle]
    error = np.sqrt(np.abs(variances[first, second, end] + variances[first, second, middle]))
    clear = _CLEAR_DIP + _PENALTY * max(rows.values.shape[1] / rows.frequency.sum() - 1 / _ROWS_PER_AXIS, 0)
    return np.asarray((peak - dip > clear * error) & (dip < _DEEP_DIP * peak))
