"""How skewed a change over the occasions is, given how skewed the values are.

A few subjects who lack the rare large values show a change that is not there, and show little skew in it. Their values
on all the occasions still show much more of it.
"""

from typing import NamedTuple, Self

import numpy as np

from partita.inference.linear_skew import Skew
from partita.inference.linear_spreads import likely_spreads
from partita.inference.linear_verdict import LinearVerdicts
from partita.inference.sides import Sides
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments


class OccasionSkew(NamedTuple):
    """Each value is taken to be σ(z + γ(z² − 1)/6), for correlated normal z and one skewness γ for each variable.

    A sum with the weights c then has the third moment γ Σ cσ Cov(z, sum)², to the first order.
    """

    loads: Array
    """Occasions × scores: γσ times the score's weight on the occasion."""
    links: Array
    """Occasions × scores: Cov(z, score)."""
    covariance: Array
    """Of the scores."""

    @classmethod
    def of(cls, scores: LinearVerdicts, values: Moments, basis: Array) -> Self:
        """`values` are on the occasions, in the model's cells. `basis` makes the scores of one variable out of them."""
        fit, sides, n_occasions = scores.textbook.sized, Sides.of(values), len(basis)
        covariance, sizes = fit.error.within / fit.error.df_within, fit.lines.scatter.sizes
        basis = np.kron(np.eye(len(covariance) // n_occasions), basis)
        cross, residuals = basis @ covariance, fit.residuals[: len(sizes)] @ basis.T
        variances = (cross * basis).sum(axis=1).reshape(-1, n_occasions)
        # An occasion that never varies, such as a baseline of 0, is left with rounding.
        varies = variances > 1e-12 * variances.sum(axis=1, keepdims=True)
        sds = np.sqrt(variances * varies).reshape(-1, 1)
        links = ratio(cross, sds, 0.0)

        def by_variable(columns: Array, power: int) -> Array:
            """In units of each occasion's spread, so that no cube overflows."""
            return ratio(columns, sds.T**power, 0.0).reshape(len(sizes), -1, n_occasions).swapaxes(0, 1)

        squares = by_variable(sides.variance * (sizes * (sizes - 1))[:, None] + residuals**2, 2)
        df, shares = np.maximum(sizes - fit.leverages[: len(sizes)], 0), ratio(varies, varies.sum(axis=1)[:, None], 0.0)
        relative = (squares * shares[:, None]).sum(axis=2)
        likely = likely_spreads(fit, relative, df, np.ones(len(sizes)), scores.factors)[0]
        each = Skew.of(fit, by_variable(residuals, 1), squares, by_variable(sides.skewness, 0), sizes, likely)
        # The skewnesses of two normal variables are correlated as r³.
        weights = np.eye(len(shares)).repeat(n_occasions, axis=1) * shares.ravel()
        overlap = (weights @ ratio(links @ basis.T, sds.T, 0.0) ** 3 * weights).sum(axis=1)
        shared = each.shared(shares, np.maximum(overlap, 1 / n_occasions))
        return cls(shared.repeat(n_occasions)[:, None] * sds * basis, links, covariance)

    def of_sums(self, weights: Array) -> Array:
        """The skewness of each weighted sum of the scores, a column of weights each."""
        weights = ratio(weights, np.sqrt(np.maximum((self.covariance @ weights * weights).sum(axis=0), 0)), 0.0)
        return np.asarray((self.loads @ weights * np.square(self.links @ weights)).sum(axis=0))
