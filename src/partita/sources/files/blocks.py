"""The fast reading of a regular block of delimited text, by polars. No type is ever guessed."""

from typing import Any

import numpy as np

from partita.sources.columns import Column
from partita.sources.files.grid import Grid
from partita.sources.source import Request


def count_bytes(block: Any, mark: bytes) -> int:
    """Unlike `bytes.count`, this lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == mark[0]))


def parse_block(block: bytes, grid: Grid, request: Request, newline: bytes) -> dict[str, Column] | None:
    """The requested columns, as numbers where all cells are plain ones, else as text. None if rows are irregular."""
    import polars as pl

    spelling, separator = grid.spelling, str(grid.spelling.separator)
    if separator == " " or (b'"' in block and f'{separator} "'.encode() in block):
        return None
    fields = {name: str(grid.columns[name]) for name in request.names}
    as_text: dict[str, Any] = dict.fromkeys(map(str, range(grid.width)), pl.String)
    # With decimal commas polars would still read 1.234 as a fraction. Until the mark is known, a fraction must fail.
    is_plain = spelling.decimal == "." or (spelling.decimal == "," and b"." not in block)
    numeric = [fields[name] for name in request.numeric if name not in spelling.units]
    as_numbers = as_text | dict.fromkeys(numeric, pl.Float64 if is_plain else pl.Int64)
    gap_word = min(spelling.gaps.among_numbers, default="")
    for schema in (as_numbers, as_text):
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=separator,
                eol_char=newline.decode(),
                schema=schema,
                columns=sorted(map(int, fields.values())),
                null_values=dict.fromkeys(numeric, gap_word) if gap_word and numeric else None,
                decimal_comma=spelling.decimal == ",",
            )
        except pl.exceptions.PolarsError:
            continue
        # polars pads short rows, and does not see long ones when it skips columns.
        if _count_separators(block, separator.encode()) != len(frame) * (grid.width - 1):
            return None
        table = frame.to_arrow(compat_level=pl.CompatLevel.newest())
        return {name: table[field] for name, field in fields.items()}
    return None


def _count_separators(block: bytes, separator: bytes) -> int:
    if b'"' not in block:
        return count_bytes(block, separator)
    data = np.frombuffer(block, np.uint8)
    is_quoted = np.logical_xor.accumulate(data == ord('"'))
    return int(np.count_nonzero((data == separator[0]) > is_quoted))
