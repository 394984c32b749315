"""False claims and power of the terms of a MANOVA, in designs whose cells are too small for a spread of their own."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import partita as pt

ALPHA, MOST_FALSE, VARIABLES = 0.05, 0.07, ["y1", "y2", "y3", "y4"]
BLOCKS, LOST, UNEVEN, LARGE = "4 blocks of 3 × 4", "the same, a quarter lost", "cells of 1 to 6", "cells of 10 to 60"
SUBSAMPLES, SPLIT, WEIGHTS = "3 rows in each plot", "split plots", "uneven weights"
COVARIATE, SLOPES = "blocks and a covariate", "a slope for each level"


class Experiment(NamedTuple):
    """`a` has three levels and no effect, unless it is shifted. `b` and the blocks always have one."""

    design: str
    law: str = "normal"
    spreads: str = "equal"

    def __str__(self):
        return " | ".join(self)


def _layout(design, random):
    rows = pd.DataFrame(product(range(4), range(3), range(4)), columns=["block", "a", "b"])
    if design == LOST:
        # The first level loses the most.
        chances = np.where(rows["a"] == 0, 4.0, 1.0) * (rows["block"] != rows["b"])
        return rows.drop(random.choice(len(rows), 12, replace=False, p=chances / chances.sum()))
    if design in (UNEVEN, LARGE, SLOPES):
        rows = rows[rows["block"] == 0]
        sizes = {UNEVEN: [1, 3, 6], LARGE: [10, 20, 60], SLOPES: [3, 5, 10]}[design]
        return rows.loc[rows.index.repeat(np.take(sizes, rows["a"]))]
    return rows.loc[rows.index.repeat(3)] if design == SUBSAMPLES else rows


def table(scene, random, shift):
    rows = _layout(scene.design, random)
    plots = rows["block"] * 3 + rows["a"] if scene.design == SPLIT else rows.index.to_series()
    rows, plots = rows.reset_index(drop=True), pd.factorize(plots)[0]

    def drawn(count):
        normal = (random.normal(size=(count, len(VARIABLES))) + 0.7 * random.normal(size=(count, 1))) / np.hypot(1, 0.7)
        return normal if scene.law == "normal" else (np.exp(normal) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e)

    x, errors = random.normal(size=len(rows)), drawn(len(rows))
    if scene.design in (SUBSAMPLES, SPLIT):
        errors = (errors + drawn(plots.max() + 1)[plots]) / np.sqrt(2)
    spreads = {"equal": 1 + 0 * x, "× 3 at one level": np.where(rows["a"] == 0, 3, 1), "as exp(x/2)": np.exp(x / 2)}
    means = rows["b"] + rows["block"] % 2 + shift * (rows["a"] == 0)
    rows[VARIABLES] = errors * spreads[scene.spreads][:, None] + means.to_numpy()[:, None]
    return rows.assign(x=x, plot=plots, w=random.lognormal(0, 0.7, len(rows)))


def _options(design):
    options = {
        UNEVEN: {"terms": "a + b"},
        LARGE: {"terms": "a + b"},
        SLOPES: {"terms": "a*x + b", "covariates": "x"},
        COVARIATE: {"covariates": "x"},
        WEIGHTS: {"weights": "w"},
        SUBSAMPLES: {"unit": "plot"},
        SPLIT: {"unit": "plot"},
    }
    return {"terms": "block + a*b", "variables": VARIABLES, "categorical": ["a", "b"]} | options.get(design, {})


def _claims(scene, random, shift):
    """Whether the verdict makes each claim, and whether the textbook does."""
    result = pt.manova(table(scene, random, shift), **_options(scene.design))
    term, last = result.term("a"), [name for name in ("a:b", "a:x") if name in result.all_terms]
    tests = {
        "Main effect": term.tests,
        "Interaction": result.term(last[0]).tests if last else None,
        "Covariate": result.term("x").tests if "x" in result.all_terms else None,
        "One variable": term.univariate,
    }
    claims = {
        kind: (np.nan, np.nan) if lines is None else tuple(lines[["p_verdict", "p_value"]].iloc[0] < ALPHA)
        for kind, lines in tests.items()
    }
    pairs = term.pairs
    claims["Any pair"] = (pairs["p_adjusted"] < ALPHA).any(), pairs["p_value"].min() * len(pairs) < ALPHA
    claims["Any interval of a variable"] = tuple(
        (x["p_adjusted"][:3] < ALPHA).any() for x in (term.differences, term.tukey)
    )
    return claims


def _cells(scene, runs, seed, shift):
    random = np.random.default_rng(seed)
    found = [_claims(scene, random, shift) for _ in range(runs)]
    rates = {kind: np.mean([one[kind] for one in found], axis=0) for kind in found[0]}
    return {
        kind: "" if np.isnan(ours) else f"{bold}{100 * ours:.1f}{bold} ({100 * textbook:.0f})"
        for kind, (ours, textbook) in rates.items()
        for bold in ["**" * int(not shift and ours > MOST_FALSE)]
    }


def false_claims(scene, runs, seed):
    return _cells(scene, runs, seed, 0)


def power(scene, runs, seed):
    return _cells(scene, runs, seed, 0.35 if scene.design == LARGE else 1.0)


_KINDS = [
    ("normal", "equal"),
    ("normal", "× 3 at one level"),
    ("lognormal", "equal"),
    ("lognormal", "× 3 at one level"),
]
_NULLS = [
    *(Experiment(design, *kind) for design, kind in product([BLOCKS, LOST, UNEVEN, LARGE], _KINDS)),
    *(Experiment(design, *kind) for design, kind in product([WEIGHTS, SUBSAMPLES, SPLIT], _KINDS[:3])),
    *(Experiment(design, "normal", how) for design, how in product([COVARIATE, SLOPES], ["equal", "as exp(x/2)"])),
    Experiment(SLOPES, *_KINDS[1]),
]
_HEADS = ["Design", "Law", "Spreads"]
TABLES = [
    ("False claims of terms", _HEADS, false_claims, _NULLS),
    ("Power of terms", _HEADS, power, [Experiment(design) for design in (BLOCKS, LOST, UNEVEN, LARGE)]),
]
