"""The summary: all that the methods need to know about the rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Self, TypeVar, cast

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch, unite
from partita.store import archive
from partita.store.archive import Record
from partita.summary.matching import common_schema
from partita.summary.parts.crosstabs import Crosstab, Crosstabs
from partita.summary.parts.design import Design
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.part import Kept, Moves, Needs, Part
from partita.summary.parts.wholes import Wholes
from partita.summary.tally import Tally, tally_by
from partita.vocabulary import limits, options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, quoted
from partita.vocabulary.schema import NO, YES, Label, Schema

P = TypeVar("P", bound=Part)
Relabelling = tuple[tuple[Label, ...], Sequence[Array]]
"""New labels, and for each summary where its own labels go."""


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """What the methods need to know about some rows. Summaries of the same columns add with `+`."""

    schema: Schema
    groups: tuple[Label, ...]
    levels: tuple[tuple[Label, ...], ...]
    """The labels of each categorical variable."""
    sizes: Tally
    parts: Mapping[str, Part]
    ungrouped: float = 0
    weightless: float = 0

    @classmethod
    def of(cls, batch: Batch, needs: Needs) -> Self:
        groups, levels = tuple(batch.groups.labels), tuple(tuple(column.labels) for column in batch.levels)
        check_size(batch.schema, groups, levels)
        if batch.totals is not None:
            # The mean of one part depends on all the others, so its interval needs their products.
            limits.VARIABLES_WITH_PARTS.check(len(batch.schema.numeric))
            needs = [*(GroupMoments.with_products if need == GroupMoments.of else need for need in needs), Wholes.of]
        parts = {part.name: part for part in map(batch.shared, needs)}
        moments = cast(GroupMoments | None, parts.get(GroupMoments.name))
        if batch.units:
            parts[Design.name] = Design.of(batch, moments.complete.detail if moments else None)
        sizes = moments.sizes(batch) if moments else Tally(tally_by(batch.groups.codes, len(groups), batch.layers))
        return cls(batch.schema, groups, levels, sizes, parts, batch.ungrouped, batch.weightless)

    @property
    def n(self) -> int:
        return round(float(self.sizes.count.sum()))

    def part(self, kind: type[P]) -> P | None:
        return cast(P | None, self.parts.get(kind.name))

    def without_part(self, kind: type[Part]) -> Self:
        if kind.name not in self.parts:
            return self
        return replace(self, parts={name: part for name, part in self.parts.items() if name != kind.name})

    @property
    def moments(self) -> GroupMoments:
        return self.part(GroupMoments) or GroupMoments.of_no_variable(self.sizes)

    @property
    def crosstabs(self) -> tuple[Crosstab, ...]:
        return (self.part(Crosstabs) or Crosstabs(())).tables

    def restricted(self, schema: Schema) -> Self:
        """The summary of the variables in `schema`, in its order, over the same rows."""
        categorical = _positions(schema.categorical, self.schema.categorical)
        edges = np.cumsum([0, *map(len, self.levels)])
        levels = np.concatenate([np.arange(0), *(np.arange(edges[j], edges[j + 1]) for j in categorical)])
        kept = Kept(_positions(schema.numeric, self.schema.numeric), categorical, levels, self.sizes)
        parts = {name: part.restricted(kept) for name, part in self.parts.items()}
        if schema.unit != self.schema.unit:
            parts.pop(Design.name, None)
        return replace(self, schema=schema, levels=tuple(self.levels[j] for j in categorical), parts=parts)

    @property
    def n_cells(self) -> int:
        """About how many numbers it holds."""
        return sum(part.n_cells for part in self.parts.values())

    @public
    def save(self, path: options.File) -> None:
        """Write the summary to a file that `partita.load` reads.

        Example:
            >>> pt.summarize(pt.datasets.iris(), by="Species").save("iris.partita")
        """
        archive.save({"method": "summarize", **self.record()}, path, self.schema.files)

    def record(self) -> Record:
        counts = {"sizes": self.sizes.layers, "ungrouped": self.ungrouped, "weightless": self.weightless}
        parts = {name: part.record() for name, part in self.parts.items()}
        return {**self.schema.record(), "groups": self.groups, "levels": self.levels, **counts, "parts": parts}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        parts = {name: Part.named(name).from_record(part) for name, part in record["parts"].items()}
        labels = record["groups"], record.get("levels", ())
        left_out = record.get("ungrouped", 0), record.get("weightless", 0)
        return cls(Schema.from_record(record), *labels, Tally.from_record(record["sizes"]), parts, *left_out)

    def __add__(self, other: "Summary") -> "Summary":
        return self.merge([self, other]) if isinstance(other, Summary) else NotImplemented

    def __radd__(self, other: int) -> Self:
        # The built-in sum starts from 0.
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        schema = self.schema
        groups = f" in {counted(len(self.groups), 'group')} of {quoted(schema.by_name)}" if schema.by else ""
        variables = f"{len(schema.numeric):,} numeric and {len(schema.categorical):,} categorical variables"
        return f"Summary of {counted(self.n, 'row')}{groups}: {variables}."

    @classmethod
    @public
    def merge(cls, summaries: options.Summaries) -> "Summary":
        """The sum of several summaries, as `+` gives it. Groups and levels are matched by label."""
        parts = list(summaries)
        if not parts or not all(isinstance(part, cls) for part in parts):
            raise DataError("only_summaries_merge")
        schema = reduce(common_schema, (part.schema for part in parts))
        for part in (part for part in parts if part.schema.typed_as_text):
            groups = chain.from_iterable(part.groups) if len(schema.by) > 1 else part.groups
            words = {label.strip() for label in chain(groups, *part.levels) if isinstance(label, str)}
            if clashing := words & set(schema.missing_words):
                raise DataError("label_or_missing", words=sorted(clashing))
        return merged(_widened(part, schema) for part in parts)


def _widened(summary: Summary, schema: Schema) -> Summary:
    """The summary of the variables in `schema`. A categorical one that it lacks is another one, relabelled."""
    own, answers = summary.schema, schema.answers
    if not (lacking := [name for name in schema.categorical if name not in own.categorical]):
        return summary.restricted(schema)
    if not own.categorical:
        own, table = (
            replace(own, categorical=(lacking[0],)),
            Crosstab.from_dense(summary.sizes.layers, (len(summary.groups), 1)),
        )
        summary = replace(
            summary, schema=own, levels=((None,),), parts={**summary.parts, Crosstabs.name: Crosstabs((table,))}
        )
    siblings = {answer.question: name for name, answer in own.answers.items()}
    is_answer = {name: name in answers and answers[name].question in siblings for name in lacking}
    models = {name: siblings[answers[name].question] if is_answer[name] else own.categorical[0] for name in lacking}
    summary = summary.restricted(replace(schema, categorical=tuple(models.get(x, x) for x in schema.categorical)))

    def relabelled(name: str, label: Label) -> Label:
        return label if name not in lacking else None if not is_answer[name] else NO if label == YES else label

    labels = zip(schema.categorical, summary.levels, strict=True)
    levels = [unite([[relabelled(name, label) for label in same]]) for name, same in labels]
    return combined([replace(summary, schema=schema)], unite([summary.groups]), levels)


def merged(summaries: Iterable[Summary]) -> Summary:
    """The sum of a stream of summaries of one schema, taken several at a time while they are small."""
    pending: list[Summary] = []
    n_cells = n_labels = 0
    for summary in summaries:
        if pending:
            n_cells += summary.n_cells
            n_labels += len(summary.groups) + sum(map(len, summary.levels))
        pending.append(summary)
        if len(pending) > 64 or n_cells >= max(pending[0].n_cells, 2_000_000) or n_labels > 400_000:
            pending, n_cells, n_labels = [_by_label(pending)], 0, 0
    return _by_label(pending)


def merged_each(stream: Iterable[Sequence[Summary]]) -> list[Summary]:
    """The sums of several streams that come side by side."""
    pending: list[Sequence[Summary]] = []
    for summaries in stream:
        pending.append(summaries)
        if len(pending) > 8:
            pending = [list(map(merged, zip(*pending, strict=True)))]
    return list(map(merged, zip(*pending, strict=True)))


def _by_label(summaries: Sequence[Summary]) -> Summary:
    if len(summaries) == 1:
        return summaries[0]
    levels = [unite(same) for same in zip(*(one.levels for one in summaries), strict=True)]
    return combined(summaries, unite([one.groups for one in summaries]), levels)


def combined(summaries: Sequence[Summary], groups: Relabelling, levels: Sequence[Relabelling] | None = None) -> Summary:
    """Add summaries up under new labels. Groups sent to −1 are dropped. One summary may keep its levels."""
    first, (labels, places) = summaries[0], groups
    levels = [(own, [np.arange(len(own))]) for own in first.levels] if levels is None else levels
    level_labels = tuple(labels for labels, _ in levels)
    check_size(first.schema, labels, level_labels)
    moves = Moves(len(labels), places, list(map(len, level_labels)), [places for _, places in levels])
    layers = np.concatenate([one.sizes.layers for one in summaries], axis=1)
    sizes = Tally(tally_by(np.concatenate(places) + 1, len(labels) + 1, layers)[:, 1:])
    parts = {
        name: part.combine([one.parts[name] for one in summaries], moves)
        for name, part in first.parts.items()
        if all(name in one.parts for one in summaries)
    }
    ungrouped, weightless = sum(one.ungrouped for one in summaries), sum(one.weightless for one in summaries)
    return Summary(first.schema, labels, level_labels, sizes, parts, ungrouped, weightless)


def as_one_group(summary: Summary) -> Summary:
    return combined([summary], (summary.groups[:1], [np.zeros(len(summary.groups), dtype=np.intp)]))


def check_size(schema: Schema, groups: Sequence[Label], levels: Sequence[Sequence[Label]]) -> None:
    (limits.GROUPS if schema.numeric else limits.GROUPS_OF_LEVELS).check(len(groups), schema.by_name)
    limits.MEANS.check(len(groups) * len(schema.numeric))
    for name, labels in zip(schema.categorical, levels, strict=True):
        limits.LEVELS.check(len(labels), name)


def _positions(wanted: Sequence[str], among: Sequence[str]) -> Array:
    position = {name: j for j, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in wanted], dtype=np.intp)
