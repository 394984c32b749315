"""python -m calibration [--runs N] [--seed N] [--only WORD]: the tables of docs/calibration.md."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

from calibration import answers, checks, clusters, distances, experiments, members, repeated
from calibration.claims import of_follow_ups, of_groups, of_many_variables, of_markers, of_ties, rates
from calibration.tables import Scene

MOST_FALSE, MOST_LOST, SHIFT = 0.07, 0.05, 3.0
THIRTIES, TINY = (30,) * 3, [(8,) * 10, (5,) * 30]
EQUAL_OR_NOT, TWO_LAWS = ["equal", "wider"], ["normal", "lognormal"]
SAMPLINGS = [
    *({"weights": kind} for kind in ("uneven weights", "weights tied to values")),
    *({"design": kind} for kind in ("patients", "30 clusters")),
    *({"design": kind, "weights": "uneven weights"} for kind in ("strata", "15 strata of 2 clusters")),
    {"design": "repeated", "sizes": THIRTIES},
    *({"gaps": kind} for kind in ("30 % gaps", "gaps by group", "two columns 80 % empty")),
    {"weights": "weights tied to values", "design": "15 strata of 2 clusters", "gaps": "30 % gaps"},
]
SIZES = [(200, 60, 30), (200, 60, 10), THIRTIES, *TINY]
NULLS = [
    *(Scene(*cell) for cell in product([*TWO_LAWS, "85 % zeros"], EQUAL_OR_NOT, SIZES)),
    *(Scene(law, spreads, **how) for how, law, spreads in product(SAMPLINGS, TWO_LAWS, EQUAL_OR_NOT)),
]
FOLLOWED = [
    *(Scene(*cell) for cell in product(TWO_LAWS, EQUAL_OR_NOT)),
    *(Scene("normal", "wider", **how) for how in (SAMPLINGS[1], SAMPLINGS[3], SAMPLINGS[7])),
]
ALIKE = [Scene(), Scene("85 % zeros"), Scene(design="patients"), Scene(gaps="30 % gaps")]
SHIFTED = [
    *(Scene(sizes=sizes) for sizes in (THIRTIES, (200, 60, 30), *TINY)),
    *(Scene(spreads="tighter"), Scene("lognormal"), Scene(weights="uneven weights")),
    *(Scene(design="patients"), Scene(sizes=(100,) * 3, design="30 clusters"), Scene(gaps="two columns 80 % empty")),
]
TIED_SPREADS, FEW = ["as exp(u/2)", "as the size of u", "as a lognormal u"], (10,) * 3
TIED = [
    *(Scene("normal", *cell) for cell in product(["equal", *TIED_SPREADS], [FEW, (200, 60, 30)])),
    *(Scene("lognormal", "as exp(u/2)", sizes) for sizes in (FEW, (200, 60, 30))),
    *(Scene("normal", "as exp(u/2)", **how) for how in (SAMPLINGS[1], SAMPLINGS[7])),
]
ONE_SMALL = (200, 60, 10)
WIDE = [
    *(Scene(*cell, width=20) for cell in product(TWO_LAWS, ["wider"], [*SIZES[:3], (30, 15, 8), TINY[0]])),
    Scene(sizes=ONE_SMALL, width=20),
    *(Scene("normal", "wider", **SAMPLINGS[i], width=20) for i in (1, 2, 3, 7)),
]
TABLES = [
    ("False claims", of_groups, NULLS, 0),
    ("False claims of follow-ups", of_follow_ups, FOLLOWED, 0),
    ("False markers of all kinds", of_markers, ALIKE, 0),
    ("Power", of_groups, SHIFTED, SHIFT),
    ("Power of follow-ups", of_follow_ups, [Scene(sizes=THIRTIES), Scene()], SHIFT),
    ("False ties to a number", of_ties, TIED, 0),
    ("Power of ties to a number", of_ties, [Scene(sizes=sizes) for sizes in (FEW, (50, 50), (200, 60, 30))], 2.5),
    ("False claims with many variables", of_many_variables, WIDE, 0),
    ("Power with many variables", of_many_variables, [Scene(sizes=sizes, width=20) for sizes in SIZES[:3]], SHIFT),
]


def misses(scene, shift, ours, textbook):
    return ours > MOST_FALSE if not shift else scene == Scene(sizes=THIRTIES) and textbook - ours > MOST_LOST


def measured(claims, scene, runs, seed, shift):
    """A line that comes near a target is run four times as long."""
    found = rates(claims, scene, runs, seed, shift)
    if any(misses(scene, shift, ours + (-0.01 if shift else 0.01), textbook) for ours, textbook in found.values()):
        more = rates(claims, scene, 3 * runs, [*seed, 1], shift)
        found = {kind: (found[kind] + 3 * more[kind]) / 4 for kind in found}
    return found


def cells_of(claims, shift, scene, runs, seed):
    return {
        kind: f"{'**' * miss}{100 * ours:.1f}{'**' * miss} ({100 * textbook:.0f})"
        for kind, (ours, textbook) in measured(claims, scene, runs, seed, shift).items()
        for miss in [int(misses(scene, shift, ours, textbook))]
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400, help="how many tables a line; for clusters, an eighth of it")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--workers", type=int, help="how many processes; by default one a core")
    parser.add_argument("--only", default="", help="only the lines whose title or scene has these words")
    arguments = parser.parse_args()
    heads, runs = ["Law", "Spreads", "Sizes", "Sampling"], arguments.runs
    tables = [(title, heads, partial(cells_of, claims, shift), scenes, runs) for title, claims, scenes, shift in TABLES]
    tables += [(*table, max(runs // 8, 1)) for table in clusters.TABLES]
    tables += [(*table, runs) for table in experiments.TABLES]
    tables += [(*table, max(runs // 2, 1)) for table in members.TABLES]
    tables += [(*table, runs) for table in checks.TABLES]
    tables += [(*table, runs) for table in repeated.TABLES]
    tables += [(*table, max(runs // 2, 1)) for table in distances.TABLES]
    # A table's seed follows from its place in this list.
    tables += [(*table, max(runs // 8, 1)) for table in clusters.LATER_TABLES]
    with ProcessPoolExecutor(arguments.workers) as pool:
        jobs = [
            (title, heads, scene, pool.submit(cells, scene, runs, [arguments.seed, t, s]))
            for t, (title, heads, cells, scenes, runs) in enumerate(tables)
            for s, scene in enumerate(scenes)
            if arguments.only in f"{title} {scene}"
        ]
        shown = None
        for title, heads, scene, job in jobs:
            found = job.result()
            if title != shown:
                shown, columns = title, [*heads, *found]
                print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
            print(f"| {scene} | {' | '.join(map(str, found.values()))} |", flush=True)
    if arguments.only in "Skipped answers and response styles":
        answers.report(max(arguments.runs // 10, 1), arguments.seed)


if __name__ == "__main__":
    main()
