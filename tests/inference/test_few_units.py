"""A group's few units can agree by chance. That must not make a marker."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from calibration import units
from tests.helpers import close


@pytest.mark.parametrize("scene", [units.SCENES[0], units.SCENES[4], units.SCENES[7]], ids=str)
def test_noise_has_no_marker(scene):
    # At a true rate of 5 %, five of 20 come up once in 400 seeds.
    assert units.false_claims(scene, 20, seed=1) < 5


def test_clear_markers_within_shared_units_are_found():
    assert units.power(units.SCENES[6], 2, seed=1) > 0.8


def test_units_that_tie_give_no_less_than_a_quarter_of_the_exact_p_value():
    rows = pd.DataFrame({"g": np.repeat(["a", "b"], 30), "u": np.arange(60) // 5})
    rows["x"] = np.concatenate([np.tile([1.5, 0, 0, 0, 0], 6), np.tile([1.5, 1.5, 0, 0, 0], 6)])
    exact = stats.fisher_exact([[6, 0], [0, 6]]).pvalue
    assert (pt.describe(rows, "g", unit="u").numeric_by_group["p_verdict"] > exact / 4).all()


def test_tight_units_are_no_clearer_than_students_test_of_their_means():
    random = np.random.default_rng(0)
    means, noise = np.concatenate([[3, 3.01, 2.99], random.normal(size=15)]), random.normal(size=(18, 40)) * 20
    noise -= noise.mean(axis=1, keepdims=True)
    rows = pd.DataFrame({"x": (means[:, None] + np.hstack([noise, -noise])).ravel(), "u": np.arange(18).repeat(80)})
    found = pt.describe(rows.assign(g=rows["u"] > 2), "g", unit="u").numeric_by_group["p_verdict"]
    close(np.log(found), np.log([stats.ttest_ind(means[:3], means[3:]).pvalue] * 2), rtol=0.1)
