"""The rows that lie too far from their group: on one variable, or in a MANOVA, on all of them together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from partita.inference.outliers import Fence
from partita.inference.scatter import Scatter
from partita.inference.sizes import effective_size
from partita.methods.means.term_model import TermModel
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.parts.quantiles import Histogram, first_to_reach
from partita.summary.summary import Summary

_NORMAL_IQR = 1.349
# In a smaller group, a wild value would move a quartile.
_ROWS_FOR_QUARTILES = 5


def widths_of(summary: Summary, histograms: Sequence[Histogram]) -> Array:
    """Variables × groups: how many times the pooled variance a group has, by its quartiles, and at least 1.

    To trim a wide group around its own mean would keep that mean's error and hide it, and so make up differences.
    """
    moments = summary.moments.available
    counts = np.broadcast_to(moments.tally.count, moments.squares.shape)
    variances = ratio(moments.squares, moments.tally.weight, 0.0)
    for j, histogram in enumerate(histograms):
        if histogram.bins.size and len(histogram.tally.count) == len(variances):
            variances[:, j] = np.square((_quantile(histogram, 0.75) - _quantile(histogram, 0.25)) / _NORMAL_IQR)
    pooled = ratio(moments.squares.sum(axis=0), (moments.tally.weight * (1 - ratio(1, counts, 1.0))).sum(axis=0), 0.0)
    return np.asarray(np.maximum(ratio(variances * (counts >= _ROWS_FOR_QUARTILES), pooled, 1.0), 1).T)


def _quantile(histogram: Histogram, share: float) -> Array:
    below, above = (histogram.bins[first_to_reach(histogram.tally.weight, share + nudge)] for nudge in (-1e-9, 1e-9))
    return np.asarray((below + above) / 2)


def _efficiency(summary: Summary) -> float:
    return float(effective_size(summary.sizes).sum() / summary.sizes.count.sum())


@dataclass(frozen=True)
class Singly:
    """Each variable against its spread within groups. Arrays are variables × groups."""

    judged: Array
    sizes: Array
    squares: Array
    fences: list[Fence]

    @classmethod
    def of(cls, summary: Summary, judged: Array, widths: Array, alpha: float) -> Self:
        moments, scale = summary.moments.available, summary.sizes.count.sum() / summary.sizes.weight.sum()
        counts, sizes = (np.broadcast_to(x, moments.squares.shape) for x in (moments.tally.count, moments.tally.weight))
        squares, df = moments.squares.sum(axis=0), np.maximum(counts - 1, 0).sum(axis=0)
        judged = judged[(squares > moments.rounding_noise())[judged]]
        level, efficiency = alpha / max(counts[:, judged].sum(), 1), _efficiency(summary)
        fences = [Fence.of(1, df[j], efficiency, level) for j in judged]
        return cls(judged, sizes.T * scale, squares[:, None] * scale * widths, fences)

    def find(self, gaps: Array, groups: Array, weights: Array) -> Array:
        """`gaps` are variables × rows, from the groups' means."""
        is_out = np.zeros(len(groups), dtype=bool)
        for j, fence in zip(self.judged, self.fences, strict=True):
            leverages = np.square(gaps[j]) / self.squares[j].take(groups)
            is_out |= fence.excludes(leverages, self.sizes[j].take(groups), weights)
        return is_out


@dataclass(frozen=True)
class Jointly:
    """Mahalanobis's distance of a row's residuals in the model."""

    root: Array
    """Whitens the residuals. It has a line for each of the summary's numbers."""
    slopes: Mapping[int, Array]
    """By the position of a covariate, each group's whitened slopes."""
    offsets: Array
    """The whitened residual of each group's mean."""
    sizes: Array
    """The weight that each group's fitted mean rests on."""
    widths: Array
    fence: Fence

    @classmethod
    def of(cls, model: TermModel, summary: Summary, judged: Array, widths: Array, alpha: float) -> Self | None:
        cells, names = model.cells, summary.schema.numeric
        variables, covariates = ([names.index(name) for name in own] for own in (cells.variables, cells.covariates))
        kept, (error, slopes, lack_of_fit, sizes) = np.flatnonzero(np.isin(variables, judged)), _fitted(model)
        if cells.uses_all_values or not kept.size or not (factor := error.of_variables(kept).whitening).rank:
            return None

        def by_group(values: Array) -> Array:
            whole = np.zeros((len(summary.groups), *values.shape[1:]))
            whole[cells.present] = values
            return whole

        root, positions = np.zeros((len(names), factor.rank)), np.array(variables)[kept]
        root[positions] = factor.inverse_root
        white = {j: by_group(slopes[:, c, kept] @ factor.inverse_root) for c, j in enumerate(covariates)}
        fence = Fence.of(factor.rank, error.df_within, _efficiency(summary), alpha / cells.n)
        offsets = by_group(lack_of_fit[:, kept] @ factor.inverse_root)
        found = cls(root, white, offsets, by_group(sizes), widths[positions].max(axis=0), fence)
        # The gaps are from the means of all values, and the model was fitted to the complete rows.
        shifts = summary.moments.available.means - summary.moments.complete.means
        return replace(found, offsets=found._residuals(shifts.T, np.arange(len(shifts))))

    def _residuals(self, gaps: Array, groups: Array) -> Array:
        residuals = np.dot(gaps.T, self.root)
        if self.offsets.any():
            residuals += self.offsets.take(groups, axis=0)
        for j, slopes in self.slopes.items():
            residuals -= gaps[j, :, None] * slopes.take(groups, axis=0)
        return np.asarray(residuals)

    def find(self, gaps: Array, groups: Array, weights: Array) -> Array:
        residuals = self._residuals(gaps, groups)
        leverages = np.einsum("ij,ij->i", residuals, residuals) / self.widths.take(groups)
        return self.fence.excludes(leverages, self.sizes.take(groups), weights)


def _fitted(model: TermModel) -> tuple[Scatter, Array, Array, Array]:
    """The error; and for each cell its slopes, the residuals of its means, and the weight behind its fitted means."""
    scatter = model.cells.pooled.described
    if not model.is_reduced:
        slopes = np.broadcast_to(scatter.slopes, (len(scatter.sizes), *scatter.slopes.shape))
        return scatter, slopes, np.zeros_like(scatter.deviations), scatter.sizes
    fit, n_cells = model.textbook.described, len(scatter.sizes)
    lack_of_fit = fit.residuals[:n_cells] / np.sqrt(scatter.sizes)[:, None]
    return model.error, model.slopes, lack_of_fit, scatter.sizes / fit.leverages[:n_cells]
