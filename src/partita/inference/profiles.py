"""The verdict on a term that has several contrasts of the occasions.

It is Brunner's ANOVA-type test: the trace of H against that of E, its expectation from each group's own covariance, on
degrees of freedom that match their variances. It inverts nothing, so occasions may outnumber subjects. The multivariate
tests seek out the contrast that varies least, and with skew or a small, wide group that one is often tight by chance.
"""

import numpy as np

from partita.inference.adjusted import Guard, expected, lean
from partita.inference.comparisons import Chosen
from partita.inference.means import Means, diagonals
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail


def trace_log_p(means: Means, chosen: Chosen) -> float:
    """`means` is one problem, whose variables are the contrasts of one response. NaN if nothing varies."""
    means = means.lending(to_lone_rows=True)
    expectation, lines = expected(means, chosen), chosen.lines(means.values)
    noise, shares, df = expectation[0].trace(), chosen.diagonal[0], means.df[0].min(axis=1)
    if noise <= 0 or not df.all():
        return np.nan
    blocks = means.blocks / noise
    squares, traces = np.square(blocks[0]).sum(axis=(1, 2)), diagonals(blocks[0]).sum(axis=1)
    # A sample covariance looks less spherical than the true one, the more so the more occasions there are.
    unbiased = np.where(df >= 2, ratio(df * (df * squares - traces**2), (df - 1) * (df + 2), 0.0), squares)
    norm = chosen.squared_norm(blocks).item() - shares**2 @ (squares - unbiased)
    df1 = np.clip(ratio(1 - 2 * shares**2 @ (unbiased / df), norm, np.inf), 1, lines.size)
    df2 = 1 / (shares**2 @ (squares / df))

    signal = np.square(lines).sum() / chosen.slack
    tilt = max((lean(means, chosen, expectation) * diagonals(expectation)).sum(), 0)
    log_p, guard = log_f_tail(signal / (noise + tilt), df1, df2), Guard.of(means, chosen)
    if guard.is_needed.item():
        pooled_df = guard.df * np.maximum(df1 / chosen.rank, 1)
        log_p = np.maximum(log_p, log_f_tail(ratio(signal, guard.expectation[0].trace()), df1, pooled_df))
    return float(np.ravel(log_p)[0])
