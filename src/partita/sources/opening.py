"""From whatever a user passes as `data` to its source."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import IOBase
from os import PathLike
from typing import Any

import pyarrow as pa

from partita.sources.detect.spelling import Spelling
from partita.sources.engines import DaskFrame, SparkFrame
from partita.sources.files.options import FileOptions
from partita.sources.files.paths import open_paths
from partita.sources.files.wide_text import held_if_wide
from partita.sources.frames import in_memory, is_instance, saved_index
from partita.sources.matrix_sources import as_matrix, is_annotated
from partita.sources.source import HEAD_ROWS, Source
from partita.sources.streams import SingleUseStream, Stream
from partita.vocabulary.errors import DataError

_BATCH_ROWS = 2**17


def open_source(data: Any, options: FileOptions) -> Source:
    if isinstance(data, Source):
        return data
    spelling = options.spelling()
    paths = list(data) if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | PathLike) for path in paths):
        return open_paths(paths, options, spelling)
    options.require_used("a_frame", ())
    if (source := in_memory(data, spelling)) is not None:
        return source
    if is_instance(data, "dask.dataframe", "DataFrame"):
        return DaskFrame(data, spelling)
    if is_instance(data, "pyspark.sql", "DataFrame"):
        return SparkFrame(data, spelling)
    if hasattr(data, "tocsr") or is_annotated(data):
        raise DataError("needs_dense_rows", kind=type(data).__name__)
    stream = _stream(data, spelling)
    schema = paths[0].schema if isinstance(paths[0], pa.Table | pa.RecordBatch | pa.RecordBatchReader) else None
    stream.declared = replace(stream.declared, index=saved_index(stream.names, schema))
    return stream


def open_wide(data: Any, options: FileOptions) -> Source:
    """For the methods that take sparse rows, and any number of variables."""
    if (source := as_matrix(data, options.spelling())) is None:
        return data if isinstance(data, Source) else held_if_wide(open_source(data, options))
    options.require_used("a_frame", ())
    return source


def _stream(data: Any, spelling: Spelling) -> Stream:
    if is_instance(data, "polars", "LazyFrame"):
        with _polars_errors():
            return Stream(lambda names: _polars_batches(data, names), spelling, data.head(HEAD_ROWS).collect())
    if is_instance(data, "duckdb", "DuckDBPyRelation"):
        top = _with_ordered_enums(data.limit(HEAD_ROWS).to_arrow_table())
        return Stream(lambda names: _duckdb_batches(data, names), spelling, top)
    if isinstance(data, list | tuple):
        return Stream(lambda _: data, spelling)
    if hasattr(data, "__arrow_c_stream__"):
        return SingleUseStream(pa.RecordBatchReader.from_stream(data), spelling)
    if isinstance(data, Iterable) and not isinstance(data, IOBase):
        return SingleUseStream(data, spelling)
    raise DataError("unknown_data", kind=type(data).__name__)


def _polars_batches(query: Any, names: Sequence[str] | None) -> Iterator[Any]:
    import polars as pl

    with _polars_errors():
        yield from query.select(pl.selectors.by_name(names or [])).collect_batches(chunk_size=_BATCH_ROWS)


@contextmanager
def _polars_errors() -> Iterator[None]:
    import polars as pl

    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise DataError("query_failed", cause=str(error).splitlines()[0]) from error


def _duckdb_batches(relation: Any, names: Sequence[str] | None) -> Iterator[Any]:
    columns = ", ".join('"' + name.replace('"', '""') + '"' for name in names or [])
    yield from map(_with_ordered_enums, relation.project(columns).to_arrow_reader(_BATCH_ROWS))


def _with_ordered_enums(rows: Any) -> Any:
    """DuckDB's ENUMs have an order, but reach Arrow as dictionaries without one."""
    for j, field in enumerate(rows.schema):
        if pa.types.is_dictionary(field.type):
            ordered = pa.dictionary(field.type.index_type, field.type.value_type, ordered=True)
            rows = rows.set_column(j, field.name, rows.column(j).cast(ordered))
    return rows
