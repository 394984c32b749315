"""Applying a fitted result to new rows."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.centred import centred_product
from partita.rows.batch import Coded
from partita.rows.labels import LabelIndex, clean_label
from partita.rows.reader import Scorer
from partita.rows.sparse import SparseNumbers
from partita.sources.answers import with_answers
from partita.sources.chunk import Chunk
from partita.sources.columns import as_coded, as_objects, renumbered
from partita.sources.dataset import on_guess
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.special import ColumnFinder
from partita.sources.engines import Engine
from partita.sources.files.paths import reading_errors
from partita.sources.files.writing import write_rows
from partita.sources.misfits import Misfits, with_optional_columns
from partita.sources.source import Request, Source
from partita.sources.transforming import transformed, with_zeros_replaced
from partita.sources.wide_tables import has_no_labels
from partita.vocabulary.errors import DataWarning
from partita.vocabulary.names import Names, names_no_answer
from partita.vocabulary.notes import Note
from partita.vocabulary.output import PathLike, atomic_output, writing_errors
from partita.vocabulary.schema import NO_ANSWER, Label, Schema, source_columns

_EXAMPLES = 3


@dataclass
class Unscored:
    """How many rows got no score, and why the first few did not."""

    count: int = 0
    examples: list[Note] = field(default_factory=list)
    new_levels: list[str] = field(default_factory=list)
    """The first few that were taken for gaps."""
    misfits: Misfits = field(default_factory=Misfits)

    def add(self, other: "Unscored") -> None:
        self.count, self.misfits = self.count + other.count, self.misfits + other.misfits
        self.examples = [*self.examples, *other.examples][:_EXAMPLES]
        self.new_levels = sorted({*self.new_levels, *other.new_levels})[:_EXAMPLES]

    def warn(self) -> None:
        if self.new_levels:
            warnings.warn(DataWarning("new_levels_as_gaps", levels=self.new_levels), stacklevel=5)
        if self.count:
            more = [Note("and_others")] if self.count > _EXAMPLES else []
            warnings.warn(DataWarning("unscored_rows", count=self.count, examples=self.examples + more), stacklevel=5)
        if warning := self.misfits.warning:
            warnings.warn(warning, stacklevel=6)


def score(scorer: Scorer, source: Source, *, warns: bool = True) -> Any:
    """A line for each row: a frame, or a Series of labels. Dask and Spark get their own lazy frames."""
    scorer, index = bound(scorer, source), source.index
    as_series = scorer.choices is not None or scorer.is_one_column
    if isinstance(source, Engine):
        _as_scored(scorer, Inquiry(source, is_last=True))
        return source.with_columns(partial(_engine_frame, scorer), as_series=as_series)

    def gathered(parts: Iterable[tuple[Array, Unscored]]) -> tuple[Array, Unscored]:
        # Written in place where the number of rows is known, which saves copying them all once more.
        values, held, start, unscored = np.empty((len(scorer.outputs), source.n_rows or 0)), [], 0, Unscored()
        for part, own in parts:
            if source.n_rows is None:
                held.append(part)
            else:
                values[:, start : start + part.shape[1]] = part
            start += part.shape[1]
            unscored.add(own)
        return np.concatenate(held, axis=1) if held else values, unscored

    work, request = partial(_scored, scorer, index), request_of(scorer)
    values, unscored = on_guess(source, partial(_as_scored, scorer), lambda rows: rows.map(work, gathered, request))
    if warns:
        unscored.warn()
    frame = _frame(scorer, values, row_labels(scorer, source))
    return frame.iloc[:, 0] if as_series else frame


def naming_column(scorer: Scorer, source: Source) -> str | None:
    """The column that labels the scored rows, if they have no labels of their own."""
    is_free = source.index is None if scorer.keeps_index else has_no_labels(source.index)
    is_used = scorer.row_names in source.head.columns and is_free and source.repeatable
    return str(scorer.row_names) if is_used and not source.is_remote else None


def row_labels(scorer: Scorer, source: Source) -> "pd.Index[Any] | None":
    if (name := naming_column(scorer, source)) is None:
        return source.index
    return pd.Index(as_objects(source.collect([name]).columns[name]), name=name)


def score_to_file(scorers: Sequence[Scorer], source: Source, path: PathLike) -> int:
    """Write the rows with the scorers' columns, in bounded memory. Returns how many there were."""
    first, *others = scorers = [bound(scorer, source) for scorer in scorers]

    def work(rows: Chunk) -> tuple[Chunk, pd.DataFrame, Unscored]:
        values, unscored = _scored(first, None, rows)
        frames = [_to_write(first, values), *(_to_write(scorer, values_of(scorer, rows)) for scorer in others)]
        return rows, pd.concat(frames, axis=1), unscored

    def written(parts: Iterable[tuple[Chunk, pd.DataFrame, Unscored]]) -> tuple[int, Unscored, list[Note]]:
        sizes, unscored = [], Unscored()

        def counted() -> Iterator[tuple[Chunk, pd.DataFrame]]:
            with reading_errors("the data"):
                for rows, added, own in parts:
                    sizes.append(len(rows))
                    unscored.add(own)
                    yield rows, added

        with writing_errors(path):
            notes = write_rows(draft, source, counted(), [x for x in first.numeric if x not in first.steps])
        return sum(sizes), unscored, notes

    with atomic_output(path, source.files) as draft:
        request = Request(source.names, rows=4 * min(request_of(scorer).rows for scorer in scorers))
        decide = partial(_as_scored, first)
        n_rows, unscored, notes = on_guess(source, decide, lambda rows: rows.map(work, written, request))
    warn_of([*source.notes, *notes])
    unscored.warn()
    return n_rows


