"""Whether clusters are tighter than slices of one cloud would be."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from scipy import special

from partita.numerics import Array
from partita.numerics.decomposition import whitening
from partita.numerics.k_means import Clouds
from partita.numerics.one_cloud import Cloud
from partita.numerics.partitions import Points

# Strict, because k and the axes were chosen on the same rows.
STRUCTURE_LEVEL = 0.001
# The test goes on to the next of these numbers of clouds while its p-value lies between the bounds.
_STAGES = ((12, 1e-6, 0.1), (40, 1e-5, 0.02), (160, 0, 0))
_STARTS = 3


class Separation(StrEnum):
    """Whether clusters are real."""

    SEPARATE = auto()
    """The rows thin out between some of the clusters."""
    TIGHTER = auto()
    """The clusters are tighter than slices of one cloud, but no gap was found between them."""
    SLICES = auto()
    """One cloud without clusters would be cut as well."""


@dataclass(frozen=True)
class Structure:
    """The share of inertia that k-means leaves within clusters, in the data and in one cloud of the same covariance."""

    k: int
    within_share: float
    null_within_share: float
    p_value: float
    islands: tuple[int, ...] = ()
    """A number for each of the k clusters. Two clusters have different ones if a clear gap lies between them."""
    is_band: bool = False
    """A bend could explain tight slices and seeming gaps, so only a gap that is nearly empty parts the islands."""
    too_small: tuple[int, ...] = ()
    """The clusters, counted from 0, that have too few rows to show a gap. Each has the island of a neighbour."""

    def of_band(self) -> "Structure":
        return replace(self, islands=(0,) * self.k, is_band=True)

    @property
    def is_clear(self) -> bool:
        """Whether the clusters are clearly tighter than the slices."""
        return self.p_value < STRUCTURE_LEVEL

    @property
    def separation(self) -> Separation:
        if len(set(self.islands)) > 1:
            return Separation.SEPARATE
        return Separation.TIGHTER if self.is_clear and not self.is_band else Separation.SLICES


class Comparison:
    """A sample beside clouds without clusters, which get exactly its covariance. No seed of the user's reaches them."""

    def __init__(self, sample: Points, simulate: Cloud) -> None:
        self._sample, self._simulate, self._drawn = sample, simulate, list[Array]()
        self._random, covariance = np.random.default_rng(1), sample.covariance()
        self._root, self.inertia = whitening(covariance).root(covariance), float(np.trace(covariance))

    def _clouds(self, start: int, stop: int) -> Clouds:
        while len(self._drawn) < stop:
            values = self._simulate(len(self._sample.values), len(self._root), self._random)
            drawn = self._sample._replace(values=values).centred()
            sphere = whitening(drawn.covariance()).whiten(drawn.values)
            self._drawn.append(sphere @ self._root[: sphere.shape[1]])
        return Clouds.of(np.array(self._drawn[start:stop]), self._sample.mass)

    def null_shares(self, most: int) -> Array:
        """For 2 to `most` slices, the share of inertia that k-means leaves within them."""
        # Small samples vary more, and get more clouds.
        clouds = self._clouds(0, int(np.clip(9000 // len(self._sample.values), 6, 30)))
        seeds = clouds.seeds(most, 2, np.random.default_rng(2))
        return np.array([clouds.solved(seeds[:, :, :k])[1].mean() / self.inertia for k in range(2, most + 1)])

    def test(self, k: int) -> Structure:
        """The sample and the clouds are cut in the same way. Where the verdict is close, more clouds are drawn."""
        random, nulls = np.random.default_rng([3, k]), np.zeros(0)

        def shares(clouds: Clouds) -> Array:
            return np.asarray(clouds.solved(clouds.seeds(k, _STARTS, random))[1] / self.inertia)

        # The median of several tries, so that no lucky start decides.
        tries = Clouds.of(self._sample.centred().values, np.tile(self._sample.mass, (5, 1)))
        observed = float(np.median(shares(tries)))
        for count, low, high in _STAGES:
            nulls = np.append(nulls, shares(self._clouds(len(nulls), count)))
            if not low < (p_value := _p_value(observed, nulls, k)) < high:
                break
        return Structure(k, observed, float(np.median(nulls)), p_value)


def _p_value(observed: float, nulls: Array, k: int) -> float:
    """Student's law on the tighter half of the clouds: a loose one, where k-means went astray, says nothing."""
    middle, tighter = float(np.median(nulls)), np.sort(nulls)[: len(nulls) // 2]
    # No real cloud is exactly like the simulated ones, and the more slices, the more that shows. The floor keeps a
    # difference of a few percent from counting, however many rows there are.
    spread = max(float(np.sqrt(np.mean((tighter - middle) ** 2))), 0.005 * min(k, 8) * middle, 1e-5)
    return float(special.stdtr(min(len(tighter), 15), (observed - middle) / spread))
