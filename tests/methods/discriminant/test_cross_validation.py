"""Leave-one-out."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import close, mixed, same_frame

RULES = ["pooled", "separate"]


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
