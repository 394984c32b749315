"""The description of one numeric column by all the others."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from partita.api.options import Options, split_options
from partita.methods.ties import Correlation, Ties
from partita.numerics.decomposition import ratio
from partita.sources.batches import plan, to_batch
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.roles import assign_roles, column_finder
from partita.sources.table import Table
from partita.summary.accumulate import summarize_batch
from partita.summary.batch import Coded, Numbers
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.phrases import quoted
from partita.vocabulary.schema import MISSING_LEVEL, Schema


def describe_column(data: Any, column: Any, *, alpha: float = 0.05, **options: Unpack[Options]) -> Ties:
    """Find the variables and levels tied to a numeric column. Each pair uses the rows that have both.

    Takes the same `data` and options as `analyze`, but not a summary.
    """
    choices, reading = split_options(options)
    source = open_source(data, reading)
    target = column_finder(source).find(column)
    if choices.variables is not None:
        choices = replace(choices, variables=[target, *as_list(choices.variables)])
    source, schema = assign_roles(source, choices, with_labels=True)
    if target not in schema.numeric:
        raise DataError(f"{quoted(target)} is {schema.set_aside.get(target, 'categorical: use `describe` with `by`')}.")
    schema = replace(schema, numeric=(target, *(name for name in schema.numeric if name != target)))
    with reading_errors("the data"):
        alone, *pairs = source.fold(plan(source, schema), partial(_pair_summaries, schema), _merge_each)
    if not alone.groups or alone.complete.is_constant()[0]:
        raise DataError(f"{quoted(target)} does not vary, so nothing can be tied to it.")
    correlations, by_level, notes = {}, {}, list(source.notes)
    for pair in pairs:
        if not pair.schema.by:
            scatter, tally = pair.complete.within * ~pair.complete.is_constant(), pair.complete.tally
            r = float(ratio(scatter[0, 1], np.sqrt(scatter.diagonal().prod())))
            correlations[pair.schema.numeric[1]] = Correlation(r, tally.count.item(), tally.effective_size.item())
        elif len(pair.groups) > 1:
            pair = tidied(pair)
            by_level[pair.schema.by_name], notes = (pair.groups, pair.available), [*notes, *pair.schema.notes]
    return Ties(
        target, schema.noting(*notes), int(alone.complete.tally.count.item()), correlations, by_level, (), alpha
    )


def _pair_summaries(schema: Schema, rows: Table) -> list[Summary]:
    """The target alone, with each other number, and by the levels of each category."""
    batch, bare = to_batch(rows, schema), replace(schema, categorical=(), notes=())
    (target, *others), (values, *columns) = schema.numeric, batch.numbers.take(np.arange(len(batch))).T

    def summary(numbers: list[Any], groups: Coded, **roles: Any) -> Summary:
        part = replace(batch, groups=groups, numbers=Numbers(numbers), levels=())
        return summarize_batch(part, replace(bare, **roles), Detail.BY_GROUP)

    found = [summary([values], batch.groups, numeric=(target,))]
    found += [
        summary([values, column], batch.groups, numeric=(target, name))
        for name, column in zip(others, columns, strict=True)
    ]
    for name, coded in zip(schema.categorical, batch.levels, strict=True):
        groups = Coded(coded.codes, [MISSING_LEVEL if label is None else label for label in coded.labels])
        found.append(summary([values], groups, by=(name,), declared=(name,), numeric=(target,)))
    return found


def _merge_each(parts: Iterable[list[Summary]]) -> list[Summary]:
    rest = iter(parts)
    merged = next(rest)
    for part in rest:
        merged = [Summary.merge(pair) for pair in zip(merged, part, strict=True)]
    return merged
