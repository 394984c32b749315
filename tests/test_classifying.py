"""Rules for new rows, their cross-validation, and the scikit-learn classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import partita as pt
from partita import estimators
from tests.helpers import close, frozen, mixed, noted, same_frame

R = frozen("next")
RULES = ["pooled", "separate"]


@pytest.mark.parametrize("covariance", RULES)
def test_posteriors_equal_mass(penguins, covariance):
    rows = penguins.dropna()
    result = pt.discriminant(rows, "species", exclude="year", priors=[0.2, 0.5, 0.3], covariance=covariance)
    close(result.predict_proba(rows).iloc[::9], R[covariance]["fit"], atol=0)
    close(result.cross_validate(rows).posteriors.iloc[::9], R[covariance]["left_out"], atol=0)


@pytest.mark.parametrize(("covariance", "right"), [("pooled", 147), ("separate", 146)])
def test_leave_one_out_on_iris(iris, covariance, right):
    found = pt.discriminant(iris, "Species", covariance=covariance).cross_validate(iris)
    assert np.trace(found.confusion) == right
    close([found.accuracy, found.chance], [right / 150, 1 / 3])


@pytest.mark.parametrize("covariance", RULES)
@pytest.mark.parametrize(("shrinkage", "n_variables"), [(None, 3), (0.3, 3), (0.6, 40)])
@pytest.mark.parametrize("weights", [None, "w"])
def test_leave_one_out_equals_refitting(covariance, shrinkage, n_variables, weights):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30, n_variables))).assign(g=np.arange(30) % 3, w=random.uniform(1, 3, 30))
    options = {"priors": "equal", "covariance": covariance, "shrinkage": shrinkage, "weights": weights}
    refits = [pt.discriminant(frame.drop(i), "g", **options).predict_proba(frame.loc[[i]]) for i in frame.index]
    close(pt.discriminant(frame, "g", **options).cross_validate().posteriors, pd.concat(refits), rtol=1e-8)


def test_cross_validation_with_gaps_counts_and_loose_labels(iris):
    frame = mixed(0, gaps=0.1).assign(f=np.arange(120) % 3)
    expanded = pt.discriminant(frame.loc[frame.index.repeat(frame["f"])], "g", exclude="f")
    same_frame(
        pt.discriminant(frame, "g", frequency="f").cross_validate().confusion, expanded.cross_validate().confusion
    )
    values = iris.iloc[:101, :4].to_numpy()
    assert np.trace(pt.discriminant(values, iris["Species"][:101]).cross_validate(values).confusion) == 100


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
    noted(result, "withheld")
    others = (pt.discriminant(random.normal(size=(40, 600)), groups, shrinkage="auto") for _ in range(12))
    assert np.mean([other.cross_validate().accuracy for other in others]) == pytest.approx(0.5, abs=0.1)
    units = np.logspace(-5, 5, 600)
    same_frame(
        pt.discriminant(noise * units, groups, shrinkage="auto").transform(noise * units), result.transform(noise)
    )
    assert pt.discriminant(noise + 0.7 * groups[:, None], groups, shrinkage="auto").cross_validate().accuracy == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "separate"}, "'Caldicot'.*`shrinkage`"),
        ({"priors": [1, 2]}, "each of the groups"),
        ({"shrinkage": 2}, "from 0 to 1"),
    ],
)
def test_refusals(pottery, options, message):
    with pytest.raises(pt.DataError, match=message):
        pt.discriminant(pottery, "Site", **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["DiscriminantAnalysis", "CorrespondenceAnalysis", "PrincipalComponentAnalysis"])
def test_scikit_learns_checks(name):
    found = check_estimator(getattr(estimators, name)(), on_fail=None)
    assert not [(check["check_name"], str(check["exception"])[:300]) for check in found if check["status"] == "failed"]


def test_pipelines_and_frames(iris):
    values, labels = iris.iloc[:, :4], iris["Species"]
    pipeline = make_pipeline(StandardScaler(), estimators.DiscriminantAnalysis()).set_output(transform="pandas")
    same_frame(pipeline.fit_transform(values, labels), pt.discriminant(iris, "Species").transform(iris))
    assert cross_val_score(pipeline, values, labels).mean() == pytest.approx(0.98)
    table = pt.datasets.caith()
    mapped = estimators.CorrespondenceAnalysis().set_output(transform="pandas").fit_transform(table)
    same_frame(mapped, pt.ca(table, n_axes=2).rows.coordinates)


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
def test_partial_fit_and_sample_weight(iris):
    values, labels, weights = iris.iloc[:, :4].to_numpy(), iris["Species"].to_numpy(), np.linspace(0.51, 2.52, 150)
    model = estimators.DiscriminantAnalysis()
    for rows in np.array_split(np.arange(150)[::-1], 7):
        model.partial_fit(values[rows], labels[rows], np.unique(labels), sample_weight=weights[rows])
    close(model.predict_proba(values), pt.discriminant(values, labels, weights=weights).predict_proba(values))
