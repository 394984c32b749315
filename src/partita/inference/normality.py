"""Whether rows are normal about their groups' means. A row's leverage is dᵀW⁻¹d, for its gap d to that mean."""

import numpy as np

from partita.inference.laws import chi2_test, f_test, z_test
from partita.inference.pooled import Pooled
from partita.inference.sizes import effective_size
from partita.numerics import Array
from partita.numerics.decomposition import ratio


def mardia(pooled: Pooled, leverages: Array, mass: Array, third_moments: Array | None) -> dict[str, list[float]]:
    """Skewness against χ², then kurtosis against the normal law."""
    trust = 1 if pooled.reliability is None else min(pooled.reliability.min(), 1)
    described, effective_n = pooled.described, _effective_n(pooled) * trust
    n, v, p = described.n, described.df_within, described.whitening.rank
    skewness = np.nan if third_moments is None else n * np.square(third_moments).sum()
    kurtosis = n * mass @ leverages**2
    expected = (
        n * p * (p + 2) / (v * (v + 2)) * (described.sizes * (1 - 1 / pooled.rows_behind(pooled.sized)) ** 2).sum()
    )
    chi2, df = effective_n * skewness / 6, p * (p + 1) * (p + 2) / 6
    z = (kurtosis - expected) / np.sqrt(8 * p * (p + 2) / effective_n)
    tails = {name: [float(test[name]) for test in (chi2_test(chi2, df), z_test(z))] for name in ("p_value", "log10_p")}
    return {"coefficient": [skewness, kurtosis], "statistic": [chi2, z], "df": [df, np.nan], **tails}


def outlying(
    pooled: Pooled, leverages: Array, groups: Array, weights: Array, alpha: float
) -> tuple[Array, dict[str, Array]]:
    """The rows too far out for a normal sample of this size (Bonferroni), the farthest first, and their tests."""
    described, sizes = pooled.described, pooled.rows_behind(pooled.described)[groups]
    p, v = described.whitening.rank, described.df_within - described.n + _effective_n(pooled)
    # Each row is measured against the scatter of all the others.
    stretched = leverages * ratio(sizes, sizes - weights, 0.0)
    odds = ratio(stretched, 1 - weights * stretched, np.inf) * described.df_within / v
    far = np.argsort(-odds, kind="stable")[:10_000]
    tests = f_test(odds[far] * (v - p) / p, p, v - p)
    tests["p_adjusted"] = np.minimum(tests["p_value"] * pooled.counts.sum(), 1)
    is_out = tests["p_adjusted"] < alpha
    return far[is_out], {name: tests[name][is_out] for name in ("p_value", "log10_p", "p_adjusted")}


def _effective_n(pooled: Pooled) -> float:
    return float(effective_size(pooled.moments.tally.sum(0)).item())
