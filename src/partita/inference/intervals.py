"""Intervals for means and shares, and the ellipses that plots draw."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from partita.inference.markers import TILT
from partita.inference.means import Means
from partita.inference.pooled import Pooled
from partita.inference.sampling import Estimates
from partita.numerics import Array
from partita.numerics.decomposition import ratio


def student_margins(estimates: Estimates, alpha: float) -> Array:
    """Half the width of Student's interval for each group's mean."""
    own = estimates.errors.own
    return np.asarray(student(own.df, alpha) * np.sqrt(own.cautious))


def median_margins(estimates: Estimates, alpha: float) -> Array:
    """Woodruff's interval for a median runs between the quantiles that lie this far from a half. NaN if there are none.

    The share of rows under the median is taken to have the design effect of the mean, or 1 if that is more.
    """
    variance = ratio(np.maximum(estimates.design_effects, 1) / 4, estimates.sides.size)
    margins = student(estimates.errors.own.df, alpha) * np.sqrt(variance)
    return np.where(margins < 0.5, margins, np.nan)


def plotted_margins(estimates: Estimates, alpha: float) -> Array:
    """The same, as wide on both sides as skew makes it on the longer one."""
    means, margins = Means.of_each_variable(estimates), student_margins(estimates, alpha)
    sds = np.sqrt(estimates.sides.variance * estimates.sides.size)
    half = margins**2 / 2 * ratio(TILT * np.abs(np.nan_to_num(means.skewness[..., 0].T)), sds, 0.0)
    return np.asarray(half + np.sqrt(half**2 + margins**2))


def wilson(share: Array, size: Array, df: Any, alpha: float) -> tuple[Array, Array]:
    """The score interval of a share of `size` independent rows."""
    pull = ratio(student(df, alpha) ** 2, size)
    centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.maximum((centre - margin) / (1 + pull), 0), np.minimum((centre + margin) / (1 + pull), 1)


def student(df: Any, alpha: float) -> Array:
    distinct, places = np.unique(df, return_inverse=True)
    quantiles = special.stdtrit(np.where(distinct > 0, np.minimum(distinct, 1e15), np.nan), 1 - alpha / 2)
    return np.asarray(quantiles[places].reshape(np.shape(df)))


def median_gap_p(gaps: Array, reaches: tuple[Array, Array], alpha: float) -> Array:
    """That two medians are equal, from how far each one's interval reaches toward the other."""
    z = ratio(gaps * special.ndtri(1 - alpha / 2), np.hypot(*reaches), np.inf)
    # Among tied values, an interval often ends just on the other median.
    return np.where(gaps > np.maximum(*reaches), 2 * special.ndtr(-z), 1.0)


def normal_region(covariance: Array, alpha: float) -> Array:
    """The matrix of the ellipse that holds all but `alpha` of a normal law."""
    return np.asarray(covariance * special.chdtri(covariance.shape[-1], alpha))


def mean_region(covariance: Array, n: Any, alpha: float) -> Array:
    """Hotelling's confidence ellipse for the mean of n rows in a plane."""
    return np.asarray(covariance * 2 * (n - 1) / (n * (n - 2)) * special.fdtri(2, n - 2, 1 - alpha))


class MeanErrors(NamedTuple):
    """What gaps or a design do to the groups' mean scores, as groups × axes."""

    inflation: Array
    """Each mean's variance, over that of as many complete and independent rows."""
    df: Array

    def region(self, covariance: Array, n: float, group: int, pair: list[int], alpha: float) -> Array | None:
        """As `mean_region`; None with under 4 degrees of freedom."""
        size, scale = min(self.df[group, pair].min() + 1, n), np.sqrt(self.inflation[group, pair])
        if size < 5 - 1e-9 or not np.isfinite(scale).all():
            return None
        return mean_region(covariance * np.outer(scale, scale) * size / n, size, alpha)


def mean_errors(pooled: Pooled, estimates: Estimates, groups: Array, loads: Array) -> MeanErrors | None:
    """Each variable counts for the square of its load on an axis. None if the rows are complete and independent."""
    if pooled.reliability is None:
        return None
    shares = ratio(loads**2, (loads**2).sum(axis=0), 1 / len(loads))
    # A group that lacks a variable, or lies in one unit, is left with next to no degrees of freedom.
    effects = 1 / np.maximum(pooled.reliability, 1e-12)
    df = np.maximum(np.broadcast_to(estimates.errors.own.df, estimates.sides.deviation.shape)[groups], 1e-12)
    inflation = effects @ shares
    return MeanErrors(inflation, inflation / ((effects / df) @ shares))


def error_scale(pooled: Pooled) -> float:
    """What W is multiplied by, for its ellipse to hold 68 % of a group's rows."""
    return float(2 * special.fdtri(2, pooled.described.df_within, 0.68) / pooled.described.df_within)
