"""Adjustments of p-values for the number of tests. Missing p-values stay missing and are not counted."""

import numpy as np
import pandas as pd

from partita.numerics import Array


def benjamini_hochberg(p: Array) -> Array:
    # Large tables repeat a few p-values many times, so only the distinct ones are sorted.
    codes, distinct = pd.factorize(p, sort=True)
    ranks = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:].cumsum()
    scaled = distinct * ranks[-1:] / ranks
    return np.asarray(np.append(np.minimum.accumulate(scaled[::-1])[::-1], np.nan)[codes])


def holm(p: Array) -> Array:
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
