"""Leave-one-out, prediction and permutations."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import partita as pt
from benchmarks import data
from benchmarks.harness import agree, case, duration, line, race, timed
from partita.estimators import DiscriminantAnalysis

MASS = """
cells <- matrix(readBin(commandArgs(TRUE)[1], "double", 200000 * 21), ncol = 21, byrow = TRUE)
x <- cells[, 1:20]; g <- factor(cells[, 21]); invisible(loadNamespace("MASS"))
seconds <- min(replicate(2, system.time(fit <<- MASS::lda(x, g, CV = TRUE))[["elapsed"]]))
cat(format(c(seconds, fit$posterior[1, ]), digits = 15))
"""


@case
def leave_one_out():
    values, groups = data.numbers(200_000, 20, 8)
    ours, posteriors = timed(lambda: pt.discriminant(values, groups).cross_validate(values).posteriors)
    work = "fit and leave-one-out, 200k × 20"
    if not shutil.which("Rscript"):
        print(f"| {work} | R is not installed | {duration(ours)} | | | 5× | |")
        return
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([values, groups]).tofile(path := Path(folder, "cells"))
        printed = subprocess.run(["Rscript", "-e", MASS, path], capture_output=True, text=True, check=True).stdout
    theirs, *first_row = map(float, printed.split())
    agree(posteriors.iloc[0], first_row)
    line(
        work, "MASS::lda(CV=TRUE)", duration(ours), duration(theirs), f"{theirs / ours:.1f}×", "5×", theirs >= 5 * ours
    )


@case
def predict():
    values, groups = data.numbers(1_000_000, 20, 8)
    ours, theirs = pt.discriminant(values, groups), LinearDiscriminantAnalysis(solver="lsqr").fit(values, groups)
    race("predict, 1M × 20", "scikit-learn", lambda: ours.predict(values), lambda: theirs.predict(values), 1, None)


@case
def predict_proba():
    values, groups = data.numbers(1_000_000, 20, 8)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(values, groups)
    for name, ours in [
        ("result", pt.discriminant(values, groups)),
        ("estimator", DiscriminantAnalysis().fit(values, groups)),
    ]:
        work = f"predict_proba, 1M × 20, {name}"
        race(
            work,
            "scikit-learn",
            lambda ours=ours: ours.predict_proba(values),
            lambda: theirs.predict_proba(values),
            1,
            1e-3,
        )


@case
def permutations():
    values, groups = data.numbers(1_000, 10, 3)
    random, result = np.random.default_rng(0), pt.manova(values, groups)

    def refits():
        return [pt.manova(values, random.permutation(groups)).bartlett for _ in range(9999)]

    race("9,999 permutations, 1,000 × 10", "9,999 refits", lambda: result.permutation_test().p_value, refits, 10, None)
