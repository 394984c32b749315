"""Counts of rows, with their sums of weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array


@dataclass(frozen=True)
class Tally:
    """The layers n, Σw, Σw² and Σw³ of each cell. Without sampling weights the four are equal and stored once."""

    layers: Array

    @classmethod
    def from_record(cls, layers: Array) -> Self:
        """Σw³ is NaN where a file does not hold it."""
        return cls(np.concatenate([layers, np.full_like(layers[:1], np.nan)]) if len(layers) == 3 else layers)

    @property
    def is_weighted(self) -> bool:
        return len(self.layers) > 1

    @property
    def count(self) -> Array:
        return np.asarray(self.layers[0])

    @property
    def weight(self) -> Array:
        return np.asarray(self.layers[int(self.is_weighted)])

    def power(self, exponent: int) -> Array:
        """The sum of the weights raised to this power."""
        return np.asarray(self.layers[exponent if self.is_weighted else 0])

    def sum(self, axis: int) -> Self:
        return type(self)(self.layers.sum(axis=axis + 1, keepdims=True))

    def others(self) -> Self:
        return type(self)(np.array([others(layer) for layer in self.layers]))


def others(values: Array) -> Array:
    """For each group, the sum over all other groups, added up and never subtracted from a total."""
    zero = np.zeros_like(values[:1])
    before, after = (np.concatenate([zero, lines]).cumsum(axis=0) for lines in (values[:-1], values[:0:-1]))
    return np.asarray(before + after[::-1])


def tally_by(codes: Array, size: int, layers: Array | None) -> Array:
    if size == 1:
        return np.array([[float(len(codes))]]) if layers is None else layers.sum(axis=1, keepdims=True)
    sums = np.zeros((1 if layers is None else len(layers), size))
    codes = codes if len(sums) == 1 else codes.astype(np.intp, copy=False)  # Or each sum would convert them.
    for line, layer in zip(sums, [1.0] if layers is None else layers.astype(float, copy=False), strict=True):
        # This is faster than `bincount`, and lets other threads run throughout.
        np.add.at(line, codes, layer)
    return sums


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
