"""One column, as NumPy, Arrow or pandas hands it over: what it holds, and its values as labels or cells."""

import datetime
import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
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
from partita.rows.labels import LabelIndex, clean_label
from partita.vocabulary.names import is_beside_a_scale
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


_LISTS = (list, set, np.ndarray)
_NUMPY_KINDS = {**dict.fromkeys("fium", Kind.NUMBER), "b": Kind.LABEL, "M": Kind.DATE}
_OBJECT_KINDS = {
    **dict.fromkeys(["boolean", "interval"], Kind.LABEL),
    **dict.fromkeys(["complex", "bytes"], Kind.OTHER),
    **dict.fromkeys(["timedelta", "timedelta64"], Kind.NUMBER),
    **dict.fromkeys(["date", "datetime", "datetime64", "time", "period"], Kind.DATE),
}
_PANDAS_KINDS = {"pandas.period": Kind.DATE, "pandas.interval": Kind.LABEL}
_TEXTS = {text.id for text in (pa.string(), pa.large_string(), pa.string_view())}
WIDEST_INTEGER = pa.decimal128(38, 0)
_SECOND, _DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")


def kind_of(column: Column) -> Kind:
    if isinstance(column, Coded):
        return Kind.LABEL
    if isinstance(column, np.ndarray):
        if column.dtype.kind not in "OUST":
            return _NUMPY_KINDS.get(column.dtype.kind, Kind.OTHER)
        if column.dtype.kind == "O" and any(isinstance(value, list | dict | set | np.ndarray) for value in column[:50]):
            return Kind.OTHER
        held = pd.api.types.infer_dtype(column, skipna=True) if column.dtype.kind == "O" else "string"
        return _OBJECT_KINDS.get(held, Kind.CELLS)
    types, held = pa.types, column.type
    if held.id in _TEXTS or types.is_null(held):
        return Kind.CELLS
    if types.is_floating(held) or types.is_integer(held) or types.is_decimal(held):
        return Kind.NUMBER
    if types.is_duration(held) or types.is_interval(held):
        return Kind.NUMBER
    if types.is_boolean(held) or types.is_dictionary(held):
        return Kind.LABEL
    return Kind.DATE if types.is_temporal(held) else _PANDAS_KINDS.get(getattr(held, "extension_name", ""), Kind.OTHER)


def holds_times_of_day(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return pd.api.types.infer_dtype(column, skipna=True) == "time"
    return bool(pa.types.is_time(column.type))


def in_native_order(array: Array) -> Array:
    """pandas and Arrow refuse big-endian numbers, which FITS and netCDF files give."""
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def from_pandas(values: Any) -> Column:
    """A Series or an Index, without copying where its storage allows."""
    if isinstance(values.dtype, np.dtype):
        return in_native_order(values.to_numpy())
    if isinstance(values.dtype, pd.CategoricalDtype):
        coded = _with_gaps(values.array.codes, values.dtype.categories.tolist())
        return _on_a_scale(coded) if values.dtype.ordered else coded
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
    if isinstance(value, Decimal) and value.is_finite():
        # A float would merge long ones with their neighbours.
        return (
            int(value) if value == int(value) else float(value) if Decimal(str(float(value))) == value else str(value)
        )
    if isinstance(value, Real | Decimal):
        # Through text, so that a float32 0.1 stays 0.1.
        number = float(str(value) if isinstance(value, np.floating) else value)
        return None if math.isnan(number) else number
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value).removesuffix(" 00:00:00")


