"""From a tabulation's figures to the table as it is printed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from partita.methods.tabulation.tabulation import Tabulation
from partita.present.formats import plain
from partita.present.journal import effect_text, p_text
from partita.present.records import records
from partita.present.side_by_side import digits
from partita.present.side_by_side.digits import ABSENT, Style
from partita.present.side_by_side.extract import Bounds, Extract, Grid
from partita.present.side_by_side.footnotes import LOW_BASE_SIGN, footnotes
from partita.present.side_by_side.printed import Cell, Column, Figure, Line, PrintedTable, Role
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined
from partita.vocabulary.schema import MISSING_LEVEL

_TEST_HEADINGS = {"p_verdict": "p-value", "effect_size": "Effect size", "smd": "Std. diff."}


class _Place(NamedTuple):
    """A printed column: that of a group, or that of one figure of a group column's tests."""

    by: str | None
    group: int | None = None
    test: str = ""


def printed(tabulation: Tabulation, title: str | None = None, bounds: Bounds | None = None) -> PrintedTable:
    extract = Extract(tabulation, bounds)
    table = _Layout(extract).table(default_title(tabulation) if title is None else plain(title))
    return replace(table, footnotes=footnotes(extract, table))


def default_title(tabulation: Tabulation) -> str:
    names = tabulation.groups["by"].iloc[1:].unique()
    if tabulation.schema.unnamed:
        return "The groups side by side"
    return f"Characteristics by {joined(_by_caption(Wording(tabulation.schema), by) for by in names)}"


def _by_caption(wording: Wording, by: str) -> str:
    """A description's groups may cross several columns."""
    return wording.by() if by == wording.schema.by_name else wording.variable(by)


