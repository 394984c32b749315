"""Which variables matter: each one's unique contribution, and their selection by Wilks' Λ."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.complete_rows import CompleteRows, OnRows
from partita.methods.criteria import criteria
from partita.methods.result import table
from partita.methods.scatter import Scatter, discounted
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_f_tail, p_columns
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError, require_choice

_STEP_COLUMNS = ["action", "variable", "partial_wilks", "f", "df1", "df2", "p_value", "log10_p", "wilks"]


def _partial_test(gain: Array, scatter: Scatter, n_others: int) -> dict[str, Any]:
    """`gain` is 1/Λ − 1 for one variable, given `n_others`."""
    df1, df2 = scatter.df_between, scatter.df_within - n_others
    f = gain * df2 / df1
    return {"partial_wilks": 1 / (1 + gain), "f": f, "df1": df1, "df2": df2, **p_columns(log_f_tail(f, df1, df2))}


def _removal(scatter: Scatter) -> tuple[Array, Array]:
    """What each variable gains over all the others, and its tolerance. Redundant ones get NaN and 0."""
    # With A the canonical coefficients, T⁻¹ = W⁻¹ − A diag(μ/(1 + μ)) Aᵀ.
    roots, directions = scatter.canonical
    inverse_root = scatter.whitening.inverse_root
    along = inverse_root @ directions
    across = np.square(inverse_root - along @ directions.T).sum(axis=1)
    gain = ratio(along**2 @ (roots / (1 + roots)), across + along**2 @ (1 / (1 + roots)))
    return gain, ratio(1.0, np.square(inverse_root).sum(axis=1) * scatter.within.diagonal(), 0.0)


def _entry(scatter: Scatter, chosen: list[int]) -> Array:
    """What each other variable would gain over the chosen ones."""
    between, within = scatter.between_root, scatter.within.diagonal()
    if chosen:
        factor = scatter.of_variables(np.array(chosen)).whitening
        explained, means = factor.whiten(scatter.within[:, chosen]), factor.whiten(between[:, chosen])
        within, between = within - np.square(explained).sum(axis=1), between - means @ explained.T
        between = discounted(between, means)
    # A variable that the chosen ones all but determine cannot enter.
    return ratio(np.square(between).sum(axis=0), np.where(within > 1e-8 * scatter.within.diagonal(), within, 0))


def unique_contributions(rows: CompleteRows) -> pd.DataFrame:
    gain, tolerance = _removal(rows.tested)
    columns = _partial_test(gain, rows.tested, rows.tested.whitening.rank - 1)
    return pd.DataFrame(columns | {"tolerance": tolerance}, rows.variables)


@dataclass(frozen=True, eq=False, repr=False)
class Selection(OnRows):
    """Variables chosen step by step. Having been chosen on these rows, they look better on them than they are."""

    direction: str = "stepwise"
    enter: float = 0.15
    remove: float = 0.15

    key = "selection"
    exported = ("direction", "variables", "steps", "tests")

    def __post_init__(self) -> None:
        require_choice("direction", self.direction, "forward", "backward", "stepwise")
        if not (0 < self.enter <= 1 and 0 < self.remove <= 1) or (
            self.direction == "stepwise" and self.enter > self.remove
        ):
            raise DataError(
                "`enter` and `remove` are p-values; for stepwise selection, `enter` may not exceed `remove`."
            )
        limits.SELECTED_VARIABLES.check(len(self._rows.variables), "The selection")

    @cached_property
    def _path(self) -> tuple[list[int], list[dict[str, Any]]]:
        scatter = self._rows.tested
        chosen = scatter.whitening.kept.tolist() if self.direction == "backward" else []
        steps: list[dict[str, Any]] = []
        visited = set()
        while frozenset(chosen) not in visited:
            visited.add(frozenset(chosen))
            if step := self._step_out(scatter, chosen) or self._step_in(scatter, chosen):
                roots = scatter.of_variables(np.array(chosen)).roots if chosen else np.zeros(1)
                steps.append(step | {"wilks": np.prod(1 / (1 + roots))})
        return chosen, steps

    def _step_out(self, scatter: Scatter, chosen: list[int]) -> dict[str, Any] | None:
        if self.direction == "forward" or not chosen:
            return None
        gain = _removal(scatter.of_variables(np.array(chosen)))[0]
        weakest = int(np.nanargmin(gain))
        test = _partial_test(gain[weakest], scatter, len(chosen) - 1)
        if test["p_value"] <= self.remove:
            return None
        return {"action": "remove", "variable": self._rows.variables[chosen.pop(weakest)], **test}

    def _step_in(self, scatter: Scatter, chosen: list[int]) -> dict[str, Any] | None:
        if self.direction == "backward" or np.isnan(gain := _entry(scatter, chosen)).all():
            return None
        strongest = int(np.argmax(gain >= np.nanmax(gain) * (1 - 1e-9)))
        test = _partial_test(gain[strongest], scatter, len(chosen))
        if not test["p_value"] <= self.enter:
            return None
        chosen.append(strongest)
        return {"action": "enter", "variable": self._rows.variables[strongest], **test}

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, "Tests after selection are optimistic: the variables were chosen on these same rows.")

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._rows.variables[self._path[0]])

    @table
    def steps(self) -> pd.DataFrame:
        """Each entry or removal with its test, and the Λ of the variables then chosen."""
        steps = pd.DataFrame(self._path[1], pd.RangeIndex(1, len(self._path[1]) + 1, name="step"), _STEP_COLUMNS)
        return steps.astype(dict.fromkeys(_STEP_COLUMNS[2:], float))

    @table
    def tests(self) -> pd.DataFrame | None:
        """The MANOVA on the chosen variables, if any."""
        if not self.variables:
            return None
        tested, described = (s.of_variables(np.array(self._path[0])) for s in (self._rows.tested, self._rows.described))
        found = criteria(tested.roots, len(self.variables), tested.df_between, tested.df_within, described.roots)
        return found.assign(optimistic=True)
