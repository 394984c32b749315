"""One sheet of an Excel or OpenDocument workbook."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from partita.sources.chunk import Place
from partita.sources.detect.cells import Row
from partita.sources.detect.grid import Grid
from partita.sources.detect.merges import Merge
from partita.sources.detect.spelling import Spelling
from partita.sources.files.options import FileOptions
from partita.sources.source import InMemory
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note


def read_workbook(path: Path, label: str, options: FileOptions, spelling: Spelling) -> InMemory:
    notes: list[Note] = []
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            name, cells, merges = _choose_sheet(workbook, options.sheet, notes)
    except CalamineError as error:
        raise DataError("bad_workbook", name=label, cause=str(error)) from None
    spelling, place = replace(spelling, untyped=True), Place("row_of_sheet", name)
    grid = Grid(place, spelling, options.is_cross_table, options.header, options.keeps_rows, merges)
    chunk = grid.start([Row(line, row) for line, row in enumerate(cells, 1)], is_whole=True)
    source = InMemory(replace(chunk, notes=[*notes, *chunk.notes]))
    source.declared = grid.declared
    return source


def _choose_sheet(
    workbook: Any, wanted: str | int | None, notes: list[Note]
) -> tuple[str, list[list[Any]], list[Merge]]:
    """The named sheet, or the first visible one that holds more than a few remarks."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        is_position = str(wanted) not in names and str(wanted).isdecimal() and 1 <= int(wanted) <= len(names)
        name = names[int(wanted) - 1] if is_position else Names(names, "sheet").find(wanted)
        return name, *_sheet(workbook, name)
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    for name in visible:
        cells, merges = _sheet(workbook, name)
        if sum(len(row) - row.count("") > 1 for row in cells[:200]) > 2:
            if others := [other for other in visible if other != name]:
                notes.append(Note("sheet_chosen", name=name, others=others))
            return name, cells, merges
    raise DataError("no_table_in_sheets", names=names)


def _sheet(workbook: Any, name: str) -> tuple[list[list[Any]], list[Merge]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    cells: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row in cells:
        if CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, CellError) else cell for cell in row]
    return cells, [Merge(range(top + 1, bottom + 2), range(left, right + 1)) for (top, left), (bottom, right) in merged]
