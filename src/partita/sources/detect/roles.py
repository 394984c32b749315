"""From a source and the user's choices to a schema: the role of every column."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.sources.columns import Kind, as_objects, kind_of
from partita.sources.detect.contents import Holds, examine
from partita.sources.detect.identifiers import has_few_repeats, looks_like_codes, why_identifier
from partita.sources.detect.spelling import Spelling
from partita.sources.engines import Engine
from partita.sources.frames import loose_column
from partita.sources.source import Source
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, names_counts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import ROLES, Reason, Schema

_UNUSABLE = {Holds.NOTHING: Reason.EMPTY, Holds.DATES: Reason.DATES, Holds.OBJECTS: Reason.OBJECTS}
_ROLE_OPTIONS = [f"`{role}`" for role in ROLES]


def column_finder(source: Source) -> Names:
    return _ArrayColumns(source.names) if source.names[:1] == ["x0"] else Names(source.names)


class _ArrayColumns(Names):
    """The columns of an array answer to their positions too."""

    def position(self, wanted: object) -> int:
        is_position = isinstance(wanted, int | np.integer) and -len(self.known) <= wanted < len(self.known)
        return int(str(wanted)) % len(self.known) if is_position else super().position(wanted)


def assign_roles(source: Source, options: Mapping[str, Any], *, with_labels: bool) -> tuple[Source, Schema]:
    """The source, with any arrays that were given beside it as further columns, and its schema."""
    if isinstance(source, Engine):
        schema, spelling = source.examine(partial(_roles_and_spelling, options, with_labels))
        source.learn(spelling)
        return source, schema
    source, special = _special_columns(source, options)
    schema, reserved = Schema().with_roles(special), [name for names in special.values() for name in names]
    if len(set(reserved)) < len(reserved):
        raise DataError("roles_overlap", roles=_ROLE_OPTIONS)
    if nested := [name for name in schema.by if kind_of(source.head.columns[name]) is Kind.OTHER]:
        raise DataError("unusable_groups", names=nested)

    finder, takes_all = column_finder(source), options.get("variables") is None
    chosen, excluded, declared = (
        finder.find_all(options.get(name)) for name in ("variables", "exclude", "categorical")
    )
    unwanted = {*excluded, *reserved}
    candidates = [
        name for name in dict.fromkeys(source.names if takes_all else chosen + declared) if name not in unwanted
    ]
    limits.VARIABLES.check(len(candidates))
    taken = {*candidates, *reserved}
    set_aside = {
        name: Reason.EXCLUDED if name in unwanted else Reason.NOT_CHOSEN for name in source.names if name not in taken
    }

    contents = examine(source, candidates)
    numeric, categorical, notes = [], [], []
    for name in candidates:
        holds, note = contents[name].holds, contents[name].note
        if name in declared or (holds is Holds.DATES and not takes_all):
            holds, note = holds if holds is Holds.OBJECTS else Holds.LABELS, None
        is_asked_for = not takes_all or name in declared
        notes += [note] if note else []
        if holds in _UNUSABLE:
            set_aside[name] = _UNUSABLE[holds]
        elif not is_asked_for and (reason := why_identifier(source, name, holds, schema)):
            set_aside[name] = reason
        elif holds is Holds.NUMBERS:
            numeric.append(name)
        elif with_labels:
            categorical.append(name)
            if not is_asked_for and has_few_repeats(source, name):
                notes.append(Note("many_levels", name=name))
        else:
            set_aside[name] = Reason.NOT_NUMERIC
    if takes_all:
        notes += note_on("may_be_codes", (name for name in numeric if looks_like_codes(source, name)))
    if takes_all and schema.frequency is None:
        notes += note_on("may_be_frequency", (name for name in numeric if names_counts(name)))
    return source, replace(
        schema,
        numeric=tuple(numeric),
        categorical=tuple(categorical),
        set_aside=set_aside,
        orders={name: source.orders[name] for name in (*schema.by, *categorical) if name in source.orders},
        declared=tuple(x for x in schema.by if x in declared or kind_of(source.head.columns[x]) is Kind.LABEL),
        typed_as_text=source.spelling.untyped or source.has_folder_labels,
        captions=source.declared.captions,
        notes=tuple(notes),
        files=source.files,
    )


def _roles_and_spelling(options: Mapping[str, Any], with_labels: bool, first_rows: Source) -> tuple[Schema, Spelling]:
    if any(_is_loose(item) for role in ROLES for item in _items(first_rows, role, options.get(role))):
        raise DataError("roles_must_name_columns", roles=_ROLE_OPTIONS)
    return assign_roles(first_rows, options, with_labels=with_labels)[1], first_rows.spelling


def _special_columns(source: Source, options: Mapping[str, Any]) -> tuple[Source, dict[str, list[str]]]:
    """The columns of each role. Values that were given for each row become columns of the source."""
    wanted = {role: _items(source, role, options.get(role)) for role in ROLES}
    if any(_is_loose(item) for items in wanted.values() for item in items):
        chunk = source.collect()
        columns, orders = dict(chunk.columns), {}

        def attach(role: str, values: Any) -> str:
            column, order = loose_column(values, source.index)
            if len(column) != len(chunk):
                raise DataError("wrong_length", role=role, count=len(column), rows=len(chunk))
            name = str(getattr(values, "name", None) or ROLES[role].shown_as)
            # `by=frame["site"]` is the frame's own column, which must not also be a variable.
            while name in columns and not _same_values(columns[name], column):
                name += "_"
            columns[name] = column
            orders.update({name: order} if order else {})
            return name

        wanted = {role: [attach(role, x) if _is_loose(x) else x for x in items] for role, items in wanted.items()}
        source = source.holding(replace(chunk, columns=columns), orders)
    finder = column_finder(source)
    return source, {
        role: finder.find_all(items) if ROLES[role].takes_several else list(map(finder.find, items))
        for role, items in wanted.items()
    }


def _is_loose(value: Any) -> bool:
    """Whether an option gives one value per row, and does not name a column."""
    return value is not None and not np.isscalar(value)


def _items(source: Source, role: str, given: Any) -> list[Any]:
    """A role's option as a list whose items are column names, or one value for each row."""
    if given is None or not ROLES[role].takes_several:
        return [] if given is None else [given]
    if isinstance(given, pd.MultiIndex | pd.DataFrame):
        frame = given.to_frame(index=False) if isinstance(given, pd.MultiIndex) else given
        return [column for _, column in frame.items()]
    if not isinstance(given, list | tuple):
        given = [given]
    elif not any(map(_is_loose, given[:9])):
        texts = set(map(str, given))
        names_columns = len(texts) == len(given) and texts <= set(source.names)
        if not names_columns and (len(given) == source.n_rows or len(texts) < len(given) or len(given) > 8):
            return [given]
    index: Any = source.index
    return [index.get_level_values(item) if _is_index_level(source, item) else item for item in given]


def _is_index_level(source: Source, name: Any) -> bool:
    is_level = source.index is not None and isinstance(name, str) and name in source.index.names
    return is_level and name not in source.head.columns


def _same_values(first: Any, second: Any) -> bool:
    ours, theirs = (map(str, as_objects(column[:2000])) for column in (first, second))
    return list(ours) == list(theirs)
