"""The columns of a table that is mostly one matrix. Nothing is done for a column until it is asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.rows.batch import Numbers
from partita.rows.sparse import SparseNumbers
from partita.sources.columns import Column


@dataclass(frozen=True, eq=False)
class MatrixColumns(Mapping[str, Column]):
    matrix: Any
    """A row-major array, or a CSR array."""
    position: Mapping[str, int]
    """The matrix's columns, in their order."""
    beside: Mapping[str, Column]
    """The other columns, and any that stand in for one of the matrix."""
    names: Mapping[str, Any]
    """Its keys are all the columns, in the table's order."""

    def __getitem__(self, name: str) -> Column:
        if name in self.beside:
            return self.beside[name]
        j = self.position[name]
        return self._whole.column(j).astype(self.matrix.dtype) if self.is_sparse else self.matrix[:, j]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.matrix)

    @cached_property
    def _whole(self) -> Numbers:
        return self._as_numbers(self.matrix)

    def _as_numbers(self, matrix: Any) -> Numbers:
        return (SparseNumbers if self.is_sparse else Numbers)(matrix, matrix.shape[0])

    def rows(self, start: int, stop: int) -> Self:
        beside = {name: column[start:stop] for name, column in self.beside.items()}
        return replace(self, matrix=self.matrix[start:stop], beside=beside)

    def adding(self, columns: Mapping[str, Column]) -> Self:
        return replace(self, beside={**self.beside, **columns}, names={**self.names, **dict.fromkeys(columns)})

    def numbers(self, names: Sequence[str], parse: Callable[[str], Array], gaps: Sequence[float]) -> Numbers:
        """These variables as one matrix. `parse` reads a column beside it, and `gaps` stand for missing values."""
        if not (others := list(filter(self.beside.__contains__, names))) and list(names) == list(self.position):
            return self._as_numbers(_with_gaps(self.matrix, gaps))
        if len(others) == len(names):
            return Numbers(list(map(parse, names)), self.matrix.shape[0])
        inner = [name for name in names if name not in self.beside]
        matrix = _with_gaps(_columns_of(self.matrix, [self.position[name] for name in inner]), gaps)
        if others:
            more = np.column_stack([parse(name).astype(float) for name in others])
            matrix = sparse.hstack([matrix, sparse.csr_array(more)]) if self.is_sparse else np.hstack([matrix, more])
            if (joined := [*inner, *others]) != list(names):
                place = {name: j for j, name in enumerate(joined)}
                matrix = _columns_of(matrix, [place[name] for name in names])
        return self._as_numbers(matrix)


def _columns_of(matrix: Any, positions: Sequence[int]) -> Any:
    return matrix.take(positions, axis=1) if isinstance(matrix, np.ndarray) else matrix[:, positions]


def _with_gaps(matrix: Any, gaps: Sequence[float]) -> Any:
    if not gaps:
        return matrix
    if isinstance(matrix, np.ndarray):
        return np.where(np.isin(matrix, gaps), np.nan, matrix)
    return sparse.csr_array((_with_gaps(matrix.data, gaps), matrix.indices, matrix.indptr), shape=matrix.shape)
