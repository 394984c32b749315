"""What every source of rows offers: a first look, and a threaded pass over its pieces."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from partita.numerics.threads import in_parallel
from partita.sources.table import Table, stack
from partita.vocabulary import limits
from partita.vocabulary.progress import progress
from partita.vocabulary.schema import Label

T = TypeVar("T")
Piece = Callable[[], Table]
"""Some rows, read when called, so that the reading too happens on a worker thread."""

HEAD_ROWS = 4096
# More rows than a column may have levels, so a column within the limit is never taken for an identifier.
DEEP_ROWS = limits.LEVELS.most * 5 // 4


@dataclass(frozen=True)
class Request:
    names: Sequence[str]
    numeric: Sequence[str] = ()
    """Those of `names` that will be read as numbers."""
    labels: Sequence[str] = ()
    """Those that will be read as labels."""
    rows: int = 65_536


class Source(ABC):
    head: Table
    """The first rows, from which roles are decided."""
    orders: Mapping[str, tuple[Label, ...]] = {}
    index: "pd.Index[Any] | None" = None
    """The labels of the rows, if they have any."""
    saved_index: str | None = None
    """The column that pandas stored its row labels in."""
    n_rows: int | None = None
    expected_rows: int | None = None
    """A guess at the number of rows, for the progress bar."""
    repeatable = True
    is_remote = False
    has_folder_labels = False
    files: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(self.head.columns)

    @cached_property
    def glimpse(self) -> Table:
        """A few rows, enough to rule most doubts about a column out."""
        return self.head.slice(0, 32)

    @cached_property
    def notes(self) -> list[str]:
        """What reading set aside or assumed. It grows as the pass goes on."""
        return []

    @abstractmethod
    def pieces(self, request: Request) -> Iterator[Piece]:
        """At least one piece, in row order."""

    def map(self, request: Request, work: Callable[[Table], T]) -> Iterator[T]:
        """`work` on every slice of rows, in order."""

        def on_piece(piece: Piece) -> tuple[int, list[T]]:
            table = piece().select(request.names)
            return len(table), [work(rows) for rows in table.slices(request.rows)]

        with progress(self.n_rows or self.expected_rows) as advance:
            for n_rows, results in in_parallel(on_piece, self.pieces(request)):
                advance(n_rows)
                yield from results

    def fold(self, request: Request, work: Callable[[Table], T], merge: Callable[[Iterable[T]], T]) -> T:
        """`map`, then `merge`. An engine does both on its workers."""
        return merge(self.map(request, work))

    def preview(self, name: str) -> Iterator[Table]:
        """One column from the top, for when the head cannot settle its role."""
        return (piece() for piece in self.pieces(Request([name])))

    def collect(self, names: Sequence[str] | None = None) -> Table:
        return stack(list(self.map(Request(self.names if names is None else names, rows=2**62), lambda rows: rows)))

    def loaded(self, numeric: Sequence[str]) -> "InMemory":
        """All rows in memory, with these columns parsed once and for all."""

        def parsed(rows: Table) -> Table:
            return replace(rows, columns={**rows.columns, **{name: rows.numbers(name) for name in numeric}})

        loaded = InMemory(
            stack(list(self.map(Request(self.names, numeric, rows=2**62), parsed))), self.orders, self.index, self
        )
        loaded.notes.extend(self.notes)
        loaded.files = self.files
        return loaded


class InMemory(Source):
    def __init__(
        self,
        table: Table,
        orders: Mapping[str, tuple[Label, ...]] | None = None,
        index: "pd.Index[Any] | None" = None,
        owner: object = None,
    ) -> None:
        self.table, self.orders, self.index = table, orders or {}, index
        self.head, self.n_rows = table.slice(0, HEAD_ROWS), len(table)
        # While a pandas frame is held, pandas copies before it lets the user write to these arrays.
        self.owner = owner

    def pieces(self, request: Request) -> Iterator[Piece]:
        return map(ready, self.table.select(request.names).slices(request.rows))


def ready(table: Table) -> Piece:
    return lambda: table
