"""From a row's answers to its scores on the axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.filling import Filling

_CELLS_AT_A_TIME = 400_000


class Gaps(NamedTuple):
    """Which gaps a row may have and still be scored, and what stands in for them."""

    in_numbers: bool
    in_levels: bool
    most: int
    """How many items it may lack."""
    questions: Sequence[Array]
    """The positions, among the inputs, of each question's answers. They are one item, lacking if all of them are."""
    filling: Filling
    scales: Array
    """What takes each active column to the units of `filling`."""

    def allow(self, is_gap: Array, n_numbers: int) -> Array:
        """For each row. `is_gap` is rows × inputs, of which the first are numbers."""
        lacking = is_gap.sum(axis=1)
        for answers in self.questions:
            lacking += is_gap[:, answers].all(axis=1) - is_gap[:, answers].sum(axis=1)
        is_allowed = (lacking <= self.most) & (self.in_numbers | ~is_gap[:, :n_numbers].any(axis=1))
        return np.asarray(is_allowed & (self.in_levels | ~is_gap[:, n_numbers:].any(axis=1)))


@dataclass(frozen=True)
class Projection:
    """It takes the centred numbers, then the positions of the scales' steps and of the other variables' levels.

    Each table of steps or levels has a last line for position −1, which stands for no answer.
    """

    coefficients: Array
    """Active columns × axes: the numbers, the scales, then the levels."""
    steps: Sequence[Array]
    """For each scale, the centred rank of each step."""
    shares: Sequence[Array]
    """For each other variable, the shares of its active levels."""
    columns: Sequence[Array]
    """For the same variables, each level's position among those, or −1 if it is passive."""
    gaps: Gaps | None

    def __call__(self, numbers: Array, *levels: Array) -> Array:
        """Axes × rows."""
        ranked, nominal = self._with_ranks(numbers, levels), levels[len(self.steps) :]
        scores = self._of_complete_rows(ranked, nominal)
        if self.gaps is None:
            return scores
        # A gap shows in the first score, unless a zero coefficient hides it.
        shows = scores.size and self.coefficients[: ranked.shape[1], 0].all()
        is_gapped = ~np.isfinite(scores[0] if shows else np.dot(ranked, np.ones(ranked.shape[1])))
        for codes in nominal:
            is_gapped |= codes < 0
        gapped, step = np.flatnonzero(is_gapped), max(_CELLS_AT_A_TIME // len(self.coefficients), 256)
        for rows in (gapped[start : start + step] for start in range(0, len(gapped), step)):
            scores[:, rows] = self._of_gapped_rows(self.gaps, ranked[rows], [codes[rows] for codes in nominal])
        return scores

    def inputs(self, numbers: Array, *levels: Array) -> Array:
        """A line for each number and scale, centred, then one of positions for each other variable. Gaps are NaN."""
        positions = (np.where(codes < 0, np.nan, codes) for codes in levels[len(self.steps) :])
        return np.vstack([self._with_ranks(numbers, levels).T, *positions])

    def _with_ranks(self, numbers: Array, levels: Sequence[Array]) -> Array:
        ranks = [steps.take(codes) for steps, codes in zip(self.steps, levels, strict=False)]
        return np.vstack([numbers.T, *ranks]).T if ranks else numbers

    def _of_complete_rows(self, ranked: Array, nominal: Sequence[Array]) -> Array:
        start = ranked.shape[1]
        if not nominal:
            return np.asarray(np.dot(self.coefficients.T, ranked.T))
        scores = np.dot(ranked, self.coefficients[:start])
        for shares, columns, codes in zip(self.shares, self.columns, nominal, strict=True):
            own, start = self.coefficients[start : start + len(shares)], start + len(shares)
            scores += (np.where(columns[:, None] < 0, 0, own[columns]) - shares @ own).take(codes, axis=0)
        return np.asarray(scores.T)

    def _of_gapped_rows(self, gaps: Gaps, ranked: Array, nominal: Sequence[Array]) -> Array:
        is_gap = np.column_stack([np.isnan(ranked), *(codes < 0 for codes in nominal)])
        is_scored = gaps.allow(is_gap, ranked.shape[1] - len(self.steps)) & ~np.isinf(ranked).any(axis=1)
        blocks = [ranked[is_scored]]
        for shares, columns, codes in zip(self.shares, self.columns, nominal, strict=True):
            own = codes[is_scored, None]
            blocks.append((columns.take(own) == np.arange(len(shares))) - shares + np.where(own < 0, np.nan, 0))
        values = np.hstack(blocks) * gaps.scales
        gaps.filling.fill(values)
        scores = np.full((len(ranked), self.coefficients.shape[1]), np.nan)
        scores[is_scored] = np.dot(values, self.coefficients / gaps.scales[:, None])
        return scores.T
