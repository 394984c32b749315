"""How uncertain the groups' means are if each group has its own covariance, and the tests that follow."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from partita.inference.laws import ChiSquareTest, FTest, simulated_p
from partita.inference.pooled import Pooled
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE

SIMULATED_CELLS = 2_000_000


@dataclass(frozen=True)
class BoxTest(ChiSquareTest):
    """Box's test that the groups share one covariance."""

    m: float
    """The statistic before its correction to χ²."""


@dataclass(frozen=True)
class Separate:
    """Each group's mean and covariance, in coordinates where the pooled covariance is the identity."""

    means: Array
    covariances: Array
    sizes: Array
    df: Array
    is_own: Array
    """False for a group that has no covariance of its own, and borrows the pooled one."""

    @classmethod
    def of(cls, pooled: Pooled, spare_rows: int = 0) -> Self:
        tested, p = pooled.tested, pooled.rank
        basis = tested.whitening.inverse_root * np.sqrt(tested.df_within)
        covariances, is_own = basis.T @ tested.covariances @ basis, pooled.counts > p + spare_rows
        is_own[is_own] = np.linalg.eigvalsh(covariances[is_own])[:, 0] > RANK_TOLERANCE
        covariances[~is_own] = np.eye(p)
        df = np.where(is_own, tested.sizes - 1, tested.df_within)
        return cls(tested.deviations @ basis, covariances, tested.sizes, df, is_own)

    def box_m(self, alpha: float) -> BoxTest:
        """M = Σ (nₖ − 1) ln (|S| / |Sₖ|), with its χ² approximation."""
        covariances, df = self.covariances[self.is_own], self.df[self.is_own]
        p, q = covariances.shape[1], len(df) - 1
        pooled = np.linalg.slogdet(np.tensordot(df / df.sum(), covariances, 1))[1]
        m = float(df @ (pooled - np.linalg.slogdet(covariances)[1]))
        correction = ((1 / df).sum() - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * q)
        return BoxTest(**vars(ChiSquareTest.of(m * (1 - correction), q * p * (p + 1) // 2, alpha)), m=m)

    def johansen(self) -> FTest:
        n_groups, p = self.means.shape
        precisions = self.sizes[:, None, None] * np.linalg.inv(self.covariances)
        statistic = float(_wald(self.means, precisions))
        rest = np.eye(p) - np.linalg.inv(precisions.sum(axis=0)) @ precisions
        traces = np.einsum("kij,kji->k", rest, rest) + np.einsum("kii->k", rest) ** 2
        a, q = (traces / (2 * self.df)).sum(), p * (n_groups - 1)
        return FTest.of("johansen", statistic, statistic / (q + 2 * a - 6 * a / (q + 2)), q, q * (q + 2) / (3 * a))

    def simulated(self, test: FTest) -> FTest:
        """Krishnamoorthy and Lu's parametric bootstrap of Johansen's statistic, which needs only the covariances."""
        sizes, covariances, df = self.sizes, self.covariances, self.df
        (n_groups, p, _), random = covariances.shape, np.random.default_rng(0)
        roots = np.linalg.cholesky(covariances / sizes[:, None, None])
        n_samples = int(np.clip(SIMULATED_CELLS // covariances.size, 199, 999))
        as_large, at_once = 0, max(1, 200_000 // covariances.size)
        for start in range(0, n_samples, at_once):
            shape = (min(at_once, n_samples - start), n_groups, p)
            # Bartlett's factor of a Wishart matrix.
            factors = np.tril(random.standard_normal((*shape, p)), -1)
            factors[..., range(p), range(p)] = np.sqrt(
                random.chisquare(np.maximum(df[:, None] - np.arange(p), 1), shape)
            )
            inverses = np.linalg.inv(roots @ factors)
            precisions = inverses.mT @ inverses * df[:, None, None]
            means = (roots @ random.standard_normal((*shape, 1)))[..., 0]
            as_large += int((_wald(means, precisions) >= test.statistic).sum())
        p_value = simulated_p(as_large, n_samples)
        return replace(test, test="johansen_bootstrap", p_value=p_value, log10_p=float(np.log10(p_value)))


def _wald(means: Array, precisions: Array) -> Array:
    """Σ (mₖ − m)ᵀ Pₖ (mₖ − m) about the precision-weighted mean m. Leading axes are separate samples."""
    pulls = precisions @ means[..., None]
    gaps = means[..., None] - np.linalg.solve(precisions.sum(axis=-3), pulls.sum(axis=-3))[..., None, :, :]
    return np.asarray((gaps * (precisions @ gaps)).sum(axis=(-3, -2, -1)))
