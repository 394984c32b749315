"""The split-plot F test of a within term, Mauchly's test of what it assumes, and the two corrections.

H and E are the scatters of a hypothesis and of its error on orthonormal contrasts of the occasions, and q and v their
degrees of freedom on each contrast.
"""

import numpy as np

from partita.inference.laws import chi2_test, f_test
from partita.numerics import Array
from partita.numerics.decomposition import ratio, whitening


def split_plot(trace: float, error: Array, q: int, v: float) -> dict[str, float]:
    """`trace` is that of H. The p-values are the plain one, Greenhouse and Geisser's, and Huynh and Feldt's."""
    d, noise = len(error), error.trace()
    f = ratio(trace * v, noise * q)
    gg = ratio(noise**2, d * np.square(error).sum())
    # With Lecoutre's correction for several groups, as in car.
    hf = ratio((v + 1) * d * gg - 2, d * (v - d * gg), np.inf) if d > 1 and v > 1 else gg
    corrected = [f_test(f, epsilon * q * d, epsilon * v * d)["p_value"] for epsilon in (gg, np.minimum(hf, 1))]
    columns = {
        "eta2": ratio(trace, trace + noise),
        **f_test(f, q * d, v * d),
        **dict(zip(("gg_epsilon", "p_gg", "hf_epsilon", "p_hf"), (gg, corrected[0], hf, corrected[1]), strict=True)),
    }
    return {name: float(value) for name, value in columns.items()}


def mauchly(error: Array, v: float, n_occasions: int) -> dict[str, float]:
    """That all contrasts have one variance and no correlation. NaN where E is singular."""
    d, factor = len(error), whitening(error)
    df = d * (d + 1) // 2 - 1
    if factor.rank < d or v < d:
        return {"mauchly": np.nan, "chi2": np.nan, "df": df, "p_value": np.nan}
    log_w = min(factor.log_determinant - d * np.log(error.trace() / d), 0)
    size = v - (2 * d**2 + d + 2) / (6 * d)
    # Box's second term, as R and car have it. Anderson's has d in place of the number of occasions.
    second = (d + 2) * (d - 1) * (d - 2) * (2 * d**3 + 6 * d**2 + 3 * n_occasions + 2) / (288 * (d * size) ** 2)
    first, further = (float(chi2_test(-size * log_w, df + more)["p_value"]) for more in (0, 4))
    p_value = min(first + second * (further - first), 1)
    return {"mauchly": float(np.exp(log_w)), "chi2": float(-size * log_w), "df": df, "p_value": p_value}
