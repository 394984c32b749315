"""Three ways to tell how much a linear model's lines vary by chance. Each gives the test of `adjusted.py`.

Problems lie along the first axis: one of all the variables together, or one for each variable.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from partita.inference.adjusted import Tested, compare_means, whitener_of, widened, wilks_test
from partita.inference.comparisons import Chosen
from partita.inference.design import summing
from partita.inference.linear import LeastSquares, Lines, Textbook
from partita.inference.linear_skew import Skew
from partita.inference.markers import TILT
from partita.inference.means import Means, diagonals, outer
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary import limits

# A cell that the model fits this closely shows nothing of its spread, and is lent that of its levels.
_LEAST_DF = 0.05
# A level's spread is drawn toward the others' as if by so many more rows. This value was set by simulation.
_PRIOR_DF = 1
_ROUNDS = 15


def _in_problems(values: Array, problems: Array) -> Array:
    """From lines × variables, given each problem's variables."""
    return np.asarray(values[:, problems].transpose(1, 0, 2))


def _if_enough(tested: Tested, df_within: Array, p: int) -> Tested:
    return tested._replace(log_p=np.where((p == 1) | (df_within >= 1.5 * p + 2), tested.log_p, np.nan))


@dataclass(frozen=True)
class OwnSpreads:
    """Each cell's own covariance, or under a design that of all cells' means."""

    lines: Lines
    means: Means
    centre: Array
    """Problems × 1 × variables: what `means` are measured from."""

    def _on_cells(self, weights: Array) -> Array:
        return np.asarray(weights[:, : self.lines.n_cells] * np.sqrt(self.lines.scatter.sizes))

    def test(self, weights: Array) -> Tested:
        return compare_means(*self.problem(weights))

    def problem(self, weights: Array) -> tuple[Means, Chosen]:
        matrix, means = self._on_cells(weights), self.means
        if self.lines.constant_in(weights).any():
            means = replace(means, values=means.values + self.centre)
        is_in = np.abs(matrix).max(axis=0) > 1e-9 * np.abs(matrix).max()
        chosen = Chosen(matrix[:, is_in], self.lines.scatter.sizes[is_in])
        return means.among(np.flatnonzero(is_in)[None]), chosen

    def variances(self, weights: Array) -> tuple[Array, Array]:
        """Problems of one variable × lines of weights: each estimate's variance, and its degrees of freedom."""
        matrix, means = self._on_cells(weights), self.means.lending(to_lone_rows=True)
        own, df = means.blocks[..., 0, 0], means.df[..., 0]
        variances = own @ matrix.T**2
        df = ratio(variances**2, ratio(own**2, df, 0.0) @ matrix.T**4)
        if means.joint is not None:
            variances = (matrix @ means.joint[:, :, 0, :, 0] * matrix).sum(axis=2)
        return variances * self.lines.slack(weights), np.minimum(df, np.reshape(means.most_df, (-1, 1)))


def likely_spreads(
    fit: LeastSquares, squares: Array, df: Array, start: Array, factors: Sequence[Array]
) -> tuple[Array, Array]:
    """Problems × cells: a spread that is a product of one figure for each level, and the squares that it leads to.

    A fit passes part of a wide cell's errors on to the residuals of the others, which this allows for.
    """
    basis, n_cells = fit.basis[: fit.lines.n_cells], fit.lines.n_cells
    passed_on = np.square(np.eye(n_cells) - basis @ basis.T)
    np.fill_diagonal(passed_on, passed_on.diagonal() + df - passed_on.sum(axis=1))
    spreads = start * ratio((squares / start).sum(axis=1, keepdims=True), df.sum(), 1.0).clip(1e-300)
    own = [np.ones((len(squares), codes.max() + 1)) for codes in factors]
    levels = [summing(codes, codes.max() + 1) for codes in factors]
    for _ in range(_ROUNDS):
        seen, due = (squares / spreads).T, (spreads @ passed_on / spreads).T
        # All factors move at once, each by its share, so that their order does not matter.
        for codes, by_level, figures in zip(factors, levels, own, strict=True):
            wanted = ((by_level @ seen).T * figures + _PRIOR_DF) / ((by_level @ due).T + _PRIOR_DF)
            steps = (wanted / figures) ** (1 / len(factors))
            figures *= steps
            spreads = spreads * steps[:, codes]
    return spreads, spreads @ passed_on


