"""The four classical criteria on the eigenvalues of W⁻¹B, with their χ² and F approximations.

Throughout, p is the number of variables, q the hypothesis's degrees of freedom and v those of the error.
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.laws import f_test
from partita.numerics import Array
from partita.numerics.decomposition import ratio

CRITERIA = pd.Index(["wilks", "pillai", "hotelling_lawley", "roy"], name="test")


def bartlett_chi2(log_wilks: Any, p: int, q: int, v: float) -> Any:
    return -(v - (p - q + 1) / 2) * log_wilks + 0.0


def rao_f(log_wilks: Any, p: Any, q: Any, v: Any) -> tuple[Any, Any, Any]:
    """F and its two degrees of freedom."""
    t = np.sqrt(ratio((p * q) ** 2 - 4, p**2 + q**2 - 5, 1.0))
    df1, df2 = p * q, (v - (p - q + 1) / 2) * t - (p * q - 2) / 2
    return np.expm1(-log_wilks / t) * df2 / df1 + 0.0, df1, df2


def effect_sizes(roots: Array) -> Array:
    """Multivariate η² under each criterion."""
    s, trace = len(roots), roots.sum()
    wilks, pillai = -np.expm1(-np.log1p(roots).mean()), (roots / (1 + roots)).mean()
    return np.abs([wilks, pillai, trace / (trace + s), roots[0] / (1 + roots[0])])


def _statistics(roots: Array) -> Array:
    return np.array([np.exp(-np.log1p(roots).sum()), (roots / (1 + roots)).sum(), roots.sum(), roots[0]])


@cache
def _headings(*names: str) -> "pd.Index[str]":
    """pandas takes longer to make these than the figures take."""
    return pd.Index(names)


def untested(**more: float) -> pd.DataFrame:
    """The table of `criteria`, where the error is too small for any."""
    names = ("statistic", "f", "df1", "df2", "p_value", "log10_p", "effect_size")
    return pd.DataFrame(dict.fromkeys(names, np.nan) | more, CRITERIA)


def criteria(
    roots: Array, p: int, q: int, v: float, sized_roots: Array, described_roots: Array, **more: float
) -> pd.DataFrame:
    """The table of tests, as R's `summary.manova` gives it, from the min(p, q) roots in decreasing order.

    With gaps or a design, `roots` give only the F tests, and the statistics stay those of the rows.
    `more` holds further columns, which pandas is slow to add later.
    """
    s, r = min(p, q), max(p, q)
    log_wilks, pillai, trace, largest = -np.log1p(roots).sum(), (roots / (1 + roots)).sum(), roots.sum(), roots[0]
    pillai_df2, trace_df2, roy_df2 = s * (v - p + s), s * (v - p - 1) + 2, v - r + q
    f, df1, df2 = np.array(
        [
            rao_f(log_wilks, p, q, v),
            (pillai / (1 / (1 + roots)).sum() * pillai_df2 / (s * r), s * r, pillai_df2),
            (trace / s * trace_df2 / (s * r), s * r, trace_df2),
            (largest * roy_df2 / r, r, roy_df2),
        ]
    ).T
    f[df2 <= 0] = np.nan
    columns = {
        "statistic": _statistics(sized_roots),
        **f_test(f, df1, df2),
        "effect_size": effect_sizes(described_roots),
        **{name: np.full(len(CRITERIA), value) for name, value in more.items()},
    }
    return pd.DataFrame(np.column_stack(list(columns.values())), CRITERIA, _headings(*columns), copy=False)
