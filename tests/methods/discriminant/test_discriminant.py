"""Axes and rules, against answers frozen from MASS by frozen/core.R and frozen/next.R."""

import numpy as np
import pytest

import partita as pt
from tests.helpers import close, frozen, including, noted, refused, same_frame, signs

CORE = frozen("core")
NEXT = frozen("next")
RULES = ["pooled", "separate"]


@pytest.mark.parametrize("name", CORE["linear"])
def test_discriminant(name):
    r = CORE["linear"][name]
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


@pytest.mark.parametrize("covariance", RULES)
def test_posteriors_equal_mass(penguins, covariance):
    rows = penguins.dropna()
    result = pt.discriminant(rows, "species", exclude="year", priors=[0.2, 0.5, 0.3], covariance=covariance)
    close(result.predict_proba(rows).iloc[::9], NEXT[covariance]["fit"], atol=0)
    close(result.cross_validate(rows).posteriors.iloc[::9], NEXT[covariance]["left_out"], atol=0)


def test_classification_functions_give_the_posteriors(iris):
    result = pt.discriminant(iris, "Species", priors={"virginica": 1, "setosa": 2, "versicolor": 7})
    odds = np.exp(iris.iloc[:, :4].assign(one=1).to_numpy() @ result.classification_functions.to_numpy())
    close(odds / odds.sum(axis=1, keepdims=True), result.predict_proba(iris), atol=0)
    close(result.priors, [0.2, 0.7, 0.1])


def test_shrinkage_withholds_tests_ignores_units_and_does_not_flatter():
    random, groups = np.random.default_rng(0), np.arange(40) % 2
    noise = random.normal(size=(40, 600))
    result = pt.discriminant(noise, groups, shrinkage="auto")
    assert result.axes["p_value"].isna().all()
    noted(result, "shrunk", gamma=result.shrinkage)
    others = (pt.discriminant(random.normal(size=(40, 600)), groups, shrinkage="auto") for _ in range(12))
    assert np.mean([other.cross_validate().accuracy for other in others]) == pytest.approx(0.5, abs=0.1)
    units = np.logspace(-5, 5, 600)
    same_frame(
        pt.discriminant(noise * units, groups, shrinkage="auto").transform(noise * units), result.transform(noise)
    )
    assert pt.discriminant(noise + 0.7 * groups[:, None], groups, shrinkage="auto").cross_validate().accuracy == 1


@pytest.mark.parametrize(
    ("options", "code", "culprit"),
    [
        ({"covariance": "separate"}, "singular_group", {"names": including("Caldicot")}),
        ({"priors": [1, 2]}, "bad_priors", {}),
        ({"shrinkage": 2}, "wrong_kind", {"option": "shrinkage"}),
    ],
)
def test_refusals(pottery, options, code, culprit):
    with refused(code, **culprit):
        pt.discriminant(pottery, "Site", **options)


def test_collinear_columns_leave_the_scores_alone(iris):
    wide = iris.assign(twice=2 * iris["Sepal.Width"], both=iris["Petal.Length"] - iris["Sepal.Length"])
    same_frame(
        pt.discriminant(wide, "Species").predict_proba(wide), pt.discriminant(iris, "Species").predict_proba(iris)
    )


def test_a_combination_that_separates_the_groups(iris):
    shifted = iris["Sepal.Width"] + 0.1 * (iris["Species"] == "setosa")
    with refused("separates_together", name="k", others=["Sepal.Width"]):
        pt.discriminant(iris.assign(k=shifted), "Species")
