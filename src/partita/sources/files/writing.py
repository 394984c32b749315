"""Writing rows back out with new columns, a batch at a time."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from partita.rows.batch import Coded
from partita.sources.chunk import Chunk
from partita.sources.columns import as_objects
from partita.sources.source import Source
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import table_format


def write_rows(
    draft: Path, source: Source, parts: Iterable[tuple[Chunk, pd.DataFrame]], numeric: Collection[str]
) -> None:
    """Cells stay as they were typed. Only in Parquet do those of the `numeric` columns become numbers."""
    import polars as pl

    kind, spelling = table_format(draft), source.spelling
    parsed = set(numeric) if kind == "parquet" and spelling.untyped else set()

    def joined(rows: Chunk, added: pd.DataFrame) -> Any:
        columns = {name: _arrow(rows.numbers(name) if name in parsed else rows.columns[name]) for name in source.names}
        for name, values in added.rename(columns=str).items():
            name = str(name)
            while name in columns:
                name += "_"
            columns[name] = pa.array(values)
        return pa.table(columns)

    tables = starmap(joined, parts)
    try:
        if kind == "parquet":
            _write_parquet(draft, tables)
            return
        separator = "\t" if kind == "tsv" else ";" if spelling.separator == ";" else ","
        with draft.open("wb") as file:
            for i, table in enumerate(tables):
                frame = pl.DataFrame(table).with_columns(pl.col(pl.String).replace("", None))
                frame.write_csv(file, include_header=i == 0, separator=separator, decimal_comma=spelling.decimal == ",")
    except (pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise DataError("cannot_write_rows", kind=kind, cause=str(error)) from None


def _write_parquet(path: Path, tables: Iterator[Any]) -> None:
    import pyarrow.parquet as pq

    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            schema = pa.unify_schemas([first.schema, table.schema], promote_options="permissive")
            if schema != first.schema:
                break
            writer.write_table(table.cast(schema))
        else:
            return
    # A file has one schema, so a wider type means writing the earlier rows again.
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".partita-") as folder,
        pq.ParquetFile(shutil.copy(path, folder)) as earlier,
    ):
        rows = (pa.table(batch).cast(schema) for batch in earlier.iter_batches())
        _write_parquet(path, chain([schema.empty_table()], rows, [table], tables))


def _arrow(column: Any) -> Any:
    if isinstance(column, Coded) or (isinstance(column, np.ndarray) and column.dtype.kind == "O"):
        return pa.array([None if value is None else str(value) for value in as_objects(column)], pa.large_string())
    if isinstance(column, np.ndarray):
        return pa.array(column, from_pandas=True)
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column
