"""Does a group's mean differ from that of all the other rows? The test holds under skew and unequal spreads."""

import numpy as np

from partita.inference.laws import f_test, p_columns
from partita.inference.sampling import Estimates
from partita.inference.sides import Sides
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail, log_skewed_tail, log_two_sided_normal

# A skewed sample whose mean falls short also understates its variance. Theory gives 2/3 of skewness × shortfall, but
# such samples understate their skewness too. This value was set by simulation.
TILT = 1.5


def is_nearly_normal(size: Array, skewness: Array | float) -> Array:
    """Whether the mean of so many rows is so close to normal that a test with its own variance needs no guard."""
    return np.asarray((size >= 30 - 1e-9) & (skewness**2 < 0.01 * size))


def beyond_chance(skewness: Array, size: Array | float) -> Array:
    """Less what so many normal rows would show, whose skewness has a variance of 6 / size."""
    return np.asarray(np.sign(skewness) * np.sqrt(np.maximum(skewness**2 - ratio(6, size, np.inf), 0)))


def marker_log_p(estimates: Estimates) -> Array:
    """Welch's test, corrected for skew; and where that is not enough, the larger of it and a permutation test."""
    a, b, (own, rest, covariance, most_df) = estimates.sides, estimates.sides.rest, estimates.errors
    gap, rows_variance = a.deviation - b.deviation, a.variance + b.variance
    variance = np.maximum(own.cautious + rest.cautious - 2 * np.sqrt(own.factor * rest.factor) * covariance, 0)
    noise = sum(ratio(ratio(x.cautious, own.cautious + rest.cautious, 0.0) ** 2, x.df, 0.0) for x in (own, rest))
    fewest_df = np.minimum(own.df, rest.df)
    df = np.minimum(np.where(noise > 0, ratio(1, noise), fewest_df), most_df)
    # Where no row varies, the units are taken to be as alike within as they can be.
    design_effect = np.where(
        rows_variance > 0, ratio(variance, rows_variance), ratio(np.minimum(a.size, b.size), fewest_df + 1)
    )
    clustering = np.maximum(design_effect, 1)

    skewness = ratio(a.size * a.skewness + b.size * b.skewness, a.size + b.size)
    own_cubes, rest_cubes = (
        ratio(side.variance, rows_variance, 0.0) ** 1.5 * side.h3 * side.size**1.5 for side in (a, b)
    )
    signed = np.sign(gap) * np.nan_to_num(beyond_chance(skewness, a.size + b.size)) * np.sqrt(clustering)
    # What a design cancels of the gap's variance, it does not cancel of the values that one side lacks.
    short = np.maximum(-signed * own_cubes, signed * rest_cubes) * np.sqrt(ratio(clustering, design_effect, 1.0))
    log_p = _skewed_student(ratio(np.abs(gap), np.sqrt(variance), np.inf), signed * (own_cubes - rest_cubes), short, df)

    smaller = np.minimum(np.minimum(a.size, b.size) / clustering, fewest_df + 1)
    doubtful = ~is_nearly_normal(smaller, skewness)
    z, gamma = _under_one_law(a, b)
    z = ratio(z, np.sqrt(design_effect), np.inf)
    if estimates.samples_units:
        z = np.minimum(z, _among_like_units(estimates, gap, variance))
    z, gamma = np.minimum(z[doubtful], 1e150), (gamma * np.sqrt(clustering))[doubtful]
    guard = log_two_sided_normal(z)
    # Skew thickens the long tail only beyond one sd, and the short one only within it.
    is_thicker = ~np.where(gamma < 0, z >= 1, z <= 1)
    skewed = np.minimum(np.log(2) + log_skewed_tail(z[is_thicker], gamma[is_thicker]), 0)
    guard[is_thicker] = np.maximum(guard[is_thicker], skewed)
    log_p[doubtful] = np.maximum(log_p[doubtful], guard)
    return np.where(a.count * b.count > 0, np.where((fewest_df > 0) & (gap != 0), log_p, 0.0), np.nan)


def _skewed_student(u: Array, lean: Array, short: Array, df: Array) -> Array:
    """Hall's transformation where the gap's skewness `lean` is toward it; less what the side that falls short may hide.

    `short` is that side's part of the skewness. It counts even where the other side's part cancels it.
    """
    u, lean = np.minimum(u, 1e50), np.maximum(lean, 0)
    t = (u + lean * u**2 / 3 + lean**2 * u**3 / 27 + lean / 6) / np.sqrt(1 + TILT * short * u)
    return log_f_tail(np.minimum(t, 1e150) ** 2, 1, df)


def _under_one_law(a: Sides, b: Sides) -> tuple[Array, Array]:
    """The gap's z, and its skewness, if the rows were dealt to the two sides at random."""
    size, gap = a.size + b.size, a.deviation - b.deviation
    with np.errstate(over="ignore", invalid="ignore"):
        squares = sum(side.size * ratio(side.about_overall[0][2], side.second[0], 0.0) for side in (a, b))
        cubes = sum(side.size * ratio(side.about_overall[1][3], side.third[0], 0.0) for side in (a, b))
        variance = ratio(squares, size - 1, 0.0) * (a.h2 + b.h2)
        gamma = np.sign(gap) * cubes * (a.h3 - b.h3) * ratio(size, (size - 1) * (size - 2) * variance**1.5, 0.0)
    return ratio(np.abs(gap), np.sqrt(variance), 0.0), np.where(np.isfinite(gamma), gamma, 0)


def _among_like_units(estimates: Estimates, gap: Array, variance: Array) -> Array:
    """The gap's z if the units of both sides vary alike. A few units can agree by chance, however their rows vary."""
    a, b, (own, rest, _, most_df) = estimates.sides, estimates.sides.rest, estimates.errors
    sides = (a, own), (b, rest)
    # A mean's variance goes as (1 − ρ) / rows + ρ / units, where ρ is the correlation within a unit.
    excess = sum(units.df * (ratio(units.cautious, rows.variance, 1.0) - 1) for rows, units in sides)
    rho = ratio(excess, sum(units.df * (rows.size / (units.df + 1) - 1) for rows, units in sides), 0.0).clip(0, 1)
    of_own, of_rest = ((1 - rho) * rows.h2 + rho / (units.df + 1) for rows, units in sides)
    scale = ratio(own.df * ratio(own.cautious, of_own) + rest.df * ratio(rest.cautious, of_rest), own.df + rest.df)
    # What shared units cancel of the gap's own variance, they cancel of the pooled one too.
    pooled = scale * (of_own + of_rest) * ratio(variance, own.cautious + rest.cautious)
    df = np.maximum(np.minimum(own.df + rest.df, most_df), 1)
    # Wallace's normal equivalent of Student's t. Units that tie exactly give the most that dealing them out could.
    return np.asarray(np.sqrt(np.where(pooled > 0, (df - 0.5) * np.log1p(ratio(gap**2, df * pooled)), df + 1)))


def survey_t_tests(estimates: Estimates) -> dict[str, Array]:
    """R's `svyttest` of each group against the rest."""
    a, b, (own, rest, covariance, df) = estimates.sides, estimates.sides.rest, estimates.errors
    squares, variance = (a.deviation - b.deviation) ** 2, own.variance + rest.variance - 2 * covariance
    f = np.where(a.count * b.count > 0, ratio(squares, variance), np.nan)
    return p_columns(f_test(f, 1, df - 1)["log10_p"] * np.log(10))
