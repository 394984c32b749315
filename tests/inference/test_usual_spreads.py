import numpy as np
import pytest

import partita as pt
from calibration.distances import Scene, table


def skewed_with_a_wide_group(seed, sizes, n_variables):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(seed).lognormal(size=(len(groups), n_variables)) - np.exp(0.5)
    return values * np.where(groups == groups[-1], 3, 1)[:, None], groups


@pytest.mark.parametrize("sizes", [(40, 8), (40, 20, 8), (30, 30)])
def test_a_wide_group_gets_no_false_mean_among_hundreds_of_variables(sizes):
    found = []
    for seed in range(12):
        description = pt.describe(pt.summarize(*skewed_with_a_wide_group(seed, sizes, 400), quantiles=False))
        found.append(min(description.numeric["p_adjusted"].min(), description.numeric_by_group["p_adjusted"].min()))
    assert np.count_nonzero(np.less(found, 0.05)) <= 1


def test_a_real_difference_is_still_found_there():
    values, groups = skewed_with_a_wide_group(0, (40, 40), 200)
    values[groups == 1, 7] += 12
    found = pt.describe(values, groups).numeric
    assert len(found[found["p_adjusted"] < 0.05]) == 1
    assert found["p_adjusted"].iloc[0] < 0.001


def test_a_wide_group_that_shows_only_zeros_is_not_taken_for_a_tight_one():
    scene, random = Scene("40 % zeros", 600, (10, 10), 4), np.random.default_rng(3)
    found = [pt.describe(*table(scene, random)[:2]).numeric["p_adjusted"].min() for _ in range(10)]
    assert min(found) > 0.05
