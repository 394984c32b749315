"""Correspondence analysis, and the ways to its table: wide, long, or two columns of rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from partita.api.first_pass import narrowed, summarize_source
from partita.api.options import Options, split_options
from partita.methods.ca import Correspondence
from partita.numerics import Array
from partita.sources.cross_tables import has_no_labels, long_layout, matrix_table, wide_table
from partita.sources.opening import open_source
from partita.sources.roles import Choices, assign_roles, column_finder, survey_all
from partita.sources.source import Source
from partita.sources.survey import Holds
from partita.summary.contingency import Contingency
from partita.summary.margins import without_empty_lines, without_totals
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary.errors import DataError, require_choice
from partita.vocabulary.names import Names, as_list, names_counts
from partita.vocabulary.phrases import named, quoted
from partita.vocabulary.schema import EXCLUDED, MISSING_LEVEL, NOT_CHOSEN


def ca(
    data: Any,
    rows: Any = None,
    columns: Any = None,
    *,
    n_axes: int | None = None,
    supplementary_rows: Any = None,
    supplementary_columns: Any = None,
    missing: str = "level",
    blank_as_zero: bool = False,
    keep_totals: bool = False,
    alpha: float = 0.05,
    seed: int = 0,
    **options: Unpack[Options],
) -> Correspondence:
    """Map which rows and columns of a contingency table go together.

    Args:
        data: A table of counts (a frame, a file, an array or a scipy.sparse matrix), or rows to cross.
        rows: The column whose levels are the table's rows. Without `columns`, the column of row labels.
        columns: The column whose levels are the table's columns. With a count column, pass it as `frequency`.
        n_axes: How many axes to keep: by default all, or 10 if there are more than 50.
        supplementary_rows: Rows placed on the map without shaping it.
        supplementary_columns: Likewise for columns.
        missing: "level" makes a missing category a level of its own; "drop" leaves it out.
        blank_as_zero: Read blank cells as 0; by default they are an error.
        keep_totals: Do not look for totals. By default they are found and dropped.
        alpha: The level of the χ² test.
        seed: For the Monte Carlo p-value.
        **options: As in `analyze`. For a wide table, `variables` and `exclude` choose its columns.
    """
    require_choice("missing", missing, "level", "drop")
    table, choices = _read_table(data, rows, columns, options)
    if table.schema.is_long_table and (MISSING_LEVEL in table.rows or MISSING_LEVEL in table.columns):
        fate = f"form the level {MISSING_LEVEL}" if missing == "level" else "were dropped"
        table = table if missing == "level" else table.without_missing()
        table = table.noting(f"Missing values of {quoted(table.rows.name)} or {quoted(table.columns.name)} {fate}.")
    if blank_as_zero:
        np.nan_to_num(table.values, copy=False, posinf=np.inf, neginf=-np.inf)
    parts = _split(table, choices, supplementary_rows, supplementary_columns, keep_totals)
    return Correspondence(*parts, alpha, n_axes, seed)


def described_table(data: Any, options: Mapping[str, Any]) -> Summary:
    table, choices = _read_table(data, None, None, options)
    return _split(table, choices, None, None, keep_totals=False)[0].as_summary()


def _read_table(data: Any, rows: Any, columns: Any, options: Mapping[str, Any]) -> tuple[Contingency, Choices]:
    """The table, and the choices that are still to be applied to it."""
    choices, reading = split_options(options, rows, is_cross_table=True)
    if isinstance(data, Summary):
        variables = data.schema.categorical if columns is None else [columns]
        if len(variables) != 1 or not data.schema.by:
            raise DataError("From a summary, `ca` crosses its groups with one categorical variable: give `columns`.")
        summary = narrowed(data, replace(choices, variables=variables))
        if not summary.levels:
            raise DataError(f"The summary holds {quoted(columns)} as numeric. Summarize again with `categorical`.")
        return _crossed(summary), Choices()
    if isinstance(data, pd.Series) and data.index.nlevels == 2:
        data = data.rename("count").reset_index()
    is_plain = rows is None and columns is None and reading.missing_values is None
    table = matrix_table(data) if is_plain else None
    if table is None:
        source = open_source(data, reading)
        is_unchosen = choices.variables is None and choices.exclude is None
        if is_plain and is_unchosen and has_no_labels(source.index) and (layout := long_layout(source)):
            rows, columns = layout
        if columns is not None:
            return _long_table(source, rows, columns, choices), Choices()
        excluded = column_finder(source).find_all(choices.exclude)
        table = wide_table(source, rows, excluded)
        choices = replace(choices, exclude=[name for name in excluded if name in table.columns])
    if choices.weights is not None or choices.frequency is not None:
        raise DataError("`weights` and `frequency` apply to rows that are crossed: give `rows` and `columns` too.")
    return table, choices


def _long_table(source: Source, rows: Any, columns: Any, choices: Choices) -> Contingency:
    if rows is None or len(as_list(columns)) != 1:
        raise DataError("To cross two columns, name one as `rows` and one as `columns`.")
    source, schema = assign_roles(
        source, replace(choices, by=rows, variables=columns, categorical=columns), with_labels=True
    )
    if not schema.categorical:
        raise DataError("`rows` and `columns` must be two different columns of labels.")
    schema, spare = replace(schema, is_long_table=True), []
    if schema.frequency is None and schema.weights is None:
        unused = [name for name, reason in schema.set_aside.items() if reason != EXCLUDED]
        spare = [
            name
            for name, found in survey_all(source, unused).items()
            if found.holds is Holds.NUMBERS and name in unused
        ]
    counts = [name for name in spare if names_counts(name)]
    if not counts:
        table = _crossed(summarize_source(source, schema, Detail.SQUARES))
        # Rows of which no two are alike are the cells of a table, not observations.
        if not spare or table.values.max() > 1:
            return table
        if len(spare) > 1 or not source.repeatable:
            raise DataError(
                f"No pair of {quoted(schema.by_name)} and {quoted(schema.categorical[0])} comes twice, as in a long "
                "table. Name the count column in `frequency`; "
                f"or, if each row counts once, put {named(spare)} in `exclude`."
            )
    count = (counts or spare)[0]
    schema = replace(schema, frequency=count, set_aside={k: v for k, v in schema.set_aside.items() if k != count})
    schema = schema.noting(f"Read as a long table, with its counts in {quoted(count)}. `exclude` overrides this.")
    return _crossed(summarize_source(source, schema, Detail.SQUARES))


def _crossed(summary: Summary) -> Contingency:
    summary = tidied(summary)
    return Contingency.of(replace(summary, schema=replace(summary.schema, is_long_table=True)))


def _marked(labels: "pd.Index[Any]", wanted: Any, noun: str) -> Array:
    mask = np.zeros(len(labels), dtype=bool)
    if wanted is not None:
        mask[Names(labels, noun).positions(wanted)] = True
    return mask


def _split(
    table: Contingency, choices: Choices, extra_rows: Any, extra_columns: Any, keep_totals: bool
) -> tuple[Contingency, Contingency | None, Contingency | None]:
    """The active table, then the supplementary rows and columns on its lines."""
    is_extra_row = _marked(table.rows, extra_rows, "row")
    is_extra_column = _marked(table.columns, extra_columns, "column")
    is_excluded = _marked(table.columns, choices.exclude, "column")
    is_unchosen = ~_marked(table.columns, choices.variables, "column") & (choices.variables is not None)
    rows, columns = ~is_extra_row, ~(is_extra_column | is_excluded | is_unchosen)

    active = table
    if not keep_totals and not (rows.all() and columns.all()):
        # A total may also cover lines that are about to be set apart.
        whole = without_totals(table, strict=False)
        kept_rows, kept_columns = table.rows.isin(whole.rows), table.columns.isin(whole.columns)
        if (kept_rows | rows).all() and (kept_columns | columns).all():
            active, rows, columns = replace(table, schema=whole.schema), rows & kept_rows, columns & kept_columns
    active = active.part(rows, columns)
    active = active if keep_totals else without_totals(active)
    active.require_valid_cells()
    active = without_empty_lines(active)

    if not table.schema.is_long_table:
        reasons = dict.fromkeys(map(str, table.columns[is_unchosen & ~is_extra_column]), NOT_CHOSEN)
        reasons |= dict.fromkeys(map(str, table.columns[is_excluded]), EXCLUDED)
        numeric = tuple(map(str, active.columns.tolist()))
        active = replace(active, schema=replace(active.schema, numeric=numeric).without(reasons))
    return (
        active,
        _supplementary(table, is_extra_row, active.columns, "row"),
        _supplementary(table.transposed(), is_extra_column, active.rows, "column"),
    )


def _supplementary(table: Contingency, lines: Array, across: "pd.Index[Any]", noun: str) -> Contingency | None:
    if not lines.any():
        return None
    part = table.part(lines, table.columns.isin(across))
    (part if noun == "row" else part.transposed()).require_valid_cells()
    if (part.row_totals == 0).any():
        raise DataError(
            f"The supplementary {noun} {named(part.rows[part.row_totals == 0])} is empty, so it has no place."
        )
    return part
