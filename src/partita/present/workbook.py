"""A result as an Excel workbook: any groups side by side, a sheet of findings, then a sheet per table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from partita.methods.analysis import Analysis
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.description.description import Description
from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present.document import has_labels
from partita.present.export import contents
from partita.present.formats import is_probability, is_share, plain
from partita.present.headings import in_words
from partita.present.sections import all_findings, all_notes
from partita.present.side_by_side.in_report import table_of
from partita.present.side_by_side.printed import PrintedTable
from partita.present.side_by_side.sheet import add_sheet
from partita.present.spreadsheet import new_workbook, write_cell
from partita.vocabulary.notes import Note

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_380
_FIGURES = "[<=-0.001]-#,##0.000;[<0.001]General;#,##0.000"


def write_sheet(table: PrintedTable, notes: Sequence[str], path: Path) -> None:
    with new_workbook(path) as book:
        add_sheet(book, table, notes)


def write_workbook(result: Result, path: Path, title: str | None) -> None:
    leaves = dict(_leaves({"roles": result.roles} | contents(result)))
    tables = {
        name: pd.DataFrame(value) for name, value in leaves.items() if isinstance(value, pd.DataFrame | pd.Series)
    }
    figures = {name: value for name, value in leaves.items() if name not in tables}
    first = _side_by_side(result)
    why_not = [f"{first.title}. {footnote}" for footnote in first.footnotes] if first and not first.lines else []
    with new_workbook(path) as book:
        if first and first.lines:
            add_sheet(book, replace(first, title=plain(title)) if title else first)
        writer = _Writer(book)
        too_wide = [
            Note("too_wide_for_sheet", name=".".join(name))
            for name, table in tables.items()
            if table.shape[1] > _SHEET_COLUMNS
        ]
        writer.summary(
            title, all_findings(result), [*all_notes(result, with_captions=True), *too_wide, *why_not], figures
        )
        for name, table in tables.items():
            # A table longer than a sheet goes on over the next ones.
            for start in range(0, len(table) * (table.shape[1] <= _SHEET_COLUMNS), _SHEET_ROWS):
                writer.table(name, table.iloc[start : start + _SHEET_ROWS])


def _side_by_side(result: Result) -> PrintedTable | None:
    groups = result.description if isinstance(result, Analysis | ClusterResult) else result
    return table_of(groups, None) if isinstance(groups, Description | Tabulation) else None


def _leaves(tree: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in tree.items():
        yield from _leaves(value, (*path, name)) if isinstance(value, dict) else [((*path, name), value)]


class _Writer:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.header = book.add_format({"bold": True, "bottom": 1, "bg_color": "#eef3f7"})
        self.wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        self.numbers = {
            name: book.add_format({"num_format": code})
            for name, code in [("p", "[<0.001]0.0E+00;0.000"), ("share", "0.0%"), ("whole", "0"), ("figure", _FIGURES)]
        }

    def summary(
        self, title: str | None, findings: list[str], notes: list[str], figures: dict[tuple[str, ...], Any]
    ) -> None:
        sheet, row = self.book.add_worksheet("summary"), 0
        sheet.set_column(0, 0, 110)
        sheet.set_column(1, 1, 16)
        sheet.set_column(2, 2, 34)
        if title:
            write_cell(sheet, 0, 0, plain(title), self.book.add_format({"bold": True, "font_size": 13}))
            row = 2
        worded = [(": ".join(map(in_words, path)), value, ".".join(path)) for path, value in figures.items()]
        blocks: dict[tuple[str, ...], Iterable[tuple[Any, ...]]] = {
            ("Findings",): zip(dict.fromkeys(findings)),
            ("Figures", "Value", "Name in Python"): worded,
            ("Notes",): zip(dict.fromkeys(notes)),
        }
        for headings, lines in blocks.items():
            for j, heading in enumerate(headings):
                write_cell(sheet, row, j, heading, self.header)
            for line in lines:
                row += 1
                for j, value in enumerate(line):
                    write_cell(sheet, row, j, value, None if j else self.wrapped)
            row += 2

    def table(self, path: tuple[str, ...], frame: pd.DataFrame) -> None:
        sheet = self.book.add_worksheet(self._sheet_name(path))
        keys = [frame.index.get_level_values(i) for i in range(frame.index.nlevels * has_labels(frame))]
        columns: list[tuple[Any, Any]] = [*((key.name or "", key) for key in keys), *frame.items()]
        has_statistics = "p_value" in frame or "share" in frame
        for j, (name, values) in enumerate(columns):
            style = None
            if j >= len(keys) and values.dtype.kind in "fi":
                is_whole = bool((values.dropna() % 1 == 0).all()) and values.abs().max() < 1e15
                kind = (
                    "share" if path[-1] in ("cos2", "contributions", "profiles") else "whole" if is_whole else "figure"
                )
                if has_statistics:
                    kind = "p" if is_probability(name) else "share" if is_share(name) else kind
                style = self.numbers[kind]
            write_cell(sheet, 0, j, name, self.header)
            for i, value in enumerate(values.tolist(), 1):
                write_cell(sheet, i, j, value, style)
            widest = 10 if style else max((len(str(value)) for value in values[:200]), default=0)
            sheet.set_column(j, j, min(max(widest, len(str(name)) + 2) + 2, 50))
        sheet.freeze_panes(1, len(keys))
        sheet.autofilter(0, 0, len(frame), max(len(columns) - 1, 0))

    def _sheet_name(self, path: tuple[str, ...]) -> str:
        """Excel allows 31 characters."""
        names = [".".join(path[start:]) for start in range(len(path))]
        name = next(
            (name for name in (re.sub("^supplementary", "sup", name) for name in names) if len(name) <= 31),
            path[-1][:31],
        )
        taken, number, stem = {sheet.name for sheet in self.book.worksheets()}, 1, name
        while name in taken:
            number += 1
            name = f"{stem[:27]} {number}"
        return name
