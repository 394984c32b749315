"""What all the tables of a description share: their keys, the adjusted p-values, and the mark of active variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from partita.inference.multiplicity import benjamini_hochberg
from partita.methods.description.by_group import ByGroup
from partita.methods.description.categories import Categories
from partita.numerics import Array
from partita.numerics.derived import Figure, whole

Keys: TypeAlias = "dict[str, pd.Index[Any]]"


def variable_keys(names: Iterable[str]) -> Keys:
    return {"variable": pd.Index(list(names), dtype=str)}


def level_keys(categories: Categories) -> Keys:
    levels = [label for own in categories.labels.values() for label in own.values()]
    is_text = all(isinstance(label, str) for label in levels)
    variables = variable_keys(categories.labels)["variable"].take(categories.tables.variable_of)
    return {"variable": variables, "level": pd.Index(levels, dtype=str if is_text else object)}


@dataclass(frozen=True)
class Tables:
    groups: "pd.Index[Any]"
    active: Sequence[str]
    """The variables that built the groups. They are left out of the adjustment."""

    def flat(self, keys: Keys, columns: dict[str, Array]) -> pd.DataFrame:
        """One line per key."""
        shape = (1, len(keys["variable"]))
        columns = columns | self._added(keys, columns, shape)
        flat = {name: np.broadcast_to(values, shape).flatten() for name, values in columns.items()}
        return pd.DataFrame({**keys, **flat}, copy=False)

    def by_group(self, keys: Keys, columns: Mapping[str, Figure]) -> ByGroup:
        shape = (len(self.groups), len(keys["variable"]))
        return ByGroup(self.groups, keys, {**columns, **self._added(keys, columns, shape)})

    def _added(self, keys: Keys, columns: Mapping[str, Figure], shape: tuple[int, int]) -> dict[str, Array]:
        active = keys["variable"].isin(self.active)
        if "p_adjusted" in columns:
            return {"active": active}
        p = np.broadcast_to(whole(columns["p_verdict"]), shape)
        tested = np.where(active, np.nan, p) if active.any() else p.astype(float, copy=False)
        return {"p_adjusted": benjamini_hochberg(tested.ravel()).reshape(shape), "active": active}


def ranked(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    # Rounded, so that equal strengths keep the columns' order whatever the order of the rows.
    return frame.take(np.argsort(-frame[column].to_numpy().round(12), kind="stable")).reset_index(drop=True)