class _Layout:
    def __init__(self, extract: Extract) -> None:
        self.extract, self.tabulation = extract, extract.tabulation
        self.schema, self.wording = self.tabulation.schema, Wording(self.tabulation.schema)
        self.groups: Mapping[Any, Any] = self.tabulation.groups.to_dict("list")
        self.tests = {(test["by"], test["variable"]): test for test in self.tabulation.tests.to_dict("records")}
        self.places = list(self._places())
        self.letters = {self.groups["letter"][j] for j in extract.columns}
        self.share = digits.share_style(self.tabulation.n)
        self.share_statistic = "%" if self.schema.weights else "n (%)"
        self.has_letters = False

    def table(self, title: str) -> PrintedTable:
        lines = list(self._bases())
        for question, variables in groupby(records(self.extract.variables), lambda one: one.question):
            if isinstance(question, str):
                lines += self._question(question, [str(one.variable) for one in variables])
                continue
            for one in variables:
                name, shown = str(one.variable), str(one.shown)
                lines += self._levels(name) if shown == "levels" else self._numeric(name, shown == "median")
        return PrintedTable(title, [self._column(place) for place in self.places], lines, corner="Characteristic")

    def _places(self) -> Iterator[_Place]:
        for by, columns in groupby(self.extract.columns, self.groups["by"].__getitem__):
            yield from (_Place(by, j) for j in columns)
            tests = [test for (own, _), test in self.tests.items() if own == by]
            yield from (_Place(by, test=x) for x in _TEST_HEADINGS if not all(math.isnan(test[x]) for test in tests))

    def _column(self, place: _Place) -> Column:
        span = "" if place.by is None or self.schema.unnamed else _by_caption(self.wording, place.by)
        if place.group is None:
            is_banner = len(set(self.groups["by"])) > 2
            is_effect = place.test != "p_verdict"
            return Column(_TEST_HEADINGS[place.test], span=span if is_banner else "", stays_with_previous=is_effect)
        letter = self.groups["letter"][place.group] if self.has_letters else ""
        return Column(plain(self.groups["group"][place.group]), letter, span)

    def _cells(self, of_groups: Mapping[int, Cell], tested: str | None = None) -> list[Cell]:
        return [
            of_groups.get(place.group, Cell()) if place.group is not None else self._test_cell(place, tested)
            for place in self.places
        ]

    def _test_cell(self, place: _Place, variable: str | None) -> Cell:
        if variable is None:
            return Cell()
        test = self.tests[place.by, variable]
        value = float(test[place.test])
        text = p_text(value, at_floor=test["at_floor"]) if place.test == "p_verdict" else effect_text(value)
        return Cell(Figure(text, value if math.isfinite(value) else None))

    def _marks(self, grid: Grid, line: int, j: int) -> str:
        """The letters of columns that are shown, and the sign of a base that is low only on this line."""
        letters = grid["letters"][line, j]
        gap = " " if len(self.groups["letter"][-1]) > 1 else ""
        marks = gap.join(x for x in (letters.split() if gap else letters) if x in self.letters)
        self.has_letters |= bool(marks)
        return marks + LOW_BASE_SIGN * bool(grid["is_low"][line, j] and not self.groups["is_low"][j])

    def _bases(self) -> Iterator[Line]:
        groups, columns = self.groups, self.extract.columns
        counts = {j: Cell(digits.count(groups["n"][j]), marks=LOW_BASE_SIGN * groups["is_low"][j]) for j in columns}
        yield Line(Role.BASE, "Unweighted N" if self.schema.weights else "N", self._cells(counts))
        if self.schema.weights:
            sums = groups["weighted_n"]
            style = digits.count if sums[0] >= 100 else digits.number_style(sums, sums[0] / 10)
            yield Line(Role.BASE, "Weighted N", self._cells({j: Cell(style(sums[j])) for j in columns}))

    def _numeric(self, name: str, is_median: bool) -> Iterator[Line]:
        grid, columns, is_date = self.extract.numeric, self.extract.columns, name in self.schema.dates
        (line,) = grid.lines_of[name]
        mean, sd, median, q1, q3 = (grid[x][line] for x in ("mean", "sd", "median", "q1", "q3"))
        low, high = (grid[f"median_{end}" if is_median else end][line] for end in ("low", "high"))
        if is_median:
            values = [*median, *q1, *q3, *((*low, *high) if self.tabulation.intervals else ())]
            style = _style(values, _typical(q3 - q1) or _typical(sd), is_date, may_be_round=True)
            statistic = "median [Q1, Q3]"
            figures = {j: (style(median[j]), _range(style, q1[j], q3[j])) for j in columns}
        elif self.schema.transform.scale_of(name):
            factors = grid["geometric_sd"][line]
            style = digits.number_style(mean, min(_typical(mean * np.log(factors)) or math.inf, np.nanmin(mean)))
            statistic, of_factors = "geometric mean (GSD)", digits.number_style(factors, 0.3)
            figures = {j: (style(mean[j]), _bracketed(of_factors(factors[j]))) for j in columns}
        else:
            style = _style([*mean, *sd], _typical(sd), is_date)
            of_sds = digits.number_style(sd, _typical(sd)) if is_date else style
            statistic = "mean (SD in days)" if is_date else "mean (SD)"
            figures = {j: (style(mean[j]), _bracketed(of_sds(sd[j]))) for j in columns}
        cells = {
            j: Cell(*figures[j], self._marks(grid, line, j)) if grid["n"][line, j] else Cell(ABSENT) for j in columns
        }
        yield Line(Role.VARIABLE, self.wording.variable(name), self._cells(cells, name), statistic)
        yield from self._intervals(style, low, high, depth=1)
        if grid["missing"][line, 0]:
            yield self._missing(MISSING_LEVEL, grid["missing"][line])

    def _levels(self, name: str) -> Iterator[Line]:
        grid = self.extract.levels
        yield Line(Role.VARIABLE, self.wording.variable(name), self._cells({}, name), self.share_statistic)
        labels = set()
        for line in self.extract.lines_of(name):
            level, kind = grid["level"][line, 0], grid["kind"][line, 0]
            if kind == "missing":
                yield self._missing(level, grid["count"][line])
            elif kind == "level":
                labels.add(str(level))
                yield from self._shares(line, plain(level))
            elif level not in labels:  # A top box of one level would only repeat its line.
                yield from self._shares(line, f"Top box: {plain(level)}")

    def _question(self, question: str, names: Sequence[str]) -> Iterator[Line]:
        """Each answer has its own test. Those who skipped the question are counted once."""
        grid, caption = self.extract.levels, self.wording.variable(question)
        yield Line(Role.VARIABLE, caption, self._cells({}), self.share_statistic)
        gaps = [[self._missing(grid["level"][x, 0], grid["count"][x]) for x in grid.lines_of[y][1:]] for y in names]
        are_alike = all(own == gaps[0] for own in gaps)
        stem = re.compile(rf"^({re.escape(caption)}|{re.escape(plain(question))})\s*[-–:]\s+(?=\S)")
        for name, own in zip(names, gaps, strict=True):
            yield from self._shares(grid.lines_of[name][0], stem.sub("", self.wording.variable(name)), name)
            yield from [] if are_alike else (line._replace(depth=2) for line in own)
        yield from gaps[0] if are_alike else []

    def _shares(self, line: int, label: str, tested: str | None = None) -> Iterator[Line]:
        grid, columns, cells = self.extract.levels, self.extract.columns, {}
        for j in columns:
            share, count = self.share(grid["share"][line, j]), digits.count(grid["count"][line, j])
            figures = (share, Figure()) if self.schema.weights else (count, _bracketed(share))
            cells[j] = Cell(*figures, self._marks(grid, line, j)) if grid["base"][line, j] else Cell(ABSENT)
        yield Line(Role.LEVEL, label, self._cells(cells, tested), depth=1)
        yield from self._intervals(self.share, grid["low"][line], grid["high"][line], depth=2)

    def _intervals(self, style: Style, low: Sequence[float], high: Sequence[float], depth: int) -> Iterator[Line]:
        if self.tabulation.intervals:
            cells = self._cells({j: Cell(_range(style, low[j], high[j])) for j in self.extract.columns})
            yield Line(Role.DETAIL, f"{100 * (1 - self.tabulation.alpha):g}% CI", cells, depth=depth)

    def _missing(self, level: object, counts: Sequence[int]) -> Line:
        cells = self._cells({j: Cell(digits.count(counts[j])) for j in self.extract.columns})
        return Line(Role.DETAIL, "Missing" if level == MISSING_LEVEL else plain(level), cells, "n", depth=1)


def _typical(spreads: Any) -> float:
    """The spread within a usual column."""
    known = spreads[np.isfinite(spreads) & (spreads > 0)]
    return float(np.median(known)) if len(known) else 0.0


def _style(values: Sequence[float], spread: float, is_date: bool, *, may_be_round: bool = False) -> Style:
    return digits.date_style(spread) if is_date else digits.number_style(values, spread, may_be_round=may_be_round)


def _bracketed(one: Figure) -> Figure:
    return one._replace(text=f"({one.text})")


def _range(style: Style, low: float, high: float) -> Figure:
    return Figure(f"[{style(low).text}, {style(high).text}]") if math.isfinite(low + high) else ABSENT
