"""What the option `repeated` says of a table's layout, and the pass that reads its subjects."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from os.path import commonprefix
from typing import Any, NamedTuple, TypeVar

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.labels import tidy_labels
from partita.rows.reader import Grouping
from partita.rows.units import texts_of
from partita.sources.batches import to_batch
from partita.sources.chunk import Chunk
from partita.sources.dataset import Dataset
from partita.sources.detect.identifiers import identifying_column
from partita.sources.origin import Origin
from partita.sources.source import Request
from partita.summary.occasions import Occasions
from partita.summary.profiles import MOST_NAMED, SubjectProfiles, complete_subjects
from partita.summary.visits import Visits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list, as_texts, folded, in_order_of_time
from partita.vocabulary.schema import Label, Schema

T = TypeVar("T")
_SLOT = re.compile(r"\{([^{}]+)\}")
# Names in braces with nothing between them part where a number begins or ends, but not at its decimal point.
_SEAM = r"(?:(?<=\D)(?<!\d\.)(?=\d)|(?<=\d)(?=\D)(?!\.\d))"
_VARIABLE, _UNNAMED = "variable", "value"

Long = dict[str, list[Any]]
"""The columns that name the occasion of a row, each with the levels that were chosen, if any were."""


class Wide(NamedTuple):
    occasions: Occasions
    columns: list[str]
    """In the order of a profile."""

    def by_column(self, option: Any) -> Any:
        """An option that has a value for each of some names, with each variable's given to all its columns."""
        if not isinstance(option, Mapping):
            return option
        columns = dict(zip(self.occasions.variables, (self.columns[x] for x in self.occasions.profiles), strict=True))
        return {column: value for name, value in option.items() for column in columns.get(name, [name])}


def layout_of(repeated: Any, names: Sequence[str], reserved: Sequence[str]) -> Long | Wide:
    """`reserved` are the columns that a pattern must pass over."""
    finder, known = Names(names), set(map(folded, names))
    asked = dict(repeated) if isinstance(repeated, Mapping) else dict.fromkeys(as_texts(repeated))
    if not asked:
        raise DataError("unclear_repeated")
    listed = {str(name): own.split(",") if isinstance(own, str) else as_list(own) for name, own in asked.items()}
    (first, items), is_alone = next(iter(listed.items())), len(listed) == 1
    if is_alone and not items and _SLOT.search(first) and first not in names:
        return _by_pattern(first, [name for name in names if name not in reserved])
    if is_alone and items and (folded(first) not in known or known.issuperset(map(folded, items))):
        columns = finder.find_all(asked[next(iter(asked))])
        return Wide(Occasions((first,), (_as_levels(first, columns),), (_shared_stem(columns),)), columns)
    if any(own and folded(name) not in known for name, own in listed.items()):
        raise DataError("unclear_repeated")
    return {column: own for name, own in listed.items() for column in finder.find_all(name)}


def _by_pattern(pattern: str, names: Sequence[str]) -> Wide:
    pieces = _SLOT.split(pattern)
    slots, between = pieces[1::2], [re.escape(piece) or _SEAM for piece in pieces[2:-1:2]]
    expression = re.compile("(.+)".join([re.escape(pieces[0]), *between, re.escape(pieces[-1])]))
    factors = tuple(slot for slot in slots if slot != _VARIABLE)
    if not factors or len(set(slots)) < len(slots):
        raise DataError("unclear_repeated")
    columns = {found.groups(): name for name in names if (found := expression.fullmatch(name))}
    if not columns:
        code = "pattern_lacks_separator" if _SEAM in between else "pattern_fits_no_column"
        raise DataError(code, pattern=pattern, known=names)
    texts = {slot: list(dict.fromkeys(parts[j] for parts in columns)) for j, slot in enumerate(slots)}
    for name in factors:
        levels = _as_levels(name, texts[name])
        are_numbers = not isinstance(levels[0], str)
        texts[name] = [texts[name][i] for i in (np.argsort(levels) if are_numbers else in_order_of_time(levels))]
    variables = texts.setdefault(_VARIABLE, [_shared_stem(list(columns.values()))])
    occasions = Occasions(factors, tuple(_as_levels(name, texts[name]) for name in factors), tuple(variables))
    cells = (
        dict(zip((_VARIABLE, *factors), x, strict=True)) for x in product(variables, *map(texts.__getitem__, factors))
    )
    wanted = [_SLOT.sub(lambda slot, cell=cell: cell[slot[1]], pattern) for cell in cells]  # type: ignore[misc]
    if absent := [name for name in wanted if name not in columns.values()]:
        raise DataError("pattern_lacks_columns", pattern=pattern, names=absent, found=columns.values())
    return Wide(occasions, wanted)


