"""Finding the table in a grid of cells: past titles, units, blank rows, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from partita.sources.chunk import Chunk, Place
from partita.sources.columns import Column
from partita.sources.detect.spelling import Spelling
from partita.sources.source import MOST_NOTES
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import folded, names_a_mean, names_a_statistic, names_a_total, trimmed
from partita.vocabulary.notes import Note

_NUMBER = re.compile(r"[-+−]?[\d.,' \xa0\u202f]*\d([eE][-+]?\d+)?")
_RULE = re.compile(r"[-=_*~+ ]*(---|===|___|\*\*\*)[-=_*~+ ]*")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]*(\D[23]?|/\d+ ?\D+)")
_REMARK = re.compile(r"\*|(source|quelle|notes?|remarks?|fuente)\s*:", re.IGNORECASE)
_ROWS_TO_JUDGE = 60


class Row(NamedTuple):
    line: int
    cells: list[Any]


def _is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row.cells) if _is_filled(cell)]


def _is_number(cell: Any) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None if isinstance(cell, str) else type(cell) in (int, float)


def _recurs(row: Row, position: int, others: Sequence[Row]) -> bool:
    return any(other.cells[position : position + 1] == row.cells[position : position + 1] for other in others)


def _repeats_a_label(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row starts with a word that other rows start with, as data do and headers do not."""
    return _is_filled(row.cells[0]) and not _is_number(row.cells[0]) and _recurs(row, 0, others)


def _whole_part(cell: Any) -> float:
    return (
        abs(cell) if not isinstance(cell, str) else float(re.sub(r"[.,]\d{1,2}$|[.,]\d{4,}$|\D", "", cell.strip()) or 0)
    )


def _outweighs(row: Row, positions: Sequence[int], others: Sequence[Row]) -> bool:
    """Whether most of the row's numbers exceed all those above them, as sums do."""
    larger = [
        all(
            _whole_part(other.cells[j]) < _whole_part(row.cells[j])
            for other in others
            if j < len(other.cells) and _is_number(other.cells[j])
        )
        for j in positions
        if _is_number(row.cells[j])
    ]
    return 2 * sum(larger) >= len(larger)


def _has_content(row: Row) -> bool:
    first = next(filter(_is_filled, row.cells), None)
    is_rule = isinstance(first, str) and _RULE.fullmatch(first) and _RULE.fullmatch("".join(map(str, row.cells)))
    return first is not None and not is_rule


