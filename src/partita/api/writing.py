"""Writing rows back out with new columns, a batch at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from partita.sources.columns import as_objects
from partita.sources.roles import survey_all
from partita.sources.source import Source
from partita.sources.survey import Holds
from partita.sources.table import Table
from partita.summary.batch import Coded
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import PathLike, atomic_output


def table_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("csv", "tsv", "parquet"):
        raise DataError(f"Cannot tell the table's format from {str(path)!r}. End its name with .csv, .tsv or .parquet.")
    return suffix


def write_rows(path: PathLike, source: Source, parts: Iterable[tuple[Table, pd.DataFrame]]) -> None:
    """Text stays as it was typed in a text file, with its separator and decimal mark; Parquet gets numbers."""
    import polars as pl
    import pyarrow.parquet as pq

    kind, spelling = table_format(path), source.head.spelling
    findings = survey_all(source, source.names) if kind == "parquet" and spelling.untyped else {}
    numeric = {name for name, found in findings.items() if found.holds is Holds.NUMBERS}
    separator = "\t" if kind == "tsv" else ";" if spelling.separator == ";" else ","
    with atomic_output(path, source.files) as draft, draft.open("wb") as file, ExitStack() as stack:
        parquet = None
        for i, (rows, added) in enumerate(parts):
            columns = {
                name: _arrow(rows.numbers(name) if name in numeric else rows.columns[name]) for name in source.names
            }
            for name, values in added.items():
                name = str(name)
                while name in columns:
                    name += "_"
                columns[name] = pa.array(values)
            table = pa.table(columns)
            try:
                if kind == "parquet":
                    parquet = parquet or stack.enter_context(pq.ParquetWriter(file, table.schema))
                    parquet.write_table(table.cast(parquet.schema))
                else:
                    frame = pl.DataFrame(table).with_columns(pl.col(pl.String).replace("", None))
                    frame.write_csv(
                        file, include_header=i == 0, separator=separator, decimal_comma=spelling.decimal == ","
                    )
            except (pa.ArrowException, pl.exceptions.PolarsError) as error:
                raise DataError(f"Cannot write these rows as {kind}: {error}. Try the other format.") from None


def _arrow(column: Any) -> Any:
    if isinstance(column, Coded) or (isinstance(column, np.ndarray) and column.dtype.kind == "O"):
        return pa.array([None if value is None else str(value) for value in as_objects(column)], pa.large_string())
    if isinstance(column, np.ndarray):
        return pa.array(column, from_pandas=True)
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column
