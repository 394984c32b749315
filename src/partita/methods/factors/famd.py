"""Factor analysis of mixed data: a number brings an inertia of 1, and a category with J levels J − 1."""

from dataclasses import dataclass

import numpy as np

from partita.methods.factors.factors import Factors
from partita.numerics import Array
from partita.numerics.decomposition import ratio


@dataclass(frozen=True, eq=False, repr=False)
class FamdResult(Factors):
    """The main directions of numeric and categorical variables together."""

    key = "famd"

    def _scales(self, variances: Array, shares: Array) -> Array:
        return ratio(1.0, np.sqrt(np.concatenate([variances, shares])))
