"""Which axes to cluster on."""

from typing import NamedTuple

import numpy as np

from partita.inference.gaps import all_apart, islands
from partita.numerics import Array
from partita.numerics.k_means import Clouds
from partita.numerics.partitions import Points, centres_of, nearest

USUAL_AXES = 5
_CLEAR_DROP, _KEPT_DISTANCE, _MISPLACED = 1.3, 0.9, 0.25
# An axis with less of the first one's variance may hold little but rounding, and is never stretched.
_THINNEST = 0.005


class View(NamedTuple):
    """The first axes, and what each is multiplied by."""

    stretches: Array
    lead: Array | None = None
    """The centres of any clusters that were seen on the way with gaps between them all."""

    @classmethod
    def plain(cls, n_axes: int, lead: Array | None = None) -> "View":
        return cls(np.ones(n_axes), lead)

    def of(self, values: Array) -> Array:
        return np.asarray(values[:, : len(self.stretches)] * self.stretches)

    def of_points(self, points: Points) -> Points:
        return points._replace(values=self.of(points.values))


def standing_out(variances: Array) -> int:
    """Five axes, or as many as come before the last clear drop among those above the average."""
    is_drop = (variances[:-1] > _CLEAR_DROP * variances[1:]) & (variances[:-1] > variances.mean())
    return max(min(USUAL_AXES, len(variances)), 1 + int(np.flatnonzero(is_drop).max(initial=0)))


def showing_gaps(sample: Points, n_axes: int, most: int, *, may_stretch: bool) -> View:
    """At least `n_axes`, and more if gaps between clusters lie along later ones.

    k-means cuts long, parallel clusters across. If gaps show only when all axes have one spread, they are given it.
    """
    cuts = _cuts(sample, most)
    shows_gaps = any(all_apart(apart) for _, apart in cuts) or any(apart.any() for _, apart in cuts[:2])
    if may_stretch and not shows_gaps and (stretched := _stretched(sample, n_axes, most, [own for own, _ in cuts[:2]])):
        return stretched
    centres, apart = max(cuts, key=lambda cut: cut[1].max())
    if apart.any() and not all_apart(apart):
        # Halving a large cluster can gain more than parting a small one from it. Their islands are then the start.
        merged = centres_of(sample, apart[nearest(sample.values, centres)])[0]
        merged = Clouds.of(sample.values, sample.mass).solved(merged[None, None])[0][0]
        if all_apart(own := islands(sample, merged)):
            centres, apart = merged, own
    return View.plain(max(n_axes, _holding(centres, apart)), centres if all_apart(apart) else None)


def _stretched(sample: Points, n_axes: int, most: int, plain_cuts: list[Array]) -> View | None:
    """None if that shows no gap, or only one that a cut of the plain axes follows too."""
    variances = sample.covariance().diagonal()
    thick = variances[: np.logical_and.accumulate(variances > _THINNEST * variances[0]).sum()]
    even = View(np.sqrt(thick[0] / thick))
    for centres, apart in reversed(_cuts(even.of_points(sample), min(most, 3))):
        if all_apart(apart):
            sides = nearest(even.of(sample.values), centres)
            if any(_is_nested(nearest(sample.values, own), sides, sample.mass) for own in plain_cuts):
                return None
            return View(even.stretches[: max(n_axes, _holding(centres, apart))], centres / even.stretches)
    return None


def _is_nested(labels: Array, sides: Array, mass: Array) -> bool:
    """Whether each cluster keeps to one side, but for a few rows relative to the smallest side."""
    shared = np.zeros((labels.max() + 1, sides.max() + 1))
    np.add.at(shared, (labels, sides), mass)
    return bool(mass.sum() - shared.max(axis=1).sum() <= _MISPLACED * shared.sum(axis=0).min())


def _cuts(sample: Points, most: int) -> list[tuple[Array, Array]]:
    """From 2 clusters up, the centres and their islands."""
    cloud, random = Clouds.of(sample.values, sample.mass), np.random.default_rng(0)
    seeds = cloud.seeds(most, 4, random)
    # A split in two that gains little over any other is found from few starts, and slowly.
    found = [cloud.solved(cloud.seeds(2, 16, random), 1e-5, 40)]
    found += [cloud.solved(seeds[:, :, :k]) for k in range(3, most + 1)]
    return [(centres[0], islands(sample, centres[0])) for centres, _ in found]


def _holding(centres: Array, apart: Array) -> int:
    """How many axes hold most of the distance between any two clusters that a gap parts."""
    reached = np.square(centres[:, None] - centres)[apart[:, None] != apart].cumsum(axis=1)
    return 1 + int((reached < _KEPT_DISTANCE * reached[:, -1:]).sum(axis=1).max(initial=0))
