"""Sparse matrices, AnnData and very wide frames as a source, whose numbers stay one matrix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from partita.numerics import Array
from partita.sources.chunk import distinct_names
from partita.sources.columns import in_native_order
from partita.sources.detect.identifiers import ID_NAME
from partita.sources.detect.spelling import Spelling
from partita.sources.frames import from_frame
from partita.sources.matrix_columns import MatrixColumns
from partita.sources.source import InMemory
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import note_on

# Identifiers and groups stand at either end of a wide table.
COLUMNS_AT_AN_END = 16
_FIRST_ROWS = 32
_OF_VARIABLE = "(var)"


def is_annotated(data: object) -> bool:
    """AnnData is known by its attributes. A frame could have columns of the same names."""
    is_frame = isinstance(data, pd.DataFrame)
    return not is_frame and isinstance(getattr(data, "obs", None), pd.DataFrame) and hasattr(data, "var_names")


def as_matrix(data: Any, spelling: Spelling) -> InMemory | None:
    """None for data that are better read a column at a time."""
    if is_annotated(data):
        return _from_annotated(data, spelling)
    if sparse.issparse(data):
        names = _numbered((matrix := _checked(data)).shape[1])
        return _source(matrix, names, None, spelling, measured=names)
    if type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "fiu" and _is_wide(*data.shape):
        matrix, names = _checked(data), _numbered(data.shape[1])
        return _source(matrix, names, None, spelling, measured=_plain_numbers(matrix, names))
    return _from_frame(data, spelling) if isinstance(data, pd.DataFrame) else None


def _from_annotated(data: Any, spelling: Spelling) -> InMemory:
    given, rows = (
        distinct_names(pd.Index(data.var_names).tolist(), "repeated_variables"),
        data.obs.set_axis(data.obs_names),
    )
    annotations = frozenset(map(str, rows.columns))
    # Words such as 'author' and 'year' are both in a vocabulary and in what is known of its texts.
    names = [f"{name} {_OF_VARIABLE}" if name in annotations else name for name in given]
    source = _source(_checked(data.X), names, rows, spelling, measured=names)
    source.declared = replace(source.declared, annotations=annotations)
    source.note(*note_on("variables_renamed", filter(annotations.__contains__, given), suffix=_OF_VARIABLE))
    return source


def _is_wide(n_rows: int, n_columns: int) -> bool:
    return n_columns > max(n_rows, limits.MOST_BINNED_VARIABLES)


def _numbered(count: int) -> list[str]:
    limits.VARIABLES.check(count)
    return [f"x{j}" for j in range(count)]


def _checked(matrix: Any) -> Any:
    """Row-major or CSR, and a copy only if it must be."""
    if not (hasattr(matrix, "tocsr") or isinstance(matrix, np.ndarray)):
        raise DataError("not_a_matrix", kind=type(matrix).__name__)
    if matrix.ndim != 2:
        raise DataError("wrong_dimensions", count=matrix.ndim)
    if matrix.dtype.kind not in "fiub":
        raise DataError("not_a_matrix", kind=str(matrix.dtype))
    if isinstance(matrix, np.ndarray):
        matrix = np.ascontiguousarray(in_native_order(matrix))
    else:
        if not getattr(matrix, "has_canonical_format", True):
            # Entries of one cell add up, which a small type could not hold.
            matrix = matrix.astype(bool if matrix.dtype.kind == "b" else float)
            matrix.sum_duplicates()
        matrix = sparse.csr_array(matrix)
    return matrix.astype(np.uint8) if matrix.dtype.kind == "b" else matrix


def _from_frame(frame: pd.DataFrame, spelling: Spelling) -> InMemory | None:
    types = frame.dtypes.tolist()
    counts = Counter(types)
    kinds: set[Any] = {
        x for x in counts if isinstance(x, pd.SparseDtype) and x.subtype.kind in "fiu" and x.fill_value == 0
    }
    if not (is_sparse := 2 * sum(counts[kind] for kind in kinds) > len(types)):
        # A few columns of another type keep it.
        kinds = {x for x in counts if isinstance(x, np.dtype) and x.kind in "fiu" and counts[x] > len(types) // 20}
        if not _is_wide(len(frame), sum(counts[kind] for kind in kinds)):
            return None
    order, is_inside = distinct_names(frame.columns.tolist()), np.array([kind in kinds for kind in types])
    names, inside = [order[j] for j in np.flatnonzero(is_inside).tolist()], frame.loc[:, is_inside]
    matrix = _checked(cast(Any, inside).sparse.to_coo() if is_sparse else np.array(inside, order="C"))
    measured = names if is_sparse else _plain_numbers(matrix, names)
    return _source(matrix, names, frame.loc[:, ~is_inside], spelling, measured=measured, order=order)


def _plain_numbers(matrix: Array, names: Sequence[str]) -> list[str]:
    inner = slice(COLUMNS_AT_AN_END, -COLUMNS_AT_AN_END)
    return unremarkable(matrix[:, inner], names[inner])


def unremarkable(matrix: Array, names: Sequence[str]) -> list[str]:
    """The columns that are not worth a look: neither an identifier, nor a tick box that is 1 or blank."""
    first = matrix[:_FIRST_ROWS]
    is_plain = ~(np.isnan(first).any(axis=0) & (np.isnan(first) | (first == 1)).all(axis=0))
    return [name for name in compress(names, is_plain.tolist()) if not ID_NAME.fullmatch(name)]


def _source(
    matrix: Any,
    names: Sequence[str],
    beside: pd.DataFrame | None,
    spelling: Spelling,
    *,
    measured: Sequence[str],
    order: Sequence[str] | None = None,
) -> InMemory:
    if sparse.issparse(matrix) and 0 in spelling.missing_numbers:
        raise DataError("zero_as_missing_in_sparse")
    rest = from_frame(pd.DataFrame(index=range(matrix.shape[0])) if beside is None else beside, spelling)
    if matrix.shape != (rest.n_rows, len(names)):
        raise DataError("matrix_and_labels_differ", shape=matrix.shape, rows=rest.n_rows, columns=len(names))
    position = dict(zip(names, range(len(names)), strict=True))
    every = dict.fromkeys(order or distinct_names([*names, *rest.names]))
    columns = MatrixColumns(matrix, position, rest.chunk.columns, every)
    source = InMemory(replace(rest.chunk, columns=columns), rest.orders, None if beside is None else rest.index, rest)
    captions = {} if beside is None else beside.attrs.get("captions", {})
    captions = {name: str(captions[name]) for name in captions if name in columns} if isinstance(captions, dict) else {}
    source.declared = replace(rest.declared, measured=frozenset(measured), captions=captions)
    return source
