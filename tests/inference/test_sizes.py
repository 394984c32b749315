"""Sampling weights in tests, against answers frozen from survey by frozen/core.R."""

import pandas as pd
import pytest
from scipy import stats

import partita as pt
from tests.helpers import close, frozen, line, printed

CORE = frozen("core")


def test_weighted_figures_equal_surveys_and_tests_come_near():
    r = CORE["survey"]
    result = pt.describe(pd.DataFrame(r["data"]), "g", weights="w")
    close(result.numeric_by_group["mean"], r["means"])
    close(result.levels_by_group.query("level == 'yes'")["share_of_group"], r["shares"])
    # survey estimates each variance from the rows; effective sizes assume weights unrelated to the values.
    close(line(result.numeric_by_group, group="a")["v_test"], r["t"], rtol=0.1)
    close(result.numeric["f"], [r["f"]], rtol=0.2)
    close(result.categorical["chi2"], [stats.chi2.isf(r["chi2_p"], 2)], rtol=0.2)


@pytest.mark.parametrize("weight", [1 / 8, 1, 100])
def test_equal_weights(weight):
    result = pt.describe({"g": list("aaaabbbb"), "x": [3, 4, 5, 6, 1, 2, 3, 4]}, "g", weights=[weight] * 8)
    printed(result.numeric_by_group["v_test"][0], "1.76")


def test_a_weighted_test_does_not_depend_on_which_side_is_the_rows(penguins):
    weights = penguins["species"].map({"Adelie": 5}).fillna(1)
    one, other = (
        pt.ca(penguins, *pair, weights=weights).test.chi2 for pair in [("species", "island"), ("island", "species")]
    )
    close([one, other], pt.ca(penguins, "species", "island").test.chi2)
