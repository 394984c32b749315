"""A table with a line for each group and key. It is held as arrays, and only the lines that are asked for are built."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.derived import Figure, cells, whole
from partita.vocabulary.dates import contrasted_dates

DATE_COLUMNS = ["date", "overall_date"]


@dataclass(frozen=True)
class ByGroup:
    """A line's place is its position in the whole table, which runs group by group."""

    groups: "pd.Index[Any]"
    keys: "Mapping[str, pd.Index[Any]]"
    figures: Mapping[str, Figure]
    """Each broadcasts to groups × keys."""
    dates: Collection[str] = ()
    """The variables whose means are also given as text."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.groups), len(self.keys["variable"])

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def __getitem__(self, name: str) -> Array:
        return np.broadcast_to(whole(self.figures[name]), self.shape)

    def at(self, name: str, groups: Array, keys: Array) -> Array:
        return cells(self.figures[name], groups, keys)

    @property
    def n_cells(self) -> int:
        return len(self) * (1 + len(self.keys) + len(self.figures))

    def lines(self, places: Array | None = None) -> pd.DataFrame:
        groups, keys = np.divmod(np.arange(len(self)) if places is None else places, max(self.shape[1], 1))
        labels = {"group": self.groups.take(groups)} | {name: key.take(keys) for name, key in self.keys.items()}
        figures = {name: self._whole(name) if places is None else self.at(name, groups, keys) for name in self.figures}
        table = pd.DataFrame(labels | figures, copy=False)
        if not self.dates:
            return table
        dated = table[table["variable"].isin(self.dates)]
        texts = list(map(contrasted_dates, dated["mean"], dated["overall_mean"]))
        return table.join(pd.DataFrame(texts, dated.index, DATE_COLUMNS))

    def _whole(self, name: str) -> Array:
        values = whole(self.figures[name])
        return np.ravel(values) if np.shape(values) == self.shape else np.broadcast_to(values, self.shape).flatten()

    def places(self, keys: Array, groups: Array | None = None) -> Array:
        """Of the keys at these positions, in all groups or in those at these positions."""
        groups = np.arange(self.shape[0]) if groups is None else groups
        return np.asarray(groups[:, None] * self.shape[1] + keys).ravel()

    def keys_of(self, variables: Collection[str]) -> Array:
        return np.flatnonzero(self.keys["variable"].isin(variables))

    def of_variables(self, variables: Collection[str]) -> pd.DataFrame:
        return self.lines(self.places(self.keys_of(variables)))

    def of_groups(self, groups: Array) -> pd.DataFrame:
        return self.lines(self.places(np.arange(self.shape[1]), groups))

    def strongest(self, most: int) -> pd.DataFrame:
        """The lines with the largest v-tests, the largest first."""
        weakness = _weakness(self["v_test"]).ravel()
        places = np.flatnonzero(weakness <= (np.partition(weakness, most)[most] if len(self) > most else np.inf))
        return self.lines(places[np.argsort(weakness[places], kind="stable")[:most]])

    def leading_keys(self, groups: Array, is_clear: Array, most: int) -> Array:
        """Those that are among the strongest of one of these groups, where all that are clear come first."""
        order = np.lexsort([_weakness(self["v_test"][groups]), ~is_clear[groups]])
        return np.unique(order[:, :most])


def _weakness(v: Array) -> Array:
    # Rounded, so that equal strengths keep their order whatever the order of the rows.
    weakness = np.copysign(v, -1)
    weakness.round(9, out=weakness)
    weakness[np.isnan(weakness)] = np.inf
    return weakness
