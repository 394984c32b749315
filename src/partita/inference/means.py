"""The groups' means with their own covariances: what every verdict on several groups is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from partita.inference.markers import beyond_chance
from partita.inference.sampling import Choice, Estimates, mean_gaps
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.summary.powers import Pairs

# Under a design, the covariances of all groups' means of all variables are one matrix of at most this side.
_JOINT_SIDE = 3000
_ARRAYS = ("values", "sizes", "df", "skewness", "of_rows", "pooled")


def diagonals(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def outer(vectors: Array) -> Array:
    return np.asarray(vectors[..., :, None] * vectors[..., None, :])


@dataclass(frozen=True)
class Means:
    """Separate problems along the first axis. The next axis is that of the groups, then come the variables."""

    values: Array
    sizes: Array
    """How many independent rows each mean would count for."""
    df: Array
    """Of each mean's variance; 0 where it has none."""
    skewness: Array
    of_rows: Array
    """The covariance of each group's means, if the rows were independent."""
    pooled: Array
    """Problems × variables × variables: the covariance of one row, if all groups had the same."""
    joint: Array | None = None
    """Under a design: problems × (groups × variables, twice over)."""
    most_df: float | Array = np.inf

    @classmethod
    def of_each_variable(cls, estimates: Estimates) -> Self:
        sides, own = estimates.sides, estimates.own
        values, sizes, df, skewness, variance, root = (
            np.broadcast_to(x, sides.deviation.shape).T[..., None]
            for x in (sides.deviation, sides.size, own.df, _shapes(estimates), sides.variance, np.sqrt(own.factor))
        )
        means = cls(values, sizes, df, skewness, variance[..., None], _pooled(variance[..., None], sizes))
        if not estimates.totals:
            return means
        joint = estimates.all_covariances * outer(root[..., 0])
        return replace(
            means, joint=joint[:, :, None, :, None], most_df=np.broadcast_to(estimates.errors.df, len(joint))
        )

    @classmethod
    def of_all_variables(cls, estimates: Estimates, moments: Moments, choose: Choice) -> Self | None:
        """None where the summary could not afford each group's products."""
        sides, own, totals, shape = estimates.sides, estimates.own, estimates.totals, moments.origin.shape
        if not (pairs := _sandwich(moments)) or (totals and moments.origin.size > _JOINT_SIDE):
            return None
        values, sizes, df, skewness, scale, root = (
            np.broadcast_to(x, shape)[None]
            for x in (
                sides.deviation,
                sides.size,
                own.df,
                _shapes(estimates),
                ratio(1, sides.weight, 0.0),
                own.factor**0.5,
            )
        )
        of_rows = pairs.products * outer(scale * np.sqrt(sides.factor) * (sides.variance > 0))
        means = cls(values, sizes, df, skewness, of_rows, _pooled(of_rows, sizes))
        if not totals:
            return means
        joint, layout, groups = totals.covariances(sides, slice(None)), totals.layout, np.arange(shape[0])
        if layout.by_rows:
            cells = choose(layout.cells.moments)
            if not (in_cells := _sandwich(cells)):
                return None
            products = in_cells.shifted(mean_gaps(cells, moments, layout.cells.groups)).products
            summed = layout.row_sums @ products.reshape(len(products), -1)
            joint[groups, :, groups] += summed.reshape(*shape, -1) * outer(scale[0])
        joint *= outer(root.ravel()).reshape(joint.shape)
        return replace(means, joint=joint[None], most_df=float(estimates.errors.df.min()))

    @cached_property
    def blocks(self) -> Array:
        """The covariance of each group's means."""
        return self.of_rows if self.joint is None else np.einsum("bkikj->bkij", self.joint)

    @property
    def pooled_df(self) -> Array:
        return np.asarray(np.maximum(self.sizes - 1, 0).sum(axis=1).min(axis=-1))

    def of_problems(self, kept: Array) -> Self:
        arrays = {name: array[kept] for name, array in vars(self).items() if name in _ARRAYS}
        joint, most_df = (
            None if self.joint is None else self.joint[kept],
            np.broadcast_to(self.most_df, len(self.values)),
        )
        return type(self)(**arrays, joint=joint, most_df=most_df[kept])

    def each_variable(self) -> Self:
        """A problem for each variable of each problem."""

        def split(array: Array) -> Array:
            return np.moveaxis(array, -1, 1).reshape(-1, *array.shape[1:-1], 1)

        n_problems, _, p = self.values.shape
        joint = None if self.joint is None else split(np.einsum("bkili->bkli", self.joint))[:, :, None]
        of_rows, pooled = (split(diagonals(matrices))[..., None] for matrices in (self.of_rows, self.pooled))
        values, sizes, df, skewness = map(split, (self.values, self.sizes, self.df, self.skewness))
        return type(self)(
            values, sizes, df, skewness, of_rows, pooled, joint, np.broadcast_to(self.most_df, n_problems).repeat(p)
        )

    def among(self, groups: Array) -> Self:
        """A problem for each line of `groups`, for each problem. Only those groups are pooled, if they vary at all."""

        def chosen(array: Array) -> Array:
            return np.asarray(array[:, groups].reshape(-1, groups.shape[1], *array.shape[2:]))

        joint = None
        if self.joint is not None:
            picked = self.joint.transpose(0, 1, 3, 2, 4)[:, groups[:, :, None], groups[:, None]]
            joint = picked.reshape(-1, *picked.shape[2:]).transpose(0, 1, 3, 2, 4)
        values, sizes, df, skewness, of_rows = map(
            chosen, (self.values, self.sizes, self.df, self.skewness, self.of_rows)
        )
        pooled = _pooled(of_rows, sizes)
        pooled += self.pooled.repeat(len(groups), axis=0) * outer(diagonals(pooled) == 0)
        most_df = np.broadcast_to(self.most_df, len(self.values)).repeat(len(groups))
        return type(self)(values, sizes, df, skewness, of_rows, pooled, joint, most_df)

    def lending(self, *, to_lone_rows: bool = False) -> Self:
        """With the pooled covariance lent to the means that show no spread, such as a few amounts that are all 0."""
        is_lone = (self.df == 0) & (np.abs(self.sizes - 1) < 1e-9) & (to_lone_rows and self.joint is None)
        is_flat = is_lone | ((self.df > 0) & (diagonals(self.of_rows) == 0))
        if not is_flat.any():
            return self
        lent, joint = self.pooled[:, None] * outer(np.sqrt(ratio(is_flat, self.sizes, 0.0))), self.joint
        if joint is not None:
            joint = joint + np.einsum("bkij,kl->bkilj", lent, np.eye(lent.shape[1]))
        df = np.where(is_lone, self.pooled_df[:, None, None], self.df)
        return replace(self, of_rows=self.of_rows + lent, joint=joint, df=df)

    def combined(self, weights: Array, skewness: Array | None = None) -> Self:
        """Of the variables' weighted sums, one for each column. Their skewness is unknown unless it is given."""
        is_used = weights != 0

        def least(array: Array) -> Array:
            if (array == array[..., :1]).all():
                return np.asarray(array[..., :1].repeat(weights.shape[1], axis=-1))
            return np.stack([array[..., used].min(axis=-1, initial=array.max()) for used in is_used.T], axis=-1)

        values, joint = self.values @ weights, None
        if self.joint is not None:
            joint = np.einsum("bkilj,ix->bkxlj", self.joint @ weights, weights, optimize=True)
        of_rows, pooled = weights.T @ self.of_rows @ weights, weights.T @ self.pooled @ weights
        skewness = np.full(values.shape, np.nan) if skewness is None else skewness
        return type(self)(values, least(self.sizes), least(self.df), skewness, of_rows, pooled, joint, self.most_df)


