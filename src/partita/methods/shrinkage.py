"""Drawing a covariance toward its diagonal, so that it can be inverted with few rows. Units do not matter."""

from dataclasses import replace
from numbers import Real

import numpy as np

from partita.methods.scatter import Scatter
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary.errors import DataError


def intensity(shrinkage: object, scatter: Scatter, df: float) -> float:
    """The user's number, or Schäfer and Strimmer's: the share of the squared correlations that is noise on `df`."""
    if shrinkage is None or (isinstance(shrinkage, Real) and 0 <= float(shrinkage) <= 1):
        return float(shrinkage or 0)
    if shrinkage != "auto":
        raise DataError(f"shrinkage must be a number from 0 to 1, or 'auto'; got {shrinkage!r}.")
    scale = ratio(1.0, scatter.within.diagonal(), 0.0)
    p = np.count_nonzero(scale)
    squares = max(float(scale @ np.square(scatter.within) @ scale) - p, 0)
    variance = p * (p - 1) + squares
    signal = max(squares - variance / max(scatter.df_within, 1), 0)
    return float(np.clip(ratio(variance, variance + signal * df, 1.0), 1e-6, 1))


def target(scatter: Scatter) -> Array:
    """The diagonal to shrink toward. A variable with no spread within groups is lent a little."""
    within = scatter.within.diagonal()
    return np.where(within > scatter.noise, within, 1e-6 * np.square(scatter.between_root).sum(axis=0))


def shrunk(scatter: Scatter, gamma: float) -> Scatter:
    if not gamma:
        return scatter
    within = scatter.within * (1 - gamma)
    np.fill_diagonal(within, within.diagonal() + gamma * target(scatter))
    return replace(scatter, within=within)
