"""Delimited text, read in blocks so that memory stays bounded.

A block of plain data is parsed straight into columns. The head and the tail, where titles and totals live, and any
ragged block are parsed into rows, for the grid to judge.
"""

import codecs
import io
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from partita.sources.chunk import Chunk, Place
from partita.sources.detect.grid import Grid
from partita.sources.detect.spelling import Spelling
from partita.sources.files.blocks import Dialect
from partita.sources.files.options import FileOptions
from partita.sources.source import HEAD_ROWS, Piece, Request, Source
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

HEAD_BYTES = 2**18
BLOCK_BYTES = 2**23
_TAIL_BYTES = 2**13
_LONGEST_CELL = 2**22
_HEAD_LINES = 80
_TAIL_LINES = 20
_SEPARATORS = "\t;|,"
# Code pages cannot be told apart on a few labels, so the commonest is taken, and a note says so.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class DelimitedText(Source):
    def __init__(
        self, path: Path, label: str, compression: str | None, options: FileOptions, spelling: Spelling
    ) -> None:
        self.label, self.open_bytes = label, partial(pa.input_stream, str(path), compression)
        self.encoding = self.stated_encoding = options.encoding
        with closing(self._blocks()) as blocks:
            head, self.is_whole = next(blocks)
        text = head.removeprefix(codecs.BOM_UTF8)
        # A database may leave a stray NUL in a cell.
        if text.count(b"\0", 0, 2000) > 0.01 * len(text[:2000]):
            raise DataError("not_text", name=label)
        stated = re.match(rb'"?sep=([\t !#-~])"?[\r\n]', text, re.IGNORECASE)
        text = text[stated.end() - 1 :] if stated else text
        with self._decoding():
            mark = options.field_separator or (stated[1].decode() if stated else _find_separator(text, self.newline))
            is_padded = text.count(f"{mark} ".encode()) > 0.9 * text.count(mark.encode())
            self.dialect = Dialect(mark, self.newline, is_padded, keeps_indents=options.is_cross_table and mark != " ")
            place = Place("line_of_file", label)
            rows = self.dialect.rows(text, 1, place)
        spelling = replace(spelling, separator=mark, untyped=True)
        self.grid = Grid(place, spelling, options.is_cross_table, options.header, options.keeps_rows)
        first = self.grid.start(rows, is_whole=self.is_whole)
        self.head, self.declared = replace(first, notes=[*self._encoding_notes(), *first.notes]), self.grid.declared
        self.head_lines = head.count(self.newline)
        self.n_rows = len(self.head) if self.is_whole else None
        self.expected_rows = None if compression else len(self.head) * path.stat().st_size // len(head)

    def pieces(self, request: Request) -> Iterator[Piece]:
        yield partial(_with_codes, self.head, request)
        line = self.head_lines + 1
        for block, is_last in () if self.is_whole else islice(self._blocks(self.grid.width), 1, None):
            lines = range(line, line := line + _count(block, self.newline))
            yield partial(self._chunk, block, lines, request, self._encoding_notes(), is_last=is_last)

    def _chunk(self, block: bytes, lines: range, request: Request, notes: list[Note], *, is_last: bool) -> Chunk:
        chunk = None if is_last else self.dialect.chunk(block, lines, self.grid, self.spelling, request)
        if chunk is None:
            with self._decoding():
                rows = self.dialect.rows(block, lines.start, self.grid.place)
            chunk = _with_codes(self.grid.chunk(rows, is_last=is_last), request)
        return replace(chunk, notes=[*notes, *chunk.notes])

    def _blocks(self, width: int = 0) -> Generator[tuple[bytes, bool], None, None]:
        """Whole rows in UTF-8, and whether they are the last. The first block is the head."""
        with self._decoding(), io.BufferedReader(self.open_bytes()) as file:
            read = self._utf8_reader(file)
            rest = read(size := HEAD_BYTES)
            # A lone carriage return ends the lines of old Mac files.
            self.newline = b"\r" if rest.count(b"\r") > 2 * rest.count(b"\n") else b"\n"
            while file.peek() and rest.count(self.newline, 0, end := self._block_end(rest)) < _HEAD_LINES:
                rest, size = rest + read(size), 2 * size
            if file.peek():
                # The head is parsed row by row, which is slow, so it gets no more rows than a guess needs.
                enough = len(rest) - len(rest.split(self.newline, HEAD_ROWS)[-1]) + _TAIL_BYTES
                end = self._block_end(rest[:enough]) or end
                yield rest[:end], False
                rest = rest[end:]
            # Each block has a cost for each column, so a wide file gets longer ones.
            while more := read(BLOCK_BYTES * min(1 + width // 1000, 4)):
                if end := self._block_end(more, rest.count(b'"')):
                    yield b"".join([rest, memoryview(more)[:end]]), False
                rest = more[end:] if end else rest + more
        yield rest, True

    def _block_end(self, data: bytes, earlier_quotes: int = 0) -> int:
        """Just past a line end that is outside quotes, and leaves enough lines to hold a footer. 0 if there is none."""
        last = max(len(data) - _TAIL_BYTES, 0)
        for _ in range(_TAIL_LINES):
            last = data.rfind(self.newline, 0, max(last - 1, 0)) + 1
        end, n_quotes = last, earlier_quotes + (_count(memoryview(data)[:last], b'"') if b'"' in data else 0)
        while n_quotes % 2 and end:
            previous = data.rfind(self.newline, 0, max(data.rfind(b'"', 0, end), 0)) + 1
            n_quotes, end = n_quotes - data.count(b'"', previous, end), previous
        # A quote that stays open for so long is a mark, as for inches.
        return last if last - end > _LONGEST_CELL else end

    def _utf8_reader(self, file: io.BufferedReader) -> Callable[[int], bytes]:
        """ASCII is the same in each usual encoding, so the first bytes that are not ASCII settle which it is."""
        decoder = cache(lambda encoding: codecs.getincrementaldecoder(encoding)())

        def read(size: int) -> bytes:
            data = file.read(size)
            if not self.encoding and (not data.isascii() or b"\0" in data[:100]):
                self.encoding = _encoding_of(data + file.peek())
            if self.encoding in (None, "utf-8"):
                return data
            return decoder(self.encoding).decode(data, final=not file.peek()).encode()

        return read

    def _encoding_notes(self) -> list[Note]:
        is_guessed = self.encoding == "cp1252" and not self.stated_encoding
        return [Note("encoding_taken", encoding=self.encoding)] if is_guessed else []

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise DataError("wrong_encoding", name=self.label, encoding=self.encoding) from None


def _encoding_of(data: bytes) -> str:
    # The detector takes longer to load than a small file takes to analyse, and sound UTF-8 needs none.
    if b"\0" not in data and "\ufffd" not in codecs.utf_8_decode(data, "replace")[0]:
        return "utf-8"
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


def _with_codes(chunk: Chunk, request: Request) -> Chunk:
    coded = {name: chunk.columns[name].dictionary_encode() for name in request.labels if name in chunk.columns}
    return replace(chunk, columns={**chunk.columns, **coded})


def _count(data: bytes | memoryview, mark: bytes) -> int:
    """Unlike `bytes.count`, this lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == mark[0]))


def _find_separator(text: bytes, newline: bytes) -> str:
    """The mark that splits the most lines into one same number of fields."""
    top = newline.join(text.split(newline, 400)[:400])

    @cache
    def agreement(separator: str) -> float:
        records = Dialect(separator, newline).records(top) if separator.encode() in top else []
        widths = [width for width, _ in records if width][:200]
        split = Counter(width for width in widths if width > 1)
        return max(split.values(), default=0) / max(len(widths), 1)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) > 0.3 else " " if agreement(" ") > 0.6 else ","
