"""Do the groups' means differ, when the variables outnumber the rows? Neither test depends on the variables' units."""

import numpy as np

from partita.inference.multiplicity import simes
from partita.inference.permanova import DistanceTest, Trial
from partita.numerics import Array
from partita.numerics.decomposition import log_of, ratio
from partita.numerics.gram import Gram

# Set by simulation: see `_slack`.
_MOST_BIAS = 0.25


def any_variable(p_values: Array) -> float:
    """Simes's test of the variables' own verdicts. It finds a few large differences."""
    return float(np.exp(np.nan_to_num(simes(log_of(p_values)), neginf=-np.inf)))


def standardize(values: Array, frequency: Array) -> None:
    """In place. A gap counts as the variable's mean, which moves no group away from the others."""
    is_gap = np.isnan(values)
    values[is_gap] = 0
    values -= ratio(frequency @ values, np.einsum("i,ij->j", frequency, ~is_gap), 0.0)
    values[is_gap] = 0
    values *= ratio(1, np.sqrt(np.einsum("i,ij,ij->j", frequency, values, values)), 0.0)


def all_variables(values: Array, trial: Trial) -> DistanceTest:
    """The verdict on the distances between standardized rows. It finds many small differences."""
    gram = Gram.of_points(values)
    return trial.test(gram, _slack(gram, trial.groups))


def _slack(gram: Gram, groups: Array) -> float:
    """Standard deviations that come from the same rows shift a more spread group a little, on every variable.

    Among thousands of variables that would pass for a difference, so the test must clear a margin.
    """
    sizes = np.bincount(groups)
    spreads = ratio(np.bincount(groups, gram.squares_to_centroids(groups)), sizes - 1)[sizes > 1]
    return 1 + _MOST_BIAS * float(1 - ratio(spreads.min(initial=np.inf), spreads.max(initial=0), 1.0))


def either(first: float, second: float) -> float:
    """Bonferroni's p-value of two tests."""
    return min(1.0, 2 * min(first, second))
