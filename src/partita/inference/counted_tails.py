"""The tails that the fitted rows show when each is left out of the fit. They need no law to be assumed.

Rows are counted in fixed bins of `strangeness`, so the counts add up over chunks. They tell of single rows, so only
a few quantiles of them are kept.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from partita.inference.distances import Spreads
from partita.inference.typicality import DistanceLaw, TailShares, strangeness
from partita.numerics import Array
from partita.numerics.decomposition import ratio

EDGES = np.sinh(np.linspace(-3, 5, 512))
"""The upper edge of each bin."""
# The groups keep their exact law unless, somewhere in its farthest tenth, the rows are too many at this level.
_TAIL, _CLEAR = 0.1, 0.01
# A small group cannot show its own tail, so the rows of all groups count for so many of its own.
_BORROWED_ROWS = 200
_FITTED_ROWS, _MOST_FITTED, _CENSORED_ROWS = 12, 0.2, 2
# From one kept quantile to the next: at least so many rows, and otherwise at most this growth or step in the share.
_ROWS_TOGETHER, _GROWTH, _STEP = 5, 0.4, 0.05


@dataclass(frozen=True)
class LeftOut:
    """The groups that can spare a row."""

    spreads: Spreads
    groups: Array
    sizes: Array
    laws: DistanceLaw
    """Those of a normal row that was left out, as one law whose figures have an entry for each group."""

    @classmethod
    def of(cls, laws: list[DistanceLaw], spreads: Spreads) -> Self:
        sizes = spreads.sizes
        scale, df1, df2, pull = np.array([(law.scale, law.df1, law.df2, law.pull) for law in laws]).T
        groups = np.flatnonzero((df2 > 2) & (sizes > 2))
        scale, df1, df2, pull, n = (figure[groups, None] for figure in (scale, df1, df2, pull, sizes))
        scale = scale * df2 / (df2 - 1) * n**2 / (n**2 - 1)
        return cls(spreads, groups, n, DistanceLaw(np.zeros((0, 0)), scale, df1, df2 - 1, pull))

    def count(self, lines: Array, gaps: Array, distances: Array, shares: Array, frequency: Array) -> Array:
        """Groups × bins. Each row has its group's line, its gaps and distance in the whole fit, and its share.

        Its distance in the fit without it follows by Sherman and Morrison's formula.
        """
        rest = np.maximum(1 - shares, 0)
        rows = ratio(self.sizes[lines, 0] * shares, rest, 0.0)
        left = rest**2 * np.maximum(1 - self.laws.pull[lines, 0] * rows * distances, 0)
        if self.spreads.has_few_rows:
            # The covariance was shrunk toward the variances, which that formula leaves as they are.
            left /= self.spreads.stretch(gaps, rows)
        median, far = (landmark[lines, 0] for landmark in self.laws.landmarks)
        bins = EDGES[:-1].searchsorted(strangeness(ratio(distances, left, np.inf), median, far))
        found = np.bincount(lines * len(EDGES) + bins, shares * frequency, len(self.groups) * len(EDGES))
        return found.reshape(len(self.groups), -1)

    def are_long(self, shares: Array) -> bool:
        """Berk and Jones's test: whether the rows past any one edge are too many for normal groups."""
        counts, n = (self.sizes * shares).sum(axis=0), self.sizes.sum()
        found, normal = n - counts.cumsum(), (self.sizes * self.laws.at(self.laws.distance(EDGES))).sum(axis=0) / n
        is_judged = (normal < _TAIL) & (found > 0.5)
        found, normal = found[is_judged], normal[is_judged]
        return bool((special.betainc(found, n - found + 1, normal) < _CLEAR).any())

    def tails(self, shares: Array) -> list[TailShares]:
        """For every group, from its own rows and those that it borrows."""
        counts = np.zeros((len(self.spreads.sizes), len(EDGES)))
        counts[self.groups] = self.sizes * shares
        everyone, own = counts.sum(), counts.sum(axis=1)
        loan = min(_BORROWED_ROWS / everyone, 1)
        # Kish's size of the mixture, in which a group's own rows weigh more than the others.
        sizes = (own + loan * everyone) ** 2 / (own * (1 + loan) ** 2 + (everyone - own) * loan**2)
        return list(map(_tail, counts + loan * counts.sum(axis=0), sizes))


def _tail(mass: Array, n: float) -> TailShares:
    """The counts, and past them Pareto's law, as Hill fits it to the `_FITTED_ROWS` farthest.

    The farthest row alone would put the limit anywhere, and it may be a slip. So the `_CENSORED_ROWS` farthest count
    only as lying at least as far as the next.
    """
    # Each bin is taken to lie at its upper edge, so that a heap of equal rows is never rejected for its own rarity.
    reaching = mass[::-1].cumsum()[::-1] / mass.sum()
    top, censored = min(_FITTED_ROWS / n, _MOST_FITTED), _CENSORED_ROWS / _FITTED_ROWS
    places = np.interp(-top * np.linspace(1, 0, 200).clip(censored), -reaching, EDGES)
    scale, shares = (places.mean() - places[0]) / (1 - censored), [top]
    while (share := shares[0] + max(_ROWS_TOGETHER / n, min(_GROWTH * shares[0], _STEP))) < 1 - 0.5 * _STEP:
        shares.insert(0, share)
    knots = np.append(EDGES[0], np.interp(np.negative(shares), -reaching, EDGES))
    return TailShares(knots, np.log([1, *shares]), max(float(scale), 1e-3))
