"""Which rows count."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import at_row, noted, printed, refused, wilks


@pytest.mark.parametrize(
    ("role", "value", "code"),
    [
        ("weights", -1, "bad_weight"),
        ("weights", np.nan, "missing_weight"),
        ("frequency", -1, "bad_weight"),
        ("frequency", 1.5, "fractional_frequency"),
    ],
)
def test_bad_weights(iris, role, value, code):
    with refused(code, role=role, name="w", place=at_row(149)):
        pt.manova(iris.assign(w=[1] * 149 + [value]), "Species", **{role: "w"})


def test_rows_without_group_or_weight_are_counted(iris):
    extra = pd.concat([iris.assign(w=1), iris.head(2).assign(Species=None, w=1), iris.head(3).assign(w=0)])
    result = pt.manova(extra, "Species", weights="w")
    printed(wilks(result), "0.0234386")
    noted(result, "rows_without_group", count=2, by="Species")
    noted(result, "rows_without_weight", count=3)
