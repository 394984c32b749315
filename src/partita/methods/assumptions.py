"""Do the groups share one covariance, and do their means differ if they do not?"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from partita.methods.complete_rows import CompleteRows
from partita.methods.criteria import ChiSquareTest, rao_f
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE, ratio
from partita.numerics.tails import log_f_tail, p_columns
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import named

# Groups whose sizes are within this ratio count as balanced.
_BALANCED = 1.1
# With fewer rows per variable in some group, Johansen's F rejects too often.
_ROWS_PER_VARIABLE = 6
_SIMULATED_CELLS = 2_000_000


@dataclass(frozen=True)
class BoxTest(ChiSquareTest):
    m: float
    """Box's statistic before its correction to χ²."""


@dataclass(frozen=True)
class FTest:
    test: str
    statistic: float
    f: float
    df1: float
    df2: float
    p_value: float
    log10_p: float

    @classmethod
    def of(cls, test: str, statistic: float, f: float, df1: float, df2: float) -> Self:
        p_value, log10_p = map(float, p_columns(log_f_tail(f, df1, df2)).values())
        return cls(test, float(statistic), float(f), float(df1), float(df2), p_value, log10_p)


@dataclass(frozen=True)
class Spreads:
    """Each group's mean and covariance, in coordinates where the pooled covariance is the identity."""

    means: Array
    covariances: Array
    sizes: Array
    df: Array
    is_own: Array
    """False for a group that has no covariance of its own, and borrows the pooled one."""

    @classmethod
    def of(cls, rows: CompleteRows, spare_rows: int = 0) -> Self:
        tested = rows.tested
        p, basis = tested.whitening.rank, tested.whitening.inverse_root * np.sqrt(tested.df_within)
        covariances = ratio(basis.T @ rows.own_scatter(tested) @ basis, (tested.sizes - 1)[:, None, None], 0.0)
        is_own = rows.counts > p + spare_rows
        is_own[is_own] = np.linalg.eigvalsh(covariances[is_own])[:, 0] > RANK_TOLERANCE
        covariances[~is_own] = np.eye(p)
        df = np.where(is_own, tested.sizes - 1, tested.df_within)
        return cls(tested.deviations @ basis, covariances, tested.sizes, df, is_own)

    @classmethod
    def all_own(cls, rows: CompleteRows) -> Self:
        spreads = cls.of(rows)
        if not spreads.is_own.all():
            raise DataError(
                f"The covariance of the group {named(rows.groups[~spreads.is_own], 3)} cannot be estimated: "
                "it has no more rows than there are variables, or a variable that does not vary in it."
            )
        return spreads


