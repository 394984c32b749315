"""Adjusted p-values."""

import numpy as np
from scipy import stats

from partita.inference.multiplicity import benjamini_hochberg, holm
from tests.helpers import close


def test_adjustments():
    p = np.random.default_rng(0).random(50).round(1) ** 3
    close(benjamini_hochberg(np.append(p, np.nan)), [*stats.false_discovery_control(p), np.nan])
    close(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])
