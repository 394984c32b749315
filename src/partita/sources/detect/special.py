"""The columns that the user or the file gives a special role, and finding columns by name."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from partita.sources.answers import only_answer
from partita.sources.columns import as_objects
from partita.sources.detect.census import is_whole
from partita.sources.frames import loose_column
from partita.sources.source import Source
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list, names_counts
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import ROLES, Schema


class ColumnFinder(Names):
    """A question stands for its tick boxes, and the columns of an array answer to their positions too."""

    def __init__(self, source: Source) -> None:
        self.boxes = {name: boxes for name, boxes in source.declared.questions.items() if name not in source.names}
        self.columns = source.head.columns
        self.n_positions = len(source.names) if source.names[:1] == ["x0"] else 0
        super().__init__([*source.names, *self.boxes])

    def position(self, wanted: object) -> int:
        is_position = isinstance(wanted, int | np.integer) and -self.n_positions <= wanted < self.n_positions
        return int(str(wanted)) % self.n_positions if is_position else super().position(wanted)

    def find_all(self, wanted: Any) -> list[str]:
        return list(
            dict.fromkeys(column for name in super().find_all(wanted) for column in self.boxes.get(name, [name]))
        )

    def with_answers(self, wanted: Any) -> tuple[list[str], dict[str, str]]:
        """The columns; and the names such as 'drinks: tea', each with the column that would list that answer."""
        names = as_list(wanted)
        unknown = [name for name in names if isinstance(name, str) and ": " in name and name not in self.columns]
        answers = {name: column for name in unknown for column in self.columns if name.startswith(f"{column}: ")}
        return self.find_all([name for name in names if str(name) not in answers]), answers


def with_questions(source: Source, multiple: Any) -> dict[str, tuple[str, ...]]:
    """The questions that the user names, each with its columns. The source remembers those of several columns."""
    finder = ColumnFinder(source)
    if isinstance(multiple, Mapping):
        asked = {str(question): tuple(finder.find_all(columns)) for question, columns in multiple.items()}
    else:
        asked = {name: finder.boxes.get(name, (name,)) for name in Names.find_all(finder, multiple)}
    taken = {column for columns in asked.values() for column in columns}
    kept = {question: boxes for question, boxes in source.declared.questions.items() if taken.isdisjoint(boxes)}
    source.declared = replace(
        source.declared, questions=kept | {x: boxes for x, boxes in asked.items() if len(boxes) > 1}
    )
    return asked


def special_roles(
    source: Source, questions: Mapping[str, tuple[str, ...]], options: Mapping[str, Any]
) -> tuple[Source, Schema]:
    """A schema of the special roles alone. Values that were given for each row become columns of the source."""
    source, special = _special_columns(_with_grouping_questions(source, questions, options.get("by")), options)
    reserved = [name for names in special.values() for name in names]
    # The groups may be the strata or the units themselves.
    apart = [name for role, names in special.items() if role not in ("strata", "unit") for name in names]
    measured = [name for role, names in special.items() if ROLES[role].holds_numbers for name in names]
    if len(set(apart)) < len(apart) or any(reserved.count(name) > 1 for name in measured):
        raise DataError("roles_overlap", roles=[f"`{role}`" for role, names in special.items() if names])
    schema, name = Schema().with_roles(special), source.declared.weights
    named = (ColumnFinder(source).with_answers(options.get(option))[0] for option in ("variables", "exclude"))
    if name is None or schema.weights or schema.frequency or any(name in names for names in (reserved, *named)):
        return source, schema
    # Large whole weights on a wide table stand for a population, not for rows that were observed.
    values = source.collect([name]).numbers(name)
    is_count = is_whole(values) and (names_counts(name) or len(source.names) <= 5 or np.nanmean(values) < 100)
    role = "frequency" if is_count else "weights"
    return source, schema.with_roles({role: [name]}).noting(Note("declared_weights", name=name, role=role))


def _with_grouping_questions(source: Source, multiple: Mapping[str, tuple[str, ...]], by: Any) -> Source:
    """A tool may give each answer to a question its own column. As `by`, they are one column again."""
    finder, listed = ColumnFinder(source), {column for columns in multiple.values() for column in columns}
    if not finder.boxes:
        return source
    wanted = Names.find_all(finder, [x for x in _items(source, "by", by) if not _is_loose(x)])
    questions = {x: finder.boxes[x] for x in wanted if x in finder.boxes and listed.isdisjoint(finder.boxes[x])}
    if not questions:
        return source
    chunk, boxes = source.collect(), {box for own in questions.values() for box in own}
    columns = {name: column for name, column in chunk.columns.items() if name not in boxes}
    columns |= {question: only_answer(chunk, question, own) for question, own in questions.items()}
    return source.holding(replace(chunk, columns=columns, matrix=None))


def _special_columns(source: Source, options: Mapping[str, Any]) -> tuple[Source, dict[str, list[str]]]:
    """The columns of each role. Values that were given for each row become columns of the source."""
    wanted = {role: _items(source, role, options.get(role)) for role in ROLES}
    if any(_is_loose(item) for items in wanted.values() for item in items):
        if source.is_remote:
            raise DataError("roles_must_name_columns", roles=[f"`{role}`" for role, items in wanted.items() if items])
        chunk = source.collect()
        columns: dict[str, Any] = {}
        known, orders = ChainMap(columns, cast(Any, chunk.columns)), {}

        def attach(role: str, values: Any) -> str:
            column, order = loose_column(values, source.index)
            if len(column) != len(chunk):
                raise DataError("wrong_length", role=role, count=len(column), rows=len(chunk))
            name = str(getattr(values, "name", None) or ROLES[role].shown_as)
            # `by=frame["site"]` is the frame's own column, which must not also be a variable.
            while name in known and not _same_values(known[name], column):
                name += "_"
            columns[name] = column
            orders.update({name: order} if order else {})
            return name

        wanted = {role: [attach(role, x) if _is_loose(x) else x for x in items] for role, items in wanted.items()}
        source = source.holding(replace(chunk.with_columns(columns), matrix=chunk.matrix), orders)
    finder = ColumnFinder(source)
    return source, {
        role: finder.find_all(items) if ROLES[role].takes_several else list(map(finder.find, items))
        for role, items in wanted.items()
    }


def _is_loose(value: Any) -> bool:
    """Whether an option gives one value per row, and does not name a column."""
    return value is not None and not np.isscalar(value)


def _items(source: Source, role: str, given: Any) -> list[Any]:
    """A role's option as a list whose items are column names, or one value for each row."""
    if isinstance(given, tuple) and str(given) in source.names:
        return [str(given)]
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
    given = [str(item) if isinstance(item, tuple) and str(item) in source.names else item for item in given]
    return [index.get_level_values(item) if _is_index_level(source, item) else item for item in given]


def _is_index_level(source: Source, name: Any) -> bool:
    is_level = source.index is not None and isinstance(name, str) and name in source.index.names
    return is_level and name not in source.head.columns


def _same_values(first: Any, second: Any) -> bool:
    ours, theirs = (map(str, as_objects(column[:2000])) for column in (first, second))
    return list(ours) == list(theirs)
