"""MANOVA, discriminant analysis, description and correspondence analysis against their peers."""

import factominer
import numpy as np
import pandas as pd
import prince
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from statsmodels.multivariate.manova import MANOVA

import partita as pt
from benchmarks import data
from benchmarks.harness import case, memory, race
from benchmarks.shapes import about, rows, shape


def race_manova(work, frame, by, target):
    formula = f"{' + '.join(frame.columns.drop(by))} ~ {by}"

    def theirs():
        return MANOVA.from_formula(formula, frame).mv_test().results[by]["stat"]["Value"]

    race(work, "statsmodels", lambda: pt.manova(frame, by).tests["statistic"], theirs, target)


@case
def manova():
    frame = data.frame(*shape(1_000_000, 20, 0, 8), text="str")
    race_manova("manova with its verdict, pandas, 1M × 20, 8 string groups", frame, "g", 30)
    memory("the same", lambda: pt.manova(frame, "g").tests, frame.memory_usage(deep=True).sum() / 2e6)


def _race_discriminant(work, values, groups, target):
    def ours():
        result = pt.discriminant(values, groups)
        assert result.axes.size + result.coefficients.size
        return result.predict_proba(values[:5])

    def rival(solver):
        return lambda: LinearDiscriminantAnalysis(solver=solver).fit(values, groups).predict_proba(values[:5])

    # scikit-learn's fast solvers divide the scatter by n, and we by n − K.
    rtol = 30 * len(np.unique(groups)) / len(groups)
    race(work, "scikit-learn, fastest solver", ours, [rival("lsqr"), rival("eigen"), rival("svd")], target, rtol)


@case
def discriminant():
    values, groups = data.numbers(*shape(900_000, 22, 7))
    _race_discriminant("discriminant, 900k × 22, 7 groups", values, groups, 8)
    memory("the same", lambda: pt.discriminant(values, groups).axes, values.nbytes / 2e6)
    _race_discriminant("discriminant, 180k × 210, 18 groups", *data.numbers(*shape(180_000, 210, 18)), 4)
    _race_discriminant("discriminant, 900k × 22, 900 groups", *data.numbers(*shape(900_000, 22, 900)), 20)


def _by_hand(frame):
    numeric = frame.select_dtypes("number")
    grouped, n = numeric.groupby(frame["g"], observed=True), len(frame)
    sizes, means, variance = grouped.count(), grouped.mean(), numeric.var(ddof=0)
    v = (means - numeric.mean()) / np.sqrt(variance * (n - sizes) / (sizes * (n - 1)))
    eta2 = (sizes * (means - numeric.mean()) ** 2).sum() / (n * variance)
    extras = [grouped.std(ddof=0), stats.norm.sf(v.abs()), stats.f.sf(eta2 / (1 - eta2) * (n - 8) / 7, 7, n - 8)]
    chi2 = []
    for name in frame.columns.drop(["g", *numeric]):
        table = frame.groupby(["g", name], observed=False).size().unstack().to_numpy()
        chi2.append(stats.chi2_contingency(table, correction=False).statistic)
        extras.append(stats.hypergeom.sf(table - 1, n, table.sum(0), table.sum(1)[:, None]))
    return np.sort([*eta2, *chi2])


@case
def describe():
    n_numeric = about(20)
    frame = data.frame(rows(1_000_000), n_numeric, about(20))

    def ours():
        description = pt.describe(frame, "g")
        tables = data.six_tables(description)
        assert len(description.markers)
        return np.sort([*tables["numeric"]["eta2"], *tables["categorical"]["chi2"]])

    def catdes():
        return np.sort(factominer.catdes(frame, "g")["quanti_var"]["Eta2"])

    race("describe with all markers, 1M × (20 + 20)", "factominer.catdes", lambda: ours()[:n_numeric], catdes, 40)
    race("the same", "pandas and scipy, by hand", ours, lambda: _by_hand(frame), 4)
    memory("the same", ours, frame.memory_usage(deep=True).sum() / 2e6)


@case
def ca():
    for n_rows, n_columns in [(20_000, 500), (2_000, 1_000)]:
        _race_ca(f"ca, {n_rows:,} × {n_columns:,}, 5 axes", data.contingency(*shape(n_rows, n_columns)))


def _race_ca(work, table: pd.DataFrame):
    def ours():
        result = pt.ca(table, n_axes=5)
        assert result.rows.contributions.size + result.columns.contributions.size
        return result.axes["eigenvalue"]

    # prince's SVD is randomized, hence the tolerance.
    race(work, "prince", ours, lambda: prince.CA(n_components=5, random_state=0).fit(table).eigenvalues_, 2, 1e-4)
