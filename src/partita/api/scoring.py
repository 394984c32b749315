"""Applying a fitted result to new rows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.sources.columns import as_coded, as_objects
from partita.sources.cross_tables import has_no_labels
from partita.sources.engines import Engine
from partita.sources.files.options import FileOptions
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.roles import survey_all
from partita.sources.source import Request, Source
from partita.sources.table import Table
from partita.summary.labels import LabelIndex, clean_label
from partita.vocabulary.errors import DataWarning
from partita.vocabulary.names import Names
from partita.vocabulary.phrases import counted, quoted
from partita.vocabulary.schema import Label


@dataclass(frozen=True)
class Scorer:
    """A function of some columns of each row. It is small and can be sent to a worker."""

    numeric: Sequence[str]
    centre: Array
    compute: Callable[..., Array]
    """From the centred numbers, then each column's level positions, to outputs × rows."""
    outputs: "pd.Index[Any]"
    categorical: Mapping[str, LabelIndex] = field(default_factory=dict)
    choices: "pd.Index[Any] | None" = None
    """If given, the one output is a position among these labels."""
    array_layout: Sequence[str] = ()
    """The columns that an array without names is taken to have, if it is not as wide as `numeric`."""
    row_names: str | None = None
    """A column that labels the rows, where they have no labels of their own."""

    def bound_to(self, source: Source) -> "Scorer":
        """With the columns named as this source names them."""
        names = [*self.numeric, *self.categorical]
        if source.names[:1] == ["x0"] and not set(names) <= set(source.names):
            for layout in (self.array_layout, names):
                if len(layout) == len(source.names):
                    names = [f"x{list(layout).index(name)}" for name in names]
                    break
        finder = Names(source.names)
        found = [finder.find(name) for name in names]
        survey_all(source, found)
        return replace(
            self,
            numeric=found[: len(self.numeric)],
            categorical=dict(zip(found[len(self.numeric) :], self.categorical.values(), strict=True)),
        )

    @property
    def request(self) -> Request:
        width = max(len(self.numeric), len(self.outputs), len(self.choices if self.choices is not None else ()))
        rows = max(300_000 // width, 1024, 1500 * len(self.categorical))
        return Request([*self.numeric, *self.categorical], self.numeric, list(self.categorical), rows)

    def values(self, rows: Table) -> Array:
        centred = rows.all_numbers(self.numeric).minus(self.centre, len(rows))
        coded = {name: as_coded(rows.columns[name]) for name in self.categorical}
        places = {name: _places(known, coded[name].labels, rows) for name, known in self.categorical.items()}
        levels = [places[name].take(column.codes) for name, column in coded.items()]
        with np.errstate(invalid="ignore", over="ignore"):
            values = self.compute(centred, *levels)
            # A product with a zero coefficient may hide a gap, so gaps are looked for in the input.
            unusable = ~np.isfinite(np.dot(centred, np.ones(centred.shape[1])))
        for codes, place in zip(levels, places.values(), strict=True):
            unusable |= place.min(initial=0) < 0 and codes < 0
        if unusable.any():
            values[:, unusable] = np.nan
        return values

    def frame(self, values: Array, index: "pd.Index[Any] | None" = None) -> pd.DataFrame:
        if self.choices is None:
            return pd.DataFrame(values.T, index, self.outputs, copy=False)
        positions = np.nan_to_num(values[0], nan=-1).astype(np.intp)
        choices = self.choices.array if (positions >= 0).all() else pd.array(self.choices.tolist())
        return pd.DataFrame({self.outputs[0]: choices.take(positions, allow_fill=(positions < 0).any())}, index)

    def batch_frame(self, rows: Table) -> pd.DataFrame:
        """For a batch of an engine, whose columns must have one type whether or not a row goes unscored."""
        frame = self.frame(np.concatenate([self.values(part) for part in rows.slices(self.request.rows)], axis=1))
        return frame if self.choices is None else frame.astype(pd.array(self.choices.tolist()).dtype)

    def why_unscored(self, rows: Table, row: int) -> str:
        one = rows.slice(row, row + 1)
        for name in self.numeric:
            if not np.isfinite(one.numbers(name)[0]):
                return f"{quoted(name)} is {'missing' if np.isnan(one.numbers(name)[0]) else 'infinite'}"
        for name, known in self.categorical.items():
            label = one.labels(name).compacted().labels[0]
            if known.place(label) < 0:
                return (
                    f"{quoted(name)} is "
                    f"{'missing' if label is None else f'{quoted(label)}, a level not seen in fitting'}"
                )
        return "it has no count"


def _places(known: LabelIndex, labels: Sequence[Label], rows: Table) -> Array:
    """A word such as NA is the level of that name if the fit had one, and missing otherwise."""
    places, gaps = known.places(labels), rows.spelling.gaps
    for code in np.flatnonzero(places < 0).tolist():
        word = str(clean_label(labels[code]))
        if not word or (gaps.is_word(word) and (rows.spelling.untyped or gaps.stated is not None)):
            places[code] = known.place(None)
    return places


def score(scorer: Scorer, data: Any, reading: FileOptions | None = None, *, warns: bool = True) -> Any:
    """A line for each row of `data`: a frame, or a Series of labels. Dask and Spark get their own lazy frames."""
    source = open_source(_as_rows(data, len(scorer.numeric) + len(scorer.categorical)), reading)
    scorer = scorer.bound_to(source)
    if isinstance(source, Engine):
        return source.with_columns(scorer.batch_frame, as_series=scorer.choices is not None)
    index, problems = source.index, []
    # Written in place where the number of rows is known, which saves copying them all once more.
    values, parts, start = np.empty((len(scorer.outputs), source.n_rows or 0)), [], 0
    with reading_errors("the rows"):
        for part, reasons in source.map(scorer.request, lambda rows: scored(scorer, rows, source.index)):
            if source.n_rows is None:
                parts.append(part)
            else:
                values[:, start : start + part.shape[1]] = part
            start += part.shape[1]
            problems += reasons
    values = np.concatenate(parts, axis=1) if parts else values
    if problems and warns:
        warnings.warn(unscored_message(int(np.isnan(values[0]).sum()), problems), DataWarning, stacklevel=3)
    if scorer.row_names in source.head.columns and has_no_labels(index) and source.repeatable:
        name = str(scorer.row_names)
        index = pd.Index(as_objects(source.collect([name]).columns[name]), name=name)
    frame = scorer.frame(values, index)
    return frame if scorer.choices is None else frame.iloc[:, 0]


def scored(scorer: Scorer, rows: Table, index: "pd.Index[Any] | None" = None) -> tuple[Array, list[str]]:
    """The values, and why the first few rows that have none lack them."""
    values = scorer.values(rows)
    unscored = np.flatnonzero(np.isnan(values[0]))[:3].tolist() if len(values) else []
    places = [rows.where(row) if index is None else f"row {index[rows.positions[row]]}" for row in unscored]
    return values, [
        f"{place}, where {scorer.why_unscored(rows, row)}" for place, row in zip(places, unscored, strict=True)
    ]


def unscored_message(n_rows: int, problems: Sequence[str]) -> str:
    examples = "; ".join(problems[:3]) + "; and others" * (n_rows > 3)
    return f"{counted(n_rows, 'row')} could not be scored and got missing values: {examples}."


def _as_rows(data: Any, width: int) -> Any:
    """One row may be given by itself."""
    if isinstance(data, pd.Series) and width > 1:
        return data.to_frame().T.infer_objects()
    if isinstance(data, Mapping) and all(value is None or np.isscalar(value) for value in data.values()):
        return pd.DataFrame([data])
    is_flat = isinstance(data, list | tuple) and bool(data) and isinstance(data[0], int | float)
    is_flat = is_flat or (isinstance(data, np.ndarray) and data.ndim == 1 and not data.dtype.names)
    return np.array([data]) if is_flat and width > 1 else data
