"""Means, levels and ranges against overall, in one table with the same columns for all three."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.methods.description import abundance
from partita.methods.description.by_group import DATE_COLUMNS, ByGroup
from partita.numerics import Array

_FIGURES = ["effect_size", "v_test", "p_verdict", "p_adjusted", "active"]


class GapPart(NamedTuple):
    """The part of the gaps that comes from one table."""

    cells: ByGroup
    keys: Array
    """The positions of those that it lists."""
    is_clear: Array
    value: str = "share_of_group"
    overall: str = "overall_share"


class Gaps(NamedTuple):
    parts: Sequence[GapPart]
    """The means, the levels and, if any is a marker, the ranges."""

    def all_lines(self) -> pd.DataFrame:
        return self._lines(lambda part: part.cells.places(part.keys))

    def clear_lines(self) -> pd.DataFrame:
        return self._lines(lambda part: np.flatnonzero(part.is_clear))

    def leading_lines(self, groups: Array, most: int) -> pd.DataFrame:
        def places(part: GapPart) -> Array:
            leading = part.cells.leading_keys(groups, part.is_clear, most)
            return part.cells.places(np.intersect1d(part.keys, leading), groups)

        return self._lines(places)

    @property
    def clear_ranges(self) -> Array:
        """Their places in the table of ranges."""
        return np.flatnonzero([part.is_clear for part in self.parts[2:]])

    def prominence(self, variables: Collection[str] | None) -> Array:
        found = np.zeros(self.parts[0].cells.shape[0])
        for cells, keys, *_ in self.parts:
            own = keys if variables is None else np.intersect1d(keys, cells.keys_of(variables))
            sizes = cells["v_test"].take(own, axis=1)
            found = np.fmax(found, np.fmax.reduce(np.abs(sizes, out=sizes), axis=1, initial=0))
        return found

    def _lines(self, places_in: Callable[[GapPart], Array]) -> pd.DataFrame:
        labels = ["range", *DATE_COLUMNS * bool(self.parts[0].cells.dates)]
        return pd.concat([_lines_of(part, places_in(part), labels) for part in self.parts], ignore_index=True)


def _lines_of(part: GapPart, places: Array, labels: list[str]) -> pd.DataFrame:
    table = part.cells.lines(places)

    def label(name: str) -> "pd.Series[Any]":
        return pd.Series(table[name] if name in table else np.full(len(table), None), dtype=object)

    keys = {"group": table["group"], "variable": table["variable"], "level": label("level")}
    figures = {"value": table[part.value], "overall": table[part.overall], **{name: table[name] for name in _FIGURES}}
    figures |= {name: label(name) for name in labels}
    figures |= {name: table[name] for name in abundance.COLUMNS if name in table}
    return pd.DataFrame({**keys, **figures, "is_clear": part.is_clear.ravel()[places]}, copy=False)
