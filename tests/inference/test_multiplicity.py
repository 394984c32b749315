"""Adjusted p-values."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from partita.inference.multiplicity import any_table, benjamini_hochberg, holm
from tests.helpers import close


def test_adjustments():
    p = np.random.default_rng(0).random(50).round(1) ** 3
    close(benjamini_hochberg(np.append(p, np.nan)), [*stats.false_discovery_control(p), np.nan])
    close(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_tables_without_tests_do_not_count():
    close(any_table([np.array([0.9, 0.02]), np.array([0.5, np.nan])]), 0.04)
    close(any_table([np.array([0.9, 0.02]), np.array([np.nan]), np.zeros(0)]), 0.02)


@pytest.mark.parametrize(
    ("p", "labels", "is_marker"),
    [(0.04, None, True), (0.04, "even", False), (0.02, "even", True), (0.04, "tied", True)],
)
def test_a_mean_at_the_border_is_no_marker_beside_levels_that_show_nothing(p, labels, is_marker):
    values, g = stats.zscore(np.arange(40), ddof=1), np.repeat([0, 1], 40)
    frame = pd.DataFrame({"g": g, "x": np.tile(values, 2) + g * stats.t.isf(p / 2, 78) * np.sqrt(2 / 40)})
    if labels:
        frame["label"] = np.where(np.arange(80) % 40 < 10 + 20 * g * (labels == "tied"), "yes", "no")
    result = pt.describe(frame, "g")
    close(result.numeric_by_group["p_adjusted"], [p, p])
    assert (result.markers["variable"] == "x").any() == is_marker
