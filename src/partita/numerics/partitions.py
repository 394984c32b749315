"""Finding clusters among points, and seeing whether they come back in resamples."""

from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.k_means import Clouds
from partita.numerics.threads import in_parallel

_LEAVES, _RESAMPLES = 200, 40
_TRANSFERRED_POINTS = 2000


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

    def distinct(self) -> tuple["Points", Array]:
        """Each point once, in an order that does not depend on theirs, and where each of them went."""
        # Points that differ by more than rounding are all but sure to differ along an arbitrary direction.
        along = self.values @ np.random.default_rng(0).normal(size=self.values.shape[1])
        order, places = np.argsort(along), np.empty(len(along), dtype=np.intp)
        is_new = np.diff(along[order], prepend=-np.inf) > 1e-12 * along.std()
        places[order] = is_new.cumsum() - 1
        frequency = np.bincount(places, self.frequency)
        return Points(self.values[order[is_new]], frequency, np.bincount(places, self.mass) / frequency), places

    def centred(self) -> "Points":
        return self._replace(values=self.values - self.mass @ self.values / self.mass.sum())

    def covariance(self) -> Array:
        values = self.centred().values
        return np.asarray(values.T * (self.mass / self.mass.sum()) @ values)

    def among(self, rows: Array) -> "Points":
        return Points(*(part[rows] for part in self))


def one_of_each(places: Array) -> Array:
    """For each place from 0 up, the position of a point that went there."""
    positions = np.empty(places.max() + 1, dtype=np.intp)
    positions[places] = np.arange(len(places))
    return positions


def nearest(values: Array, centres: Array) -> Array:
    halves = np.square(centres).sum(axis=1) / 2
    blocks = np.array_split(values, 1 + len(values) * len(centres) // 2**18)
    return np.concatenate(list(in_parallel(lambda block: (np.dot(block, centres.T) - halves).argmax(axis=1), blocks)))


def two_nearest(values: Array, centres: Array) -> Array:
    """Points × 2: the nearest centre, then the next."""
    return np.argsort(np.square(centres).sum(axis=1) - 2 * values @ centres.T, axis=1)[:, :2]


def centres_of(points: Points, labels: Array) -> tuple[Array, Array]:
    """Each cluster's mean and mass. Labels run from 0 with none unused."""
    mass = points.mass
    masses = np.bincount(labels, mass)
    return np.column_stack([np.bincount(labels, mass * column) for column in points.values.T]) / masses[:, None], masses


def consolidated(points: Points, labels: Array) -> Array:
    """The labels once k-means has improved them."""
    centres = centres_of(points, labels)[0]
    is_small = len(labels) <= _TRANSFERRED_POINTS
    # On a large cloud without clusters, the centres drift for hundreds of rounds and gain nothing.
    found = Clouds.of(points.values, points.mass, float).solved(centres[None, None], 0 if is_small else 1e-5, 100)[0]
    improved = nearest(points.values, found[0])
    if not np.bincount(improved, minlength=len(centres)).all():
        return labels
    return _transferred(points, improved) if is_small else improved


def _transferred(points: Points, labels: Array) -> Array:
    """Hartigan's moves of one point at a time, which get out of optima that Lloyd's k-means stays in."""
    from scipy.spatial.distance import cdist

    labels, rows, weights = labels.copy(), np.arange(len(labels)), points.weights[:, None]
    for _ in range(len(labels)):
        centres, masses = centres_of(points, labels)
        distances = cdist(points.values, centres, "sqeuclidean")
        can_leave = masses[labels] > points.mass * (1 + 1e-9)
        saved = distances[rows, labels] * ratio(masses[labels], masses[labels] - points.weights, 0.0) * can_leave
        gains = weights * (saved[:, None] * (1 - 1e-9) - distances * masses / (masses + weights))
        gains[rows, labels] = 0
        row, target = np.unravel_index(gains.argmax(), gains.shape)
        if gains[row, target] <= 0:
            break
        labels[row] = target
    return labels


def reduction(points: Points, k: int, random: np.random.Generator) -> Array:
    """Which of some hundreds of small clusters each point falls in."""
    values, count = points.values.astype(np.float32), max(_LEAVES, 4 * k)
    centres, distances = values[:0], np.ones(len(values))
    # Each round draws mostly from the points that are still far from any centre, so small clusters get theirs.
    for _ in range(4):
        edges = (points.mass * distances).cumsum()
        drawn = values[np.unique(np.searchsorted(edges, edges[-1] * random.random(count // 4)))]
        own = np.square(values - drawn[nearest(values, drawn)]).sum(axis=1)
        centres, distances = np.vstack([centres, drawn]), np.minimum(distances, own) if len(centres) else own
    centres = centres_of(points, without_gaps(nearest(values, centres)))[0]
    return without_gaps(nearest(values, centres.astype(np.float32)))


def without_gaps(labels: Array) -> Array:
    return np.asarray(((np.bincount(labels) > 0).cumsum() - 1)[labels])


def stability(sample: Points, centres: Array, seed: int) -> Array:
    """Hennig's: each cluster's mean Jaccard overlap with its best match among the clusters of a bootstrap sample."""
    random, (n, k) = np.random.default_rng([seed, 1]), (len(sample.values), len(centres))
    resamples = np.arange(_RESAMPLES)[:, None]
    counts = np.bincount((n * resamples + random.integers(n, size=(_RESAMPLES, n))).ravel(), minlength=n * _RESAMPLES)
    clouds = Clouds.of(sample.values, counts.reshape(-1, n) * sample.mass)
    # The given centres are one start, so that a search that goes astray is not taken for instability.
    own = np.broadcast_to(centres, (_RESAMPLES, 1, *centres.shape))
    found = clouds.labels(clouds.solved(np.concatenate([own, clouds.seeds(k, 2, random)], axis=1))[0])
    cells = (resamples * k + nearest(sample.values, centres)) * k + found
    shared = np.bincount(cells.ravel(), np.tile(sample.mass, _RESAMPLES), _RESAMPLES * k * k).reshape(-1, k, k)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=2, keepdims=True) - shared
    return np.asarray(ratio(shared, either, 0.0).max(axis=2).mean(axis=0))