@dataclass
class Grid:
    """A table's place among the rows of a file or a sheet."""

    place: Place
    spelling: Spelling
    keeps_totals: bool
    keeps_rows: bool = False
    header: list[Any] = field(default_factory=list)
    width: int = 0
    """The number of fields on a row, with any empty ones after the last column."""
    columns: dict[str, int] = field(default_factory=dict)

    def where(self, row: Row) -> Note:
        return self.place.at(row.line)

    def start(self, rows: Sequence[Row], *, is_whole: bool) -> Chunk:
        """Find the header among the first rows, and give the table under it."""
        blanks = [row for row in rows if self.keeps_rows and not _filled(row)]
        rows = list(filter(_has_content, rows))
        if not rows:
            raise DataError("nothing_to_read", place=self.place.at(1))
        top = _header_position(rows[:_ROWS_TO_JUDGE])
        notes = [Note("lines_above_header", count=top, place=self.where(rows[top]))] if top else []
        header, body = rows[top], rows[top + 1 :]
        self._refuse_headless(header, body[:_ROWS_TO_JUDGE])
        notes += self._name_columns(header.cells, body)
        if body and self._holds_units(body[0], body[1:_ROWS_TO_JUDGE]):
            notes.append(Note("units_row", place=self.where(body.pop(0))))
        chunk = self.chunk(sorted([*body, *(row for row in blanks if row.line > header.line)]), is_last=is_whole)
        return replace(chunk, notes=[*notes, *chunk.notes])

    def chunk(self, rows: Sequence[Row], *, is_last: bool) -> Chunk:
        body, notes = [], []
        for row in filter(_has_content, rows):
            if note := self._why_aside(row):
                notes.append(note)
            else:
                body.append(row)
        footer = self._footer(body) if is_last else []
        body, notes = body[: len(body) - len(footer)], [*notes, *footer][:MOST_NOTES]
        if self.keeps_rows:
            body = sorted([*body, *self._blank_rows(rows, body[-1].line if footer else np.inf)])
        spare = [position for position in range(self.width) if position not in self.columns.values()]
        needed = max(self.columns.values()) + 1
        for row in body:
            if len(row.cells) < needed or any(map(_is_filled, row.cells[needed:])):
                raise DataError("ragged_row", expected=needed, place=self.where(row), found=len(row.cells))
            if spare and any(_is_filled(row.cells[position]) for position in spare if position < needed):
                raise DataError("value_without_column", place=self.where(row))
        cells = list(zip(*(row.cells for row in body), strict=False)) or [()] * needed
        columns = {name: _column(cells[position]) for name, position in self.columns.items()}
        return Chunk(columns, [row.line for row in body], self.place, self.spelling, notes=notes)

    def _blank_rows(self, rows: Sequence[Row], last_line: float) -> list[Row]:
        """The rows of only separators. One that is shorter than the others is filled out."""
        lines = (row.line for row in rows if len(row.cells) >= min(self.width, 2) and not _filled(row))
        return [Row(line, [""] * (max(self.columns.values()) + 1)) for line in lines if line <= last_line]

    def _name_columns(self, header: list[Any], body: Sequence[Row]) -> list[Note]:
        self.header, notes = header, []
        self.width = Counter(len(row.cells) for row in body).most_common(1)[0][0] if body else len(header)
        ends_filled = [_is_filled(row.cells[-1]) for row in body if len(row.cells) == self.width]
        if self.width == len(header) + 1 and _is_filled(header[-1]) and sum(ends_filled) > len(body) / 2:
            self._refuse_unless_row_names(body)
            header = ["", *header]
        for position, cell in enumerate(header):
            name = trimmed(str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell or ""))
            if not name and not any(_is_filled(row.cells[position]) for row in body if position < len(row.cells)):
                continue
            name = stem = name or f"column_{position + 1}"
            while name in self.columns:
                name = f"{name}_{position + 1}"
                notes.append(Note("column_renamed", name=stem, renamed=name))
            self.columns[name] = position
        return notes

    def _refuse_unless_row_names(self, body: Sequence[Row]) -> None:
        """R leaves the column of row names out of the header."""
        if len({row.cells[0] for row in body}) < len(body):
            raise DataError("short_header", expected=self.width - 1, place=self.where(body[0]), found=self.width)

    def _refuse_headless(self, header: Row, below: Sequence[Row]) -> None:
        numbers = [cell for cell in header.cells if _is_number(cell)]
        if not _is_filled(header.cells[0]) or not numbers:
            return
        # Years, ages or wavelengths are fair column names. They follow a word, or there are many.
        values = np.array([float(re.findall(r"\d+(?:\.\d+)?", str(cell).replace(",", "."))[0]) for cell in numbers])
        steps, are_years = np.diff(values), ((values >= 1800) & (values <= 2100) & (values % 1 == 0)).all()
        is_even = len(steps) > 1 and steps[0] != 0 and (steps == steps[0]).all()
        is_scale = (steps > 0).all() and (not _is_number(header.cells[0]) or len(numbers) > 8)
        are_names = are_years or is_even or is_scale or 2 * len(numbers) <= len(_filled(header))
        if not are_names or _repeats_a_label(header, [row for row in below if row.cells != header.cells]):
            raise DataError("no_header", place=self.where(header))

    def _holds_units(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether the row has words, and no number, over the columns that hold numbers below it."""
        if len(below) < 2 or any(map(_is_number, row.cells)) or _repeats_a_label(row, below):
            return False
        over_numbers = [
            str(cell).strip()
            for position, cell in enumerate(row.cells)
            if 2 * sum(_is_number(other.cells[position]) for other in below if position < len(other.cells)) > len(below)
        ]
        words = [cell for cell in over_numbers if cell and not self.spelling.is_gap_word(cell)]
        if over_numbers and not words:
            return not _is_filled(row.cells[0]) and all(cell == "-" for cell in over_numbers)
        return bool(words) and 2 * len(words) >= len(over_numbers) and all(map(_UNIT.fullmatch, words))

    def _why_aside(self, row: Row) -> Note | None:
        first = row.cells[0]
        if row.cells == self.header and len(self.columns) > 1:
            return Note("repeated_header", place=self.where(row))
        is_comment = isinstance(first, str) and first.startswith("#") and len(row.cells) < self.width
        return Note("comment_row", place=self.where(row)) if is_comment else None

    def _footer(self, body: list[Row]) -> list[Note]:
        """A note for each of the last rows that is not data."""
        notes: list[Note] = []
        while (end := len(body) - len(notes) - 1) > 0 and (code := self._why_footer(body[end], body[:end])):
            notes.append(Note(code, place=self.where(body[end]), word=body[end].cells[_filled(body[end])[0]]))
        # By itself a last row called SD or Max may be South Dakota or a name.
        return [] if all(note.code == "statistic_row" for note in notes) else notes[::-1]

    def _why_footer(self, row: Row, above: Sequence[Row]) -> str | None:
        first, *rest = _filled(row)
        word = row.cells[first]
        if not isinstance(word, str) or _is_number(word) or _recurs(row, first, above):
            return None
        may_be_data = len(self.columns) <= 2 or (self.keeps_rows and len(row.cells) >= self.width)
        if not rest and (not may_be_data or _REMARK.match(word)):
            return "remark_row"
        if self.keeps_totals or not all(_is_number(row.cells[j]) or row.cells[j] == word for j in rest):
            return None
        if names_a_mean(word) or (names_a_total(word) and (folded(word) == "total" or _outweighs(row, rest, above))):
            return "total_row"
        return "statistic_row" if names_a_statistic(word) else None


def _header_position(rows: Sequence[Row]) -> int:
    """The first row that spans the table, looking no further than the first row of data."""
    filled = [_filled(row) for row in rows]
    lower = filled[len(filled) // 2 :]
    usage = Counter(position for positions in lower for position in positions)
    used = [position for position, count in usage.items() if 2 * count > len(lower)] or [0]
    is_comment = [str(row.cells[0]).startswith("#") and len(row.cells) != len(rows[-1].cells) for row in rows]
    wide = [i for i, positions in enumerate(filled) if 2 * len(positions) > len(used) and not is_comment[i]]
    has_number = [any(map(_is_number, row.cells)) for row in rows] + [False, False]
    for i in wide:
        # A title such as "Results, 2020" can be as wide as a narrow table.
        precedes_header = has_number[i : i + 3] == [True, False, True] and len(filled[i + 1]) == len(used) <= 3
        if precedes_header and not _repeats_a_label(rows[i + 1], rows[i + 2 :]):
            return i + 1
        if i != wide[0] and (has_number[i] or _repeats_a_label(rows[i], rows[i + 1 :])):
            break
        # A header written by R lacks a field for the row names.
        is_one_short = len(filled[i]) == len(rows[i].cells) == max(used) and not has_number[i]
        if filled[i][-1] >= max(used) or (is_one_short and has_number[i + 1]):
            return i
    return wide[0] if wide else 0


def _column(cells: Sequence[Any]) -> Column:
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return pa.array(cells, pa.large_string())
    values = [None if cell == "" else cell for cell in cells]
    return np.array(values, dtype=float if kinds <= {int, float} else object)