def _as_levels(factor: str, texts: Sequence[str]) -> tuple[Label, ...]:
    """Numbers where all are, as they would be in a column of a file."""
    tidy = tidy_labels(factor, texts, np.ones(len(texts)), Schema(typed_as_text=True))
    levels = tuple(tidy.labels[place] for place in tidy.places)
    return levels if len(set(levels)) == len(texts) else tuple(texts)


def _shared_stem(columns: Sequence[str]) -> str:
    """What to call the variable: 'score', for score_pre and score_post."""
    stem = re.match(r"(.*\w)[ _.-]", commonprefix(columns))  # noqa: RUF071  These are no paths.
    return stem[1] if stem else _UNNAMED


def visits_of(dataset: Dataset) -> Visits:
    return dataset.fold(partial(_visits, dataset.schema), Visits.merged)


def _visits(schema: Schema, chunk: Chunk) -> Visits:
    assert schema.unit
    batch = to_batch(chunk, replace(schema, unit=None))
    subjects = chunk.labels(schema.unit)[batch.kept].compacted()
    if None in subjects.labels:
        place = chunk.where(int(batch.kept[subjects.is_missing().argmax()]))
        raise DataError("missing_in_design", role="unit", name=schema.unit, place=place)
    return Visits.of(batch, subjects)


def profiles_of(dataset: Dataset, occasions: Occasions) -> SubjectProfiles:
    """Of a wide table in which each row is a subject. No row is held."""
    request, identifier = dataset.request, identifying_column(dataset.schema)
    if identifier:
        schema = dataset.schema
        request = Request((*schema.used, identifier), schema.measured, (*schema.labelled, identifier), request.rows)
    return dataset.fold(partial(_profiles, dataset.schema, occasions, identifier), SubjectProfiles.merged, request)


def _profiles(schema: Schema, occasions: Occasions, identifier: str | None, chunk: Chunk) -> SubjectProfiles:
    batch = to_batch(chunk, schema)
    values = batch.numbers.take(np.arange(len(batch)))
    rows = batch.kept[np.isnan(values).any(axis=1)][:MOST_NAMED]
    names = [""] * len(rows)
    if identifier and rows.size:
        labels = chunk.labels(identifier)
        names = texts_of([labels.labels[code] for code in labels.codes[rows]])
    left_out = (name or str(chunk.where(row)) for name, row in zip(names, rows.tolist(), strict=True))
    found = SubjectProfiles.of(schema, occasions, batch.groups, values, batch.roles, left_out)
    scores = replace(found.scores, ungrouped=batch.ungrouped, weightless=batch.weightless)
    return replace(found, scores=scores, subjects=None)


@dataclass(frozen=True)
class SubjectsOrigin(Origin):
    """A reader whose rows are the complete subjects, with their values on the occasions, whatever the table's form."""

    held: Batch | None = None
    wide: tuple[Schema, Occasions] | None = None
    """Where they are not held: how to read them again."""

    @property
    def can_reread(self) -> bool:
        return self.held is not None or super().can_reread

    def fold_groups(
        self,
        schema: Schema,
        groupings: Sequence[Grouping],
        work: Callable[[Batch, list[Array]], T],
        merge: Callable[[Iterable[T]], T],
    ) -> T | None:
        if self.held is not None:
            return merge([_in_groups(groupings, work, self.held)])
        if self.wide is None:
            return None
        return self._fold_again(
            self.wide[0], partial(_on_subjects, *self.wide, partial(_in_groups, groupings, work)), merge
        )


def _on_subjects(schema: Schema, occasions: Occasions, work: Callable[[Batch], T], chunk: Chunk) -> T:
    batch = to_batch(chunk, schema)
    return work(
        complete_subjects(schema, occasions, batch.groups, batch.numbers.take(np.arange(len(batch))), batch.roles)
    )


def _in_groups(groupings: Sequence[Grouping], work: Callable[[Batch, list[Array]], T], subjects: Batch) -> T:
    groups = subjects.groups
    return work(subjects, [grouping.places(groups.labels).take(groups.codes) for grouping in groupings])
