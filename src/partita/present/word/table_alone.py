"""The side-by-side table as a Word document of its own."""

from pathlib import Path

from partita.methods.tabulation.tabulation import Tabulation
from partita.present.side_by_side.printed import PrintedTable
from partita.present.word.writer import Writer, needs_landscape
from partita.vocabulary import limits


def check_size(result: Tabulation) -> None:
    """Before the table is laid out, which takes long. It has at least a cell for each line of the flat tables."""
    limits.WORD_CELLS.check(len(result.numeric) + len(result.levels))


def write_table(table: PrintedTable, path: Path) -> None:
    limits.WORD_CELLS.check(len(table.lines) * len(table.columns))
    writer = Writer(table.title)
    writer.turn(to_landscape=needs_landscape(table))
    writer.table(table, is_numbered=False)
    writer.save(path)
