"""From a source and the user's choices to a schema: the role of every column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from partita.sources.columns import Kind, as_objects, kind_of
from partita.sources.frames import loose_column
from partita.sources.source import InMemory, Source
from partita.sources.survey import (
    Finding,
    Holds,
    differs_on_every_row,
    looks_like_codes,
    numbers_rows,
    numbers_rows_of_groups,
    survey,
)
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import EXCLUDED, NOT_CHOSEN, NOT_NUMERIC, Schema

_UNUSABLE = {Holds.NOTHING: "empty", Holds.DATES: "dates or times", Holds.OBJECTS: "neither numbers nor labels"}


@dataclass(frozen=True)
class Choices:
    by: Any = None
    variables: Any = None
    exclude: Any = None
    categorical: Any = None
    weights: Any = None
    frequency: Any = None


def column_finder(source: Source) -> Names:
    return _ArrayColumns(source.names) if source.names[:1] == ["x0"] else Names(source.names)


class _ArrayColumns(Names):
    """The columns of an array answer to their positions too."""

    def position(self, wanted: object) -> int:
        is_position = isinstance(wanted, int | np.integer) and -len(self.known) <= wanted < len(self.known)
        return int(str(wanted)) % len(self.known) if is_position else super().position(wanted)


def survey_all(source: Source, names: Sequence[str]) -> dict[str, Finding]:
    """Survey the columns. A file has one decimal mark and one way to write gaps, so all of its columns are heard."""
    spelling, wanted = source.head.spelling, set(names)
    findings = {
        name: survey(source, name, deep=name in wanted) for name in (source.names if spelling.untyped else names)
    }
    if marked := [found.marked for found in findings.values() if found.marked is not None]:
        spelling.settle_decimal(marked)
    return findings


def assign_roles(source: Source, choices: Choices, *, with_labels: bool) -> tuple[Source, Schema]:
    """The schema, and the source with any loose arrays attached as columns."""
    source, choices = _attach_arrays(source, choices)
    finder = column_finder(source)
    by = finder.find_all(choices.by)
    weights, frequency = (None if name is None else finder.find(name) for name in (choices.weights, choices.frequency))
    reserved = [*by, *(name for name in (weights, frequency) if name is not None)]
    if len(set(reserved)) < len(reserved):
        raise DataError("`by`, `weights` and `frequency` must be different columns.")
    if nested := [name for name in by if kind_of(source.head.columns[name]) is Kind.OTHER]:
        raise DataError(f"{named(nested)} cannot give the groups: it holds neither numbers nor labels.")

    chosen = None if choices.variables is None else finder.find_all(choices.variables)
    excluded, declared = set(finder.find_all(choices.exclude)), finder.find_all(choices.categorical)
    wanted = source.names if chosen is None else list(dict.fromkeys([*chosen, *declared]))
    candidates = [name for name in wanted if name not in excluded and name not in reserved]
    limits.VARIABLES.check(len(candidates), "The table")
    taken = {*candidates, *reserved}
    set_aside = {name: EXCLUDED if name in excluded else NOT_CHOSEN for name in source.names if name not in taken}

    findings = survey_all(source, candidates)
    numeric, categorical, notes = [], [], []
    for name in candidates:
        holds, note, _ = findings[name]
        if name in declared or (holds is Holds.DATES and chosen is not None):
            holds, note = holds if holds is Holds.OBJECTS else Holds.LABELS, None
        is_asked_for = chosen is not None or name in declared
        notes += [note] if note else []
        if holds in _UNUSABLE:
            set_aside[name] = _UNUSABLE[holds]
        elif holds is Holds.NUMBERS and not is_asked_for and numbers_rows(source, name):
            set_aside[name] = "an identifier: it numbers the rows"
        elif holds is Holds.NUMBERS and not is_asked_for and by and numbers_rows_of_groups(source, name, by[0]):
            set_aside[name] = "an identifier: it numbers the rows of each group"
        elif holds is Holds.NUMBERS:
            numeric.append(name)
        elif not is_asked_for and differs_on_every_row(source, name):
            set_aside[name] = "an identifier or free text: it differs on nearly every row"
        elif with_labels:
            categorical.append(name)
        else:
            set_aside[name] = NOT_NUMERIC
    if chosen is None and (codes := [name for name in numeric if looks_like_codes(source, name)]):
        notes.append(
            f"Taken as numeric, but with only a few whole values: {named(codes)}. List codes in `categorical`."
        )
    return source, Schema(
        by=tuple(by),
        numeric=tuple(numeric),
        categorical=tuple(categorical),
        weights=weights,
        frequency=frequency,
        set_aside=set_aside,
        orders={name: source.orders[name] for name in (*by, *categorical) if name in source.orders},
        declared=tuple(name for name in by if name in declared or kind_of(source.head.columns[name]) is Kind.LABEL),
        typed_as_text=source.head.spelling.untyped or source.has_folder_labels,
        notes=tuple(notes),
        files=source.files,
    )


def _is_array(value: Any, source: Source, role: str) -> bool:
    """Whether an option gives one value per row, and does not name columns."""
    if value is None or np.isscalar(value):
        return False
    if role != "by" or not isinstance(value, list | tuple):
        return True
    finder = column_finder(source)
    names_columns = len(set(map(str, value))) == len(value) and all(str(item) in finder.known for item in value)
    return not names_columns and (
        len(value) == source.n_rows or len(set(map(str, value))) < len(value) or len(value) > 8
    )


def _attach_arrays(source: Source, choices: Choices) -> tuple[Source, Choices]:
    loose = {role: getattr(choices, role) for role in ("by", "weights", "frequency")}
    loose = {role: value for role, value in loose.items() if _is_array(value, source, role)}
    in_index = [name for name in as_list(None if "by" in loose else choices.by) if _is_index_level(source, name)]
    if not loose and not in_index:
        return source, choices
    table = source.table if isinstance(source, InMemory) else source.collect()
    columns, orders = dict(table.columns), dict(source.orders)
    names: dict[str, str] = {}
    levels = [(None, source.index.get_level_values(name)) for name in in_index if source.index is not None]
    for role, values in [*loose.items(), *levels]:
        column, order = loose_column(values, source.index)
        if len(column) != len(table):
            raise DataError(f"`{role}` has {len(column):,} values, but the data have {len(table):,} rows.")
        name = str(getattr(values, "name", None) or {"by": "group"}.get(str(role), role))
        # `by=frame["site"]` is the frame's own column, which must not also be a variable.
        while name in columns and not _same_values(columns[name], column):
            name += "_"
        columns[name] = column
        orders |= {name: order} if order else {}
        names |= {role: name} if role else {}
    attached = InMemory(replace(table, columns=columns), orders, source.index, owner=source)
    attached.notes.extend(source.notes)
    attached.files = source.files
    return attached, replace(choices, **names)


def _is_index_level(source: Source, name: Any) -> bool:
    return source.index is not None and name in source.index.names and str(name) not in source.head.columns


def _same_values(first: Any, second: Any) -> bool:
    ours, theirs = (map(str, as_objects(column[:2000])) for column in (first, second))
    return list(ours) == list(theirs)
