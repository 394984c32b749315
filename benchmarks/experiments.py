"""A MANOVA of two factors in blocks, against statsmodels."""

import numpy as np
import pandas as pd
from statsmodels.multivariate.manova import MANOVA

import partita as pt
from benchmarks import data
from benchmarks.harness import case, race
from benchmarks.shapes import shape


@case
def terms():
    frame, random = data.frame(*shape(1_000_000, 20, 0), n_groups=4, text="str"), np.random.default_rng(3)
    responses = " + ".join(frame.columns.drop("g"))
    for name, count in [("block", 5), ("dose", 3)]:
        frame[name] = pd.Series(random.integers(count, size=len(frame))).map(f"{name} {{}}".format).astype("str")

    def ours():
        return pt.manova(frame, terms="block + g*dose", ss_type=3).effects["statistic"]

    def theirs():
        tests = MANOVA.from_formula(f"{responses} ~ C(block, Sum) + C(g, Sum)*C(dose, Sum)", frame).mv_test().results
        return np.concatenate([test["stat"]["Value"] for name, test in tests.items() if name != "Intercept"])

    race("manova with its verdicts, 1M × 20, 4 × 3 treatments in 5 blocks", "statsmodels", ours, theirs, 30, 1e-6)
