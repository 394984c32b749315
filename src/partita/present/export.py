"""A result as strict JSON."""

import json
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present.contents import contents
from partita.present.document import has_labels
from partita.present.sections import all_findings, all_notes
from partita.present.side_by_side.layout import printed
from partita.present.side_by_side.printed import PrintedTable
from partita.vocabulary import limits
from partita.vocabulary.version import __version__

_CELLS_AT_ONCE = 1_000_000


def render_json(result: Result, title: str | None) -> str:
    tree, left_out = contents(result, limits.MOST_JSON_CELLS)
    head = {
        "partita": __version__,
        **({} if title is None else {"title": title}),
        "findings": all_findings(result),
        "notes": [*all_notes(result), *left_out],
        "roles": result.roles,
    } | ({"captions": result.captions} if result.captions else {})
    if isinstance(result, Tabulation):
        head["table"] = _as_printed(printed(result, title))
    # This grows in place, where `join` would hold the text twice.
    text = ""
    for piece in _pieces(head | tree):
        text += piece
    return text


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for i, (key, item) in enumerate(value.items()):
            yield f"{', ' * bool(i)}{json.dumps(str(key))}: "
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, pd.DataFrame):
        yield from _table(value)
    else:
        yield _text(value)


def _text(value: Any) -> str:
    return json.dumps(_plain(value), allow_nan=False)


def _as_printed(table: PrintedTable) -> dict[str, Any]:
    lines = [{"label": x.text, "depth": x.depth, "cells": [cell.text for cell in x.cells]} for x in table.lines]
    return {"title": table.title, "columns": table.flat_headings, "lines": lines, "footnotes": list(table.footnotes)}


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity: both become null. Integers that most readers would round become text."""
    if isinstance(value, dict | pd.Series):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def _table(frame: pd.DataFrame) -> Iterator[str]:
    """A list of records, or an object keyed by the labels of the rows, nested for each further level.

    Arrow makes the text column by column. As Python objects, the cells would take several times the time and memory.
    """
    depth = frame.index.nlevels if has_labels(frame) else 0
    if frame.empty:
        yield "{}" if depth else "[]"
        return
    frame, starts = _with_starts(frame, depth)
    names = [f"{', ' if j else '{'}{_text(str(name))}: " for j, name in enumerate(frame.columns)]
    step = max(_CELLS_AT_ONCE // len(names), 1)
    for first in range(0, len(frame), step):
        cells = (_column(column) for _, column in frame.iloc[first : first + step].items())
        parts = (part for pair in zip(names, cells, strict=True) for part in pair)
        yield "".join(pc.binary_join_element_wise(starts[first : first + step], *parts, "}", "").to_pylist())
    yield "}" * depth or "]"


def _with_starts(frame: pd.DataFrame, depth: int) -> tuple[pd.DataFrame, Any]:
    """The lines, with those of one outer label together; and the text that comes before each one's record."""
    if not depth:
        return frame, pa.array(["[", *[", "] * (len(frame) - 1)])
    if depth > 1:
        outer = [frame.groupby(level=list(range(i)) if i > 1 else 0, sort=False).ngroup() for i in range(1, depth)]
        frame = frame.iloc[np.lexsort(outer[::-1])]
    levels = [pd.factorize(frame.index.get_level_values(i), use_na_sentinel=False) for i in range(depth)]
    is_new = np.array([np.diff(codes, prepend=-1) != 0 for codes, _ in levels])
    is_new[-1] = True
    is_new = np.logical_or.accumulate(is_new)
    ends = pa.array(["{", *("}" * count + ", " for count in range(depth))])
    parts = [ends.take(np.r_[0, is_new.sum(axis=0)[1:]])]
    for i, (codes, labels) in enumerate(levels):
        keys = pa.array([f"{json.dumps(str(label))}: {'{' * (i < depth - 1)}" for label in labels.tolist()])
        parts.append(pc.if_else(is_new[i], keys.take(codes), ""))
    return frame, pc.binary_join_element_wise(*parts, "")


def _column(column: "pd.Series[Any]") -> Any:
    if column.dtype == np.float64:
        values = column.to_numpy()
        texts = pa.array(values).cast(pa.string())
        # Arrow writes 1.0 as 1, which a reader would take for an integer.
        if (is_whole := values == np.trunc(values)).any():
            is_bare = pc.and_not(is_whole, pc.match_substring(texts, "e"))
            texts = pc.if_else(is_bare, pc.binary_join_element_wise(texts, ".0", ""), texts)
        return pc.if_else(np.isfinite(values), texts, "null")
    if column.dtype == object:
        return pa.array(list(map(lru_cache(None, typed=True)(_text), column.tolist())), pa.string())
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return pa.array(list(map(_text, distinct.tolist())), pa.string()).take(codes)
