"""Simultaneous intervals for the differences between the groups' means. Columns are variables × pairs."""

from dataclasses import replace

import numpy as np

from partita.inference.adjusted import Guard, compare_means, expected, lean, satterthwaite
from partita.inference.comparisons import AllEqual
from partita.inference.means import Means
from partita.inference.pooled import Pooled
from partita.inference.sampling import Estimates
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.studentized_range import range_critical_value, range_tail


def tukey(pooled: Pooled, alpha: float) -> dict[str, Array]:
    """Tukey–Kramer: one variance for all groups."""
    tested, (first, second) = pooled.tested, np.triu_indices(len(pooled.counts), 1)
    variance = np.outer(tested.within.diagonal() / tested.df_within, pooled.difference_variances())
    if pooled.reliability is not None:
        rows = (tested.sizes[:, None] * pooled.reliability[:, : len(variance)]).T
        variance *= (ratio(1, rows[:, first]) + ratio(1, rows[:, second])) / (
            1 / tested.sizes[first] + 1 / tested.sizes[second]
        )
    return _simultaneous(pooled.sized.deviations.T, variance, np.full(variance.shape, tested.df_within), alpha)


def games_howell(estimates: Estimates, groups: Array, alpha: float) -> dict[str, Array]:
    """The same with each group's own variance, and Welch's degrees of freedom."""
    own, (first, second) = estimates.errors.own, np.triu_indices(len(groups), 1)
    of_mean = np.where(own.df > 0, own.cautious, np.nan)[groups].T
    variance = of_mean[:, first] + of_mean[:, second]
    df = ratio(1, sum(ratio(ratio(of_mean[:, x], variance) ** 2, own.df[groups[x]].T) for x in (first, second)))
    return _simultaneous(estimates.sides.deviation[groups].T, variance, df, alpha)


def _simultaneous(means: Array, variance: Array, df: Array, alpha: float) -> dict[str, Array]:
    n_groups = means.shape[1]
    first, second = np.triu_indices(n_groups, 1)
    difference, unit = means[:, first] - means[:, second], np.sqrt(variance / 2)
    margin = range_critical_value(alpha, n_groups, df) * unit
    limits = {"difference": difference, "low": difference - margin, "high": difference + margin}
    return limits | {"df": df, "p_adjusted": range_tail(ratio(np.abs(difference), unit), n_groups, df)}


def trusted(pairs: Means, slack: Array, n_groups: int, alpha: float) -> dict[str, Array]:
    """The differences that the adjusted test would not reject. Each problem is one variable of one pair."""
    # With these weights, H is the squared difference, and E is its variance.
    comparison, is_known = AllEqual(np.full(pairs.values.shape[:2], 2.0)), (pairs.df > 0).all(axis=(1, 2))
    difference, expectation = -np.diff(pairs.values[..., 0])[:, 0], expected(pairs, comparison)
    df = np.minimum(satterthwaite(pairs, comparison, ratio(pairs.blocks, expectation[:, None])), pairs.most_df)
    # The variance grows with the gap, at one rate if the first mean is the higher, and at another if it is the lower.
    unit_gap, guard = np.broadcast_to([[0.5], [-0.5]], pairs.values.shape), Guard.of(pairs, comparison)
    tilts = np.array([lean(replace(pairs, values=x), comparison, expectation)[:, 0] for x in (unit_gap, -unit_gap)])

    def tested(variance: Array, df: Array, tilts: Array) -> tuple[Array, Array, Array]:
        """How far the interval reaches down and up, where x² = q² (1 + tilt x) variance / 2; and the p-value."""
        variance, df = variance[:, 0, 0] * slack / 2, np.where(is_known, df, np.nan)
        squared = range_critical_value(alpha, n_groups, df) ** 2 * variance
        down, up = (half + np.sqrt(half**2 + squared) for half in squared / 2 * tilts)
        q = ratio(np.abs(difference), np.sqrt(variance * (1 + (tilts * [difference, -difference]).max(axis=0))))
        return down, up, range_tail(q, n_groups, df)

    pooled = tested(guard.expectation, np.where(guard.is_needed, guard.df, np.nan), 0 * tilts)
    down, up, p_adjusted = np.fmax(tested(expectation, df, tilts), pooled)
    p_verdict = np.exp(np.nan_to_num(compare_means(pairs, slack=slack).log_p, neginf=-np.inf))
    difference = np.where((pairs.sizes > 0).all(axis=(1, 2)), difference, np.nan)
    limits = {"difference": difference, "low": difference - down, "high": difference + up}
    return limits | {"p_verdict": p_verdict, "p_adjusted": np.fmax(p_adjusted, p_verdict)}
