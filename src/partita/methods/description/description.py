"""Group description: which variables explain the partition, and what marks each group?"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.inference.independence import small_cell_notes
from partita.inference.multiplicity import any_table, benjamini_hochberg
from partita.inference.original_units import OriginalUnits, scatter_of
from partita.inference.sampling import Estimates, Sampling
from partita.inference.single_means import group_means, one_way
from partita.inference.sizes import weight_notes
from partita.methods.description.categories import Categories, refusal_notes, used_levels
from partita.methods.description.cuts import Cuts
from partita.methods.description.ranges import RangeTests
from partita.methods.description.rebinning import with_bins
from partita.methods.description.repeats import repeats
from partita.methods.description.skips import skipped_questions, with_skips
from partita.methods.distributions import Distributions
from partita.methods.requirements import lone_group_notes, require_groups
from partita.methods.result import SummaryModel, cached_table, option
from partita.methods.robustness.robustness import Fits, Repeatable
from partita.methods.tabulation.quartiles import Quartiles
from partita.methods.tabulation.tabulation import Tabulation, check_table
from partita.numerics import Array
from partita.rows.reader import Reader
from partita.store.archive import Record
from partita.summary.closure import closure_notes
from partita.summary.moments import Moments
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.quantiles import Quantiles
from partita.summary.summary import Summary, as_one_group
from partita.vocabulary import limits
from partita.vocabulary.dates import contrasted_dates
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import MISSING_LEVEL, Label, Reason, Schema

_GAP_FIGURES = ["effect_size", "v_test", "p_verdict", "p_adjusted", "active"]
_DATE_COLUMNS = ["date", "overall_date"]
_COMPARED_FOR_REPEATS = 40


class Claims(NamedTuple):
    """What the tests allow a finding to say."""

    variables: pd.DataFrame
    """Strongest first: each `variable`, its `eta2` or `corrected_v`, whether it is `active` or `is_clear`, and
    `is_gaps` if only its non-response differs. A number that most rows lack has its count in `few_rows`."""
    markers: pd.DataFrame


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
    needs = (GroupMoments.of, Crosstabs.of, Quantiles.of)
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
    def _moments(self) -> Moments:
        return self._described(self._summary.moments)

    @cached_property
    def _sampling(self) -> Sampling:
        return Sampling.of(self._summary)

    @cached_property
    def _estimates(self) -> Estimates:
        return self._sampling.means(self._summary.moments, self._described)

    @cached_property
    def _group_means(self) -> dict[str, Array]:
        """On the scale that is analysed."""
        return group_means(self._moments, self._estimates, self.alpha)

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
        cuts = self._saved_cuts or Cuts.of(self._summary, set(self.schema.numeric))
        return RangeTests(cuts, self._summary, self._sampling, self._active, self.alpha, self.mid_p)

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
            check_table([self._summary])
            return True
        return False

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
        n_present = np.broadcast_to(self._moments.tally.count.sum(axis=0), len(numeric))
        levels = zip(summary.schema.categorical, summary.levels, strict=True)
        gapped = [name for name, labels in levels if labels[-1] == MISSING_LEVEL]
        skipped = dict.fromkeys(map(summary.schema.item_of, filter(summary.schema.is_skipped_as_one, gapped)))
        gapped = [name for name in gapped if not summary.schema.is_skipped_as_one(name)]
        return (
            *super().notes,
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
            *self._ranges.cuts.notes,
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
        return _ranked(self._flat(self._numeric_keys, one_way(self._moments, self._estimates)), "eta2")

    @cached_table
    def numeric_by_group(self) -> pd.DataFrame:
        """Does the variable mark this group?"""
        figures, units = self._group_means, OriginalUnits(self.schema.transform, self.schema.numeric)
        if units.applies:
            figures = units.figures(figures, scatter_of(self._summary.moments.pairwise.of_variables(self._positions)))
        table = self._flat(self._numeric_keys, figures, by_group=True)
        if self.schema.dates and len(dated := table[table["variable"].isin(self.schema.dates)]):
            texts = list(map(contrasted_dates, dated["mean"], dated["overall_mean"]))
            table = table.join(pd.DataFrame(texts, dated.index, _DATE_COLUMNS))
        return table

    @cached_table
    def categorical(self) -> pd.DataFrame:
        """Does the variable explain the partition? Ranked by Bergsma's corrected V of the answers."""
        return _ranked(
            _ranked(self._flat(self._categorical_keys, self._categories.variables()), "cramers_v"), "corrected_v"
        )

    @cached_table
    def categorical_by_group(self) -> pd.DataFrame:
        """Does the variable mark this group?"""
        return self._flat(self._categorical_keys, self._categories.by_group(), by_group=True)

    @cached_table
    def levels(self) -> pd.DataFrame:
        """Does this level mark the partition?"""
        return self._flat(self._level_keys, self._categories.levels())

    @cached_table
    def levels_by_group(self) -> pd.DataFrame:
        """Is this level over- or under-represented in this group?"""
        return self._flat(self._level_keys, self._categories.cells, by_group=True)

    @cached_table
    def ranges_by_group(self) -> pd.DataFrame:
        """Are a numeric variable's tails, zeros or gaps over- or under-represented in this group?"""
        return self._flat(self._ranges.keys, self._ranges.columns, by_group=True)

    @cached_table
    def markers(self) -> pd.DataFrame:
        """Each group's significant means, levels and ranges in one table, strongest first.

        Active variables are ranked among them, untested. Of two levels, only the over-represented one is listed.
        """
        gaps = self.gaps
        is_mirror = gaps["variable"].isin(self.binary) & (gaps["v_test"] < 0)
        markers = gaps.loc[gaps["is_clear"] & ~is_mirror].drop(columns="is_clear")
        places = self.counts.index.get_indexer(pd.Index(markers["group"]))
        return markers.take(np.lexsort([-markers["v_test"].abs().to_numpy().round(9), places])).reset_index(drop=True)

    @cached_table
    def gaps(self) -> pd.DataFrame:
        """Every mean and level, and each range that marks some group, against overall. `is_clear` picks the markers."""
        means, levels = self.numeric_by_group, self.levels_by_group
        # Each table has its own chance of a false marker, so together they must first show that there is any.
        has_any = any_table(part["p_adjusted"].to_numpy(dtype=float) for part in (means, levels)) < self.alpha
        clear_means, clear_levels = (
            np.where(part["active"], part["p_verdict"] < self.alpha, (part["p_adjusted"] < self.alpha) & has_any)
            for part in (means, levels)
        )
        is_marking = clear_means.reshape(len(self.counts), -1).any(axis=0)
        clear_ranges = self._ranges.are_markers(self.schema.numeric[j] for j in np.flatnonzero(is_marking))
        labels = ["range", *(name for name in _DATE_COLUMNS if name in means)]
        parts = [
            _as_gaps(means, "mean", "overall_mean", labels, clear_means),
            _as_gaps(levels, "share_of_group", "overall_share", labels, clear_levels),
        ]
        if clear_ranges.any():
            ranges = _as_gaps(self.ranges_by_group, "share_of_group", "overall_share", labels, clear_ranges.ravel())
            parts.append(ranges[np.tile(clear_ranges.any(axis=0), len(self.counts))])
        return pd.concat(parts, ignore_index=True)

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
        means = self._flat(self._numeric_keys, self._group_means, by_group=True) if schema.transform.names else None
        found = repeats(
            self.numeric_by_group if means is None else means, self.levels_by_group, self.counts.to_numpy(), candidates
        )
        return pd.Series(found, dtype=str, name="repeats")

    @property
    def _fits(self) -> Fits:
        return Fits(self, None)

    def claims(self) -> Claims:
        numeric, categorical, levels = self.numeric, self.categorical, self.levels
        keys = zip(levels["variable"], levels["level"], strict=True)
        is_gap = np.array([level in self.schema.missing_levels(name) for name, level in keys], dtype=bool)
        gaps = levels[is_gap].groupby("variable")["p_verdict"].min()
        answers = categorical["p_answers"].mask(categorical["active"]).to_numpy(dtype=float)
        is_gaps = (benjamini_hochberg(answers) >= self.alpha) & (
            gaps.reindex(categorical["variable"]).to_numpy() < answers
        )
        categorical = categorical.assign(strength=categorical["corrected_v"] ** 2, is_gaps=is_gaps)
        rows = numeric["variable"].map(self.numeric_by_group.groupby("variable")["n"].sum())
        numeric = numeric.assign(strength=numeric["eta2"], is_gaps=False, few_rows=rows.where(2 * rows < self.n))
        both = pd.concat([numeric, categorical])
        both = both.assign(is_clear=both["p_adjusted"] < self.alpha).astype({"active": bool, "is_gaps": bool})
        # That a question is skipped equally often says nothing of its answers.
        both = both[both["is_clear"] | ~both["variable"].isin(list(self._skipped))]
        return Claims(both.sort_values("strength", ascending=False, kind="stable"), self.markers)

    @property
    def _numeric_keys(self) -> "dict[str, pd.Index[Any]]":
        return {"variable": pd.Index(self.schema.numeric, dtype=str)}

    @property
    def _categorical_keys(self) -> "dict[str, pd.Index[Any]]":
        return {"variable": pd.Index(list(self._categories.labels), dtype=str)}

    @cached_property
    def _level_keys(self) -> "dict[str, pd.Index[Any]]":
        levels = [label for own in self._categories.labels.values() for label in own.values()]
        is_text = all(isinstance(label, str) for label in levels)
        variables = self._categorical_keys["variable"].take(self._categories.tables.variable_of)
        return {"variable": variables, "level": pd.Index(levels, dtype=str if is_text else object)}

    def _flat(
        self, keys: "dict[str, pd.Index[Any]]", columns: dict[str, Array], *, by_group: bool = False
    ) -> pd.DataFrame:
        """One line per key, or per group and key, with the adjusted p-values that every table carries."""
        shape = (len(self.counts) if by_group else 1, len(keys["variable"]))
        questions = [question for question, answer in self._skipped.items() if answer in self._active]
        active = np.tile(keys["variable"].isin([*self._active, *questions]), shape[0])
        if by_group:
            lines = np.tile(np.arange(shape[1]), shape[0])
            keys = {"group": self.counts.index.repeat(shape[1])} | {name: key.take(lines) for name, key in keys.items()}
        flat = {name: np.broadcast_to(values, shape).flatten() for name, values in columns.items()}
        if "p_adjusted" not in flat:
            flat["p_adjusted"] = benjamini_hochberg(np.where(active, np.nan, flat["p_verdict"]))
        return pd.DataFrame({**keys, **flat, "active": active}, copy=False)


def _as_gaps(table: pd.DataFrame, value: str, overall: str, labels: list[str], is_clear: Array) -> pd.DataFrame:
    def label(name: str) -> "pd.Series[Any]":
        return pd.Series(table[name] if name in table else np.full(len(table), None), dtype=object)

    keys = {"group": table["group"], "variable": table["variable"], "level": label("level")}
    figures = {"value": table[value], "overall": table[overall], **{name: table[name] for name in _GAP_FIGURES}}
    return pd.DataFrame({**keys, **figures, **{name: label(name) for name in labels}, "is_clear": is_clear}, copy=False)


def _ranked(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    # Rounded, so that equal strengths keep the columns' order whatever the order of the rows.
    return frame.take(np.argsort(-frame[column].to_numpy().round(12), kind="stable")).reset_index(drop=True)
