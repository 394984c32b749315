"""Parsing a block of delimited text with Arrow, into columns or into rows. No type is ever guessed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from partita.sources.chunk import Chunk, Place
from partita.sources.columns import Column, as_floats, in_one_piece
from partita.sources.detect.cells import Row
from partita.sources.detect.grid import Grid
from partita.sources.detect.spelling import Spelling
from partita.sources.source import Request
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

_TEXT = pa.large_string()
_CODES = pa.dictionary(pa.int32(), _TEXT)
_QUOTED = '"(?:[^"]|"")*"'


@dataclass(frozen=True)
class Dialect:
    separator: str
    newline: bytes
    is_padded: bool = False
    """Nearly every separator has a space after it."""
    keeps_indents: bool = False
    """Spaces that start a line stay, since they show which rows belong to which."""

    def chunk(self, block: bytes, lines: range, grid: Grid, spelling: Spelling, request: Request) -> Chunk | None:
        """The requested columns, as numbers where all cells are plain ones. None, unless every row is plainly data."""
        if self.separator == " " or (b'"' in block and f'{self.separator} "'.encode() in block):
            block = self._unpadded(block)
        fields = {name: grid.columns[name] for name in request.names}
        as_text = {field: _CODES if name in request.labels else _TEXT for name, field in fields.items()}
        # Columns without a name must be empty, and the first one helps to tell data from blank rows.
        as_text |= dict.fromkeys(set(range(grid.width)).difference(grid.columns.values()), pa.null())
        as_text.setdefault(0, _TEXT)
        numeric = (fields.keys() & request.numeric).difference(request.labels, spelling.units)
        gaps = ["", *spelling.gap_words, *(spelling.missing_values or ())]
        for types in (as_text | {fields[name]: pa.float64() for name in numeric}, as_text):
            try:
                # Until the mark is known, a fraction must fail.
                found = self._read(block, grid.width, types, null_values=gaps, decimal_point=spelling.decimal or "\x01")
                # Arrow takes a spelled-out NaN for a number, and so hides that the file uses that word.
                if any(x.type == pa.float64() and pc.any(pc.is_nan(x)).as_py() for x in found.values()):
                    continue
                starts = lines if len(found[0]) == len(lines) else self._first_lines(block, lines, grid.width, found)
            except pa.ArrowInvalid:
                continue
            if starts is None or _may_have_filler(found, grid.header):
                break
            return Chunk({name: found[field] for name, field in fields.items()}, starts, grid.place, grid.spelling)
        return None

    def _first_lines(self, block: bytes, lines: range, width: int, found: dict[int, Column]) -> Any:
        """The line on which each row starts. None, unless sound cells of several lines account for all the lines."""
        if unread := dict.fromkeys(range(width) - found.keys(), _TEXT):
            found = found | self._read(block, width, unread)
        heights = np.ones(len(found[0]), dtype=np.int64)
        for position, column in found.items():
            if column.type in (_TEXT, _CODES) and (breaks := _occurrences(column, self.newline)).any():
                suspects = column.filter((breaks > 0) & (_occurrences(column, self.separator) >= width - 1))
                if any(self._joins_rows(cell, position, width) for cell in suspects.cast(_TEXT).to_pylist()):
                    return None
                heights += breaks
        return lines.start + heights.cumsum() - heights if heights.sum() == len(lines) else None

    def rows(self, block: bytes, line: int, place: Place) -> list[Row]:
        """The rows of a block that starts on this line, whatever their widths."""
        # The added lines are empty, unless a quote that never closes swallows them.
        records, texts = self.records(block.removesuffix(b"\x1a") + b"\n\n"), defaultdict(list)
        for width, text in records:
            texts[width].append(text)
        split = {width: self._split(own, width) for width, own in texts.items() if width > 1}
        rows, newline = [], self.newline.decode()
        for number, (width, text) in enumerate(records, 1):
            if width:
                rows.append(row := Row(line, next(split[width]) if width > 1 else [text]))
                is_stray = newline in text and any(self._joins_rows(x, j, width) for j, x in enumerate(row.cells))
                if is_stray or number == len(records):
                    raise DataError("bad_quotes", place=place.at(line), cause=Note("open_quote"))
            line += 1 + text.count(newline)
        return rows

    def records(self, block: bytes) -> list[tuple[int, str]]:
        """The number of fields and the text of each row. Told of one column, Arrow hands the wider rows back."""
        block.decode()  # Arrow cannot pass this error on from its handler.
        wider: dict[int, tuple[int, str]] = {}

        def hold(row: Any) -> str:
            wider[row.number - 1] = row.actual_columns, row.text
            return "skip"

        blanks = {"null_values": [""], "strings_can_be_null": True, "quoted_strings_can_be_null": False}
        # Arrow swallows what is raised in its handler, and Ctrl-C is raised only on the main thread.
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(self._read, self._unpadded(block), 1, {0: _TEXT}, hold, **blanks)
        cells = reading.result()[0].to_pylist()
        narrow = ((0, "") if cell is None else (1, cell) for cell in cells)
        return [wider.get(number) or next(narrow) for number in range(len(wider) + len(cells))]

    def _split(self, texts: list[str], width: int) -> Iterator[list[str]]:
        columns = self._read("\n".join(texts).encode(), width, dict.fromkeys(range(width), _TEXT))
        return map(list, zip(*(column.to_numpy() for column in columns.values()), strict=True))

    def _read(
        self, block: bytes, width: int, types: dict[int, Any], on_other_width: Any = None, **converting: Any
    ) -> dict[int, Column]:
        named = {str(field): kind for field, kind in types.items()}
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(width)))),
            csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=not on_other_width,
                invalid_row_handler=on_other_width,
            ),
            csv.ConvertOptions(column_types=named, include_columns=list(named), **converting),
        )
        return dict(zip(types, table.columns, strict=True))

    def _unpadded(self, block: bytes) -> bytes:
        """Without the spaces that start a field, since Arrow sees no quote after them."""
        if self.separator == " ":
            block = re.sub(rb" +(?=[\r\n]|$)", b"", block)
        mark = rf"\x{ord(self.separator):02x}"
        padded = mark if self.keeps_indents else rf"^|[{mark}\r\n]"
        padding = rf"(^|[{mark}\r\n]) *({_QUOTED})|({padded}) +"
        return bytes(pc.replace_substring_regex(block, padding, r"\1\2\3").as_py()) if b" " in block else block

    def _joins_rows(self, cell: str, position: int, width: int) -> bool:
        """Whether a cell of several lines is in truth whole rows, between two stray quotes."""
        mark = self.separator
        if mark not in cell or (cell.count(mark) == cell.count(mark + " ") and not self.is_padded):
            return False
        lines = (mark * position + cell + mark * (width - 1 - position)).splitlines()
        first, *others = [line.count(mark) == width - 1 for line in lines if line]
        return first and 2 * sum(others) > len(others)


def _occurrences(column: Column, mark: str | bytes) -> Any:
    return _of_each_cell(column, lambda text: pc.count_substring(text, mark))


def _may_have_filler(columns: dict[int, Column], header: list[Any]) -> bool:
    """Whether each cell of some row is blank, a rule or its column's name. Such rows are for the grid to judge."""
    is_filler = np.ones(len(columns[0]), dtype=bool)
    # Numbers are the quickest to rule rows out.
    for field, column in sorted(columns.items(), key=lambda x: (x[1].type != pa.float64(), x[1].type != _CODES)):
        if is_filler.any() and column.type != pa.null():
            is_filler &= _is_filler(column, "".join(header[field:][:1]))
    return bool(is_filler.any())


def _is_filler(column: Column, name: str) -> Any:
    if column.type != pa.float64():
        rule = r"^[-=_*~+\s\pZ]*$"
        return _of_each_cell(column, lambda text: pc.or_(pc.equal(text, name), pc.match_substring_regex(text, rule)))
    values = as_floats(column)
    return np.isnan(values) | (values == pd.to_numeric(name.replace(",", "."), errors="coerce"))


def _of_each_cell(column: Column, compute: Any) -> Any:
    if column.type == _TEXT:
        return np.asarray(compute(column))
    coded = in_one_piece(column)
    return np.asarray(compute(coded.dictionary)).take(coded.indices.to_numpy())
