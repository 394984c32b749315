"""How the cells of a row compare with the columns under them: as more of the same, or as their names."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from partita.sources.detect.cells import Row, as_text, filled, is_number, is_year
from partita.sources.detect.spelling import Spelling

# Dates, times, and numbers with a unit or a flag.
_FIGURE = re.compile(r"\d+[-/.:]\d+[-/.:]\d+.*|[$€£<]?-?[\d.,]*\d ?(%|\*+|(?<= )[a-z]{1,3})?")


class Looks(Enum):
    NUMBER = auto()
    """A number or a date, as data are."""
    LEVEL = auto()
    """One of the labels below it."""
    OVER_NUMBERS = auto()
    """A word over numbers or dates, or a year over numbers that are no years."""
    NEW_LEVEL = auto()
    """A word that is absent from a column of a few recurring labels."""
    TICK = auto()
    """The only word of its column, which is otherwise blank."""
    UNTOLD = auto()


def looks_of(row: Row, below: Sequence[Row], spelling: Spelling) -> dict[int, Looks]:
    """For each cell that holds a value."""
    below = [other for other in below if other.cells != row.cells]
    looks = {}
    for position in filled(row):
        column = [text for other in below if (text := as_text(other.at(position))) and not _is_gap(text, spelling)]
        if not _is_gap(cell := as_text(row.cells[position]), spelling):
            looks[position] = _looks(cell, column, len(below))
    return looks


def _is_gap(text: str, spelling: Spelling) -> bool:
    return text.startswith(":") or spelling.is_gap_word(text)


def is_figure(text: str) -> bool:
    return is_number(text) or _FIGURE.fullmatch(text) is not None


def _looks(cell: str, column: list[str], n_rows: int) -> Looks:
    levels = set(column)
    if levels == {cell} and len(column) < n_rows and not is_figure(cell):
        return Looks.TICK
    is_numeric = 2 * sum(map(is_figure, column)) >= len(column) > 0
    if is_figure(cell):
        is_name = is_numeric and is_year(cell) and 4 * sum(map(is_year, column)) < len(column)
        return Looks.OVER_NUMBERS if is_name else Looks.NUMBER
    if cell in levels:
        return Looks.LEVEL
    if is_numeric:
        return Looks.OVER_NUMBERS
    return Looks.NEW_LEVEL if 0 < 2 * len(levels) <= len(column) else Looks.UNTOLD
