"""A group that holds its counts in a few clumps has more zeros, but no lower mean."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from calibration.clumps import claims_a_mean, counts, false_claims
from partita.inference.clumps import variances_with_missed_clumps
from partita.inference.sides import Sides

CLUMPED = ((15, 15), (1, 4), True)


def verdicts(values, groups):
    return pt.describe(values, groups).numeric_by_group["p_verdict"].to_numpy()


@pytest.mark.parametrize("scene", [((10, 10), (1, 4), False), CLUMPED, ((15, 15, 15), (1, 4, 4), True)], ids=str)
def test_missed_clumps_are_no_lower_mean(scene):
    assert false_claims(scene, 10, seed=1) <= 1


def test_nor_are_they_with_weights_and_gaps():
    random = np.random.default_rng(2)
    values, groups = counts(*CLUMPED, random)
    frame = pd.DataFrame(np.where(random.random(values.shape) < 0.05, np.nan, values)).add_prefix("x")
    assert not claims_a_mean(pt.describe(frame.assign(g=groups, w=random.uniform(1, 2, 30)), "g", weights="w"))


def test_the_zeros_still_mark_the_clumped_group():
    markers = pt.describe(*counts(*CLUMPED, np.random.default_rng(3))).markers
    assert len(markers) > 100
    assert set(markers["range"]) == {"zero"}


def test_enough_rows_show_that_a_clumped_group_lacks_a_species():
    values, groups = counts((200, 200), (1, 4), False, np.random.default_rng(4))
    values[groups == 1, :10] = 0
    assert (pt.describe(values, groups).numeric.set_index("variable")["p_adjusted"][["x0", "x9"]] < 0.01).all()


@pytest.mark.parametrize(
    "draw",
    [lambda random, size: random.poisson(0.5 * size), lambda random, size: random.normal(1, size)],
    ids=["more of everything", "wider with negative values"],
)
def test_other_wide_groups_are_not_clumped(draw):
    groups = np.repeat([0, 1], 25)
    values = draw(np.random.default_rng(5), np.outer(1 + 2 * groups, np.ones(200))).astype(float)
    values[groups == 1, 0] = 0
    sides = Sides.of(pt.summarize(values, groups).moments.available)
    assert not np.any(variances_with_missed_clumps(sides, 50))


def test_units_and_the_order_of_rows_change_nothing():
    random = np.random.default_rng(6)
    values, groups = counts(*CLUMPED, random)
    order, units = random.permutation(len(groups)), random.lognormal(0, 3, values.shape[1])
    np.testing.assert_allclose(verdicts((values * units)[order], groups[order]), verdicts(values, groups), atol=1e-6)
