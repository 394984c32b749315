"""Few units with many variables. `python -m calibration.units` prints the table of docs/verdicts.md."""

import numpy as np
import pandas as pd

import partita as pt
from calibration.clumps import claims_a_mean

N_VARIABLES, N_MOVED, ROWS, RUNS, SEED = 300, 15, 5, 200, 3401
LAWS = {
    "normal": lambda level, random: level + random.normal(size=level.shape),
    "lognormal": lambda level, random: random.lognormal(level),
    "Poisson, mean 0.2": lambda level, random: random.poisson(0.2 * np.exp(level)),
}
# The units in each group, whether the groups share them, the law of a row, and the spread of the units' levels.
SCENES = [
    ((3,) * 6, False, "normal", 1),
    ((3, 12, 12), False, "normal", 1),
    ((4, 16), False, "normal", 0.5),
    ((6, 6, 6), False, "lognormal", 0.5),
    ((6, 6), False, "Poisson, mean 0.2", 0),
    ((6, 6, 6), False, "Poisson, mean 0.2", 0.3),
    ((6, 6, 6), True, "normal", 1),
    ((6, 6), True, "Poisson, mean 0.2", 0.3),
]


def described(n_units, are_shared, law, spread, random, shift=0):
    """The shift moves the first group's level on the first few variables."""
    groups = np.repeat(np.arange(len(n_units)), n_units)
    units = np.concatenate([np.arange(n) for n in n_units]) if are_shared else np.arange(len(groups))
    level = random.normal(0, spread, (units.max() + 1, N_VARIABLES))[units]
    level[groups == 0, :N_MOVED] += shift
    values = LAWS[law](level.repeat(ROWS, axis=0), random)
    rows = pd.DataFrame(values, dtype=float).add_prefix("x").assign(g=groups.repeat(ROWS), u=units.repeat(ROWS))
    return pt.describe(rows, "g", unit="u")


def false_claims(scene, runs, seed):
    random = np.random.default_rng(seed)
    return sum(claims_a_mean(described(*scene, random)) for _ in range(runs))


def power(scene, runs, seed):
    random, moved = np.random.default_rng(seed), [f"x{j}" for j in range(N_MOVED)]
    tables = (described(*scene, random, shift=3).markers for _ in range(runs))
    return np.mean([np.isin(moved, markers["variable"][markers["group"] == 0]) for markers in tables])


def main():
    print("| Units in each group | Values | Spread of the units | Tables with a false mean | True markers found |")
    print("|---|---|---|---|---|")
    for i, scene in enumerate(SCENES):
        n_units, are_shared, law, spread = scene
        units = ", ".join(map(str, n_units)) + ", shared" * are_shared
        found, share = false_claims(scene, RUNS, [SEED, i]), power(scene, RUNS // 10, [SEED, i, 1])
        print(f"| {units} | {law} | {spread:g} | {found} of {RUNS} | {100 * share:.0f} % |", flush=True)


if __name__ == "__main__":
    main()
