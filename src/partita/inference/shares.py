"""Tests on categorical variables. All their tables lie side by side, as groups × levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partita.inference.independence import IndependenceTest
from partita.inference.laws import chi2_test, p_columns
from partita.inference.sizes import effective_size
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.hypergeometric import one_sided_test
from partita.summary.tally import Tally


@dataclass(frozen=True)
class LevelTables:
    cells: Tally
    widths: Sequence[int]
    """How many levels each variable has."""

    @cached_property
    def variable_of(self) -> Array:
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum([0, *self.widths])[:-1].astype(np.intp)

    def _per_variable(self, values: Array) -> Array:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _per_level(self, values: Array) -> Array:
        """A value per variable, repeated for each of its levels. One variable's broadcasts as it is."""
        return values if len(self.widths) == 1 else values.take(self.variable_of, axis=-1)

    @cached_property
    def _sizes(self) -> Tally:
        """Groups × variables: the rows on which each variable is counted."""
        return Tally(self._per_variable(self.cells.layers))

    @cached_property
    def _tested(self) -> Array:
        """The tables with each group scaled to its effective size."""
        if not self.cells.is_weighted:
            return self.cells.count
        return np.asarray(
            self.cells.weight * self._per_level(ratio(effective_size(self._sizes), self._sizes.weight, 0.0))
        )

    def _chi2_terms(self, observed: Array) -> Array:
        sizes = self._per_variable(observed)
        expected = self._per_level(ratio(sizes, sizes.sum(axis=0), 0.0)) * observed.sum(axis=0)
        return ratio((observed - expected) ** 2, expected, 0.0)

    @cached_property
    def _terms(self) -> Array:
        return self._chi2_terms(self._tested)

    def variable_tests(self, alpha: float, seed: int) -> list[IndependenceTest]:
        chi2 = self._per_variable(self._terms.sum(axis=0))
        described = self._chi2_terms(self.cells.weight) if self.cells.is_weighted else self._terms
        inertia = self._per_variable(described.sum(axis=0)) / self._sizes.weight.sum(axis=0)
        level_totals = np.split(self._tested.sum(axis=0), self._starts[1:])
        return [
            IndependenceTest.of_table(chi2[j], inertia[j], (sizes, level_totals[j]), alpha, seed)
            for j, sizes in enumerate(effective_size(self._sizes).T)
        ]

    def variables_by_group(self) -> dict[str, Array]:
        chi2 = np.where(self._sizes.count > 0, self._per_variable(self._terms), np.nan)
        return chi2_test(chi2, np.array(self.widths, dtype=int) - 1)

    def levels(self) -> dict[str, Array]:
        return chi2_test(self._terms.sum(axis=0), (self._sizes.count > 0).sum(axis=0)[self.variable_of] - 1)

    def levels_by_group(self, mid_p: bool) -> dict[str, Array]:
        weight, group_weight = self.cells.weight, self._per_level(self._sizes.weight)
        share_of_group = ratio(weight, group_weight)
        overall_share = weight.sum(axis=0) / group_weight.sum(axis=0)
        log_tail, v = one_sided_test(*self._two_by_two(), mid_p=mid_p)
        return {
            "count": self.cells.count.astype(np.int64),
            "share_of_group": share_of_group,
            "share_of_level": weight / weight.sum(axis=0),
            "overall_share": overall_share,
            "lift": share_of_group / overall_share,
            "v_test": v,
            "effect_size": ratio(share_of_group - overall_share, np.sqrt(overall_share * (1 - overall_share))),
            "p_one_sided": np.exp(log_tail),
            **p_columns(np.minimum(log_tail + np.log(2), 0)),
        }

    def _two_by_two(self) -> tuple[Array, Array, Array, Array]:
        """Each cell's count, its group's size, its level's size and the total."""
        if not self.cells.is_weighted:
            sizes = self._per_level(self._sizes.count)
            return self.cells.count, sizes, self.cells.count.sum(axis=0), sizes.sum(axis=0)
        # The group and the rest are each rounded to a table of their effective size.
        sides = []
        for cells, side in [(self.cells, self._sizes), (self.cells.others(), self._sizes.others())]:
            size = np.rint(self._per_level(effective_size(side)))
            sides.append((np.rint(size * ratio(cells.weight, self._per_level(side.weight), 0.0) + 1e-9), size))
        (count, size), (rest_count, rest_size) = sides
        return count, size, count + rest_count, size + rest_size
