"""A slice of rows from any source: named columns, and what is needed to point at a cell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from partita.numerics import Array
from partita.sources.columns import Column, Kind, as_coded, as_floats, concatenate, kind_of, split_cells
from partita.sources.spelling import Spelling
from partita.summary.batch import Coded, Numbers
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import named, quoted


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    positions: Sequence[Any]
    """What each row is called in messages: its line in a file, or its position in a frame."""
    place: str = "row {}"
    spelling: Spelling = field(default_factory=Spelling)
    matrix: Array | None = None
    """All the columns as one row-major array, when they came that way."""

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, row: int) -> str:
        return self.place.replace("{}", str(self.positions[row]), 1)

    def select(self, names: Sequence[str]) -> Self:
        if absent := [name for name in names if name not in self.columns]:
            raise DataError(f"A part of the data lacks the column {named(absent)}. Every part needs the same columns.")
        if self.matrix is not None:
            return self
        return replace(self, columns={name: self.columns[name] for name in names})

    def slice(self, start: int, stop: int) -> Self:
        if start == 0 and stop >= len(self):
            return self
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        matrix = None if self.matrix is None else self.matrix[start:stop]
        return replace(self, columns=columns, positions=self.positions[start:stop], matrix=matrix)

    def slices(self, rows: int) -> Iterator[Self]:
        """Even slices of at most `rows` rows; an empty table gives one."""
        count = max(1, -(-len(self) // rows))
        step = max(1, -(-len(self) // count))
        return (self.slice(start, start + step) for start in range(0, max(len(self), 1), step))

    def numbers(self, name: str) -> Array:
        """The column as numbers, with NaN where missing. A cell that is not a number is an error."""
        column, gaps = self.columns[name], self.spelling.gaps
        if kind_of(column) is Kind.NUMBER:
            values = as_floats(column)
        elif isinstance(column, np.ndarray) and column.dtype.kind == "b":
            values = column.view(np.uint8)
        else:
            stored, text = split_cells(column)
            parsed = self.spelling.parse(name, text)
            if parsed.unreadable.any():
                row = int(parsed.unreadable.argmax())
                raise DataError(
                    f"Column {quoted(name)} should hold numbers, but {self.where(row)} has "
                    f"{quoted(text[row].as_py())}. Correct the cell, or list it in `missing_values`; check `decimal`; "
                    "or put the column in `categorical` or `exclude`."
                )
            gaps.among_numbers.update(parsed.gap_words)
            values = np.where(np.isnan(stored), parsed.values, stored)
        sentinels = gaps.stated_numbers()
        return np.where(np.isin(values, sentinels), np.nan, values) if sentinels else values

    def all_numbers(self, names: Sequence[str]) -> Numbers:
        if self.matrix is None or self.spelling.gaps.stated:
            return Numbers([self.numbers(name) for name in names])
        position = {name: j for j, name in enumerate(self.columns)}
        wanted = [position[name] for name in names]
        if max(wanted, default=self.matrix.shape[1]) >= self.matrix.shape[1]:
            return Numbers([self.numbers(name) for name in names])
        is_whole = wanted == list(range(self.matrix.shape[1]))
        return Numbers(self.matrix if is_whole else self.matrix.take(wanted, axis=1))

    def labels(self, name: str) -> Coded:
        """The column as labels, with None for blanks and for the source's words for a missing value."""
        coded, gaps = as_coded(self.columns[name]), self.spelling.gaps
        sentinels = gaps.stated_numbers()
        labels = list(coded.labels)
        for code, label in enumerate(labels):
            if isinstance(label, str):
                word = label.strip()
                if not word:
                    labels[code] = None
                elif (len(word) < 9 or gaps.stated) and gaps.hides_label(word, self.spelling.untyped):
                    labels[code] = None
                    gaps.among_labels.add((name, word))
            elif sentinels and label in sentinels:
                labels[code] = None
        return Coded(coded.codes, labels)


def stack(tables: Sequence[Table]) -> Table:
    """The rows of several tables, under the columns of the first."""
    if len(tables) == 1:
        return tables[0]
    names = list(tables[0].columns)
    parts = [table.select(names) for table in tables]
    columns = {name: concatenate([part.columns[name] for part in parts]) for name in names}
    return Table(columns, range(sum(map(len, parts))), spelling=tables[0].spelling)


def distinct_names(names: Iterable[Any]) -> list[str]:
    """Column names as text. Which of two namesakes is meant cannot be known, so they are refused."""
    texts = [str(name) for name in names]
    if len(set(texts)) < len(texts):
        twice = [name for name, count in Counter(texts).items() if count > 1]
        raise DataError(f"More than one column is called {named(twice)}. Give each its own name.")
    return texts
