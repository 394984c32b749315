"""A random key for each row, which depends on its values and a seed alone."""

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.labels import clean_label
from partita.rows.units import digests

# SplitMix64's steps, after which every bit depends on every other.
_STEPS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
_CELLS_AT_A_TIME = 2**16


def row_keys(batch: Batch, seed: int) -> Array:
    """64 bits a row. Rows that are the same on the batch's variables share a key, in whatever batch they come."""
    n_numeric = len(batch.schema.numeric)
    odd = np.random.default_rng([seed, 3]).integers(2**64, size=1 + n_numeric + len(batch.levels), dtype=np.uint64) | 1
    keys = np.full(len(batch), odd[0])
    if batch.numbers.is_row_major and n_numeric:
        step = max(_CELLS_AT_A_TIME // n_numeric, 1)
        for rows in (slice(start, start + step) for start in range(0, len(batch), step)):
            keys[rows] += np.einsum("ij,j->i", _bits(batch.numbers.take(rows)), odd[1 : 1 + n_numeric])
    else:
        for j in range(n_numeric):
            bits = _bits(batch.numbers.column(j))
            keys += np.multiply(bits, odd[1 + j], out=bits)
    for column, factor in zip(batch.levels, odd[1 + n_numeric :], strict=True):
        keys += (digests([str(clean_label(label)) for label in column.labels]) * factor).take(column.codes)
    for shift, factor in _STEPS:
        keys ^= keys >> shift
        keys *= np.uint64(factor)
    return np.asarray(keys ^ (keys >> 31))


def _bits(numbers: Array) -> Array:
    # Adding zero makes one value of 0 and −0.
    values = numbers + 0.0
    if np.isnan(values.min(initial=0)):
        values[np.isnan(values)] = np.inf
    bits = values.view(np.uint64)
    # Round numbers differ only in their high bits, which a product would lose.
    bits ^= bits >> 40
    return np.asarray(bits)
