"""How the rows of a summary were sampled, and so how uncertain each group's means and shares are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from partita.inference.design import Errors, Layout, Spread, Totals, dense
from partita.inference.sides import CANCELLED, Sides
from partita.inference.sizes import effective_size
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.rows.labels import group_name
from partita.summary.moments import Moments
from partita.summary.parts.design import Design
from partita.summary.parts.moments import GroupMoments
from partita.summary.powers import shifted
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Schema

# A census has a design effect of 0, which no size can be divided by.
LEAST_DESIGN_EFFECT = 1e-3
_FEW_VARIABLES = 100

Choice = Callable[[GroupMoments], Moments]
"""Picks the rows and the variables in question, from the moments of the groups or of the design's cells."""


@dataclass(frozen=True)
class Sampling:
    n_rows: float = np.inf
    """With those that have no group."""
    is_survey: bool = False
    """With uneven weights, strata or units, `se` and `p_value` are those of R's survey package."""
    layout: Layout | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, summary: Summary) -> Self:
        schema, sizes, design = summary.schema, summary.sizes, summary.part(Design)
        lacks_sums = np.isnan(sizes.layers).any() or (schema.numeric and summary.moments.complete.higher is None)
        notes = [Note("lacks_sums")] if lacks_sums else []
        layout = Layout(design.cells, len(summary.groups), not schema.unit) if design and design.cells else None
        if layout:
            notes += _design_notes(summary, layout)
        elif schema.has_design:
            notes.append(too_large_a_design(schema))
        is_survey = bool(layout or (is_uneven(sizes.sum(0)) and not lacks_sums))
        return cls(summary.n + summary.ungrouped, is_survey, layout, tuple(notes))

    def means(self, moments: GroupMoments, choose: Choice) -> "Estimates":
        own = choose(moments)
        sides, layout = Sides.of(own), self.layout
        if not layout or not own.origin.size:
            return Estimates(sides, self)
        cells, rows = choose(layout.cells.moments), None
        gaps = mean_gaps(cells, own, layout.cells.groups)
        # Where all of a group's units have one mean, as counts often do, rounding must not give it a variance.
        rounding = CANCELLED**2 * own.squares + own.tally.weight * (np.finfo(float).eps * own.origin) ** 2
        varies = (sides.second[2] > 0) & (layout.by_group @ (cells.tally.weight * gaps**2) > rounding)
        gaps *= varies[layout.cells.groups]
        if layout.by_rows:
            rows = replace(sides, second=[layout.row_sums @ sums for sums in shifted(cells.powers[0], gaps)])
        weight = cells.tally.weight
        return Estimates(sides, self, Totals(layout, cells.tally.count, weight, weight * gaps, sides.deviation, rows))

    def shares(self, table: Tally, variable: int, levels: list[int]) -> "Estimates":
        """Of some levels of the summary's categorical variable at this position, whose table is groups × levels."""
        sides, layout = Sides.of_shares(table, table.sum(1)), self.layout
        if not layout:
            return Estimates(sides, self)
        cells, rows = layout.cells.crosstabs.tables[variable], None

        def matrix(values: Array) -> Any:
            entries = sparse.coo_array((values, (cells.rows, cells.columns)), shape=cells.shape)
            return (entries.toarray() if np.prod(cells.shape) <= 8 * entries.nnz else entries.tocsr())[:, levels]

        if layout.by_rows:
            scaled = _with_squares(table, layout, matrix(cells.tally.power(2)))
            rows = Sides.of_shares(scaled, scaled.sum(1))
        counts, sums = matrix(cells.tally.count), matrix(cells.tally.weight)
        return Estimates(
            sides, self, Totals(layout, counts.sum(axis=1)[:, None], sums.sum(axis=1)[:, None], sums, 0, rows)
        )

    def gaps(self, summary: Summary, variables: Array) -> "Estimates":
        """Of the share of rows that lack each of these numeric variables."""

        def lacking(moments: GroupMoments, sizes: Tally) -> tuple[Tally, Tally]:
            present, everyone = moments.available.of_variables(variables), sizes.layers[..., None]
            layers = np.broadcast_to(present.tally.layers, (len(everyone), *present.origin.shape))
            with np.errstate(invalid="ignore"):
                return Tally(np.maximum(everyone - layers, 0) * (everyone[0] > layers[0] * (1 + 1e-12))), Tally(
                    everyone
                )

        marked, everyone = lacking(summary.moments, summary.sizes)
        sides, layout = Sides.of_shares(marked, everyone), self.layout
        if not layout:
            return Estimates(sides, self)
        (cells, whole), rows = lacking(layout.cells.moments, layout.cells.sizes), None
        if layout.by_rows:
            rows = Sides.of_shares(
                _with_squares(marked, layout, cells.power(2)), _with_squares(everyone, layout, whole.power(2))
            )
        sums = cells.weight - whole.weight * (marked.weight / everyone.weight)[layout.cells.groups]
        return Estimates(sides, self, Totals(layout, whole.count, whole.weight, sums, sides.deviation, rows))

    def tail_effects(self, moments: GroupMoments, choose: Choice) -> Array:
        """Cautious design effects for the share of rows in a tail, whose totals by unit are not known.

        Each is the largest of 1, that of the mean, and that of the variance if the rows are normal.
        """
        estimates = self.means(moments, choose)
        sides, totals = estimates.sides, estimates.totals
        if not totals or totals.layout.by_rows:
            return np.ones(sides.deviation.shape)
        layout, own, cells = totals.layout, choose(moments), choose(totals.layout.cells.moments)
        variance = ratio(own.squares, own.tally.weight, 0.0)
        squares = cells.squares + totals.weights * (
            mean_gaps(cells, own, layout.cells.groups) ** 2 - variance[layout.cells.groups]
        )
        relative = replace(totals, sums=ratio(squares, variance[layout.cells.groups], 0.0))
        of_spread = np.where(variance > 0, relative.errors(sides).own.cautious * sides.size / 2, 1)
        each = np.maximum(estimates.design_effects, of_spread)
        largest = np.maximum(each, ratio((sides.size * each).sum(axis=0), sides.size.sum(axis=0), 1.0))
        return np.asarray(np.maximum(np.minimum(largest, sides.size * layout.concentration(totals.weights)[0][0]), 1))


