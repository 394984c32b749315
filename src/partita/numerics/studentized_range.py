"""The law of the studentized range, for many values at once: scipy integrates each one by itself."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline
from scipy.optimize import elementwise

from partita.numerics import Array

# Past this range, the chance that two pairs both exceed it is nothing beside the chance that one does.
_WIDEST = 30.0


@lru_cache(maxsize=8)
def _excess(k: int) -> Any:
    """ln P(range of k normals > w), less the log tail of one difference: a smooth, bounded function of w."""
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
    for start in range(0, len(known), 2000):
        part = known[start : start + 2000]
        x, v = q.flat[part][:, None], df.flat[part][:, None]
        nodes = np.linspace(0, 1, 100 if v.min() > 30 else 700)
        reach = 10 / np.sqrt(2 * v)
        span = 2 * reach + 25 / v
        log_s = -np.log1p(x**2 / (2 * v)) / 2 + reach - span * nodes
        w = x * np.exp(log_s)
        log_density = (
            np.log(2) + v / 2 * (np.log(v / 2) - 1) - special.gammaln(v / 2) + v * (log_s - np.expm1(2 * log_s) / 2)
        )
        log_tail = _excess(k)(np.minimum(w, _WIDEST)) + special.log_ndtr(-w / np.sqrt(2))
        tails[part] = np.exp(log_density + log_tail).sum(axis=1) * span[:, 0] * nodes[1]
    return np.asarray(np.minimum(tails, 1)).reshape(q.shape)


def range_critical_value(alpha: float, k: int, df: Array) -> Array:
    """It lies between the values of one t-test and of Bonferroni's."""
    distinct, position = np.unique(df, return_inverse=True)
    bounds = [
        -np.sqrt(2) * scale * special.stdtrit(distinct, alpha / tests)
        for scale, tests in [(0.99, 2), (1.01, k * (k - 1))]
    ]
    find_root: Any = elementwise.find_root
    found = find_root(
        lambda q, v: np.log(range_tail(q, k, v) / alpha),
        (bounds[0], bounds[1]),
        args=(distinct,),
        tolerances={"xrtol": 1e-10},
    )
    return np.asarray(found.x)[position].reshape(np.shape(df))
