"""Some rows of a table, in the form the summary reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import subtract_line
from partita.vocabulary.schema import Label


@dataclass(frozen=True)
class Coded:
    """Labels as positions in a list. The label None marks missing values; unused labels are allowed."""

    codes: Array
    labels: Sequence[Label]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(self.codes[rows], self.labels)

    def compacted(self) -> Self:
        """With each label once, and only the labels in use."""
        (used,) = np.bincount(self.codes, minlength=len(self.labels)).nonzero()
        labels, (positions,) = unite([[self.labels[code] for code in used.tolist()]])
        if len(labels) == len(self.labels):
            return self
        recode = np.zeros(len(self.labels), dtype=np.int32)
        recode[used] = positions
        return type(self)(recode.take(self.codes), labels)

    def is_missing(self) -> Array:
        return np.array([label is None for label in self.labels], dtype=bool).take(self.codes)


def unite(label_lists: Sequence[Sequence[Label]]) -> tuple[tuple[Label, ...], list[Array]]:
    """The distinct labels of several lists, and where each list's labels stand among them."""
    position: dict[Label, int] = {}
    codes = [
        np.array([position.setdefault(label, len(position)) for label in labels], dtype=np.intp)
        for labels in label_lists
    ]
    return tuple(position), codes


@dataclass(frozen=True)
class Numbers:
    """Numeric variables, left in the layout they came in: one row-major matrix, or a list of columns."""

    values: Array | list[Array]

    def take(self, rows: Array) -> Array:
        """A new float64 matrix of these rows."""
        if isinstance(self.values, np.ndarray):
            return self.values.take(rows, axis=0).astype(float, copy=False)
        matrix = np.empty((len(self.values), len(rows)))
        for line, column in zip(matrix, self.values, strict=True):
            column.astype(float, copy=False).take(rows, out=line, mode="clip")
        return matrix.T

    def minus(self, centre: Array, n_rows: int) -> Array:
        """A new float64 matrix of all rows, measured from `centre`."""
        if isinstance(self.values, np.ndarray):
            return subtract_line(self.values, centre, out=np.empty(self.values.shape))
        matrix = np.empty((len(self.values), n_rows))
        for line, column, origin in zip(matrix, self.values, centre, strict=True):
            np.subtract(column, origin, out=line)
        return matrix.T


@dataclass(frozen=True)
class Batch:
    groups: Coded
    numbers: Numbers
    levels: Sequence[Coded] = ()
    weights: Array | None = None
    frequency: Array | None = None

    def __len__(self) -> int:
        return len(self.groups)

    def tallies(self) -> Array | None:
        """What each row adds to a `Tally`, one layer a line; None when every row counts once."""
        if self.weights is None:
            return None if self.frequency is None else self.frequency[None]
        count = np.ones(len(self)) if self.frequency is None else self.frequency
        return np.array([count, count * self.weights, count * self.weights**2])

    def counting(self) -> Array | None:
        """Which rows have a group and a positive weight; None when all do."""
        masks = [values > 0 for values in (self.weights, self.frequency) if values is not None]
        if None in self.groups.labels:
            masks.append(~self.groups.is_missing())
        counts = np.logical_and.reduce(masks)
        return None if counts.all() else counts
