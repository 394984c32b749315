"""The verdict on a term that has several contrasts of the occasions, and the intervals of the groups' profiles.

It is Brunner's ANOVA-type test: the trace of H against that of E, its expectation from each cell's own covariance, on
degrees of freedom that match their variances. It inverts nothing, so occasions may outnumber subjects. The multivariate
tests seek out the contrast that varies least, and with skew or a small, wide group that one is often tight by chance.
"""

from collections.abc import Sequence

import numpy as np

from partita.inference.adjusted import Guard, expected, lean, widened
from partita.inference.comparisons import Chosen
from partita.inference.intervals import student
from partita.inference.linear_estimates import tested_estimates
from partita.inference.linear_spreads import OwnSpreads, ResidualSpreads
from partita.inference.linear_verdict import LinearVerdicts
from partita.inference.markers import is_nearly_normal
from partita.inference.means import Means, diagonals
from partita.inference.multiplicity import simes
from partita.inference.verdict import Verdicts
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail


def trace_verdict(verdicts: LinearVerdicts, weights: Array) -> float:
    """The tested variables are the orthonormal contrasts of one response."""
    spreads = verdicts.spreads_of_all()
    test = _with_own_spreads if isinstance(spreads, OwnSpreads) else _with_residuals
    return float(np.exp(np.nan_to_num(np.ravel(test(spreads, weights))[0], neginf=-np.inf)))  # type: ignore[arg-type]


def any_verdict(p_values: Sequence[float]) -> float:
    """Simes's test that none of some hypotheses is false. NaN if none could be tested."""
    with np.errstate(divide="ignore"):
        return float(np.exp(simes(np.log([np.nan, *p_values]))))


def _with_own_spreads(spreads: OwnSpreads, weights: Array) -> Array:
    means, chosen = spreads.problem(weights)
    means = means.lending(to_lone_rows=True)
    expectation, signal = expected(means, chosen), np.square(chosen.lines(means.values)).sum() / chosen.slack
    noise = expectation[0].trace()
    blocks = _with_strays(means, chosen) if len(weights) > 1 else means.blocks
    blocks = ratio(blocks, chosen.diagonal[0] @ diagonals(blocks[0]).sum(axis=1))
    df1, df2 = _freedoms(blocks[0], chosen.diagonal[0], chosen.squared_norm(blocks).item(), means.df[0].min(axis=1))
    df1 = np.minimum(df1, len(weights) * len(expectation[0]))
    tilt = np.maximum((lean(means, chosen, expectation) * diagonals(expectation)).sum(), 0)
    log_p, guard = log_f_tail(ratio(signal, noise + tilt), df1, df2), Guard.of(means, chosen)
    if not guard.is_needed.item():
        return log_p
    return np.maximum(log_p, _pooled(ratio(signal, guard.expectation[0].trace()), df1, len(weights), guard.df))


def _with_strays(means: Means, chosen: Chosen) -> Array:
    """The groups' covariances as the degrees of freedom should see them, like those of one variable in `adjusted`."""
    sizes, distances = means.df.min(axis=2) + 1, np.square(chosen.residuals(means.values)).sum(axis=2)
    strays = ratio(distances, sizes * diagonals(means.blocks).sum(axis=2), 0.0)
    return np.asarray(means.blocks * widened(strays * ~is_nearly_normal(sizes, 0.0))[..., None, None])


def _with_residuals(spreads: ResidualSpreads, weights: Array) -> Array:
    lines, pooled = spreads.lines, spreads.pooled[0]
    shares, signal = lines.by_cell(np.square(weights).sum(axis=0)), np.square(lines.estimate(weights)).sum()
    noise = shares @ diagonals(spreads.spreads[0]).sum(axis=1)
    blocks = ratio(spreads.spreads[0], noise)
    flat, shared = blocks.reshape(len(shares), -1), lines.by_cell(lines.by_cell(np.square(weights.T @ weights)).T)
    df1, df2 = _freedoms(blocks, shares, (flat * (shared @ flat)).sum(), spreads.df)
    df1 = np.minimum(df1, len(weights) * len(pooled))
    usual = _pooled(ratio(signal, pooled.trace() * (shares @ spreads.unevenness)), df1, len(weights), spreads.pooled_df)
    tilt = spreads.lean(weights)[0] @ (shares @ diagonals(spreads.spreads[0]))
    return np.asarray(np.maximum(log_f_tail(ratio(signal, noise + tilt), df1, df2), usual))


def _freedoms(blocks: Array, shares: Array, norm: float, df: Array) -> tuple[Array, Array]:
    """E is the sum of `blocks` times `shares`, with a trace of 1. `norm` is Σ A²ₖₗ tr(Σₖ Σₗ)."""
    squares, traces = np.square(blocks).sum(axis=(1, 2)), diagonals(blocks).sum(axis=1)
    # A sample covariance looks less spherical than the true one, the more so the more occasions there are.
    unbiased = ratio(df * (df * squares - traces**2), (df - 1) * (df + 2), 0.0)
    # A cell of two rows shows no shape at all, and is taken to have that of E.
    dimensions = ratio(1, np.square(np.tensordot(shares, blocks, 1)).sum())
    unbiased = np.where(df >= 2, unbiased, squares / (1 + (1 + dimensions) / np.maximum(df, 1)))
    noise = shares**2 @ ratio(unbiased, df)
    df1 = ratio(1 - 2 * noise, norm - shares**2 @ (squares - unbiased), np.inf)
    return np.maximum(df1, 1), np.maximum(ratio(1 - 2 * noise, noise, np.inf), ratio(1, shares**2 @ ratio(squares, df)))


def _pooled(f: Array, df1: Array, q: int, df: float | Array) -> Array:
    """A small or skewed cell can look tighter than it is, so the test must also pass with the pooled covariance."""
    return log_f_tail(f, df1, df * np.maximum(df1 / q, 1))


def paired_differences(verdicts: LinearVerdicts, weights: Array, n_pairs: int, alpha: float) -> dict[str, Array]:
    """With Bonferroni's adjustment. Each pair of occasions has its own variance, so Tukey's range is too short."""
    columns = tested_estimates(verdicts, weights, alpha / n_pairs)
    p_adjusted = np.minimum(n_pairs * np.maximum(columns["p_value"], columns["p_verdict"]), 1)
    kept = {name: columns[name] for name in ("low", "high", "p_verdict")}
    return {"difference": columns["estimate"], **kept, "p_adjusted": p_adjusted}


def after_all_occasions(p_adjusted: Array, p_together: Array) -> Array:
    """A pair counts only if the occasions differ at all. The skew of its difference is unknown, and can mislead."""
    return np.asarray(np.maximum(p_adjusted, p_together))


def occasion_margins(cells: Verdicts, weights: Array, alpha: float) -> Array:
    """Groups × weighted sums of the numbers: half the width of Student's interval, from each group's own rows."""
    means = Means.of_all_variables(cells.estimates, cells.choose(cells.moments), cells.choose)
    assert means is not None
    variances = (means.blocks[0] @ weights * weights).sum(axis=1)
    return np.asarray(student(means.df[0, :, :1], alpha) * np.sqrt(np.maximum(variances, 0)))
