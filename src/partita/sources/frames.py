"""pandas, polars, Arrow and NumPy data as a source, without copying it."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from partita.rows.snapshot import snapshot
from partita.sources.chunk import Chunk, distinct_names
from partita.sources.columns import Column, as_labels, from_pandas
from partita.sources.detect.spelling import Spelling
from partita.sources.source import InMemory
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label


def is_instance(data: object, module: str, name: str) -> bool:
    """`isinstance`, without importing a library that the user has not."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name, ()))


def in_memory(data: Any, spelling: Spelling) -> InMemory | None:
    """The source for a frame or an array; None for anything else."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    first = data[0] if isinstance(data, list) and data else None
    is_records = isinstance(first, dict) and any(map(np.isscalar, first.values()))
    if is_records or isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        data = _frame_of(data)
    elif isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple | int | float):
        data = _frame_of(data).rename(columns="x{}".format)
    if isinstance(data, pd.DataFrame):
        return from_frame(data, spelling)
    if isinstance(data, np.ndarray):
        return _from_numpy(data, spelling)
    if is_instance(data, "polars", "DataFrame"):
        data = _polars_to_arrow(data)
    return from_arrow(data, spelling) if isinstance(data, pa.Table | pa.RecordBatch) else None


def _polars_to_arrow(frame: Any) -> Any:
    polars = sys.modules["polars"]
    if wide := [name for name, dtype in frame.schema.items() if dtype in (polars.Int128, polars.UInt128)]:
        frame = frame.cast(dict.fromkeys(wide, polars.Float64))
    return frame.to_arrow(compat_level=polars.CompatLevel.newest())


def _frame_of(data: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except ValueError as error:
        raise DataError("not_a_table", cause=str(error)) from error


def from_frame(frame: pd.DataFrame, spelling: Spelling) -> InMemory:
    frame = snapshot(frame)
    values = dict(zip(distinct_names(frame.columns), (column for _, column in frame.items()), strict=True))
    orders = {name: order for name, column in values.items() if (order := declared_order(column))}
    columns = {name: from_pandas(column) for name, column in values.items()}
    return InMemory(Chunk(columns, range(len(frame)), spelling=spelling), orders, frame.index, owner=frame)


def _from_numpy(array: Any, spelling: Spelling) -> InMemory:
    if array.ndim not in (1, 2):
        raise DataError("wrong_dimensions", count=array.ndim)
    array = np.ma.filled(array.astype(float), np.nan) if np.ma.isMaskedArray(array) else np.asarray(array)
    array = array[:, None] if array.ndim == 1 else array
    columns = {f"x{j}": array[:, j] for j in range(array.shape[1])}
    is_row_major = array.dtype.kind in "fiu" and array.strides[1] < array.strides[0]
    return InMemory(Chunk(columns, range(len(array)), spelling=spelling, matrix=array if is_row_major else None))


def from_arrow(table: Any, spelling: Spelling) -> InMemory:
    columns = dict(zip(distinct_names(table.schema.names), table.columns, strict=True))
    orders = {name: order for name, column in columns.items() if (order := declared_order(column))}
    return InMemory(Chunk(columns, range(table.num_rows), spelling=spelling), orders)


def declared_order(column: Any) -> tuple[Label, ...]:
    if getattr(getattr(column, "dtype", None), "ordered", False):
        return tuple(as_labels(column.dtype.categories.tolist()))
    if getattr(getattr(column, "type", None), "ordered", False):
        chunks = getattr(column, "chunks", [column])
        return tuple(dict.fromkeys(as_labels([label for chunk in chunks for label in chunk.dictionary.to_pylist()])))
    return ()


def loose_column(values: Any, index: "pd.Index[Any] | None") -> tuple[Column, tuple[Label, ...]]:
    """Labels or weights given beside the data, and their order. A Series with the data's row labels is aligned."""
    if is_instance(values, "polars", "Series"):
        values = values.to_arrow()
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values, declared_order(values)
    if isinstance(values, pd.Series) and index is not None and not values.index.equals(index):
        has_same_rows = values.index.is_unique and len(values) == len(index) and index.isin(values.index).all()
        values = values.reindex(index) if has_same_rows else values
    if isinstance(values, np.ndarray | pd.DataFrame):
        array = np.asarray(values)
        if array.ndim == 0 or array.size != len(array):
            raise DataError("not_one_per_row", shape=array.shape)
        return array.ravel(), ()
    series = values if isinstance(values, pd.Series) else pd.Series(values)
    return from_pandas(series), declared_order(series)
