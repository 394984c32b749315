"""Any column as Arrow cells to write: the values that it came with, in their own type or as text."""

import datetime
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.rows.batch import Coded
from partita.rows.labels import clean_label
from partita.sources.columns import WIDEST_INTEGER, Column, as_floats, as_labels, as_objects
from partita.sources.files.calendars import as_times
from partita.sources.files.variables import Variable

TEXT = pa.large_string()
_OF_ONE_TYPE = {"string", "empty", "integer", "floating", "mixed-integer-float", "decimal", "boolean", "bytes"}
_OF_ONE_TYPE |= {"date", "datetime", "time", "timedelta"}


def as_cells(column: Column, decimal: str = ".") -> Any:
    """One Arrow array. Values of several types become text."""
    if isinstance(column, Coded):
        levels = [label for label in dict.fromkeys(column.labels) if label is not None]
        places = {label: place for place, label in enumerate(levels)}
        codes = pa.array([places.get(label) for label in column.labels], pa.int32()).take(column.codes)
        dictionary = as_cells(np.array(levels, dtype=object), decimal)
        return pa.DictionaryArray.from_arrays(codes, dictionary, ordered=column.numbers is not None)
    if isinstance(column, np.ndarray):
        return _from_objects(column.astype(object), decimal) if column.dtype.kind in "OTc" else _from_numpy(column)
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
        codes = column.indices.cast(pa.int32())
        return pa.DictionaryArray.from_arrays(codes, column.dictionary.cast(TEXT), ordered=column.type.ordered)
    return column.cast(TEXT) if column.type == pa.string_view() else column


def _from_numpy(values: Array) -> Any:
    cells = pa.array(values, from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _from_objects(values: Array, decimal: str) -> Any:
    held = pd.api.types.infer_dtype(values, skipna=True)
    if held == "date" and any(isinstance(value, datetime.datetime) for value in values):
        # A sheet gives midnight as a date, and Arrow would then drop the times of the other cells.
        return _from_numpy(pd.to_datetime(values).to_numpy())
    if held in _OF_ONE_TYPE or any(isinstance(value, list | dict | np.ndarray) for value in values[:50]):
        with suppress(pa.ArrowException, OverflowError):
            cells = _from_numpy(values)
            return cells.cast(TEXT) if cells.type == pa.string() else cells
    texts = [str(clean_label(x)).replace(".", decimal) if isinstance(x, float) else x for x in as_labels(list(values))]
    return pa.array([None if text is None else str(text) for text in texts], TEXT)


def narrowed(cells: Any) -> Any:
    """Sheets and statistical files store integers as floats."""
    if pa.types.is_floating(cells.type) and pc.all(_is_whole(cells, 2**53), min_count=0).as_py():
        return cells.cast(pa.int64())
    return cells


def _is_whole(numbers: Any, most: float) -> Any:
    return pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), float(most)))


def stored_cells(variable: Variable, *, with_letters: bool) -> Any:
    """The codes of a statistical file, with its dates as dates. Lettered missing values make it text."""
    if variable.is_text:
        return pa.array(variable.values, TEXT)
    if variable.time_unit:
        values = np.where(variable.is_declared_missing(variable.values), np.nan, variable.values)
        cells = as_times(values, variable.program, variable.time_unit)
    else:
        cells = narrowed(pa.array(variable.values, from_pandas=True))
        cells = cells.cast(pa.float32()) if variable.is_single and cells.type == pa.float64() else cells
    if variable.letters is None or not with_letters:
        return cells
    letters = pa.array(np.char.add(".", variable.letters).astype(object), TEXT)
    return pc.if_else(variable.letters == "", as_text(cells), letters)


def as_text(cells: Any, decimal: str = ".") -> Any:
    """Whole numbers have neither a fraction nor an exponent, and durations are in seconds."""
    types, held = pa.types, cells.type
    if types.is_dictionary(held):
        return as_text(cells.dictionary, decimal).take(cells.indices)
    if types.is_duration(held) or types.is_interval(held):
        return as_text(pa.array(as_floats(cells), from_pandas=True), decimal)
    if isinstance(held, pa.BaseExtensionType) and held.extension_name.startswith("pandas."):
        return as_cells(as_objects(cells))
    if types.is_nested(held) or isinstance(held, pa.BaseExtensionType):
        return pa.array([None if value is None else str(value) for value in cells.to_pylist()], TEXT)
    text = cells.cast(TEXT)
    if types.is_timestamp(held) or types.is_time(held):
        return pc.replace_substring_regex(text, r"\.0+($|[Z+-])", r"\1")
    if held in (pa.float32(), pa.float64()) and (pc.max(pc.abs(cells)).as_py() or 0) >= 1e9:
        is_whole = _is_whole(cells, 2**63)
        text = pc.if_else(is_whole, pc.if_else(is_whole, cells, None).cast(pa.int64()).cast(TEXT), text)
    is_marked = decimal != "." and (types.is_floating(held) or types.is_decimal(held))
    return pc.replace_substring(text, ".", decimal) if is_marked else text


def common_type(first: Any, second: Any) -> Any:
    """A type that holds the cells of both, which is text at worst."""
    if first == second:
        return first
    if pa.uint64() in (first, second) and any(map(pa.types.is_signed_integer, (first, second))):
        return WIDEST_INTEGER
    if WIDEST_INTEGER in (first, second) and any(map(pa.types.is_integer, (first, second))):
        return WIDEST_INTEGER
    try:
        schemas = [pa.schema({"cells": held}) for held in (first, second)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return TEXT


def common_schema(first: Any, second: Any) -> Any:
    return pa.schema(zip(first.names, map(common_type, first.types, second.types), strict=True))


def cast(table: Any, schema: Any) -> Any:
    columns = zip(table.columns, schema.types, strict=True)
    return pa.table([as_text(as_cells(x)) if to == TEXT != x.type else x.cast(to) for x, to in columns], schema=schema)
