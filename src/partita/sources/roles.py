"""From a source and the user's choices to a schema: the role of every column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.sources.columns import Kind, as_objects, kind_of
from partita.sources.engines import Engine
from partita.sources.frames import loose_column
from partita.sources.source import InMemory, Source
from partita.sources.spelling import Spelling
from partita.sources.survey import (
    Finding,
    Holds,
    differs_on_every_row,
    has_few_repeats,
    looks_like_codes,
    names_rows,
    numbers_rows,
    numbers_rows_of_groups,
    survey,
)
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, names_counts
from partita.vocabulary.phrases import named, quoted
from partita.vocabulary.schema import EMPTY, EXCLUDED, NOT_CHOSEN, NOT_NUMERIC, ROW_NAMES, Schema

_UNUSABLE = {Holds.NOTHING: EMPTY, Holds.DATES: "dates or times", Holds.OBJECTS: "neither numbers nor labels"}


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
    if isinstance(source, Engine):
        schema, spelling = source.examine(partial(_roles_and_spelling, choices, with_labels))
        source.head = replace(source.head, spelling=spelling)
        return source, schema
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
        elif not is_asked_for and (reason := _why_identifier(source, name, holds, by, frequency)):
            set_aside[name] = reason
        elif holds is Holds.NUMBERS:
            numeric.append(name)
        elif with_labels:
            categorical.append(name)
            if not is_asked_for and has_few_repeats(source, name):
                notes.append(
                    f"{quoted(name)} has nearly as many levels as rows. If it is an identifier, use `exclude`."
                )
        else:
            set_aside[name] = NOT_NUMERIC
    if chosen is None and (codes := [name for name in numeric if looks_like_codes(source, name)]):
        notes.append(
            f"Taken as numeric, but with only a few whole values: {named(codes)}. List codes in `categorical`."
        )
    if frequency is None and chosen is None and (counts := [name for name in numeric if names_counts(name)]):
        notes.append(f"{named(counts)} was taken as a variable. If it says how often a row occurs, use `frequency`.")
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


def _roles_and_spelling(choices: Choices, with_labels: bool, first_rows: Source) -> tuple[Schema, Spelling]:
    if any(map(_is_loose, [*_factors(first_rows, choices.by), choices.weights, choices.frequency])):
        raise DataError("With Dask or Spark, `by`, `weights` and `frequency` must name columns.")
    return assign_roles(first_rows, choices, with_labels=with_labels)[1], first_rows.head.spelling


def _why_identifier(source: Source, name: str, holds: Holds, by: list[str], frequency: str | None) -> str | None:
    # A row that stands for many has values that are not its own alone.
    is_one_each = frequency is None or np.nansum(source.head.numbers(frequency)) <= 1.1 * len(source.head)
    if holds is not Holds.NUMBERS:
        is_unique = is_one_each and differs_on_every_row(source, name)
        return ROW_NAMES if is_unique else None
    if names_rows(source, name) or (is_one_each and numbers_rows(source, name)):
        return "an identifier: it numbers the rows"
    if is_one_each and by and numbers_rows_of_groups(source, name, by[0]):
        return "an identifier: it numbers the rows of each group"
    return None


def _is_loose(value: Any) -> bool:
    """Whether an option gives one value per row, and does not name a column."""
    return value is not None and not np.isscalar(value)


def _factors(source: Source, by: Any) -> list[Any]:
    """`by` as a list whose items are column names or one label per row."""
    if isinstance(by, pd.MultiIndex | pd.DataFrame):
        return [column for _, column in (by.to_frame(index=False) if isinstance(by, pd.MultiIndex) else by).items()]
    if not isinstance(by, list | tuple):
        by = [] if by is None else [by]
    elif not any(map(_is_loose, by[:9])):
        texts = set(map(str, by))
        names_columns = len(texts) == len(by) and texts <= set(source.names)
        if not names_columns and (len(by) == source.n_rows or len(texts) < len(by) or len(by) > 8):
            return [by]
    index: Any = source.index
    return [index.get_level_values(item) if _is_index_level(source, item) else item for item in by]


def _attach_arrays(source: Source, choices: Choices) -> tuple[Source, Choices]:
    wanted = {"by": _factors(source, choices.by), "weights": [choices.weights], "frequency": [choices.frequency]}
    if not any(_is_loose(value) for values in wanted.values() for value in values):
        return source, choices
    table = source.collect()
    columns, orders = dict(table.columns), dict(source.orders)

    def attach(role: str, values: Any) -> str:
        column, order = loose_column(values, source.index)
        if len(column) != len(table):
            raise DataError(f"`{role}` has {len(column):,} values, but the data have {len(table):,} rows.")
        name = str(getattr(values, "name", None) or {"by": "group"}.get(role, role))
        # `by=frame["site"]` is the frame's own column, which must not also be a variable.
        while name in columns and not _same_values(columns[name], column):
            name += "_"
        columns[name] = column
        orders.update({name: order} if order else {})
        return name

    names = {role: [attach(role, x) if _is_loose(x) else x for x in values] for role, values in wanted.items()}
    attached = InMemory(replace(table, columns=columns), orders, source.index, owner=source)
    attached.notes.extend(source.notes)
    attached.files = source.files
    return attached, replace(choices, by=names["by"], weights=names["weights"][0], frequency=names["frequency"][0])


def _is_index_level(source: Source, name: Any) -> bool:
    is_level = source.index is not None and isinstance(name, str) and name in source.index.names
    return is_level and name not in source.head.columns


def _same_values(first: Any, second: Any) -> bool:
    ours, theirs = (map(str, as_objects(column[:2000])) for column in (first, second))
    return list(ours) == list(theirs)
