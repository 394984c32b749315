"""Means and scatter keep their digits."""

from pathlib import Path

import numpy as np
import pytest
import scipy

import partita as pt
from partita.summary import moments
from tests.helpers import close, mixed, printed, refused, same_frame, wilks

DIGITS = {"SiRstv": 13, "AtmWtAg": 10.2} | {f"SmLs0{i}": (13, 10.2, 4.2)[(i - 1) // 3] for i in range(1, 10)}


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e7), (1e-4, 0), ([1e-9, 1e9, 1, 1], 0)])
def test_units_and_offsets(iris, scale, shift):
    printed(wilks(pt.manova(iris.iloc[:, :4] * scale + shift, iris["Species"])), "0.0234386")


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize("n_groups", [3, 400])
def test_far_apart_groups_lose_no_digits(layout, n_groups):
    random = np.random.default_rng(0)
    groups = random.integers(n_groups, size=60_000)
    near = random.integers(-(2**12), 2**12, (60_000, 3)) / 2**10
    result = pt.manova(layout(near + 1e8 + 1e6 * groups[:, None]), groups)
    centred = near - np.array([near[groups == k].mean(axis=0) for k in range(n_groups)])[groups]
    close(result.within, centred.T @ centred, rtol=1e-14, atol=1e-9)


def test_pooled_scatter_equals_the_sum_over_groups(monkeypatch):
    frame = mixed(0, 40_000, n_groups=30, gaps=0.05)
    wanted = pt.manova(frame, "g")
    monkeypatch.setattr(moments, "AFFORDABLE_SCATTER", 200)
    pooled = pt.manova(frame.sort_values("g"), "g")
    same_frame(pooled.tests, wanted.tests)
    with refused("only_pooled_scatter"):
        _ = pooled.within_by_group


@pytest.mark.parametrize("name", DIGITS)
def test_nist_anova(name):
    lines = (Path(scipy.__file__).parent / "stats/tests/data/nist_anova" / f"{name}.dat").read_text().splitlines()
    certified = float(next(line for line in lines if line.startswith("Between")).split()[-1])
    groups, values = np.loadtxt(lines[60:]).T
    manova = pt.manova(values, groups)
    for f in (manova.tests["f"].iloc[0], manova.univariate["f"].iloc[0], pt.describe(values, groups).numeric["f"][0]):
        assert abs(f / certified - 1) <= 10 ** -(DIGITS[name] - 0.5)
