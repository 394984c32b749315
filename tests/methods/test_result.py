"""What all results share."""

import numpy as np
import pytest

import partita as pt
from tests.helpers import close


def test_inputs_and_results_cannot_be_changed_through_each_other(iris):
    values = np.ascontiguousarray(iris.iloc[:, :4])
    result = pt.manova(values, iris["Species"])
    close(values, iris.iloc[:, :4], rtol=0, atol=0)
    table = result.tests
    table.iloc[0, 0] = 9
    assert result.tests.iloc[0, 0] < 1
    with pytest.raises(AttributeError):
        result.alpha = 0.5
