"""Arithmetic on rows sorted by group, so that each group is one run of rows."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from partita.numerics import Array

# From this many cells a run, a loop over the runs costs less than one pass with temporary arrays.
_LONG_RUN = 30000
_LONG_WEIGHTED_RUN = 8000


class Runs:
    def __init__(self, sizes: Array) -> None:
        self.sizes = sizes
        self.edges = np.concatenate([[0], sizes.cumsum()])

    def __iter__(self) -> Iterator[slice]:
        return (slice(start, stop) for start, stop in pairwise(self.edges.tolist()))

    @classmethod
    def sorting(cls, codes: Array, n_groups: int) -> tuple[Self, Array]:
        """The runs and the order that makes them. Rows coded −1 are left out."""
        # On 16 bits or fewer, NumPy's stable sort is a radix sort.
        small = codes.astype(np.min_scalar_type(n_groups), copy=False)
        order = np.argsort(small, kind="stable")
        edges = np.searchsorted(small, np.arange(n_groups + 1, dtype=small.dtype), sorter=order)
        return cls(np.diff(edges)), order[: edges[-1]]

    def _are_long(self, values: Array, cells: int = _LONG_RUN) -> bool:
        return values.size >= cells * len(self.sizes) > 0

    def sums(self, values: Array, weights: Array | None = None) -> Array:
        """Column sums over each run, by the product that suits the layout."""
        if (
            self._are_long(values, _LONG_RUN if weights is None or _is_row_major(values) else _LONG_WEIGHTED_RUN)
            and values.dtype == float
        ):
            if _is_row_major(values):
                weights = np.ones(len(values)) if weights is None else weights
                return np.array([np.dot(weights[run], values[run]) for run in self])
            if weights is None:
                return np.array([np.einsum("ij->j", values[run]) for run in self])
            return np.array([weights[run] @ values[run] for run in self])
        n_rows = len(values)
        if _is_row_major(values) and values.size > 20_000:
            entries = np.ones(n_rows) if weights is None else weights
            indicator = sparse.csr_array((entries, np.arange(n_rows), self.edges), shape=(len(self.sizes), n_rows))
            return np.asarray(indicator @ values)
        sums = np.zeros((len(self.sizes), values.shape[1]))
        filled = self.sizes > 0
        weighted = values if weights is None else values * weights[:, None]
        sums[filled] = np.add.reduceat(weighted, self.edges[:-1][filled], axis=0, dtype=float)
        return sums

    def sums_of_blocks(self, blocks: Array) -> Array:
        """The same for an array of any shape, along its first axis."""
        return self.sums(blocks.reshape(len(blocks), math.prod(blocks.shape[1:]))).reshape(-1, *blocks.shape[1:])

    def cubes(self, values: Array, weights: Array | None) -> Array:
        if weights is None and self._are_long(values):
            return np.array([_cubes(values[run]) for run in self])
        return self.sums(np.square(values) * values, weights)

    def subtract(self, values: Array, per_group: Array) -> Array:
        """Take from each row its own group's line, in place unless the rows are read-only."""
        if self._are_long(values) or not values.flags.writeable:
            rest = values if values.flags.writeable else np.empty_like(values)
            for run, line in zip(self, per_group, strict=True):
                subtract_line(values[run], line, out=rest[run])
            return rest
        # A band of runs at a time, so that the repeated lines stay in cache.
        step = max(1, len(self.sizes) * 2**15 // max(values.size, 1))
        for first in range(0, len(self.sizes), step):
            sizes, lines = self.sizes[first : first + step], per_group[first : first + step]
            band = values[self.edges[first] : self.edges[first + len(sizes)]]
            band -= lines.repeat(sizes, axis=0) if values.flags.c_contiguous else lines.T.repeat(sizes, axis=1).T
        return values

    def products(self, values: Array, weights: Array | None = None) -> Array:
        """XᵀWX of each run."""
        products = np.empty((len(self.sizes), values.shape[1], values.shape[1]))
        if self._are_long(values):
            for product, run in zip(products, self, strict=True):
                weighted_products(values[run], None if weights is None else weights[run], out=product)
            return products
        values = values if weights is None else values * np.sqrt(weights)[:, None]
        steps = np.arange(self.sizes.max(initial=0))
        if 64 < len(self.sizes) <= 2 * len(values) / max(len(steps), 1):
            # Padded to one length, many short runs need only one call, during which other threads can run.
            padded = values.take(self.edges[:-1, None] + steps, axis=0, mode="clip")
            padded[steps >= self.sizes[:, None]] = 0
            return np.asarray(np.matmul(padded.mT, padded, out=products))
        for product, run in zip(products, self, strict=True):
            np.matmul(values[run].T, values[run], out=product)
        return products


def weighted_products(rows: Array, weights: Array | None, out: Array | None = None) -> Array:
    """XᵀWX. Only `dot` lets other threads run when the product is small, and it wants contiguous rows."""
    rows = rows if weights is None else rows * np.sqrt(weights)[:, None]
    rows = rows if rows.flags.c_contiguous else np.asfortranarray(rows)
    return np.asarray(np.dot(rows.T, rows, out=out))


def _is_row_major(values: Array) -> bool:
    return values.flags.c_contiguous and values.shape[1] > 1


def _cubes(rows: Array) -> Array:
    """Column sums of cubes. NumPy loops slowly over short rows, so row-major ones are taken 16 at a time."""
    if not _is_row_major(rows):
        return np.asarray(np.vecdot(np.square(rows.T), rows.T))
    bulk = len(rows) // 16 * 16
    wide, rest = rows[:bulk].reshape(-1, 16 * rows.shape[1]), rows[bulk:]
    sums = np.einsum("ij,ij,ij->j", wide, wide, wide).reshape(16, -1).sum(axis=0)
    return np.asarray(sums + np.einsum("ij,ij,ij->j", rest, rest, rest))


def subtract_line(rows: Array, line: Array, out: Array) -> Array:
    """rows − line. NumPy loops slowly over short rows, so row-major ones are taken 64 at a time."""
    bulk = len(rows) // 64 * 64 if _is_row_major(rows) and _is_row_major(out) else 0
    if bulk:
        shape = (-1, 64 * len(line))
        np.subtract(rows[:bulk].reshape(shape), line[None].repeat(64, axis=0).ravel(), out=out[:bulk].reshape(shape))
    np.subtract(rows[bulk:], line, out=out[bulk:])
    return out
