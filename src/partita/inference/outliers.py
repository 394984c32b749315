"""Which rows lie too far out for a normal sample of this size, decided row by row so that it can be done in a pass."""

from typing import NamedTuple

import numpy as np
from scipy import special

from partita.numerics import Array
from partita.numerics.decomposition import ratio


class Fence(NamedTuple):
    """A limit on a row's leverage dᵀW⁻¹d, where d is its gap to its fitted mean. Weights average 1."""

    odds: Array

    @classmethod
    def of(cls, rank: int, df: Array | float, efficiency: float, level: float) -> "Fence":
        """`df` are those of W. `efficiency` is the share of the rows that they count for under their weights."""
        spare = np.asarray(df * efficiency - rank)
        f = 1 / special.fdtri(np.maximum(spare, 1), rank, level)
        return cls(np.where(spare >= 1, f * rank / np.maximum(spare, 1) * efficiency, np.inf))

    def excludes(self, leverages: Array, sizes: Array, weights: Array) -> Array:
        """Each row is measured against the scatter of all the others. `sizes` are the weights behind its mean."""
        room = 1 - ratio(weights, sizes, 1.0)
        return np.asarray((leverages > room / (1 / self.odds + weights)) & (room > 1e-9) & np.isfinite(self.odds))
