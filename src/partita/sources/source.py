"""What every source of rows offers: a first look, and a threaded pass over its pieces."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from partita.numerics.threads import in_parallel
from partita.sources.chunk import Chunk, stack
from partita.sources.declarations import Declarations
from partita.sources.detect.spelling import Spelling
from partita.sources.matrix_columns import MatrixColumns
from partita.vocabulary import limits
from partita.vocabulary.notes import Note
from partita.vocabulary.progress import progress
from partita.vocabulary.schema import Label

T = TypeVar("T")
Piece = Callable[[], Chunk]
"""Some rows, read when called, so that the reading too happens on a worker thread."""

HEAD_ROWS = 4096
MOST_NOTES = 20
# Where a second pass is impossible or slow, roles are guessed from more rows than a column may have levels.
DEEP_ROWS = limits.LEVELS.most * 5 // 4


@dataclass(frozen=True)
class Request:
    names: Sequence[str]
    numeric: Sequence[str] = ()
    """Those of `names` that will be read as numbers."""
    labels: Sequence[str] = ()
    """Those that will be read as labels."""
    rows: int = 65_536
    in_turn: bool = False
    """What the work makes of a chunk is so large that only one is worked on at a time."""

    def joined(self, other: "Request") -> "Request":
        """With the columns of both, in chunks of this one's size."""
        pairs = ((self.names, other.names), (self.numeric, other.numeric), (self.labels, other.labels))
        names, numeric, labels = (list(dict.fromkeys([*ours, *theirs])) for ours, theirs in pairs)
        return Request(names, numeric, labels, self.rows)


class Source(ABC):
    head: Chunk
    """The first rows, from which roles are decided."""
    orders: Mapping[str, tuple[Label, ...]] = {}
    index: "pd.Index[Any] | None" = None
    """The labels of the rows, if they have any."""
    declared = Declarations()
    n_rows: int | None = None
    expected_rows: int | None = None
    """A guess at the number of rows, for the progress bar."""
    repeatable = True
    is_remote = False
    has_fixed_types = False
    """A column that holds numbers in the first rows can hold nothing else later."""
    has_folder_labels = False
    files: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(self.head.columns)

    @property
    def is_sparse(self) -> bool:
        return isinstance(columns := self.head.columns, MatrixColumns) and columns.is_sparse

    @property
    def spelling(self) -> Spelling:
        return self.head.spelling

    @cached_property
    def stated(self) -> Spelling:
        """The spelling before anything was learned."""
        return self.spelling

    @cached_property
    def censuses(self) -> dict[Any, Any]:
        """What passes have found out about whole columns."""
        return {}

    @cached_property
    def previewed(self) -> dict[Any, Any]:
        """What has been worked out for the guesses."""
        return {}

    @property
    def preview(self) -> Chunk:
        """The rows that roles are first guessed from."""
        return self.head

    def learn(self, spelling: Spelling) -> None:
        """Read the rows this way from now on. Never called during a pass, whose workers change nothing shared."""
        vars(self).setdefault("stated", self.spelling)
        if spelling != self.spelling:
            self.head = replace(self.head, spelling=spelling)
            vars(self).pop("glimpse", None)

    def learn_steps(self, steps: Mapping[str, Sequence[tuple[Label, float]]]) -> None:
        """Read these columns' words as numbers from now on."""
        self.learn(replace(self.spelling, steps={**self.spelling.steps, **steps}))

    @cached_property
    def glimpse(self) -> Chunk:
        """A few rows, enough to rule most doubts about a column out."""
        return self.head.slice(0, 32)

    @cached_property
    def notes(self) -> list[Note]:
        """What reading set aside or assumed."""
        return list(self.head.notes)

    def note(self, *notes: Note) -> None:
        if notes:
            self.notes[:] = list(dict.fromkeys([*self.notes, *notes]))[: max(MOST_NOTES, len(self.notes))]

    @abstractmethod
    def pieces(self, request: Request) -> Iterator[Piece]:
        """At least one piece, in row order."""

    def map(self, request: Request, work: Callable[[Chunk], T]) -> Generator[T, None, None]:
        """`work` on every slice of rows, in order."""

        def on_piece(piece: Piece) -> tuple[int, Sequence[Note], list[T]]:
            chunk = self._spelled(piece).select(request.names)
            return len(chunk), chunk.notes, [work(rows) for rows in chunk.slices(request.rows)]

        with progress(self.n_rows or self.expected_rows) as advance:
            run: Any = map if request.in_turn else in_parallel
            for n_rows, notes, results in run(on_piece, self.pieces(request)):
                advance(n_rows)
                self.note(*notes)
                yield from results

    def _spelled(self, piece: Piece) -> Chunk:
        chunk = piece()
        spelling = chunk.spelling.taught(self.spelling)
        return chunk if spelling is chunk.spelling else replace(chunk, spelling=spelling)

    def fold(self, request: Request, work: Callable[[Chunk], T], merge: Callable[[Iterable[T]], T]) -> T:
        """`map`, then `merge`. An engine does both on its workers."""
        # Else the traceback of a failed merge would keep the pass open, with its threads and its limit on BLAS.
        with closing(self.map(request, work)) as results:
            return merge(results)

    def collect(self, names: Sequence[str] | None = None) -> Chunk:
        return stack(list(self.map(Request(self.names if names is None else names, rows=2**62), lambda rows: rows)))

    def holding(self, chunk: Chunk, orders: Mapping[str, tuple[Label, ...]] | None = None) -> "InMemory":
        """A source of the same rows, now in memory, that knows all that this one has learned."""
        chunk = replace(chunk, spelling=self.spelling, notes=tuple(self.notes))
        held = InMemory(chunk, {**self.orders, **(orders or {})}, self.index, owner=self)
        held.files, held.declared, held.stated, held.censuses = self.files, self.declared, self.stated, self.censuses
        return held


class InMemory(Source):
    has_fixed_types = True

    def __init__(
        self,
        chunk: Chunk,
        orders: Mapping[str, tuple[Label, ...]] | None = None,
        index: "pd.Index[Any] | None" = None,
        owner: object = None,
    ) -> None:
        self.chunk, self.orders, self.index = chunk, orders or {}, index
        self.head, self.n_rows = chunk.slice(0, HEAD_ROWS), len(chunk)
        # While a pandas frame is held, pandas copies before it lets the user write to these arrays.
        self.owner = owner

    def pieces(self, request: Request) -> Iterator[Piece]:
        return map(ready, self.chunk.select(request.names).slices(request.rows))


def ready(chunk: Chunk) -> Piece:
    return lambda: chunk
