"""A source with its roles, which owns every pass over the rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np

from partita.numerics.threads import WORKERS
from partita.numerics.tiles import CELLS_IN_CACHE, rows_worth_a_group
from partita.rows.batch import Batch
from partita.sources.batches import groups_of, in_any_group, to_batch, unfit_values
from partita.sources.blank_counts import with_blanks_as_zero
from partita.sources.chunk import Chunk, stack
from partita.sources.columns import Kind, kind_of
from partita.sources.detect.census import Ask, Oddities
from partita.sources.detect.choices import Choices
from partita.sources.detect.guess import Censuses, Decide, Guess, adding, counting, take_censuses, widened
from partita.sources.detect.limits import advice_on
from partita.sources.detect.roles import assign_roles
from partita.sources.detect.special import special_roles, with_questions
from partita.sources.files.paths import reading_errors
from partita.sources.source import InMemory, Request, Source
from partita.sources.transforming import UNFIT_VALUES, Unfit
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.part import Needs
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.target import TargetMoments
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary, merged, merged_each
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import ROLES, Reason, Schema, source_columns

T = TypeVar("T")
R = TypeVar("R")
# Each batch finds its own bins, at a cost that does not grow with its rows.
_ROWS_TO_BIN = 3 * 2**16
_PRODUCTS_IN_PARALLEL = 2**25
_TILED = {
    TargetMoments.of,
    GroupMoments.of,
    GroupMoments.with_products,
    Crosstabs.of,
    Quantiles.of,
    Zeros.of,
    Zeros.from_bins,
}


class _WrongGuess(Exception):
    """A pass has found that the first rows misled."""


class _TooManyRows(Exception):
    """A source whose size was not known has turned out too large to hold."""


def on_dataset(source: Source, options: Mapping[str, Any], analyse: Callable[["Dataset"], R]) -> R:
    """What `analyse` makes of a source under the roles that all of its rows call for."""
    questions = with_questions(source, options.get("multiple"))
    source, special = special_roles(source, questions, options)
    source = with_blanks_as_zero(source, special.frequency) if options.get("blank_as_zero") else source
    choices = Choices.of(source, special, questions, options)
    # Arrays that were given beside the data are columns by now, and need not travel to a worker.
    names = {name: value for name, value in options.items() if name not in ROLES}
    decide = partial(assign_roles, special=special, choices=choices)
    try:
        return on_guess(source, partial(decide, options=names), analyse)
    except DataError as error:
        # The column that some file lacks may have been read only for the guess.
        if error.code != "part_lacks_columns" or not (names.get("guesses_unit") and source.repeatable):
            raise
    return on_guess(source, partial(decide, options=names | {"guesses_unit": False}), analyse)


def on_guess(source: Source, decide: Decide, analyse: Callable[["Dataset"], R]) -> R:
    """`analyse` runs on a guess from the first rows, and again if its first pass shows that guess to be wrong."""
    guess = Guess.of(source, decide)
    try:
        return analyse(Dataset(source, guess.schema, guess))
    except _WrongGuess:
        pass  # The censuses that showed it are in the source, so the next guess is right.
    except DataError as error:
        # The error stands only if the guess was right.
        if not source.repeatable:
            raise
        if (settled := guess.settled(source)).agrees_with(guess):
            if error.code == "not_a_number" and (fuller := _all_odd_cells(source, settled.schema)):
                raise fuller from None
            raise
    return on_guess(source, decide, analyse)


def _all_odd_cells(source: Source, schema: Schema) -> DataError | None:
    names = [x for x in schema.measured if kind_of(source.head.columns[x]) is Kind.CELLS or not source.has_fixed_types]
    return _odd_cells(take_censuses(source, [Ask(Oddities, name) for name in names]), schema)


def _odd_cells(censuses: Censuses, schema: Schema) -> DataError | None:
    """One error for all the cells that should be numbers and are not."""
    odd = {
        ask.name: x for ask, x in censuses.items() if ask.kind is Oddities and x.cells and ask.name in schema.measured
    }
    places = [{"name": name, "place": found.first[0], "cell": found.first[1]} for name, found in odd.items()]
    cells = sorted({cell for found in odd.values() for cell in found.cells})
    if not places:
        return None
    advice = advice_on(cells, odd, reads_limits=schema.transform.below_limit is not None)
    if len(places) * len(cells) < 2:
        return DataError("not_a_number", **places[0], advice=advice)
    clauses = [Note("column_has_cell", **place) for place in places]
    return DataError("not_numbers", names=odd, columns=clauses, cells=cells, pasted=repr(cells), advice=advice)


@dataclass(frozen=True)
class Dataset:
    source: Source
    schema: Schema
    guess: Guess | None = None
    """What the first pass must confirm."""

    def with_schema(self, **changes: Any) -> Self:
        return replace(self, schema=replace(self.schema, **changes))

    def fold(self, work: Callable[[Chunk], T], merge: Callable[[Iterable[T]], T], request: Request | None = None) -> T:
        """`merge` of what `work` makes of each chunk. On an engine, both run on its workers."""
        return self._pass(self.source.fold, work, merge, request or self.request)

    def map(self, work: Callable[[Chunk], T], use: Callable[[Iterable[T]], R], request: Request | None = None) -> R:
        """What `use` makes of the chunks' results, here and in row order."""
        return self._pass(partial(Source.fold, self.source), work, use, request or self.request)

    def _pass(self, fold: Callable[..., tuple[Censuses, R]], work: Any, merge: Callable[..., R], request: Request) -> R:
        source, guess = self.source, self.guess
        asks = [ask for ask in guess.open if ask not in source.censuses] if guess else []
        with reading_errors("the data"), self._naming_all_unfit_values():
            found, value = fold(widened(request, asks), partial(counting, asks, request, work), partial(adding, merge))
        source.censuses.update(found)
        if guess and asks and source.repeatable and not self._settled.agrees_with(guess):
            raise _WrongGuess
        if error := _odd_cells(found, self.schema):
            raise error
        return value

    @contextmanager
    def _naming_all_unfit_values(self) -> Iterator[None]:
        """One chunk may show only some of the columns that have no logarithms."""
        try:
            yield
        except DataError as error:
            if error.code != UNFIT_VALUES or not self.source.repeatable:
                raise
            found = self.source.fold(self.request, partial(unfit_values, self.schema), Unfit.merged)
            raise (found.error() if found.counts.any() else error) from None

    @cached_property
    def _settled(self) -> Guess:
        assert self.guess is not None
        return self.guess.settled(self.source)

    def summarize(self, needs: Needs) -> Summary:
        summary = self.fold(partial(_summary_of, self.schema, needs), merged, self._request_for(needs))
        return _confirmed(summary, self.confirmed_schema())

    def summarize_side_by_side(self, needs: Needs) -> list[Summary]:
        """In one pass, the summary of the rows that have any of several group columns, and then one by each column."""
        found = self.fold(partial(_summaries_of, self.schema, needs), merged_each, self._request_for(needs))
        schema = self.confirmed_schema()
        return [_confirmed(summary, replace(schema, by=summary.schema.by)) for summary in found]

    def batches(self) -> list[Batch]:
        """All the rows that count. Sparse ones come as one batch, which copies nothing."""
        request = self.undivided if self.source.is_sparse else self.request
        return self.map(partial(to_batch, schema=self.schema), list, request)

    @property
    def undivided(self) -> Request:
        return Request(self.schema.used, self.schema.measured, self.schema.labelled, rows=2**62)

    def _request_for(self, needs: Needs) -> Request:
        # Sums over sparse rows share the work out themselves, by group.
        if self.source.is_sparse and GroupMoments.with_products not in needs:
            return self.undivided
        if GroupMoments.with_products in needs and self._n_products > _PRODUCTS_IN_PARALLEL:
            return replace(self.request, rows=max(2**24 // len(self.schema.numeric), 4096), in_turn=True)
        request = self._request(_ROWS_TO_BIN if Quantiles.of in needs and self.schema.numeric else 0)
        n_rows, width = self.source.n_rows or 0, len(self.schema.numeric)
        if n_rows * width < 4 * CELLS_IN_CACHE or not _TILED.issuperset(needs) or not self._has_numbers_in_place:
            return request
        # Such rows are copied only a tile at a time, so each worker can take few and large batches.
        rounds = -(-n_rows // (WORKERS * min(2**19, max(2**24 // width, 1))))
        return replace(request, rows=max(request.rows, -(-n_rows // (WORKERS * rounds))))

    @property
    def _has_numbers_in_place(self) -> bool:
        """Whether a batch's numbers are the user's own arrays. If they are, two readings share their memory."""
        if not isinstance(self.source, InMemory) or self.source.is_sparse or self.schema.transform.names:
            return False
        first, second = (self.source.glimpse.all_numbers(self.schema.numeric).values for _ in range(2))
        return all(map(np.may_share_memory, first, second))

    @property
    def _n_groups_at_first(self) -> int:
        return len(groups_of(self.source.head, Schema(by=self.schema.by)).compacted().labels)

    @property
    def _n_products(self) -> int:
        """Only with weights does each group keep its own, however many they are."""
        return len(self.schema.numeric) ** 2 * (self._n_groups_at_first if self.schema.weights else 1)

    def confirmed_schema(self) -> Schema:
        """After a pass: the schema with the notes and the reasons that all rows give."""
        source, schema = self.source, self.schema
        if self.guess and self.guess.open:
            guessed, found = self.guess.schema, self._settled.schema
            reasons = {name: found.set_aside.get(name, Reason.MISJUDGED) for name in guessed.set_aside}
            # An iterator cannot be read again, so it goes without the columns that were misread.
            for kind in ("numeric", "categorical"):
                misread = (name for name in getattr(schema, kind) if name not in getattr(found, kind))
                reasons |= {name: found.set_aside.get(name, Reason.MISJUDGED) for name in misread}
            notes = (*found.notes, *(note for note in schema.notes if note not in guessed.notes))
            if found.unit != guessed.unit:
                notes = _with_unit_as_guessed(notes, guessed, found.unit)
            schema = replace(schema.without(reasons), notes=notes, missing_words=found.missing_words)
            schema = replace(schema, below_limits=found.below_limits)
        orders = {name: source.orders.get(name, order) for name, order in schema.orders.items()}
        early = [note for note in schema.notes if note.code not in ("words_read_as_missing", "words_read_as_labels")]
        return replace(schema, orders=orders, notes=()).noting(*early, *source.notes, *schema.notes)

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
        reasons = {summary.schema.numeric[j]: Reason.CONSTANT if counts[j] else Reason.EMPTY for j in useless}
        return Dataset(self.source, summary.schema.without(reasons)).summarize(needs) if reasons else summary

    def loaded_if_small(self, most_cells: int) -> InMemory | None:
        """`loaded`, unless the rows are elsewhere and have more cells than this."""
        source, most_rows = self.source, most_cells // max(len(self.source.names), 1)
        if isinstance(source, InMemory):
            return self.loaded()
        if source.is_remote or (source.n_rows or source.expected_rows or 0) > most_rows:
            return None

        def few(chunks: Iterable[Chunk]) -> list[Chunk]:
            held, n_rows = [], 0
            for chunk in chunks:
                held.append(chunk)
                if (n_rows := n_rows + len(chunk)) > most_rows:
                    raise _TooManyRows
            return held

        try:
            return self.loaded(few)
        except _TooManyRows:
            return None

    def loaded(self, gather: Callable[[Iterable[Chunk]], list[Chunk]] = list) -> InMemory:
        """All rows and columns in memory, with the numbers parsed once and for all."""
        numeric = self.schema.measured
        if self.source.is_sparse:
            limits.DENSIFIED_CELLS.check((self.source.n_rows or 0) * len(self.source.names))

        def parsed(rows: Chunk) -> Chunk:
            return replace(rows, columns={**rows.columns, **{name: rows.numbers(name) for name in numeric}})

        return self.source.holding(stack(self.map(parsed, gather, Request(self.source.names, numeric, rows=2**62))))

    @property
    def request(self) -> Request:
        return self._request(0)

    def _request(self, least_rows: int) -> Request:
        """Chunks that fit the cache, unless the cost of each group or column needs more rows to be worth paying."""
        source, schema = self.source, self.schema
        request = Request(schema.used, schema.measured, schema.labelled)
        if len(source.head) == source.n_rows and len(source.head) * len(schema.numeric) <= CELLS_IN_CACHE:
            return request
        width = max(len(schema.numeric), 1)
        n_levels = sum(
            len(source.head.labels(name).labels) for name in source_columns(schema.categorical, schema.answers)
        )
        rows = max(
            CELLS_IN_CACHE // width,
            4096,
            3000 * len(schema.categorical),
            64 * n_levels,
            rows_worth_a_group(width) * self._n_groups_at_first,
            least_rows,
        )
        rows = min(rows, 2**18, max(2**24 // width, 2048))
        if source.n_rows is not None:
            # Each worker holds a copy of its batch. Together they stay within a third of the input.
            rows = min(rows, max(-(-source.n_rows // (3 * WORKERS)), 8192 if width < 500 else 2048))
        return replace(request, rows=rows)


def _with_unit_as_guessed(notes: Iterable[Note], guessed: Schema, found: str | None) -> tuple[Note, ...]:
    """An iterator keeps the unit that its first rows showed."""
    codes = ("unit_guessed", "other_units")
    kept = (*(x for x in notes if x.code not in codes), *(x for x in guessed.notes if x.code in codes))
    return (*kept, Note("unit_found_late", name=found)) if found else kept


def _summary_of(schema: Schema, needs: Needs, chunk: Chunk) -> Summary:
    return Summary.of(to_batch(chunk, schema), needs)


def _summaries_of(schema: Schema, needs: Needs, chunk: Chunk) -> list[Summary]:
    total = Summary.of(to_batch(chunk, schema, in_any_group(chunk, schema)), needs)
    return [total, *(_summary_of(replace(schema, by=(name,)), needs, chunk) for name in schema.by)]


def _confirmed(summary: Summary, schema: Schema) -> Summary:
    is_narrower = schema.variables != summary.schema.variables
    return summary.restricted(schema) if is_narrower else replace(summary, schema=schema)
