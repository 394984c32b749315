"""By seeded simulation, a true null is rejected about 5 % of the time under weights and missing values."""

import numpy as np
import pytest

import partita as pt

N_ROWS, N_SAMPLES = 300, 1200


def sample(random, scenario):
    groups = random.choice(3, N_ROWS, p=[0.5, 0.3, 0.2])
    frame = {"g": groups} | {name: random.normal(size=N_ROWS) for name in "xy"}
    frame["c"] = random.choice(3, N_ROWS, p=[0.45, 0.3, 0.25]).astype(float)
    frame["w"] = random.lognormal(0, 0.8, N_ROWS)
    if scenario == "weights that differ by group":
        frame["w"] = random.lognormal(0, np.array([0.2, 0.8, 0.5])[groups]) * np.array([1, 4, 25])[groups]
    if scenario == "40 % missing":
        for name in "xyc":
            frame[name][random.random(N_ROWS) < 0.4] = np.nan
    return frame


@pytest.mark.parametrize("scenario", ["uneven weights", "weights that differ by group", "40 % missing"])
def test_rejection_rate(scenario):
    random, found = np.random.default_rng(2), []
    options = {"variables": ["x", "y", "c"], "categorical": "c"} | ({} if "missing" in scenario else {"weights": "w"})
    for _ in range(N_SAMPLES):
        summary = pt.summarize(sample(random, scenario), "g", **options)
        result = pt.analyze(summary)
        described = result.description
        found.append(
            {
                "wilks": result.manova.tests["p_value"].iloc[0],
                "axis": result.discriminant.axes["p_value"].iloc[0],
                "f": described.numeric["p_value"],
                "v": described.numeric_by_group["p_value"],
                "chi2": pt.ca(summary).test.p_value,
                "exact": described.levels_by_group["p_value"],
            }
        )
    rates = {name: np.mean([np.mean(p[name] < 0.05) for p in found]) for name in found[0]}
    print(scenario, {name: f"{rate:.1%}" for name, rate in rates.items()})
    assert 0.02 <= rates.pop("exact") <= 0.065
    assert all(0.035 <= rate <= 0.065 for rate in rates.values()), rates
