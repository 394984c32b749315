"""Rows that arrive as a sequence of frames: lazy queries, Arrow readers, iterables and sets of files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from partita.sources.frames import in_memory
from partita.sources.source import DEEP_ROWS, HEAD_ROWS, InMemory, Piece, Request, Source, ready
from partita.sources.spelling import Spelling
from partita.sources.table import Table, stack
from partita.summary.batch import Coded
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import named

_HELD_CELLS = 2**23


class Stream(Source):
    """Frames that can be read again. `read` is given the columns needed, or None for all."""

    def __init__(
        self, read: Callable[[Sequence[str] | None], Iterable[Any]], spelling: Spelling, top: Any = None
    ) -> None:
        self.read, self.spelling, self.orders = read, spelling, {}
        self._look_at(self._tables(read(None) if top is None else [top]), HEAD_ROWS)

    def _look_at(self, tables: Iterator[Table], n_rows: int) -> list[Table]:
        first, seen = [], 0
        for table in tables:
            first.append(table)
            seen += len(table)
            if seen >= n_rows or (seen >= HEAD_ROWS and seen * len(table.columns) > _HELD_CELLS):
                break
        if not first:
            raise DataError("There are no rows to analyse: the iterable of frames is empty, or was already read.")
        tops = [table.slice(0, HEAD_ROWS) for table in first if len(table)] or first[:1]
        self.head = stack(tops).slice(0, HEAD_ROWS)
        return first

    def _tables(self, frames: Iterable[Any]) -> Iterator[Table]:
        start = 0
        for frame in frames:
            source = self._frame(frame)
            for name, order in source.orders.items():
                self.orders = {**self.orders, name: tuple(dict.fromkeys((*self.orders.get(name, ()), *order)))}
            yield replace(source.table, positions=range(start, start + len(source.table)))
            start += len(source.table)

    def _frame(self, frame: Any) -> InMemory:
        source = in_memory(frame, self.spelling)
        if source is None:
            raise DataError(f"An iterable of data must yield frames, not {type(frame).__name__}.")
        return source

    def pieces(self, request: Request) -> Iterator[Piece]:
        tables = chain(self._tables(self.read(request.names)), [self.head.slice(0, 0)])
        return _in_slices(tables, request)


class SingleUseStream(Stream):
    """An iterator or a reader. Its first frames are held, to decide roles from."""

    repeatable = False

    def __init__(self, frames: Iterable[Any], spelling: Spelling) -> None:
        self.spelling, self.orders = spelling, {}
        self.rest = self._tables(frames)
        self.held: list[Table] | None = self._look_at(self.rest, DEEP_ROWS)

    def preview(self, name: str) -> Iterator[Table]:
        return iter(self.held or [])

    def pieces(self, request: Request) -> Iterator[Piece]:
        if self.held is None:
            raise DataError("This needs a second pass, but the iterator is spent. Pass a list of frames, or a file.")
        held, self.held = self.held, None
        return _in_slices(chain((held.pop(0) for _ in range(len(held))), self.rest), request)


def _in_slices(tables: Iterable[Table], request: Request) -> Iterator[Piece]:
    return (ready(rows) for table in tables for rows in table.select(request.names).slices(request.rows))


class FileSet(Source):
    """Files read one after another, each with the columns that its folders give it (`site=A/`)."""

    def __init__(self, files: Sequence[tuple[Callable[[], Source], dict[str, str | None]]]) -> None:
        self.members = files
        tops, self.orders = [], {}
        for open_file, constants in files:
            source = open_file()
            tops.append(_with_constants(ready(source.head), constants))
            self.orders = {**source.orders, **self.orders}
            if sum(map(len, tops)) >= HEAD_ROWS:
                break
        self.head = stack([top for top in tops if len(top)] or tops[:1])
        self.expected_rows = (source.n_rows or source.expected_rows or 0) * len(files) or None
        self.has_folder_labels = any(constants for _, constants in files)

    def pieces(self, request: Request) -> Iterator[Piece]:
        for open_file, constants in self.members:
            source = open_file()
            names = [name for name in request.names if name not in constants] or source.names[:1]
            source.head.select(names)
            if extra := [name for name in source.names if name not in self.head.columns]:
                source.notes.append(f"Left out {named(extra)}, which the first file lacks.")
            if source.head.spelling.untyped:
                source.head.spelling.units = self.head.spelling.units
            for piece in source.pieces(replace(request, names=names)):
                yield partial(_with_constants, piece, constants)
            self.notes.extend(note for note in source.notes if note not in self.notes and len(self.notes) < 20)


def _with_constants(piece: Piece, constants: dict[str, str | None]) -> Table:
    table = piece()
    added = {name: Coded(np.zeros(len(table), dtype=np.int8), [value]) for name, value in constants.items()}
    return replace(table, columns={**table.columns, **added})
