"""Pearson's χ² of a table of weighted or clustered rows, with Rao and Scott's second-order correction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from partita.inference.mentions import on_both_sides, residual_maker
from partita.inference.sampling import Estimates
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.tally import Tally

# Past this many cells, the covariances between cells are left out.
_CELLS_WITH_COVARIANCES = 1000


@dataclass(frozen=True)
class RaoScott:
    """Every row and every column of the table has some weight."""

    shares: Array
    covariance: Array
    """Of the cells' totals, over the square of the grand total. In the table's shape, it holds only the variances."""
    of_rows: Array
    """Those variances, if the rows were independent."""
    factors: Array
    """What each group's variances must be multiplied by, if it has few units."""
    df: float

    @classmethod
    def of(cls, table: Tally, estimates: Estimates, most_cells: int = _CELLS_WITH_COVARIANCES) -> Self:
        totals, present, total = estimates.totals, table.count.sum(axis=1) > 0, table.weight.sum()
        is_small, of_rows = table.count.size <= most_cells, table.power(2) / total**2
        covariance = of_rows / (1 - 1 / max(estimates.sampling.n_rows, 2))
        if totals:
            lines = totals.layout.lines
            sums = lines.from_cells @ totals.sums / total
            own = np.zeros(of_rows.shape)
            if rows := totals.rows:
                # Σw² of a level's rows follows from its sums about the group's share.
                own = (rows.second[1] + rows.second[0] * ratio(table.weight, table.sum(1).weight, 0.0)) / total**2
            if is_small:
                cells = present.repeat(of_rows.shape[1])
                covariance = (lines.products(sums) + np.diag(own.ravel()))[np.ix_(cells, cells)]
            else:
                covariance = (lines.within_groups(sums, sums) + own)[present]
        else:
            covariance = np.diag(covariance[present].ravel()) if is_small else covariance[present]
        factors, df = np.maximum(estimates.errors.own.factor[present, 0], 1), float(estimates.errors.df.min())
        return cls(table.weight[present] / total, covariance, of_rows[present], factors, df)

    @cached_property
    def margins(self) -> tuple[Array, Array]:
        return self.shares.sum(axis=1), self.shares.sum(axis=0)

    @cached_property
    def _inertia(self) -> float:
        expected = np.outer(*self.margins)
        inertia = float(((self.shares - expected) ** 2 / expected).sum())
        # Where every unit has each occasion, this and its variance are both rounding, and their ratio could be large.
        return inertia if inertia > 1e-24 else 0.0

    @property
    def is_whole(self) -> bool:
        """Whether the covariances between cells are held."""
        return self.covariance.shape != self.shares.shape

    @cached_property
    def _centred(self) -> Array:
        """The covariance of the cells' shares."""
        shares, sums = self.shares.ravel(), self.covariance.sum(axis=0)
        return np.asarray(self.covariance - np.outer(shares, sums) - np.outer(sums - sums.sum() * shares, shares))

    def _traces(self, variances: Array) -> tuple[float, float]:
        """tr Δ and tr Δ² for uncorrelated cells, Δ being the covariance of Pearson's residuals."""
        r, c = self.margins
        scaled = variances / np.outer(r, c)
        squared = scaled * (1 - 2 * r)[:, None] + np.outer(r, r @ scaled)
        squared = squared * (1 - 2 * c) + np.outer(squared @ c, c)
        return float((1 - r) @ scaled @ (1 - c)), float((scaled * squared).sum())

    @cached_property
    def _of_residuals(self) -> Array:
        rows, columns = map(residual_maker, self.margins)
        return on_both_sides(self._centred.reshape(self.shares.shape * 2), rows * np.sqrt(self.factors), columns)

    @cached_property
    def _cautious_traces(self) -> tuple[float, float]:
        if not self.is_whole:
            return self._traces(self.covariance * self.factors[:, None])
        return float(np.trace(self._of_residuals)), float(np.square(self._of_residuals).sum())

    @cached_property
    def residual_variances(self) -> Array:
        """Of each cell's (share − expected) / √expected."""
        if self.is_whole:
            return self._of_residuals.diagonal().reshape(self.shares.shape)
        (r, c), variances = self.margins, self.covariance * self.factors[:, None]
        variances = variances * (1 - 2 * r)[:, None] + np.outer(r**2, variances.sum(axis=0))
        return np.asarray((variances * (1 - 2 * c) + np.outer(variances.sum(axis=1), c**2)) / np.outer(r, c))

    def _test(self, trace: float, squared: float) -> tuple[Any, Any, Any]:
        df = ratio(trace**2, squared)
        return ratio(self._inertia, trace), df, df * self.df

    @property
    def cautious(self) -> tuple[Any, Any, Any]:
        """F and its degrees of freedom, with the cells weighed by what independence expects of them."""
        return self._test(*self._cautious_traces)

    @property
    def design_effect(self) -> float:
        """Beyond that of the weights."""
        return float(ratio(self._cautious_traces[0], self._traces(self.of_rows)[0], 1.0))

    @property
    def as_in_r(self) -> tuple[Any, Any, Any]:
        """`svychisq` weighs the cells by what was observed in them."""
        if not self.is_whole or self.shares.size > _CELLS_WITH_COVARIANCES:
            return self.cautious
        contrasts = np.kron(*(np.diff(np.eye(size), axis=1) for size in self.shares.shape))
        weighed = ratio(1.0, self.shares.ravel(), 0.0)[:, None] * contrasts
        effects = np.linalg.lstsq(contrasts.T @ weighed, weighed.T @ self._centred @ weighed)[0]
        return self._test(float(np.trace(effects)), float((effects * effects.T).sum()))
