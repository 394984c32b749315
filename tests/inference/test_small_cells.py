"""Tables whose expected counts are too small for χ²."""

import numpy as np
import pytest

import partita as pt
from partita.inference.small_cells import moment_matched_p, monte_carlo_p
from partita.present.formats import p_equals


def test_monte_carlo_p_of_the_tea_tasting_table():
    margins = np.array([4.0, 4.0])
    assert monte_carlo_p(2.0, margins, margins, seed=0) == pytest.approx(34 / 70, abs=0.03)


def test_moment_matching_comes_near_simulation():
    rows, columns = np.array([50.0, 120, 230]), np.tile([1.0, 2, 3, 4], 40)
    assert moment_matched_p(350, rows, columns) == pytest.approx(monte_carlo_p(350, rows, columns, 0), abs=0.02)


def test_small_cells_get_a_monte_carlo_p_that_verdicts_use():
    found = pt.describe(np.array([[3, 0], [0, 3]])).categorical.iloc[0]
    assert found["small_cells"] == 1
    assert found["p_value"] < 0.05
    assert found["p_adjusted"] == found["p_monte_carlo"] == pytest.approx(2 / 20, abs=0.02)
    mapped = pt.ca(np.array([[3, 0], [0, 3]]))
    assert not mapped.is_associated
    assert p_equals(mapped.test.p_monte_carlo) in str(mapped)
