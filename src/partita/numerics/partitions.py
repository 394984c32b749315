"""Finding clusters among points, and seeing whether they come back in resamples."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.threads import fork_safe_lock, in_parallel, serial_blas, thread_pools

WARD_POINTS = 2000
_REDUCED_POINTS, _REDUCTION_SAMPLE = 200, 20_000
CHECKED_POINTS, _RESAMPLES = 1500, 40
# scikit-learn saves and restores the warning filters, and fits that overlapped could leave its own in place.
_FITTING = fork_safe_lock()


class Points(NamedTuple):
    """Each point stands for `frequency` rows of weight `weights`."""

    values: Array
    frequency: Array
    weights: Array

    @property
    def mass(self) -> Array:
        return np.asarray(self.frequency * self.weights)

    def sample(self, size: int, random: np.random.Generator) -> "Points":
        """At most `size` rows, each listed by itself."""
        edges = self.frequency.cumsum()
        total = round(edges[-1])
        rows = np.arange(total) if total <= size else np.sort(random.choice(total, size, replace=False))
        chosen = np.searchsorted(edges, rows, side="right")
        return Points(self.values[chosen], np.ones(len(chosen)), self.weights[chosen])

    def count_distinct(self) -> int:
        """But for rounding. Points that differ are all but sure to differ along an arbitrary direction."""
        along = self.values @ np.random.default_rng(0).normal(size=self.values.shape[1])
        return 1 + int(np.count_nonzero(np.diff(np.sort(along)) > 1e-9 * along.std()))


@contextmanager
def repeatable() -> Iterator[None]:
    """scikit-learn's threads add their sums up in the order they finish, so it is kept to one."""
    from sklearn import config_context
    from sklearn.cluster import KMeans  # noqa: F401  It loads the OpenMP library that is limited below.

    with (
        serial_blas(),
        thread_pools("openmp").limit(limits=1),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        yield


def k_means(points: Points, k: int, seed: int, **settings: Any) -> Any:
    from sklearn.cluster import KMeans

    if "init" not in settings:
        # Samples of categorical data may have fewer distinct points than clusters.
        k = min(k, points.count_distinct())
    with _FITTING:
        return KMeans(k, random_state=seed, **{"n_init": 3, **settings}).fit(points.values, sample_weight=points.mass)


def nearest(values: Array, centres: Array) -> Array:
    halves = np.square(centres).sum(axis=1) / 2
    blocks = np.array_split(values, 1 + len(values) * len(centres) // 2**18)
    return np.concatenate(list(in_parallel(lambda block: (np.dot(block, centres.T) - halves).argmax(axis=1), blocks)))


def centres_of(points: Points, labels: Array) -> tuple[Array, Array]:
    """Each cluster's mean and mass. Labels run from 0 with none unused."""
    mass = points.mass
    masses = np.bincount(labels, mass)
    return np.column_stack([np.bincount(labels, mass * column) for column in points.values.T]) / masses[:, None], masses


def transferred(points: Points, labels: Array) -> Array:
    """Hartigan's moves of one point at a time, which get out of optima that Lloyd's k-means stays in."""
    labels, rows, weights = labels.copy(), np.arange(len(labels)), points.weights[:, None]
    for _ in range(len(labels)):
        centres, masses = centres_of(points, labels)
        distances = np.square(points.values[:, None] - centres).sum(axis=2)
        can_leave = masses[labels] > points.mass * (1 + 1e-9)
        saved = distances[rows, labels] * ratio(masses[labels], masses[labels] - points.weights, 0.0) * can_leave
        gains = weights * (saved[:, None] * (1 - 1e-9) - distances * masses / (masses + weights))
        gains[rows, labels] = 0
        row, target = np.unravel_index(gains.argmax(), gains.shape)
        if gains[row, target] <= 0:
            break
        labels[row] = target
    return labels


def reduction(points: Points, k: int, seed: int) -> Array:
    """The leaf of the hierarchy that each point falls in: itself, or one of many small k-means clusters."""
    if len(points.values) <= WARD_POINTS:
        return np.arange(len(points.values))
    sample = points.sample(_REDUCTION_SAMPLE, np.random.default_rng(seed))
    centres = k_means(sample, max(_REDUCED_POINTS, 4 * k), seed, n_init=1, max_iter=10).cluster_centers_
    return without_gaps(nearest(points.values, centres))


def without_gaps(labels: Array) -> Array:
    return np.asarray(((np.bincount(labels) > 0).cumsum() - 1)[labels])


def stability(points: Points, labels_of: Callable[[Array], Array], k: int, seed: int) -> Array:
    """Hennig's: each cluster's mean Jaccard overlap with its best match among the clusters of a bootstrap sample."""
    random = np.random.default_rng([seed, 1])
    sample = points.sample(max(CHECKED_POINTS, 20 * k), random)
    labels, overlaps = labels_of(sample.values), []
    for draw in range(_RESAMPLES):
        rows = np.flatnonzero(counts := random.multinomial(len(labels), np.full(len(labels), 1 / len(labels))))
        found = k_means(Points(sample.values[rows], counts[rows], sample.weights[rows]), k, draw)
        shared = np.bincount(labels * k + nearest(sample.values, found.cluster_centers_), sample.mass, k * k).reshape(
            k, k
        )
        sizes = shared.sum(axis=1, keepdims=True)
        overlaps.append((shared / np.maximum(sizes + shared.sum(axis=0) - shared, 1e-300)).max(axis=1))
    return np.asarray(np.mean(overlaps, axis=0))