@dataclass(frozen=True)
class ResidualSpreads:
    """Each cell's scatter about the model, over the part of it that the fit leaves: a sandwich like HC2."""

    lines: Lines
    problems: Array
    """Problems × their variables: positions among the model's."""
    spreads: Array
    """Problems × cells × variables × variables: the covariance of each of a cell's lines."""
    likely: Array
    """Problems × cells: its size, as the cell's levels suggest it."""
    df: Array
    pooled: Array
    unevenness: Array
    pooled_df: float
    sizes: Array
    """How many rows each cell counts for."""
    skewness: Array
    """Problems × variables: that of the errors."""

    @classmethod
    def of(
        cls,
        textbook: Textbook,
        of_means: Array | None,
        problems: Array,
        factors: Sequence[Array],
        inflation: float,
        skewness: Array,
    ) -> Self:
        """`of_means` is the covariance of each cell's mean, from its rows' deviations about the model's slopes.

        Without it, each cell is one unit, and counts as one row. `skewness` is that of each cell's own rows.
        """
        fit, unevenness, sizes = textbook.described, textbook.unevenness, textbook.sized.lines.scatter.sizes
        residuals = _in_problems(fit.residuals[: len(sizes)], problems)
        if of_means is None:
            scatters, unevenness, sizes = outer(residuals), fit.lines.scatter.sizes, np.ones(len(sizes))
        else:
            scatters = of_means * (fit.lines.scatter.sizes * (sizes - 1))[:, None, None]
            scatters = (scatters + outer(residuals)) * inflation
        df = np.maximum(sizes - fit.lines.by_cell(fit.leverages), 0)
        pooled = np.einsum("bkij,k->bij", scatters, 1 / unevenness) / df.sum()
        squares = ratio(diagonals(scatters), diagonals(pooled)[:, None], 0.0).mean(axis=2)
        likely, due = likely_spreads(fit, squares, df, unevenness, factors)
        is_lent, pooled_df = df < _LEAST_DF, min(textbook.tested.df_within, df.sum())
        usual = np.einsum("bkij,bk->bij", scatters, ratio(1.0, likely, 0.0)) / (due / likely).sum(axis=1)[:, None, None]
        spreads = np.where(is_lent[:, None, None], usual[:, None], ratio(scatters, due[..., None, None], 0.0))
        # A lent spread is as uncertain as that of the cell's thinnest level, which its other lone cells share.
        lent_df = np.min([(np.bincount(x, df) / np.bincount(x, is_lent).clip(1))[x] for x in factors], axis=0)
        df = np.where(is_lent, lent_df.clip(_LEAST_DF), df)
        spreads = spreads * likely[..., None, None]
        own = _in_problems(skewness, problems)
        skewness = Skew.of(fit, residuals, diagonals(scatters), own, sizes, likely).shrunk
        return cls(fit.lines, problems, spreads, likely, df, pooled, unevenness, pooled_df, sizes, skewness)

    def _overstated(self, excess: float) -> Array:
        """How many times too large a square of each cell's estimated spread is, if the rows are normal."""
        return np.asarray(1 + excess / np.maximum(self.df, 1))

    def _most_df(self, shares: Array, likely: Array) -> Array:
        """Problems × the columns of `shares`: Satterthwaite's degrees of freedom under some likely spreads."""
        return np.minimum(ratio((likely @ shares) ** 2, likely**2 / self.df @ shares**2), self.pooled_df)

    def _gaps(self, weights: Array) -> Array:
        """Problems × cells × variables: how far each cell lies from where the hypothesis puts it."""
        lines = _in_problems(self.lines.estimate(weights), self.problems)
        return np.asarray((weights[:, : len(self.sizes)] / np.sqrt(self.sizes)).T @ lines)

    def _with_strays(self, weights: Array) -> Array:
        """One variable's likely spreads, which grow with the cells' gaps.

        A small wide level is found to differ just when it looks tighter than it is.
        """
        return self.likely * widened(ratio(self._gaps(weights)[..., 0] ** 2, self.likely * self.pooled[:, 0], 0.0))

    def lean(self, weights: Array) -> Array:
        """Problems × variables: the allowance for skew of `adjusted.lean`, with one skewness for all cells."""
        gaps, shares = self._gaps(weights), self.lines.by_cell(np.square(weights).sum(axis=0))
        variances = self.likely[..., None] * diagonals(self.pooled)[:, None]
        gains = shares[:, None] * np.sqrt(variances) * self.skewness[:, None] * -gaps
        gain = np.maximum(gains, (1 - gaps.shape[2] ** -0.5) * gains).sum(axis=1).clip(0)
        return TILT * ratio(gain, shares @ variances, 0.0)

    def test(self, weights: Array) -> Tested:
        (n_problems, p), q = self.problems.shape, len(weights)
        lines = _in_problems(self.lines.estimate(weights), self.problems)
        shares = self.lines.by_cell(np.square(weights).sum(axis=0))
        whitener = whitener_of(np.einsum("k,bkij->bij", shares, self.spreads))
        blocks = whitener[:, None].mT @ self.spreads @ whitener[:, None]
        flat = blocks.reshape(n_problems, len(shares), -1)
        norms, traces = np.square(flat).sum(axis=2), diagonals(blocks).sum(axis=2)
        noise = (norms + traces**2) @ (shares**2 / self.df / self._overstated((p + 3) / (p + 1)))
        df_within = np.minimum(ratio(p * (p + 1), noise), self._most_df(shares, self.likely))
        df_between = np.ones(n_problems)
        if q > 1 and p == 1:
            df_within = np.minimum(df_within, self._most_df(shares, self._with_strays(weights)))
        if q > 1:
            shared = self.lines.by_cell(self.lines.by_cell(np.square(weights.T @ weights)).T)
            likely = ratio((self.likely @ shares) ** 2, (self.likely @ shared * self.likely).sum(axis=1))
            np.fill_diagonal(shared, shared.diagonal() / self._overstated(p + 1))
            seen = ratio(p, np.einsum("bkx,bkx->b", flat, shared @ flat), 1.0)
            df_between = np.clip(np.minimum(seen, likely), 1, q)
        leaning = lines / np.sqrt(1 + self.lean(weights))[:, None]
        tested = wilks_test(leaning, whitener, df_between, df_within, "adjusted_wilks")
        # Small or skewed cells can look tighter than they are, so the test must also pass with the pooled covariance.
        of_all = whitener_of(self.pooled * (shares @ self.unevenness))
        usual = wilks_test(lines, of_all, np.full(n_problems, q), np.full(n_problems, self.pooled_df), "wilks")
        return _if_enough(tested.where(usual.log_p > tested.log_p, usual), df_within, p)

    def variances(self, weights: Array) -> tuple[Array, Array]:
        shares, spreads = self.lines.by_cell(np.square(weights)).T, self.spreads[..., 0, 0]
        variances, noise = spreads @ shares, spreads**2 / self.df / self._overstated(2) @ shares**2
        return variances, np.minimum(ratio(variances**2, noise), self._most_df(shares, self.likely))


