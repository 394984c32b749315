"""The rows that lie too far from their group: on one variable, or in a MANOVA, on all of them together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.inference.outliers import Fence
from partita.inference.sizes import effective_size
from partita.methods.means.model import MeansModel
from partita.numerics import Array
from partita.summary.summary import Summary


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
    def of(cls, summary: Summary, judged: Array, alpha: float) -> Self:
        moments, scale = summary.moments.available, summary.sizes.count.sum() / summary.sizes.weight.sum()
        counts, sizes = (np.broadcast_to(x, moments.squares.shape) for x in (moments.tally.count, moments.tally.weight))
        squares, df = moments.squares.sum(axis=0), np.maximum(counts - 1, 0).sum(axis=0)
        judged = judged[(squares > moments.rounding_noise())[judged]]
        level, efficiency = alpha / max(counts[:, judged].sum(), 1), _efficiency(summary)
        return cls(judged, sizes.T * scale, squares * scale, [Fence.of(1, df[j], efficiency, level) for j in judged])

    def find(self, gaps: Array, groups: Array, weights: Array) -> Array:
        """`gaps` are variables × rows, from the groups' means."""
        is_out = np.zeros(len(groups), dtype=bool)
        for j, fence in zip(self.judged, self.fences, strict=True):
            leverages = np.square(gaps[j]) / self.squares[j]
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
    fence: Fence

    @classmethod
    def of(cls, model: MeansModel, summary: Summary, judged: Array, alpha: float) -> Self | None:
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
        return cls(whitening, offsets, sizes, fence)

    def find(self, gaps: Array, groups: Array, weights: Array) -> Array:
        residuals = np.dot(gaps.T, self.whitening)
        if self.offsets.any():
            residuals += self.offsets.take(groups, axis=0)
        return self.fence.excludes(np.einsum("ij,ij->i", residuals, residuals), self.sizes.take(groups), weights)
