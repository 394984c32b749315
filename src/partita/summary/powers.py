"""Sums of powers and of products of deviations, and how they change when the deviations move."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, Self

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs


def shifted(sums: Sequence[Any], delta: Array) -> list[Array]:
    """From Σ dʲ for j = 0, 1, …, the same sums of d + δ. Sums that overflow are left infinite or NaN."""
    moved = []
    with np.errstate(over="ignore", invalid="ignore"):
        for j in range(len(sums)):
            total = sums[0]
            for i in range(1, j + 1):
                total = total * delta + comb(j, i) * sums[i]
            moved.append(total)
    return moved


@dataclass(frozen=True)
class Pairs:
    """Weighted sums for each group and pair of variables, over the rows that have both.

    Where no row has a gap, `weights` and `sums` are the same along their last axis, and hold it once.
    """

    weights: Array
    sums: Array
    """[k, i, j] is the sum of variable i's deviations."""
    products: Array

    @classmethod
    def of(cls, both: Array) -> Self:
        """From each group's products of the deviations, which are 0 in the gaps, followed by their presence."""
        p = both.shape[1] // 2
        return cls(both[:, p:, p:], both[:, :p, p:], both[:, :p, :p])

    def shifted(self, delta: Array) -> Self:
        sums = self.sums + delta[:, :, None] * self.weights
        return type(self)(self.weights, sums, self.products + delta[:, :, None] * self.sums.mT + sums * delta[:, None])

    def of_groups(self, groups: Array) -> Self:
        return type(self)(*(array[groups] for array in vars(self).values()))

    def of_variables(self, kept: Array) -> Self:
        def chosen(array: Array) -> Array:
            array = array if array.shape[1] == 1 else array[:, kept]
            return array if array.shape[2] == 1 else array[:, :, kept]

        return type(self)(*map(chosen, vars(self).values()))

    def moved(self, delta: Array, places: Array, n_groups: int) -> Self:
        """Shifted, and added up in the groups that `places` send these to."""
        moved = self.shifted(delta)
        if np.array_equal(places, np.arange(n_groups)):
            return moved
        runs, order = Runs.sorting(places, n_groups)
        return type(self)(*(runs.sums_of_blocks(array[order]) for array in vars(moved).values()))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.add, vars(self).values(), vars(other).values()))
