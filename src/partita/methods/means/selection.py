"""Which variables matter: each one's unique contribution, and their selection by Wilks' Λ."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.scatter import Scatter, discounted
from partita.methods.means.model import FollowUp, MeansModel
from partita.methods.result import cached_table
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

_STEP_COLUMNS = ["action", "variable", "partial_wilks", "f", "df1", "df2", "p_value", "log10_p", "wilks"]

THRESHOLD = 0.15


def _removal(scatter: Scatter) -> tuple[Array, Array]:
    """What each variable gains over all the others, and its tolerance. Redundant ones get NaN and 0."""
    # With A the canonical coefficients, T⁻¹ = W⁻¹ − A diag(μ/(1 + μ)) Aᵀ.
    roots, directions = scatter.canonical
    inverse_root = scatter.whitening.inverse_root
    along = inverse_root @ directions
    left = along @ directions.T
    left -= inverse_root
    across = np.vecdot(left, left)
    gain = ratio(along**2 @ (roots / (1 + roots)), across + along**2 @ (1 / (1 + roots)))
    return gain, ratio(1.0, np.vecdot(inverse_root, inverse_root) * scatter.within.diagonal(), 0.0)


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


def unique_contributions(model: MeansModel) -> pd.DataFrame:
    if model.schema.transform.parts:
        raise DataError("parts_add_nothing")
    gain, tolerance = _removal(model.pooled.tested)
    tests = model.pooled.test_gain(gain, model.pooled.rank - 1)
    return pd.DataFrame(tests | {"p_verdict": model.verdicts.gains(tests), "tolerance": tolerance}, model.variables)


@dataclass(frozen=True, eq=False, repr=False)
class Selection(FollowUp):
    """Variables chosen step by step. Having been chosen on these rows, they look better on them than they are."""

    direction: str = "stepwise"
    enter: float = THRESHOLD
    remove: float = THRESHOLD

    key = "selection"
    exported = ("direction", "variables", "steps", "tests")

    def __post_init__(self) -> None:
        if self.direction == "stepwise" and self.enter > self.remove:
            raise DataError("bad_thresholds")
        limits.SELECTED_VARIABLES.check(len(self.candidates))

    @cached_property
    def _path(self) -> tuple[list[int], list[dict[str, Any]]]:
        scatter = self._model.pooled.tested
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
        test = self._model.pooled.test_gain(gain[weakest], len(chosen) - 1)
        if test["p_value"] <= self.remove:
            return None
        return {"action": "remove", "variable": self.candidates[chosen.pop(weakest)], **test}

    def _step_in(self, scatter: Scatter, chosen: list[int]) -> dict[str, Any] | None:
        if self.direction == "backward" or np.isnan(gain := _entry(scatter, chosen)).all():
            return None
        strongest = int(np.argmax(gain >= np.nanmax(gain) * (1 - 1e-9)))
        test = self._model.pooled.test_gain(gain[strongest], len(chosen))
        if not test["p_value"] <= self.enter:
            return None
        chosen.append(strongest)
        return {"action": "enter", "variable": self.candidates[strongest], **test}

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*super().notes, Note("selection_is_optimistic"))

    @property
    def candidates(self) -> "pd.Index[str]":
        return self._model.variables

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.candidates[self._path[0]])

    @cached_table
    def steps(self) -> pd.DataFrame:
        """Each entry or removal with its test, and the Λ of the variables then chosen."""
        steps = pd.DataFrame(self._path[1], pd.RangeIndex(1, len(self._path[1]) + 1, name="step"), _STEP_COLUMNS)
        return steps.astype(dict.fromkeys(_STEP_COLUMNS[2:], float))

    @cached_table
    def tests(self) -> pd.DataFrame | None:
        """The MANOVA on the chosen variables, if any."""
        if not self.variables:
            return None
        return self._model.pooled.test_groups(np.array(self._path[0])).assign(optimistic=True)
