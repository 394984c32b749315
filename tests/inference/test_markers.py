"""A marker's verdict, worked out on the rows themselves."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import partita as pt
from tests.helpers import close


def side(x, w, overall):
    h, n = w / w.sum(), len(x)
    mean, h2, h3 = h @ x, (h**2).sum(), (h**3).sum()
    u2, u3 = (h**j @ (x - mean) ** j for j in (2, 3))
    z2, z3 = (h**j @ (x - overall) ** j / (h**j).sum() for j in (2, 3))
    skew = (u3 / h3) / (u2 / h2) ** 1.5 * np.sqrt(n * (n - 1)) / (n - 2) if n > 2 and u2 > 0 else 0
    variance = u2 * h2 / (h2 - 2 * h3 + h2**2)
    return SimpleNamespace(mean=mean, h2=h2, h3=h3, e=1 / h2, v=variance, skew=skew, z2=z2, z3=z3)


def under_one_law(a, b):
    e, gap = a.e + b.e, a.mean - b.mean
    variance = (a.e * a.z2 + b.e * b.z2) / (e - 1) * (a.h2 + b.h2)
    gamma = (a.e * a.z3 + b.e * b.z3) * (a.h3 - b.h3) / variance**1.5 * e / ((e - 1) * (e - 2))
    return abs(gap) / np.sqrt(variance), np.sign(gap) * gamma


def verdict(x, w, is_own):
    a, b = (side(x[rows], w[rows], np.average(x, weights=w)) for rows in (is_own, ~is_own))
    z, gamma = under_one_law(a, b)
    shape = 4 / gamma**2
    tail = (special.gammaincc if gamma > 0 else special.gammainc)(shape, max(0, shape + 2 * z / gamma))
    permuted = max(2 * stats.norm.sf(z), min(1, 2 * tail))

    gap, v, skew = a.mean - b.mean, a.v + b.v, (a.e * a.skew + b.e * b.skew) / (a.e + b.e)
    u, df = abs(gap) / np.sqrt(v), v**2 / (a.v**2 / (a.e - 1) + b.v**2 / (b.e - 1))
    clear = np.sign(skew) * np.sqrt(max(skew**2 - 6 / (a.e + b.e), 0))
    own, rest = (np.sign(gap) * clear * (one.v / one.h2 / v) ** 1.5 * one.h3 for one in (a, b))
    g = max(own - rest, 0)
    t = (u + g * u**2 / 3 + g**2 * u**3 / 27 + g / 6) / np.sqrt(1 + 1.5 * u * max(-own, rest))
    welch, smaller = 2 * stats.t.sf(t, df), min(a.e, b.e)
    return welch if smaller >= 30 and abs(skew) / np.sqrt(smaller) < 0.1 else max(permuted, welch)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("seed", range(3))
def test_the_verdict_of_a_marker(seed, weights):
    random, g = np.random.default_rng(seed), np.repeat(range(4), [200, 60, 12, 3])
    n, w = len(g), random.lognormal(0, 0.5, len(g))
    frame = pd.DataFrame(
        {
            "normal": random.normal(g / 4, 1 + g),
            "skewed": random.lognormal(g / 5),
            "zeros": -random.exponential(size=n) * (random.random(n) < 0.3),
            "gapped": np.where(np.arange(n) % 5, random.gamma(2, w), np.nan),
        }
    ).assign(g=g, w=w if weights else 1.0, label=random.choice(["no", "yes"], n, p=[0.7, 0.3]))
    result = pt.describe(frame, "g", weights="w") if weights else pt.describe(frame.drop(columns="w"), "g")
    table = result.numeric_by_group
    if weights:
        frame["label"] = (frame["label"] == "yes").astype(float)
        table = pd.concat([table, result.levels_by_group.query("level == 'yes'")])
    for group, name, got in table[["group", "variable", "p_verdict"]].to_numpy():
        x, w, groups = frame[[name, "w", "g"]].dropna().to_numpy().T
        close(got, verdict(x, w, groups == group), rtol=1e-8, atol=0)


@pytest.mark.parametrize("seed", range(6))
def test_a_variable_that_is_zero_outside_one_group(seed):
    random = np.random.default_rng(seed)
    g = random.integers(4, size=400)
    x = np.where(g == 0, random.poisson(1, 400), 0.0)
    got = pt.describe({"g": g, "x": x}, "g").numeric_by_group["p_verdict"][0]
    close(got, verdict(x, np.ones(400), g == 0), rtol=1e-8, atol=0)


def test_that_formula_has_the_moments_of_all_permutations():
    x = np.random.default_rng(0).lognormal(size=11)
    gaps = np.array([x[list(own)].mean() - x.mean() for own in combinations(range(11), 3)])
    z, gamma = under_one_law(*(side(rows, np.ones(len(rows)), x.mean()) for rows in (x[:3], x[3:])))
    close([z, gamma], [abs(gaps[0]) / gaps.std(), np.sign(gaps[0]) * stats.skew(gaps)])
