"""Columns as SPSS or Stata stores them: from Arrow cells, or from another program's variables."""

import re
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.rows.labels import clean_label
from partita.sources.columns import Kind, as_floats, as_numbers, kind_of
from partita.sources.detect.spelling import Spelling
from partita.sources.files.calendars import DAY, EPOCHS
from partita.sources.files.cells import as_text, stored_cells
from partita.sources.files.variables import Variable

_DISPLAYS = {
    "spss": {"date": "SDATE10", "moment": "DATETIME20", "clock": "TIME8", "duration": "DTIME14"},
    "stata": {"date": "%td", "moment": "%tc", "clock": "%tcHH:MM:SS"},
}


def from_cells(cells: Any, program: str, spelling: Spelling | None = None) -> Variable:
    types, held = pa.types, cells.type
    if types.is_dictionary(held) and kind_of(cells.dictionary) is Kind.CELLS and not (spelling and spelling.untyped):
        labels = dict(enumerate(map(str, cells.dictionary.to_pylist()), 1))
        codes = as_floats(cells.indices).astype(float) + 1
        return Variable(program, codes, labels=labels, measure=_level(held), display=_whole(codes, program))
    if types.is_dictionary(held):
        return replace(from_cells(cells.dictionary_decode(), program, spelling), measure=_level(held))
    if types.is_temporal(held):
        return _from_times(cells, program)
    if types.is_boolean(held):
        values = as_floats(cells.cast(pa.float64()))
        return Variable(program, values, labels={0: "False", 1: "True"}, measure="nominal")
    numbers = _exact_numbers(cells, spelling)
    if numbers is None:
        return Variable(program, as_text(cells).fill_null("").to_numpy(zero_copy_only=False), measure="nominal")
    return Variable(program, numbers, measure="scale", display=_whole(numbers, program))


def _level(held: Any) -> str:
    return "ordinal" if held.ordered else "nominal"


def _whole(values: Array, program: str) -> str | None:
    """A format that shows whole numbers in full."""
    present = values[np.isfinite(values)]
    if (present % 1 != 0).any():
        return None
    width = min(max(len(f"{np.abs(present).max(initial=0):.0f}") + 1, 8), 40)
    return f"F{width}.0" if program == "spss" else f"%{width}.0f"


def _exact_numbers(cells: Any, spelling: Spelling | None) -> Array | None:
    """The cells as floats, which is all that these files have, unless that would alter labels or long identifiers."""
    if kind_of(cells) is Kind.NUMBER:
        numbers = as_floats(cells).astype(float)
        return None if not pa.types.is_floating(cells.type) and (np.abs(numbers) >= 2**53).any() else numbers
    if kind_of(cells) is not Kind.CELLS or spelling is None or not spelling.untyped:
        return None
    mark, text = spelling.decimal or ".", pc.utf8_trim_whitespace(as_text(cells))
    is_number = pc.match_substring_regex(text, rf"^-?(0|[1-9]\d{{0,14}})({re.escape(mark)}\d+([eE][-+]?\d+)?)?$")
    if not pc.any(is_number).as_py() or not pc.all(pc.or_(is_number, spelling.are_gaps(text))).as_py():
        return None
    text = pc.if_else(is_number, text, None)
    numbers = pc.replace_substring(text, mark, ".").cast(pa.float64())
    # 1.1 and 1.10 may be two sections.
    return as_floats(numbers) if len(numbers.unique()) == len(text.unique()) else None


def _from_times(cells: Any, program: str) -> Variable:
    held = cells.type
    if getattr(held, "tz", None):
        # These files have no time zones, so the clock's own reading is kept.
        cells = pc.local_timestamp(cells)
    numbers = np.asarray(as_numbers(cells))
    if pa.types.is_date(held) or pa.types.is_timestamp(held):
        unit, seconds = "date" if pa.types.is_date(held) else "moment", ((numbers - EPOCHS[program]) * DAY).round(3)
    else:
        unit, seconds = "clock" if pa.types.is_time(held) else "duration", numbers
    if program == "stata" and unit != "duration":
        seconds = seconds / DAY if unit == "date" else np.rint(seconds * 1000)
    return Variable(program, seconds, display=_DISPLAYS[program].get(unit), measure="scale")


def translated(variable: Variable, program: str) -> Variable:
    """The same values and labels in another program's terms, with every missing value still missing."""
    if variable.program == program:
        return variable
    if variable.time_unit:
        return replace(_from_times(stored_cells(variable, with_letters=False), program), caption=variable.caption)
    if variable.is_text:
        return replace(variable, program=program, display=None, labels=variable.labels if program == "spss" else {})
    variable = _with_letters(variable) if program == "stata" else _with_missing_range(variable)
    return replace(variable, program=program, display=_whole(variable.values, program))


def _with_letters(variable: Variable) -> Variable:
    """Stata's missing values are .a to .z, and it labels only whole numbers."""
    values, labels = variable.values, dict(variable.labels)
    is_missing = variable.is_declared_missing(values)
    letters = None if variable.letters is None else np.char.replace(np.char.lower(variable.letters), "_", "")
    if is_missing.any():
        letters = np.full(len(values), "", dtype="U1")
        for letter, code in zip(ascii_lowercase, np.unique(values[is_missing]).tolist(), strict=False):
            letters[values == code] = letter
            labels[letter] = labels.pop(code, str(clean_label(code)))
    kept: dict[Any, str] = {x.lower(): text for x, text in labels.items() if isinstance(x, str) and x.isalpha()}
    kept |= {int(x): text for x, text in labels.items() if not isinstance(x, str) and x % 1 == 0 and abs(x) < 2e9}
    return replace(variable, values=np.where(is_missing, np.nan, values), letters=letters, labels=kept, missing=())


def _with_missing_range(variable: Variable) -> Variable:
    """SPSS's missing values are numbers, so each letter gets one above all the values."""
    labels = {code: text for code, text in variable.labels.items() if not isinstance(code, str)}
    if variable.letters is None:
        return replace(variable, labels=labels)
    values = variable.values.copy()
    largest = max([values[np.isfinite(values)].max(initial=0), *labels])
    first = 10.0 ** (len(f"{largest:.0f}") + 2) - 99
    letters = sorted(set(variable.letters.tolist()) - {""})
    for step, letter in enumerate(letters):
        values[variable.letters == letter] = first + step
        labels[first + step] = variable.labels.get(letter, f".{letter}")
    missing = [{"lo": first, "hi": first + len(letters) - 1}]
    return replace(variable, values=values, letters=None, labels=labels, missing=missing)