def warn_of(notes: Iterable[Note]) -> None:
    for note in notes:
        warnings.warn(DataWarning(note.code, **note.parameters), stacklevel=6)


def bound(scorer: Scorer, source: Source) -> Scorer:
    """With the columns named as this source names them."""
    scorer = with_optional_columns(scorer, source)
    names: list[Any] = [*scorer.numeric, *scorer.categorical]
    if source.names[:1] == ["x0"] and not set(names) <= set(source.names):
        layout = next((list(one) for one in (scorer.array_layout, names) if len(one) == len(source.names)), None)
        names = names if layout is None else list(map(Names(layout).position, names))
    find = ColumnFinder(source).find
    found = [name if name in scorer.answers else find(name) for name in names]
    scorer = replace(
        scorer, answers={name: one._replace(column=find(one.column)) for name, one in scorer.answers.items()}
    )
    numeric, categorical = found[: len(scorer.numeric)], found[len(scorer.numeric) :]
    steps = {new: scorer.steps[old] for old, new in zip(scorer.numeric, numeric, strict=True) if old in scorer.steps}
    renamed = dict(zip(scorer.categorical, categorical, strict=True))
    known, fitted = (
        {renamed[name]: x for name, x in one.items()} for one in (scorer.categorical, scorer.fitted_levels)
    )
    parts = {name: find(name) for name in scorer.measured[len(numeric) :]}
    transform = scorer.transform.renamed(dict(zip(scorer.numeric, numeric, strict=True)) | parts)
    return replace(scorer, numeric=numeric, categorical=known, fitted_levels=fitted, steps=steps, transform=transform)


def _as_scored(scorer: Scorer, inquiry: Inquiry) -> Schema:
    """New rows need no roles, but their spelling is guessed like any other."""
    inquiry.source.learn_steps(scorer.steps)
    unknown = [name for name in scorer.measured if name not in inquiry.source.declared.measured]
    inquiry.examine(unknown, numeric=set(unknown))
    return Schema(numeric=tuple(scorer.numeric), transform=scorer.transform)


