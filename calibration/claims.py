"""Whether partita claims each kind of finding on one table, and whether the textbook's p-values would."""

import numpy as np
from scipy.stats import false_discovery_control

import partita as pt
from calibration.tables import VARIABLES, table, tied_table

ALPHA = 0.05


def _in_table(lines):
    textbook = lines["p_value"].dropna()
    return (lines["p_adjusted"] < ALPHA).any(), len(textbook) and false_discovery_control(textbook).min() < ALPHA


def _in_line(line):
    return line["p_verdict"] < ALPHA, line["p_value"] < ALPHA


def _in_pairs(pairs):
    return (pairs["p_adjusted"] < ALPHA).any(), pairs["p_value"].min() * len(pairs) < ALPHA


def of_groups(scene, random, shift):
    summary = pt.summarize(table(scene, random, shift), "group", **scene.options)
    manova, description = pt.manova(summary), pt.describe(summary)
    return {
        "Verdict": _in_line(manova.tests.iloc[0]),
        "Any pair": _in_pairs(manova.pairs),
        "Any variable": _in_table(description.numeric),
        "Any mean's marker": _in_table(description.numeric_by_group),
        "Any categorical": _in_table(description.categorical),
        "Any level's marker": _in_table(description.levels_by_group),
    }


def of_follow_ups(scene, random, shift):
    frame, options = table(scene, random, shift).drop(columns=["common", "rare"]), scene.options
    last = len(scene.sizes) - 1
    manova = pt.manova(frame, "group", **options)
    first_variable = manova.differences["variable"] == VARIABLES[0]
    # The other factor halves each group, and the shift is in one half alone.
    halves = frame.assign(half=random.permutation(len(frame)) % 2)
    if shift:
        halves.loc[halves["half"] == 0, VARIABLES] = table(scene, random).loc[halves["half"] == 0, VARIABLES]
    effects = pt.manova(halves, ["group", "half"], **options).effects
    # The first axis is real, and sets the first group apart.
    apart = frame.assign(z=frame["z"] + 2 * (frame["group"] == 0))
    return {
        "Contrast": _in_line(manova.contrast(last).tests.iloc[0]),
        "Any interval of a variable": tuple(
            (lines.loc[first_variable, "p_adjusted"] < ALPHA).any() for lines in (manova.differences, manova.tukey)
        ),
        "Interaction": _in_line(effects.loc["group:half"].iloc[0]),
        "With a covariate": _in_line(pt.manova(frame, "group", covariates="z", **options).tests.iloc[0]),
        "Second axis": _in_line(pt.discriminant(apart, "group", **options).axes.iloc[1]),
        "Unique contribution": _in_line(manova.unique_contributions.iloc[0]),
    }


def of_many_variables(scene, random, shift):
    frame, options = table(scene, random, shift).drop(columns=["common", "rare"]), scene.options
    manova, apart = pt.manova(frame, "group", **options), frame.assign(z=frame["z"] + 2 * (frame["group"] == 0))
    return {
        "Verdict": _in_line(manova.tests.iloc[0]),
        "Any pair": _in_pairs(manova.pairs),
        "Contrast": _in_line(manova.contrast(len(scene.sizes) - 1).tests.iloc[0]),
        "Second axis": _in_line(pt.discriminant(apart, "group", **options).axes.iloc[1]),
    }


def of_markers(scene, random, shift):
    description = pt.describe(table(scene, random, shift), "group", **scene.options)
    markers = description.markers
    textbook = [_in_table(getattr(description, f"{kind}_by_group"))[1] for kind in ("ranges", "numeric", "levels")]
    return {
        "Any range's marker": (markers["range"].notna().any(), textbook[0]),
        "Any marker at all": (len(markers) > 0, any(textbook)),
    }


def of_ties(scene, random, shift):
    frame, options = tied_table(scene, random, shift), scene.options
    found = {}
    for kind, variables in {"A covariate's slope": VARIABLES, "With one variable": VARIABLES[:1]}.items():
        manova = pt.manova(frame, "group", variables=variables, covariates="u", **options)
        found[kind] = _in_line(manova.effects.loc["u"].iloc[0])
    roles = {"weights": "weight"} if scene.weights else {}
    axis = pt.pca(frame, variables=VARIABLES, supplementary=["u", "band"], **roles).describe_axis()
    lines = {
        "Correlation": pt.describe_column(frame, "u", variables=VARIABLES[:1], **roles).numeric,
        "Number on an axis": axis.numeric[~axis.numeric["active"]],
        "Category on an axis": axis.categorical,
    }
    return found | {kind: _in_table(one) for kind, one in lines.items()}


def rates(claims, scene, runs, seed, shift=0.0):
    """For each kind of finding, the shares of the tables on which partita and the textbook claim it."""
    random = np.random.default_rng(seed)
    found = [claims(scene, random, shift) for _ in range(runs)]
    return {kind: np.mean([one[kind] for one in found], axis=0) for kind in found[0]}
