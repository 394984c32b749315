"""Delimited text, read in blocks so that memory stays bounded.

Arrow reads the blocks that have a whole row on each line. The csv module reads what is ragged: the head and the tail,
where titles and totals live, and any other block.
"""

import _csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import module_from_spec
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pyarrow as pa

from partita.sources.chunk import Chunk, Place
from partita.sources.detect.grid import Grid, Row
from partita.sources.detect.spelling import Spelling
from partita.sources.files.blocks import parse_block
from partita.sources.files.options import FileOptions
from partita.sources.source import Piece, Request, Source
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

HEAD_BYTES = 2**18
BLOCK_BYTES = 2**23
_TAIL_BYTES = 2**13
_SAMPLE_BYTES = 2**21
_LONGEST_CELL = 2**22
_HEAD_LINES = 80
_TAIL_LINES = 20
_SEPARATORS = "\t;|,"
# Code pages cannot be told apart on a few labels, so the commonest is taken, and a note says so.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")

# The csv module's limit on a cell is global, so it is raised on a private copy.
csv: Any = module_from_spec(_csv.__spec__)
_csv.__spec__.loader.exec_module(csv)  # type: ignore[union-attr]
csv.field_size_limit(2**31 - 1)


class DelimitedText(Source):
    def __init__(
        self, path: Path, label: str, compression: str | None, options: FileOptions, spelling: Spelling
    ) -> None:
        self.label, self.open_bytes = label, partial(pa.input_stream, str(path), compression)
        self.encoding = options.encoding or self._detect_encoding()
        with self._open() as stream:
            start = stream.read(size := HEAD_BYTES)
            # A lone carriage return ends the lines of old Mac files.
            self.newline = b"\r" if start.count(b"\r") > 2 * start.count(b"\n") else b"\n"
            while len(start) == size and start.count(self.newline, 0, self._block_end(start)) < _HEAD_LINES:
                start, size = start + stream.read(size), 2 * size
            self.is_whole = len(start) < size
            self.head_bytes = len(start) if self.is_whole else self._block_end(start)
            text = start[: self.head_bytes].decode().removeprefix("\ufeff")
        if "\0" in text[:2000]:
            raise DataError("not_text", name=label)
        stated = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
        text = text[stated.end() - 1 :] if stated else text
        self.separator = options.field_separator or (stated[1] if stated else _find_separator(text))
        self.is_padded = text.count(self.separator + " ") > 0.9 * text.count(self.separator)
        self.head_lines = start.count(self.newline, 0, self.head_bytes)
        spelling = replace(spelling, separator=self.separator, untyped=True)
        place = Place("line_of_file", label)
        self.grid = Grid(place, spelling, options.is_cross_table, options.header, options.keeps_rows)
        self.head = self.grid.start(self._rows(text, 1), is_whole=self.is_whole)
        self.declared = self.grid.declared
        if self.encoding == "cp1252" and not options.encoding:
            self.head = replace(self.head, notes=[Note("encoding_taken", encoding=self.encoding), *self.head.notes])
        self.n_rows = len(self.head) if self.is_whole else None
        self.expected_rows = None if compression else len(self.head) * path.stat().st_size // self.head_bytes

    def pieces(self, request: Request) -> Iterator[Piece]:
        yield partial(_with_codes, self.head, request)
        if self.is_whole:
            return
        line, rest = self.head_lines + 1, b""
        with self._open() as stream:
            stream.read(self.head_bytes)
            while more := stream.read(BLOCK_BYTES):
                rest += more
                if end := self._block_end(rest):
                    block, rest = rest[:end], rest[end:]
                    lines = range(line, line := line + _count(block, self.newline))
                    yield partial(self._block, block, lines, request)
        yield partial(self._by_rows, rest, line, request, is_last=True)

    def _block_end(self, data: bytes) -> int:
        """Just past a line end that is outside quotes, and leaves enough lines to hold a footer. 0 if there is none."""
        last = max(len(data) - _TAIL_BYTES, 0)
        for _ in range(_TAIL_LINES):
            last = data.rfind(self.newline, 0, max(last - 1, 0)) + 1
        end, n_quotes = last, _count(memoryview(data)[:last], b'"') if b'"' in data else 0
        while n_quotes % 2:
            previous = data.rfind(self.newline, 0, data.rfind(b'"', 0, end)) + 1
            n_quotes, end = n_quotes - data.count(b'"', previous, end), previous
        # A quote that stays open for so long is a mark, as for inches.
        return last if last - end > _LONGEST_CELL else end

    def _block(self, block: bytes, lines: range, request: Request) -> Chunk:
        if columns := parse_block(block, len(lines), self.grid, self.spelling, request):
            return Chunk(columns, lines, self.grid.place, self.grid.spelling)
        return self._by_rows(block, lines.start, request, is_last=False)

    def _by_rows(self, block: bytes, line: int, request: Request, *, is_last: bool) -> Chunk:
        with self._decoding():
            return _with_codes(self.grid.chunk(self._rows(block.decode(), line), is_last=is_last), request)

    def _rows(self, text: str, first_line: int) -> list[Row]:
        # The added lines are empty rows, unless a quote that never closes swallows them.
        reader = _reader(text.removesuffix("\x1a") + "\n\n", self.separator)
        rows, line, cells = [], first_line, []
        for cells in reader:
            if cells:
                rows.append(Row(line, cells))
            if first_line + reader.line_num > line + 1 and self._joins_rows(cells):
                break
            line = first_line + reader.line_num
        if cells:
            raise DataError("bad_quotes", place=self.grid.where(rows[-1]), cause=Note("open_quote"))
        return rows

    def _joins_rows(self, cells: list[str]) -> bool:
        """Whether a cell of several lines is in truth whole rows, between two stray quotes."""
        mark, n_marks = self.separator, len(cells) - 1
        for position, cell in enumerate(cells):
            is_prose = cell.count(mark) == cell.count(mark + " ") and not self.is_padded
            if not is_prose and mark in cell:
                lines = (mark * position + cell + mark * (n_marks - position)).splitlines()
                first, *others = [line.count(mark) == n_marks for line in lines if line]
                if first and 2 * sum(others) > len(others):
                    return True
        return False

    def _detect_encoding(self) -> str:
        with self.open_bytes() as raw:
            sample = raw.read(_SAMPLE_BYTES + 1)
        found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False)
        # What starts as ASCII may go on as UTF-8.
        return (found["encoding"] or "ascii").replace("ascii", "utf-8")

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


def _with_codes(chunk: Chunk, request: Request) -> Chunk:
    coded = {name: chunk.columns[name].dictionary_encode() for name in request.labels if name in chunk.columns}
    return replace(chunk, columns={**chunk.columns, **coded})


def _count(data: bytes | memoryview, mark: bytes) -> int:
    """Unlike `bytes.count`, this lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == mark[0]))


def _reader(text: str, separator: str) -> Any:
    if separator == " ":
        text = re.sub(r" +(?=[\r\n]|$)", "", text)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_separator(text: str) -> str:
    """The mark that splits the most lines into one same number of fields."""

    def agreement(separator: str) -> float:
        widths = [len(cells) for cells in islice(_reader(text, separator), 200) if cells]
        split = Counter(width for width in widths if width > 1)
        return max(split.values(), default=0) / max(len(widths), 1)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) > 0.3 else " " if agreement(" ") > 0.6 else ","