def request_of(scorer: Scorer) -> Request:
    width = max(len(scorer.numeric), len(scorer.outputs), 0 if scorer.choices is None else len(scorer.choices))
    rows = max(300_000 // width, 1024, 1500 * len(scorer.categorical))
    labels = source_columns(scorer.categorical, scorer.answers)
    return Request([*scorer.measured, *labels], scorer.measured, labels, rows)


def values_of(scorer: Scorer, rows: Chunk) -> Array:
    """Outputs × rows, with NaN for a row that cannot be scored."""
    rows, scales = with_answers(rows, scorer.answers), scorer.steps.keys() & set(scorer.numeric)
    rows = rows.with_columns({name: renumbered(rows.columns[name], dict(scorer.steps[name])) for name in scales})
    numbers, _, is_unfit = transformed(rows, scorer.numeric, scorer.transform)
    if isinstance(numbers, SparseNumbers) and (scores := _of_sparse_rows(scorer, numbers)) is not None:
        return scores
    centred = numbers.minus(scorer.centre)
    coded = {name: as_coded(rows.columns[name]) for name in scorer.categorical}
    places = {name: _places(known, coded[name], rows) for name, known in scorer.categorical.items()}
    levels = [places[name].take(column.codes) for name, column in coded.items()]
    with np.errstate(invalid="ignore", over="ignore"):
        values = scorer.compute(centred, *levels)
        if is_unfit is not None:
            values[:, is_unfit] = np.nan
        if scorer.takes_gaps:
            return values
        # A product with a zero coefficient may hide a gap, so gaps are looked for in the input.
        unusable = ~np.isfinite(np.dot(centred, np.ones(centred.shape[1])))
    for codes, place in zip(levels, places.values(), strict=True):
        unusable |= place.min(initial=0) < 0 and codes < 0
    if unusable.any():
        values[:, unusable] = np.nan
    return values


def _of_sparse_rows(scorer: Scorer, numbers: SparseNumbers) -> Array | None:
    """None where gaps are to be filled in, which takes dense rows."""
    if scorer.coefficients is None:
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        scores = centred_product(numbers.entries, scorer.centre, scorer.coefficients)
    unusable = ~np.isfinite(scores).all(axis=1)
    scores[unusable] = np.nan
    return None if scorer.takes_gaps and unusable.any() else scores.T


def _places(known: LabelIndex, column: Coded, rows: Chunk) -> Array:
    """Labelled values are found by their labels, or by their codes if the fit knew more of those.

    Bare values are also looked for among the codes of the file that was fitted.
    """
    readings = [_places_of(known, labels, rows) for labels in (column.labels, column.stored) if labels is not None]
    if column.stored is None and known.by_code:
        readings.append(_places_of(known.by_code, column.labels, rows))
    return max(readings, key=lambda places: np.count_nonzero(places >= 0))


def _places_of(known: LabelIndex, labels: Sequence[Label], rows: Chunk) -> Array:
    """A word such as NA is the level of that name if the fit had one, and missing otherwise."""
    places = known.places(labels)
    for code in np.flatnonzero(places < 0).tolist():
        word = str(clean_label(labels[code]))
        if word in ("", NO_ANSWER) or (rows.spelling.may_hide_labels and rows.spelling.is_gap_word(word)):
            places[code] = known.place(None)
    return places


def _frame(scorer: Scorer, values: Array, index: "pd.Index[Any] | None" = None) -> pd.DataFrame:
    if scorer.choices is None:
        return pd.DataFrame(values.T, index, scorer.outputs, copy=False)
    positions = np.nan_to_num(values[0], nan=-1).astype(np.intp)
    keeps_type = isinstance(scorer.choices, pd.CategoricalIndex) or (positions >= 0).all()
    choices = scorer.choices.array if keeps_type else pd.array(scorer.choices.tolist())
    return pd.DataFrame({scorer.outputs[0]: choices.take(positions, allow_fill=(positions < 0).any())}, index)


def _to_write(scorer: Scorer, values: Array) -> pd.DataFrame:
    """Choices are categories, so that a file with value labels lists them all, in order."""
    if scorer.choices is None:
        return _frame(scorer, values)
    positions = np.nan_to_num(values[0], nan=-1).astype(np.intp)
    return pd.DataFrame({scorer.outputs[0]: pd.Categorical.from_codes(positions, pd.Index(scorer.choices.tolist()))})


def _engine_frame(scorer: Scorer, rows: Chunk) -> pd.DataFrame:
    """An engine's columns must have one type, whether or not a row goes unscored."""
    parts = [values_of(scorer, part) for part in rows.slices(request_of(scorer).rows)]
    frame = _frame(scorer, np.concatenate(parts, axis=1))
    return frame if scorer.choices is None else frame.astype(pd.array(scorer.choices.tolist()).dtype)


def _scored(scorer: Scorer, index: "pd.Index[Any] | None", rows: Chunk) -> tuple[Array, Unscored]:
    rows = rows.with_columns({name: as_coded(rows.columns[name]) for name in scorer.fitted_levels})
    values = values_of(scorer, rows)
    lacking = np.flatnonzero(np.isnan(values[0])).tolist() if len(values) else []
    examples = [_why_unscored(scorer, index, rows.slice(row, row + 1)) for row in lacking[:_EXAMPLES]]
    misfits = Misfits.of(scorer, values[1], values[2], partial(_place, index, rows)) if scorer.watched else Misfits()
    return values[: len(scorer.outputs)], Unscored(len(lacking), examples, _new_levels(scorer, rows), misfits)


def _place(index: "pd.Index[Any] | None", rows: Chunk, row: int) -> Note:
    return rows.where(row) if index is None else Note("row", number=str(index[rows.positions[row]]))


def _new_levels(scorer: Scorer, rows: Chunk) -> list[str]:
    found = []
    for name, fitted in scorer.fitted_levels.items():
        column = as_coded(rows.columns[name])
        is_new = (_places(fitted, column, rows) < 0) & (_places(scorer.categorical[name], column, rows) < 0)
        labels = rows.labels(name)[is_new.take(column.codes)].compacted().labels if is_new.any() else ()
        found += [f"{name}={x}" for x in labels if x is not None and str(x).strip() and not names_no_answer(x)]
    return found


def _why_unscored(scorer: Scorer, index: "pd.Index[Any] | None", row: Chunk) -> Note:
    row = with_answers(row, scorer.answers)
    place = _place(index, row, 0)
    faults = list(dict.fromkeys(_faults(scorer, row, place)))
    if not scorer.takes_gaps or len(faults) < 2:
        return faults[0] if faults else Note("row_has_no_count", place=place)
    infinite = (fault for fault in faults if fault.code in ("row_is_infinite", "row_has_no_log"))
    return next(infinite, Note("row_lacks_many", place=place, count=len(faults)))


def _faults(scorer: Scorer, row: Chunk, place: Note) -> Iterator[Note]:
    for name in scorer.measured:
        if not np.isfinite(value := row.numbers(name)[0]):
            yield Note("row_lacks" if np.isnan(value) else "row_is_infinite", place=place, name=name)
        elif scorer.transform.scale_of(name) and with_zeros_replaced(row, name, scorer.transform)[0] <= 0:
            yield Note("row_has_no_log", place=place, name=name, value=value)
    for name, known in scorer.categorical.items():
        column = as_coded(row.columns[name])
        if _places(known, column, row)[column.codes[0]] < 0:
            label = row.labels(name).compacted().labels[0]
            if label == NO_ANSWER and name in scorer.answers:
                name, label = scorer.answers[name].question, None
            is_gap = label is None or (scorer.takes_gaps and names_no_answer(label))
            yield Note("row_lacks" if is_gap else "row_has_new_level", place=place, name=name, label=label)


def as_rows(data: Any, scorer: Scorer) -> Any:
    """One row may be given by itself."""
    is_wide = len(scorer.numeric) + len(scorer.categorical) > 1
    if isinstance(data, pd.Series) and is_wide:
        return data.to_frame().T.infer_objects()
    if isinstance(data, Mapping) and all(value is None or np.isscalar(value) for value in data.values()):
        return pd.DataFrame([data])
    is_flat = isinstance(data, list | tuple) and bool(data) and isinstance(data[0], int | float)
    is_flat = is_flat or (isinstance(data, np.ndarray) and data.ndim == 1 and not data.dtype.names)
    return np.array([data]) if is_flat and is_wide else data
