"""What each variable adds, and the choice of variables."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import close, frozen, noted, printed, wilks

NEXT = frozen("next")


@pytest.fixture
def result(complete):
    return pt.manova(complete, "species", exclude="year")


def test_unique_contributions(result, complete):
    close(result.unique_contributions["f"], NEXT["removal"])
    sd = np.sqrt(np.diag(result.within))
    close(result.unique_contributions["tolerance"], 1 / np.diag(np.linalg.inv(result.within / np.outer(sd, sd))))


def test_stepwise_selection_of_iris(iris):
    """The steps that the SAS/STAT User's Guide prints for PROC STEPDISC."""
    selection = pt.manova(iris, "Species").select()
    assert selection.variables == ("Petal.Length", "Sepal.Width", "Petal.Width", "Sepal.Length")
    for got, text in zip(selection.steps["f"], ["1180.16", "43.04", "34.57", "4.72"], strict=True):
        printed(got, text)
    assert selection.tests["optimistic"].all()
    noted(selection, "selection_is_optimistic")


@pytest.mark.parametrize("direction", ["forward", "backward", "stepwise"])
def test_each_step_is_the_ratio_of_two_fits(direction):
    random = np.random.default_rng(3)
    groups = np.arange(400) % 3
    a, b = random.normal(size=(2, 400)) + np.array([groups, groups]) * 0.5
    frame = pd.DataFrame(
        {"a": a, "b": b, "blend": a + b + random.normal(0, 0.6, 400), "noise": random.normal(size=400)}
    )
    selection = pt.manova(frame, groups).select(direction, enter=0.1, remove=0.1)
    chosen, before = (set(frame), wilks(pt.manova(frame, groups))) if direction == "backward" else (set(), 1)
    for step in selection.steps.itertuples():
        chosen ^= {step.variable}
        after = wilks(pt.manova(frame, groups, variables=sorted(chosen)))
        close([step.wilks, step.partial_wilks], [after, min(after / before, before / after)])
        before = after
    assert chosen == set(selection.variables)
    assert "noise" not in chosen
