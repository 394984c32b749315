"""A contingency table from rows: two columns crossed, or a grid. Supplementary variables are read in the same pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from partita.sources.batches import to_batch
from partita.sources.blank_counts import learn_counts, with_blanks_as_zero
from partita.sources.chunk import Chunk
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.detect.contents import Holds
from partita.sources.detect.inquiry import examine
from partita.sources.detect.special import ColumnFinder, with_questions
from partita.sources.grids import grid_cells, grid_columns
from partita.sources.source import Source
from partita.summary.contingency import Contingency
from partita.summary.crossing import Crossing
from partita.summary.parts.breakdowns import Breakdowns
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.mentions import Mentions
from partita.summary.summary import Summary, merged_each
from partita.summary.tidy import tidied
from partita.vocabulary import limits
from partita.vocabulary.checking import refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list, folded, names_counts
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Reason, Schema

# A grid has hundreds of yes/no variables, so its batches are kept to about this many values.
_VALUES_IN_A_BATCH = 2**22


class RawAnswers(NamedTuple):
    """A table, and the rows that it was counted from."""

    table: Contingency
    source: Source
    crossing: Crossing
    breakdowns: Summary | None
    offered: Mapping[str, list[str]]
    """The columns of each name that may be meant as a supplementary variable."""


def table_of_rows(source: Source, rows: Any, columns: Any, options: Mapping[str, Any], missing: str) -> RawAnswers:
    refuse_unused(options, ["variables"], "a_long_table")
    if options.get("frequency") is None and options.get("blank_as_zero"):
        source = with_blanks_as_zero(source, next(filter(names_counts, source.names), None))
    questions, finder = with_questions(source, options.get("multiple")), ColumnFinder(source)
    is_crossed = rows is not None and (not isinstance(rows, str) or _is_a_column(finder, source, rows))
    several = _several(finder, columns, options.get("exclude"))
    if not (several or is_crossed) and rows is not None:
        finder.find(rows)
    if not several and (rows is None or len(as_list(columns)) != 1):
        raise DataError("crossing_needs_two")
    grid_names, choices = None, {"by": rows, "multiple": questions}
    if several:
        question = _question_name(finder, columns)
        others = {name: own for name, own in questions.items() if set(several).isdisjoint(own)}
        columns, choices["multiple"] = several, others | {question: several}
    if several and not is_crossed:
        are_lists = any(len(own) == 1 for name, own in questions.items() if name not in others)
        grid_names, choices = (rows or "answer", question), choices | {"by": None, "grid": (several, are_lists)}
    taken = {*finder.with_answers(columns)[0], *(x for x in as_list(rows)[:8] if isinstance(x, str))}
    offered = _offered(finder, options, taken)
    beside = [column for own in offered.values() for column in own]
    choices |= {"variables": [*as_list(columns), *beside], "as_labels": columns, "guesses_unit": True}
    counting = _Counting(offered, grid_names, missing, options["keep_totals"])
    try:
        return on_dataset(source, {**options, **choices}, counting.on)
    except DataError as error:
        if error.code == "not_tick_boxes" and several and question not in questions:
            raise DataError("crossing_needs_two") from None
        if error.code == "not_a_grid" and rows is not None and question in finder.boxes:
            # One question was to be crossed with a column, whose name is wrong.
            _refuse_misspelling(finder, rows)
        raise


def _refuse_misspelling(finder: ColumnFinder, name: str) -> None:
    try:
        finder.find(name)
    except DataError as error:
        if error.code != "unknown_name":
            raise error from None


def _is_a_column(finder: ColumnFinder, source: Source, name: str) -> bool:
    return bool(_found(finder, name)) or (source.index is not None and name in source.index.names)


def _question_name(finder: ColumnFinder, wanted: Any) -> str:
    """Several columns that were named one by one have no name of their own."""
    first, *others = map(str, as_list(wanted))
    if not others and folded(first) in map(folded, finder.boxes):
        return finder.find(first)
    return "item" if others or "," in first else first


def _found(finder: ColumnFinder, name: Any) -> list[str]:
    try:
        return finder.find_all(name)
    except DataError:
        return []


def _several(finder: ColumnFinder, wanted: Any, exclude: Any) -> list[str]:
    """The columns of a grid, or the tick boxes of a question."""
    if any(": " in str(name) and not _found(finder, name) for name in as_list(wanted)):
        return []
    excluded, _ = finder.with_answers(exclude)
    columns = [name for name in grid_columns(finder, wanted) if name not in excluded]
    return columns if len(columns) > 1 else []


def _offered(finder: ColumnFinder, options: Mapping[str, Any], taken: set[str]) -> dict[str, list[str]]:
    """`supplementary` must name columns. The names for one side may also be levels, which only the pass can tell."""
    if both := [name for name in finder.find_all(options.get("supplementary")) if name in taken]:
        raise DataError("supplementary_has_a_role", names=both)
    given = (x for side in ("", "_rows", "_columns") for x in as_list(options.get(f"supplementary{side}")))
    parts = [part.strip() for x in map(str, given) for part in ([x] if x in finder.known else x.split(","))]
    found = {name: _found(finder, name) for name in parts}
    return {name: columns for name, columns in found.items() if columns and taken.isdisjoint(columns)}


@dataclass(frozen=True)
class _Counting:
    offered: Mapping[str, list[str]]
    grid_names: tuple[str, str] | None
    """What the rows and the columns of a grid are called."""
    missing: str
    keep_totals: bool

    def on(self, dataset: Dataset) -> RawAnswers:
        dataset, schema = dataset.with_schema(is_long_table=True), dataset.schema
        crossing = self._crossing(schema)
        if crossing.counts_mentions:
            return self._counted(dataset, crossing)
        spare = _spare_numbers(dataset)
        if not (counts := list(filter(names_counts, spare))):
            found = self._counted(dataset, crossing)
            # Rows of which no two are alike are the cells of a table, not observations.
            if not spare or found.table.values.max() > 1:
                return found
            if len(spare) > 1 or not dataset.source.repeatable:
                raise DataError("count_column_unclear", rows=schema.by_name, columns=crossing.variables[0], names=spare)
        learn_counts(dataset.source, count := (counts or spare)[0])
        set_aside = {name: reason for name, reason in schema.set_aside.items() if name != count}
        notes = (*schema.notes, Note("read_as_long_table", name=count))
        return self._counted(dataset.with_schema(frequency=count, set_aside=set_aside, notes=notes), crossing)

    def _crossing(self, schema: Schema) -> Crossing:
        beside = {name for columns in self.offered.values() for name in schema.read_from(columns)}
        variables = tuple(name for name in schema.categorical if name not in beside)
        if not variables:
            raise DataError("crossing_needs_labels")
        if self.grid_names:
            limits.GRID_CELLS.check(len(variables))
            return Crossing(variables, grid_cells(schema, variables))
        questions = {schema.answers[name].question if name in schema.answers else (name,) for name in variables}
        if len(questions) > 1:
            raise DataError("unused_option", option="categorical", subject="a_long_table")
        return Crossing(variables)

    def _counted(self, dataset: Dataset, crossing: Crossing) -> RawAnswers:
        request, work = dataset.request, partial(_summaries_of, dataset.schema, crossing)
        request = replace(request, rows=min(request.rows, _VALUES_IN_A_BATCH // len(crossing.variables)))
        main, *beside = dataset.fold(work, merged_each, request)
        schema = dataset.confirmed_schema()
        # An iterator goes without the columns that its first rows misjudged.
        crossing = self._crossing(schema)
        main = main.restricted(_narrowed(schema, crossing.variables))
        grid = self.grid_names and (crossing.cells, self.grid_names)
        table = crossed(main, self.missing, self.keep_totals, grid)
        as_no = self.missing == "level"
        breakdowns = tidied(beside[0].restricted(schema), keep_totals=True, skips_as_no=as_no) if beside else None
        if breakdowns:
            whole = replace(table.schema, numeric=schema.numeric, categorical=schema.categorical)
            table = replace(table, schema=whole.noting(*breakdowns.schema.notes))
        return RawAnswers(table, dataset.source, crossing, breakdowns, self.offered)


def _spare_numbers(dataset: Dataset) -> list[str]:
    """The columns that could hold the counts of a long table."""
    schema = dataset.schema
    if (
        schema.weights
        or schema.frequency
        or schema.fpc
        or schema.strata
        or (schema.unit and not schema.unit_is_guessed)
    ):
        return []
    unused = [name for name, reason in schema.set_aside.items() if reason not in (Reason.EXCLUDED, Reason.BOOKKEEPING)]
    unused = [name for name in unused if name in dataset.source.head.columns]
    contents = examine(dataset.source, unused)
    as_text = {name for name in unused if (note := contents[name].note) and note.code == "text_read_as_labels"}
    return [x for x in unused if contents[x].holds is Holds.NUMBERS or (x in as_text and names_counts(x))]


def _narrowed(schema: Schema, variables: tuple[str, ...]) -> Schema:
    return replace(schema, numeric=(), categorical=variables)


def _summaries_of(schema: Schema, crossing: Crossing, chunk: Chunk) -> list[Summary]:
    """That of the table, and then that of any supplementary variables."""
    batch = to_batch(chunk, schema)
    by_name = dict(zip(schema.categorical, batch.levels, strict=True))
    own = replace(batch, schema=_narrowed(schema, crossing.variables), levels=[by_name[x] for x in crossing.variables])
    table = Summary.of(own, [Crosstabs.of, Mentions.of] if crossing.counts_mentions else [Crosstabs.of])
    if schema.variables == crossing.variables:
        return [table]
    return [table, Summary.of(replace(batch, units=None), [Crosstabs.of, partial(Breakdowns.of, crossing=crossing)])]


def crossed(
    summary: Summary, missing: str, keep_totals: bool, grid: tuple[Sequence[Any], tuple[str, str]] | None = None
) -> Contingency:
    """`grid` has the cell of each variable, and the names of the two sides."""
    summary = tidied(summary, keep_totals=keep_totals, skips_as_no=missing == "level")
    summary = replace(summary, schema=replace(summary.schema, is_long_table=True))
    if not (mentions := summary.part(Mentions)):
        return Contingency.of(summary)
    if grid:
        return Contingency.of_grid(summary, mentions, *grid, counts_all=missing == "level")
    return Contingency.of_mentions(summary, mentions, counts_all=missing == "level")
