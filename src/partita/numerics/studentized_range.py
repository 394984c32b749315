"""The law of the studentized range, for many values at once: scipy integrates each one by itself."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from partita.numerics import Array

# Past this range, the chance that two pairs both exceed it is nothing beside the chance that one does.
_WIDEST = 30.0
# Of the polynomial that gives an octave's critical values to ten digits.
_DEGREE = 10


@lru_cache(maxsize=8)
def _excess(k: int) -> Any:
    """ln P(range of k normals > w), less the log tail of one difference: a smooth, bounded function of w."""
    from scipy.interpolate import CubicSpline  # Slow to import, and only pairs of groups need it.

    w = np.linspace(0, _WIDEST, 1501)[:, None]
    z = w / 2 + np.linspace(-9, 9, 361)
    log_below = special.log_ndtr(z)
    with np.errstate(divide="ignore"):
        one_is_far = -np.expm1((k - 1) * np.log1p(-np.minimum(np.exp(special.log_ndtr(z - w) - log_below), 1)))
    density = k * np.exp((k - 1) * log_below - z**2 / 2) / np.sqrt(2 * np.pi)
    return CubicSpline(
        w[:, 0], np.log((density * one_is_far).sum(axis=1) * 0.05) - special.log_ndtr(-w[:, 0] / np.sqrt(2))
    )


def range_tail(q: Array, k: int, df: Array) -> Array:
    """P(Q > q) for k means: the range's tail, averaged over the law of ln s by the trapezoid rule."""
    q, df = np.broadcast_arrays(q, df)
    tails = np.full(q.size, np.nan)
    (known,) = (np.isfinite(q) & (df > 0)).ravel().nonzero()
    # Few degrees of freedom need more nodes, so those that are alike are taken together.
    known = known[df.ravel()[known].argsort()]
    for start in range(0, len(known), 200):
        part = known[start : start + 200]
        x, v = q.flat[part][:, None], df.flat[part][:, None]
        reach = 10 / np.sqrt(2 * v)
        span = 2 * reach + 25 / v
        nodes = np.linspace(0, 1, int(np.clip(30 * span.max(), 100, 700)))
        log_s = -np.log1p(x**2 / (2 * v)) / 2 + reach - span * nodes
        w = x * np.exp(log_s)
        log_density = (
            np.log(2) + v / 2 * (np.log(v / 2) - 1) - special.gammaln(v / 2) + v * (log_s - np.expm1(2 * log_s) / 2)
        )
        log_tail = _excess(k)(np.minimum(w, _WIDEST)) + special.log_ndtr(-w / np.sqrt(2))
        tails[part] = np.exp(log_density + log_tail).sum(axis=1) * span[:, 0] * nodes[1]
    return np.asarray(np.minimum(tails, 1)).reshape(q.shape)


def range_critical_value(alpha: float, k: int, df: Array) -> Array:
    """Its logarithm is smooth in that of df, so where df has many values it is interpolated within each octave."""
    distinct, position = np.unique(df, return_inverse=True)
    found, octaves = np.full(len(distinct), np.nan), np.frexp(distinct)[1]
    is_open = distinct > 0
    for octave in np.unique(octaves[is_open & (distinct >= 1)]):
        if (inside := is_open & (octaves == octave)).sum() > 3 * _DEGREE:
            curve = Chebyshev.interpolate(lambda x: np.log(_solved(alpha, k, 2**x)), _DEGREE, (octave - 1, octave))
            found[inside], is_open[inside] = np.exp(curve(np.log2(distinct[inside]))), False
    if is_open.any():
        found[is_open] = _solved(alpha, k, distinct[is_open])
    return found[position].reshape(np.shape(df))


def _solved(alpha: float, k: int, df: Array) -> Array:
    """The critical value lies between those of one t-test and of Bonferroni's."""
    from scipy.optimize import elementwise

    bounds = [
        -np.sqrt(2) * scale * special.stdtrit(df, alpha / tests) for scale, tests in [(0.99, 2), (1.01, k * (k - 1))]
    ]
    find_root: Any = elementwise.find_root
    found = find_root(
        lambda q, v: np.log(range_tail(q, k, v) / alpha),
        (bounds[0], bounds[1]),
        args=(df,),
        tolerances={"xrtol": 1e-10},
    )
    return np.asarray(found.x)
