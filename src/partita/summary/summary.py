"""The summary: all that the methods need to know about the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.summary import store
from partita.summary.batch import unite
from partita.summary.burt import Burt
from partita.summary.matching import matched
from partita.summary.moments import Moments, combine_moments
from partita.summary.tally import Crosstab, Tally, tally_by
from partita.vocabulary import limits
from partita.vocabulary.output import PathLike
from partita.vocabulary.phrases import counted, quoted
from partita.vocabulary.schema import Label, Schema


@dataclass(frozen=True)
class Levels:
    """One categorical variable: its labels, and its table of groups × levels."""

    labels: tuple[Label, ...]
    table: Crosstab


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Per-group counts, means, scatter and contingency tables. Summaries of the same columns add with `+`."""

    schema: Schema
    groups: tuple[Label, ...]
    sizes: Tally
    complete: Moments
    """Over the rows that have every numeric variable."""
    incomplete: Moments | None
    """Over the other rows, if any, each variable where it is present."""
    levels: tuple[Levels, ...]
    ungrouped: float = 0
    weightless: float = 0
    burt: Burt | None = None

    @property
    def n(self) -> int:
        return round(float(self.sizes.count.sum()))

    @cached_property
    def available(self) -> Moments:
        """Each numeric variable over all the rows where it is present."""
        if self.incomplete is None:
            return replace(self.complete, products=None)
        same = np.arange(len(self.groups))
        return combine_moments([self.complete, self.incomplete], [same, same], len(same))

    @property
    def n_cells(self) -> int:
        scatter = self.complete.origin if self.complete.products is None else self.complete.products
        return (
            scatter.size
            + sum(levels.table.rows.size for levels in self.levels)
            + (self.burt.weights.size if self.burt else 0)
        )

    def restricted(self, schema: Schema) -> Self:
        """The summary of the variables in `schema`, in its order, over the same rows."""
        numeric = _positions(schema.numeric, self.schema.numeric)
        complete = self.complete.of_variables(numeric)
        categorical = _positions(schema.categorical, self.schema.categorical)
        edges = np.cumsum([0, *(len(levels.labels) for levels in self.levels)])
        levels = np.concatenate([np.arange(0), *(np.arange(edges[j], edges[j + 1]) for j in categorical)])
        return replace(
            self,
            schema=schema,
            burt=self.burt and self.burt.restricted(levels, numeric),
            complete=complete if numeric.size else replace(complete, tally=Tally(self.sizes.layers[..., None])),
            incomplete=self.incomplete.of_variables(numeric) if self.incomplete and numeric.size else None,
            levels=tuple(self.levels[j] for j in categorical),
        )

    def save(self, path: PathLike) -> None:
        """Write the summary to a file that `partita.load` reads."""
        store.save(self, path, self.schema.files)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Summary):
            return NotImplemented
        return self.merge(matched(self, other))

    def __radd__(self, other: int) -> Self:
        # The built-in sum starts from 0.
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        schema = self.schema
        groups = f" in {counted(len(self.groups), 'group')} of {quoted(schema.by_name)}" if schema.by else ""
        variables = f"{len(schema.numeric):,} numeric and {len(schema.categorical):,} categorical variables"
        return f"Summary of {counted(self.n, 'row')}{groups}: {variables}."

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """One summary from several with the same schema, matching groups and levels by label."""
        if len(parts) == 1:
            return parts[0]
        groups, places = unite([part.groups for part in parts])
        check_groups(parts[0].schema, len(groups))
        by_variable = zip(*(part.levels for part in parts), strict=True)
        return cls.combine(parts, groups, places, [unite([one.labels for one in same]) for same in by_variable])

    @classmethod
    def combine(
        cls,
        parts: Sequence[Self],
        groups: tuple[Label, ...],
        places: Sequence[Array],
        levels: Sequence[tuple[tuple[Label, ...], Sequence[Array]]],
    ) -> Self:
        """Add summaries up, given the new labels and where the old ones go. Groups sent to −1 are dropped."""
        schema, n_groups = parts[0].schema, len(groups)
        layers = np.concatenate([part.sizes.layers for part in parts], axis=1)
        gapped = [(part.incomplete, place) for part, place in zip(parts, places, strict=True) if part.incomplete]
        tables = []
        for j, (labels, columns) in enumerate(levels):
            check_levels(schema.categorical[j], len(labels))
            olds = [part.levels[j].table for part in parts]
            tables.append(Levels(labels, Crosstab.combine((n_groups, len(labels)), olds, places, columns)))
        burts, burt = [part.burt for part in parts if part.burt], None
        if len(burts) == len(parts):
            edges = np.cumsum([0, *(len(labels) for labels, _ in levels)])
            moves = [
                np.concatenate([np.arange(0), *(edge + to[i] for edge, (_, to) in zip(edges, levels, strict=False))])
                for i in range(len(parts))
            ]
            burt = Burt.combine(burts, moves, int(edges[-1]))
        return cls(
            schema,
            groups,
            Tally(tally_by(np.concatenate(places) + 1, n_groups + 1, layers)[:, 1:]),
            combine_moments([part.complete for part in parts], places, n_groups),
            combine_moments([m for m, _ in gapped], [place for _, place in gapped], n_groups) if gapped else None,
            tuple(tables),
            sum(part.ungrouped for part in parts),
            sum(part.weightless for part in parts),
            burt,
        )


def check_groups(schema: Schema, n_groups: int) -> None:
    """Without numeric variables a group costs no more than a level does."""
    subject = f"The group column {quoted(schema.by_name)}"
    most = limits.GROUPS.most if schema.numeric else limits.LEVELS.most
    limits.GROUPS._replace(most=most).check(n_groups, subject)
    limits.CELLS.check(n_groups * len(schema.numeric), "The table of groups × numeric variables")


def check_levels(name: str, n_levels: int) -> None:
    limits.LEVELS.check(n_levels, f"Column {quoted(name)}")


def _positions(wanted: Sequence[str], among: Sequence[str]) -> Array:
    position = {name: j for j, name in enumerate(among)}
    return np.array([position[name] for name in wanted], dtype=np.intp)
