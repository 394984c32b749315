"""In special cases, the adjusted test is a published one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from tests.helpers import close


def symmetric(seed, n, p):
    """Normal rows and their mirror images, so that no allowance is made for skew."""
    half = np.random.default_rng(seed).normal(size=(n // 2, p))
    return np.vstack([half, -half])


def manova(*samples):
    groups = np.repeat(range(len(samples)), list(map(len, samples)))
    return pt.manova(pd.DataFrame(np.vstack(samples)).add_prefix("x").assign(g=groups), "g")


def test_two_groups_and_one_variable_give_welch():
    a, b = symmetric(0, 40, 1) * 3 + 1.2, symmetric(1, 90, 1)
    welch, result = stats.ttest_ind(a[:, 0], b[:, 0], equal_var=False), manova(a, b)
    verdict, difference = result.verdict, result.differences.iloc[0]
    close([verdict.f, verdict.df1, verdict.df2, verdict.p_value], [welch.statistic**2, 1, welch.df, welch.pvalue])
    close([difference["p_verdict"], result.contrast({0: 1, 1: -1}).tests["p_verdict"].iloc[0]], welch.pvalue)
    close(difference[["low", "high"]], welch.confidence_interval(), rtol=1e-6)


@pytest.mark.parametrize("p", [2, 5])
def test_two_groups_give_krishnamoorthy_and_yu(p):
    a, b = symmetric(0, 40, p) * np.arange(1, p + 1) + 0.6, symmetric(1, 90, p) @ np.tri(p)
    parts, gap = [np.cov(rows.T) / len(rows) for rows in (a, b)], a.mean(axis=0) - b.mean(axis=0)
    shares = [np.linalg.solve(sum(parts), part) for part in parts]
    df = (p + p**2) / sum((np.trace(x @ x) + np.trace(x) ** 2) / (n - 1) for x, n in zip(shares, (40, 90), strict=True))
    f = gap @ np.linalg.solve(sum(parts), gap) * (df - p + 1) / (df * p)
    wanted, verdict = stats.f.sf(f, p, df - p + 1), manova(a, b).verdict
    close([verdict.f, verdict.df1, verdict.df2, verdict.p_value], [f, p, df - p + 1, wanted], atol=0)
    # A third group changes nothing of this pair, or of its contrast.
    result = manova(a, b, symmetric(2, 50, p) * 5)
    close([result.pairs["p_verdict"][0], result.contrast({0: 1, 1: -1}).tests["p_verdict"].iloc[0]], wanted, atol=0)


@pytest.mark.parametrize(("n", "p", "n_groups"), [(40, 1, 3), (40, 3, 4), (10, 2, 5)])
def test_equal_sizes_and_covariances_give_wilks(n, p, n_groups):
    shifts = np.random.default_rng(1).normal(0, 0.3, (n_groups, p))
    result, columns = (
        manova(*(symmetric(0, n, p) + shift for shift in shifts)),
        ["statistic", "f", "df1", "df2", "p_value"],
    )
    close([getattr(result.verdict, name) for name in columns], result.tests.loc["wilks", columns], atol=0)
    if n >= 30:
        close(result.univariate["p_verdict"], result.univariate["p_value"], atol=0)
    else:
        # Small groups that stray cost a single variable some degrees of freedom.
        close(result.univariate["p_verdict"].clip(lower=result.univariate["p_value"]), result.univariate["p_verdict"])
