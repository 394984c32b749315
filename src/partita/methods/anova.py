"""One-way analysis of variance of each variable."""

from typing import Any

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
    described = between_squares(moments, weight), squares.sum(axis=0)
    tested = between_squares(moments, size), (squares * ratio(size, weight, 0.0)).sum(axis=0)
    n_groups = (size > 0).sum(axis=0)
    return f_tests(described, tested, n_groups - 1, size.sum(axis=0) - n_groups)


def f_tests(described: tuple[Array, Array], tested: tuple[Array, Array], df1: Any, df2: Any) -> dict[str, Array]:
    """From pairs of between and within sums of squares."""
    eta2 = ratio(described[0], described[0] + described[1])
    df1, df2 = np.broadcast_to(df1, eta2.shape), np.broadcast_to(df2, eta2.shape)
    f = ratio(tested[0], tested[1], np.inf) * ratio(np.where(df2 > 1e-9, df2, np.nan), df1)
    return {"eta2": eta2, "f": f, "df1": df1, "df2": df2, **p_columns(log_f_tail(f, df1, df2))}
