"""The transition formula, which places fitted, supplementary, resampled and new lines alike."""

from typing import Any

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary.errors import DataError


def transition(counts: Any, totals: Array, standard: Array) -> Array:
    """A line's coordinates are its profile times the other side's standard coordinates; NaN if it is empty."""
    return ratio(counts @ standard, totals[:, None])


def place_new_rows(standard: Array, counts: Any) -> Array:
    """Axes × rows."""
    values = counts if isinstance(counts, np.ndarray) else counts.data
    if (values < 0).any():
        raise DataError("bad_new_counts", value=values[values < 0][0])
    return transition(counts, counts.sum(axis=1), standard).T
