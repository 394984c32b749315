"""A result as strict JSON."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present.contents import contents
from partita.present.document import has_labels
from partita.present.sections import all_findings, all_notes
from partita.present.side_by_side.layout import printed
from partita.present.side_by_side.printed import PrintedTable
from partita.vocabulary import limits
from partita.vocabulary.version import __version__

_CELLS_AT_ONCE = 200_000
_NULL = np.array(None)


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
    return "".join(_pieces(head | tree))


def _pieces(value: Any) -> Iterator[str]:
    """A large table becomes text a part at a time, since as Python objects it would take several times the memory."""
    if isinstance(value, dict):
        yield "{"
        for i, (key, item) in enumerate(value.items()):
            yield f"{', ' * bool(i)}{json.dumps(str(key))}: "
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, pd.DataFrame) and value.size > _CELLS_AT_ONCE:
        # The lines of one outer label stay together.
        units = pd.factorize(value.index.get_level_values(0))[0] if has_labels(value) else np.arange(len(value))
        at_once = max(_CELLS_AT_ONCE * (units.max() + 1) // value.size, 1)
        for i, (_, part) in enumerate(value.groupby(units // at_once)):
            text = json.dumps(_table(part, has_labels(value)), allow_nan=False)
            yield ", " if i else text[0]
            yield text[1:-1]
        yield text[-1]
    else:
        yield json.dumps(_plain(value), allow_nan=False)


def _as_printed(table: PrintedTable) -> dict[str, Any]:
    lines = [{"label": x.text, "depth": x.depth, "cells": [cell.text for cell in x.cells]} for x in table.lines]
    return {"title": table.title, "columns": table.flat_headings, "lines": lines, "footnotes": list(table.footnotes)}


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity: both become null. Integers that most readers would round become text."""
    if isinstance(value, pd.DataFrame):
        return _table(value, has_labels(value))
    if isinstance(value, dict | pd.Series):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def _table(frame: pd.DataFrame, is_keyed: bool) -> Any:
    """A list of records, or an object keyed by the labels of the rows, nested for each further level."""
    names, columns = [str(name) for name in frame.columns], [_column(column) for _, column in frame.items()]
    records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if not is_keyed:
        return records
    tree: dict[str, Any] = {}
    levels = (map(str, frame.index.get_level_values(i).tolist()) for i in range(frame.index.nlevels))
    for record, *outer, last in zip(records, *levels, strict=False):
        branch = tree
        for key in outer:
            branch = branch.setdefault(key, {})
        branch[last] = record
    return tree


def _column(column: "pd.Series[Any]") -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fb":
        values = column.to_numpy()
        return (values if (is_finite := np.isfinite(values)).all() else np.where(is_finite, values, _NULL)).tolist()
    cells = column.tolist()
    return cells if set(map(type, cells)) <= {str, type(None)} else _plain(cells)
