"""Sums of the powers of two variables, up to the fourth.

The variables are standardized and the weights are shares, so no offset costs digits and no unit overflows.
"""

from collections.abc import Sequence
from math import comb

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments

_EXPONENTS = np.arange(5)
_BINOMIALS = np.array([[comb(n, k) for k in range(5)] for n in range(5)])
# So many values at a time, their powers stay in the cache.
_CELLS_IN_BAND = 2**16


def power_sums(values: Array, layers: Array | None, pairs: Moments) -> Array:
    """Σh²yᵃxᵇ and Σh³yᵃxᵇ, where h = w/Σw, as variables × 2 × a × b. Only a + b ≤ 4 has a meaning.

    `values` has a line for each variable x, of which the first is y. `pairs` has the moments of y with each.
    """
    total, scales = pairs.tally.weight[0].item(), ratio(1.0, _sds(pairs), 0.0)
    sums, band = np.zeros((len(values), 2, 5, 5)), max(_CELLS_IN_BAND // len(values), 1)
    for start in range(0, values.shape[1], band):
        rows = slice(start, start + band)
        powers = _to_the_cube(values[:, rows], pairs.origin[:, 1:], scales[:, 1:])
        if layers is not None and pairs.tally.is_weighted:
            count, h = layers[0, rows], layers[1, rows] / layers[0, rows] / total
            sums += np.stack([_crossed(powers, count * h * h), _crossed(powers, count * h * h * h)], axis=1)
        else:
            sums += _crossed(powers, None if layers is None else layers[0, rows])[:, None] / [
                [[total**2]],
                [[total**3]],
            ]
    return _moved(sums, np.ones_like(scales), -pairs.offset * scales)


def combine_power_sums(sums: Sequence[Array], pairs: Sequence[Moments], whole: Moments) -> Array:
    """Each part's sums, with a line for each pair of variables, are put on the scales of the whole and added."""
    scales, total = ratio(1.0, _sds(whole), 0.0), np.zeros(sums[0].shape)
    for own, pair in zip(sums, pairs, strict=True):
        share = ratio(pair.tally.weight, whole.tally.weight, 0.0)
        shifts = ((pair.origin - whole.origin) + (pair.offset - whole.offset)) * (share > 0)
        total += _moved(own, _sds(pair) * scales, shifts * scales) * (share ** [2, 3])[..., None, None]
    return total


def _to_the_cube(values: Array, origins: Array, scales: Array) -> Array:
    """The first three powers of the standardized values."""
    z, squares, cubes = powers = np.empty((3, *values.shape))
    np.multiply(np.subtract(values, origins, out=z), scales, out=z)
    np.multiply(np.square(z, out=squares), z, out=cubes)
    return powers


def _crossed(powers: Array, mass: Array | None) -> Array:
    y = np.vstack([np.ones(powers.shape[2]), powers[:, 0]])
    y = y if mass is None else y * mass
    sums = np.zeros((powers.shape[1], 5, 5))
    sums[:, :4, 0] = y.sum(axis=1)
    # One product for each line of y is faster than one of the two matrices, and leaves out what has no meaning.
    for a, line in enumerate(y):
        sums[:, a, 1 : 5 - max(a, 1)] = np.dot(powers[: 4 - a].reshape(-1, len(line)), line).reshape(-1, len(sums)).T
    sums[:, 0, 4] = np.vecdot(powers[1] if mass is None else powers[1] * mass, powers[1])
    sums[:, 4, 0] = sums[0, 0, 4]
    return sums


def _sds(pair: Moments) -> Array:
    return np.sqrt(ratio(pair.squares, pair.tally.weight, 0.0))


def _moved(sums: Array, slopes: Array, shifts: Array) -> Array:
    """The sums once each variable z has become slope · z + shift, by the binomial theorem."""
    left_over = np.maximum(_EXPONENTS[:, None] - _EXPONENTS, 0)
    terms = _BINOMIALS * slopes[..., None, None] ** _EXPONENTS * shifts[..., None, None] ** left_over
    return np.asarray(terms[:, :1] @ sums @ terms[:, 1:].mT)
