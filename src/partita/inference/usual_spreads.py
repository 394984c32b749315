"""What many variables know of each group's spread.

The least of thousands of p-values belongs to a wide group that happens to look tight there. If that group is wider on
the average variable, it is taken to be so on each, as far as chance could have hidden it.
"""

from dataclasses import replace

import numpy as np

from partita.inference.clumps import variances_with_missed_clumps
from partita.inference.sampling import Estimates
from partita.inference.sides import Sides
from partita.numerics.decomposition import ratio
from partita.summary.tally import others

_MANY_VARIABLES, _CLEARLY_WIDER, _MOST_ERRORS, _BORROWED_DF = 50, 1.5, 4, 10


def with_usual_spreads(estimates: Estimates) -> Estimates:
    sides = estimates.sides
    if estimates.totals or sides.deviation.shape[1] < _MANY_VARIABLES:
        return estimates
    lifted = _with_wider_groups(sides)
    if np.any(least := variances_with_missed_clumps(sides, _MANY_VARIABLES)):
        lifted = replace(lifted, unseen=np.maximum(least * sides.h2 - lifted.variance, 0))
    return estimates if lifted is sides else replace(estimates, sides=lifted)


def _with_wider_groups(sides: Sides) -> Sides:
    variances = sides.variance * sides.size
    df = np.broadcast_to(np.maximum(sides.size - 1, 0), variances.shape)
    relative = ratio(variances * df.sum(axis=0), (df * variances).sum(axis=0), 0.0)
    usual = ratio((df * relative).sum(axis=1), df.sum(axis=1), 1.0)[:, None]
    is_wider = usual * others(df) > _CLEARLY_WIDER * others(df * usual)
    if not is_wider.any():
        return sides
    expected = usual * ratio(others(df * ratio(variances, usual, 0.0)), others(df), 0.0)
    # The standard error of a variance's logarithm, if the excess kurtosis is 2 × skewness².
    error = np.sqrt(ratio(2 + 2 * np.square(np.nan_to_num(sides.skewness)), df, 0.0))
    scale = np.where(is_wider, np.sqrt(ratio(expected, variances, 1.0).clip(1, np.exp(_MOST_ERRORS * error))), 1)
    second, third = (
        [one * scale**j if j else one for j, one in enumerate(sums)] for sums in (sides.second, sides.third)
    )
    # A few rows that are all alike, such as zeros, have no variance to scale up.
    least = is_wider * expected * _BORROWED_DF / (_BORROWED_DF + df)
    second[2] = np.where(variances > 0, second[2], ratio(least * sides.weight**2, sides.factor * sides.size, 0.0))
    return replace(sides, second=second, third=third)
