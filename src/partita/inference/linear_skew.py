"""How skewed the errors of a linear model are, from its residuals."""

from typing import NamedTuple, Self

import numpy as np

from partita.inference.linear import LeastSquares
from partita.inference.markers import beyond_chance
from partita.numerics import Array
from partita.numerics.decomposition import ratio

# To the first order, the adjusted skewness of n mildly skewed rows falls short of the true one by this share over n.
_SHORTFALL = 21 / 4
# The prior standard deviation of a skewness: that of an exponential law. With 1, skewed designs claimed too much.
_USUAL_SKEWNESS = 2


class Skew(NamedTuple):
    """A residual mixes the errors of several rows, and so is less skewed than they are. This allows for that."""

    seen: Array
    """Problems × variables. In a model of one mean, it is the usual adjusted skewness."""
    size: float
    """It is about as certain as the skewness of so many independent rows, whose variance is 6 / size."""
    df: float

    @classmethod
    def of(cls, fit: LeastSquares, residuals: Array, squares: Array, own: Array, sizes: Array, likely: Array) -> Self:
        """Each row is in units of its cell's likely spread. `own` is the adjusted skewness about the cell's mean."""
        within, likely, n = np.maximum(squares - residuals**2, 0), likely[..., None], sizes[:, None]
        own = np.nan_to_num(own) * ratio(np.maximum(n - 2, 0), np.sqrt(n * np.maximum(n - 1, 0)), 0.0)
        cubes = (residuals**3 + 3 * residuals * within + own * within**1.5) / np.sqrt(n)
        second, third = (ratio(x, likely**power, 0.0).sum(axis=1) for x, power in [(squares, 1), (cubes, 1.5)])
        # If the residuals are M times the errors, their cubes add up to ΣM³ times an error's.
        basis = fit.basis[: len(sizes)] / np.sqrt(n)
        hat = basis @ basis.T
        leverages = hat.diagonal()
        kept = float(sizes @ ((1 - leverages) ** 3 + leverages**3) - sizes @ (hat * hat * hat) @ sizes)
        kept, df = kept * (kept > 1e-6), max(float(sizes @ (1 - leverages)), 0)
        return cls(ratio(third * df**1.5, kept * second**1.5, 0.0), kept, df)

    @property
    def shrunk(self) -> Array:
        """Drawn toward 0 as far as it rests on little. A design with two treatments in each block shows none at all."""
        return np.asarray(self.seen * self.size / (self.size + 6 / _USUAL_SKEWNESS**2))

    def shared(self, shares: Array, overlap: Array) -> Array:
        """For each problem, the mean of its variables: less what chance would show, and plus what so few rows hide.

        `overlap` is the mean correlation of their skewnesses, if the errors are normal.
        """
        size = ratio(self.size * (self.df + 2) * (self.df + 4), overlap * self.df**2, 0.0)
        return np.asarray(beyond_chance((self.seen * shares).sum(axis=1), size) * (1 + _SHORTFALL / (self.df + 1)))
