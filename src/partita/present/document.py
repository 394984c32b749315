"""What there is to say about a result, before it takes the form of text or of a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from partita.present.formats import formatted_column, is_figures, plain


class Cells(NamedTuple):
    """A table as text, column by column."""

    headers: list[str]
    columns: list[list[str]]
    are_figures: list[bool]
    rows_left_out: int
    columns_left_out: int


@dataclass(frozen=True)
class Listing:
    title: str
    frame: pd.DataFrame
    reading: str = ""
    """One line on how to read it."""
    columns: Sequence[str] | None = None
    """The columns to show. If they are named, they are statistics; if not, the data's own variables or axes."""
    most_rows: int = 12

    def shown(self, most_rows: int, most_columns: int) -> pd.DataFrame:
        frame = self.frame.iloc[:most_rows]
        return frame.iloc[:, :most_columns] if self.columns is None else frame

    def positions(self, frame: pd.DataFrame) -> list[int]:
        names = list(frame.columns)
        return list(range(len(names))) if self.columns is None else [names.index(c) for c in self.columns if c in names]

    def cells(self, most_rows: int, most_columns: int = 40) -> Cells:
        frame, named = self.shown(most_rows, most_columns), self.columns is not None
        positions = self.positions(frame)
        headers = [plain(frame.columns[j]) for j in positions]
        columns = [formatted_column(frame, j, has_statistics=named) for j in positions]
        are_figures = [is_figures(frame, j, has_statistics=named) for j in positions]
        if has_labels(self.frame):
            headers.insert(0, plain(frame.index.name or ""))
            columns.insert(0, [plain(label) for label in frame.index])
            are_figures.insert(0, False)
        return Cells(headers, columns, are_figures, len(self.frame) - len(frame), self.frame.shape[1] - frame.shape[1])


def has_labels(frame: pd.DataFrame) -> bool:
    """Whether the index says something. Flat tables keep their keys in columns."""
    is_flat = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    return not (is_flat and any(key in frame for key in ("variable", "group")))


class Marker(NamedTuple):
    text: str
    is_higher: bool
    strength: str
    """Its v-test and p-value, or the word that it is active."""


class Portrait(NamedTuple):
    group: str
    size: str
    markers: list[Marker]
    left_out: int


@dataclass
class Section:
    title: str
    findings: list[str]
    listings: list[Listing] = field(default_factory=list)
    portraits: list[Portrait] = field(default_factory=list)
    portraits_left_out: int = 0
