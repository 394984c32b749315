"""Exact tails of 2 × 2 tables with fixed margins, in log space, for millions of tables at once."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from partita.numerics import Array


def one_sided_test(count: Any, size: Any, marked: Any, total: Any, *, mid_p: bool = False) -> tuple[Array, Array]:
    """The log tail and its signed normal quantile, for `count` marked items in a draw of `size`.

    The tail is the upper one where the count exceeds its expectation, else the lower one.
    """
    (a, size, marked, total), positions = _distinct(count, size, marked, total)
    b, c, d = size - a, marked - a, total - size - marked + a
    direction = np.sign(a * d - b * c)
    # Swapping the columns turns an upper tail into a lower one.
    a, b, c, d = np.where(direction > 0, (b, a, d, c), (a, b, c, d))
    log_tail = np.minimum(_log_probability(a, b, c, d) + np.log(_lower_terms(a, b, c, d) + (0.5 if mid_p else 1)), 0)
    if mid_p:
        log_tail = np.where(log_tail > -np.log(2), np.log1p(-np.exp(log_tail)), log_tail)
    quantile = direction * np.maximum(-special.ndtri_exp(log_tail), 0) + 0.0
    return log_tail[positions], quantile[positions]


def _distinct(*values: Any) -> tuple[list[Array], Array]:
    """The distinct combinations of the broadcast values, and where each cell finds its own."""
    arrays = [np.asarray(value, dtype=float) for value in values]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    key, span = np.zeros((), dtype=np.int64), 1
    for array in arrays:
        codes, kinds = pd.factorize(array.ravel())
        if span * len(kinds) > 2**62:
            key, span = pd.factorize(key.ravel())[0].reshape(key.shape), key.size
        key, span = key * len(kinds) + codes.reshape(array.shape), span * len(kinds)
    positions, keys = pd.factorize(key.ravel())
    example = np.empty(len(keys), dtype=np.intp)
    example[positions] = np.arange(len(positions))
    return [np.broadcast_to(array, shape).flat[example] for array in arrays], positions.reshape(shape)


def _log_probability(a: Array, b: Array, c: Array, d: Array) -> Any:
    """ln P of the table (a, b; c, d), in Loader's saddle-point form, where no large terms cancel."""
    total = a + b + c + d
    cells, margins = np.array([a, b, c, d]), np.array([a + b, c + d, a + c, b + d])
    expected = margins[[0, 0, 1, 1]] * margins[[2, 3, 2, 3]] / np.maximum(total, 1)
    return (_stirling_rest(margins) - _stirling_rest(cells) - _deviance(cells, expected)).sum(0) - _stirling_rest(total)


def _stirling_rest(n: Array) -> Any:
    """ln n! − (n ln n − n)."""
    large = np.maximum(n, 20)
    t = 1 / large**2
    series = (1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - t / 1188) * t) * t) * t) / large
    return np.where(n < 20, special.gammaln(n + 1) - special.xlogy(n, n) + n, np.log(2 * np.pi * large) / 2 + series)


def _deviance(count: Array, expected: Array) -> Array:
    """x ln(x/e) + e − x, by its series where x is close to e."""
    v = (count - expected) / np.maximum(count + expected, 1e-300)
    series = (count - expected) * v + 2 * count * v**3 * np.polyval(1 / np.arange(19, 2, -2), v * v)
    return np.where(np.abs(v) < 0.1, series, special.kl_div(count, expected))


def _lower_terms(a: Array, b: Array, c: Array, d: Array) -> Array:
    """P(N < a) / P(N = a), each term from the one before. Tables drop out as they converge."""
    sums, last = np.zeros_like(a), np.ones_like(a)
    live, done, width = np.flatnonzero(a * d > 0), 0, 4
    while live.size:
        step = np.arange(done, done + width)
        ratios = np.maximum(a[live, None] - step, 0) * np.maximum(d[live, None] - step, 0)
        ratios /= (b[live, None] + step + 1) * (c[live, None] + step + 1)
        terms = last[live, None] * np.cumprod(ratios, axis=1)
        sums[live] += terms.sum(axis=1)
        last[live] = terms[:, -1]
        live = live[last[live] > 1e-19 * sums[live]]
        done, width = done + width, min(2 * width, 4 + 1_000_000 // (live.size + 1))
    return sums
