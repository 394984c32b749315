"""The pass that turns data into a summary."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from partita.api.options import split_options
from partita.api.second_pass import Origin
from partita.sources.batches import plan, to_batch
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.roles import Choices, assign_roles
from partita.sources.source import Source
from partita.sources.table import Table
from partita.summary.accumulate import merge_all, summarize_batch
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list
from partita.vocabulary.phrases import joined, named, quoted
from partita.vocabulary.schema import EMPTY, EXCLUDED, NOT_CHOSEN, Schema


def grouped(
    data: Any, by: Any, options: Mapping[str, Any], detail: Detail, *, with_labels: bool
) -> tuple[Summary, Origin]:
    """The tidy summary of data in groups, and the way back to the rows."""
    choices, reading = split_options(options, by)
    if isinstance(data, Summary):
        if not data.schema.by:
            raise DataError("This summary has no groups. Make it with `by`.")
        return tidied(narrowed(data, choices)), Origin()
    if by is None or (isinstance(by, list | tuple) and not by):
        raise DataError("Say which column holds the groups, with `by`.")
    source, schema = assign_roles(open_source(data, reading), choices, with_labels=with_labels)
    return tidied(summarize_fully(source, schema, detail)), Origin.of(source, reading)


def summarize_fully(source: Source, schema: Schema, detail: Detail, *, may_merge: bool = False) -> Summary:
    """Summarize; and again without any column that says nothing but whose gaps cost complete rows.

    A summary that may be merged keeps its constant columns, which can vary in other parts.
    """
    summary = summarize_source(source, schema, detail)
    if summary.incomplete is None or not detail or not source.repeatable:
        return summary
    moments = summary.available
    counts = moments.tally.count.sum(axis=0)
    useless = np.flatnonzero(moments.is_constant() & (counts < (1 if may_merge else summary.n)))
    reasons = {schema.numeric[j]: "constant" if counts[j] else EMPTY for j in useless}
    return summarize_source(source, schema.without(reasons), detail) if reasons else summary


def summarize_source(source: Source, schema: Schema, detail: Detail) -> Summary:
    work, spelling = partial(_summarize_rows, schema=schema, detail=detail), source.head.spelling
    with reading_errors("the data"):
        summary = source.fold(plan(source, schema), work, merge_all)
        # 'NA' may first show up among the numbers after it was counted as a label.
        if source.repeatable and any(
            spelling.gaps.hides_label(w, spelling.untyped) for _, w in _gap_words(summary, source)
        ):
            summary = source.fold(plan(source, schema), work, merge_all)
    notes = list(source.notes)
    if spelling.untyped and spelling.gaps.stated is None:
        for pairs, reading in [
            (sorted(spelling.gaps.among_labels), "missing, as the file writes missing numbers that way"),
            (sorted(_gap_words(summary, source)), "a label, as the file writes no missing number that way"),
        ]:
            if places := [f"{quoted(word)} in {quoted(name)}" for name, word in pairs]:
                notes.append(f"Read {joined(places)} as {reading}. `missing_values` overrides this.")
    words = tuple(sorted(spelling.gaps.among_numbers)) if spelling.untyped else ()
    orders = {name: source.orders.get(name, order) for name, order in schema.orders.items()}
    return replace(summary, schema=replace(schema, orders=orders, missing_words=words).noting(*notes))


def _summarize_rows(rows: Table, schema: Schema, detail: Detail) -> Summary:
    return summarize_batch(to_batch(rows, schema), schema, detail)


def _gap_words(summary: Summary, source: Source) -> set[tuple[str, str]]:
    """The labels in the summary that elsewhere stand for a missing value, with their columns."""
    schema, spelling = summary.schema, source.head.spelling
    if not spelling.untyped:
        return set()
    groups = zip(*summary.groups, strict=True) if len(schema.by) > 1 else [summary.groups]
    columns = [*zip(schema.by, groups, strict=False)]
    columns += zip(schema.categorical, (levels.labels for levels in summary.levels), strict=True)
    words = ((name, label.strip()) for name, labels in columns for label in labels if isinstance(label, str))
    return {(name, word) for name, word in words if spelling.gaps.is_word(word)}


def narrowed(summary: Summary, choices: Choices) -> Summary:
    """A ready summary under the choices that can still be made."""
    schema = summary.schema
    fixed = {"by": schema.by, "weights": [schema.weights], "frequency": [schema.frequency]}
    for role, names in fixed.items():
        wanted = getattr(choices, role)
        if wanted is not None and list(map(str, as_list(wanted))) != list(names):
            raise DataError(f"`{role}` was fixed when the summary was made. Summarize the data again to change it.")
    if late := set(map(str, as_list(choices.categorical))) & set(schema.numeric):
        raise DataError(f"The summary holds {named(sorted(late))} as numeric. Summarize again with `categorical`.")
    variables = (*schema.numeric, *schema.categorical)
    reasons = dict.fromkeys(Names([*variables, *schema.set_aside]).find_all(choices.exclude), EXCLUDED)
    if choices.variables is not None:
        chosen = set(Names(variables, "summarized variable").find_all(choices.variables))
        reasons = {name: NOT_CHOSEN for name in variables if name not in chosen} | reasons
    if not reasons:
        return summary
    narrow = schema.without(reasons)
    if (
        summary.incomplete is not None
        and narrow.numeric
        and (dropped := [name for name in schema.numeric if name in reasons])
    ):
        narrow = narrow.noting(f"Complete rows are those that also have {named(dropped)}, as the summary was made so.")
    return summary.restricted(narrow)
