"""How often `permanova` and the verdict on a wide table claim a difference: the tables of docs/distances.md."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

import partita as pt

UNEVEN, FEW = (40, 20, 8), (8, 8, 8)
PERMUTATIONS = 199


class Scene(NamedTuple):
    """The last group is `spread` times as spread as the others, and `shift` away on a `share` of the variables."""

    law: str = "normal"
    variables: int = 200
    sizes: tuple[int, ...] = UNEVEN
    spread: float = 1
    shift: float = 0
    share: float = 1
    design: str = ""

    def __str__(self):
        shift = f"; {self.shift:g} on {100 * self.share:g} %" * bool(self.shift)
        sizes = ", ".join(filter(None, [*map(str, self.sizes), self.design]))
        return f"{self.law} | {self.variables:,} | {sizes} | × {self.spread:g}{shift}"


def noise(law, spreads, p, random):
    """Each row has the same expectation, and about its own spread."""
    normal = random.normal(size=(len(spreads), p))
    if "correlated" in law:
        # One trait behind all the variables, and another behind each ten.
        tens = random.normal(size=(len(spreads), p // 10 + 1)).repeat(10, axis=1)[:, :p]
        normal = 0.5 * random.normal(size=(len(spreads), 1)) + 0.5 * tens + 0.5**0.5 * normal
    if "lognormal" in law:
        return (np.exp(normal) - np.exp(0.5)) * spreads / 2.16
    if "zeros" in law:
        # The more spread group has fewer and larger amounts.
        share = 1 - int(law.split()[0]) / 100
        return np.exp(normal / 2) * (random.random(normal.shape) < share / spreads) * spreads
    if law == "clumped counts":
        # Negative binomial, with the mean 1 and the variance spread².
        clumping = spreads**2 - 0.99
        return random.poisson(random.gamma(1 / clumping, clumping, normal.shape)).astype(float)
    if "counts" in law:
        return random.poisson(np.exp(normal + random.normal(-1, 1, p))) + np.eye(1, p)
    return normal * spreads


def table(scene, random):
    """The values, the groups, and the options that state the design."""
    groups = np.repeat(np.arange(len(scene.sizes)), scene.sizes)
    options, is_last = {}, groups == groups[-1]
    values = noise(scene.law, np.where(is_last, scene.spread, 1)[:, None], scene.variables, random)
    if scene.design == "units of 1 to 5 rows":
        units = np.arange(len(groups)).repeat(random.integers(1, 6, len(groups)))
        values, groups = values[units] + random.normal(size=(len(units), scene.variables)), groups[units]
        options = {"unit": units}
    elif scene.design:
        count = int(scene.design.split()[1])
        blocks = np.concatenate([np.arange(size) % count for size in scene.sizes])
        values = values + 3 * random.normal(size=(count, scene.variables))[blocks]
        options = {"unit" if "subjects" in scene.design else "strata": blocks}
    shifted = np.ix_(groups == groups[-1], range(round(scene.share * scene.variables)))
    if "zeros" in scene.law and scene.shift:
        # Amounts rise by becoming commoner.
        more = random.random(values[shifted].shape) < scene.shift
        values[shifted] += more * random.lognormal(0, 0.5, more.shape)
    else:
        values[shifted] += scene.shift
    return values, groups, options


def of_permanova(scene, random):
    values, groups, options = table(scene, random)
    distance = "braycurtis" if "counts" in scene.law else "euclidean"
    result = pt.permanova(values, groups, distance, permutations=PERMUTATIONS, **options)
    claims = {"Verdict": result.differs, "Textbook": result.p_value < 0.05}
    if scene.shift:
        return claims
    return claims | {"Any pair": (result.pairs["p_adjusted"] < 0.05).any(), "Spreads differ": result.spreads_differ}


def of_analyze(scene, random):
    values, groups, options = table(scene, random)
    verdict = pt.analyze(values * random.lognormal(0, 3, scene.variables), groups, **options).wide
    return {"From rows": verdict.differs, "From a summary": verdict.p_any_variable < 0.05}


LAWS = ["normal", "correlated", "lognormal", "correlated lognormal", "70 % zeros"]
DESIGNS = [
    (FEW, "in 8 subjects"),
    (FEW, "in 8 strata"),
    (UNEVEN, "in 2 strata"),
    ((12, 12, 6), "units of 1 to 5 rows"),
]
QUESTIONS = [
    (
        "False claims of permanova",
        of_permanova,
        [
            *(Scene(law, p, UNEVEN, spread) for law, p, spread in product(LAWS, (4, 200), (1, 3))),
            *(Scene(law, 200, FEW, 3) for law in ("correlated", "70 % zeros")),
            Scene("counts, Bray–Curtis"),
            *(Scene("correlated", 50, sizes, 3, design=design) for sizes, design in DESIGNS),
        ],
    ),
    (
        "Power of permanova",
        of_permanova,
        [
            *(Scene("normal", 4, FEW, shift=0.8), Scene(sizes=FEW, shift=0.25), Scene(shift=0.22)),
            *(Scene(spread=0.3, shift=0.15), Scene("correlated", shift=0.5), Scene("lognormal", shift=0.22)),
            Scene("correlated lognormal", shift=-0.35),
            *(Scene("normal", 50, sizes, shift=0.4, design=design) for sizes, design in DESIGNS),
        ],
    ),
    (
        "False claims of analyze",
        of_analyze,
        [
            *(Scene(law, 600, UNEVEN, spread) for law, spread in product(LAWS, (1, 3))),
            *(Scene(law, 600, (10, 10), 2) for law in ("normal", "lognormal", "70 % zeros")),
            *(Scene(law, 600, (10, 10), 4) for law in ("40 % zeros", "70 % zeros")),
            *(Scene("70 % zeros", 600, (5, 5), 2), Scene("90 % zeros", 4000, (30, 30), 2)),
            *(Scene("clumped counts", 600, (10, 10), spread) for spread in (2, 4)),
            Scene(variables=4000, sizes=(20, 6), spread=3),
        ],
    ),
    (
        "Power of analyze",
        of_analyze,
        [
            Scene(variables=600, sizes=(20, 20), shift=0.3, share=0.2),
            Scene(variables=600, sizes=(20, 20), shift=1.5, share=0.005),
            Scene(variables=600, sizes=(6, 6), shift=1.5, share=0.05),
            Scene("correlated", 600, (20, 20), shift=0.8, share=0.1),
            Scene("lognormal", 600, (20, 20), shift=0.3, share=0.2),
            Scene(variables=600, spread=2, shift=1.5, share=0.1),
            Scene("70 % zeros", 600, (10, 10), shift=0.4, share=0.2),
            Scene("70 % zeros", 600, (10, 10), shift=0.15),
            Scene("90 % zeros", 600, (30, 30), shift=0.1),
        ],
    ),
]


def rates(claims, scene, runs, seed):
    random = np.random.default_rng(seed)
    found = [claims(scene, random) for _ in range(runs)]
    return {kind: f"{100 * np.mean([one[kind] for one in found]):.1f}" for kind in found[0]}


HEADS = ["Law", "Variables", "Sizes", "Last group"]
TABLES = [(title, HEADS, partial(rates, claims), scenes) for title, claims, scenes in QUESTIONS]
