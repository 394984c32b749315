"""Finding the table in a grid of cells: past titles, units, blank rows, totals and footnotes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from partita.sources.chunk import Chunk, Place
from partita.sources.columns import Column
from partita.sources.declarations import Declarations
from partita.sources.detect.cells import Row, as_text, filled, has_content, is_filled, joined_path
from partita.sources.detect.footers import footer
from partita.sources.detect.header_rows import (
    PLACEHOLDERS,
    ROWS_TO_JUDGE,
    Header,
    column_paths,
    guessed_header,
    holds_units,
    stated_header,
)
from partita.sources.detect.merges import Merge, fill_down, filled_across
from partita.sources.detect.question_names import questions_named
from partita.sources.detect.spelling import Spelling
from partita.sources.source import MOST_NOTES
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.notes import Note, note_on


@dataclass
class Grid:
    """A table's place among the rows of a file or a sheet."""

    place: Place
    spelling: Spelling
    keeps_totals: bool
    header_lines: Any = None
    """The option `header`."""
    keeps_rows: bool = False
    merges: Sequence[Merge] = ()
    header_rows: list[list[Any]] = field(default_factory=list)
    width: int = 0
    """The number of fields on a row, with any empty ones after the last column."""
    columns: dict[str, int] = field(default_factory=dict)
    declared: Declarations = field(default_factory=Declarations)

    @property
    def header(self) -> list[Any]:
        return self.header_rows[0]

    def where(self, row: Row) -> Note:
        return self.place.at(row.line)

    def start(self, rows: Sequence[Row], *, is_whole: bool) -> Chunk:
        """Find the header among the first rows, and give the table under it."""
        blanks = [row for row in rows if self.keeps_rows and not filled(row)]
        rows = list(filter(has_content, rows))
        if not rows:
            raise DataError("nothing_to_read", place=self.place.at(1))
        if lines := as_list(self.header_lines):
            header = stated_header(rows, lines, self.spelling, self.place)
        else:
            header = guessed_header(rows, self.spelling, self.place)
        own, body = rows[header.top : header.end], rows[header.end :]
        self.header_rows = [row.cells for row in own]
        notes = [Note("lines_above_header", count=header.top, place=self.where(own[0]))] if header.top else []
        if len(own) > 1:
            notes.append(Note("header_of_rows", count=len(own), place=self.where(own[0])))
        kept_once = fill_down(body, self.merges, holds_counts=self.keeps_totals)
        notes += note_on("merged_numbers", dict.fromkeys(map(self.where, kept_once)))
        notes += self._name_columns(header, body)
        if body and not lines and holds_units(body[0], body[1:ROWS_TO_JUDGE], self.spelling):
            notes.append(Note("units_row", place=self.where(body.pop(0))))
        chunk = self.chunk(sorted([*body, *(row for row in blanks if row.line > own[-1].line)]), is_last=is_whole)
        return replace(chunk, notes=[*notes, *chunk.notes])

    def chunk(self, rows: Sequence[Row], *, is_last: bool) -> Chunk:
        body, notes = [], []
        for row in filter(has_content, rows):
            if note := self._why_aside(row):
                notes.append(note)
            else:
                body.append(row)
        # As in a narrow table, a row to be scored may have only one cell filled.
        is_data = self.keeps_rows and bool(body) and len(body[-1].cells) >= self.width
        n_columns = min(len(self.columns), 2) if is_data else len(self.columns)
        last = footer(body, self.place, n_columns, keeps_totals=self.keeps_totals) if is_last else []
        body, notes = body[: len(body) - len(last)], [*notes, *dict.fromkeys(last)][:MOST_NOTES]
        if self.keeps_rows:
            body = sorted([*body, *self._blank_rows(rows, body[-1].line if last else np.inf)])
        spare = [position for position in range(self.width) if position not in self.columns.values()]
        needed = max(self.columns.values()) + 1
        for row in body:
            if len(row.cells) != needed and (len(row.cells) < needed or any(map(is_filled, row.cells[needed:]))):
                raise DataError("ragged_row", expected=needed, place=self.where(row), found=len(row.cells))
            if spare and any(is_filled(row.cells[position]) for position in spare if position < needed):
                raise DataError("value_without_column", place=self.where(row))
        cells = list(zip(*(row.cells for row in body), strict=False)) or [()] * needed
        columns = {name: _column(cells[position]) for name, position in self.columns.items()}
        return Chunk(columns, [row.line for row in body], self.place, self.spelling, notes=notes)

    def _blank_rows(self, rows: Sequence[Row], last_line: float) -> list[Row]:
        """The rows of only separators. One that is shorter than the others is filled out."""
        lines = (row.line for row in rows if len(row.cells) >= min(self.width, 2) and not filled(row))
        return [Row(line, [""] * (max(self.columns.values()) + 1)) for line in lines if line <= last_line]

    def _name_columns(self, header: Header, body: Sequence[Row]) -> list[Note]:
        paths, notes = self._paths(header), []
        self.width = Counter(len(row.cells) for row in body).most_common(1)[0][0] if body else len(paths)
        ends_filled = (is_filled(row.cells[-1]) for row in body if len(row.cells) == self.width)
        if self.width == len(paths) + 1 and any(paths[-1]) and sum(ends_filled) > len(body) / 2:
            self._refuse_unless_row_names(body)
            paths = [(), *paths]
        for position, path in enumerate(paths):
            name = joined_path(path)
            if not name and not any(is_filled(row.at(position)) for row in body):
                continue
            name = stem = name or f"column_{position + 1}"
            while name in self.columns:
                name = f"{name}_{position + 1}"
                notes.append(Note("column_renamed", name=stem, renamed=name))
            self.columns[name] = position
        wording = header.wording or Row(0, [])
        captions = {
            name: text for name, j in self.columns.items() if (text := as_text(wording.at(j))) not in ("", name)
        }
        questions = questions_named({name: paths[j] for name, j in self.columns.items()}, captions)
        self.declared = Declarations(captions=captions, questions=questions)
        return notes

    def _paths(self, header: Header) -> list[tuple[str, ...]]:
        if len(header.naming) == 1:
            return column_paths(header.naming)
        naming = filled_across(header.naming, self.merges)
        # Where a sheet merges its names, it has said how far each one reaches.
        paths = column_paths(naming, spreads=naming == header.naming)
        return [(outer, *(name for name in inner if name not in PLACEHOLDERS)) for outer, *inner in paths]

    def _refuse_unless_row_names(self, body: Sequence[Row]) -> None:
        """R leaves the column of row names out of the header."""
        if len({row.cells[0] for row in body}) < len(body):
            raise DataError("short_header", expected=self.width - 1, place=self.where(body[0]), found=self.width)

    def _why_aside(self, row: Row) -> Note | None:
        first = row.cells[0]
        if row.cells in self.header_rows and len(self.columns) > 1:
            return Note("repeated_header", place=self.where(row))
        is_comment = isinstance(first, str) and first.startswith("#") and len(row.cells) < self.width
        return Note("comment_row", place=self.where(row)) if is_comment else None


def _column(cells: Sequence[Any]) -> Column:
    if set(map(type, cells)) <= {str}:
        return pa.array(cells, pa.large_string())
    values = list(map(_value, cells))
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        return pa.array(values, pa.int64()) if None in values else np.array(values, dtype=np.int64)
    return np.array(values, dtype=float if kinds <= {int, float} else object)


def _value(cell: Any) -> Any:
    """A sheet stores every number as a float, even an id."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
