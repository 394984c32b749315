"""What a column's role depends on, taken from any rows and added up. The sum does not depend on their order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.sources.batches import groups_of
from partita.sources.chunk import Chunk
from partita.sources.columns import Column, Kind, arrow_text, as_coded, kind_of, split_cells, split_labels
from partita.sources.detect.limits import without_signs
from partita.sources.detect.spelling import Unit, matching, normalized
from partita.vocabulary import limits
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Schema

CODE = r"^\s*(0\d+|\d{16,})\s*$"
"""Digits that a number would not keep: a leading zero, or more than a float holds."""
_MOST = limits.LEVELS.most
_ODD_EXAMPLES = 12
_NO_NUMBERS = pa.array([], pa.float64()), np.zeros(0, np.intp)


class Census(Protocol):
    @classmethod
    def of(cls, chunk: Chunk, name: str, ask: "Ask") -> tuple[Self, Column]:
        """The census of a column, and the column in the form that taking it gave, which spares a second parse."""

    def add(self, other: Self) -> None: ...


class Ask(NamedTuple):
    """A census that is wanted."""

    kind: type[Census]
    name: str
    decimal: str | None = None
    """With `unit`, how the numbers are read. A census that was taken under another reading is of no use."""
    unit: Unit | None = None
    seems_whole: bool = False
    """The first rows hold only whole numbers."""
    by: tuple[str, ...] = ()

    def of(self, chunk: Chunk) -> tuple[Any, Column]:
        return self.kind.of(chunk, self.name, self)


class Counts:
    """Distinct values, each with its number of rows. It stops growing once it has more than a column has levels."""

    def __init__(self, values: Any, counts: Array) -> None:
        self._parts, self._n_added = [(values, counts)], 0

    @classmethod
    def among(cls, labels: Sequence[Any], counts: Array, kind: Any) -> Self:
        """Of those labels that are not None."""
        values = pa.array(labels, kind)
        if not values.null_count:
            return cls(values, counts)
        return cls(values.drop_null(), counts[values.is_valid().to_numpy(zero_copy_only=False)])

    def add(self, other: Self) -> None:
        if len(self._parts[0][0]) <= _MOST and len(other._parts[0][1]) + other._n_added:
            self._parts += other._parts
            self._n_added += sum(len(counts) for _, counts in other._parts)
            if len(self._parts) > 64 or self._n_added > _MOST:
                self.items()

    def items(self) -> tuple[Any, Array]:
        if len(self._parts) > 1:
            values, counts = zip(*self._parts, strict=True)
            coded = pa.concat_arrays(values).dictionary_encode()
            self._parts = [(coded.dictionary, np.bincount(coded.indices.to_numpy(), np.concatenate(counts)))]
            self._n_added = 0
        return self._parts[0]


@dataclass
class Cells:
    """Every cell of a column: those that are text, and those that are stored as numbers."""

    text: Counts
    stored: Counts
    n_rows: int

    @classmethod
    def of(cls, chunk: Chunk, name: str, *_: Any) -> tuple[Self, Column]:
        column = chunk.columns[name]
        if (cells := arrow_text(column)) is not None:
            column = cells.dictionary_encode()
            codes = column.indices.drop_null() if column.null_count else column.indices
            return cls(
                Counts(column.dictionary, np.bincount(codes.to_numpy())), Counts(*_NO_NUMBERS), len(chunk)
            ), column
        coded = as_coded(column)
        counts = np.bincount(coded.codes, minlength=len(coded.labels))
        labels, counts = list(compress(coded.labels, counts.tolist())), counts[counts > 0]
        if set(map(type, labels)) <= {str}:
            return cls(Counts(pa.array(labels, pa.large_string()), counts), Counts(*_NO_NUMBERS), len(chunk)), coded
        stored, text = split_labels(labels)
        counted = Counts.among(text, counts, pa.large_string()), Counts.among(stored, counts, pa.float64())
        return cls(*counted, len(chunk)), coded

    @property
    def n_distinct(self) -> int:
        return len(self.text.items()[0]) + len(self.stored.items()[0])

    @property
    def has_singles(self) -> bool:
        """Whether some cell comes only once."""
        return any(1 in one.items()[1] for one in (self.text, self.stored))

    def add(self, other: Self) -> None:
        self.text.add(other.text)
        self.stored.add(other.stored)
        self.n_rows += other.n_rows


@dataclass
class Oddities:
    """Whatever a column that was taken for numbers holds besides plain ones."""

    cells: set[str] = field(default_factory=set)
    """Some of those that are no number."""
    first: tuple[Note, str] | None = None
    gap_words: set[str] = field(default_factory=set)
    has_codes: bool = False
    has_marks: bool = False

    @classmethod
    def of(cls, chunk: Chunk, name: str, ask: Ask) -> tuple[Self, Column]:
        column = chunk.columns[name]
        if kind_of(column) is Kind.NUMBER:
            return cls(), column
        values, odd_rows, gap_words = chunk.parsed(name)
        found, text = cls(gap_words=set(gap_words)), split_cells(column)[1]
        if odd_rows.size:
            cells = [cell.strip() for cell in text.take(odd_rows).unique().to_pylist()]
            found.cells, found.first = set(sorted(cells)[:_ODD_EXAMPLES]), (chunk.where(odd_rows[0]), cells[0])
        if ask.seems_whole:
            # Only a cell that is longer than its number can hide anything.
            digits = np.log10(np.abs(values).clip(1, 1e14)).astype(np.float32) + 1.001 + (values < 0)
            longer = text.filter(pc.binary_length(text).fill_null(0).to_numpy() > digits)
            found.has_codes, found.has_marks = (
                bool(matching(longer, CODE).any()),
                bool(matching(longer, r"\d[.,]").any()),
            )
        return found, values

    def add(self, other: Self) -> None:
        self.cells, self.first = set(sorted(self.cells | other.cells)[:_ODD_EXAMPLES]), self.first or other.first
        self.gap_words |= other.gap_words
        self.has_codes, self.has_marks = self.has_codes or other.has_codes, self.has_marks or other.has_marks


@dataclass
class BelowLimits:
    """How many cells such as <0.05 a column has."""

    count: int
    n_rows: int
    """Those that have a value."""

    @classmethod
    def of(cls, chunk: Chunk, name: str, *_: Any) -> tuple[Self, Column]:
        column, n_rows = chunk.columns[name], int(np.count_nonzero(~np.isnan(chunk.parsed(name)[0])))
        if kind_of(column) is not Kind.CELLS:
            return cls(0, n_rows), column
        text, counts = Cells.of(chunk, name)[0].text.items()
        cells = normalized(text)
        is_gap = chunk.spelling.are_gaps(cells).to_numpy(zero_copy_only=False)
        return cls(int(counts[without_signs(cells)[1] & ~is_gap].sum()), n_rows), column

    def add(self, other: Self) -> None:
        self.count, self.n_rows = self.count + other.count, self.n_rows + other.n_rows


@dataclass
class Wholes:
    """Whether whole numbers repeat. Of very many, those with the smallest hashes stand for all."""

    hashes: list[Array]
    """In `sample`, a hash stands twice if its number comes more than once."""
    n: int
    least: float
    most: float
    are_whole: bool
    bound: Any = None

    @classmethod
    def of(cls, chunk: Chunk, name: str, *_: Any) -> tuple[Self, Column]:
        column = chunk.parsed(name)[0]
        values = column[~np.isnan(column)]
        span = float(values.astype(float).min(initial=np.inf)), float(values.astype(float).max(initial=-np.inf))
        are_whole = values.dtype.kind != "f" or (is_whole(values) and max(-span[0], span[1]) < 2.0**63)
        hashes = pd.util.hash_array(values.astype(np.int64) if are_whole else np.zeros(0, np.int64))
        return cls([hashes], len(values), *span, are_whole), chunk.columns[name]

    def add(self, other: Self) -> None:
        self.hashes += [part if self.bound is None else part[part <= self.bound] for part in other.hashes]
        self.n, self.are_whole = self.n + other.n, self.are_whole and other.are_whole
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        if sum(map(len, self.hashes[1:])) > 2 * _MOST:
            self.sample()

    def n_distinct(self) -> float:
        """An estimate, once the smallest hashes stand for all."""
        sample = self.sample()
        count = len(sample) - np.count_nonzero(sample[1:] == sample[:-1])
        return float(count if self.bound is None else count * 2.0**64 / self.bound)

    def sample(self) -> Array:
        hashes = np.sort(np.concatenate(self.hashes))
        is_kept = np.ones(len(hashes), dtype=bool)
        is_kept[2:] = hashes[2:] != hashes[:-2]
        self.hashes = [hashes[is_kept][: 2 * _MOST]]
        self.bound = self.hashes[0][-1] if len(self.hashes[0]) == 2 * _MOST else None
        return self.hashes[0]


@dataclass
class Counting:
    """For each group, the number of values, their sum, and the sum of their squares."""

    sums: dict[Any, Array]

    @classmethod
    def of(cls, chunk: Chunk, name: str, ask: Ask) -> tuple[Self, Column]:
        groups, values = (
            groups_of(chunk, Schema(by=ask.by)).compacted(),
            chunk.parsed(name)[0].astype(float).clip(-1, 2**40),
        )
        sums = np.array([np.bincount(groups.codes, values**power, len(groups.labels)) for power in range(3)]).T
        return cls(
            {label: one for label, one in zip(groups.labels, sums, strict=True) if label is not None}
        ), chunk.columns[name]

    def add(self, other: Self) -> None:
        for label, sums in other.sums.items():
            self.sums[label] = self.sums.get(label, 0) + sums


def is_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or not (np.floor(values) < values).any()
