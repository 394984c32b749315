"""The tables that compare the groups of a one-way MANOVA two at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.original_units import with_ratios
from partita.methods.means.flat import by_variable
from partita.methods.means.model import MeansModel
from partita.numerics import Array
from partita.vocabulary import limits


def as_its_intervals(pairs: pd.DataFrame, differences: Callable[[], pd.DataFrame], n_variables: int) -> pd.DataFrame:
    """On one variable, a pair differs just when its simultaneous interval says so, which Holm's method may not."""
    has_intervals = n_variables == 1 and 1 < len(pairs) <= limits.INTERVALS.most
    return pairs.assign(p_adjusted=differences()["p_adjusted"]) if has_intervals else pairs


@dataclass(frozen=True)
class GroupPairs:
    model: MeansModel
    alpha: float

    def __len__(self) -> int:
        return len(self.model.cells) * (len(self.model.cells) - 1) // 2

    def tests(self) -> pd.DataFrame:
        limits.PAIRS.check(len(self))
        pooled = self.model.pooled
        squared = pooled.described.squared_distances()
        distances = {"distance": np.sqrt(squared), "squared_distance": squared}
        table = pd.DataFrame(self._names | distances | pooled.test_pairs() | self.model.verdicts.pairs())
        return as_its_intervals(table, self.differences, len(self.model.variables))

    def differences(self) -> pd.DataFrame:
        return self._intervals(lambda: self.model.verdicts.differences(self.alpha))

    def tukey(self) -> pd.DataFrame:
        from partita.inference.differences import tukey

        return self._intervals(lambda: tukey(self.model.pooled, self.alpha))

    def games_howell(self) -> pd.DataFrame:
        from partita.inference.differences import games_howell

        self.model.refuse_covariates("games_howell_with_covariates")
        return self._intervals(lambda: games_howell(self.model.estimates, self.model.present, self.alpha))

    @property
    def _positions(self) -> Array:
        return np.array(np.triu_indices(len(self.model.cells), 1))

    @property
    def _names(self) -> dict[str, Any]:
        first, second = self._positions
        return {"group": self.model.groups[first], "other": self.model.groups[second]}

    def _intervals(self, work: Callable[[], dict[str, Array]]) -> pd.DataFrame:
        """`work` gives arrays of variables × pairs, and is not begun if they would be too large."""
        model = self.model
        limits.INTERVALS.check(len(self) * len(model.variables))
        columns = {name: x.reshape(-1, len(self)).T for name, x in work().items()}
        columns["difference"] = np.where(model.lacking[self._positions].any(axis=0), np.nan, columns["difference"])
        return with_ratios(by_variable(model.variables, self._names, columns), model.schema.transform)
