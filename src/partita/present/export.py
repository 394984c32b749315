"""All of a result's figures, unrounded, as a tree; and that tree as strict JSON."""

import json
import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from partita.methods.clouds import PointCloud
from partita.methods.description.description import Description
from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present.document import has_labels
from partita.present.sections import all_findings, all_notes
from partita.present.side_by_side.layout import printed
from partita.present.side_by_side.printed import PrintedTable
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.version import __version__


def contents(value: Any) -> Any:
    """Results, clouds and tests become dictionaries of what they export. Tables stay tables."""
    if isinstance(value, Result | PointCloud):
        tree, limit = {}, limits.EXPORTED_CELLS_IF_WIDE if _is_wide(value) else limits.EXPORTED_CELLS
        for name in value.exported:
            try:
                part = getattr(value, name)
                if isinstance(part, pd.DataFrame):
                    limit.check(part.size, name)
                tree[name] = contents(part)
            except DataError as error:
                tree[name] = Note("not_exported", cause=error.note)
        for extra in getattr(value, "extras", ()):
            tree[extra.key if extra.key not in tree else f"{extra.key}_{len(tree)}"] = contents(extra)
        return {name: part for name, part in tree.items() if part is not None}
    if is_dataclass(value):
        names = [field.name for field in fields(value) if not field.name.startswith("_")]
        return {name: contents(getattr(value, name)) for name in (*names, *getattr(value, "exported", ()))}
    return value


def _is_wide(value: Result | PointCloud) -> bool:
    return isinstance(value, Description | Tabulation) and len(value.schema.numeric) > limits.CROSSED_VARIABLES.most


def render_json(result: Result, title: str | None) -> str:
    head = {
        "partita": __version__,
        **({} if title is None else {"title": title}),
        "findings": all_findings(result),
        "notes": all_notes(result),
        "roles": result.roles,
    } | ({"captions": result.captions} if result.captions else {})
    if isinstance(result, Tabulation):
        head["table"] = _as_printed(printed(result, title))
    return json.dumps(_plain(head | contents(result)), allow_nan=False)


def _as_printed(table: PrintedTable) -> dict[str, Any]:
    lines = [{"label": x.text, "depth": x.depth, "cells": [cell.text for cell in x.cells]} for x in table.lines]
    return {"title": table.title, "columns": table.flat_headings, "lines": lines, "footnotes": list(table.footnotes)}


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity: both become null. Integers that most readers would round become text."""
    if isinstance(value, pd.DataFrame):
        return _table(value)
    if isinstance(value, dict | pd.Series):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def _table(frame: pd.DataFrame) -> Any:
    """A list of records, or an object keyed by the labels of the rows."""
    if isinstance(frame.index, pd.MultiIndex):
        return {str(key): _table(part.droplevel(0)) for key, part in frame.groupby(level=0, sort=False)}
    names = [str(name) for name in frame.columns]
    columns = [
        column.tolist() if column.dtype.kind == "f" and np.isfinite(column).all() else _plain(column.tolist())
        for _, column in frame.items()
    ]
    records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return dict(zip(map(str, frame.index), records, strict=False)) if has_labels(frame) else records
