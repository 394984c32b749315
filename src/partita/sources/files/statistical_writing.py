"""Writing SPSS and Stata files, with what the input said of its columns, and labels for the new ones."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from partita.sources.files.cells import as_cells, cast, common_schema
from partita.sources.files.conversion import from_cells, translated
from partita.sources.files.spss_weight import write_weight
from partita.sources.files.variables import Variable
from partita.sources.source import Source
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import CLUSTER, CULPRIT, TYPICALITY

_RESERVED = {
    "sav": re.compile(r"(?i:all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with)"),
    "dta": re.compile(
        r"_(all|b|coef|cons|n|N|pi|pred|rc|se|skip)|byte|double|float|if|in|int|long|str(\d+|L)|using|with"
    ),
}
_FORBIDDEN = {"sav": r"[^\w.@#$]|\.$", "dta": r"\W"}
_FIRST = {"sav": r"[^\W\d_]|@", "dta": r"[^\W\d]"}
_NAME_BYTES = {"sav": 64, "dta": 32}


def write_statistical(
    path: Path, kind: str, tables: Iterator[Any], source: Source, stored: Mapping[str, Variable]
) -> list[Note]:
    table, program = _held(tables, kind, source.n_rows), "spss" if kind == "sav" else "stata"
    variables: dict[str, Variable] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in stored:
            variables[name] = translated(stored[name], program)
        elif name in source.head.columns:
            variable = from_cells(as_cells(column), program, source.spelling)
            variables[name] = replace(variable, caption=source.declared.captions.get(name))
        else:
            variable = _coded_as_before(from_cells(as_cells(column), program), variables.values())
            variables[name] = replace(variable, caption=_caption(name))
    names = _allowed_names(variables, kind)
    renamed = {
        names[name]: variable if names[name] == name else replace(variable, caption=variable.caption or name)
        for name, variable in variables.items()
    }
    try:
        (_write_sav if kind == "sav" else _write_dta)(path, renamed)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError("cannot_write_rows", kind=kind, cause=str(error)) from None
    if kind == "sav" and source.declared.weights:
        write_weight(path, renamed, names[source.declared.weights])
    changes = (Note("renamed_to", name=name, renamed=names[name]) for name in source.names if names[name] != name)
    recoded = (x for x in stored if (stored[x].letters is None) != (variables[x].letters is None))
    unlabelled = (x for x in stored if len(variables[x].labels) < len(stored[x].labels))
    return [
        *note_on("names_changed", changes, kind=kind),
        *note_on("missing_codes_changed", recoded, kind=kind),
        *note_on("value_labels_dropped", unlabelled if kind == "dta" else ()),
    ]


def _held(tables: Iterator[Any], kind: str, expected: int | None) -> Any:
    held, n_rows = [], 0
    for table in tables:
        held.append(table)
        n_rows += len(table)
        limits.HELD_ROWS.check(expected or n_rows, kind)
        limits.HELD_CELLS.check((expected or n_rows) * table.num_columns, kind)
    held = [table for table in held if len(table)] or held[:1]
    schema = reduce(common_schema, (table.schema for table in held))
    return pa.concat_tables(cast(table, schema) for table in held)


def _caption(name: str) -> str:
    if name.startswith("p_"):
        return str(Note("caption_of_probability", name=name[2:]))
    codes = {"predicted": "caption_of_prediction", CLUSTER: "caption_of_cluster", TYPICALITY: "caption_of_typicality"}
    codes[CULPRIT] = "caption_of_culprit"
    return str(Note(codes.get(name.rstrip("_"), "caption_of_score"), name=name))


def _coded_as_before(new: Variable, others: Iterable[Variable]) -> Variable:
    """Predicted groups take the codes of a column that has the same labels, so that the two can be compared."""
    for other in others if new.labels else ():
        codes = {label.strip(): code for code, label in other.labels.items() if not isinstance(code, str)}
        if set(new.labels.values()) <= codes.keys():
            recoding = {code: codes[label] for code, label in new.labels.items()}
            values = pd.Series(new.values).map(recoding).to_numpy(dtype=float)
            return replace(new, values=values, labels={codes[label]: label for label in new.labels.values()})
    return new


def _allowed_names(names: Iterable[str], kind: str) -> dict[str, str]:
    """Each name as the format allows it. Those that need no change are served first."""
    fold = str.casefold if kind == "sav" else str
    wanted, allowed, taken = {name: _allowed(name, kind) for name in names}, {}, set()
    for name in sorted(wanted, key=lambda name: wanted[name] != name):
        new, number = wanted[name], 1
        while fold(new) in taken:
            number += 1
            new = f"{_cut(wanted[name], _NAME_BYTES[kind] - len(str(number)) - 1)}_{number}"
        allowed[name] = new
        taken.add(fold(new))
    return allowed


def _allowed(name: str, kind: str) -> str:
    name = name if re.match(_FIRST[kind], name) and not _RESERVED[kind].fullmatch(name) else f"v_{name}"
    return re.sub(_FORBIDDEN[kind], "_", _cut(name, _NAME_BYTES[kind]))


def _cut(text: str, n_bytes: int) -> str:
    return text.encode()[:n_bytes].decode(errors="ignore")


def _write_sav(path: Path, variables: Mapping[str, Variable]) -> None:
    pyreadstat.write_sav(
        pd.DataFrame({name: variable.values for name, variable in variables.items()}),
        str(path),
        column_labels={name: _cut(x.caption, 255) for name, x in variables.items() if x.caption},
        variable_value_labels={
            name: {code: _cut(label, 120) for code, label in x.labels.items()} for name, x in variables.items()
        },
        missing_ranges={name: list(x.missing) for name, x in variables.items() if x.missing},
        variable_measure={name: x.measure for name, x in variables.items()},
        # The width of text follows from its cells.
        variable_format={name: x.display for name, x in variables.items() if x.display and not x.is_text},
    )


def _write_dta(path: Path, variables: Mapping[str, Variable]) -> None:
    columns, letters = {}, {}
    for name, x in variables.items():
        # Only floats can stand beside letters: among integers, pyreadstat writes a gap as some other number.
        columns[name] = x.values if x.letters is None else np.where(x.letters == "", x.values.astype(object), x.letters)
        used = {*(() if x.letters is None else x.letters.tolist()), *(c for c in x.labels if isinstance(c, str))}
        letters[name] = sorted(used - {""})
    pyreadstat.write_dta(
        pd.DataFrame(columns),
        str(path),
        column_labels={name: x.caption[:80] for name, x in variables.items() if x.caption},
        variable_value_labels={name: dict(x.labels) for name, x in variables.items() if x.labels},
        missing_user_values={name: used for name, used in letters.items() if used},
        variable_format={name: x.display for name, x in variables.items() if x.display},
    )
