"""How far out a row lies among the members of a group, as the share of them that lie at least as far.

Clusters count their members. A discriminant rule takes the F law, and counts its members where that is too short.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from partita.numerics import Array
from partita.numerics.decomposition import log_of

_KNOTS = 40
# Real groups have longer tails than normal ones, so a warning takes those of Student's law with so many degrees.
_HEAVY_DF, _FALSE_ALARMS = 4, 0.01
MISFIT_LEVELS = 10.0 ** -np.arange(2, 15, 0.25)
"""The shares under which rows are counted for that warning."""


@dataclass(frozen=True)
class TailShares:
    """The law of any measure of strangeness, as the members showed it when each was left out of the fit.

    Of n members, the i-th strangest gets i/(n + 1), so a new member falls under 0.05 one time in twenty, whatever the
    shape of the group. Past the strangest, the share falls exponentially.
    """

    knots: Array
    log_shares: Array
    scale: float

    @classmethod
    def of(cls, strangeness: Array, frequency: Array, weights: Array) -> Self:
        values, places = np.unique(strangeness.round(9), return_inverse=True)
        mass, n = np.bincount(places, frequency * weights), frequency.sum()
        shares = mass[::-1].cumsum()[::-1] / mass.sum() * n / (n + 1)
        start = max(min(int(np.count_nonzero(shares >= 0.1)) - 1, len(values) - 4), 0)
        excess = np.average(values[start + 1 :] - values[start], weights=mass[start + 1 :]) if len(values) > 1 else 0
        kept = np.arange(len(values))
        if len(values) > 2 * _KNOTS:
            wanted = np.concatenate([np.linspace(1, shares[-1], _KNOTS), np.geomspace(1, shares[-1], _KNOTS)])
            kept = np.unique(np.searchsorted(-shares, -wanted).clip(max=len(values) - 1))
        return cls(values[kept], np.log(shares[kept]), max(float(excess), 1e-3))

    def at(self, strangeness: Array) -> Array:
        beyond = np.maximum(strangeness - self.knots[-1], 0) / self.scale
        return np.asarray(np.exp(np.interp(strangeness, self.knots, self.log_shares, left=0) - beyond))

    def limit(self, share: float) -> float:
        """The inverse of `at`."""
        beyond = max(self.log_shares[-1] - np.log(share), 0) * self.scale
        return float(np.interp(-np.log(share), -self.log_shares, self.knots) + beyond)

    def record(self) -> dict[str, Any]:
        return dict(vars(self))


def strangeness(distances: Array, median: Array, far: Array) -> Array:
    """The log of a distance, on a scale that suits groups of any size: 0 at one landmark, and 1 at the other."""
    return np.asarray(log_of(distances / median) / np.log(far / median))


class DistanceLaw(NamedTuple):
    """A new member's squared Mahalanobis distance from its group's mean is `scale` × F(`df1`, `df2`)."""

    root: Array
    """R with RRᵀ the inverse of the covariance, up to a factor."""
    scale: Any
    df1: Any
    df2: Any
    pull: Any = 0
    """The share of a member's own product in that covariance."""
    counted: TailShares | None = None
    """The members' `strangeness`, if they are not normal. No typicality is lower than either law makes it."""
    heaviness: float = 0
    """For a skewed group, 1 over the degrees of freedom of the Student's law that has its tails. 0 for a normal one."""

    @property
    def _with_skew(self) -> tuple[float, float]:
        """The scale and `df2`. Most members of a skewed group lie nearer than normal ones, and a few far beyond."""
        return self.scale * (1 - self.heaviness), self.df2 / (1 + self.df2 * self.heaviness)

    def at(self, distances: Array) -> Array:
        scale, df2 = self._with_skew
        shares = np.asarray(special.fdtrc(self.df1, df2, distances / scale))
        if self.counted is None:
            return shares
        return np.asarray(np.maximum(shares, self.counted.at(strangeness(distances, *self.landmarks))))

    @property
    def landmarks(self) -> list[Array]:
        """The distances that half and 1 % of normal members exceed."""
        return [self.scale * special.fdtri(self.df1, self.df2, share) for share in (0.5, 0.99)]

    def distance(self, strangeness: Any) -> Array:
        """The inverse of `strangeness`."""
        median, far = self.landmarks
        with np.errstate(over="ignore"):
            return np.asarray(median * (far / median) ** strangeness)

    def with_heavy_tails(self, distances: Array) -> Array:
        """The same, if the group has this covariance but far longer tails than a normal one, whatever its skew."""
        widening = _HEAVY_DF / (_HEAVY_DF - 2)
        shares = np.asarray(special.fdtrc(self.df1, _HEAVY_DF, distances / self.scale * widening))
        far = np.flatnonzero(shares < MISFIT_LEVELS[0])
        own, normal = self.at(distances[far]), self._replace(heaviness=0).at(distances[far])
        # A row that the group's own law would keep is never warned of.
        shares[far] = np.where(own < MISFIT_LEVELS[0], np.maximum(shares[far], normal), own)
        return shares

    def limit(self, share: float) -> float:
        """The squared distance that this share of the members exceed."""
        scale, df2 = self._with_skew
        limit = float(scale / special.fdtri(df2, self.df1, share))
        return limit if self.counted is None else max(limit, float(self.distance(self.counted.limit(share))))


def misfit_level(counts: Array, n_rows: int) -> int | None:
    """The first of `MISFIT_LEVELS` that has 100 times its share of the rows, as in Benjamini and Hochberg's rule.

    So one wild row is noticed, and so are many that are less far out, but not the tail of a large batch of members.
    """
    is_crowded = (counts > 0) & (counts * _FALSE_ALARMS >= n_rows * MISFIT_LEVELS * (1 - 1e-9))
    return int(is_crowded.argmax()) if is_crowded.any() else None
