"""Which lines and columns of a tabulation to show. Where not all fit, those with the largest effects stay."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.methods.tabulation.tabulation import Tabulation
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary.phrases import counted, joined


class Bounds(NamedTuple):
    groups: int
    lines: int
    levels: int
    """Of one variable."""


IN_A_REPORT, ON_A_SCREEN = Bounds(16, 160, 25), Bounds(120, 1000, 300)


class Grid:
    """A flat table of a tabulation, with each of its columns as an array of lines × groups."""

    def __init__(self, flat: pd.DataFrame, n_groups: int) -> None:
        self.arrays = {str(name): values.to_numpy().reshape(-1, n_groups) for name, values in flat.items()}
        self.lines_of: dict[str, list[int]] = defaultdict(list)
        for line, variable in enumerate(self["variable"][:, 0]):
            self.lines_of[variable].append(line)

    def __getitem__(self, name: str) -> Any:
        return self.arrays[name]


@dataclass(frozen=True)
class Extract:
    tabulation: Tabulation
    bounds: Bounds | None

    @cached_property
    def numeric(self) -> Grid:
        return Grid(self.tabulation.numeric, len(self.tabulation.groups))

    @cached_property
    def levels(self) -> Grid:
        return Grid(self.tabulation.levels, len(self.tabulation.groups))

    @cached_property
    def _level_gaps(self) -> Array:
        """Lines × groups: each cell's part in χ²."""
        share = self.levels["share"]
        return np.nan_to_num(ratio(self.levels["base"] * (share - share[:, :1]) ** 2, share[:, :1]))

    @cached_property
    def columns(self) -> list[int]:
        """The total, and the groups that lie farthest from it on some line."""
        n_columns = len(self.tabulation.groups)
        if self.bounds is None or n_columns <= self.bounds.groups + 1:
            return list(range(n_columns))
        mean, sd = self.numeric["mean"], self.numeric["sd"]
        if self.tabulation.schema.transform.names and "geometric_sd" in self.tabulation.numeric:
            logs = np.log(self.numeric["geometric_sd"])
            mean, sd = np.log(mean, where=~np.isnan(logs), out=mean.copy()), np.fmax(sd, logs)
        gaps = np.nan_to_num(self.numeric["n"] * ratio(mean - mean[:, :1], sd[:, :1]) ** 2)
        farthest = np.vstack([gaps, self._level_gaps]).max(axis=0)[1:]
        return [0, *(1 + j for j in _largest(farthest, self.bounds.groups))]

    def lines_of(self, variable: str) -> list[int]:
        """A categorical variable's lines in `levels`."""
        lines = self.levels.lines_of[variable]
        plain = [line for line in lines if self.levels["kind"][line, 0] == "level"]
        if self.bounds is None or len(plain) <= self.bounds.levels:
            return lines
        kept = (plain[j] for j in _largest(self._level_gaps[plain].sum(axis=1), self.bounds.levels))
        return sorted({*kept, *(set(lines) - set(plain))})

    @cached_property
    def variables(self) -> pd.DataFrame:
        variables, tests = self.tabulation.variables, self.tabulation.tests
        if self.bounds is None:
            return variables
        strengths = tests["effect_size"].astype(float) ** np.where(tests["effect"] == "eta2", 1, 2)
        strength = strengths.groupby(tests["variable"]).max().reindex(variables["variable"]).fillna(0).to_numpy()
        order = np.argsort(-strength.round(12), kind="stable")
        heights = [1 + len(self.lines_of(name)) for name in variables["variable"].iloc[order]]
        return variables.iloc[np.sort(order[np.cumsum(heights) <= self.bounds.lines])]

    @property
    def left_out(self) -> str:
        """A footnote that says what is not shown, if anything."""
        n_levels = sum(len(self.levels.lines_of[x]) - len(self.lines_of(x)) for x in self.variables["variable"])
        counts = {
            "group": len(self.tabulation.groups) - len(self.columns),
            "variable": len(self.tabulation.variables) - len(self.variables),
            "level": n_levels,
        }
        what = joined(counted(count, noun) for noun, count in counts.items() if count)
        return what and (
            f"Left out, as differing least: {what}. The total and the tests include every group and level, and the "
            "workbook has the whole table."
        )


def _largest(values: Array, count: int) -> list[int]:
    """Their positions, in order."""
    return sorted(np.argsort(-values.round(9), kind="stable")[:count].tolist())
