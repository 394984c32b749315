"""The law of a new member's Mahalanobis distance from its group: a multiple of F, which allows for the fit's own error.

One covariance for all groups is good enough to choose between them, but it would turn away a third of a wide group.
So each group has its own, and borrows from the others only as much as their scatters bear out.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from partita.inference.pooled import Pooled
from partita.inference.typicality import DistanceLaw
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE, ratio, whitening

# A tiny group borrows even the size of its spread, up to so many degrees of freedom. Otherwise every row would fit it.
_LEAST_DF = 8
# Of the amounts to borrow whose log likelihood is this close to the best, the least is taken.
_AS_LIKELY = 0.5
_TINY_SHARE = 1e-6
_HELD_OUT_ROWS, _MOST_FOLDS, _MOST_WORK = 120, 40, 2e10


class Spreads(NamedTuple):
    """Of the variables that distances are measured on."""

    sizes: Array
    """What each group counts for, after weights, gaps and a design."""
    pooled: Array
    own: Array | None
    """Each group's covariance, if those were kept."""
    variances: Array

    @classmethod
    def of(cls, pooled: Pooled, kept: Array) -> "Spreads":
        scatter, moments = pooled.sized, pooled.moments
        trust = 1 if pooled.reliability is None else np.minimum(pooled.reliability[:, kept].mean(axis=1), 1)
        # A covariance rests on the rows that have both of its variables.
        paired = 1 if pooled.present is None else pooled.present[:, kept].mean(axis=1)
        sizes = np.maximum(scatter.sizes * trust * paired, 1)
        unbiased = ratio(1.0, scatter.sizes - np.where(sizes > 1.5, scatter.sizes / sizes, 1), 0.0)
        own = None if scatter.by_group is None else scatter.by_group[:, kept[:, None], kept] * unbiased[:, None, None]
        variances = (moments.squares / moments.tally.weight)[:, kept] * (scatter.sizes * unbiased)[:, None]
        return cls(sizes, scatter.within[np.ix_(kept, kept)] / scatter.df_within, own, variances)

    @property
    def dfs(self) -> Array:
        return np.asarray(self.sizes - 1)

    @property
    def has_few_rows(self) -> bool:
        return bool(self.dfs.sum() < 2 * len(self.pooled))

    def stretch(self, gaps: Array, lost: Array) -> Array:
        """About how much farther each row lies once the sums of squares have `lost` what it added to them."""
        squares = np.square(gaps) / self.pooled.diagonal()
        left = np.maximum(1 - lost / self.pooled.diagonal() / self.dfs.sum(), _TINY_SHARE)
        return ratio((squares / left).sum(axis=1), squares.sum(axis=1), 1.0)


def distance_laws(spreads: Spreads, *, borrows: bool, gamma: float) -> list[DistanceLaw]:
    """A law for each group. `gamma` shrinks the covariance where there are few rows for the variables."""
    p, dfs = len(spreads.pooled), spreads.dfs
    if not borrows and spreads.own is not None and dfs.min() >= p:
        laws = [_hotelling(own, df) for own, df in zip(spreads.own, dfs, strict=True)]
    elif spreads.has_few_rows:
        laws = _held_out_laws(spreads, gamma)
    elif spreads.own is None:
        laws = _scaled(_hotelling(spreads.pooled, dfs.sum()), spreads)
    else:
        scatters = spreads.own * dfs[:, None, None]
        root = whitening(scatters.sum(axis=0)).inverse_root
        laws = [_borrowing(own, df, dfs.sum() - df, root) for own, df in zip(scatters, dfs, strict=True)]
    # The group's mean is itself uncertain.
    return [law._replace(scale=law.scale * (1 + 1 / n)) for law, n in zip(laws, spreads.sizes, strict=True)]


def _hotelling(covariance: Array, df: float) -> DistanceLaw:
    p = len(covariance)
    return DistanceLaw(whitening(covariance).inverse_root, p * df / (df - p + 1), p, df - p + 1, pull=1 / df)


def _borrowing(scatter: Array, df: float, others_df: float, root: Array) -> DistanceLaw:
    """Under the group's own scatter plus a multiple of the others'. `root` whitens the scatter of all groups."""
    own, directions = np.linalg.eigh(root.T @ scatter @ root)
    own, p = own.clip(0, 1), len(own)
    others = np.maximum(1 - own, _TINY_SHARE)
    if others_df > p:
        lent, multiple = _likeliest_loan(own, others, df, others_df)
    else:
        lent, multiple = 0.0, _TINY_SHARE
    df2, scale_df = df + lent - p + 1, max(p * df, _LEAST_DF)
    root = root @ directions / np.sqrt(own + multiple * others)
    return DistanceLaw(root, p / df2, p, 1 / (1 / df2 + (lent / (lent + df)) ** 2 / scale_df), pull=1)


def _likeliest_loan(own: Array, others: Array, df: float, others_df: float) -> tuple[float, float]:
    """The degrees of freedom and the multiple of the others' scatter, as an inverse Wishart prior for the group's."""
    p = len(own)
    if df < 0.5:
        return others_df, 1.0
    lent = np.geomspace(p, others_df, 24)
    if_equal = lent / others_df
    low, high = np.log(if_equal * _TINY_SHARE), np.log(if_equal / _TINY_SHARE)
    for _ in range(30):
        middle = (low + high) / 2
        borrowed = np.outer(np.exp(middle), others)
        is_much = (borrowed / (borrowed + own)).mean(axis=1) > lent / (lent + df)
        low, high = np.where(is_much, low, middle), np.where(is_much, middle, high)
    likelihood = special.multigammaln((lent + df) / 2, p) - special.multigammaln(lent / 2, p)
    likelihood += (lent * np.log(borrowed).sum(axis=1) - (lent + df) * np.log(borrowed + own).sum(axis=1)) / 2
    best = int(np.argmax(likelihood >= likelihood.max() - _AS_LIKELY))
    return float(lent[best]), float(_topped_up(np.exp(middle[best]), p * df, if_equal[best]))


