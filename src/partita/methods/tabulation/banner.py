"""The figures of some columns of the table: the groups of one group column, or the total."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from partita.inference import pairwise
from partita.inference.independence import IndependenceTest
from partita.inference.intervals import student_margins
from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.original_units import OriginalUnits, scatter_of
from partita.inference.sampling import Estimates, Sampling
from partita.inference.single_means import one_way
from partita.inference.sizes import effective_size
from partita.methods.description.categories import Categories, used_levels
from partita.methods.tabulation.lines import Block, Lines
from partita.methods.tabulation.quartiles import Quartiles
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.summary.summary import Summary
from partita.vocabulary import limits

_FIGURES = ("statistic", "df1", "df2", "p_value", "p_verdict", "p_adjusted")
UNTESTED = {"test": "none", **dict.fromkeys(_FIGURES, np.nan), "at_floor": False}


@dataclass(frozen=True)
class Banner:
    summary: Summary
    blocks: Sequence[Block]
    quartiles: Quartiles
    active: Collection[str]
    alpha: float
    seed: int

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling.of(self.summary)

    @property
    def _moments(self) -> Moments:
        return self.summary.moments.available

    @cached_property
    def estimates(self) -> Estimates:
        return self.sampling.means(self.summary.moments, lambda moments: moments.available)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.blocks, self.summary)

    @cached_property
    def numeric(self) -> dict[str, Array]:
        """Each as groups × variables, on the scale that is analysed."""
        moments, shape = self._moments, self._moments.origin.shape
        n, size = (np.broadcast_to(x, shape) for x in (moments.tally.count, effective_size(moments.tally)))
        mean, margin = np.where(n > 0, moments.means, np.nan), student_margins(self.estimates, self.alpha)
        squares = moments.squares * (self.estimates.sides.second[2] > 0)
        q1, median, q3, median_low, median_high = np.moveaxis(self.quartiles.values, 2, 0)
        return {
            "n": n.astype(np.int64),
            "missing": (self.summary.sizes.count[:, None] - n).astype(np.int64),
            "mean": mean,
            "sd": np.sqrt(ratio(squares * n, moments.tally.weight * (n - 1))),
            "se": self.estimates.se,
            "low": mean - margin,
            "high": mean + margin,
            "median": median,
            "q1": q1,
            "q3": q3,
            "median_low": median_low,
            "median_high": median_high,
            "quartile_error": self.quartiles.errors,
            "is_low": pairwise.is_under(size, pairwise.LOW_BASE),
        }

    @property
    def in_original_units(self) -> dict[str, Array]:
        units = OriginalUnits(self.summary.schema.transform, self.summary.schema.numeric)
        return units.figures(self.numeric, scatter_of(self.summary.moments.pairwise) if units.applies else None)

    @cached_property
    def levels(self) -> dict[str, Array]:
        """Each as groups × lines."""
        lines = self.lines
        bases = effective_size(lines.tables.bases)[:, lines.positions]
        sizes = np.where(lines.is_missing, effective_size(self.summary.sizes)[:, None], bases)
        return lines.figures(self.alpha) | {"is_low": pairwise.is_under(sizes, pairwise.LOW_BASE)}

    @cached_property
    def categories(self) -> Categories:
        labels = {name: own for name, own in used_levels(self.summary, with_missing=False).items() if len(own) > 1}
        return Categories(self.summary, self.sampling, labels, self.alpha, seed=self.seed)

    @cached_property
    def tests(self) -> dict[str, dict[str, Any]]:
        """By variable, for those that vary. As in a description, numbers and categories are adjusted apart."""
        tests: dict[str, dict[str, Any]] = {}
        for family in (self._tests_of_means(), self._tests_of_shares()):
            for name, test in family.items():
                test |= UNTESTED if name in self.active or np.isnan(test["p_verdict"]) else {}
            adjusted = benjamini_hochberg(np.array([test["p_verdict"] for test in family.values()], dtype=float))
            tests |= {name: family[name] | {"p_adjusted": p} for name, p in zip(family, adjusted, strict=True)}
        return tests

    def _tests_of_means(self) -> dict[str, dict[str, Any]]:
        names, varied = self.summary.schema.numeric, np.flatnonzero(~self._moments.is_constant())
        if not len(varied):
            return {}
        estimates = self.sampling.means(self.summary.moments, lambda moments: moments.available.of_variables(varied))
        found = one_way(self._moments.of_variables(varied), estimates)
        found |= {"statistic": found["f"], "effect_size": found["eta2"]}
        if len(self.summary.groups) == 2:
            found["smd"] = pairwise.standardized_means(self.numeric["mean"], self.numeric["sd"])[varied]
        columns = {name: np.broadcast_to(values, varied.shape) for name, values in found.items()}
        kind = {"test": "wald" if self.sampling.is_survey else "anova", "at_floor": False}
        return {names[j]: kind | {name: values[i] for name, values in columns.items()} for i, j in enumerate(varied)}

    def _tests_of_shares(self) -> dict[str, dict[str, Any]]:
        tests = {name: _as_line(test) for name, test in self.categories.tests.items()}
        if len(self.summary.groups) == 2:
            tables = self.categories.tables
            for j, test in enumerate(tests.values()):
                test["smd"] = pairwise.standardized_shares(tables.cells.weight[:, tables.variable_of == j])
        return tests

    @property
    def can_compare(self) -> bool:
        n_groups, n_lines = len(self.summary.groups), len(self.summary.schema.numeric) + len(self.lines.shown)
        layout, widest = self.sampling.layout, max((block.n_answers for block in self.blocks), default=0)
        if layout and len(layout.cells.groups) * widest > limits.MOST_LEVELS_BY_UNIT:
            return False
        return n_groups * (n_groups - 1) // 2 * n_lines <= limits.MOST_LETTER_TESTS

    def _verdicts(self, names: Sequence[str]) -> Array:
        return np.array([self.tests.get(name, UNTESTED)["p_verdict"] for name in names])[:, None]

    def means_above(self, by_median: Array) -> Array:
        """Groups × variables × groups. Where medians are shown, they and the means must both be clearly above."""
        means, medians = self.numeric["mean"], self.numeric["median"]
        verdicts, p = self._verdicts(self.summary.schema.numeric), pairwise.mean_pairs([self.estimates])
        p = _with_verdicts(p, verdicts, len(means) == 2)
        above = pairwise.clearly_above(p, means, self.alpha) & (verdicts < self.alpha)
        if by_median.any():
            low, high = self.numeric["median_low"], self.numeric["median_high"]
            of_medians = pairwise.median_pairs(medians, low, high, self.quartiles.errors, self.alpha)
            above &= pairwise.clearly_above(np.maximum(p, of_medians), medians, self.alpha) | ~by_median[:, None]
        return above

    def shares_above(self) -> Array:
        """Groups × lines × groups."""
        lines = self.lines
        verdicts = self._verdicts([line.variable for line in lines.shown])
        p = pairwise.mean_pairs(lines.tables.indicators())[lines.positions]
        is_binary = np.array([len(self.categories.labels.get(line.variable, ())) == 2 for line in lines.shown])
        p = _with_verdicts(p, verdicts, is_binary[:, None] & (len(self.summary.groups) == 2))
        above = pairwise.clearly_above(p, self.levels["share"], self.alpha)
        return np.asarray(above & (verdicts < self.alpha) & ~lines.is_missing[:, None])


def _with_verdicts(p: Array, verdicts: Array, is_only_pair: Any) -> Array:
    """Where a variable's own test compares just one pair of cells, their letter follows it."""
    return np.where(is_only_pair & ~np.isnan(p), verdicts, p)


def _as_line(test: IndependenceTest) -> dict[str, Any]:
    figures = {"p_value": test.p_value, "p_verdict": test.p_verdict, "at_floor": test.at_floor}
    if np.isnan(test.df1):
        law = {"test": "chi2", "statistic": test.chi2, "df1": test.df, "df2": np.nan}
    else:
        law = {"test": "rao_scott", "statistic": test.f, "df1": test.df1, "df2": test.df2}
    return law | figures | {"effect_size": test.cramers_v}
