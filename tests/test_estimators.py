"""The scikit-learn classes."""

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import partita as pt
from partita import estimators
from tests.helpers import close, same_frame

CATEGORIES = ["species", "island", "sex", "year"]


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


def test_estimators_take_frames_of_labels(complete):
    for model, method, rows in [
        (estimators.MultipleCorrespondenceAnalysis(), pt.mca, complete[CATEGORIES]),
        (estimators.MixedDataAnalysis(), pt.famd, complete),
    ]:
        scores = make_pipeline(model).set_output(transform="pandas").fit_transform(rows)
        same_frame(scores, method(rows, variables=list(rows), n_axes=2).transform(rows))
