"""The ways to a contingency table: wide, long, or from raw answers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from partita.sources.detect.guess import count_cells
from partita.sources.detect.special import ColumnFinder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.sources.raw_answers import RawAnswers, table_of_rows
from partita.sources.wide_tables import has_no_labels, long_layout, matrix_table, wide_table
from partita.summary.contingency import Contingency
from partita.vocabulary.checking import refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import names_counts
from partita.vocabulary.schema import ROLES


class TableRead(NamedTuple):
    table: Contingency
    choices: Mapping[str, Any] = {}
    """Those of its columns that are still to be made."""
    raw: RawAnswers | None = None


def table_from(data: Any, rows: Any, columns: Any, options: Mapping[str, Any], missing: str) -> TableRead:
    reading = FileOptions.of(options, is_cross_table=True)
    if isinstance(data, pd.Series) and data.index.nlevels == 2:
        data = data.rename("count").reset_index()
    is_plain = rows is None and columns is None and reading.missing_values is None
    if is_plain and (table := matrix_table(data)) is not None:
        reading.require_used("a_frame", ())
    else:
        source = open_source(data, reading)
        if options.get("frequency") is None:
            count_cells(source, filter(names_counts, source.names))
        is_unchosen = options.get("variables") is None and options.get("exclude") is None
        if is_plain and is_unchosen and has_no_labels(source.index) and (layout := long_layout(source)):
            rows, columns = layout
        if columns is not None:
            raw = table_of_rows(source, rows, columns, options, missing)
            return TableRead(raw.table, raw=raw)
        excluded = ColumnFinder(source).find_all(options.get("exclude"))
        try:
            table = wide_table(source, rows, excluded)
        except DataError:
            if source.n_rows == len(source.head) or not source.repeatable:
                raise
            # The first flag may lie below the first rows.
            count_cells(source, source.names)
            table = wide_table(source, rows, excluded)
        options = {**options, "exclude": [name for name in excluded if name in table.columns]}
    if any(options.get(role) is not None for role in ROLES):
        raise DataError("weights_need_crossing")
    refuse_unused(options, ["categorical", "numeric", "multiple", "captions"], "a_wide_table")
    return TableRead(table, options)
