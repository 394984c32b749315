"""One column, as NumPy, Arrow or pandas hands it over: what it holds, and its values as labels or cells."""

import math
from collections.abc import Sequence
from decimal import Decimal
from enum import Enum, auto
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.rows.batch import Coded, unite
from partita.vocabulary.schema import Label

Column: TypeAlias = Any
"""A NumPy array, an Arrow array or a `Coded`. All three have a length and can be sliced without copying."""


class Kind(Enum):
    NUMBER = auto()
    LABEL = auto()
    CELLS = auto()
    """Text or mixed objects: only the values can tell."""
    DATE = auto()
    OTHER = auto()


_NUMPY_KINDS = {"f": Kind.NUMBER, "i": Kind.NUMBER, "u": Kind.NUMBER, "b": Kind.LABEL, "M": Kind.DATE, "m": Kind.DATE}
_OBJECT_KINDS = {"boolean": Kind.LABEL, "complex": Kind.OTHER, "bytes": Kind.OTHER, "interval": Kind.LABEL}
_OBJECT_DATES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}


def kind_of(column: Column) -> Kind:
    if isinstance(column, Coded):
        return Kind.LABEL
    if isinstance(column, np.ndarray):
        if column.dtype.kind not in "OUST":
            return _NUMPY_KINDS.get(column.dtype.kind, Kind.OTHER)
        if column.dtype.kind == "O" and any(isinstance(value, list | dict | set | np.ndarray) for value in column[:50]):
            return Kind.OTHER
        held = pd.api.types.infer_dtype(column, skipna=True) if column.dtype.kind == "O" else "string"
        return Kind.DATE if held in _OBJECT_DATES else _OBJECT_KINDS.get(held, Kind.CELLS)
    types, held = pa.types, column.type
    if types.is_floating(held) or types.is_integer(held) or types.is_decimal(held):
        return Kind.NUMBER
    if types.is_boolean(held) or types.is_dictionary(held):
        return Kind.LABEL
    if types.is_string(held) or types.is_large_string(held) or types.is_string_view(held) or types.is_null(held):
        return Kind.CELLS
    return Kind.DATE if types.is_temporal(held) else Kind.OTHER


def from_pandas(values: Any) -> Column:
    """A Series or an Index, without copying where its storage allows."""
    if isinstance(values.dtype, np.dtype):
        return values.to_numpy()
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _with_gaps(values.array.codes, values.dtype.categories.tolist())
    if isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype):
        return np.asarray(values)
    return pa.array(values.array)


def as_labels(values: Sequence[Any]) -> list[Label]:
    """Plain Python values, which hash, sort and save the same whatever library they came from."""
    return [value if type(value) in (str, int, bool) else _as_label(value) for value in values]


def _as_label(value: Any) -> Label:
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.bool_ | np.integer):
        return value.item()
    if isinstance(value, Real | Decimal):
        # Through text, so that a float32 0.1 stays 0.1.
        number = float(str(value) if isinstance(value, np.floating) else value)
        return None if math.isnan(number) else number
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value).removesuffix(" 00:00:00")


def as_coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    if not isinstance(column, np.ndarray):
        return _arrow_codes(column)
    if column.dtype.kind == "b":
        return Coded(column.view(np.uint8), (False, True))
    if column.dtype.kind in "iu" and len(column):
        least, most = int(column.min()), int(column.max())
        if most - least < min(len(column), 4096) and column.dtype.itemsize > 1:
            return Coded((column - least).astype(np.int16), range(least, most + 1))
    codes, distinct = pd.factorize(column)
    found = pd.Index(distinct).tolist() if column.dtype.kind in "Mm" else list(distinct)
    return _with_gaps(codes, found)


def _with_gaps(codes: Array, labels: Sequence[Any]) -> Coded:
    """From pandas' codes, where −1 is a missing value."""
    if codes.min(initial=0) < 0:
        return Coded(codes + 1, [None, *as_labels(labels)])
    return Coded(codes, as_labels(labels))


def _arrow_codes(column: Any) -> Coded:
    if isinstance(column, pa.ChunkedArray):
        if column.num_chunks > 1 and pa.types.is_dictionary(column.type):
            return concatenate([_arrow_codes(chunk) for chunk in column.chunks])  # type: ignore[no-any-return]
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_null(column.type):
        return Coded(np.zeros(len(column), dtype=np.int8), [None])
    if pa.types.is_floating(column.type):
        return as_coded(column.to_numpy(zero_copy_only=False))
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    codes, dictionary = encoded.indices, encoded.dictionary
    labels = dictionary.to_pylist()
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(labels))
        labels.append(None)
    return Coded(codes.to_numpy(), as_labels(labels))


def as_floats(column: Column) -> Array:
    """A column of kind NUMBER, with NaN for missing values. Whole numbers may stay integers."""
    if isinstance(column, np.ndarray):
        return column
    if pa.types.is_decimal(column.type):
        column = pc.cast(pc.cast(column, pa.string()), pa.float64())
    return np.asarray(column.to_numpy(zero_copy_only=False))


def as_objects(column: Column) -> Array:
    if isinstance(column, np.ndarray) and column.dtype.kind in "Of":
        return column.astype(object, copy=False)
    coded = as_coded(column)
    return np.array(coded.labels, dtype=object).take(coded.codes)


def split_cells(column: Column) -> tuple[Array, Any]:
    """The cells that are stored as numbers (else NaN), and the others as Arrow text (else null)."""
    if isinstance(column, pa.Array | pa.ChunkedArray) and kind_of(column) is Kind.CELLS:
        text = column.cast(pa.large_string())
        return np.full(len(column), np.nan), text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    coded = as_coded(column)
    numbers = [float(label) if type(label) in (int, float) else np.nan for label in coded.labels]
    texts = [None if label is None or type(label) in (int, float) else str(label) for label in coded.labels]
    return np.array(numbers).take(coded.codes), pa.array(texts, pa.large_string()).take(coded.codes)


def concatenate(columns: Sequence[Column]) -> Column:
    """One column from pieces whose types may differ."""
    if len(columns) == 1:
        return columns[0]
    kinds = {kind_of(column) for column in columns}
    types = {getattr(column, "type", None) for column in columns}
    if len(types) == 1 and None not in types:
        return pa.chunked_array([chunk for column in columns for chunk in getattr(column, "chunks", [column])], *types)
    if kinds == {Kind.NUMBER}:
        return np.concatenate([as_floats(column) for column in columns])
    if kinds == {Kind.LABEL}:
        pieces = [as_coded(column) for column in columns]
        labels, places = unite([piece.labels for piece in pieces])
        return Coded(np.concatenate([to.take(piece.codes) for piece, to in zip(pieces, places, strict=True)]), labels)
    if all(isinstance(column, np.ndarray) for column in columns) and len(kinds) == 1:
        return np.concatenate(columns)
    return np.concatenate([as_objects(column) for column in columns])
