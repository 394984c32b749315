"""What there is to say about a result, before it takes the form of text or of a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.methods.description.description import Description
from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present.columns import formatted_column, formatted_rows, is_figures
from partita.present.formats import without_exponents
from partita.present.headings import Headings, Holds
from partita.present.wording import Wording
from partita.rows.labels import natural_order
from partita.vocabulary.schema import Schema

F_TEST = ("f", "df1", "df2", "p_value")
_KEYS = {"variable": Holds.COLUMNS, "action": Holds.OWN_NAMES, "side": Holds.OWN_NAMES}


class Cells(NamedTuple):
    """A table as text, column by column."""

    headers: list[str]
    columns: list[list[str]]
    are_figures: list[bool]
    ranks: list[list[int]]
    """Each cell's place when its column is sorted, from 1; 0 where it is blank."""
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
    mixes_units: bool = False
    """Rows are on different scales, so each figure keeps its own significant digits."""
    wording: Wording = field(default_factory=lambda: Wording(Schema()))
    labels_hold: Holds | None = None
    """What the row labels are, where the name of the index does not say."""
    scale: float | Mapping[Any, float] = 0.0
    """About how widely the values behind the figures spread: all of them, or those of each variable. It tells rounding
    noise from a small figure."""
    whole_length: int = 0
    """Of the table, if `frame` is only its start."""

    def shown(self, most_rows: int, most_columns: int) -> pd.DataFrame:
        frame = self.frame.iloc[:most_rows] if len(self.frame) > most_rows else self.frame
        return frame.iloc[:, :most_columns] if self.columns is None and frame.shape[1] > most_columns else frame

    def positions(self, frame: pd.DataFrame) -> list[int]:
        names = list(frame.columns)
        return list(range(len(names))) if self.columns is None else [names.index(c) for c in self.columns if c in names]

    def cells(self, most_rows: int, most_columns: int = 40, *, words: bool = True) -> Cells:
        """Without `words`, the headings are the frame's own names, which users type, and p-values keep exponents."""
        frame, named = self.shown(most_rows, most_columns), self.columns is not None
        positions = self.positions(frame)
        every = [values for _, values in frame.items()]
        own, headings = [every[j] for j in positions], Headings(self.wording, words)
        names: list[Any] = [values.name for values in own]
        headers = headings.labels(names, Holds.OWN_NAMES) if named else headings.across(frame.columns)
        if self.mixes_units:
            columns = formatted_rows(frame.iloc[:, positions], map(self._scale_of, frame.index))
        else:
            columns = [
                headings.labels(values, _KEYS[name])
                if named and name in _KEYS
                else formatted_column(
                    frame, values, has_statistics=named, scale=self._scale_of(name), exponents=not words
                )
                for values, name in zip(own, names, strict=True)
            ]
        are_figures = [is_figures(values, has_statistics=named) for values in own]
        ranks = [
            _ranks(frame["log10_p"] if named and name == "p_value" and "log10_p" in frame else values, texts)
            for values, name, texts in zip(own, names, columns, strict=True)
        ]
        if has_labels(self.frame):
            heading, labels = headings.down(frame.index, self.labels_hold, has_statistics=named)
            headers, columns, are_figures = [heading, *headers], [labels, *columns], [False, *are_figures]
            ranks.insert(0, _ranks(frame.index.to_series(), labels))
        rows_left_out = max(len(self.frame), self.whole_length) - len(frame)
        return Cells(headers, columns, are_figures, ranks, rows_left_out, self.frame.shape[1] - frame.shape[1])

    def _scale_of(self, name: object) -> float:
        return self.scale.get(name, 0.0) if isinstance(self.scale, Mapping) else self.scale


def _ranks(values: "pd.Series[Any]", texts: list[str]) -> list[int]:
    """Figures sort by their unrounded values, and labels as they read."""
    if values.dtype.kind in "fiub":
        numbers = values.to_numpy(float)
        return list(np.where(np.isnan(numbers), 0, np.unique(numbers, return_inverse=True)[1] + 1).tolist())
    place = {text: rank for rank, text in enumerate(natural_order(set(texts)), 1)}
    return [place[text] if text else 0 for text in texts]


def has_labels(frame: pd.DataFrame) -> bool:
    """Whether the index says something. Flat tables keep their keys in columns."""
    is_flat = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    return not (is_flat and any(key in frame for key in ("variable", "group")))


class Marker(NamedTuple):
    name: str
    value: str
    overall: str
    effect_size: float
    v_test: float
    is_active: bool
    where: str = "overall"
    """Whose figure `overall` is: that of all rows or, of two groups, the other one's."""

    @property
    def text(self) -> str:
        return f"{self.name}: {self.value} against {self.overall} {self.where}"

    @property
    def strength(self) -> str:
        return f"v = {self.v_test:.1f}{', active' * self.is_active}"


class Portrait(NamedTuple):
    group: str
    size: str
    colour: str
    markers: list[Marker]
    left_out: int
    built_from: Sequence[Marker] = ()
    """The markers among the variables that built the groups, which are listed apart."""


@dataclass
class Section:
    title: str
    findings: list[str]
    """With their statistics. A printout opens with them; in a report they stand at the head of their section."""
    listings: list[Listing] = field(default_factory=list)
    portraits: list[Portrait] = field(default_factory=list)
    portraits_left_out: int = 0
    portraits_reading: str = ""
    """What the portraits leave out, and why."""
    plots: list[tuple[Any, str]] = field(default_factory=list)
    """Each a result and a kind of plot."""
    methods: str = ""
    results: str = ""
    """What it adds to the Results paragraphs."""
    remark: str = ""
    """What a report says after the findings."""
    terms: Sequence[str] = ()
    """What its statistics mean. A report adds to the remark those that no earlier section has explained."""
    answers_title: bool = False
    """The findings make no sense without the title, nor the section without them."""
    side_by_side: Description | Tabulation | None = None
    """The result whose groups this section shows side by side."""

    def findings_beyond(self, opening: Sequence[str]) -> list[str]:
        """Those that the opening has not already given, as a report prints them."""
        findings, told = map(without_exponents, self.findings), list(map(without_exponents, opening))
        return [x for x in findings if self.answers_title or not any(x in paragraph for paragraph in told)]


class Report(NamedTuple):
    title: str
    subtitle: str
    opening: list[str]
    """Paragraphs in plain words. The first is the answer."""
    points: list[str]
    """A sentence for each group, listed after the first paragraph."""
    sections: list[Section]
    notes: list[str]
    methods: list[str]
    results: Sequence[str] = ()
    """The Results paragraphs of a paper."""


@singledispatch
def own_sections(result: Result, full: bool) -> list[Section]:
    """What a result says by itself: with `full` for a report, without for a short printout."""
    raise NotImplementedError(type(result).__name__)
