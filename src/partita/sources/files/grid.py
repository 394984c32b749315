"""Finding the table in a grid of cells: past titles, units, blank rows, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from partita.sources.columns import Column
from partita.sources.spelling import Spelling
from partita.sources.table import Table
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import names_a_mean, names_a_total, trimmed
from partita.vocabulary.phrases import counted, quoted

_NUMBER = re.compile(r"[-+−]?[\d.,' \xa0\u202f]*\d([eE][-+]?\d+)?")
_RULE = re.compile(r"[-=_*~+ ]*(---|===|___|\*\*\*)[-=_*~+ ]*")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]*(\D[23]?|/\d+ ?\D+)")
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


def _has_content(row: Row) -> bool:
    first = next(filter(_is_filled, row.cells), None)
    is_rule = isinstance(first, str) and _RULE.fullmatch(first) and _RULE.fullmatch("".join(map(str, row.cells)))
    return first is not None and not is_rule


@dataclass
class Grid:
    """A table's place among the rows of a file or a sheet."""

    place: str
    """How to cite a row, with {} for its number."""
    spelling: Spelling
    keeps_totals: bool
    notes: list[str]
    header: list[Any] = field(default_factory=list)
    width: int = 0
    """The number of fields on a row, with any empty ones after the last column."""
    columns: dict[str, int] = field(default_factory=dict)

    def where(self, row: Row) -> str:
        return self.place.replace("{}", str(row.line), 1)

    def start(self, rows: Sequence[Row], *, is_whole: bool) -> Table:
        """Find the header among the first rows, and give the table under it."""
        rows = list(filter(_has_content, rows))
        if not rows:
            raise DataError(f"There is nothing to read: {self.place.replace('{}', '1', 1)} and all after it are empty.")
        top = _header_position(rows[:_ROWS_TO_JUDGE])
        if top:
            self.notes.append(f"Skipped {counted(top, 'line')} above the header, which is {self.where(rows[top])}.")
        header, body = rows[top], rows[top + 1 :]
        self._refuse_headless(header)
        self._name_columns(header.cells, body)
        if body and self._holds_units(body[0], body[1:_ROWS_TO_JUDGE]):
            self._set_aside(body.pop(0), "it holds units or a second header, not data")
        return self.table(body, is_last=is_whole)

    def table(self, rows: Sequence[Row], *, is_last: bool) -> Table:
        body = [row for row in rows if _has_content(row) and not self._is_aside(row)]
        while is_last and len(body) > 1 and (reason := self._why_footer(body[-1], body[:-1])):
            self._set_aside(body.pop(), reason)
        spare = [position for position in range(self.width) if position not in self.columns.values()]
        needed = max(self.columns.values()) + 1
        for row in body:
            if len(row.cells) < needed or any(map(_is_filled, row.cells[needed:])):
                raise DataError(
                    f"The header has {counted(needed, 'field')}, but {self.where(row)} has {len(row.cells):,}. "
                    "Mend that line: quote a value that holds the separator, or check `separator`."
                )
            if spare and any(_is_filled(row.cells[position]) for position in spare if position < needed):
                raise DataError(f"There is a value under no column name on {self.where(row)}. Name its column.")
        cells = list(zip(*(row.cells for row in body), strict=False)) or [()] * needed
        columns = {name: _column(cells[position]) for name, position in self.columns.items()}
        return Table(columns, [row.line for row in body], self.place, self.spelling)

    def _name_columns(self, header: list[Any], body: Sequence[Row]) -> None:
        self.header = header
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
                self.notes.append(f"Two columns are called {quoted(stem)}; the later one is {quoted(name)} here.")
            self.columns[name] = position

    def _refuse_unless_row_names(self, body: Sequence[Row]) -> None:
        """R leaves the column of row names out of the header."""
        if len({row.cells[0] for row in body}) < len(body):
            raise DataError(
                f"The header has {counted(self.width - 1, 'field')}, but {self.where(body[0])} has {self.width:,}. "
                "Name every column, or check `separator`."
            )

    def _refuse_headless(self, header: Row) -> None:
        numbers = [cell for cell in header.cells if _is_number(cell)]
        if not _is_filled(header.cells[0]) or len(numbers) < 2 or 2 * len(numbers) <= len(_filled(header)):
            return
        # Years, ages or wavelengths are fair column names, and they come in order.
        steps = np.diff([float(re.findall(r"\d+(?:\.\d+)?", str(cell).replace(",", "."))[0]) for cell in numbers])
        if not ((steps > 0).all() or ((steps == steps[0]).all() and steps[0] < 0) or len(numbers) > 50):
            raise DataError(f"The table has no header: {self.where(header)} holds numbers. Add a line of column names.")

    def _holds_units(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether the row has words, and no number, over the columns that hold numbers below it."""
        if len(below) < 2 or any(map(_is_number, row.cells)):
            return False
        over_numbers = [
            str(cell).strip()
            for position, cell in enumerate(row.cells)
            if 2 * sum(_is_number(other.cells[position]) for other in below if position < len(other.cells)) > len(below)
        ]
        words = [cell for cell in over_numbers if cell and not self.spelling.gaps.is_word(cell)]
        if over_numbers and not words:
            return not _is_filled(row.cells[0]) and all(cell == "-" for cell in over_numbers)
        return bool(words) and 2 * len(words) >= len(over_numbers) and all(map(_UNIT.fullmatch, words))

    def _is_aside(self, row: Row) -> bool:
        first = row.cells[0]
        if row.cells == self.header and len(self.columns) > 1:
            self._set_aside(row, "it repeats the header")
        elif isinstance(first, str) and first.startswith("#") and len(row.cells) < self.width:
            self._set_aside(row, "it is a comment")
        else:
            return False
        return True

    def _why_footer(self, row: Row, above: Sequence[Row]) -> str | None:
        filled = _filled(row)
        first = row.cells[filled[0]]
        is_summary = (names_a_total(first) or names_a_mean(first)) and not self.keeps_totals
        is_remark = len(filled) == 1 and len(self.columns) > 2 and isinstance(first, str) and not _is_number(first)
        if not (is_summary or is_remark) or any(other.cells[filled[0] : filled[0] + 1] == [first] for other in above):
            return None
        if is_remark:
            return f"it holds only {quoted(first)}"
        is_bare = all(_is_number(row.cells[position]) or row.cells[position] == first for position in filled[1:])
        return f"{quoted(first)} sums up the other rows" if is_bare else None

    def _set_aside(self, row: Row, reason: str) -> None:
        note = f"Set aside {self.where(row)}: {reason}."
        if note not in self.notes and len(self.notes) < 20:
            self.notes.append(note)


def _header_position(rows: Sequence[Row]) -> int:
    """The first row that spans the table, looking no further than the first row of data."""
    filled = [_filled(row) for row in rows]
    lower = filled[len(filled) // 2 :]
    usage = Counter(position for positions in lower for position in positions)
    used = [position for position, count in usage.items() if 2 * count > len(lower)] or [0]
    is_comment = [str(row.cells[0]).startswith("#") and len(row.cells) != len(rows[-1].cells) for row in rows]
    wide = [i for i, positions in enumerate(filled) if 2 * len(positions) > len(used) and not is_comment[i]]
    for i in wide:
        if i != wide[0] and any(map(_is_number, rows[i].cells)):
            break
        # A header written by R lacks a field for the row names.
        is_one_short = len(filled[i]) == len(rows[i].cells) == max(used) and not any(map(_is_number, rows[i].cells))
        follows_data = i + 1 < len(rows) and any(map(_is_number, rows[i + 1].cells))
        if filled[i][-1] >= max(used) or (is_one_short and follows_data):
            return i
    return wide[0] if wide else 0


def _column(cells: Sequence[Any]) -> Column:
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return pa.array(cells, pa.large_string())
    values = [None if cell == "" else cell for cell in cells]
    return np.array(values, dtype=float if kinds <= {int, float} else object)
