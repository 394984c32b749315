"""PERMANOVA, against scipy's distances and scikit-bio's test."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix
from skbio.stats.distance import permanova as skbio_permanova

import partita as pt
from benchmarks.harness import case, race
from benchmarks.shapes import shape


@case
def permanova():
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(size=shape(2000, 300))).astype(float)
    groups = random.integers(4, size=len(counts))
    frame = pd.DataFrame(counts).add_prefix("x").assign(g=groups)
    for distance in ("euclidean", "braycurtis"):

        def ours(distance=distance):
            # F comes with both p-values.
            return pt.permanova(frame, "g", distance).f

        def theirs(distance=distance):
            found = skbio_permanova(DistanceMatrix(pdist(counts, distance)), groups, permutations=999, seed=0)
            return found["test statistic"]

        race(f"permanova, 2,000 × 300, 4 groups, {distance}", "scipy and scikit-bio", ours, theirs, 2)
