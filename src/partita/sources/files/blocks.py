"""The fast reading of a regular block of delimited text, by polars. No type is ever guessed."""

from typing import Any

import numpy as np

from partita.sources.columns import Column, Kind, as_floats, kind_of
from partita.sources.detect.grid import Grid
from partita.sources.detect.spelling import Spelling
from partita.sources.source import Request


def count_bytes(block: Any, mark: bytes) -> int:
    """Unlike `bytes.count`, this lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == mark[0]))


def parse_block(
    block: bytes, grid: Grid, spelling: Spelling, request: Request, newline: bytes
) -> dict[str, Column] | None:
    """The requested columns, as numbers where all cells are plain ones, else as text. None if rows are irregular."""
    import polars as pl

    separator = str(spelling.separator)
    if separator == " " or (b'"' in block and f'{separator} "'.encode() in block):
        return None
    fields = {name: str(grid.columns[name]) for name in request.names}
    as_text: dict[str, Any] = dict.fromkeys(map(str, range(grid.width)), pl.String)
    # With decimal commas polars would still read 1.234 as a fraction. Until the mark is known, a fraction must fail.
    is_plain = spelling.decimal == "." or (spelling.decimal == "," and b"." not in block)
    numeric = [fields[name] for name in request.numeric if name not in spelling.units]
    as_numbers = as_text | dict.fromkeys(numeric, pl.Float64 if is_plain else pl.Int64)
    gap_word = min(spelling.gap_words, default="")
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
        if not _is_regular(block, grid, newline, len(frame), skips_columns=len(fields) < grid.width):
            return None
        table = frame.to_arrow(compat_level=pl.CompatLevel.newest())
        columns = {name: table[field] for name, field in fields.items()}
        numbers = {name: as_floats(column) for name, column in columns.items() if kind_of(column) is Kind.NUMBER}
        # polars takes a spelled-out NaN for a number, and so hides that the file uses that word.
        if all(np.count_nonzero(np.isnan(values)) == columns[name].null_count for name, values in numbers.items()):
            return columns | numbers
    return None


def _is_regular(block: bytes, grid: Grid, newline: bytes, n_rows: int, *, skips_columns: bool) -> bool:
    """Whether each line is one row of data with every field. polars pads short rows, and a stray quote joins lines."""
    data, n_separators = np.frombuffer(block, np.uint8), grid.width - 1
    (ends,) = (data == newline[0]).nonzero()
    if len(ends) != n_rows:
        return False
    starts = np.concatenate([[0], ends[:-1] + 1])
    lengths = ends - starts - (data[ends - 1] == ord("\r"))
    header = str(grid.spelling.separator).join(map(str, grid.header)).encode()
    # Blank rows, comments and repeated headers are for the grid to set aside.
    if (lengths <= n_separators).any() or (data[starts] == ord("#")).any():
        return False
    if header in (
        block[start : start + len(header)] for start in starts[(data[starts] == header[0]) & (lengths == len(header))]
    ):
        return False
    is_separator = data == ord(str(grid.spelling.separator))
    if b'"' in block:
        is_separator = is_separator > np.logical_xor.accumulate(data == ord('"'))
    if np.count_nonzero(is_separator) != n_rows * n_separators:
        return False
    if not skips_columns:
        return True
    # When it skips columns polars does not see long rows, which short ones could make up for.
    separators = is_separator.nonzero()[0].reshape(n_rows, n_separators)
    return bool(((separators[:, 0] >= starts) & (separators[:, -1] < ends)).all())
