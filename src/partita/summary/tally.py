"""Counts of rows with their sums of weights, alone or crossed in a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio


@dataclass(frozen=True)
class Tally:
    """The layers n, Σw and Σw² of each cell. Without sampling weights the three are equal and stored once."""

    layers: Array

    @property
    def is_weighted(self) -> bool:
        return len(self.layers) > 1

    @property
    def count(self) -> Array:
        return np.asarray(self.layers[0])

    @property
    def weight(self) -> Array:
        return np.asarray(self.layers[int(self.is_weighted)])

    @property
    def effective_size(self) -> Array:
        """Kish's (Σw)² / Σw²."""
        return self.weight * ratio(self.weight, self.layers[2], 0.0) if self.is_weighted else self.count

    def sum(self, axis: int) -> Self:
        return type(self)(self.layers.sum(axis=axis + 1, keepdims=True))

    def others(self) -> Self:
        """For each group, the tally of all other groups, summed and never subtracted from a total."""
        zero = np.zeros_like(self.layers[:, :1])
        before = np.concatenate([zero, self.layers[:, :-1]], axis=1).cumsum(axis=1)
        after = np.concatenate([zero, self.layers[:, :0:-1]], axis=1).cumsum(axis=1)[:, ::-1]
        return type(self)(before + after)


def tally_by(codes: Array, size: int, layers: Array | None) -> Array:
    if layers is None:
        return np.bincount(codes, minlength=size).astype(float)[None]
    return np.array([np.bincount(codes, layer, minlength=size) for layer in layers], dtype=float)


def packs(sizes: Sequence[int], most: int) -> list[list[int]]:
    """Consecutive variables, as many at a time as have at most `most` combinations of levels."""
    found: list[list[int]] = []
    combinations = most + 1
    for j, size in enumerate(max(size, 1) for size in sizes):
        if combinations * size > most or len(found[-1]) == 8:
            found.append([])
            combinations = 1
        found[-1].append(j)
        combinations *= size
    return found


def packed(codes: Sequence[Array], sizes: Sequence[int]) -> Array:
    """One code per combination, in the narrowest type, where arithmetic is fastest."""
    keys = codes[0].astype(np.min_scalar_type(math.prod(sizes)))
    for column, size in zip(codes[1:], sizes[1:], strict=True):
        keys *= size
        np.add(keys, column, out=keys, casting="unsafe", dtype=keys.dtype)
    return keys


@dataclass(frozen=True)
class Crosstab:
    """The occupied cells of a contingency table, so that its size follows the data and not its shape.

    A cell may be listed more than once until tables are combined.
    """

    shape: tuple[int, int]
    rows: Array
    columns: Array
    tally: Tally

    @classmethod
    def of(cls, shape: tuple[int, int], rows: Array, columns: Array, layers: Array | None) -> Self:
        keys = np.multiply(rows, shape[1], dtype=np.intp)
        keys += columns
        if shape[0] * shape[1] <= 4 * len(keys):
            return cls.from_dense(tally_by(keys, shape[0] * shape[1], layers), shape)
        cells, keys = np.unique(keys, return_inverse=True)
        return cls._at(cells, shape, tally_by(keys, len(cells), layers))

    @classmethod
    def from_dense(cls, layers: Array, shape: tuple[int, int]) -> Self:
        layers = layers.reshape(len(layers), -1)
        (cells,) = layers[0].nonzero()
        return cls._at(cells, shape, layers.take(cells, axis=1))

    @classmethod
    def _at(cls, cells: Array, shape: tuple[int, int], layers: Array) -> Self:
        rows, columns = np.divmod(cells, max(shape[1], 1))
        return cls(shape, rows, columns, Tally(layers))

    @classmethod
    def combine(
        cls, shape: tuple[int, int], parts: Sequence[Self], rows: Sequence[Array], columns: Sequence[Array]
    ) -> Self:
        """Add tables up, given where each one's rows and columns go. Rows sent to −1 are dropped."""
        new_rows = np.concatenate([places[part.rows] for part, places in zip(parts, rows, strict=True)])
        new_columns = np.concatenate([places[part.columns] for part, places in zip(parts, columns, strict=True)])
        layers = np.concatenate([part.tally.layers for part in parts], axis=1)
        kept = new_rows >= 0
        return cls.of(shape, new_rows[kept], new_columns[kept], layers[:, kept])

    def dense(self) -> Tally:
        layers = np.zeros((len(self.tally.layers), *self.shape))
        layers[:, self.rows, self.columns] = self.tally.layers
        return Tally(layers)
