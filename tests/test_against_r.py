"""The core methods against answers frozen from R by frozen/core.R."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import partita as pt
from tests.helpers import close, frozen, line, signs

R = frozen("core")


@pytest.mark.parametrize("name", R["linear"])
def test_manova(name):
    r = R["linear"][name]
    result = pt.manova(getattr(pt.datasets, name)(), r["by"], variables=r["variables"])
    close(result.tests[["statistic", "f", "df1", "df2", "p_value"]], r["tests"], atol=0)
    close(result.within, r["within"])
    close(result.between, r["between"])
    close(result.total, np.add(r["within"], r["between"]))
    close(result.within_by_group.groupby(level=1, sort=False).sum(), r["within"])
    close(result.univariate["f"], r["f"])
    close(result.bartlett.critical_value, stats.chi2.ppf(0.95, result.bartlett.df))


@pytest.mark.parametrize("name", R["linear"])
def test_discriminant(name):
    r = R["linear"][name]
    rows = getattr(pt.datasets, name)().dropna(subset=r["variables"])
    result = pt.discriminant(rows, r["by"], variables=r["variables"])
    flip = signs(result.coefficients, r["coefficients"])
    close(result.axes["eigenvalue"], r["roots"][: len(flip)])
    close(result.coefficients * flip, r["coefficients"])
    close(result.structure_total * flip, r["structure"])
    close(result.transform(rows.head(20)) * flip, r["scores"])
    close(rows[r["variables"]] @ result.coefficients + result.intercept, result.transform(rows))
    close(result.predict_proba(rows.head(20)), r["posteriors"], atol=0)
    assert result.predict(rows).tolist() == r["classes"]


def test_description(penguins):
    result = pt.describe(penguins, "species", mid_p=True)
    for variable, eta2 in R["eta2"].items():
        close(line(result.numeric, variable=variable)["eta2"], eta2)
    for group in R["mean_v"]:
        for variable, v in R["mean_v"][group].items():
            close(line(result.numeric_by_group, group=group, variable=variable)["v_test"], v)
        for name, v in R["mid_p_v"][group].items():
            variable, level = name.split("=")
            close(line(result.levels_by_group, group=group, variable=variable, level=level)["v_test"], v)


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("caith", {}),
        ("holidays", {"supplementary_rows": ["Salariés", "Autres actif"], "supplementary_columns": "divers"}),
    ],
)
def test_ca(name, options, as_sparse):
    r, table = R["ca"][name], getattr(pt.datasets, name)()
    if as_sparse:
        table = pd.DataFrame.sparse.from_spmatrix(sparse.csr_array(table), table.index, table.columns)
    result = pt.ca(table, **options)
    close(result.axes["eigenvalue"], r["eigenvalues"])
    flip = signs(result.rows.coordinates, r["rows"]["coord"])
    clouds = [result.rows, result.columns, result.supplementary_rows, result.supplementary_columns]
    for cloud, theirs in zip(clouds, [r["rows"], r["columns"], r["extra_rows"], r["extra_columns"]], strict=True):
        assert (cloud is None) == (not theirs)
        if theirs:
            close(cloud.coordinates * flip, theirs["coord"])
            close(cloud.cos2, theirs["cos2"])
            close(100 * cloud.contributions, theirs.get("contrib", 0))


def test_pearson_test():
    result = pt.ca(pt.datasets.caith())
    close([result.test.chi2, result.test.p_value], [R["pearson"]["chi2"], R["pearson"]["p"]], atol=0)
    close(result.residuals, R["pearson"]["residuals"])


def test_weighted_figures_equal_surveys_and_tests_come_near():
    r = R["survey"]
    result = pt.describe(pd.DataFrame(r["data"]), "g", weights="w")
    close(result.numeric_by_group["mean"], r["means"])
    close(result.levels_by_group.query("level == 'yes'")["share_of_group"], r["shares"])
    # survey estimates each variance from the rows; effective sizes assume weights unrelated to the values.
    close(line(result.numeric_by_group, group="a")["v_test"], r["t"], rtol=0.1)
    close(result.numeric["f"], [r["f"]], rtol=0.2)
    close(result.categorical["chi2"], [stats.chi2.isf(r["chi2_p"], 2)], rtol=0.2)
