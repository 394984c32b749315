"""Repeated measures: how often a term is called clear, by the verdict and by the corrected textbook test."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import partita as pt

ALPHA, MOST_FALSE = 0.05, 0.07


class Trial(NamedTuple):
    law: str
    spreads: str
    """Either "equal", which is spherical, or "growing". Then the spread grows fourfold with time,
    near occasions are more alike, and the last group is 2.5 times as wide."""
    sizes: tuple[int, ...]
    occasions: int
    model: str = ""

    def __str__(self):
        return " | ".join([self.law, self.spreads, ", ".join(map(str, self.sizes)), str(self.occasions), self.model])


def table(trial, random, shift):
    """With a `shift`, the last group rises in a line, by so many standard errors of its mean."""
    groups, times = np.repeat(np.arange(len(trial.sizes)), trial.sizes), np.arange(trial.occasions)
    is_growing, is_last = trial.spreads == "growing", groups == len(trial.sizes) - 1
    correlations = 0.8 ** np.abs(times - times[:, None]) if is_growing else (1 + np.eye(len(times))) / 2
    values = random.normal(size=(len(groups), len(times))) @ np.linalg.cholesky(correlations).T
    if trial.law == "lognormal":
        values = (np.exp(values) - np.exp(0.5)) / 2.16
    values[is_last] += shift * np.linspace(0, 1, len(times)) / np.sqrt(trial.sizes[-1])
    if is_growing:
        values *= np.linspace(0.5, 2, len(times)) * np.where(is_last, 2.5, 1)[:, None]
    others = {
        "block": np.concatenate([np.arange(size) for size in trial.sizes]),
        "age": random.normal(size=len(groups)),
    }
    return pd.DataFrame(values).add_prefix("t").assign(group=groups, **others)


def claims(trial, random, shift):
    models = {"": {}, "blocks": {"terms": "block + group"}, "a covariate": {"covariates": "age"}}
    by = "group" if len(trial.sizes) > 1 else None
    result = pt.manova(table(trial, random, shift), by, repeated="t{time}", **models[trial.model])
    tests, pairs = result.univariate.droplevel("variable"), (term := result.term("time")).differences
    terms = {"Time": "time", "Group × time": "group:time", "Group": "group", "Covariate × time": "age:time"}
    found = {
        kind: tests.loc[x, ["p_verdict", "p_gg"]].to_numpy() < ALPHA for kind, x in terms.items() if x in tests.index
    }
    linear = term.trends.iloc[0]
    found["Linear trend"] = linear["p_verdict"] < ALPHA, linear["p_value"] < ALPHA
    return found | {"Any pair of occasions": [(pairs["p_adjusted"] < ALPHA).any()]}


def cells(trial, runs, seed, shift=0.0):
    random = np.random.default_rng(seed)
    found, texts = [claims(trial, random, shift) for _ in range(runs)], {}
    for kind in ("Time", "Group × time", "Group", "Covariate × time", "Linear trend", "Any pair of occasions"):
        texts[kind] = ""
        if kind in found[0]:
            ours, *textbook = np.mean([one[kind] for one in found], axis=0)
            mark = "**" * int(not shift and ours > MOST_FALSE)
            texts[kind] = f"{mark}{100 * ours:.1f}{mark}" + "".join(f" ({100 * x:.0f})" for x in textbook)
    return texts


def power(trial, runs, seed):
    return cells(trial, runs, seed, 4.0)


DESIGNS = [
    *(((12,), 4), ((8,), 12), ((30, 15, 8), 4), ((30, 15, 8), 20), ((3, 3, 2), 5)),
    *(((8, 8, 8), 4, "blocks"), ((20, 20), 4, "a covariate")),
]
LAWS = [("normal", "equal"), *product(["normal", "lognormal"], ["growing"])]
HEADS = ["Law", "Spreads", "Sizes", "Occasions", "Model"]
TABLES = [
    ("False claims of repeated measures", HEADS, cells, [Trial(*law, *x) for x in DESIGNS for law in LAWS]),
    ("Power of repeated measures", HEADS, power, [Trial("normal", "equal", *x) for x in DESIGNS[:5]]),
]
