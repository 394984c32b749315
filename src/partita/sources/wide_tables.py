"""A wide contingency table from a matrix, a frame or a file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from partita.rows.labels import clean_label
from partita.sources.blank_counts import refuse_errors
from partita.sources.chunk import Chunk
from partita.sources.columns import as_labels, as_objects, split_cells
from partita.sources.dataset import Dataset
from partita.sources.detect.contents import Contents, Holds
from partita.sources.detect.flags import flag_notes
from partita.sources.detect.guess import count_cells
from partita.sources.detect.identifiers import is_saved_index
from partita.sources.detect.inquiry import examine
from partita.sources.detect.special import ColumnFinder
from partita.sources.detect.spelling import looks_like_number, normalized
from partita.sources.row_labels import labels_of, under_their_headings
from partita.sources.source import Request, Source
from partita.summary.contingency import Contingency
from partita.summary.outline import indent_of
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import names_counts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Reason, Schema

_LABEL_NAME = re.compile(
    r"years?|année|jahr|ages?|âge|alter|class|grade|month|wave|id|index|group|level", re.IGNORECASE
)
_NO_NAME = re.compile(r"column_1|Unnamed: 0|index|__index_level_0__")


def matrix_table(data: Any) -> Contingency | None:
    """The table of data that is numbers throughout, taken whole; None for anything else."""
    rows: Any = None
    columns: Any = None
    if isinstance(data, pd.DataFrame):
        is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(data.dtypes))
        is_sparse = all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in set(data.dtypes))
        may_hold_labels = has_no_labels(data.index) and isinstance(data.columns[0] if data.size else None, str)
        if not data.size or may_hold_labels or not (is_numeric or is_sparse):
            return None
        rows, columns, data = (
            data.index,
            data.columns,
            data.to_numpy() if is_numeric else cast(Any, data).sparse.to_coo(),
        )
    elif isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple):
        return matrix_table(pd.DataFrame(data))
    if isinstance(data, sparse.sparray | sparse.spmatrix) and np.ndim(cast(Any, data)) == 2:
        counts: Any = sparse.csr_array(cast(Any, data), dtype=float, copy=True)
        # Products run faster on narrow indices.
        if max(counts.nnz, *counts.shape) < 2**31:
            counts.indices, counts.indptr = sparse.safely_cast_index_arrays(counts, np.int32)
        counts.sum_duplicates()
        counts.eliminate_zeros()
    elif isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "fiub":
        limits.DENSE_CELLS.check(data.size)
        counts = np.asarray(np.ma.filled(data.astype(float), np.nan))
    else:
        return None
    n_rows, n_columns = counts.shape
    labels = _line_labels(rows, n_rows, "row"), _line_labels(columns, n_columns, "column")
    return Contingency(counts, *labels, Schema(), indents=_indents(rows))


def has_no_labels(index: Any) -> bool:
    return index is None or (isinstance(index, pd.RangeIndex) and index.name is None)


def long_layout(source: Source) -> tuple[str, str] | None:
    """The two columns to cross, if the source can only be a long table or rows of two labels."""
    kinds = _column_kinds(source, examine(source, source.names))
    numeric, labels = ([name for name in names if not _NO_NAME.fullmatch(name)] for names in kinds)
    counts = [name for name in numeric if names_counts(name)]
    if len(labels) == 2 and (len(numeric) <= 1 or counts):
        return labels[0], labels[1]
    keys = [name for name in source.names if name in labels or (name in numeric and name not in counts)]
    return (keys[0], keys[1]) if len(counts) == 1 and len(keys) == 2 else None


def _column_kinds(source: Source, contents: Mapping[str, Contents]) -> tuple[list[str], list[str]]:
    """The columns that hold numbers or nothing, and the others."""
    numeric = [name for name in source.names if contents[name].holds in (Holds.NUMBERS, Holds.NOTHING)]
    return numeric, [name for name in source.names if contents[name].holds not in (Holds.NUMBERS, Holds.NOTHING)]


def wide_table(source: Source, label_column: Any, excluded: list[str]) -> Contingency:
    """One column of row labels, and counts in all the others."""
    if not source.names:
        raise DataError("no_rows")
    contents = examine(source, source.names)
    if any(found.flags for found in contents.values()):
        count_cells(source, source.names)
        contents = examine(source, source.names)
    others = _column_kinds(source, contents)[1]
    limits.DENSE_CELLS.check((source.n_rows or 0) * len(source.names))
    notes = []
    if label_column is not None:
        label_column = ColumnFinder(source).find(label_column)
    elif has_no_labels(source.index):
        label_column = next((name for name in others if name not in excluded), None)
        if label_column is None and (label_column := _numbers_that_label_rows(source)):
            notes.append(Note("row_labels_taken", name=label_column))
        elif label_column is None and source.names[0] != "x0":
            notes.append(Note("no_row_labels", name=source.names[0]))
    # A column with some numbers in it is a column of counts, whose odd cells are to be named.
    others = [name for name in others if name != label_column and not _has_numbers(source, name)]
    numbering = [name for name in source.names if name != label_column and is_saved_index(source, name)]
    no_counts = {label_column, *others, *numbering}
    names = [name for name in source.names if name not in no_counts]
    notes += flag_notes(contents[name].dropped_flags for name in names if name not in excluded)
    table = _all_rows(source, [name for name in names if name not in excluded])
    counts = np.empty((len(table), len(names)), order="F")
    for j, name in enumerate(names):
        try:
            counts[:, j] = table.numbers(name)
        except DataError:
            # Only an excluded column can still hold an odd cell.
            counts[:, j] = np.nan
    used: Sequence[str] = ()
    if label_column is None:
        rows, indents = _line_labels(source.index, len(table), "row"), _indents(source.index)
    else:
        following = source.names[source.names.index(label_column) + 1 :]
        beside = [name for name in takewhile(others.__contains__, following) if name not in excluded]
        labels, used = labels_of(table, [label_column, *beside])
        rows = pd.Index(labels, name=" / ".join(name for name in used if not _NO_NAME.fullmatch(name)) or None)
        rows = rows if rows.is_unique else under_their_headings(rows, counts)
        typed = as_objects(table.columns[label_column])
        # Labels of one length, spaces included, are only aligned to the right.
        is_aligned = len({len(str(label)) for label in typed}) == 1 and not any(str(x).endswith(" ") for x in typed)
        indents = {} if is_aligned else dict(zip(rows, map(indent_of, typed), strict=True))
    set_aside = {
        name: Reason.EXCLUDED if name in excluded else Reason.NOT_NUMERIC for name in others if name not in used
    }
    set_aside |= dict.fromkeys(numbering, Reason.SAVED_INDEX)
    schema = Schema(set_aside=set_aside, notes=(*source.notes, *notes), files=source.files)
    whole = _without_blank_lines(Contingency(counts, rows, pd.Index(names), schema, indents=indents), excluded)
    return whole if label_column is None else replace(whole, rows=_line_labels(whole.rows, len(whole.rows), "row"))


def _all_rows(source: Source, numeric: Sequence[str]) -> Chunk:
    table = Dataset(source, Schema(numeric=tuple(numeric))).loaded().chunk
    # Parsing has made blanks of failed formulas, so the columns that have blanks are looked at again.
    gapped = [name for name in numeric if np.isnan(table.numbers(name)).any()]
    if gapped and source.repeatable:
        list(source.map(Request(gapped), partial(refuse_errors, names=gapped)))
    return table


def _without_blank_lines(table: Contingency, excluded: Sequence[str]) -> Contingency:
    """Headings of sections, and lines for which no figure is known."""
    is_excluded, is_blank = table.columns.isin(excluded), np.isnan(table.counts)
    blank_rows, blank_columns = is_blank[:, ~is_excluded].all(axis=1), is_blank.all(axis=0) & ~is_excluded
    if blank_rows.all():
        return table
    notes = note_on("blank_lines", dict.fromkeys(table.rows[blank_rows]), side="row")
    notes += note_on("blank_lines", table.columns[blank_columns], side="column")
    return table.part(~blank_rows, ~blank_columns).noting(*notes)


def _has_numbers(source: Source, name: str) -> bool:
    stored, text = split_cells(source.head.columns[name])
    return bool((~np.isnan(stored)).any() or looks_like_number(normalized(text.drop_null())).any())


def _numbers_that_label_rows(source: Source) -> str | None:
    """The first column, or a saved index, if it has no name or a telling one, or holds years or 1, 2, 3, …"""
    name = (*source.declared.index, *source.names)[0]
    values = source.head.numbers(name)
    are_years = ((values >= 1800) & (values <= 2100)).all() and (np.abs(np.diff(values)) <= 10).all()
    counts_up = len(values) >= 5 and (np.diff(values) == 1).all()
    is_telling = (
        source.declared.index or _NO_NAME.fullmatch(name) or _LABEL_NAME.fullmatch(name) or are_years or counts_up
    )
    return name if is_telling and len(np.unique(values)) == len(values) else None


def _indents(labels: Any) -> dict[Any, int]:
    """Labels of a text type are not trimmed, and still show theirs."""
    return {} if labels is None or labels.dtype != object else {clean_label(x): indent_of(x) for x in labels}


def _line_labels(labels: Any, count: int, noun: str) -> "pd.Index[Any]":
    if labels is None:
        return pd.RangeIndex(count)
    if isinstance(labels, pd.MultiIndex):
        labels = pd.Index([" / ".join(filter(None, map(str, parts))) for parts in labels])
    if not labels.is_unique:
        twice = [label for label, times in Counter(labels).items() if times > 1]
        raise DataError("repeated_line_labels", side=noun, names=twice)
    if (isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "iu") or isinstance(labels.dtype, pd.StringDtype):
        return cast("pd.Index[Any]", labels)
    return cast("pd.Index[Any]", pd.Index(list(map(clean_label, as_labels(labels.tolist()))), name=labels.name))
