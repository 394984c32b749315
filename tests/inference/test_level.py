"""A quick part of `make calibrate`: the cases in which the textbook's tests are furthest off."""

import pytest
from scipy import stats

from calibration.claims import of_follow_ups, of_groups, of_many_variables, of_ties, rates
from calibration.tables import Scene

RUNS = 120
# A test that holds its level of 5 % passes this rate once in a thousand times.
MOST = stats.binom.isf(0.001, RUNS, 0.05) / RUNS


@pytest.mark.parametrize(
    ("claims", "scene"),
    [
        (of_groups, Scene(spreads="wider")),
        (of_groups, Scene("lognormal", "wider")),
        (of_groups, Scene("lognormal", "wider", (30,) * 3, design="repeated")),
        (of_groups, Scene("85 % zeros", sizes=(8,) * 10)),
        (of_groups, Scene(weights="weights tied to values")),
        (of_groups, Scene(spreads="wider", design="patients")),
        (of_groups, Scene(spreads="wider", gaps="two columns 80 % empty")),
        (of_follow_ups, Scene(spreads="wider")),
        (of_many_variables, Scene(spreads="wider", sizes=(200, 60, 10), width=20)),
        (of_ties, Scene(spreads="as the size of u", sizes=(10,) * 3)),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_false_claims_stay_rare_where_the_textbook_fails(claims, scene):
    ours, textbook = zip(*rates(claims, scene, RUNS, seed=12).values(), strict=True)
    assert max(ours) <= MOST < max(textbook)


def test_normal_groups_of_thirty_lose_little_power():
    for kind, (ours, textbook) in rates(of_groups, Scene(sizes=(30,) * 3), 250, seed=12, shift=3).items():
        assert textbook > 0.3, kind
        assert ours >= textbook - 0.05, kind


def test_one_small_group_costs_many_variables_little_power():
    ours, textbook = rates(of_many_variables, Scene(sizes=(200, 60, 10), width=20), 60, seed=12, shift=4)["Verdict"]
    assert ours >= textbook - 0.15 > 0.5
