"""The standardized residuals of a table, D_r^−½ (P − r cᵀ) D_c^−½, and their axes. A sparse table stays sparse."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.numerics.decomposition import Deflated, principal_axes
from partita.numerics.threads import in_parallel

# Eigenvalues are squared correlations; below this one they are rounding error.
_NULL_EIGENVALUE = 1e-25


def profile_distances(counts: Any, centre: Array) -> Array:
    """The squared χ² distance from each row's profile to `centre`."""
    totals = counts @ np.ones(len(centre))
    if isinstance(counts, np.ndarray):
        return np.asarray(np.square(counts / totals[:, None] - centre) @ (1 / centre))
    squares = type(counts)((np.square(counts.data), counts.indices, counts.indptr), shape=counts.shape)
    distances = squares @ (1 / centre) / totals**2 - 1
    # That difference loses digits near the centre. Rows so close are nearly full, and are taken as dense.
    near = np.flatnonzero(distances < 0.01)
    lines = sparse.csr_array(counts) if near.size else counts
    for start in range(0, len(near), step := 1 + 2**20 // len(centre)):
        distances[near[start : start + step]] = profile_distances(lines[near[start : start + step]].toarray(), centre)
    return np.asarray(distances)


@dataclass(frozen=True)
class Residuals:
    counts: Any
    row_mass: Array
    column_mass: Array
    total: float

    @cached_property
    def _dense(self) -> tuple[Array, Array, Array]:
        """The matrix with its row and column sums of squares, built in blocks that fit the cache."""
        flip = not self.counts.flags.c_contiguous
        counts, masses = (self.counts.T if flip else self.counts), (self.row_mass, self.column_mass)
        down, across = map(np.sqrt, masses[::-1] if flip else masses)
        matrix, step = np.empty(counts.shape), max(1, 2**17 // counts.shape[1])

        def fill(start: int) -> tuple[Array, Array]:
            lines = slice(start, start + step)
            root_expected = np.outer(down[lines], across)
            block = np.divide(counts[lines], root_expected * self.total, out=matrix[lines])
            block -= root_expected
            return np.einsum("ij,ij->i", block, block), np.einsum("ij,ij->j", block, block)

        by_line, by_column = zip(*in_parallel(fill, range(0, len(down), step)), strict=True)
        sums = np.concatenate(by_line), np.sum(by_column, axis=0)
        return (matrix.T, sums[1], sums[0]) if flip else (matrix, *sums)

    @cached_property
    def squared_distances(self) -> tuple[Array, Array]:
        """Of the row profiles and of the column profiles, to their centres."""
        if not isinstance(self.counts, np.ndarray):
            return profile_distances(self.counts, self.column_mass), profile_distances(self.counts.T, self.row_mass)
        return self._dense[1] / self.row_mass, self._dense[2] / self.column_mass

    @property
    def inertia(self) -> float:
        inertia = float(self.row_mass @ self.squared_distances[0])
        return inertia if inertia > _NULL_EIGENVALUE else 0.0

    @cached_property
    def blocks(self) -> tuple[Array, Array]:
        """For each row and each column, its block: lines of different blocks share no cell."""
        # In most tables the heaviest rows share a column and between them reach all the others.
        if isinstance(self.counts, np.ndarray):
            heaviest = self.counts[np.argsort(self.row_mass)[-50:]] > 0
            if heaviest[heaviest @ heaviest[-1]].any(axis=0).all():
                return np.zeros(len(self.row_mass), dtype=np.intp), np.zeros(len(self.column_mass), dtype=np.intp)
        else:
            reached = np.arange(len(self.row_mass)) == self.row_mass.argmax()
            for _ in range(3):
                columns = self.counts.T @ reached.astype(float) > 0
                if columns.all():
                    return np.zeros(len(reached), dtype=np.intp), np.zeros(len(columns), dtype=np.intp)
                reached = self.counts @ columns.astype(float) > 0
        from scipy.sparse.csgraph import connected_components

        cells, (n_rows, n_columns) = sparse.csr_array(self.counts), self.counts.shape
        pointers = np.concatenate([cells.indptr, np.full(n_columns, cells.nnz, dtype=cells.indptr.dtype)])
        graph = sparse.csr_array((cells.data, cells.indices + n_rows, pointers), shape=(n_rows + n_columns,) * 2)
        labels = connected_components(graph, directed=False)[1]
        return labels[:n_rows], labels[n_rows:]

    @property
    def n_blocks(self) -> int:
        return int(self.blocks[0].max()) + 1

    def axes(self, count: int, column_labels: Any) -> tuple[Array, Array]:
        """Up to `count` positive eigenvalues, and the columns' standard coordinates."""
        contrasts = self._block_contrasts(min(count, self.n_blocks - 1), column_labels)
        count = min(count - contrasts.shape[1], min(self.counts.shape) - self.n_blocks)
        if count < 1 or self.inertia - (self.n_blocks - 1) <= 1e-13 * (self.n_blocks - 1):
            return np.ones(contrasts.shape[1]), contrasts
        values, vectors = principal_axes(self._within_blocks(), count)
        vars(self).pop("_dense", None)  # It is as large as the table, and has done its work.
        real = values > max(_NULL_EIGENVALUE, 1e-20 * values[0])
        standard = vectors[:, real] / np.sqrt(self.column_mass)[:, None]
        return np.concatenate([np.ones(contrasts.shape[1]), values[real]]), np.hstack([contrasts, standard])

    def _block_contrasts(self, count: int, column_labels: Any) -> Array:
        """The axes of eigenvalue 1, which no solver need find: each sets one block against all lighter ones."""
        if not count:
            return np.zeros((len(self.column_mass), 0))
        block = self.blocks[1]
        mass = np.bincount(block, self.column_mass)
        by_label = np.argsort([str(label) for label in column_labels])
        order = np.lexsort([np.unique(block[by_label], return_index=True)[1], -mass.round(12)])
        rank, own = np.argsort(order)[block][:, None], mass[order][:count]
        later = mass[order][::-1].cumsum()[::-1][1 : count + 1]
        contrasts = (rank == np.arange(count)) / own - (rank > np.arange(count)) / later
        return np.asarray(contrasts / np.sqrt(1 / own + 1 / later))

    def _within_blocks(self) -> Any:
        """The residuals once each block's own independence is taken out, as an array or as an operator."""
        is_dense = not sparse.issparse(self.counts)
        if is_dense and self.n_blocks == 1:
            return self._dense[0]
        block_mass = np.bincount(self.blocks[0], self.row_mass)
        left, right = (
            sparse.csr_array((np.sqrt(mass / block_mass[block]), (np.arange(len(mass)), block)))
            for mass, block in zip((self.row_mass, self.column_mass), self.blocks, strict=True)
        )
        down, across = 1 / np.sqrt(self.row_mass * self.total), 1 / np.sqrt(self.column_mass * self.total)
        if is_dense:
            return self.counts * down[:, None] * across - (left @ right.T).toarray()
        scaled = sparse.csr_array(self.counts, copy=True)
        scaled.data *= np.repeat(down, np.diff(scaled.indptr))
        scaled.data *= across.take(scaled.indices)
        return Deflated(scaled, left, right)
