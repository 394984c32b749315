"""Intervals against R, scipy and simulation."""

from inspect import signature

import numpy as np
import pytest
from scipy import stats

import partita as pt
from tests.helpers import close, frozen

NEXT = frozen("next")


@pytest.fixture
def result(complete):
    return pt.manova(complete, "species", exclude="year")


def test_tukey(result):
    table = result.tukey.query("variable == 'bill_depth_mm'")
    close(-table[["difference", "high", "low"]], np.array(NEXT["tukey"])[:, :3], rtol=1e-7)
    close(table["p_adjusted"], np.array(NEXT["tukey"])[:, 3], atol=1e-8)


@pytest.mark.skipif("equal_var" not in signature(stats.tukey_hsd).parameters, reason="the reference needs scipy 1.16")
def test_games_howell(result, complete):
    wanted = stats.tukey_hsd(*(part for _, part in complete.groupby("species")["body_mass_g"]), equal_var=False)
    table, upper = result.games_howell.query("variable == 'body_mass_g'"), np.triu_indices(3, 1)
    close(table["p_adjusted"], wanted.pvalue[upper], atol=1e-9)
    close(table["low"], wanted.confidence_interval().low[upper], rtol=1e-8)


@pytest.mark.parametrize(("size", "shift"), [(30, 0.4), (50, 3), (800, 2)])
def test_the_effect_interval_covers_the_true_effect(size, shift):
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], size)
    means = shift * np.array([[1, 0.3, 0], [-1, 0.3, 0], [0, -0.6, 0]])
    true = 1 - np.linalg.det(np.eye(3) + means.T @ means / 3) ** -0.5
    intervals = [
        pt.manova(random.normal(size=(3 * size, 3)) + means[groups], groups).effect_interval for _ in range(400)
    ]
    assert 0.92 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.985
