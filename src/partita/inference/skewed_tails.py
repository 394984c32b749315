"""How much longer the tails of skewed groups are than normal ones. A summary has no fourth moments to say it outright.

Where the rows can be read again, `counted_tails` takes the place of this estimate.

The constants were chosen so that about 1 % of the members of gamma, mildly lognormal and real groups fall under 0.01.
Still longer tails would suit strongly lognormal groups, but let most strangers pass.
"""

import numpy as np
from scipy import special

from partita.inference.sides import Sides
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments

# Unless the skew is clear at this level, the groups keep the exact law of normal ones.
_CLEAR = 1e-3
_PER_SQUARED_SKEWNESS, _LEAST_DF = 0.75, 5
# A small group cannot show its own skewness, so that of all groups counts for so many of its rows.
_BORROWED_ROWS = 30


def heaviness(moments: Moments, kept: Array, sizes: Array, covariance: Array) -> Array:
    """For each group, a `DistanceLaw.heaviness`. `sizes` are effective, and `covariance` is of the `kept` variables."""
    sides, is_used, width = Sides.of(moments), sizes > 3, len(kept)
    if not is_used.any():
        return np.zeros(len(sizes))
    squares, n = np.nan_to_num(sides.skewness[is_used][:, kept]) ** 2, sizes[is_used, None]
    # With weights the cubes weigh w³, and so rest on fewer rows still: this many times, if the weights are lognormal.
    fewer = ratio(sides.count, sides.size, 1.0)[is_used].mean(axis=1, keepdims=True) ** 8
    noise = 6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3)) + 15 * (fewer - 1) / n
    # The skewnesses of two normal variables are correlated as r³.
    sds = np.sqrt(covariance.diagonal())
    shared = np.square(covariance / np.outer(sds, sds))
    overlap = (shared * shared * shared).sum() / width
    if special.chdtrc(squares.size / overlap, (squares / noise).sum() / overlap) > _CLEAR:
        return np.zeros(len(sizes))
    own, rows = np.zeros(len(sizes)), sizes * is_used
    own[is_used] = np.maximum((squares - noise).mean(axis=1), 0)
    excess = (rows * own + _BORROWED_ROWS * np.average(own, weights=rows)) / (rows + _BORROWED_ROWS)
    # Long tails average out over many variables, unless those go to their extremes together.
    found = _PER_SQUARED_SKEWNESS * excess * shared.sum() / width / (width + 2)
    return np.asarray(found / (1 + _LEAST_DF * found))
