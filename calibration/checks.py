"""How often each check of `robustness` claims a difference on tables that have none."""

import numpy as np

import partita as pt
from calibration.tables import Scene, table

MOST_FALSE = 0.07
HEADINGS = {"as_given": "As given", "logs": "On logs", "ranks": "On ranks", "without_outliers": "Without outliers"}


def false_verdicts(scene, runs, seed):
    random, claims, dropped = np.random.default_rng(seed), dict.fromkeys(HEADINGS, 0), 0
    for _ in range(runs):
        frame = table(scene, random, 0).drop(columns=["common", "rare"])
        checked = pt.manova(frame, "group", **scene.options).robustness()
        verdicts = checked.findings[checked.findings["variable"].isna()]
        for check in verdicts.loc[verdicts["is_clear"], "check"]:
            claims[check] += 1
        dropped += checked.n_outliers
    cells = {
        HEADINGS[x]: f"**{100 * n / runs:.1f}**" if n > MOST_FALSE * runs else f"{100 * n / runs:.1f}"
        for x, n in claims.items()
    }
    del cells["On logs"]
    return cells | {"Rows left out": f"{dropped / runs:.1f}"}


SCENES = [
    *(
        Scene(law, "equal", sizes)
        for law in ("normal", "lognormal", "85 % zeros")
        for sizes in ((30,) * 3, (200, 60, 10))
    ),
    *(
        Scene("normal", "wider"),
        Scene("normal", "wider", (200, 60, 10)),
        Scene("normal", "wider", (8,) * 10),
        Scene("lognormal", sizes=(8,) * 10),
        Scene("lognormal", "wider"),
    ),
    *(
        Scene("lognormal", **how)
        for how in ({"weights": "uneven weights"}, {"design": "patients"}, {"gaps": "30 % gaps"})
    ),
]
TABLES = [("False verdicts of the checks", ["Law", "Spreads", "Sizes", "Sampling"], false_verdicts, SCENES)]
