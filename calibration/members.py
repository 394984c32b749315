"""How often `predict` turns away a true member of a group, and how often it warns of a batch of them."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

import partita as pt

REJECT, MOST_REJECTED, MOST_WARNED, NEW_ROWS = 0.01, 0.02, 0.05, 2000
OUTSIDERS, OUTSIDE = 200, 8
UNITS = {"patients": (5, 0.5), "triplicates": (3, 0.98)}
"""The rows of each, and the share of their variance that they have in common."""


def _with_margins(law):
    shares = np.linspace(-6, 6, 4001)
    return lambda normal, _: np.interp(normal, shares, law.ppf(stats.norm.cdf(shares)))


LAWS = {
    "mildly skewed": lambda normal, _: np.exp(0.4 * normal),
    "lognormal": lambda normal, _: np.exp(normal),
    "gamma": _with_margins(stats.gamma(2)),
    "Poisson": lambda normal, _: stats.poisson(1.5).cdf(range(30)).searchsorted(stats.norm.cdf(normal)),
    "60 % zeros": lambda normal, random: np.exp(normal / 2) * (random.random(normal.shape) < 0.4),
    "Student": lambda normal, random: normal / np.sqrt(random.chisquare(5, (len(normal), 1))),
    "Likert": lambda normal, _: np.digitize(normal, [-1.8, -1.2, -0.5, 0.4]),
}
"""Each turns correlated normal values into its own."""


@cache
def _mean_and_sd(law):
    random = np.random.default_rng(0)
    values = LAWS[law](random.standard_normal((200_000, 1)), random)
    return values.mean(), values.std()


@dataclass(frozen=True)
class Members:
    """Three groups whose means lie far apart, so that a row that does not fit its own seldom fits another."""

    sizes: tuple[int, ...] = (50, 50, 50)
    variables: int = 5
    last_group: str = "alike"
    law: str = "normal"
    fit: str = "pooled"

    def __str__(self):
        return f"{self.law} | {', '.join(map(str, self.sizes))} | {self.variables} | {self.last_group} | {self.fit}"

    def rows(self, random, sizes, unit_size=1, shared=0.5):
        """The rows of a unit have so much of their variance in common, before the law is applied."""
        groups, p = np.arange(len(sizes)).repeat(sizes), self.variables
        noise = random.standard_normal((len(groups), p + 1))
        if unit_size > 1:
            common = random.standard_normal((len(groups) // unit_size, p + 1)).repeat(unit_size, axis=0)
            noise = np.sqrt(1 - shared) * noise + np.sqrt(shared) * common
        values = np.sqrt(0.7) * noise[:, 1:] + np.sqrt(0.3) * noise[:, :1]
        if self.law != "normal":
            mean, sd = _mean_and_sd(self.law)
            values = (LAWS[self.law](values, random) - mean) / sd
        stretch = {"alike": 1, "wider": 2.5, "a little wider": 1.4, "tighter": 0.4}
        values[groups == groups[-1]] *= stretch.get(self.last_group, np.resize([3, 1, 1 / 3], p))
        values += 30 * groups[:, None] * np.resize([1, -1], p)
        return pd.DataFrame(values).add_prefix("v").assign(group=groups)

    def fitted(self, random):
        unit_size, shared = next((unit for name, unit in UNITS.items() if name in self.fit), (1, 0))
        frame, options = self.rows(random, self.sizes, unit_size, shared), {}
        if "separate" in self.fit:
            options["covariance"] = "separate"
        if "shrunk" in self.fit:
            options["shrinkage"] = "auto"
        if "weights" in self.fit:
            options["weights"] = random.lognormal(0, 0.7, len(frame))
        if unit_size > 1:
            options["unit"] = np.arange(len(frame)) // unit_size
        if "gaps" in self.fit:
            frame.iloc[:, :-1] = frame.iloc[:, :-1].mask(random.random((len(frame), self.variables)) < 0.3)
        if "summary" in self.fit:
            return pt.discriminant(pt.summarize(frame, "group", **options))
        return pt.discriminant(frame, "group", **options)


def rejected(members, runs, seed):
    random, shares, caught_outsiders, warned = np.random.default_rng(seed), [], [], 0
    for _ in range(runs):
        rule, new = members.fitted(random), members.rows(random, [NEW_ROWS] * len(members.sizes))
        shares.append(rule.predict(new, reject=REJECT).isna().groupby(new["group"]).mean())
        outsiders = new[:OUTSIDERS].assign(v0=new["v0"] + OUTSIDE)
        caught_outsiders.append(rule.predict(outsiders, reject=REJECT).isna().mean())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            rule.predict(new)
        warned += bool(caught)
    first, *_, last = np.mean(shares, axis=0)
    cells = {"First group": (first, MOST_REJECTED), "Last group": (last, MOST_REJECTED)}
    cells["Warned"] = warned / runs, MOST_WARNED
    cells["Outsiders"] = np.mean(caught_outsiders), 1
    return {name: f"**{100 * x:.1f}**" if x > most else f"{100 * x:.1f}" for name, (x, most) in cells.items()}


USUAL_FITS = [
    {},
    {"sizes": (1000,) * 3, "last_group": "wider"},
    {"last_group": "another shape", "fit": "separate"},
    {"fit": "weights"},
]
HARD_FITS = [
    *({"sizes": (n,) * 3} for n in (8, 15)),
    *({"fit": fit} for fit in ("patients", "gaps", "summary", "summary, weights")),
    {"sizes": (15,) * 3, "variables": 30, "fit": "shrunk"},
]
REPLICATED_FITS = [
    *({"sizes": (n,) * 3, "variables": p, "fit": "triplicates"} for n, p in ((60, 5), (60, 10), (150, 10))),
    {"sizes": (150,) * 3, "last_group": "another shape", "fit": "separate, triplicates"},
    {"sizes": (60,) * 3, "variables": 10, "fit": "triplicates, weights"},
    {"sizes": (45,) * 3, "variables": 30, "fit": "shrunk, triplicates"},
]
SCENES = [
    *(Members(last_group=kind) for kind in ("alike", "wider", "tighter", "another shape")),
    *(Members((8, 8, 8), last_group=kind) for kind in ("alike", "wider", "another shape")),
    *(Members((200, 60, 5), last_group=kind) for kind in ("alike", "a little wider", "wider", "another shape")),
    *(Members((30, 30, 1)), Members((4, 4, 4)), Members((1000,) * 3, 20, "wider"), Members((10,) * 3, 1, "wider")),
    *(Members(sizes, last_group="another shape", fit="separate") for sizes in ((50,) * 3, (8,) * 3)),
    *(Members(last_group="wider", fit=fit) for fit in ("weights", "separate, weights", "patients", "gaps", "shrunk")),
    *(Members((15,) * 3, p, kind, fit="shrunk") for p in (30, 200) for kind in ("alike", "wider")),
    *(Members((15,) * 3, 30, "another shape", fit="separate, shrunk"), Members((15,) * 3, 30, fit="shrunk, weights")),
    *(Members(law=law, **how) for law in LAWS for how in USUAL_FITS),
    *(Members(law=law, **how) for law in ("gamma", "lognormal", "Student") for how in HARD_FITS),
    *(Members(law=law, **how) for law in ("normal", "gamma", "lognormal") for how in REPLICATED_FITS),
    *(Members((n,) * 3, law=law, fit="gaps") for law in ("normal", "lognormal", "Student") for n in (150, 1000)),
]
TABLES = [("True members that are rejected", ["Law", "Sizes", "Variables", "Last group", "Fit"], rejected, SCENES)]
