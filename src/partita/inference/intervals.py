"""Intervals for means and for their differences, and the ellipses that plots draw."""

from typing import Any

import numpy as np
from scipy import special

from partita.inference.pooled import Pooled
from partita.numerics import Array
from partita.numerics.decomposition import ratio


def tukey(pooled: Pooled, alpha: float) -> dict[str, Array]:
    """Tukey–Kramer, as pairs × variables: one variance for all groups."""
    tested = pooled.tested
    variance = np.outer(pooled.difference_variances(), tested.within.diagonal() / tested.df_within)
    return _differences(pooled, variance, np.full(variance.shape, tested.df_within), alpha)


def games_howell(pooled: Pooled, alpha: float) -> dict[str, Array]:
    """The same with each group's own variance, and Welch's degrees of freedom."""
    (of_mean, df), (first, second) = _variances_of_means(pooled), np.triu_indices(len(pooled.counts), 1)
    variance, fourth = of_mean[first] + of_mean[second], ratio(of_mean**2, df)
    return _differences(pooled, variance, ratio(variance**2, fourth[first] + fourth[second]), alpha)


def mean_margins(pooled: Pooled, alpha: float) -> Array:
    """Half the width of Student's interval for each group's mean of each variable, then of each covariate."""
    of_mean, df = _variances_of_means(pooled)
    return np.asarray(special.stdtrit(np.where(df > 0, df, np.nan), 1 - alpha / 2) * np.sqrt(of_mean))


def _variances_of_means(pooled: Pooled) -> tuple[Array, Array]:
    df = pooled.tested.sizes[:, None] - 1
    return ratio(pooled.moments.squares / pooled.moments.tally.weight, df), df


def _differences(pooled: Pooled, variance: Array, df: Array, alpha: float) -> dict[str, Array]:
    from partita.numerics.studentized_range import range_critical_value, range_tail

    means, n_groups = pooled.tested.deviations, len(pooled.counts)
    first, second = np.triu_indices(n_groups, 1)
    difference, unit = means[first] - means[second], np.sqrt(variance / 2)
    margin = range_critical_value(alpha, n_groups, df) * unit
    limits = {"difference": difference, "low": difference - margin, "high": difference + margin}
    return limits | {"df": df, "p_adjusted": range_tail(ratio(np.abs(difference), unit), n_groups, df)}


def normal_region(covariance: Array, alpha: float) -> Array:
    """The matrix of the ellipse that holds all but `alpha` of a normal law."""
    return np.asarray(covariance * special.chdtri(covariance.shape[-1], alpha))


def mean_region(covariance: Array, n: Any, alpha: float) -> Array:
    """Hotelling's confidence ellipse for the mean of n rows in a plane."""
    return np.asarray(covariance * 2 * (n - 1) / (n * (n - 2)) * special.fdtri(2, n - 2, 1 - alpha))


def error_scale(pooled: Pooled) -> float:
    """What W is multiplied by, for its ellipse to hold 68 % of a group's rows."""
    return float(2 * special.fdtri(2, pooled.described.df_within, 0.68) / pooled.described.df_within)