def _with_squares(table: Tally, layout: Layout, of_cells: Any) -> Tally:
    """With Σw² made again from the strata's, each with its factor."""
    return Tally(np.array([table.count, table.weight, dense(layout.row_sums @ of_cells), table.power(3)]))


def is_uneven(rows: Tally) -> bool:
    return bool((effective_size(rows) < rows.count * (1 - 1e-10)).any())


def mean_gaps(cells: Moments, groups: Moments, places: Array) -> Array:
    """Each cell's mean, less its group's."""
    gaps = (cells.origin - groups.origin[places]) + (cells.offset - groups.offset[places])
    return np.asarray(gaps * (cells.tally.count > 0))


def too_large_a_design(schema: Schema) -> Note:
    most = {"units": limits.MOST_UNITS, "groups": limits.MOST_GROUPS_IN_A_DESIGN}
    return Note("design_too_large", name=schema.unit or schema.strata or schema.fpc, **most)


def _design_notes(summary: Summary, layout: Layout) -> list[Note]:
    schema, names = summary.schema, np.array(layout.cells.sampled.names, dtype=object)
    shares = layout.sampled_shares(schema.fpc or "")
    if not schema.weights and np.ptp(shares[layout.n_units > 0]) > 0.01 * shares.max():
        raise DataError("fpc_needs_weights", name=schema.fpc)
    n_units, df = layout.freedom(layout.cells.sizes.count[:, None])
    parts = note_on("units_of", schema.columns("unit"), count=n_units.item())
    parts += note_on("strata_of", schema.columns("strata"), count=np.count_nonzero(layout.n_units))
    parts += note_on("population_of", schema.columns("fpc"))
    in_one = np.bincount(layout.cells.groups, minlength=layout.n_groups) == 1
    return [
        Note("design", parts=parts, df=df.item()),
        *note_on("lone_units", names[(layout.n_units == 1) & (shares < 1)] if schema.strata else ()),
        *note_on("groups_in_one_unit", (group_name(summary.groups[k]) for k in np.flatnonzero(in_one) if schema.unit)),
    ]


