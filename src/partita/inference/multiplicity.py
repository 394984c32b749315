"""Adjustments of p-values for the number of tests. Missing p-values stay missing and are not counted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from partita.numerics import Array

_MANY = 20_000


def benjamini_hochberg(p: Array, among: int | None = None) -> Array:
    """If these are only some of the tests, `among` counts them all, and the others are taken to have found nothing."""
    if among is not None:
        return np.asarray(np.minimum(benjamini_hochberg(p) * among / max(np.count_nonzero(~np.isnan(p)), 1), 1))
    # Large tables of counts repeat a few p-values many times, so only the distinct ones are sorted.
    if len(p) > _MANY and 2 * len(np.unique(some := p[:: len(p) // 1000])) > len(some):
        return _by_sorting(p)
    codes, distinct = pd.factorize(p, sort=True)
    ranks = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:].cumsum()
    scaled = distinct * ranks[-1:] / ranks
    return np.asarray(np.append(np.minimum.accumulate(scaled[::-1])[::-1], np.nan)[codes])


def _by_sorting(p: Array) -> Array:
    """A hash table of millions of distinct values would take several times the memory."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    adjusted, least = np.full(len(p), np.nan), np.inf
    for start in range(0, len(order), _MANY):
        some = order[start : start + _MANY]
        scaled = p[some] * len(order) / (len(order) - start - np.arange(len(some)))
        adjusted[some] = np.minimum(np.minimum.accumulate(scaled), least)
        least = adjusted[some[-1]]
    return adjusted


def holm(p: Array) -> Array:
    """Along the last axis."""
    order, adjusted = np.argsort(p, axis=-1), np.empty(p.shape)
    left = np.count_nonzero(~np.isnan(p), axis=-1, keepdims=True) - np.arange(p.shape[-1])
    scaled = np.maximum.accumulate(np.take_along_axis(p, order, axis=-1) * left, axis=-1)
    np.put_along_axis(adjusted, order, np.minimum(scaled, 1), axis=-1)
    return adjusted


def simes(log_p: Array) -> Array:
    """Along the last axis, the log p-value of the test that none of these hypotheses is false."""
    ordered, count = np.sort(log_p, axis=-1), np.count_nonzero(~np.isnan(log_p), axis=-1, keepdims=True)
    scaled = ordered + np.log(np.maximum(count, 1) / np.arange(1, log_p.shape[-1] + 1))
    return np.asarray(np.fmin.reduce(scaled, axis=-1))


def any_table(adjusted: Iterable[Array]) -> float:
    """From several tables' adjusted p-values, that of the test that none of them has anything to find."""
    least = np.array([np.fmin.reduce(p, initial=np.nan) for p in adjusted])
    return float(np.fmin.reduce(benjamini_hochberg(least)))
