"""A source with its roles, which owns every pass over the rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar, cast

import numpy as np

from partita.numerics.threads import WORKERS
from partita.sources.batches import groups_of, to_batch
from partita.sources.chunk import Chunk, stack
from partita.sources.detect.roles import assign_roles
from partita.sources.detect.spelling import Discoveries
from partita.sources.files.options import FileOptions
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.source import InMemory, Request, Source
from partita.summary.parts.part import Needs
from partita.summary.summary import Summary, merged
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Reason, Schema

T = TypeVar("T")
R = TypeVar("R")
_CELLS_IN_CACHE = 700_000


@dataclass(frozen=True)
class Dataset:
    source: Source
    schema: Schema

    @classmethod
    def of(cls, data: Any, options: Mapping[str, Any], *, with_labels: bool = True) -> Self:
        return cls(*assign_roles(open_source(data, FileOptions.of(options)), options, with_labels=with_labels))

    def with_schema(self, **changes: Any) -> Self:
        return replace(self, schema=replace(self.schema, **changes))

    def fold(self, work: Callable[[Chunk], T], merge: Callable[[Iterable[T]], T], request: Request | None = None) -> T:
        """`merge` of what `work` makes of each chunk. On an engine, both run on its workers."""
        steps = request or self.request, partial(_discovering, work), partial(_merged, merge, self.source.repeatable)
        return cast(T, self._until_settled(lambda: self.source.fold(*steps)))

    def map(self, work: Callable[[Chunk], T], use: Callable[[Iterable[T]], R], request: Request | None = None) -> R:
        """What `use` makes of the chunks' results, here and in row order. It may be called again, to start afresh."""
        steps = request or self.request, partial(_discovering, work), partial(_merged, use, self.source.repeatable)
        return cast(R, self._until_settled(lambda: Source.fold(self.source, *steps)))

    def _until_settled(self, run: Callable[[], tuple[Discoveries, R]]) -> R:
        """A pass stops where it finds that rows were misread, and starts again with what it has learned."""
        while True:
            with reading_errors("the data"):
                found, value = run()
            if len(found.decimals) > 1 and not self.source.repeatable:
                raise DataError("two_decimal_marks")
            spelling = self.source.spelling
            decimal = spelling.decimal or min(found.decimals, default=None)
            self.source.learn(replace(spelling, decimal=decimal, gap_words=spelling.gap_words | found.gap_words))
            if not (found.calls_for_rereading and self.source.repeatable):
                self.source.head.found.add(replace(found, decimals=set()))
                return value

    def summarize(self, needs: Needs) -> Summary:
        summary = self.fold(partial(_summary_of, self.schema, needs), merged)
        source, spelling = self.source, self.source.spelling
        orders = {name: source.orders.get(name, order) for name, order in self.schema.orders.items()}
        words = tuple(sorted(spelling.gap_words)) if spelling.untyped else ()
        schema = replace(self.schema, orders=orders, missing_words=words)
        return replace(summary, schema=schema.noting(*source.notes, *self._notes_on_gap_words()))

    def summarize_complete_rows(self, needs: Needs, *, may_merge: bool = False) -> Summary:
        """Summarize; and again without any column that says nothing, but whose gaps cost complete rows.

        A summary that may be merged keeps its constant columns, which can vary in other parts.
        """
        summary = self.summarize(needs)
        if summary.moments.incomplete is None or not self.source.repeatable:
            return summary
        moments = summary.moments.available
        counts = moments.tally.count.sum(axis=0)
        useless = np.flatnonzero(moments.is_constant() & (counts < (1 if may_merge else summary.n)))
        reasons = {self.schema.numeric[j]: Reason.CONSTANT if counts[j] else Reason.EMPTY for j in useless}
        return replace(self, schema=self.schema.without(reasons)).summarize(needs) if reasons else summary

    def _notes_on_gap_words(self) -> list[Note]:
        spelling, found = self.source.spelling, self.source.head.found
        if not spelling.untyped or spelling.missing_values is not None:
            return []
        kept = {
            (x, word)
            for x, word in found.read_as_labels
            if x in self.schema.labelled and word not in spelling.gap_words
        }
        return [
            note
            for code, pairs in [("words_read_as_missing", found.read_as_missing), ("words_read_as_labels", kept)]
            for note in note_on(code, (Note("word_in_column", name=name, word=word) for name, word in sorted(pairs)))
        ]

    def loaded(self) -> InMemory:
        """All rows and columns in memory, with the numbers parsed once and for all."""
        numeric = self.schema.measured

        def parsed(rows: Chunk) -> Chunk:
            return replace(rows, columns={**rows.columns, **{name: rows.numbers(name) for name in numeric}})

        return self.source.holding(stack(self.map(parsed, list, Request(self.source.names, numeric, rows=2**62))))

    @property
    def request(self) -> Request:
        """Chunks that fit the cache, unless the cost of each group or column needs more rows to be worth paying."""
        source, schema = self.source, self.schema
        request = Request(schema.used, schema.measured, schema.labelled)
        if len(source.head) == source.n_rows and len(source.head) * len(schema.numeric) <= _CELLS_IN_CACHE:
            return request
        width = max(len(schema.numeric), 1)
        n_groups = len(groups_of(source.head, schema).compacted().labels)
        n_levels = sum(len(source.head.labels(name).labels) for name in schema.categorical)
        rows = max(_CELLS_IN_CACHE // width, 4096, 3000 * len(schema.categorical), 64 * n_levels, 128 * n_groups)
        rows = min(rows, 2**18, max(2**24 // width, 2048))
        if source.n_rows is not None:
            # Each worker holds a copy of its batch, and two where values are missing.
            # Together they stay under half of the input.
            rows = min(rows, max(source.n_rows // (4 * WORKERS), 8192 if width < 500 else 2048))
        return replace(request, rows=rows)


def _summary_of(schema: Schema, needs: Needs, chunk: Chunk) -> Summary:
    return Summary.of(to_batch(chunk, schema), needs)


def _discovering(work: Callable[[Chunk], T], chunk: Chunk) -> tuple[Discoveries, T]:
    chunk = replace(chunk, found=Discoveries())
    return chunk.found, work(chunk)


def _merged(
    merge: Callable[[Iterable[T]], R], may_stop: bool, outcomes: Iterable[tuple[Discoveries, T]]
) -> tuple[Discoveries, R]:
    found = Discoveries()

    def values() -> Iterator[T]:
        for own, value in outcomes:
            found.add(own)
            yield value
            if may_stop and found.calls_for_rereading:
                return

    return found, merge(values())