@dataclass(frozen=True)
class Estimates:
    """Each group's mean of some variables, or share of some levels, as groups × variables."""

    sides: Sides
    sampling: Sampling
    totals: Totals | None = None
    assumed_effects: Any = 1
    """Design effects, for variables whose totals by unit are not known."""

    @property
    def samples_units(self) -> bool:
        """Whether the errors come from the totals of units, and these are no census."""
        return bool(self.totals and not self.totals.layout.by_rows and not self.totals.layout.is_census)

    @cached_property
    def errors(self) -> Errors:
        if self.totals:
            return self.totals.errors(self.sides)
        spreads, df = [self._spread(self.sides), self._spread(self.sides.rest)], self.sides.count.sum(axis=0) - 1
        layout = self.sampling.layout
        if layout:
            sizes = layout.cells.sizes
            n_units, df = layout.freedom(sizes.count[:, None])
            for j, shares in enumerate(() if layout.by_rows else layout.concentration(sizes.weight[:, None])):
                spreads[j] = spreads[j]._replace(
                    df=np.minimum(spreads[j].df, Spread.of_units(df, shares, n_units, df).df)
                )
        return Errors(spreads[0], spreads[1], 0, df)

    @cached_property
    def own(self) -> Spread:
        """`errors.own`, without the work on the rest where it can be spared."""
        return self.errors.own if self.sampling.layout else self._spread(self.sides)

    def _spread(self, side: Sides) -> Spread:
        correction = 1 / (1 - 1 / max(self.sampling.n_rows, 2))
        df = np.maximum((side.size - 1) / self.assumed_effects, 1e-3) * (side.factor > 0)
        return Spread(side.scatter * correction * self.assumed_effects, side.factor / correction, df)

    @property
    def se(self) -> Array:
        if self.sampling.is_survey:
            return np.where(self.sides.count > 0, np.sqrt(self.errors.own.variance), np.nan)
        return np.where(self.sides.count > 1, np.sqrt(self.sides.variance), np.nan)

    @property
    def design_effects(self) -> Array:
        """Each mean's cautious variance, over what it would be with the same weights and independent rows."""
        return ratio(self.errors.own.cautious, self.sides.variance, 1.0)

    @property
    def pooled_design_effects(self) -> Array:
        """The same for each variable, over all groups."""
        size = self.sides.size * (self.errors.own.df > 0)
        effects = ratio((size * self.errors.own.cautious).sum(axis=0), (size * self.sides.variance).sum(axis=0), 1.0)
        return np.asarray(np.maximum(effects, LEAST_DESIGN_EFFECT))

    def centred(self, table: Tally) -> Self:
        """For the shares of this table: with the units' totals measured from them, as `covariances` needs."""
        if not (totals := self.totals):
            return self
        shares = ratio(table.weight, table.sum(1).weight, 0.0)[totals.layout.cells.groups]
        sums = dense(totals.sums) - totals.weights * shares
        return replace(self, totals=replace(totals, sums=sums, origins=self.sides.deviation))

    def covariances(self, variable: int) -> Array:
        """Under a design, between the groups' means of one numeric variable."""
        assert self.totals is not None
        covariances = self.totals.covariances(self.sides, [variable])[:, 0, :, 0]
        np.fill_diagonal(covariances, self.errors.own.variance[:, variable])
        return covariances

    @cached_property
    def all_covariances(self) -> Array:
        n_groups, width = self.sides.deviation.shape
        if width <= max(n_groups, _FEW_VARIABLES) or not self.totals:
            return np.array([self.covariances(j) for j in range(width)])
        lines, weight = self.totals.layout.lines, np.broadcast_to(self.sides.weight, (n_groups, width)).T
        products = lines.products_of_each(lines.from_cells @ self.totals.sums)
        covariances = ratio(products, weight[:, :, None] * weight[:, None], 0.0)
        covariances[:, np.arange(n_groups), np.arange(n_groups)] = self.errors.own.variance.T
        return covariances
