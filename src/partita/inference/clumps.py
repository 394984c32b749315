"""What many amounts know of the clumps that a sample missed.

A group that holds its amounts in few large clumps often shows none of them, and then looks both low and tight. No test
of that variable alone can tell this from a lower mean. The size of its clumps on the other variables can.

Of values that are never negative, Σx²/Σx is the size of a clump, and the mean over that size is the share of the rows
that carry the variable. Both are exact if the values are all 0 or c.
"""

from typing import NamedTuple, Self

import numpy as np

from partita.inference.sides import Sides
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.powers import shifted
from partita.summary.tally import others

_CLEARLY_CLUMPED, _FEW_CARRY, _ROUNDING, _SLACK = 1.25, 0.5, 1e-12, 1e-3


class _Amounts(NamedTuple):
    mean: Array
    clump: Array

    @classmethod
    def of(cls, weight: Array, sums: Array, squares: Array) -> Self:
        return cls(ratio(sums, weight, 0.0), ratio(squares, sums, 0.0))


def variances_with_missed_clumps(sides: Sides, fewest_variables: int) -> Array | float:
    """The variance of a clumped group that falls short of the others only for the clumps it missed; elsewhere 0."""
    mean = sides.overall + sides.deviation
    mean *= (np.abs(mean) > _ROUNDING * sides.overall) & (sides.count > 0)
    if (is_amount := _may_be_amounts(sides, mean)).sum() < fewest_variables:
        return 0.0
    mean *= is_amount
    weight = np.broadcast_to(sides.weight, mean.shape)
    sums = weight, weight * mean, weight * (sides.scatter * sides.size + mean**2)
    own, rest = _Amounts.of(*sums), _Amounts.of(*map(others, sums))
    clumping = _clumping(own, rest, fewest_variables)
    variances = _if_short_by_chance(rest, own, clumping)
    # Where most groups are clumped, each looks like its rest. Only the even ones show it up.
    if len(mean) > 2 and (is_even := clumping[:, 0] < 1 / _CLEARLY_CLUMPED).any():
        even = _Amounts.of(*(one[is_even].sum(axis=0) for one in sums))
        variances = np.maximum(variances, _if_short_by_chance(even, own, _clumping(own, even, fewest_variables)))
    return variances


def _clumping(own: _Amounts, other: _Amounts, fewest_variables: int) -> Array:
    """For each group, how many times both larger and fewer its clumps are, on the usual variable that both sides have.

    A group that merely has more of everything has larger clumps but no fewer, and so gets 1.
    """
    in_both = (own.clump > 0) & (other.clump > 0)
    count = in_both.sum(axis=1, keepdims=True)
    larger, higher = (
        ratio(np.log(np.where(in_both, ratio(a, b), 1)).sum(axis=1, keepdims=True), count, 0.0)
        for a, b in ((own.clump, other.clump), (own.mean, other.mean))
    )
    fewer = larger - higher
    agreed = np.clip(larger, np.minimum(fewer, 0), np.maximum(fewer, 0))
    return np.asarray(np.exp(agreed * (2 * count >= fewest_variables)))


def _if_short_by_chance(other: _Amounts, own: _Amounts, clumping: Array) -> Array | float:
    if not (is_clumped := clumping > _CLEARLY_CLUMPED).any():
        return 0.0
    may_have_missed = is_clumped & (own.mean < other.mean) & (own.mean <= _FEW_CARRY * own.clump)
    # The variance shrinks with the mean, which makes a shortfall rarer. Halfway gives the chance of no clump at all.
    halfway = (own.mean + other.mean) / 2
    return np.asarray(may_have_missed * halfway * (clumping * other.clump - halfway))


def _may_be_amounts(sides: Sides, mean: Array) -> Array:
    """If no value is negative, then Σwx · Σ(wx)³ ≥ (Σ(wx)²)² in each group, by Cauchy and Schwarz."""
    with np.errstate(over="ignore", invalid="ignore"):
        squares, cubes = shifted(sides.second, mean)[2], shifted(sides.third, mean)[3]
        is_skewed_enough = sides.weight * mean * cubes >= (1 - _SLACK) * squares**2
    return np.asarray(((mean >= 0) & (is_skewed_enough | (sides.second[2] == 0))).all(axis=0))
