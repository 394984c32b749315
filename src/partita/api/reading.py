"""A file as partita understands it."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from partita.api.options import ReadOptions, split_options
from partita.sources.columns import Kind, kind_of
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.roles import column_finder, survey_all
from partita.sources.survey import Holds
from partita.sources.table import Table
from partita.summary.labels import tidy_labels
from partita.vocabulary.schema import MISSING_LEVEL, Schema


def read(path: Any, *, categorical: Any = None, **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """Read a file as the analyses do: numbers parsed, labels tidied, titles and totals set aside.

    What was assumed is listed in the frame's `attrs["notes"]`.
    """
    source = open_source(path, split_options(options)[1])
    declared = column_finder(source).find_all(categorical)
    findings = survey_all(source, source.names)
    numeric = [name for name, found in findings.items() if found.holds is Holds.NUMBERS and name not in declared]

    with reading_errors("the data"):
        table = source.loaded(numeric).table
    schema, notes, columns = Schema(orders=source.orders), list(source.notes), {}
    for name, column in table.columns.items():
        if name in numeric:
            is_whole = table.spelling.untyped and bool(((column == np.rint(column)) & (np.abs(column) < 2**53)).all())
            columns[name] = column.astype(np.int64) if is_whole else column
        elif kind_of(column) in (Kind.DATE, Kind.OTHER):
            columns[name] = column.to_pandas() if hasattr(column, "to_pandas") else column
        else:
            columns[name] = _labels(table, name, schema, notes, as_category=name in declared)
    frame = pd.DataFrame(columns)
    frame.attrs["notes"] = notes + [
        found.note for name, found in findings.items() if found.note and name not in declared
    ]
    return frame


def _labels(table: Table, name: str, schema: Schema, notes: list[str], *, as_category: bool) -> Any:
    coded = table.labels(name).compacted()
    tidy = tidy_labels(name, coded.labels, np.bincount(coded.codes), schema)
    notes += tidy.notes
    labels = [label for label in tidy.labels if label != MISSING_LEVEL]
    codes = np.where(tidy.places < len(labels), tidy.places, -1).take(coded.codes)
    values = pd.Categorical.from_codes(codes, pd.Index(labels), ordered=name in schema.orders)
    if as_category or name in schema.orders or not all(isinstance(label, str) for label in labels):
        return values
    return values.astype("str")
