"""Roles as they were guessed, and what a pass must find out to confirm them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar, cast

from partita.sources.chunk import Chunk
from partita.sources.columns import Column, Kind, kind_of
from partita.sources.detect.census import Ask, BelowLimits, Cells, Oddities
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.spelling import Spelling
from partita.sources.engines import Engine
from partita.sources.files.paths import reading_errors
from partita.sources.source import InMemory, Request, Source
from partita.vocabulary.schema import Schema

T = TypeVar("T")
R = TypeVar("R")
Censuses = dict[Ask, Any]
Decide = Callable[[Inquiry], Schema]


@dataclass(frozen=True)
class Guess:
    decide: Decide
    schema: Schema
    spelling: Spelling
    open: tuple[Ask, ...]

    @classmethod
    def of(cls, source: Source, decide: Decide) -> Self:
        if isinstance(source, Engine):
            found = source.examine(partial(_decided_on_worker, decide, source.censuses))
            source.learn(found[1])
            return cls(decide, *found)
        return cls(decide, *_decided(decide, source))

    def settled(self, source: Source) -> "Guess":
        """What all rows decide. Any census that is still lacking is taken first."""
        guess = self
        while guess.open:
            if lacking := [ask for ask in guess.open if ask not in source.censuses]:
                if not source.repeatable:
                    break
                source.censuses.update(take_censuses(source, lacking))
            if all(source.censuses[ask] == Oddities() for ask in guess.open):
                break  # The numbers held nothing else, which is what the guess assumed.
            guess = Guess.of(source, self.decide)
        return guess

    def agrees_with(self, other: "Guess") -> bool:
        """Whether rows read by one are read the same by the other."""
        ours, theirs = (
            replace(one.schema, notes=(), missing_words=(), set_aside={}, orders={}, below_limits={})
            for one in (self, other)
        )
        # A word for a gap matters only where it hides labels.
        hides = any(note.code == "words_read_as_missing" for one in (self, other) for note in one.schema.notes)
        spelling = other.spelling if hides else replace(other.spelling, gap_words=self.spelling.gap_words)
        return ours == theirs and self.spelling == spelling


def _decided(decide: Decide, source: Source) -> tuple[Schema, Spelling, tuple[Ask, ...]]:
    inquiry = Inquiry(source)
    return decide(inquiry), source.spelling, tuple(inquiry.open)


def _decided_on_worker(
    decide: Decide, censuses: Censuses, first_rows: Source
) -> tuple[Schema, Spelling, tuple[Ask, ...]]:
    assert isinstance(first_rows, InMemory)
    first_rows.head, first_rows.n_rows, first_rows.has_fixed_types = first_rows.chunk, None, False
    first_rows.censuses.update(censuses)
    return _decided(decide, first_rows)


def widened(request: Request, asks: Sequence[Ask]) -> Request:
    """With the columns that the censuses read, in the form that they need."""
    as_text = {ask.name for ask in asks if ask.kind is Cells or ask.seems_whole}
    groups = (name for ask in asks for name in ask.by)
    return replace(
        request,
        names=list(dict.fromkeys([*request.names, *(ask.name for ask in asks), *groups])),
        numeric=[name for name in request.numeric if name not in as_text],
    )


def counting(asks: Sequence[Ask], request: Request, work: Callable[[Chunk], T], chunk: Chunk) -> tuple[Censuses, T]:
    """The censuses of a chunk, and the work on it. A worker changes nothing that it shares."""
    found, wanted = {}, {Oddities: set(request.numeric), Cells: set(request.labels), BelowLimits: set()}
    parsed: dict[str, Column] = {}
    for ask in asks:
        found[ask], column = ask.of(chunk.with_columns(parsed) if ask.kind not in wanted else chunk)
        parsed |= {ask.name: column} if ask.name in wanted.get(ask.kind, ()) else {}
    return found, work(chunk.with_columns(parsed))


def adding(merge: Callable[[Iterable[T]], R], outcomes: Iterable[tuple[Censuses, T]]) -> tuple[Censuses, R]:
    found: Censuses = {}

    def values() -> Iterator[T]:
        for own, value in outcomes:
            for ask, census in own.items():
                if found.setdefault(ask, census) is not census:
                    found[ask].add(census)
            yield value

    return found, merge(values())


def take_censuses(source: Source, asks: Sequence[Ask]) -> Censuses:
    """In a pass of their own."""
    with reading_errors("the data"):
        steps: Any = partial(_only_counting, asks), partial(adding, sum)
        return cast(Censuses, source.fold(widened(Request([]), asks), *steps)[0])


def count_cells(source: Source, names: Iterable[str]) -> None:
    """Let the next inquiry judge these columns from all their rows."""
    if source.repeatable and len(source.head) != source.n_rows:
        texts = (x for x in names if kind_of(source.head.columns[x]) is Kind.CELLS or not source.has_fixed_types)
        if asks := [Ask(Cells, name) for name in texts if Ask(Cells, name) not in source.censuses]:
            source.censuses.update(take_censuses(source, asks))


def _only_counting(asks: Sequence[Ask], chunk: Chunk) -> tuple[Censuses, int]:
    # No number is used, so a doubtful mark is no error yet: the censuses are to settle it.
    spelling = replace(chunk.spelling, decimal=chunk.spelling.decimal or ".")
    return counting(asks, Request([]), len, replace(chunk, spelling=spelling))
