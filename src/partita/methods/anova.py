"""One-way analysis of variance of each variable."""

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail, p_columns
from partita.summary.moments import Moments


def between_squares(moments: Moments, sizes: Array) -> Array:
    return np.asarray((sizes * moments.centred(sizes)[1] ** 2).sum(axis=0))


def one_way(moments: Moments) -> dict[str, Array]:
    """η² uses the weights as they are; in F, each group counts for its effective size."""
    weight, size = moments.tally.weight, moments.tally.effective_size
    squares = moments.squares * (moments.squares.sum(axis=0) > moments.rounding_noise())
    between = between_squares(moments, weight)
    eta2 = ratio(between, between + squares.sum(axis=0))

    df1 = np.broadcast_to((size > 0).sum(axis=0) - 1, eta2.shape)
    df2 = size.sum(axis=0) - df1 - 1
    within = (squares * ratio(size, weight, 0.0)).sum(axis=0)
    f = ratio(between_squares(moments, size), within, np.inf) * ratio(np.where(df2 > 1e-9, df2, np.nan), df1)
    return {"eta2": eta2, "f": f, "df1": df1, "df2": df2, **p_columns(log_f_tail(f, df1, df2))}
