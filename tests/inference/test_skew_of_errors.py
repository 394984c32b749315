"""The skewness of a model's errors, and that which the values on the occasions imply for a change."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

import partita as pt
from partita.inference.linear_skew import Skew
from tests.helpers import close


def blocks(seed):
    rows = pd.DataFrame(product("abcd", "pqr", "xyz"), columns=["block", "a", "b"]).drop([0, 5, 11])
    return rows.assign(y=np.random.default_rng(seed).lognormal(size=len(rows)) + 3 * (rows["a"] == "p"))


def test_skewness_of_errors_is_that_of_the_rows_residuals_over_what_the_fit_leaves():
    rows = blocks(0)
    design = pd.get_dummies(rows[["block", "a", "b"]]).to_numpy(float)
    maker = np.eye(len(rows)) - design @ np.linalg.pinv(design)
    errors = maker @ rows["y"].to_numpy()
    wanted = (errors**3).sum() / (maker**3).sum() / ((errors**2).sum() / maker.trace()) ** 1.5
    fit, ones = pt.manova(rows, terms="block + a + b")._term_model.textbook.sized, np.ones(len(rows))
    residuals = fit.residuals[None]
    close(Skew.of(fit, residuals, residuals**2, 0 * residuals, ones, ones[None]).seen.item(), wanted)


def test_intervals_of_differences_reach_as_far_toward_zero_as_the_skewed_test():
    for seed in range(4):
        rows = blocks(seed)
        p = pt.manova(rows, terms="block + a + b").term("a").differences["p_adjusted"].iloc[0]
        pair = pt.manova(rows, terms="block + a + b", alpha=p).term("a").differences.iloc[0]
        assert abs(pair["low"]) < 1e-4 * pair["difference"] < pair["high"]


def test_implied_skewness_is_that_of_each_contrast_in_a_large_sample():
    times = np.arange(4)
    normal = np.random.default_rng(0).multivariate_normal(0 * times, 0.7 ** abs(times - times[:, None]), 200_000)
    values = np.exp(0.2 * normal) * [1, 1.5, 2, 4]
    result = pt.manova(pd.DataFrame(values).add_prefix("t"), repeated="t{t}")
    wanted = stats.skew(values @ result._occasions.basis)
    # The formula is of the first order, and a sample's skewness has a standard error of 0.006.
    close(result._model._skew.of_sums(np.eye(4)), wanted, 0.05, 0.02)


def test_a_trend_of_few_skewed_subjects_holds_its_level():
    times, n_tables = np.arange(4), 1000
    normal = np.random.default_rng(7).multivariate_normal(0 * times, 0.8 ** abs(times - times[:, None]), (n_tables, 12))
    tables = (np.exp(normal) - np.exp(0.5)) * np.linspace(0.5, 2, 4)
    # Of one group, the verdict claims nothing that Student's test does not.
    claimed = tables[stats.ttest_1samp(tables @ (times - 1.5), 0, axis=1).pvalue < 0.05]
    results = (pt.manova(pd.DataFrame(values).add_prefix("t"), repeated="t{t}") for values in claimed)
    ours = sum(result.term("t").trends["p_verdict"].iloc[0] < 0.05 for result in results)
    assert ours / n_tables <= 0.07 < 0.12 < len(claimed) / n_tables
