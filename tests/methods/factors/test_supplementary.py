"""Supplementary numbers with gaps."""

import numpy as np
import pytest

import partita as pt
from tests.helpers import close, mixed, noted, pieces, same_frame


@pytest.mark.parametrize("method", [pt.pca, pt.mca, pt.famd])
def test_one_pass_places_each_from_the_rows_that_have_it(method):
    frame = mixed(0, 20_000).assign(u=lambda rows: rows["x"] ** 2 + rows["z"], v=lambda rows: rows["y"] * rows["z"])
    frame.loc[::3, "u"] = np.nan
    frame.loc[15_000::2, "v"] = np.nan
    result = method(iter(pieces(frame, 5000, 12_000)), supplementary=["u", "v"])
    assert result.n == 20_000
    same_frame(result.axes, method(frame, exclude=["u", "v"]).axes)
    for name in "uv":
        close(result.supplementary_variables.coordinates.loc[name], result.transform(frame).corrwith(frame[name]))
    noted(result, "placed_where_present", names=["u", "v"])
