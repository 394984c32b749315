"""A column of an SPSS, Stata or SAS file as it is stored, with all that the file says of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.sources.files.calendars import time_unit
from partita.sources.source import InMemory


@dataclass(frozen=True)
class Variable:
    program: str
    values: Array
    """Floats, or text."""
    letters: Array | None = None
    """For each row, the letter of a missing value such as Stata's .a, or ''."""
    missing: Sequence[Any] = ()
    """SPSS's missing values, each a range from `lo` to `hi`."""
    labels: Mapping[Any, str] = field(default_factory=dict)
    caption: str | None = None
    display: str | None = None
    """The format, such as F8.2 or %td."""
    measure: str = "unknown"
    is_single: bool = False
    """The numbers are stored in four bytes."""

    @property
    def is_text(self) -> bool:
        return bool(self.values.dtype.kind == "O")

    @property
    def time_unit(self) -> str | None:
        return None if self.is_text else time_unit(self.program, self.display)

    def is_declared_missing(self, values: Array) -> Array:
        found = np.zeros(len(values), dtype=bool)
        for span in self.missing:
            found |= values == span["lo"] if self.is_text else (values >= span["lo"]) & (values <= span["hi"])
        return found


def variables_of(frame: pd.DataFrame, meta: Any, label_sets: Mapping[str, Any], program: str) -> dict[str, Variable]:
    """From what pyreadstat gives when it is told to convert nothing."""
    variables = {}
    for name in meta.column_names:
        column, storage, letters = frame[name], meta.readstat_variable_types[name], None
        if storage == "string":
            values = column.to_numpy(dtype=object, na_value="")
        else:
            if name in meta.missing_user_values:
                is_letter = column.isin(meta.missing_user_values[name])
                letters, column = column.where(is_letter, "").to_numpy(dtype="U1"), column.mask(is_letter)
            values = column.to_numpy(dtype=float, na_value=np.nan)
        variables[name] = Variable(
            program,
            values,
            letters,
            meta.missing_ranges.get(name, ()),
            label_sets.get(meta.variable_to_label.get(name), {}),
            (meta.column_names_to_labels.get(name) or "").strip() or None,
            meta.original_variable_types.get(name),
            meta.variable_measure.get(name, "unknown"),
            storage == "float",
        )
    return variables


def joined(parts: Sequence[Variable]) -> Variable | None:
    """One variable from those of several files; None if the files mean different things by its codes."""
    first, labels = parts[0], {code: label for part in parts for code, label in part.labels.items()}
    meanings = [(part.program, part.is_text, part.time_unit, part.missing) for part in parts]
    if meanings.count(meanings[0]) < len(parts) or not all(part.labels.items() <= labels.items() for part in parts):
        return None
    letters = [np.full(len(part.values), "") if part.letters is None else part.letters for part in parts]
    return replace(
        first,
        values=np.concatenate([part.values for part in parts]),
        letters=np.concatenate(letters) if any(part.letters is not None for part in parts) else None,
        labels=labels,
        is_single=all(part.is_single for part in parts),
    )


class StoredFile(InMemory):
    """Its columns are those that the analyses read. Its variables keep the cells, for writing them back."""

    variables: Mapping[str, Variable]
