"""Counts of rows, with their sums of weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array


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

    def sum(self, axis: int) -> Self:
        return type(self)(self.layers.sum(axis=axis + 1, keepdims=True))

    def others(self) -> Self:
        """For each group, the tally of all other groups, summed and never subtracted from a total."""
        zero = np.zeros_like(self.layers[:, :1])
        before = np.concatenate([zero, self.layers[:, :-1]], axis=1).cumsum(axis=1)
        after = np.concatenate([zero, self.layers[:, :0:-1]], axis=1).cumsum(axis=1)[:, ::-1]
        return type(self)(before + after)


def tally_by(codes: Array, size: int, layers: Array | None) -> Array:
    if size == 1:
        return np.array([[float(len(codes))]]) if layers is None else layers.sum(axis=1, keepdims=True)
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
