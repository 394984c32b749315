"""The tails that the fitted rows show when each is left out of the fit, with its unit. They need no law to be assumed.

Rows are counted in fixed bins of `strangeness`, so the counts add up over chunks. They tell of single rows, so only
a few quantiles of them are kept.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from partita.inference.distances import Spreads
from partita.inference.sampling import mean_gaps
from partita.inference.typicality import DistanceLaw, TailShares, strangeness
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.summary.parts.design import Cells

EDGES = np.sinh(np.linspace(-3, 5, 512))
"""The upper edge of each bin."""
# The groups keep their exact law unless, somewhere in its farthest tenth, the rows are too many at this level.
_TAIL, _CLEAR = 0.1, 0.01
# A small group cannot show its own tail, so the rows of all groups count for so many of its own.
_BORROWED_ROWS = 200
_FITTED_ROWS, _MOST_FITTED, _CENSORED_ROWS = 12, 0.2, 2
ROWS_FOR_A_TAIL = _FITTED_ROWS / _MOST_FITTED
"""Among fewer, the power of the tail rests on fewer rows than it should."""
# From one kept quantile to the next: at least so many rows, and otherwise at most this growth or step in the share.
_ROWS_TOGETHER, _GROWTH, _STEP = 5, 0.4, 0.05
_ROUNDING = 1e-9


class UnitMeans(NamedTuple):
    """A line for each unit in each group. With these a row's unit can be left out, whatever chunks its rows are in."""

    keys: Array
    places: Array
    """Each line's position among `keys`, times the number of groups, plus its group. They increase."""
    n_groups: int
    gaps: Array
    shares: Array
    """Of the group's weight."""

    @classmethod
    def of(cls, cells: Cells, of_cells: Moments, of_groups: Moments, present: Array) -> Self:
        """For the `present` groups, which are those with any of the rows that these moments rest on."""
        used = of_cells.tally.count[:, 0] > 0
        units, groups = cells.units[used].astype(np.intp), cells.groups[used]
        gaps = mean_gaps(of_cells, of_groups, cells.groups)[used]
        shares = of_cells.tally.weight[used, 0] / of_groups.tally.weight[groups, 0]
        return cls(cells.sampled.keys, units * len(present) + present.searchsorted(groups), len(present), gaps, shares)

    def of_rows(self, keys: Array, groups: Array, gaps: Array, shares: Array) -> tuple[Array, Array]:
        """The gaps and share of each row's unit; the row's own if it is the whole unit, or the unit the whole group."""
        lines = self.places[:-1].searchsorted(self.keys.searchsorted(keys) * self.n_groups + groups)
        whole = self.shares[lines]
        is_shared = (shares < whole * (1 - _ROUNDING)) & (whole < 1 - _ROUNDING)
        return np.where(is_shared[:, None], self.gaps[lines], gaps), np.where(is_shared, whole, shares)


class Component(NamedTuple):
    """For each row, a part of its gaps from its group's mean."""

    gaps: Array
    scores: Array
    """The same where the distance is a plain sum of squares."""
    shares: Array
    """Of the group's weight: the unit's for the unit's mean, and the row's for what the row adds to that."""


def _dots(first: Component, second: Component) -> Array:
    return np.asarray(np.einsum("ij,ij->i", first.scores, second.scores))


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

    def count(self, lines: Array, unit: Component, own: Component | None, frequency: Array) -> Array:
        """Groups × bins. Each row has its group's line, its unit's mean u, and e, its `own` gaps from that.

        Without the unit, the row's gaps are e + u / rest, and the scatter loses a multiple of uuᵀ and one of eeᵀ. The
        distance follows by Sherman and Morrison's formula, once for each. What is left of the unit is only the scatter
        of its other rows about their own mean. A row that is its own unit has no e.
        """
        sizes, pull, rest = self.sizes[lines, 0], self.laws.pull[lines, 0], np.maximum(1 - unit.shares, _ROUNDING)
        rows, uu = sizes * unit.shares / rest, _dots(unit, unit)
        shares, ue, ee, own_rows = unit.shares, np.zeros(()), np.zeros(()), np.zeros(())
        if own:
            shares, own_rows = own.shares, sizes * ratio(own.shares * unit.shares, unit.shares - own.shares, 0.0)
            ue, ee = _dots(unit, own), _dots(own, own)
            left = np.maximum(1 - pull * own_rows * ee, _ROUNDING)
            uu, ue, ee = uu + pull * own_rows * ue**2 / left, ue / left, ee / left
        along, left = ue + uu / rest, np.maximum(1 - pull * rows * uu, 0)
        distances = ee + (ue + along) / rest + ratio(pull * rows * along**2, left, np.inf)
        if self.spreads.has_few_rows:
            # The covariance was shrunk toward the variances, which that formula leaves as they are.
            gaps, lost = unit.gaps / rest[:, None], rows[:, None] * unit.gaps**2
            if own:
                gaps, lost = gaps + own.gaps, lost + own_rows[:, None] * own.gaps**2
            distances *= self.spreads.stretch(gaps, lost)
        median, far = (landmark[lines, 0] for landmark in self.laws.landmarks)
        bins = EDGES[:-1].searchsorted(strangeness(distances, median, far))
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