def _sandwich(moments: Moments) -> Pairs | None:
    """The products under the weights w². A summary that lacks them has those of even weights."""
    tally, pairs = moments.tally, moments.pairs
    if moments.higher is not None and tally.is_weighted:
        return moments.sandwich
    if pairs and tally.is_weighted:
        return replace(pairs, products=pairs.products * outer(np.sqrt(ratio(tally.power(2), tally.weight, 0.0))))
    return pairs


def _pooled(of_rows: Array, sizes: Array) -> Array:
    df = np.maximum(sizes - 1, 0)
    scale = np.sqrt(sizes * ratio(df, df.sum(axis=1, keepdims=True), 0.0))
    return np.asarray(np.einsum("bkij,bki,bkj->bij", of_rows, scale, scale))


def _shapes(estimates: Estimates) -> Array:
    """A small group says little of its own skewness. It takes the groups' average, unless it is clearly more skewed."""
    own, size = estimates.sides.skewness, estimates.sides.size * (estimates.sides.variance > 0)
    average = beyond_chance(ratio((size * own).sum(axis=0), size.sum(axis=0), 0.0), size.sum(axis=0))
    least = np.abs(own) - 2 * np.sqrt(ratio(6, size, np.inf))
    return np.where(least > np.abs(average), np.sign(own) * np.maximum(least, 0), average)