def _holds_lists(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return column.dtype.kind == "O" and any(isinstance(value, _LISTS) for value in column[:50])
    return not isinstance(column, Coded) and (pa.types.is_list(column.type) or pa.types.is_large_list(column.type))


def as_coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    if not isinstance(column, np.ndarray):
        return as_coded(_as_text(column.to_pylist())) if _holds_lists(column) else _arrow_codes(column)
    column = in_native_order(column)
    if column.dtype.kind == "b":
        return Coded(column.view(np.uint8), (False, True))
    if column.dtype.kind in "iu" and len(column):
        least, most = int(column.min()), int(column.max())
        if most - least < min(len(column), 4096) and column.dtype.itemsize > 1:
            return Coded((column - least).astype(np.int16), range(least, most + 1))
    codes, distinct = _factorized(column)
    found = pd.Index(distinct).tolist() if column.dtype.kind in "Mm" else list(distinct)
    return _with_gaps(codes, found)


def _as_text(cells: Iterable[Any]) -> Array:
    """Lists, and other cells that cannot be hashed, as they would be typed."""
    typed = (
        ";".join(map(str, x)) if isinstance(x, _LISTS) else x if isinstance(x, Hashable) else str(x) for x in cells
    )
    return np.fromiter(typed, dtype=object)


def _with_gaps(codes: Array, labels: Sequence[Any]) -> Coded:
    """From pandas' codes, where −1 is a missing value."""
    if codes.min(initial=0) < 0:
        return Coded(codes + 1, [None, *as_labels(labels)])
    return Coded(codes, as_labels(labels))


def numbers_of_labels(column: Column) -> dict[Label, float]:
    """The number that each label of a scale stands for. Empty for any other column."""
    if not isinstance(column, Coded) or column.numbers is None:
        return {}
    return {
        clean_label(x): number
        for x, number in zip(column.labels, column.numbers, strict=True)
        if not math.isnan(number)
    }


def codes_of_labels(column: Column) -> tuple[tuple[Label, Label], ...]:
    """Each value label with the code that its file stores. Empty for any other column."""
    if not isinstance(column, Coded) or column.stored is None:
        return ()
    pairs = zip(map(clean_label, column.labels), map(clean_label, column.stored), strict=True)
    return tuple((label, code) for label, code in pairs if label is not None and label != code)


def renumbered(column: Column, numbers: Mapping[Label, float], off_scale: Collection[Label] = ()) -> Column:
    """A scale whose labels stand for these numbers, if they cover all its steps; and with none for those off it."""
    if not (own := numbers_of_labels(column)):
        return column
    steps = {label: number for label, number in own.items() if label not in off_scale}
    chosen = numbers if steps.keys() <= numbers.keys() else steps
    return replace(column, numbers=[chosen.get(clean_label(label), math.nan) for label in column.labels])


def words_as_numbers(column: Column, steps: Sequence[tuple[Label, float]]) -> Coded:
    """The words of a scale become their numbers, and refusals become gaps. Other cells stay as they are."""
    coded = as_coded(column)
    places = LabelIndex([word for word, _ in steps]).places(coded.labels).tolist()
    cells = [
        float(steps[place][1]) if place >= 0 else None if is_beside_a_scale(label) else label
        for label, place in zip(coded.labels, places, strict=True)
    ]
    return Coded(coded.codes, cells)


def _on_a_scale(coded: Coded) -> Coded:
    """Ordered categories stand for their own values if they are numbers, else for their ranks."""
    levels = [label for label in coded.labels if label is not None]
    are_numbers = all(isinstance(level, int | float) for level in levels)
    numbers = {level: float(level if are_numbers else rank) for rank, level in enumerate(levels, 1)}
    return replace(coded, numbers=[numbers.get(label, math.nan) for label in coded.labels])


def _arrow_codes(column: Any) -> Coded:
    if isinstance(column.type, pa.BaseExtensionType):
        return as_coded(np.asarray(column.to_pandas()))
    if isinstance(column, pa.ChunkedArray) and column.num_chunks > 1 and pa.types.is_dictionary(column.type):
        return concatenate([_arrow_codes(chunk) for chunk in column.chunks])  # type: ignore[no-any-return]
    column = in_one_piece(column)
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
    coded = Coded(codes.to_numpy(), as_labels(labels))
    return _on_a_scale(coded) if encoded.type.ordered else coded


def in_one_piece(column: Any) -> Any:
    """One Arrow array. `combine_chunks` would copy even a single chunk."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def arrow_text(column: Column) -> Any:
    """A column of Arrow text as one array of large strings; None for any other column."""
    if not isinstance(column, pa.Array | pa.ChunkedArray) or kind_of(column) is not Kind.CELLS:
        return None
    return in_one_piece(column if column.type == pa.large_string() else column.cast(pa.large_string()))


def as_floats(column: Column) -> Array:
    """A column of kind NUMBER, with NaN for missing values. Whole numbers may stay integers. Durations are seconds."""
    if isinstance(column, np.ndarray):
        return np.asarray(pd.to_timedelta(column) / _SECOND) if column.dtype.kind in "mO" else column
    if pa.types.is_duration(column.type):
        return np.asarray(column.to_numpy(zero_copy_only=False) / _SECOND)
    if pa.types.is_interval(column.type):
        # A month is 30 days, as DuckDB has it.
        spans = np.array([span or (math.nan,) * 3 for span in column.to_pylist()], dtype=float).reshape(-1, 3)
        return np.asarray(spans @ [30 * 86_400, 86_400, 1e-9])
    if pa.types.is_decimal(column.type):
        column = pc.cast(pc.cast(column, pa.string()), pa.float64())
    return np.asarray(column.to_numpy(zero_copy_only=False))


def as_numbers(column: Column) -> Array | None:
    """The numbers that a column stands for, with NaN for none; or None if only its cells can tell.

    They are the codes of labelled values, the values or ranks of ordered categories, 0 and 1 for booleans,
    seconds for durations and times of day, and days since 1970 for dates.
    """
    kind = kind_of(column)
    if kind is Kind.NUMBER:
        return as_floats(column)
    if kind is Kind.DATE:
        return _days(column)
    if kind is not Kind.LABEL:
        return None
    if isinstance(column, np.ndarray) and column.dtype.kind == "b":
        return column.view(np.uint8)
    coded = as_coded(column)
    are_booleans = all(isinstance(label, bool | None) for label in coded.labels)
    numbers = coded.labels if coded.numbers is None and are_booleans else coded.numbers
    return None if numbers is None else np.array(numbers, dtype=float).take(coded.codes)


def _factorized(column: Array) -> tuple[Array, Any]:
    """Cells that cannot be hashed are compared as text."""
    try:
        return pd.factorize(column)
    except TypeError:
        return pd.factorize(_as_text(column))


def _days(column: Column) -> Array:
    if not isinstance(column, np.ndarray):
        is_extension = isinstance(column.type, pa.BaseExtensionType)
        column = np.asarray(column.to_pandas() if is_extension else column.to_numpy(zero_copy_only=False))
    if column.dtype.kind == "M":
        return np.asarray((column - np.datetime64("1970-01-01")) / _DAY)
    codes, distinct = _factorized(column)
    return np.array([*map(_day, distinct), math.nan]).take(codes)


def _day(moment: Any) -> float:
    if isinstance(moment, datetime.time):
        return moment.hour * 3600 + moment.minute * 60 + moment.second + moment.microsecond / 1e6
    stamp = moment.start_time if isinstance(moment, pd.Period) else pd.Timestamp(moment)
    return float(stamp.timestamp() / 86_400)


def as_objects(column: Column) -> Array:
    if isinstance(column, np.ndarray) and column.dtype.kind in "Of":
        return column.astype(object, copy=False)
    coded = as_coded(column)
    return np.array(coded.labels, dtype=object).take(coded.codes)


def split_cells(column: Column) -> tuple[Array, Any]:
    """The cells that are stored as numbers (else NaN), and the others as Arrow text (else null)."""
    if (text := arrow_text(column)) is not None:
        return np.full(len(column), np.nan), text
    coded = as_coded(column)
    numbers, texts = split_labels(coded.labels)
    return np.array(numbers, float).take(coded.codes), pa.array(texts, pa.large_string()).take(coded.codes)


def split_labels(labels: Sequence[Label]) -> tuple[list[float | None], list[str | None]]:
    numbers = [float(label) if type(label) in (int, float) else None for label in labels]
    return numbers, [None if label is None or type(label) in (int, float) else str(label) for label in labels]


def concatenate(columns: Sequence[Column]) -> Column:
    """One column from pieces whose types may differ."""
    if len(columns) == 1:
        return columns[0]
    kinds = {kind_of(column) for column in columns}
    types = {getattr(column, "type", None) for column in columns}
    if len(types) == 1 and None not in types:
        return pa.chunked_array([chunk for column in columns for chunk in getattr(column, "chunks", [column])], *types)
    if kinds == {Kind.NUMBER}:
        return _joined_numbers(columns)
    if kinds == {Kind.LABEL}:
        return _joined_labels([as_coded(column) for column in columns])
    if all(isinstance(column, np.ndarray) for column in columns) and len(kinds) == 1:
        return np.concatenate(columns)
    return np.concatenate([_as_cells(column) for column in columns])


def _as_cells(column: Column) -> Array:
    """Lists stay lists, which tells a vector from text."""
    is_arrow_lists = not isinstance(column, np.ndarray) and _holds_lists(column)
    return np.fromiter(column.to_pylist(), dtype=object) if is_arrow_lists else as_objects(column)


def _joined_numbers(columns: Sequence[Column]) -> Column:
    joined = np.concatenate([as_floats(column) for column in columns])
    if joined.dtype.kind == "f" and all(map(_is_integer, columns)) and (np.abs(joined) >= 2**53).any():
        # Only decimals hold both signed and unsigned integers, or gaps, to the last digit.
        arrays = (pa.array(column) if isinstance(column, np.ndarray) else column for column in columns)
        return concatenate([array.cast(WIDEST_INTEGER) for array in arrays])
    return joined


def _is_integer(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return column.dtype.kind in "iu"
    return bool(pa.types.is_integer(column.type) or column.type == WIDEST_INTEGER)


def _joined_labels(pieces: Sequence[Coded]) -> Coded:
    if not any(piece.numbers or piece.stored for piece in pieces):
        labels, places = unite([piece.labels for piece in pieces])
        return Coded(np.concatenate([to.take(piece.codes) for piece, to in zip(pieces, places, strict=True)]), labels)
    # Two pieces may give one label different codes, so a level is the label with all that lies behind it.
    levels = []
    for piece in pieces:
        numbers = as_labels(piece.numbers or [None] * len(piece.labels))
        levels.append(Coded(piece.codes, list(zip(piece.labels, numbers, piece.stored or piece.labels, strict=True))))
    joined = _joined_labels(levels)
    texts, values, stored = zip(*joined.labels, strict=True)
    has_numbers = any(piece.numbers is not None for piece in pieces)
    return Coded(joined.codes, texts, np.array(values, dtype=float).tolist() if has_numbers else None, stored)
