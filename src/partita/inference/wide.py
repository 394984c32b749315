"""Do the groups' means differ, when the variables outnumber the rows? Neither test depends on the variables' units."""

from typing import Any, NamedTuple

import numpy as np

from partita.inference.markers import marker_log_p
from partita.inference.multiplicity import simes
from partita.inference.permanova import DistanceTest, Trial
from partita.inference.sampling import Estimates
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.gram import Gram, averaging, dense_blocks
from partita.numerics.tails import log_f_tail

# All three were set by simulation.
_MARGIN, _MARGIN_FOR_SKEW, _FEW_AMOUNTS = 0.1, 8, 3


def any_variable(estimates: Estimates) -> float:
    """Simes's test of each group against the rest, on each variable. It finds a few large differences.

    The least of thousands of p-values lies far in the tail, where Welch's test is fooled by a small group that happens
    to look tight. So the smaller side gives the degrees of freedom (Hsu), and no side counts as tighter, beside the
    other, than it is on the average variable. `with_usual_spreads` lifts only a clearly wider or more clumped
    group, which costs markers less power.
    """
    (own, rest, covariance, most_df), sides = estimates.errors, estimates.sides
    shares = ratio(own.cautious, own.cautious + rest.cautious)
    usual = ratio(np.nansum(shares, axis=1), np.isfinite(shares).sum(axis=1), 0.0)[:, None]
    variance = np.maximum(ratio(own.cautious, usual, 0.0), ratio(rest.cautious, 1 - usual, 0.0))
    # Under a design, the two sides may vary together.
    variance *= 1 - ratio(2 * np.sqrt(own.factor * rest.factor) * covariance, own.cautious + rest.cautious, 0.0)
    f = ratio((sides.deviation - sides.rest.deviation) ** 2, variance, np.inf)
    guard = log_f_tail(f, 1, np.maximum(np.minimum(np.minimum(own.df, rest.df), most_df), 1))
    return float(np.exp(np.nan_to_num(simes(np.maximum(marker_log_p(estimates), guard).ravel()), neginf=-np.inf)))


def _standardize(values: Array) -> None:
    """In place, to a sum of squares of 1. A gap counts as the variable's mean, which parts no groups."""
    is_gap = np.isnan(values)
    values[is_gap] = 0
    values -= ratio(values.sum(axis=0), len(values) - is_gap.sum(axis=0), 0.0)
    values[is_gap] = 0
    values *= ratio(1, np.sqrt(np.einsum("ij,ij->j", values, values)), 0.0)


class _Evidence(NamedTuple):
    """What the margins rest on. Each adds up over the variables."""

    residual_squares: Array
    """For each row."""
    squared_skewness: Array
    """Beyond what normal rows show by chance. The skew that zeros make has a margin of its own."""
    zero_scores: Array
    """For each row: its zeros, each counted for what its variable passes on."""


def all_variables(values: Any, trial: Trial) -> DistanceTest:
    """The verdict on the distances between standardized rows, dense or sparse. It finds many small differences.

    Standard deviations that come from the same rows shift some groups a little. Among thousands of variables that
    would pass for a difference, so the test must clear a margin.
    """
    found: list[_Evidence] = []

    def standardized(block: Array) -> Array:
        is_zero = block == 0
        _standardize(block)
        found.append(_evidence(block, is_zero, trial.groups))
        # A long tail inflates its own standard deviation. To first order, this gives it back its weight.
        for row in block:
            row *= 1 + row * row
        return block

    gram, p = Gram.of_blocks(map(standardized, dense_blocks(values))), values.shape[1]
    squares, skewness, scores = (np.sum(same, axis=0) for same in zip(*found, strict=True))
    slack = 1 + _margin_for_spreads(squares, max(skewness / p, 0), trial.groups)
    return trial.test(gram, slack + _margin_for_zeros(scores / np.sqrt(p), p, trial.groups))


def _evidence(values: Array, is_zero: Array, groups: Array) -> _Evidence:
    n, n_zeros, residuals = len(groups), is_zero.sum(axis=0), (averaging(groups) @ values)[groups]
    residuals -= values
    squares, cubes = np.einsum("ij,ij->j", residuals, residuals), np.einsum("ij,ij,ij->j", *[residuals] * 3)
    skewness = (1 - n_zeros / n) @ (n * ratio(cubes**2, squares**3 * (squares > 1e-20), 0.0) - 6 / n)
    passed_on = np.minimum(ratio(_FEW_AMOUNTS, n - n_zeros, 0.0), 1)
    scores = np.einsum("ij,j->i", is_zero, ratio(passed_on, np.sqrt(n_zeros * (1 - n_zeros / n)), 0.0))
    return _Evidence(np.einsum("ij,ij->i", residuals, residuals), skewness, scores)


def _margin_for_spreads(residual_squares: Array, squared_skewness: float, groups: Array) -> float:
    """A more spread group is shifted, above all under skew."""
    sizes = np.bincount(groups)
    spreads = ratio(np.bincount(groups, residual_squares), sizes - 1)[sizes > 1]
    inequality = 1 - ratio(spreads.min(initial=np.inf), spreads.max(initial=0), 1.0)
    return float(inequality**2 * (_MARGIN + _MARGIN_FOR_SKEW * squared_skewness / len(groups)))


def _margin_for_zeros(scores: Array, p: int, groups: Array) -> float:
    """A variable's few amounts set its scale themselves, so a group with fewer but larger ones seems to have less.

    Of the gap in the groups' shares of zeros, a variable with k amounts passes about 1 / k on to its standardized
    means. Only the gap that the variables have in common counts, so species that replace each other cost no power.
    """
    n, sizes = len(groups), np.bincount(groups)
    means = np.bincount(groups, scores) / sizes
    variances = ratio(np.bincount(groups, (scores - means[groups]) ** 2), sizes - 1, 0.0)
    beyond_chance = sizes @ (means - scores.mean()) ** 2 - (1 - sizes / n) @ variances
    # By chance, each variable has (groups − 1) / (n − 1) of its sum of squares between the groups.
    margin = float(max(beyond_chance, 0) * (n - 1) / ((len(sizes) - 1) * p))
    # Where the gap is wide, most samples also miss the few largest amounts altogether.
    return margin * (1 + margin)


def either(first: float, second: float) -> float:
    """Bonferroni's p-value of two tests."""
    return min(1.0, 2 * min(first, second))
