"""The rows that lie too far from their group: on one variable, or in a MANOVA, on all of them together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.inference.outliers import Fence
from partita.inference.sizes import effective_size
from partita.methods.means.model import MeansModel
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
    """Mahalanobis's distance of a row's residuals, as `check_rows` tests it."""

    whitening: Array
    """From the gaps of all the summary's numbers to whitened residuals."""
    offsets: Array
    """For each group, the whitened gap from its fitted mean to the mean that those gaps are measured from."""
    sizes: Array
    widths: Array
    fence: Fence

    @classmethod
    def of(cls, model: MeansModel, summary: Summary, judged: Array, widths: Array, alpha: float) -> Self | None:
        names, scatter = summary.schema.numeric, model.pooled.described
        positions = np.array([names.index(name) for name in model.schema.numeric])
        kept = np.flatnonzero(np.isin(positions[: len(model.variables)], judged))
        if model.uses_all_values or not kept.size or not (factor := scatter.of_variables(kept).whitening).rank:
            return None
        whitening = np.zeros((len(names), factor.rank))
        whitening[positions] = scatter.residual[:, kept] @ factor.inverse_root
        means, sizes = summary.moments.available.means, np.zeros(len(summary.groups))
        offsets, sizes[model.present] = (means - summary.moments.complete.means) @ whitening, scatter.sizes
        fence = Fence.of(factor.rank, scatter.df_within, _efficiency(summary), alpha / model.n)
        return cls(whitening, offsets, sizes, widths[positions[kept]].max(axis=0), fence)

    def find(self, gaps: Array, groups: Array, weights: Array) -> Array:
        residuals = np.dot(gaps.T, self.whitening)
        if self.offsets.any():
            residuals += self.offsets.take(groups, axis=0)
        leverages = np.einsum("ij,ij->i", residuals, residuals) / self.widths.take(groups)
        return self.fence.excludes(leverages, self.sizes.take(groups), weights)
