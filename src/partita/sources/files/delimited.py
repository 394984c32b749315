"""Delimited text, read in blocks so that memory stays bounded.

The csv module reads the head and the tail, where titles and totals live, and any block that polars refuses.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pyarrow as pa

from partita.sources.chunk import Chunk, Place
from partita.sources.detect.grid import Grid, Row
from partita.sources.detect.spelling import Spelling
from partita.sources.files.blocks import count_bytes, parse_block
from partita.sources.files.options import FileOptions
from partita.sources.source import Piece, Request, Source, ready
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

HEAD_BYTES = 2**18
BLOCK_BYTES = 2**24
_TAIL_BYTES = 2**13
_HEAD_LINES = 80
_SEPARATORS = "\t;|,"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class DelimitedText(Source):
    def __init__(self, path: Path, label: str, compression: str, options: FileOptions, spelling: Spelling) -> None:
        self.label, self.open_bytes = label, partial(pa.input_stream, str(path), compression)
        self.encoding = options.encoding or _detect_encoding(self.open_bytes)
        with self._open() as stream:
            start = stream.read(HEAD_BYTES)
            # A lone carriage return ends the lines of old Mac files.
            self.newline = b"\r" if start.count(b"\r") > 2 * start.count(b"\n") else b"\n"
            while start.count(self.newline) < _HEAD_LINES and len(start) < 2**26 and (more := stream.read(HEAD_BYTES)):
                start += more
            self.is_whole = not stream.read(1)
            self.head_bytes = len(start) if self.is_whole else _last_row_end(start, self.newline)
            text = start[: self.head_bytes].decode().removeprefix("\ufeff")
        if "\0" in text[:2000]:
            raise DataError("not_text", name=label)
        stated = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
        text = text[stated.end() - 1 :] if stated else text
        self.separator = options.field_separator or (stated[1] if stated else _find_separator(text))
        self.head_lines = start.count(self.newline, 0, self.head_bytes)
        spelling = replace(spelling, separator=self.separator, untyped=True)
        self.grid = Grid(Place("line_of_file", label), spelling, options.is_cross_table, options.header)
        rows = self._rows(text, 1)
        self.head = self.grid.start(rows, is_whole=self.is_whole)
        self.declared = self.grid.declared
        self.n_rows = len(self.head) if self.is_whole else None
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            self.expected_rows = len(self.head) * path.stat().st_size // max(self.head_bytes, 1)

    def pieces(self, request: Request) -> Iterator[Piece]:
        yield ready(self.head)
        if self.is_whole:
            return
        line, rest = self.head_lines + 1, b""
        with self._open() as stream:
            stream.read(self.head_bytes)
            while more := stream.read(BLOCK_BYTES):
                end = _last_row_end(more, self.newline, len(more) - _TAIL_BYTES, rest.count(b'"'))
                if not end:
                    rest += more
                    continue
                block, rest = b"".join([rest, memoryview(more)[:end]]), more[end:]
                yield partial(self._block, block, line, request)
                line += count_bytes(block, self.newline)
        yield partial(self._by_rows, rest, line, is_last=True)

    def _block(self, block: bytes, line: int, request: Request) -> Chunk:
        columns = parse_block(block, self.grid, self.spelling, request, self.newline)
        if columns is None:
            return self._by_rows(block, line, is_last=False)
        n_rows = len(next(iter(columns.values())))
        return Chunk(columns, range(line, line + n_rows), self.grid.place, self.grid.spelling)

    def _by_rows(self, block: bytes, line: int, *, is_last: bool) -> Chunk:
        with self._decoding():
            return self.grid.chunk(self._rows(block.decode(), line), is_last=is_last)

    def _rows(self, text: str, first_line: int) -> list[Row]:
        reader = _reader(text.removesuffix("\x1a"), self.separator)
        rows, lines_read = [], 0
        try:
            for cells in reader:
                n_lines = reader.line_num - lines_read
                # A quote that never closes swallows whole rows into one cell.
                if n_lines > 1 and any(_holds_rows(cell, self.separator, len(cells)) for cell in cells):
                    raise csv.Error(Note("open_quote"))
                if cells:
                    rows.append(Row(first_line + lines_read, cells))
                lines_read = reader.line_num
        except csv.Error as error:
            raise DataError("bad_quotes", place=self.grid.place.at(first_line + lines_read), cause=str(error)) from None
        return rows

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with self._decoding(), self.open_bytes() as raw:
            yield pa.transcoding_input_stream(raw, self.encoding, "utf-8")

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise DataError("wrong_encoding", name=self.label, encoding=self.encoding) from None


def _detect_encoding(open_bytes: Callable[[], Any]) -> str:
    """Plain ASCII fits every candidate, so the detector is shown the first lines that are not."""
    with open_bytes() as raw:
        stream = io.BufferedReader(raw)
        chunks = islice(iter(lambda: stream.read(2**16) + stream.readline(2**16), b""), 512)
        sample = next((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk), b"")
    return str(chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8")


def _reader(text: str, separator: str) -> Any:
    if separator == " ":
        text = re.sub(r" +(?=[\r\n]|$)", "", text)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_separator(text: str) -> str:
    """The mark that splits the most lines into one same number of fields."""

    def agreement(separator: str) -> float:
        try:
            widths = [len(cells) for cells in islice(_reader(text, separator), 200) if cells]
        except csv.Error:
            return 0
        split = Counter(width for width in widths if width > 1)
        return max(split.values(), default=0) / max(len(widths), 1)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) > 0.3 else " " if agreement(" ") > 0.6 else ","


def _holds_rows(cell: str, separator: str, n_cells: int) -> bool:
    lines = cell.splitlines()[1:]
    whole_rows = sum(line.count(separator) >= max(n_cells - 1, 1) for line in lines)
    return 2 * whole_rows > len(lines) and (len(lines) > 1 or cell.endswith(("\n", "\r")))


def _last_row_end(data: bytes, newline: bytes, before: int | None = None, earlier_quotes: int = 0) -> int:
    """Just past the last line end that is outside quotes; failing that, the last line end."""
    last = end = data.rfind(newline, 0, None if before is None else max(before, 0)) + 1
    if end and data.find(b'"', 0, end) >= 0:
        n_quotes = earlier_quotes + count_bytes(np.frombuffer(data, np.uint8, end), b'"')
        for _ in range(1000):
            if n_quotes % 2 == 0:
                return end or last
            if not end:
                break
            previous = data.rfind(newline, 0, end - 1) + 1
            n_quotes, end = n_quotes - data.count(b'"', previous, end), previous
    return last
