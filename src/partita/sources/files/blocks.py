"""The fast reading of a regular block of delimited text, by Arrow. No type is ever guessed."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from partita.sources.columns import Column, as_floats
from partita.sources.detect.grid import Grid
from partita.sources.detect.spelling import Spelling
from partita.sources.source import Request

_TEXT = pa.large_string()
_CODES = pa.dictionary(pa.int32(), _TEXT)


def parse_block(block: bytes, n_lines: int, grid: Grid, spelling: Spelling, request: Request) -> dict[str, Column]:
    """The requested columns, as numbers where all cells are plain ones. Nothing, unless each line is a row of data."""
    if spelling.separator == " " or (b'"' in block and f'{spelling.separator} "'.encode() in block):
        return {}
    fields = {name: str(grid.columns[name]) for name in request.names}
    all_fields = [str(position) for position in range(grid.width)]
    as_text = {field: _CODES if name in request.labels else _TEXT for name, field in fields.items()}
    # Columns without a name must be empty, and the first one helps to tell data from blank rows.
    as_text |= dict.fromkeys(set(all_fields).difference(map(str, grid.columns.values())), pa.null())
    as_text.setdefault("0", _TEXT)
    numeric = (fields.keys() & request.numeric).difference(request.labels, spelling.units)
    reading = csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=all_fields)
    parsing = csv.ParseOptions(delimiter=spelling.separator)
    gaps = ["", *spelling.gap_words, *(spelling.missing_values or ())]
    for types in (as_text | {fields[name]: pa.float64() for name in numeric}, as_text):
        # Until the mark is known, a fraction must fail.
        converting = csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=gaps, decimal_point=spelling.decimal or "\x01"
        )
        try:
            table = csv.read_csv(pa.BufferReader(block), reading, parsing, converting)
        except pa.ArrowInvalid:
            continue
        # Arrow takes a spelled-out NaN for a number, and so hides that the file uses that word.
        if not any(column.type == pa.float64() and pc.any(pc.is_nan(column)).as_py() for column in table.columns):
            is_regular = len(table) == n_lines and not _may_have_filler(table, grid.header)
            return {name: table[field] for name, field in fields.items() if is_regular}
    return {}


def _may_have_filler(table: Any, header: list[Any]) -> bool:
    """Whether each cell of some row is blank, a rule or its column's name. Such rows are for the grid to judge."""
    is_filler = np.ones(len(table), dtype=bool)
    # Numbers are the quickest to rule rows out.
    for field in sorted(table.schema, key=lambda field: (field.type != pa.float64(), field.type != _CODES)):
        if is_filler.any() and field.type != pa.null():
            is_filler &= _is_filler(table[field.name].combine_chunks(), "".join(header[int(field.name) :][:1]))
    return bool(is_filler.any())


def _is_filler(column: Column, name: str) -> Any:
    if column.type == _CODES:
        return _is_filler(column.dictionary, name).take(column.indices.to_numpy())
    if column.type == _TEXT:
        return np.asarray(pc.or_(pc.equal(column, name), pc.match_substring_regex(column, r"^[-=_*~+\s\pZ]*$")))
    values = as_floats(column)
    return np.isnan(values) | (values == pd.to_numeric(name.replace(",", "."), errors="coerce"))
