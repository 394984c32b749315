"""Intervals and tests for weighted sums of a linear model's means. Columns are estimates × variables."""

import numpy as np
from scipy import special

from partita.inference.laws import f_test
from partita.inference.linear import Textbook, orthonormal
from partita.inference.linear_verdict import LinearVerdicts
from partita.inference.multiplicity import holm
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.studentized_range import range_critical_value, range_tail


def estimates(verdicts: LinearVerdicts, weights: Array, alpha: float) -> dict[str, Array]:
    """`se` and `df` are the textbook's, or in a survey the design's. The interval is the wider of the two kinds."""
    textbook = verdicts.textbook
    value, kinds = textbook.described.lines.estimate(weights), _both_kinds(verdicts, weights)
    margin = np.fmax(*(special.stdtrit(df, 1 - alpha / 2) * np.sqrt(variance) for variance, df in kinds))
    variance, df = kinds[verdicts.cells.estimates.sampling.is_survey]
    return {"estimate": value, "se": np.sqrt(variance), "df": df, "low": value - margin, "high": value + margin}


def tested_estimates(verdicts: LinearVerdicts, weights: Array, alpha: float) -> dict[str, Array]:
    """With the test that each is 0."""
    columns = estimates(verdicts, weights, alpha)
    p_value = f_test(ratio(columns["estimate"], columns["se"]) ** 2, 1, columns["df"])["p_value"]
    return columns | {"p_value": p_value, "p_verdict": _singly(verdicts, weights)}


def tukey(textbook: Textbook, weights: Array, n_means: int, alpha: float) -> dict[str, Array]:
    """Simultaneous intervals for the differences between so many means, which assume one variance."""
    variance = textbook.variances(weights)
    df = np.full(variance.shape, textbook.tested.df_within)
    return _simultaneous(textbook.described.lines.estimate(weights), [(variance, df, 0)], n_means, alpha) | {"df": df}


def differences(verdicts: LinearVerdicts, weights: Array, n_means: int, alpha: float) -> dict[str, Array]:
    """The wider of Tukey's interval and of the one that lets each cell have its own spread."""
    value, p_verdict = verdicts.textbook.described.lines.estimate(weights), _singly(verdicts, weights)
    usual, own = _both_kinds(verdicts, weights)
    columns = _simultaneous(value, [(*usual, 0), (*own, verdicts.leans(weights))], n_means, alpha)
    untested, p_adjusted = np.where(verdicts.is_free, 0, np.nan), np.maximum(columns.pop("p_adjusted"), p_verdict)
    limits = {"low": columns["low"] + untested, "high": columns["high"] + untested}
    return columns | limits | {"p_verdict": p_verdict, "p_adjusted": p_adjusted}


def pairs(verdicts: LinearVerdicts, weights: Array) -> dict[str, Array]:
    """For each difference: its Mahalanobis distance, Hotelling's test, and the verdict with Holm's adjustment."""
    textbook = verdicts.textbook
    error, tested, gaps = textbook.described.error, textbook.tested, textbook.described.lines.estimate(weights)
    squared = np.square(error.whitening.whiten(gaps)).sum(axis=1) * error.df_within
    p, v = tested.whitening.rank, tested.df_within
    t2 = np.square(tested.whitening.whiten(gaps / np.sqrt(textbook.relative_variances(weights)))).sum(axis=1) * v
    each = (verdicts.together(orthonormal(line[None])) for line in weights)
    p_verdict = np.array([one.as_one().p_value if one else np.nan for one in each])
    return {
        "distance": np.sqrt(squared),
        "squared_distance": squared,
        "t2": t2,
        **f_test(t2 * (v - p + 1) / (p * v), p, v - p + 1),
        "p_verdict": p_verdict,
        "p_adjusted": holm(p_verdict),
    }


def _both_kinds(verdicts: LinearVerdicts, weights: Array) -> list[tuple[Array, Array]]:
    variance = verdicts.textbook.variances(weights)
    own, df = verdicts.variances(weights)
    return [(variance, np.full(variance.shape, verdicts.textbook.tested.df_within)), (np.maximum(own, 0), df)]


def _singly(verdicts: LinearVerdicts, weights: Array) -> Array:
    each = [verdicts.each(orthonormal(line[None])).log_p for line in weights]
    return np.asarray(np.exp(np.reshape(each, (len(weights), len(verdicts.is_free)))))


def _simultaneous(
    value: Array, kinds: list[tuple[Array, Array, Array | float]], n_means: int, alpha: float
) -> dict[str, Array]:
    """Each kind is a variance, its degrees of freedom and its lean. The variance grows in a line on the way to 0."""
    below, above, p_adjusted = [], [], []
    for variance, df, lean in kinds:
        margin = range_critical_value(alpha, n_means, df) * np.sqrt(variance / 2)
        half = ratio(margin * lean, 2 * np.abs(value), 0.0)
        toward_zero = margin * (half + np.hypot(half, 1))
        below.append(np.where(value > 0, toward_zero, margin))
        above.append(np.where(value < 0, toward_zero, margin))
        p_adjusted.append(range_tail(ratio(np.abs(value), np.sqrt(variance * (1 + lean) / 2)), n_means, df))
    limits = {"low": value - np.fmax.reduce(below), "high": value + np.fmax.reduce(above)}
    return {"difference": value, **limits, "p_adjusted": np.fmax.reduce(p_adjusted)}
