"""Writing a workbook and its cells."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    # In memory, since on a full disk XlsxWriter leaves its temporary files, and a zip that fails again when dropped.
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        yield book
    path.write_bytes(content.getbuffer())


def write_column(sheet: Any, first_row: int, column: int, values: Any, style: Any = None) -> None:
    """Most cells of a large workbook are plain figures, which need none of the checks of `write_cell`."""
    are_plain = values.dtype == np.float64 and bool(np.isfinite(values).all())
    write = sheet.write_number if are_plain else partial(write_cell, sheet)
    for row, value in enumerate(values.tolist(), first_row):
        write(row, column, value, style)


def write_cell(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    """By the value's type, never by its look: text that starts with = is not a formula."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    elif isinstance(value, int) and abs(value) >= 10**15:
        # Excel keeps 15 digits of a number.
        sheet.write_string(row, column, str(value), style)
    elif isinstance(value, int | float) and math.isfinite(value):
        sheet.write_number(row, column, value, style)
    elif isinstance(value, tuple):
        write_cell(sheet, row, column, ", ".join(map(str, value)), style)
    elif pd.isna(value):
        return
    elif value == "":
        sheet.write_blank(row, column, None, style)
    elif str(value).startswith("<r>") and str(value).endswith("</r>"):
        # XlsxWriter takes such text for its own rich-text markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, "<", "r", str(value)[2:32767], *([style] if style is not None else []))
    else:
        sheet.write_string(row, column, str(value), style)
