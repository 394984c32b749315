"""Counts that one group holds in clumps. `python -m calibration.clumps` prints the table of docs/verdicts.md."""

import numpy as np

import partita as pt

N_SPECIES, RUNS, SEED = 600, 200, 3104
# The groups' sizes, their standard deviations at a mean of 1, and whether the species differ in abundance.
SCENES = [
    ((10, 10), (1, 4), False),
    ((25, 25), (1, 4), False),
    ((15, 15), (1, 4), True),
    ((25, 10), (1, 4), True),
    ((15, 15, 15), (1, 4, 4), True),
    ((15, 15, 15, 15), (1, 2, 3, 4), True),
    ((15, 15), (4, 4), True),
]


def counts(sizes, spreads, is_varied, random):
    """Negative binomial counts, and their groups. Each species has the same mean in all groups."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    clumping = (np.square(spreads) - 0.99)[groups, None]
    means = random.lognormal(0, 1.2 * is_varied, N_SPECIES)
    return random.poisson(means * random.gamma(1 / clumping, clumping, (len(groups), N_SPECIES))), groups


def claims_a_mean(description):
    return any((table["p_adjusted"] < 0.05).any() for table in (description.numeric, description.numeric_by_group))


def false_claims(scene, runs, seed):
    random = np.random.default_rng(seed)
    return sum(claims_a_mean(pt.describe(*counts(*scene, random))) for _ in range(runs))


def main():
    print(
        "| Rows | Standard deviations at a mean of 1 | Species' means | Tables with a false mean |\n|---|---|---|---|"
    )
    for i, scene in enumerate(SCENES):
        sizes, spreads = (", ".join(map(str, numbers)) for numbers in scene[:2])
        found = false_claims(scene, RUNS, [SEED, i])
        print(f"| {sizes} | {spreads} | {'lognormal' if scene[2] else 'all 1'} | {found} of {RUNS} |", flush=True)


if __name__ == "__main__":
    main()
