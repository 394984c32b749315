"""The χ² test of independence, with the rule for small cells."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from partita.methods.criteria import ChiSquareTest
from partita.numerics import Array
from partita.numerics.independence import (
    TOLERATED_SMALL_CELLS,
    can_simulate,
    moment_matched_p,
    monte_carlo_p,
    small_cell_share,
)
from partita.vocabulary.phrases import named


@dataclass(frozen=True)
class IndependenceTest(ChiSquareTest):
    cramers_v: float
    small_cells: float
    """The share of cells with an expected count under 5."""
    _margins: tuple[Array, Array] = field(repr=False, compare=False)
    _seed: int = field(repr=False, compare=False)

    exported = (
        "p_monte_carlo",
        "p_verdict",
    )

    @classmethod
    def of_table(cls, chi2: float, inertia: float, margins: tuple[Array, Array], alpha: float, seed: int) -> Self:
        """`inertia` is χ²/n with the weights as they are; `chi2` and `margins` are in effective counts."""
        rows, columns = (margin[margin > 0] for margin in margins)
        free = (len(rows) - 1, len(columns) - 1)
        if min(free) < 1:
            return cls(np.nan, 0, np.nan, np.nan, np.nan, np.nan, np.nan, margins, seed)
        test = ChiSquareTest.of(chi2, free[0] * free[1], alpha)
        cramers_v, small_cells = min(float(np.sqrt(inertia / min(free))), 1.0), small_cell_share(rows, columns)
        return cls(**vars(test), cramers_v=cramers_v, small_cells=small_cells, _margins=(rows, columns), _seed=seed)

    @property
    def has_small_cells(self) -> bool:
        return self.small_cells > TOLERATED_SMALL_CELLS and not np.isnan(self.chi2)

    @property
    def is_simulated(self) -> bool:
        return self.has_small_cells and can_simulate(*self._margins)

    @cached_property
    def p_monte_carlo(self) -> float:
        """From seeded random tables with the same margins, where cells are small; else NaN."""
        return monte_carlo_p(self.chi2, *self._margins, self._seed) if self.is_simulated else np.nan

    @cached_property
    def p_verdict(self) -> float:
        """The p-value to trust."""
        if not self.has_small_cells:
            return self.p_value
        return self.p_monte_carlo if self.is_simulated else moment_matched_p(self.chi2, *self._margins)


def small_cell_notes(tests: dict[str, IndependenceTest], subject: str) -> list[str]:
    """`subject` has {} where the names of the tables go."""
    notes = []
    for simulated, basis in [(True, "a Monte Carlo p-value"), (False, "the exact mean and variance of χ²")]:
        if names := [name for name, test in tests.items() if test.has_small_cells and test.is_simulated == simulated]:
            notes.append(
                f"Over 10 % of the expected counts {subject.format(named(names))} are under 5, "
                f"so the verdict rests on {basis}."
            )
    return notes
