"""Tests on categorical variables. All their tables lie side by side, as groups × levels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from partita.inference.independence import IndependenceTest
from partita.inference.intervals import wilson
from partita.inference.laws import chi2_test, p_columns
from partita.inference.markers import marker_log_p, survey_t_tests
from partita.inference.multiplicity import simes
from partita.inference.rao_scott import RaoScott
from partita.inference.sampling import LEAST_DESIGN_EFFECT, Estimates, Sampling
from partita.inference.sides import Sides
from partita.inference.sizes import effective_size
from partita.numerics import Array
from partita.numerics.blocks import in_blocks
from partita.numerics.decomposition import log_of, ratio
from partita.numerics.hypergeometric import one_sided_test
from partita.summary.tally import Tally


@dataclass(frozen=True)
class LevelTables:
    cells: Tally
    widths: Sequence[int]
    """How many levels each variable has."""
    sampling: Sampling = field(default_factory=Sampling)
    places: Sequence[tuple[int, list[int]]] = ()
    """Under a design: the position of each variable in the summary, and of each of its levels."""
    design_effects: Array | None = None
    """In place of these, for tables that the summary does not hold by unit: groups × variables."""
    sizes: Tally | None = None
    """Groups × variables: the rows counted, where `cells` holds only some of the levels."""

    @cached_property
    def variable_of(self) -> Array:
        return np.repeat(np.arange(len(self.widths)), self.widths)

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum([0, *self.widths])[:-1].astype(np.intp)

    def _per_variable(self, values: Array) -> Array:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _per_level(self, values: Array) -> Array:
        """A value per variable, repeated for each of its levels. One variable's broadcasts as it is."""
        return values if len(self.widths) == 1 else values.take(self.variable_of, axis=-1)

    @cached_property
    def _sizes(self) -> Tally:
        """Groups × variables: the rows on which each variable is counted."""
        return self.sizes or Tally(self._per_variable(self.cells.layers))

    @cached_property
    def _tables(self) -> list[Tally]:
        return list(map(Tally, np.split(self.cells.layers, self._starts[1:], axis=2)))[: len(self.widths)]

    @cached_property
    def _estimates(self) -> list[Estimates]:
        """One for each variable; or for all of them, where no totals by unit are needed."""
        if self.sampling.layout and self.design_effects is None:
            return [self.sampling.shares(table, *place) for table, place in zip(self._tables, self.places, strict=True)]
        everyone, effects = Tally(self._per_level(self._sizes.layers)), self.design_effects
        sides = Sides.of_shares(self.cells, everyone)
        return [Estimates(sides, self.sampling, None, 1 if effects is None else self._per_level(effects))]

    @cached_property
    def corrections(self) -> list[RaoScott | None]:
        if not self.sampling.is_survey or self.design_effects is not None:
            return [None] * len(self.widths)
        each = self._estimates if self.sampling.layout else [self.sampling.shares(x, 0, []) for x in self._tables]
        return [RaoScott.of(table, estimates) for table, estimates in zip(self._tables, each, strict=True)]

    @cached_property
    def _effects(self) -> Array:
        if self.design_effects is not None:
            return self.design_effects
        if not self.sampling.layout:
            return np.ones(len(self.widths))
        found = (one.design_effect if one else 1 for one in self.corrections)
        return np.maximum(list(found), LEAST_DESIGN_EFFECT)

    @cached_property
    def _effective(self) -> Array:
        return np.asarray(effective_size(self._sizes) / self._effects)

    @property
    def _is_plain(self) -> bool:
        return not (self.cells.is_weighted or self.sampling.layout)

    @cached_property
    def _tested(self) -> Array:
        """The tables with each group scaled to its effective size."""
        if self._is_plain:
            return self.cells.count
        return np.asarray(self.cells.weight * self._per_level(ratio(self._effective, self._sizes.weight, 0.0)))

    def _chi2_terms(self, observed: Array) -> Array:
        sizes = self._per_variable(observed)
        expected = self._per_level(ratio(sizes, sizes.sum(axis=0), 0.0)) * observed.sum(axis=0)
        return ratio((observed - expected) ** 2, expected, 0.0)

    @cached_property
    def _terms(self) -> Array:
        return self._chi2_terms(self._tested)

    def variable_tests(self, alpha: float, seed: int) -> list[IndependenceTest]:
        chi2 = self._per_variable(self._terms.sum(axis=0))
        described = self._terms if self._is_plain else self._chi2_terms(self.cells.weight)
        inertia = self._per_variable(described.sum(axis=0)) / self._sizes.weight.sum(axis=0)
        level_totals = np.split(self._tested.sum(axis=0), self._starts[1:])
        return [
            IndependenceTest.of_table(chi2[j], inertia[j], (sizes, level_totals[j]), alpha, seed).corrected(correction)
            for j, (sizes, correction) in enumerate(zip(self._effective.T, self.corrections, strict=True))
        ]

    def variables_by_group(self) -> dict[str, Array]:
        chi2 = np.where(self._sizes.count > 0, self._per_variable(self._terms), np.nan)
        return chi2_test(chi2, np.array(self.widths, dtype=int) - 1)

    def verdicts_by_variable(self, p: Array) -> Array:
        """From the verdicts of the cells: that a group departs on none of a variable's levels."""
        tables = np.split(log_of(p), self._starts[1:], axis=1)[: len(self.widths)]
        return np.asarray(np.exp([simes(table) for table in tables]).T.reshape(len(p), -1))

    @staticmethod
    def verdicts_by_level(p: Array) -> Array:
        return in_blocks(lambda block: {"p": np.exp(simes(log_of(p[:, block]).T))}, *p.shape)["p"]

    def levels(self) -> dict[str, Array]:
        return chi2_test(self._terms.sum(axis=0), (self._sizes.count > 0).sum(axis=0)[self.variable_of] - 1)

    @cached_property
    def bases(self) -> Tally:
        """For each cell, the rows that its share is of."""
        return Tally(np.broadcast_to(self._per_level(self._sizes.layers), self.cells.layers.shape))

    @cached_property
    def shares(self) -> Array:
        return ratio(self.cells.weight, self.bases.weight)

    @cached_property
    def _survey(self) -> dict[str, Array]:
        return self._joined(_survey_columns) if self.sampling.is_survey and self.widths else {}

    def errors(self, alpha: float) -> dict[str, Array]:
        """Each share's standard error and interval."""
        size, simple, survey = self._per_level(self._effective), self.shares * (1 - self.shares), self._survey
        if not survey:
            low, high = wilson(self.shares, size, np.array(np.inf), alpha)
            return {"se": np.sqrt(ratio(simple, size)), "low": low, "high": high}
        size = np.where(survey["variance"] > 0, ratio(simple, survey["variance"]), size)
        low, high = wilson(self.shares, size, survey["df"], alpha)
        effects = ratio(survey["se"] ** 2 * (self.bases.count - 1), simple)
        return {"se": survey["se"], "low": low, "high": high, "design_effect": effects}

    def indicators(self) -> Iterator[Estimates]:
        """The shares as means of variables that are 1 or 0, in blocks that lie side by side."""
        return map(Estimates.centred, self._estimates, self._tables)

    def levels_by_group(self, mid_p: bool, alpha: float = 0.05) -> dict[str, Array]:
        if self.sampling.layout:
            figures = self._figures(mid_p, alpha)
        else:
            figures = in_blocks(lambda block: self._of_levels(block)._figures(mid_p, alpha), *self.cells.count.shape)
        return figures | {"p_verdict": figures.get("p_verdict", figures["p_value"])}

    def _of_levels(self, block: slice) -> "LevelTables":
        """Without a design, a level's figures need nothing of the other levels but their total."""
        if block == slice(None):
            return self
        variables, widths = np.unique(self.variable_of[block], return_counts=True)
        cells, sizes = Tally(self.cells.layers[..., block]), Tally(self._sizes.layers[..., variables])
        return LevelTables(cells, widths.tolist(), self.sampling, sizes=sizes)

    def _figures(self, mid_p: bool, alpha: float) -> dict[str, Array]:
        weight, group_weight = self.cells.weight, self._per_level(self._sizes.weight)
        share_of_group, overall_share = self.shares, weight.sum(axis=0) / group_weight.sum(axis=0)
        log_tail, v = one_sided_test(*self._two_by_two(), mid_p=mid_p)
        tests = {"p_one_sided": np.exp(log_tail), **p_columns(np.minimum(log_tail + np.log(2), 0))}
        if self._survey:
            tests = self._joined(survey_t_tests)
            tests = {"p_one_sided": tests["p_value"] / 2, **tests}
            tests |= self._joined(lambda estimates: {"p_verdict": np.exp(marker_log_p(estimates))})
        return {
            "count": self.cells.count.astype(np.int64),
            "share_of_group": share_of_group,
            "share_of_level": ratio(weight, weight.sum(axis=0)),
            "overall_share": overall_share,
            "lift": ratio(share_of_group, overall_share),
            "v_test": v,
            "effect_size": ratio(share_of_group - overall_share, np.sqrt(overall_share * (1 - overall_share))),
            **self.errors(alpha),
            **tests,
        }

    def _joined(self, columns_of: Callable[[Estimates], dict[str, Array]]) -> dict[str, Array]:
        each = [(columns_of(estimates), estimates.sides.deviation.shape) for estimates in self._estimates]
        return {name: np.hstack([np.broadcast_to(x[name], shape) for x, shape in each]) for name in each[0][0]}

    def _two_by_two(self) -> tuple[Array, Array, Array, Array]:
        """Each cell's count, its group's size, its level's size and the total."""
        if self._is_plain:
            sizes = self._per_level(self._sizes.count)
            return self.cells.count, sizes, self.cells.count.sum(axis=0), sizes.sum(axis=0)
        # The group and the rest are each rounded to a table of their effective size.
        sides = []
        for cells, side in [(self.cells, self._sizes), (self.cells.others(), self._sizes.others())]:
            size = np.rint(self._per_level(effective_size(side) / self._effects))
            sides.append((np.rint(size * ratio(cells.weight, self._per_level(side.weight), 0.0) + 1e-9), size))
        (count, size), (rest_count, rest_size) = sides
        return count, size, count + rest_count, size + rest_size


def _survey_columns(estimates: Estimates) -> dict[str, Array]:
    own = estimates.errors.own
    return {"se": estimates.se, "variance": own.cautious, "df": own.df}