def _topped_up(own: Array, df: Array | float, common: Array | float) -> Array:
    share = np.minimum(df / _LEAST_DF, 1)
    return np.asarray(share * own + (1 - share) * common)


def _scaled(law: DistanceLaw, spreads: Spreads) -> list[DistanceLaw]:
    """Where only the pooled covariance was kept, each group's variances still tell how wide it is."""
    precisions = 1 / spreads.pooled.diagonal()
    dfs = spreads.dfs * len(precisions) ** 2 / (precisions @ np.square(spreads.pooled) @ precisions)
    widths = np.maximum(_topped_up((spreads.variances * precisions).mean(axis=1), dfs, 1), _TINY_SHARE)
    df2 = 1 / (1 / law.df2 + 1 / np.maximum(dfs, _LEAST_DF))
    return [law._replace(scale=law.scale * width, df2=df) for width, df in zip(widths, df2, strict=True)]


def _held_out_laws(spreads: Spreads, gamma: float) -> list[DistanceLaw]:
    """A shrunk distance has no exact law, so F is given the mean and variance of the distances of rows left out.

    The rows are gone, but any rotation of a scatter's root is as good a sample of a normal group as they were.
    """
    covariances = spreads.pooled[None] if spreads.own is None else spreads.own
    dfs = spreads.dfs.sum(keepdims=True) if spreads.own is None else spreads.dfs
    random, sds = np.random.default_rng(0), np.sqrt(spreads.pooled.diagonal())
    roots = [_principal_root(whitening(covariance).root(covariance) / sds) for covariance in covariances]
    counts = np.array([max(round(df), len(root) > 0) for df, root in zip(dfs, roots, strict=True)])
    # The groups draw their rotations in an order that their names have no part in.
    order = np.lexsort((counts, [np.square(root[:1]).sum() for root in roots]))
    groups, n = order.repeat(counts[order]), counts.sum()

    def sample() -> Array:
        return np.vstack([_rotated(roots[group], counts[group], random) for group in order])

    distances = np.array([_held_out(sample(), gamma) for _ in range(max(_HELD_OUT_ROWS // n, 1))])
    means = ratio(np.bincount(groups, distances.mean(axis=0), len(counts)), counts, 0.0)
    means = np.maximum(means, _TINY_SHARE * distances.mean())
    # The variance is itself estimated, which widens the law as it does Student's.
    spare = max(n - np.count_nonzero(counts), 1)
    variance = np.square(distances / means[groups] - 1).sum() / len(distances) / spare * (1 + 3 / spare)
    df1 = float(np.clip(ratio(2, variance, np.inf), 1, len(sds)))
    shrunk = (1 - gamma) * spreads.pooled + gamma * np.diag(np.square(sds))
    root, scales = whitening(shrunk).inverse_root, _topped_up(means, df1 * counts, distances.mean())
    pull, df2 = (1 - gamma) / spreads.dfs.sum(), np.maximum(df1 * counts, _LEAST_DF)
    laws = [DistanceLaw(root, scale, df1, df, pull) for scale, df in zip(scales, df2, strict=True)]
    return _scaled(laws[0], spreads) if spreads.own is None else laws


def _principal_root(root: Array) -> Array:
    """Of all roots of rootᵀroot, one that does not depend on the order of the variables, or on their signs."""
    _, lengths, axes = np.linalg.svd(root, full_matrices=False)
    lines = (lengths[:, None] * axes)[np.square(lengths) > RANK_TOLERANCE * np.square(lengths[:1])]
    # Each line takes its sign from the first. To turn all of them over changes no distance.
    return np.asarray(lines * np.copysign(1, lines @ lines[:1].T ** 3)) if len(lines) else lines


def _rotated(root: Array, count: int, random: np.random.Generator) -> Array:
    """So many rows, whose covariance is rootᵀroot. If they are fewer than its rank, it is so on average."""
    if not count or not len(root):
        return np.zeros((count, root.shape[1]))
    size = max(count, len(root))
    turn = linalg.polar(random.standard_normal((count, size)))[0]
    return np.asarray(turn[:, : len(root)] @ root * np.sqrt(size))


def _held_out(rows: Array, gamma: float) -> Array:
    """Each row's squared distance under the shrunk covariance of the other folds, by Woodbury's formula."""
    n, p = rows.shape
    if n < 2:
        return np.asarray(np.square(rows).sum(axis=1))
    n_folds = int(min(n, np.clip(_MOST_WORK / (n * n * p), 5, _MOST_FOLDS)))
    distances, folds = np.empty(n), np.arange(n) % n_folds
    for fold in range(n_folds):
        scaled = rows / np.sqrt(gamma * np.maximum(np.square(rows[folds != fold]).mean(axis=0), RANK_TOLERANCE))
        held, rest = scaled[folds == fold], scaled[folds != fold]
        rest *= np.sqrt((1 - gamma) / len(rest))
        along = rest @ held.T
        explained = (along * np.linalg.solve(np.eye(len(rest)) + rest @ rest.T, along)).sum(axis=0)
        distances[folds == fold] = np.square(held).sum(axis=1) - explained
    return distances
