"""Group description: which variables explain the partition, and what marks each group?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.anova import one_way
from partita.methods.complete_rows import require_groups
from partita.methods.describe_levels import LevelTables
from partita.methods.describe_numeric import group_means
from partita.methods.independence import IndependenceTest, small_cell_notes
from partita.methods.result import Model, lone_group_notes, table, weight_notes
from partita.numerics import Array
from partita.numerics.multiplicity import benjamini_hochberg
from partita.summary.moments import Moments
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.summary.tidy import group_index
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError, require_alpha, require_choice, require_count
from partita.vocabulary.names import Names
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import EMPTY, MISSING_LEVEL, Label, Schema

_GAP_COLUMNS = [
    "group",
    "variable",
    "level",
    "value",
    "overall",
    "effect_size",
    "v_test",
    "p_value",
    "p_adjusted",
    "active",
]


@dataclass(frozen=True, eq=False, repr=False)
class Description(Model):
    """Six flat tables, keyed by the columns `group`, `variable` and `level`."""

    _summary: Summary
    alpha: float = 0.05
    active: tuple[str, ...] = ()
    mid_p: bool = False
    missing: str = "level"
    seed: int = 0

    exported = (
        "n",
        "counts",
        "markers",
        "numeric",
        "numeric_by_group",
        "categorical",
        "categorical_by_group",
        "levels",
        "levels_by_group",
    )

    def __post_init__(self) -> None:
        require_alpha(self.alpha)
        require_choice("missing", self.missing, "level", "drop")
        require_count("seed", self.seed, least=0)
        require_groups(self._summary.groups, self._summary.schema)
        if not self.schema.numeric and not self.schema.categorical:
            raise DataError(f"No variable is left to describe the groups with{self.schema.why_set_aside}.")
        n_cells = len(self._summary.groups) * sum(map(len, self._labels.values()))
        limits.CELLS.check(n_cells, "The table of groups × levels")
        assert self._active is not None

    @cached_property
    def _active(self) -> list[str]:
        schema = self._summary.schema
        return Names([*schema.used, *schema.set_aside]).find_all(self.active)

    @cached_property
    def _labels(self) -> dict[str, dict[int, Label]]:
        """For each categorical variable, the levels that count, by their position in its table."""
        labels = {}
        for name, levels in zip(self._summary.schema.categorical, self._summary.levels, strict=True):
            used = np.flatnonzero(np.bincount(levels.table.columns)).tolist()
            labels[name] = {
                j: levels.labels[j] for j in used if self.missing == "level" or levels.labels[j] != MISSING_LEVEL
            }
        return labels

    @cached_property
    def schema(self) -> Schema:
        schema, moments = self._summary.schema, self._summary.available
        is_empty = np.broadcast_to(moments.tally.count.sum(axis=0) == 0, len(schema.numeric))
        useless = {
            schema.numeric[j]: EMPTY if is_empty[j] else "constant" for j in np.flatnonzero(moments.is_constant())
        }
        useless |= {name: "only one level, so no test" for name, labels in self._labels.items() if len(labels) < 2}
        return schema.without(useless)

    @cached_property
    def _moments(self) -> Moments:
        used = set(self.schema.numeric)
        return self._summary.available.of_variables(np.flatnonzero([n in used for n in self._summary.schema.numeric]))

    @cached_property
    def _levels(self) -> LevelTables:
        summary = self._summary
        tables = dict(zip(summary.schema.categorical, summary.levels, strict=True))
        kept = [tables[name].table.dense().layers[..., list(self._labels[name])] for name in self.schema.categorical]
        layers = np.concatenate([summary.sizes.layers[..., None][..., :0], *kept], axis=2)
        return LevelTables(Tally(layers), [cells.shape[2] for cells in kept])

    @cached_property
    def _variable_tests(self) -> dict[str, IndependenceTest]:
        return dict(zip(self.schema.categorical, self._levels.variable_tests(self.alpha, self.seed), strict=True))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        sizes, notes = self._summary.sizes, list(super().notes)
        n_present = np.broadcast_to(self._moments.tally.count.sum(axis=0), len(self.schema.numeric))
        if gapped := [name for name, n in zip(self.schema.numeric, n_present, strict=True) if n < self.n]:
            notes.append(f"Values are missing in {named(gapped, 4)}: each is described on the rows that have it.")
        levels = zip(self._summary.schema.categorical, self._summary.levels, strict=True)
        if gapped := [name for name, one in levels if one.labels[-1] == MISSING_LEVEL]:
            fate = f"form the level {MISSING_LEVEL}" if self.missing == "level" else "are left out of its tables"
            notes.append(f"Missing values of {named(gapped, 4)} {fate}.")
        if self._active:
            notes.append(
                f"{named(self._active)} helped build the groups, so testing them is circular: their figures only rank."
            )
        notes += small_cell_notes(
            {k: test for k, test in self._variable_tests.items() if k not in self._active}, "for {}"
        )
        notes += lone_group_notes(list(self.counts.index), sizes.count)
        return (*notes, *weight_notes(self.schema, self.n, sizes.effective_size.sum()))

    @property
    def n(self) -> int:
        return self._summary.n

    @table
    def counts(self) -> "pd.Series[Any]":
        groups = group_index(self._summary.groups, self.schema)
        return pd.Series(self._summary.sizes.count.astype(np.int64), groups, name="n")

    @table
    def shares(self) -> "pd.Series[float]":
        """Each group's share of the total weight."""
        weight = self._summary.sizes.weight
        return pd.Series(weight / weight.sum(), self.counts.index, name="share")

    @table
    def numeric(self) -> pd.DataFrame:
        """Does the variable explain the partition? Ranked by η²."""
        return _ranked(self._flat(self._numeric_keys, one_way(self._moments)), "eta2")

    @table
    def numeric_by_group(self) -> pd.DataFrame:
        """Does the variable mark this group?"""
        return self._flat(self._numeric_keys, group_means(self._moments), by_group=True)

    @table
    def categorical(self) -> pd.DataFrame:
        """Does the variable explain the partition? Ranked by Cramér's V."""
        names = ["chi2", "df", "cramers_v", "small_cells", "p_value", "log10_p", "p_monte_carlo", "p_verdict"]
        columns = {name: np.array([getattr(test, name) for test in self._variable_tests.values()]) for name in names}
        p_verdict = columns.pop("p_verdict")
        return _ranked(self._flat(self._categorical_keys, columns, p_verdict=p_verdict), "cramers_v")

    @table
    def categorical_by_group(self) -> pd.DataFrame:
        """Does the variable mark this group?"""
        return self._flat(self._categorical_keys, self._levels.variables_by_group(), by_group=True)

    @table
    def levels(self) -> pd.DataFrame:
        """Does this level mark the partition?"""
        return self._flat(self._level_keys, self._levels.levels())

    @table
    def levels_by_group(self) -> pd.DataFrame:
        """Is this level over- or under-represented in this group? The tails are exact."""
        return self._flat(self._level_keys, self._levels.levels_by_group(self.mid_p), by_group=True)

    @table
    def markers(self) -> pd.DataFrame:
        """Each group's significant means and levels in one table, strongest first.

        Active variables are ranked among them, untested. Of two levels, only the over-represented one is listed.
        """
        gaps = self._gaps
        is_mirror = gaps["variable"].isin(self._binary) & (gaps["v_test"] < 0)
        markers = gaps.loc[self._is_marker(gaps) & ~is_mirror].drop(columns="p_value")
        order = np.lexsort(
            [-markers["v_test"].abs().to_numpy().round(9), self.counts.index.get_indexer(pd.Index(markers["group"]))]
        )
        return markers.take(order).reset_index(drop=True)

    @cached_property
    def _gaps(self) -> pd.DataFrame:
        """Means and shares of levels, group against overall, in one table."""
        means = self.numeric_by_group.rename(columns={"mean": "value", "overall_mean": "overall"}).assign(level=None)
        shares = self.levels_by_group.rename(columns={"share_of_group": "value", "overall_share": "overall"})
        return pd.concat([part[_GAP_COLUMNS].astype({"level": object}) for part in (means, shares)], ignore_index=True)

    @property
    def _binary(self) -> list[str]:
        return [name for name in self.schema.categorical if len(self._labels[name]) == 2]

    def _is_marker(self, gaps: pd.DataFrame) -> Array:
        return np.asarray(np.where(gaps["active"], gaps["p_value"], gaps["p_adjusted"]) < self.alpha)

    @property
    def _numeric_keys(self) -> "dict[str, pd.Index[Any]]":
        return {"variable": pd.Index(self.schema.numeric, dtype=str)}

    @property
    def _categorical_keys(self) -> "dict[str, pd.Index[Any]]":
        return {"variable": pd.Index(self.schema.categorical, dtype=str)}

    @cached_property
    def _level_keys(self) -> "dict[str, pd.Index[Any]]":
        levels = [label for name in self.schema.categorical for label in self._labels[name].values()]
        is_text = all(isinstance(label, str) for label in levels)
        variables = self._categorical_keys["variable"].take(self._levels.variable_of)
        return {"variable": variables, "level": pd.Index(levels, dtype=str if is_text else object)}

    def _flat(
        self,
        keys: "dict[str, pd.Index[Any]]",
        columns: dict[str, Array],
        *,
        by_group: bool = False,
        p_verdict: Array | None = None,
    ) -> pd.DataFrame:
        """One line per key, or per group and key, with the adjusted p-values that every table carries."""
        shape = (len(self.counts) if by_group else 1, len(keys["variable"]))
        active = np.tile(keys["variable"].isin(self._active), shape[0])
        if by_group:
            lines = np.tile(np.arange(shape[1]), shape[0])
            keys = {"group": self.counts.index.repeat(shape[1])} | {name: key.take(lines) for name, key in keys.items()}
        flat = {name: np.broadcast_to(values, shape).flatten() for name, values in columns.items()}
        adjusted = benjamini_hochberg(np.where(active, np.nan, flat["p_value"] if p_verdict is None else p_verdict))
        return pd.DataFrame({**keys, **flat, "p_adjusted": adjusted, "active": active}, copy=False)


def _ranked(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    # Rounded, so that equal strengths keep the columns' order whatever the order of the rows.
    return frame.take(np.argsort(-frame[column].to_numpy().round(12), kind="stable")).reset_index(drop=True)
