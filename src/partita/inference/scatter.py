"""Within- and between-group scatter and the eigenvalues that compare them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE, Whitening, principal_axes, ratio, whitening
from partita.summary.moments import Moments
from partita.vocabulary.errors import DataError


def discounted(root: Array, leverage: Array) -> Array:
    """(I + GGᵀ)^(−½) M. Adjusted differences are less certain along the covariates' own, and count for less."""
    if not leverage.size:
        return root
    along, singular, _ = np.linalg.svd(leverage, full_matrices=False)
    return np.asarray(root - along * (1 - 1 / np.sqrt(1 + singular**2)) @ (along.T @ root))


@dataclass(frozen=True)
class Scatter:
    """W and B, for one choice of how much each group counts."""

    sizes: Array
    centre: Array
    deviations: Array
    """Each group's mean less the centre."""
    within: Array
    stack: Array | None
    """Each group's own products, before `rescale`."""
    noise: Array
    """Per variable, the sum of squares below which there is only rounding."""
    df_between: int
    df_within: float
    leverage: Array
    """Groups × covariates: G such that the adjusted means have the variance diag(1/n) + GGᵀ."""
    slopes: Array
    """Covariates × variables, within groups."""
    covariate_roots: Array
    """A line m per covariate, mᵀm being what it explains beyond the groups and the other covariates."""
    rescale: Array | None = None
    """With weights, what each group's products are multiplied by."""

    @classmethod
    def of(cls, moments: Moments, sizes: Array) -> Self:
        centre, deviations = moments.centred(sizes[:, None])
        rescale = sizes / moments.tally.weight[:, 0] if moments.tally.is_weighted else None
        noise = moments.rounding_noise() * sizes.sum() / moments.tally.weight.sum()
        stack, none = moments.by_group, deviations[:0]
        within = moments.within if stack is None or rescale is None else np.einsum("k,kij->ij", rescale, stack)
        df = len(sizes) - 1, float(sizes.sum()) - len(sizes)
        return cls(sizes, centre, deviations, within, stack, noise, *df, deviations[:, :0], none, none, rescale)

    @cached_property
    def by_group(self) -> Array | None:
        """It is built only on demand, because it can take a gigabyte."""
        return self.stack if self.stack is None or self.rescale is None else self.stack * self.rescale[:, None, None]

    def of_variables(self, kept: Array) -> Self:
        return replace(
            self,
            centre=self.centre[kept],
            deviations=self.deviations[:, kept],
            within=self.within[np.ix_(kept, kept)],
            stack=None,
            noise=self.noise[kept],
            slopes=self.slopes[:, kept],
            covariate_roots=self.covariate_roots[:, kept],
        )

    def adjusted(self, n_covariates: int) -> Self:
        """The other variables, less their within-group regression on the last ones."""
        if not n_covariates:
            return self
        ys, xs = np.split(np.arange(len(self.centre)), [-n_covariates])
        factor = self.of_variables(xs).whitening
        inverse_root = factor.inverse_root
        slopes = inverse_root @ factor.whiten(self.within[np.ix_(ys, xs)]).T
        residual = np.vstack([np.eye(len(ys)), -slopes])
        return replace(
            self,
            centre=self.centre[ys],
            deviations=self.deviations @ residual,
            within=residual.T @ self.within @ residual,
            stack=None if self.stack is None else residual.T @ self.stack @ residual,
            # What the covariates explain entirely leaves only rounding, which must not pass for variance.
            noise=self.noise[ys] + 1e-3 * RANK_TOLERANCE * self.within.diagonal()[ys],
            df_within=self.df_within - n_covariates,
            leverage=factor.whiten(self.deviations[:, xs]),
            slopes=slopes,
            covariate_roots=ratio(slopes, np.linalg.norm(inverse_root, axis=1, keepdims=True), 0.0),
        )

    @property
    def residual(self) -> Array:
        """The weights that make the adjusted variables out of the variables and the covariates."""
        return np.vstack([np.eye(len(self.centre)), -self.slopes])

    @property
    def n(self) -> float:
        return float(self.sizes.sum())

    @property
    def within_sd(self) -> Array:
        return np.asarray(np.sqrt(self.within.diagonal().clip(0) / self.df_within))

    @cached_property
    def between_root(self) -> Array:
        """The matrix M, one line a group, for which B = MᵀM."""
        root_sizes = np.sqrt(self.sizes)[:, None]
        return discounted(root_sizes * self.deviations, root_sizes * self.leverage)

    @property
    def hypothesis_root(self) -> Array:
        """The same with one line per degree of freedom: a reflection takes the constant out."""
        unit, root = np.sqrt(self.sizes / self.n), self.between_root
        return np.asarray(root[1:] - np.outer(unit[1:], root[0]) / (1 + unit[0]))

    @property
    def between(self) -> Array:
        return np.asarray(self.between_root.T @ self.between_root)

    @cached_property
    def whitening(self) -> Whitening:
        return whitening(self.within, np.maximum(self.within.diagonal(), self.noise / RANK_TOLERANCE))

    @cached_property
    def canonical(self) -> tuple[Array, Array]:
        """The eigenvalues of W⁻¹B, and their directions where W is the identity."""
        return principal_axes(self.whitening.whiten(self.between_root), min(self.whitening.rank, self.df_between))

    def roots_of(self, hypothesis: Array) -> Array:
        """The eigenvalues of W⁻¹H, for H = MᵀM with one line of M per degree of freedom."""
        return principal_axes(self.whitening.whiten(hypothesis), min(self.whitening.rank, len(hypothesis)))[0]

    @property
    def roots(self) -> Array:
        return self.canonical[0]

    @property
    def log_wilks(self) -> float:
        return float(-np.log1p(self.roots).sum())

    def squared_distances(self) -> Array:
        """Mahalanobis's, between each pair of groups."""
        from scipy.spatial.distance import pdist

        return pdist(self.whitening.whiten(self.deviations), "sqeuclidean") * self.df_within

    @property
    def covariances(self) -> Array:
        """Each group's own; zero for a group of one."""
        if self.by_group is None:
            raise DataError("only_pooled_scatter")
        return ratio(self.by_group, self.sizes[:, None, None] - 1, 0.0)

    @cached_property
    def redundant(self) -> Array:
        """The variables that the others determine within each group."""
        return np.flatnonzero(np.bincount(self.whitening.kept, minlength=len(self.centre)) == 0)

    def regression(self, variables: Array) -> Array:
        """Within-group coefficients of these variables on the kept ones, a column each."""
        return self.whitening.coefficients(self.whitening.whiten(self.within[variables]).T)

    def separating(self) -> Array:
        """The redundant variables whose relation to the others shifts from group to group."""
        between = self.between_root[:, self.redundant]
        residual = between - self.between_root @ self.regression(self.redundant)
        total = self.within.diagonal()[self.redundant] + (between**2).sum(axis=0)
        return np.asarray(self.redundant[(residual**2).sum(axis=0) > 1e-8 * total + self.noise[self.redundant]])
