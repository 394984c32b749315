"""A slice of rows from any source: named columns, and what is needed to point at a cell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Coded, Numbers
from partita.sources.columns import Column, as_coded, as_numbers, concatenate, split_cells, words_as_numbers
from partita.sources.detect.limits import advice_on
from partita.sources.detect.spelling import Spelling
from partita.sources.matrix_columns import MatrixColumns
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Label


class Place(NamedTuple):
    """How messages cite a row: a code, and the name of the file or the sheet."""

    code: str
    name: str = ""

    def at(self, number: object) -> Note:
        return Note(self.code, name=self.name, number=str(number))


@dataclass(frozen=True)
class Chunk:
    columns: Mapping[str, Column]
    positions: Sequence[Any]
    """What each row is called in messages: its line in a file, or its position in a frame."""
    place: Place = Place("row")
    spelling: Spelling = field(default_factory=Spelling)
    matrix: Array | None = None
    """All the columns as one row-major array, when they came that way."""
    notes: Sequence[Note] = ()
    """What was set aside while these rows were read."""
    index: "pd.Index[Any] | None" = None
    """The labels of the rows, where only an engine's worker can see them."""

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, row: int) -> Note:
        return self.place.at(self.positions[row])

    def select(self, names: Sequence[str]) -> Self:
        if isinstance(self.columns, MatrixColumns):
            return self
        if absent := [name for name in names if name not in self.columns]:
            raise DataError("part_lacks_columns", names=absent)
        if self.matrix is not None:
            return self
        return replace(self, columns={name: self.columns[name] for name in names})

    def slice(self, start: int, stop: int) -> Self:
        if start == 0 and stop >= len(self):
            return self
        if isinstance(self.columns, MatrixColumns):
            return replace(self, columns=self.columns.rows(start, stop), positions=self.positions[start:stop])
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        matrix = None if self.matrix is None else self.matrix[start:stop]
        index = None if self.index is None else self.index[start:stop]
        return replace(self, columns=columns, positions=self.positions[start:stop], matrix=matrix, index=index)

    def slices(self, rows: int) -> Iterator[Self]:
        """Even slices of at most `rows` rows; an empty chunk gives one."""
        count = max(1, -(-len(self) // rows))
        step = max(1, -(-len(self) // count))
        return (self.slice(start, start + step) for start in range(0, max(len(self), 1), step))

    def numbers(self, name: str) -> Array:
        """The column as numbers, with NaN where missing. A cell that is not a number is an error."""
        values, odd_rows, _ = self.parsed(name)
        if odd_rows.size:
            cell = as_coded(self.columns[name][odd_rows[0] : odd_rows[0] + 1]).compacted().labels[0]
            advice = advice_on([cell], [name], reads_limits=self.spelling.below_limit is not None)
            raise DataError("not_a_number", name=name, place=self.where(odd_rows[0]), cell=cell, advice=advice)
        return values

    def parsed(self, name: str) -> tuple[Array, Array, list[str]]:
        """The same with NaN for such cells too; their rows; and the words that stood for gaps."""
        column, odd_rows = self.columns[name], np.arange(0)
        gap_words: list[str] = []
        if (values := as_numbers(column)) is None:
            steps = self.spelling.steps.get(name)
            stored, text = split_cells(words_as_numbers(column, steps) if steps else column)
            values, odd_rows, gap_words = self.spelling.parse(name, text)
            values = np.where(np.isnan(stored), values, stored)
        sentinels = self.spelling.missing_numbers
        return np.where(np.isin(values, sentinels), np.nan, values) if sentinels else values, odd_rows, gap_words

    def all_numbers(self, names: Sequence[str]) -> Numbers:
        if isinstance(self.columns, MatrixColumns):
            return self.columns.numbers(names, self.numbers, self.spelling.missing_numbers)
        if self.matrix is not None and not self.spelling.missing_values:
            position, width = {name: j for j, name in enumerate(self.columns)}, self.matrix.shape[1]
            wanted = [position[name] for name in names]
            if max(wanted, default=width) < width:
                is_whole = wanted == list(range(width))
                return Numbers(self.matrix if is_whole else self.matrix.take(wanted, axis=1), len(self))
        return Numbers([self.numbers(name) for name in names], len(self))

    def labels(self, name: str) -> Coded:
        """The column as labels, with None for blanks and for the source's words for a missing value."""
        coded, spelling = as_coded(self.columns[name]), self.spelling
        sentinels = spelling.missing_numbers

        def is_missing(label: Label) -> bool:
            return spelling.hides_label(label.strip()) if isinstance(label, str) else label in sentinels

        return Coded(coded.codes, [None if is_missing(label) else label for label in coded.labels])

    def coded(self, names: Iterable[str]) -> Self:
        """With these columns as codes, so that work which reads them twice looks their labels up once."""
        return self.with_columns({name: as_coded(self.columns[name]) for name in names})

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        if isinstance(self.columns, MatrixColumns):
            return replace(self, columns=self.columns.adding(columns)) if columns else self
        matrix = self.matrix if self.columns.keys().isdisjoint(columns) else None
        return replace(self, columns={**self.columns, **columns}, matrix=matrix) if columns else self


def stack(chunks: Sequence[Chunk]) -> Chunk:
    """The rows of several chunks, under the columns of the first."""
    if len(chunks) == 1:
        return chunks[0]
    names = list(chunks[0].columns)
    parts = [chunk.select(names) for chunk in chunks]
    columns = {name: concatenate([part.columns[name] for part in parts]) for name in names}
    return Chunk(columns, range(sum(map(len, parts))), spelling=chunks[0].spelling)


def distinct_names(names: Iterable[Any], code: str = "repeated_columns") -> list[str]:
    """Column names as text. Which of two namesakes is meant cannot be known, so they are refused."""
    texts = [str(name) for name in names]
    if len(set(texts)) < len(texts):
        twice = [name for name, count in Counter(texts).items() if count > 1]
        raise DataError(code, names=twice)
    return texts
