"""Group description: which variables explain the partition, and what marks each group?"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from partita.inference.independence import small_cell_notes
from partita.inference.multiplicity import any_table
from partita.inference.original_units import OriginalUnits, scatter_of
from partita.inference.sampling import Estimates, Sampling
from partita.inference.single_means import all_mean_figures, one_way, tested_means
from partita.inference.sizes import weight_notes
from partita.methods.description import abundance
from partita.methods.description.by_group import ByGroup
from partita.methods.description.categories import Categories, refusal_notes, used_levels
from partita.methods.description.claims import Claims, categorical_claims, numeric_claims, strongest_first
from partita.methods.description.cuts import Cuts
from partita.methods.description.gaps import GapPart, Gaps
from partita.methods.description.ranges import RangeTests
from partita.methods.description.rebinning import with_bins
from partita.methods.description.repeats import repeats
from partita.methods.description.skips import skipped_questions, with_skips
from partita.methods.description.slabs import in_slabs
from partita.methods.description.tables import Tables, level_keys, ranked, variable_keys
from partita.methods.description.uncut_zeros import uncut_amounts, with_clear_zeros
from partita.methods.distributions import Distributions
from partita.methods.requirements import lone_group_notes, require_groups
from partita.methods.result import SummaryModel, cached_table, option
from partita.methods.robustness.robustness import Fits, Repeatable
from partita.methods.tabulation.quartiles import Quartiles
from partita.methods.tabulation.tabulation import Tabulation, check_table
from partita.numerics import Array
from partita.numerics.derived import Figure, whole
from partita.rows.reader import Reader
from partita.store.archive import Record
from partita.summary.closure import closure_notes
from partita.summary.moments import Moments
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary, as_one_group
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import MISSING_LEVEL, Label, Reason, Schema

_COMPARED_FOR_REPEATS = 40
_MANY_AMOUNTS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Description(SummaryModel, Repeatable):
    """What marks each group? Seven flat tables, keyed by the columns `group`, `variable` and `level`."""

    alpha: float = option(0.05)
    active: tuple[str, ...] = option(())
    mid_p: bool = option(False)
    missing: str = option("level")
    seed: int = option(0)
    _saved_cuts: Cuts | None = field(default=None, kw_only=True)
    _saved_quartiles: Quartiles | None = field(default=None, kw_only=True)

    key = "describe"
    needs = (GroupMoments.of, Crosstabs.of, Quantiles.of, Zeros.from_bins)
    exported = (
        *("n", "counts", "markers", "numeric", "numeric_by_group"),
        *("categorical", "categorical_by_group", "levels", "levels_by_group", "ranges_by_group"),
    )

    def __post_init__(self) -> None:
        require_groups(self._summary.groups, self._summary.schema)
        if not self.schema.variables:
            raise DataError("no_variable_to_describe", why=self.schema.why_set_aside)
        limits.SHARES.check(len(self._summary.groups) * sum(map(len, self._labels.values())))
        _ = self._active, self._sampling  # A wrong name or design is refused now, not on first use.

    @property
    def _work(self) -> int:
        """It takes one variable at a time."""
        return 0

    @cached_property
    def _active(self) -> list[str]:
        schema = self._summary.schema
        return schema.expanded(Names(schema.known).find_all(self.active))

    @cached_property
    def _skipped(self) -> dict[str, str]:
        return skipped_questions(self._summary) if self.missing == "level" else {}

    @cached_property
    def _labels(self) -> dict[str, dict[int, Label]]:
        """For each categorical variable, the levels that count, by their position in its table."""
        labels = used_levels(self._summary, with_missing=self.missing == "level")
        for name in filter(self._summary.schema.is_skipped_as_one, labels):
            labels[name] = {j: label for j, label in labels[name].items() if label != MISSING_LEVEL}
        return labels

    @cached_property
    def schema(self) -> Schema:
        schema, moments = self._summary.schema, self._summary.moments.available
        is_empty = np.broadcast_to(moments.tally.count.sum(axis=0) == 0, len(schema.numeric))
        constant = np.flatnonzero(moments.is_constant())
        useless = {schema.numeric[j]: Reason.EMPTY if is_empty[j] else Reason.CONSTANT for j in constant}
        useless |= {name: Reason.ONE_LEVEL for name, labels in self._labels.items() if len(labels) < 2}
        return schema.without(useless)

    @cached_property
    def _positions(self) -> Array:
        used = set(self.schema.numeric)
        return np.flatnonzero([name in used for name in self._summary.schema.numeric])

    def _described(self, moments: GroupMoments) -> Moments:
        return moments.available.of_variables(self._positions)

    @cached_property
    def _sampling(self) -> Sampling:
        return Sampling.of(self._summary)

    @cached_property
    def _estimates(self) -> Estimates:
        return self._sampling.means(self._summary.moments, self._described)

    def _tested(self, test: Callable[[Moments, Estimates], dict[str, Array]]) -> dict[str, Array]:
        moments = self._summary.moments
        found = in_slabs(test, moments.available, self._positions, self._sampling)
        return found or test(self._described(moments), self._estimates)

    @cached_property
    def _abundance(self) -> dict[str, Array]:
        return abundance.abundance(self._summary, self._positions)

    @property
    def has_amounts(self) -> bool:
        """Whether some numeric variable is never negative, and so has fold changes."""
        return bool(self._abundance)

    @property
    def is_mostly_zero(self) -> bool:
        """Whether the numeric variables are many amounts, with more zeros than other values."""
        shares = self._abundance.get("nonzero_share", np.zeros((0, 0)))
        return shares.shape[1] >= _MANY_AMOUNTS and bool(np.mean(shares < 0.5) > 0.5)

    @cached_property
    def _group_means(self) -> dict[str, Figure]:
        """On the scale that is analysed."""
        tested = self._tested(partial(tested_means, alpha=self.alpha))
        return all_mean_figures(tested, self._summary.moments.available, self._positions)

    @cached_property
    def mean_cells(self) -> ByGroup:
        """`numeric_by_group`, for those who need only some of its lines."""
        figures, units = self._group_means, OriginalUnits(self.schema.transform, self.schema.numeric)
        if units.applies:
            scatter = scatter_of(self._summary.moments.pairwise.of_variables(self._positions))
            figures = {**units.figures({name: whole(figure) for name, figure in figures.items()}, scatter)}
        cells = self._tables.by_group(variable_keys(self.schema.numeric), figures)
        dates = [name for name in self.schema.dates if name in self.schema.numeric]
        return replace(cells, figures={**cells.figures, **self._abundance}, dates=dates)

    @cached_property
    def level_cells(self) -> ByGroup:
        """Likewise `levels_by_group`."""
        return self._tables.by_group(level_keys(self._categories), self._categories.cells)

    @cached_property
    def range_cells(self) -> ByGroup:
        """Likewise `ranges_by_group`."""
        return self._tables.by_group(self._ranges.keys, self._ranges.columns)

    @cached_property
    def _categories(self) -> Categories:
        labels = {name: self._labels[name] for name in self.schema.categorical}
        summary, sampling = self._summary, self._sampling
        if self._skipped:
            summary = with_skips(summary, self._skipped)
            used, sampling = used_levels(summary, with_missing=True), Sampling.of(summary)
            labels |= {name: used[name] for name in self._skipped if len(used[name]) > 1}
        return Categories(summary, sampling, labels, self.alpha, self.mid_p, self.seed)

    @cached_property
    def _ranges(self) -> RangeTests:
        cuts = self._saved_cuts or self._with_uncut_zeros(self._cuts)
        return RangeTests(cuts, self._summary, self._sampling, self._active, self.alpha, self.mid_p)

    @cached_property
    def _cuts(self) -> Cuts:
        return self._saved_cuts or Cuts.of(self._summary, set(self.schema.numeric))

    def _with_uncut_zeros(self, cuts: Cuts) -> Cuts:
        uncut = uncut_amounts(self._summary, with_two_values=len(self._positions) >= _MANY_AMOUNTS)
        # A survey has no exact test, and its verdict on the zeros is no sharper than that on the mean.
        if self._sampling.is_survey or not uncut.size:
            return cuts
        is_marking = self._clear_cells[0].any(axis=0) | self.mean_cells["active"][0]
        untold = np.intersect1d(uncut, self._positions[~is_marking], assume_unique=True)
        return with_clear_zeros(cuts, self._summary, untold, self.alpha, mid_p=self.mid_p)

    def _contents(self) -> Record:
        record = super()._contents()
        parts = {"ranges": self._ranges.cuts.record()}
        # Without a table to show them in, the quartiles are not worth a pass over the rows.
        if self._has_table:
            counts = self._summary.moments.available.tally.count
            parts["quartiles"] = self._quartiles.record(np.vstack([counts.sum(axis=0), counts]))
        return record | {"parts": record["parts"] | parts}

    @classmethod
    def from_record(cls, record: Record, results: Mapping[str, Any], reader: Reader) -> Self:
        parts = dict(record["parts"])
        ranges, quartiles = parts.pop("ranges", None), parts.pop("quartiles", None)
        found = super().from_record(record | {"parts": parts}, results, reader)
        cuts, quartiles = ranges and Cuts.from_record(ranges), quartiles and Quartiles.from_record(quartiles)
        return replace(found, _saved_cuts=cuts, _saved_quartiles=quartiles)

    @property
    def _has_table(self) -> bool:
        with suppress(DataError):
            self._check_shown_table()
            return True
        return False

    def _check_shown_table(self) -> None:
        limits.VARIABLES_SIDE_BY_SIDE.check(len(self.schema.numeric))
        check_table([self._summary])

    @property
    def shown_tabulation(self) -> Tabulation:
        """`tabulation`, unless it is too long for a report, which would show only a sliver of it."""
        self._check_shown_table()
        return self.tabulation

    @cached_property
    def _total(self) -> Summary:
        return as_one_group(self._summary)

    @cached_property
    def _quartiles(self) -> Quartiles:
        if self._saved_quartiles:
            return self._saved_quartiles
        binned = with_bins(self._summary, self._reader)
        total = self._total if binned is self._summary else as_one_group(binned)
        return Quartiles.of(total, [binned], self._reader, self.alpha)

    @cached_property
    def tabulation(self) -> Tabulation:
        """The groups side by side, as `partita.tabulate` gives them. The rows are read again for the quartiles."""
        check_table([self._summary])
        return Tabulation(self._total, (self._summary,), self._quartiles, self.alpha, self.active, seed=self.seed)

    def renamed(self, groups: tuple[Label, ...], reader: Reader | None) -> Self:
        """With other labels for the same groups, in the same order. `reader` finds the rows under those labels."""
        schema = self._summary.schema
        summary = replace(
            self._summary, groups=groups, schema=replace(schema, orders={**schema.orders, schema.by[0]: groups})
        )
        return replace(self, _summary=summary, _reader=reader or self._reader)

    def distributions(self, variables: Sequence[str], groups: Array) -> Distributions:
        """What a plot of boxes needs, for the groups at these positions. Its quartiles are those of `tabulation`."""
        known = self._quartiles if self._has_table else None
        return Distributions.of(self._summary, self._reader, variables, groups, known)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        summary, numeric = self._summary, self.schema.numeric
        n_present = summary.moments.available.tally.count.sum(axis=0)
        n_present = np.broadcast_to(n_present, len(summary.schema.numeric))[self._positions]
        levels = zip(summary.schema.categorical, summary.levels, strict=True)
        gapped = [name for name, labels in levels if labels[-1] == MISSING_LEVEL]
        skipped = dict.fromkeys(map(summary.schema.item_of, filter(summary.schema.is_skipped_as_one, gapped)))
        gapped = [name for name in gapped if not summary.schema.is_skipped_as_one(name)]
        return (
            # In a table that is mostly zero, a few whole values are counts, and not codes.
            *(note for note in super().notes if note.code != "may_be_codes" or not self.is_mostly_zero),
            *note_on("no_answer_left_out", skipped),
            *note_on("described_where_present", (numeric[j] for j in np.flatnonzero(n_present < self.n))),
            *note_on("missing_as_level" if self.missing == "level" else "missing_left_out", gapped),
            *(refusal_notes(summary) if self.missing == "drop" else ()),
            *note_on("built_the_groups", self._active),
            *small_cell_notes(
                {name: test for name, test in self._categories.tests.items() if name not in self._active}
            ),
            *lone_group_notes(summary.groups, summary.sizes.count),
            *weight_notes(self.schema, summary.sizes),
            *self._sampling.notes,
            *self._cuts.notes,
            *closure_notes(summary, numeric),
        )

    @property
    def n(self) -> int:
        return self._summary.n

    @cached_table
    def counts(self) -> "pd.Series[Any]":
        return pd.Series(self._summary.sizes.count.astype(np.int64), self.all_groups, name="n")

    @cached_table
    def shares(self) -> "pd.Series[float]":
        """Each group's share of the total weight."""
        weight = self._summary.sizes.weight
        return pd.Series(weight / weight.sum(), self.counts.index, name="share")

    @cached_table
    def numeric(self) -> pd.DataFrame:
        """Does the variable explain the partition? Ranked by η²."""
        return ranked(self._tables.flat(variable_keys(self.schema.numeric), self._tested(one_way)), "eta2")

    @cached_table
    def numeric_by_group(self) -> pd.DataFrame:
        """Does the variable mark this group?"""
        return self.mean_cells.lines()

    @cached_table
    def categorical(self) -> pd.DataFrame:
        """Does the variable explain the partition? Ranked by Bergsma's corrected V of the answers."""
        table = self._tables.flat(variable_keys(self._categories.labels), self._categories.variables())
        return ranked(ranked(table, "cramers_v"), "corrected_v")

    @cached_table
    def categorical_by_group(self) -> pd.DataFrame:
        """Does the variable mark this group?"""
        return self._tables.by_group(variable_keys(self._categories.labels), self._categories.by_group()).lines()

    @cached_table
    def levels(self) -> pd.DataFrame:
        """Does this level mark the partition?"""
        return self._tables.flat(level_keys(self._categories), self._categories.levels())

    @cached_table
    def levels_by_group(self) -> pd.DataFrame:
        """Is this level over- or under-represented in this group?"""
        return self.level_cells.lines()

    @cached_table
    def ranges_by_group(self) -> pd.DataFrame:
        """Are a numeric variable's tails, zeros or gaps over- or under-represented in this group?"""
        return self.range_cells.lines()

    @cached_table
    def markers(self) -> pd.DataFrame:
        """Each group's significant means, levels and ranges in one table, strongest first.

        Active variables are ranked among them, untested. Of two levels, only the over-represented one is listed.
        """
        gaps = self._gaps.clear_lines()
        is_mirror = gaps["variable"].isin(self.binary) & (gaps["v_test"] < 0)
        markers = gaps.loc[~is_mirror].drop(columns="is_clear")
        places = self.counts.index.get_indexer(pd.Index(markers["group"]))
        return markers.take(np.lexsort([-markers["v_test"].abs().to_numpy().round(9), places])).reset_index(drop=True)

    @cached_table
    def gaps(self) -> pd.DataFrame:
        """Every mean and level, and each range that marks some group, against overall. `is_clear` picks the markers."""
        return self._gaps.all_lines()

    def leading_gaps(self, groups: Array, most: int) -> pd.DataFrame:
        """Lines of `gaps` for the groups at these positions: at least those on each one's `most` strongest."""
        return self._gaps.leading_lines(groups, most)

    def prominence(self, variables: Collection[str] | None = None) -> Array:
        """How clearly each group stands out, on any variable or on one of these."""
        return self._gaps.prominence(variables)

    @property
    def marking_ranges(self) -> pd.DataFrame:
        """The lines of `ranges_by_group` that are markers."""
        return self.range_cells.lines(self._gaps.clear_ranges)

    @cached_property
    def _clear_cells(self) -> list[Array]:
        """Which means, and which levels, mark a group."""
        parts = self.mean_cells, self.level_cells
        # Each table has its own chance of a false marker, so together they must first show that there is any.
        has_any = any_table(part["p_adjusted"].ravel() for part in parts) < self.alpha
        return [
            np.where(part["active"], part["p_verdict"] < self.alpha, (part["p_adjusted"] < self.alpha) & has_any)
            for part in parts
        ]

    @cached_property
    def _gaps(self) -> Gaps:
        means, levels, (clear_means, clear_levels) = self.mean_cells, self.level_cells, self._clear_cells
        clear_ranges = self._ranges.are_markers(
            compress(self.schema.numeric, np.asarray(clear_means.any(axis=0))), with_heaps=not self.is_mostly_zero
        )
        parts = [
            GapPart(means, np.arange(means.shape[1]), clear_means, "mean", "overall_mean"),
            GapPart(levels, np.arange(levels.shape[1]), clear_levels),
        ]
        if clear_ranges.any():
            parts.append(GapPart(self.range_cells, np.flatnonzero(clear_ranges.any(axis=0)), clear_ranges))
        return Gaps(parts)

    def among_answers(self, lines: pd.DataFrame) -> pd.DataFrame:
        """Lines of `gaps` or `markers`, with each answer's share of those who answered, as in `tabulation`."""
        return self._categories.among_answers(lines, self.counts.index.get_indexer(pd.Index(lines["group"])))

    @property
    def binary(self) -> list[str]:
        """The categorical variables with two levels, each of which mirrors the other."""
        return [name for name in self.schema.categorical if len(self._labels[name]) == 2]

    @cached_table
    def repeats(self) -> "pd.Series[str]":
        """Among the strongest markers' variables, those that show the same pattern as another one, with that one."""
        schema, strengths = self.schema, self.markers["v_test"].abs().round(9).groupby(self.markers["variable"]).max()
        strongest = set(strengths.nlargest(_COMPARED_FOR_REPEATS).index)
        # Of two such variables, the one that a reader knows better is kept.
        candidates = sorted(
            (name for name in schema.variables if name in strongest),
            key=lambda name: (name not in self._active, -len(self._labels.get(name, ())), name not in schema.captions),
        )
        means = ByGroup(self.counts.index, variable_keys(self.schema.numeric), self._group_means)
        found = repeats(means, self.level_cells, self.counts.to_numpy(), candidates)
        return pd.Series(found, dtype=str, name="repeats")

    @property
    def _fits(self) -> Fits:
        return Fits(self, None)

    def claims(self) -> Claims:
        return Claims(self._claimed, self.markers)

    @cached_table
    def _claimed(self) -> pd.DataFrame:
        rows = pd.Series(self.mean_cells["n"].sum(axis=0), self.mean_cells.keys["variable"])
        numeric = numeric_claims(self.numeric, rows, self.n)
        categorical = categorical_claims(self.categorical, self.levels, self.schema, self.alpha)
        return strongest_first(numeric, categorical, self._skipped, self.alpha)

    @cached_property
    def _tables(self) -> Tables:
        questions = [question for question, answer in self._skipped.items() if answer in self._active]
        return Tables(self.counts.index, [*self._active, *questions])
