"""Principal component analysis. Variances divide by n."""

from dataclasses import dataclass

import numpy as np

from partita.methods.factors.factors import Factors
from partita.methods.result import option
from partita.numerics import Array
from partita.numerics.decomposition import ratio


@dataclass(frozen=True, eq=False, repr=False)
class PcaResult(Factors):
    """The main directions in which numeric variables vary."""

    standardize: bool = option(True)

    key = "pca"
    takes_levels = False

    def _scales(self, variances: Array, shares: Array) -> Array:
        return ratio(1.0, np.sqrt(variances)) if self.standardize else np.ones(len(variances))