def box_m(spreads: Spreads, alpha: float) -> BoxTest:
    """M = Σ (nₖ − 1) ln (|S| / |Sₖ|), with its χ² approximation."""
    covariances, df = spreads.covariances[spreads.is_own], spreads.df[spreads.is_own]
    p, q = covariances.shape[1], len(df) - 1
    pooled = np.linalg.slogdet(np.tensordot(df / df.sum(), covariances, 1))[1]
    m = float(df @ (pooled - np.linalg.slogdet(covariances)[1]))
    correction = ((1 / df).sum() - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * q)
    return BoxTest(**vars(ChiSquareTest.of(m * (1 - correction), q * p * (p + 1) // 2, alpha)), m=m)


def _wald(means: Array, precisions: Array) -> Array:
    """Σ (mₖ − m)ᵀ Pₖ (mₖ − m) about the precision-weighted mean m. Leading axes are separate samples."""
    pulls = precisions @ means[..., None]
    gaps = means[..., None] - np.linalg.solve(precisions.sum(axis=-3), pulls.sum(axis=-3))[..., None, :, :]
    return np.asarray((gaps * (precisions @ gaps)).sum(axis=(-3, -2, -1)))


def johansen(spreads: Spreads) -> FTest:
    n_groups, p = spreads.means.shape
    precisions = spreads.sizes[:, None, None] * np.linalg.inv(spreads.covariances)
    statistic = float(_wald(spreads.means, precisions))
    rest = np.eye(p) - np.linalg.inv(precisions.sum(axis=0)) @ precisions
    traces = np.einsum("kij,kji->k", rest, rest) + np.einsum("kii->k", rest) ** 2
    a, q = (traces / (2 * spreads.df)).sum(), p * (n_groups - 1)
    return FTest.of("johansen", statistic, statistic / (q + 2 * a - 6 * a / (q + 2)), q, q * (q + 2) / (3 * a))


def simulated(spreads: Spreads, test: FTest) -> FTest:
    """Krishnamoorthy and Lu's parametric bootstrap of Johansen's statistic: no row is needed, only the covariances."""
    sizes, covariances, df = spreads.sizes, spreads.covariances, spreads.df
    (n_groups, p, _), random = covariances.shape, np.random.default_rng(0)
    roots = np.linalg.cholesky(covariances / sizes[:, None, None])
    n_samples = int(np.clip(_SIMULATED_CELLS // covariances.size, 199, 999))
    as_large, at_once = 0, max(1, 200_000 // covariances.size)
    for start in range(0, n_samples, at_once):
        shape = (min(at_once, n_samples - start), n_groups, p)
        # Bartlett's factor of a Wishart matrix.
        factors = np.tril(random.standard_normal((*shape, p)), -1)
        factors[..., range(p), range(p)] = np.sqrt(random.chisquare(np.maximum(df[:, None] - np.arange(p), 1), shape))
        inverses = np.linalg.inv(roots @ factors)
        precisions = inverses.mT @ inverses * df[:, None, None]
        means = (roots @ random.standard_normal((*shape, 1)))[..., 0]
        as_large += int((_wald(means, precisions) >= test.statistic).sum())
    p_value = (1 + as_large) / (1 + n_samples)
    return replace(test, test="johansen_bootstrap", p_value=p_value, log10_p=float(np.log10(p_value)))


def wilks(rows: CompleteRows) -> FTest:
    tested = rows.tested
    log_wilks = -np.log1p(tested.roots).sum()
    return FTest.of(
        "wilks", np.exp(log_wilks), *rao_f(log_wilks, tested.whitening.rank, tested.df_between, tested.df_within)
    )


class Verdict(NamedTuple):
    test: FTest
    spreads_differ: bool = False
    """So much that the tests which assume equal spreads cannot be relied on."""
    notes: tuple[str, ...] = ()


def verdict(rows: CompleteRows) -> Verdict:
    """The test to trust. Wilks' Λ loses its level when spreads differ, and badly if sizes differ too."""
    sizes, usual = rows.tested.sizes, wilks(rows)
    is_balanced = sizes.max() <= _BALANCED * sizes.min()
    can_compare = (
        rows.tested.by_group is not None and np.count_nonzero(rows.counts > rows.tested.whitening.rank + 3) > 1
    )
    spreads = Spreads.of(rows, spare_rows=3) if can_compare else None
    if spreads is None or spreads.is_own.sum() < 2:
        unchecked = (
            "The groups' sizes differ, and the tests assume that their spreads do not. That could not be checked."
        )
        return Verdict(usual, notes=(unchecked,) * (not is_balanced))
    if box_m(spreads, 0.05).p_value >= 0.05:
        return Verdict(usual)
    if rows.covariates:
        doubt = "The groups' spreads differ (Box's M), and with covariates no test allows for that."
        return Verdict(usual, not is_balanced, (doubt,))
    robust = johansen(spreads)
    is_doubtful = (spreads.df + 1).min() < _ROWS_PER_VARIABLE * spreads.means.shape[1] and robust.p_value < 0.5
    if is_doubtful and spreads.covariances.size <= _SIMULATED_CELLS // 10:
        robust = simulated(spreads, robust)
    if is_balanced and max(robust.p_value, usual.p_value) <= 0.005:
        return Verdict(usual)
    how = ", with a simulated p-value as a group is small" * (robust.test != "johansen")
    note = (
        f"The groups' spreads differ (Box's M), so the verdict rests on Johansen's test{how}. "
        "The other tests of means assume equal spreads, and may be too quick or too slow to find a difference."
    )
    return Verdict(robust, True, (note,))


def effect_interval(rows: CompleteRows, alpha: float) -> tuple[float, float]:
    """Limits for Wilks' η², from those of the noncentrality of Rao's F."""
    tested, roots = rows.tested, rows.described.roots
    log_wilks = -np.log1p(roots).sum()
    f, df1, df2 = map(float, rao_f(log_wilks, tested.whitening.rank, tested.df_between, tested.df_within))
    if f * df1 < 1e-12:
        return 0.0, 0.0
    size, levels = df1 + df2 + 1, np.array([1 - alpha / 2, alpha / 2])
    noncentrality: Array
    if f * df1 < 3000 and df2 < 1e8:
        noncentrality = np.where(special.fdtr(df1, df2, f) > levels, special.ncfdtrinc(df1, df2, levels, f), 0)
    else:
        # Beyond the reach of scipy's search, ln F is close to normal.
        centre = max(f * df1 - df1, 0)
        sd = np.sqrt(2 * (df1 + 2 * centre) / (df1 + centre) ** 2 + 2 / df2)
        noncentrality = np.maximum(f * df1 * np.exp(-special.ndtri(levels) * sd) - df1, 0)
    rao_t = -log_wilks / np.log1p(f * df1 / df2)
    low, high = -np.expm1(-np.log1p(noncentrality / size) * rao_t / len(roots))
    return float(low) + 0.0, float(high) + 0.0
