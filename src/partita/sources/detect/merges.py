"""Merged cells of a sheet, whose value is stored in the first cell alone."""

from collections.abc import Sequence
from typing import NamedTuple

from partita.sources.detect.cells import Row, filled, is_filled, is_number, is_year


class Merge(NamedTuple):
    lines: range
    positions: range


def filled_across(rows: Sequence[Row], merges: Sequence[Merge]) -> list[Row]:
    """The rows of a header, with each merged name over all of its columns."""
    copies = {row.line: list(row.cells) for row in rows}
    for lines, positions in merges:
        if cells := copies.get(lines[0]):
            for position in positions[: max(len(cells) - positions[0], 0)]:
                cells[position] = cells[positions[0]]
    return [Row(*row) for row in copies.items()]


def fill_down(rows: Sequence[Row], merges: Sequence[Merge], *, holds_counts: bool) -> list[Row]:
    """Give a merged label to each of its rows. Returns the rows whose merged number stayed on them alone."""
    by_line, kept_once = {row.line: row for row in rows}, []
    tall = [(lines, positions[0]) for lines, positions in merges if len(lines) > 1 and lines[0] in by_line]
    covered = {(line, position) for lines, position in tall for line in lines[1:]}
    for lines, position in tall:
        top = by_line[lines[0]]
        if not is_filled(value := top.at(position)):
            continue
        before = [j for j in filled(top) if j < position]
        # A number beside nothing but merged cells describes their one subject, as an age does a patient.
        is_shared = not before or (not holds_counts and all((lines[1], j) in covered for j in before))
        below = [by_line[line] for line in lines[1:] if line in by_line]
        if not is_number(value) or is_shared or (is_year(value) and not holds_counts):
            for row in below:
                row.cells[position] = value
        elif below:
            kept_once.append(top)
    return kept_once
