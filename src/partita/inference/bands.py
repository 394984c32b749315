"""Whether clusters are only stretches of one bent band. Its slices are tight too, and a bend can look like a gap."""

import numpy as np

from partita.inference.gaps import GAP, NEARLY_EMPTY, Bar, Thinning, thinning
from partita.numerics import Array
from partita.numerics.curves import along_curve, in_chain_order
from partita.numerics.partitions import Points, nearest, two_nearest, without_gaps

# In a chain, this share of the rows have a neighbour on it as their second nearest centre. A ring is one too.
_ON_CHAIN = 0.85
# A curve that leaves more than this of the inertia about the first axis is as good as straight.
_STRAIGHT = 0.75
# One that leaves this much of all the inertia runs through a thick cloud, in which a bend seldom makes a gap.
_THICK = 0.27
# Relative to the centres, rows that are less dense than this between them are not level.
_LEVEL = 0.85
# Fewer links that are level may be those of kinds that touch.
_FEWEST_LINKS = 4
# In standard errors. k-means puts its cuts where rows happen to be few, so each further cut raises the bar.
_CLEAR_DIPS, _CHANCE_PER_CUT = 1.3, 0.7


def is_chain(rows: Points, centres: Array) -> bool:
    """Whether the clusters follow one another along a line, however it bends, and hardly touch otherwise."""
    first, second = two_nearest(rows.values, in_chain_order(centres)).T
    return bool(np.average(np.abs(first - second) == 1, weights=rows.mass) >= _ON_CHAIN)


def is_band(rows: Points, centres: Array, chain: Array, *, has_gap: bool) -> bool:
    """`chain` are the centres of the cut that best follows any bend. They can be finer than `centres`."""
    direct = _between_neighbours(rows, _chain_labels(rows, centres))
    if direct.passes(NEARLY_EMPTY).any() or direct.total().passes(NEARLY_EMPTY):
        return False
    labels = _chain_labels(rows, chain)
    (places, left), variances = along_curve(rows, labels), np.linalg.eigvalsh(rows.covariance())
    if left >= _STRAIGHT * variances[:-1].sum():
        # The simulated clouds were a fair match, so the least sign of thinning is enough.
        return not has_gap and bool(direct.dip.sum() >= _LEVEL * direct.peak.sum())
    # Two centres cannot follow a bend, so that any cloud would seem thick about their curve.
    if len(chain) > 2 and left >= _THICK * variances.sum() and direct.total().passes(GAP):
        return False
    along = _between_neighbours(rows._replace(values=places[:, None]), labels, middle=(5,))
    return not along.total().passes(Bar(_LEVEL, _CLEAR_DIPS + _CHANCE_PER_CUT * np.sqrt(len(along.peak))))


def is_level_between_gaps(rows: Points, centres: Array) -> bool:
    """Whether a long chain, but for links that are nearly empty, is as dense between its centres as at them."""
    if len(centres) <= _FEWEST_LINKS + 1:
        return False
    links = _between_neighbours(rows, _chain_labels(rows, centres))
    is_filled = ~links.passes(NEARLY_EMPTY)
    is_level = links.dip[is_filled].sum() >= _LEVEL * links.peak[is_filled].sum()
    return bool(is_level and _FEWEST_LINKS <= is_filled.sum() < len(is_filled))


def _chain_labels(rows: Points, centres: Array) -> Array:
    return without_gaps(nearest(rows.values, in_chain_order(centres)))


def _between_neighbours(rows: Points, labels: Array, middle: tuple[int, ...] = (4, 5, 6)) -> Thinning:
    return Thinning(*(one.diagonal(1) for one in thinning(rows, labels, middle)))
