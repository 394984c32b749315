"""What a number is tied to: its correlations with other numbers, and its means by level."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.inference.correlations import correlation_test
from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.original_units import OriginalUnits
from partita.inference.sampling import Estimates, too_large_a_design
from partita.inference.single_means import group_means, one_way
from partita.inference.slopes import ASSUMED_INFLATION
from partita.inference.whole_units import UnitSizes, as_units
from partita.methods.result import Result, cached_table
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.target import TargetMoments
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.summary.totals import groups_of_totals
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import MISSING_LEVEL, Label, Schema

_TESTS = ("p_value", "log10_p", "p_verdict")


class Correlation(NamedTuple):
    r: Any
    rows: Array
    """The layers of the tally of the rows that it rests on."""


ByLevel = tuple[Sequence[Label], Moments]


def correlations_of(part: TargetMoments) -> Iterator[Correlation]:
    """Of the target with each other number."""
    for j in range(1, len(part.powers)):
        pair = part.pairs.of_groups(np.array([j]))
        scatter = pair.within * ~pair.is_constant()
        yield Correlation(ratio(scatter[0, 1], np.sqrt(scatter.diagonal().prod())), pair.tally.layers.ravel())


@dataclass(frozen=True, eq=False, repr=False)
class Ties(Result):
    """The variables and levels tied to a numeric column or to an axis, strongest first."""

    target: str
    _schema: Schema
    _n: int
    _correlations: Mapping[str, Correlation]
    _by_level: Mapping[str, ByLevel]
    active: tuple[str, ...] = ()
    alpha: float = 0.05
    _powers: Array | None = None
    """The sums of powers behind each correlation. An axis has none once its rows are gone."""
    _n_units: Array | None = None
    """With a unit, the effective number of them behind each correlation."""
    _estimates: Mapping[str, Estimates] = field(default_factory=dict)
    """Those of the means in `_by_level`, with a unit or on an axis."""

    key = "ties"
    exported = ("target", "numeric", "categorical", "levels")
    needs = (Crosstabs.of, TargetMoments.of)

    @classmethod
    def of_column(cls, summary: Summary, alpha: float) -> Self:
        """The ties of the summary's first numeric variable."""
        schema, part = summary.schema, summary.part(TargetMoments)
        assert part is not None
        target = part.pairs.of_groups(np.arange(1))
        if target.is_constant()[0]:
            raise DataError("target_is_constant", name=schema.numeric[0])
        correlations = dict(zip(schema.numeric[1:], correlations_of(part), strict=True))
        by_level, skipped, edges = {}, dict[str, None](), np.cumsum([0, *map(len, summary.levels)])
        units, estimates = UnitSizes(part.design.cells) if part.design and part.design.cells else None, {}
        for k, (name, labels, table) in enumerate(
            zip(schema.categorical, summary.levels, summary.crosstabs, strict=True)
        ):
            moments = part.by_level.of_groups(edges[k] + np.arange(len(labels)))
            totals, notes = groups_of_totals(labels, table.level_counts, moments, schema)
            is_skip = np.array([label == MISSING_LEVEL for label in labels]) & schema.is_skipped_as_one(name)
            kept, schema = np.flatnonzero(~totals & ~is_skip), schema.noting(*notes)
            skipped |= {schema.item_of(name): None} if is_skip.any() else {}
            if np.count_nonzero(~is_skip) > 1:
                by_level[name] = [labels[j] for j in kept], moments.of_groups(kept)
                if units:
                    estimates[name] = as_units(by_level[name][1], units.of_levels(k)[kept])
        n, schema = int(target.tally.count.item()), schema.noting(*note_on("no_answer_left_out", skipped))
        n_units = None
        if units:
            sizes = units.of_numbers()
            n_units, schema = sizes[1:], schema.noting(Note("counted_as_units", name=schema.unit, effective=sizes[0]))
        elif schema.unit:
            schema = schema.noting(too_large_a_design(schema))
        return cls(schema.numeric[0], schema, n, correlations, by_level, (), alpha, part.powers[1:], n_units, estimates)

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def n(self) -> int:
        return self._n

    @property
    def notes(self) -> tuple[Note, ...]:
        active = set(self.active)
        tested = [name for name in (*self._correlations, *self._by_level) if name not in active]
        cautious = note_on("cautious_ties", tested if self._powers is None else (), times=ASSUMED_INFLATION)
        gapped = note_on(
            "missing_as_level", (x for x, (labels, _) in self._by_level.items() if MISSING_LEVEL in labels)
        )
        return (*super().notes, *gapped, *note_on("built_the_axes", self.active), *cautious)

    @cached_table
    def numeric(self) -> pd.DataFrame:
        """Pearson's correlation, on the rows that have both."""
        r = np.array([one.r for one in self._correlations.values()], dtype=float).clip(-1, 1)
        rows = Tally(np.array([one.rows for one in self._correlations.values()]).T if len(r) else np.zeros((1, 0)))
        columns = {"variable": list(self._correlations), "n": rows.count.astype(np.int64), "correlation": r}
        columns |= correlation_test(r, rows, self._powers, self._n_units)
        return self._finished([columns], list(columns), "correlation")

    @cached_table
    def categorical(self) -> pd.DataFrame:
        """The share of the target's variance that each variable's levels explain."""
        parts = [
            {"variable": name, **one_way(moments, self._estimates.get(name))}
            for name, (_, moments) in self._by_level.items()
        ]
        return self._finished(parts, ["variable", "eta2", "f", "df1", "df2", *_TESTS], "eta2")

    @cached_table
    def levels(self) -> pd.DataFrame:
        """The target's mean at each level, against its overall mean."""
        parts = [
            {"variable": name, "level": pd.Index(labels, dtype=object)}
            | {
                column: np.broadcast_to(values, moments.origin.shape)[:, 0]
                for column, values in group_means(moments, self._estimates.get(name)).items()
            }
            for name, (labels, moments) in self._by_level.items()
        ]
        columns = ["variable", "level", "n", "mean", "overall_mean", "effect_size", "v_test", *_TESTS]
        table, units = self._finished(parts, columns, "v_test"), OriginalUnits(self.schema.transform, [self.target])
        return table.assign(**{name: units.means(table[[name]])[name] for name in ("mean", "overall_mean")})

    @cached_table
    def leaders(self) -> pd.DataFrame:
        """The lines of `numeric` and `categorical` that are active or significant, strongest first."""
        numeric, categorical = self.numeric, self.categorical
        both = pd.concat(
            [numeric.assign(strength=numeric["correlation"] ** 2), categorical.assign(strength=categorical["eta2"])]
        )
        return both[both["active"].astype(bool) | (both["p_adjusted"] < self.alpha)].sort_values(
            "strength", ascending=False
        )

    def _finished(self, parts: list[dict[str, Any]], columns: list[str], strength: str) -> pd.DataFrame:
        frame = pd.concat([pd.DataFrame(part) for part in parts or [dict.fromkeys(columns, np.zeros(0))]])[columns]
        active = frame["variable"].isin(self.active).to_numpy()
        verdicts = np.where(active, np.nan, frame["p_verdict"])
        frame = frame.assign(p_verdict=verdicts, p_adjusted=benjamini_hochberg(verdicts), active=active)
        return frame.sort_values(strength, key=lambda values: -values.abs().round(10), kind="stable", ignore_index=True)
