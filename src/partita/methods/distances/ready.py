"""A table of distances that the user has computed."""

from typing import Any

import numpy as np

from partita.methods.distances.measures import Place
from partita.numerics import Array
from partita.numerics.gram import bands
from partita.vocabulary.errors import DataError


def check_distances(distances: Array, place: Place) -> None:
    def refuse(is_faulty: Any, fault: str, start: int = 0) -> None:
        if is_faulty.any():
            raise DataError("bad_distances", fault=fault, place=place(start + int(is_faulty.argmax())))

    refuse(~np.isfinite(distances).all(axis=1), "distance_is_missing")
    # Such tables are often computed in single precision.
    rounding = 1e-5 * np.abs([distances.min(), distances.max()]).max()
    refuse(distances.min(axis=1) < -rounding, "distance_is_negative")
    refuse(distances.diagonal() > 100 * rounding, "distance_to_itself")
    for band in bands(len(distances)):
        gaps = np.abs(distances[band] - distances[:, band].T).max(axis=1)
        refuse(gaps > rounding, "distances_not_symmetric", band.start)


def look_like_distances(values: Any) -> bool:
    """A table of links is symmetric too, but is mostly zero."""
    n_rows, width = values.shape
    if not isinstance(values, np.ndarray) or n_rows != width or n_rows < 4 or values.diagonal().any():
        return False
    return bool(
        np.allclose(values[:100, :100], values[:100, :100].T) and (values > 0).sum() > 0.9 * n_rows * (width - 1)
    )


def distance_keys(distances: Array, groups: Array) -> Array:
    """A number for each row, from its distances to the others and what those are like, but not from their order."""
    keys = groups.astype(np.uint64)
    for _ in range(3):
        # Whole numbers add up to the same sum in any order.
        others, keys = _scrambled(keys + np.uint64(1)), np.empty_like(keys)
        for band in bands(len(keys), 64):
            bits = (distances[band] / (distances[band].max(axis=1, keepdims=True) + 1e-300)).astype(np.float32)
            keys[band] = _scrambled(bits.view(np.uint32) + others).sum(axis=1)
    return keys


def _scrambled(bits: Array) -> Array:
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> 29
    return bits
