"""Correspondence analysis of a table of counts, or of raw answers."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from partita.api.summaries import narrowed
from partita.methods.correspondence.correspondence import Correspondence
from partita.sources.cross_tables import TableRead, table_from
from partita.sources.files.options import FileOptions
from partita.sources.origin import Origin
from partita.sources.raw_answers import RawAnswers, crossed
from partita.summary.crossing import ROWS
from partita.summary.lines import split
from partita.summary.summary import Summary
from partita.summary.supplementary import Placing
from partita.vocabulary import options as o
from partita.vocabulary.checking import public, refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list, folded
from partita.vocabulary.notes import Note


@public
def ca(
    data: o.Counts,
    rows: o.Rows = None,
    columns: o.Columns = None,
    *,
    n_axes: o.NAxes = None,
    supplementary: o.Supplementary = None,
    supplementary_rows: o.SupplementaryRows = None,
    supplementary_columns: o.SupplementaryColumns = None,
    missing: o.Missing = "level",
    blank_as_zero: o.BlankAsZero = False,
    keep_totals: o.KeepTotals = False,
    alpha: o.Alpha = 0.05,
    seed: o.Seed = 0,
    **options: Unpack[o.SurveyOptions],
) -> Correspondence:
    """Map which rows and columns of a contingency table go together.

    For a wide table, `variables` and `exclude` choose its columns. For a long one, `frequency` names its counts.
    For a grid with one row a respondent, such as brands × attributes, `columns` names all of its columns.
    A `supplementary` variable is crossed with the columns, unless `supplementary_columns` names it.

    Example:
        >>> pt.ca(pt.datasets.caith()).axes["share"].round(3).tolist()
        [0.866, 0.131, 0.004]
        >>> pt.ca(pt.datasets.penguins(), rows="species", columns="island").is_associated
        True
    """
    choices = {**options, "blank_as_zero": blank_as_zero, "keep_totals": keep_totals}
    beside = {
        "supplementary": as_list(supplementary),
        "supplementary_rows": as_list(supplementary_rows),
        "supplementary_columns": as_list(supplementary_columns),
    }
    table, rest, raw = read_table(data, rows, columns, choices | beside, missing)
    if table.schema.is_long_table and blank_as_zero and table.schema.frequency is None:
        raise DataError("unused_option", option="blank_as_zero", subject="a_long_table")
    if not table.schema.is_long_table and missing != "level":
        raise DataError("unused_option", option="missing", subject="a_wide_table")
    if table.has_missing:
        code = "missing_crossed_as_level" if missing == "level" else "missing_crossed_dropped"
        table = table.noting(Note(code, rows=table.rows.name, columns=table.columns.name))
        table = table if missing == "level" else table.without_missing()
    if blank_as_zero:
        np.nan_to_num(table.values, copy=False, posinf=np.inf, neginf=-np.inf)
    reading = FileOptions.of(options, is_cross_table=True)
    if raw is None:
        if beside["supplementary"] and table.schema.is_long_table:
            raise DataError("supplementary_needs_rows")
        set_apart = beside["supplementary"] + beside["supplementary_columns"]
        tables = split(table, rest, beside["supplementary_rows"], set_apart, keep_totals=keep_totals)
        return Correspondence(*tables, alpha, n_axes, seed, _reader=Origin(None, reading))

    levels, sides = _levels_and_variables(raw, *beside.values())
    table, extra_rows, extra_columns = split(table, rest, *levels, keep_totals=keep_totals)
    result = Correspondence(
        table,
        extra_rows,
        extra_columns,
        alpha,
        n_axes,
        seed,
        _crossing=raw.crossing,
        _reader=Origin(raw.source, reading),
    )
    if raw.breakdowns is None:
        return result
    return result.with_variables(Placing(raw.breakdowns, raw.crossing, table, sides, missing == "level"))


def _levels_and_variables(raw: RawAnswers, either: list[Any], *of_sides: list[Any]) -> tuple[list[Any], dict[str, int]]:
    """The supplementary levels of each side, and the side of each supplementary variable. A level is preferred."""
    schema, levels = raw.table.schema, []
    named = dict.fromkeys(Names(raw.offered).find_all(either), ROWS)
    for side, (wanted, lines) in enumerate(zip(of_sides, (raw.table.rows, raw.table.columns), strict=True)):
        taken = set(map(folded, lines)) if wanted else set()
        variables = [name for name in raw.offered if folded(name) not in taken]
        found = Names([*lines, *variables], ("row", "column")[side]).find_all(wanted) if wanted else []
        levels.append([name for name in found if name not in variables])
        named |= {name: side for name in found if name in variables}
    sides = {variable: side for name, side in named.items() for variable in schema.read_from(raw.offered[name])}
    if unusable := [name for name in named if not schema.read_from(raw.offered[name])]:
        columns = [column for name in unusable for column in raw.offered[name]]
        if reasons := schema.reasons(columns):
            raise DataError("unusable_supplementary", reasons=reasons)
        raise DataError("supplementary_has_a_role", names=unusable)
    return levels, sides


def read_table(data: Any, rows: Any, columns: Any, options: Mapping[str, Any], missing: str = "level") -> TableRead:
    refuse_unused(options, ["scale", "zero_as", "below_limit"], "counts")
    if not isinstance(data, Summary):
        return table_from(data, rows, columns, options, missing)
    refuse_unused(options, ["variables"], "a_long_table")
    variables = data.schema.categorical if columns is None else as_list(columns)
    if len(variables) != 1 or not data.schema.by:
        raise DataError("summary_needs_columns")
    summary = narrowed(data, {**options, "by": rows, "variables": variables})
    if not summary.levels:
        raise DataError("summarized_as_numeric", names=variables)
    if len(summary.levels) > 1:
        raise DataError("summary_lacks_mentions", name=variables[0])
    return TableRead(crossed(summary, "level", options["keep_totals"]))
