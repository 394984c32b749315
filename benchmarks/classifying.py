"""Leave-one-out, prediction and permutations."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import partita as pt
from benchmarks import data
from benchmarks.harness import agree, case, faster, measurement, race, timed
from benchmarks.shapes import rows, shape
from partita.estimators import DiscriminantAnalysis

MASS = """
path <- commandArgs(TRUE)[1]; p <- as.integer(commandArgs(TRUE)[2])
cells <- matrix(readBin(path, "double", file.size(path) / 8), ncol = p + 1, byrow = TRUE)
x <- cells[, 1:p]; g <- factor(cells[, p + 1]); invisible(loadNamespace("MASS"))
seconds <- min(replicate(2, system.time(fit <<- MASS::lda(x, g, CV = TRUE))[["elapsed"]]))
cat(format(c(seconds, fit$posterior[1, ]), digits = 15))
"""


@case
@measurement
def leave_one_out():
    values, groups = data.numbers(*shape(200_000, 20, 8))
    ours, posteriors = timed(lambda: pt.discriminant(values, groups).cross_validate(values).posteriors)
    work = "fit and leave-one-out, 200k × 20"
    if not shutil.which("Rscript"):
        return faster(work, "R is not installed", ours, np.nan, 5)
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([values, groups]).tofile(path := Path(folder, "cells"))
        command = ["Rscript", "-e", MASS, path, str(values.shape[1])]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    theirs, *first_row = map(float, printed.split())
    agree(posteriors.iloc[0], first_row)
    return faster(work, "MASS::lda(CV=TRUE)", ours, theirs, 5)


@case
def predict():
    values, groups = data.numbers(*shape(1_000_000, 20, 8))
    ours, theirs = pt.discriminant(values, groups), LinearDiscriminantAnalysis(solver="lsqr").fit(values, groups)
    race("predict, 1M × 20", "scikit-learn", lambda: ours.predict(values), lambda: theirs.predict(values), 1, None)


@case
def predict_proba():
    values, groups = data.numbers(*shape(1_000_000, 20, 8))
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
            1000 / len(values),  # scikit-learn divides the scatter by n, and we by n − K.
        )


@case
def permutations():
    values, groups = data.numbers(*shape(1_000, 10, 3))
    random, result = np.random.default_rng(0), pt.manova(values, groups)

    count = rows(9999)

    def refits():
        return [pt.manova(values, random.permutation(groups)).bartlett for _ in range(count)]

    race(
        "9,999 permutations, 1,000 × 10",
        "9,999 refits",
        lambda: result.permutation_test(permutations=count).p_value,
        refits,
        10,
        None,
    )