@dataclass(frozen=True)
class UnitSpreads:
    """Each unit's residuals, stretched for the part of them that the fit took: Bell and McCaffrey's CR2 sandwich.

    An entry is the part of one cell that lies in one unit.
    """

    lines: Lines
    problems: Array
    units: Array
    cells: Array
    root_shares: Array
    """The root of each entry's share of its cell's weight."""
    basis: Array
    residuals: Array
    stretches: list[tuple[Array, Array]]
    """For the units of each size: their entries, and (I − H)^(−½) on them."""
    likely: Array
    """Each entry's variance, as the levels of its cell suggest it over all the variables."""

    @classmethod
    def of(
        cls,
        fit: LeastSquares,
        units: Array,
        cells: Array,
        weights: Array,
        gaps: Array,
        problems: Array,
        factors: Sequence[Array],
    ) -> Self:
        """`gaps` are the entries' means less their cells', once the slopes are allowed for."""
        limits.CODED_CELLS.check(len(units) * fit.basis.shape[1])
        units, root_shares = (
            np.unique(units, return_inverse=True)[1],
            np.sqrt(weights / np.bincount(cells, weights)[cells]),
        )
        basis, sizes, order = (
            fit.basis[cells] * root_shares[:, None],
            np.bincount(units),
            np.argsort(units, stable=True),
        )
        residuals = root_shares[:, None] * (fit.residuals[cells] + np.sqrt(fit.lines.scatter.sizes)[cells, None] * gaps)
        stretches = []
        for size in np.unique(sizes):
            entries = order[sizes[units[order]] == size].reshape(-1, size)
            limits.CODED_CELLS.check(entries.size * size)
            values, vectors = np.linalg.eigh(np.eye(size) - basis[entries] @ basis[entries].mT)
            roots = ratio(1.0, np.sqrt(values * (values > 1e-8)), 0.0)
            stretches.append((entries, vectors * roots[:, None] @ vectors.mT))
        squares = np.square(residuals[:, problems.ravel()])
        squares = np.bincount(cells, ratio(squares, squares.mean(axis=0), 0.0).mean(axis=1))
        df = np.bincount(cells, 1 - np.square(basis).sum(axis=1)).clip(0)
        likely = likely_spreads(fit, squares[None], df, np.ones(len(df)), factors)[0][0]
        return cls(fit.lines, problems, units, cells, root_shares, basis, residuals, stretches, likely[cells])

    def _scores(self, weights: Array) -> tuple[Array, float]:
        """Units × lines of weights × variables; and the degrees of freedom of their squares."""
        on_entries, n_units, q = (weights[:, self.cells] * self.root_shares).T, self.units.max() + 1, len(weights)
        limits.CODED_CELLS.check(n_units * q * max(q, self.basis.shape[1], self.residuals.shape[1]))
        stretched = np.zeros(on_entries.shape)
        for entries, stretch in self.stretches:
            stretched[entries] = stretch @ on_entries[entries]
        by_unit = summing(self.units, n_units)

        def summed(values: Array) -> Array:
            return np.stack([by_unit @ (line[:, None] * values) for line in stretched.T], axis=1)

        fitted = summed(self.basis)

        def moments(spreads: Array) -> tuple[float, float]:
            """The trace and the squared norm of the scores' covariance, if the entries have these variances."""
            own, passed = summed(spreads[:, None] * stretched), summed(spreads[:, None] * self.basis)
            passed = fitted @ (self.basis.T * spreads @ self.basis) / 2 - passed
            # The covariance is `own` within each unit, plus F Pᵀ + P Fᵀ between all of them.
            f, p = (x.reshape(n_units * q, -1) for x in (fitted, passed))
            across = f.T @ p
            between = (across * across.T).sum() + (f.T @ f * (p.T @ p)).sum()
            norm = np.square(own).sum() + 4 * (own @ fitted * passed).sum() + 2 * between
            return diagonals(own).sum() + 2 * across.trace(), norm

        # Taken as alike, the many units of a tight level would hide that a few wide ones carry most of the error.
        alike, likely = moments(np.ones(len(self.likely))), moments(self.likely)
        df = np.fmin(*(ratio(trace**2, norm) for trace, norm in (alike, likely)))
        # A level that lies in one unit has no residual, so nothing can be said of it.
        is_measured = alike[0] > 0.9 * np.square(on_entries).sum() > 0
        slack = np.sqrt(self.lines.slack(weights))[:, None]
        return summed(self.residuals) * slack, float(df) if is_measured else np.nan

    def test(self, weights: Array) -> Tested:
        (scores, df), (n_problems, p), q = self._scores(weights), self.problems.shape, len(weights)
        scores = scores[..., self.problems].transpose(2, 0, 1, 3)
        whitener = whitener_of(np.einsum("bcqi,bcqj->bij", scores, scores) * np.isfinite(df))
        white = (scores @ whitener[:, None]).reshape(n_problems, len(scores[0]), -1)
        # A unit's product with itself would pass for unequal variances of the lines.
        products = white @ white.mT if white.shape[1] < white.shape[2] else white.mT @ white
        squares = np.square(white).sum(axis=2)
        norm = ratio(
            np.square(products).sum(axis=(1, 2)) - np.square(squares).sum(axis=1),
            1 - np.square(squares).sum(axis=1) / p**2,
        )
        df_between = np.clip(ratio(p, norm, 1.0), 1, q)
        df_within = np.nan_to_num(df, nan=1) * df_between / q
        lines = _in_problems(self.lines.estimate(weights), self.problems)
        return _if_enough(wilks_test(lines, whitener, df_between, df_within, "adjusted_wilks"), df_within, p)

    def variances(self, weights: Array) -> tuple[Array, Array]:
        each = [self._scores(line[None]) for line in weights]
        variances = np.array([np.square(scores).sum(axis=(0, 1)) for scores, _ in each]).T[self.problems[:, 0]]
        return variances, np.broadcast_to([df for _, df in each], variances.shape)


Spreads: TypeAlias = OwnSpreads | ResidualSpreads | UnitSpreads
