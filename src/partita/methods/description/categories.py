"""The tests of a description's categorical variables, with the answers kept apart from whether any was given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.independence import IndependenceTest
from partita.inference.sampling import Sampling
from partita.inference.shares import LevelTables
from partita.numerics import Array
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import MISSING_LEVEL, Label


def used_levels(summary: Summary, *, with_missing: bool) -> dict[str, dict[int, Label]]:
    """For each categorical variable, the levels that some row has, by their position in its table."""
    schema, found = summary.schema, {}
    for name, labels, table in zip(schema.categorical, summary.levels, summary.crosstabs, strict=True):
        dropped = [] if with_missing else schema.missing_levels(name)
        found[name] = {j: labels[j] for j in np.flatnonzero(table.level_counts).tolist() if labels[j] not in dropped}
    return found


def refusal_notes(summary: Summary) -> list[Note]:
    refusals = (
        Note("word_in_column", name=name, word=label)
        for name, labels in zip(summary.schema.categorical, summary.levels, strict=True)
        for label in summary.schema.missing_levels(name)
        if label != MISSING_LEVEL and label in labels
    )
    return note_on("refusals_left_out", refusals)


@dataclass(frozen=True)
class Categories:
    summary: Summary
    sampling: Sampling
    labels: dict[str, dict[int, Label]]
    """For each variable, the levels that count, by their position in its table."""
    alpha: float = 0.05
    mid_p: bool = False
    seed: int = 0

    @cached_property
    def tables(self) -> LevelTables:
        summary, position = self.summary, {name: j for j, name in enumerate(self.summary.schema.categorical)}
        places = [(position[name], list(levels)) for name, levels in self.labels.items()]
        kept = [summary.crosstabs[j].dense().layers[..., levels] for j, levels in places]
        layers = np.concatenate([summary.sizes.layers[..., None][..., :0], *kept], axis=2)
        return LevelTables(Tally(layers), [len(levels) for _, levels in places], self.sampling, places)

    @cached_property
    def tests(self) -> dict[str, IndependenceTest]:
        return dict(zip(self.labels, self.tables.variable_tests(self.alpha, self.seed), strict=True))

    @cached_property
    def _answers(self) -> "Categories":
        """The variables that have missing answers, without those."""
        labels = {}
        for name, levels in self.labels.items():
            gaps = self.summary.schema.missing_levels(name)
            if 0 < len(given := {j: label for j, label in levels.items() if label not in gaps}) < len(levels):
                labels[name] = given
        return Categories(self.summary, self.sampling, labels, self.alpha, self.mid_p, self.seed)

    def among_answers(self, lines: pd.DataFrame, groups: Array) -> pd.DataFrame:
        """Lines of a description's gaps, at these groups, with each answer's figures among the rows that answered."""
        labels = self._answers.labels
        column_of = {key: j for j, key in enumerate((name, x) for name, own in labels.items() for x in own.values())}
        places = np.flatnonzero(lines["variable"].isin(list(labels)))
        if not places.size:
            return lines
        keys = zip(lines["variable"].iloc[places], lines["level"].iloc[places], strict=True)
        columns, figures = np.array([column_of.get(key, -1) for key in keys]), self._answers.cells
        places, columns, changed = places[columns >= 0], columns[columns >= 0], {}
        for name, source in (("value", "share_of_group"), ("overall", "overall_share"), ("effect_size", "effect_size")):
            changed[name] = lines[name].to_numpy(dtype=float, copy=True)
            changed[name][places] = np.broadcast_to(figures[source], figures["count"].shape)[groups[places], columns]
        return lines.assign(**changed)

    def variables(self) -> dict[str, Array]:
        def column(name: str, tests: dict[str, IndependenceTest]) -> Array:
            return np.array([getattr(test, name) for test in tests.values()])

        names = ["chi2", "df", "cramers_v", "small_cells", *(["f", "df1", "df2"] if self.sampling.is_survey else [])]
        columns = {
            name: column(name, self.tests)
            for name in (*names, "p_value", "log10_p", "p_monte_carlo", "p_verdict", "at_floor")
        }
        answers = self.tests | self._answers.tests
        return columns | {
            "corrected_v": np.nan_to_num(column("corrected_v", answers)),
            "p_answers": np.nan_to_num(column("p_verdict", answers), nan=1),
        }

    @cached_property
    def cells(self) -> dict[str, Any]:
        """An answer's share must also differ, and the same way, among the rows that answered."""
        columns, answers = self.tables.levels_by_group(self.mid_p, self.alpha), self._answers
        if answers.labels:
            is_answer = [j in answers.labels.get(name, ()) for name, own in self.labels.items() for j in own]
            given, verdicts = answers.cells, columns["p_verdict"].copy()
            agrees = given["effect_size"] * columns["effect_size"][:, is_answer] > 0
            verdicts[:, is_answer] = np.where(agrees, np.maximum(verdicts[:, is_answer], given["p_verdict"]), 1)
            columns["p_verdict"] = verdicts
        return columns

    def by_group(self) -> dict[str, Array]:
        return self.tables.variables_by_group() | {
            "p_verdict": self.tables.verdicts_by_variable(self.cells["p_verdict"])
        }

    def levels(self) -> dict[str, Array]:
        return self.tables.levels() | {"p_verdict": self.tables.verdicts_by_level(self.cells["p_verdict"])}
