"""PCA without a matrix of variables × variables. Its axes are found from the rows, and kept in place of that matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from partita.methods.clouds import kept_axes
from partita.methods.factors.joint import Joint, of_all_groups
from partita.methods.factors.pca import PcaResult
from partita.methods.requirements import dropped_row_notes
from partita.numerics import Array
from partita.numerics.centred import centred_operator
from partita.numerics.decomposition import axis_signs, principal_axes, ratio
from partita.rows.batch import Batch
from partita.rows.labels import LabelIndex
from partita.rows.reader import Reader
from partita.rows.sparse import SparseNumbers
from partita.store.archive import Record
from partita.summary.summary import Summary
from partita.summary.tally import Tally, tally_by
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Reason, Schema

# Under this share of the first eigenvalue, an axis is only rounding.
_LEAST_EIGENVALUE = 1e-13
_LEVELS_AT_A_TIME = 16


class FoundAxes(NamedTuple):
    eigenvalues: Array
    vectors: Array
    """The summary's numeric variables × axes."""
    level_tally: Array
    """Of the supplementary levels, end to end."""
    level_points: Array
    level_distances: Array
    """Squared, in the space of all the variables."""
    numbers: tuple[str, ...]
    """The supplementary numbers, which the summary does not hold."""
    number_tally: Array
    number_variances: Array
    number_correlations: Array

    @classmethod
    def of(
        cls, summary: Summary, rows: Sequence[Batch], extra: Sequence[Batch], n_axes: int | None, standardize: bool
    ) -> Self:
        """`rows` hold the summary's numbers, and `extra` the supplementary variables of the same rows."""
        dropped_row_notes(summary)  # This refuses data with no complete row.
        moments = of_all_groups(summary.moments.complete)
        if not (varies := ~moments.is_constant()).any():
            raise DataError("no_variable_for_axes", why=summary.schema.why_set_aside)
        total = moments.tally.weight.item()
        scales = varies * (ratio(1.0, np.sqrt(moments.squares[0] / total), 0.0) if standardize else 1.0)
        layers = np.hstack([np.ones((1, len(x))) if x.layers is None else x.layers for x in rows])
        roots = np.sqrt(Tally(layers).weight / total)
        matrix, used = _scaled(rows, moments.origin[0], moments.offset[0], roots, scales)
        count = kept_axes(n_axes, min(len(used) - 1, int(varies.sum())))
        limits.COORDINATES.check(count * sum(matrix.shape))
        eigenvalues, vectors = principal_axes(matrix, count)
        is_real = eigenvalues > _LEAST_EIGENVALUE * eigenvalues[0]
        eigenvalues, vectors = eigenvalues[is_real], vectors[:, is_real]
        vectors = vectors * axis_signs(vectors, summary.schema.numeric)
        placing = _Placing(matrix, (matrix @ vectors) / roots[used, None], layers[:, used], roots[used])
        numbers = extra[0].schema.numeric
        values = np.array([np.concatenate([x.numbers.column(j) for x in extra])[used] for j in range(len(numbers))])
        if np.isinf(values).any():
            raise DataError("infinite_value", name=numbers[np.isinf(values).any(axis=1).argmax()])
        levels = placing.levels(_indicators(summary, extra)[:, used])
        return cls(eigenvalues, vectors, *levels, numbers, *placing.numbers(values))


def _scaled(rows: Sequence[Batch], origin: Array, offset: Array, roots: Array, scales: Array) -> tuple[Any, Array]:
    """The matrix whose cross-product is the covariance of the scaled variables, and the complete rows that it holds."""
    if isinstance(numbers := rows[0].numbers, SparseNumbers):
        used = np.flatnonzero(numbers.count_gaps() == 0)
        return centred_operator(numbers.values, rows[0].kept[used], origin + offset, roots[used], scales), used
    matrix, start = np.empty((len(roots), len(origin))), 0
    for batch in rows:
        np.subtract(batch.numbers.minus(origin), offset, out=matrix[start : (start := start + len(batch))])
    used = np.flatnonzero(~np.isnan(np.einsum("ij->i", matrix)))
    matrix = matrix if len(used) == len(matrix) else matrix[used]
    matrix *= scales
    matrix *= roots[used, None]
    return matrix, used


def _indicators(summary: Summary, extra: Sequence[Batch]) -> Any:
    """The summary's levels, end to end, × rows."""
    n_rows = sum(map(len, extra))
    limits.CROSSED_LEVELS.check(sum(map(len, summary.levels)))
    blocks = [sparse.csr_array((0, n_rows))]
    for name, labels in zip(summary.schema.categorical, summary.levels, strict=True):
        columns, known = [x.levels[x.schema.categorical.index(name)] for x in extra], LabelIndex(labels)
        codes = np.concatenate([known.places(column.labels).take(column.codes) for column in columns])
        blocks.append(sparse.csr_array((np.ones(n_rows), (codes, np.arange(n_rows))), shape=(len(labels), n_rows)))
    return sparse.vstack(blocks, format="csr")


class _Placing(NamedTuple):
    """What places supplementary variables on the axes."""

    matrix: Any
    scores: Array
    layers: Array
    roots: Array
    """Of each row's share of the weight."""

    def levels(self, indicators: Any) -> tuple[Array, Array, Array]:
        shares, distances = indicators @ self.roots**2, np.zeros(indicators.shape[0])
        for start in range(0, len(shares), _LEVELS_AT_A_TIME):
            some = slice(start, start + _LEVELS_AT_A_TIME)
            distances[some] = np.square(self.matrix.T @ (indicators[some].toarray() * self.roots).T).sum(axis=0)
        points = ratio(indicators @ (self.scores * self.roots[:, None] ** 2), shares[:, None], 0.0)
        return (indicators @ self.layers.T).T, points, ratio(distances, shares**2, 0.0)

    def numbers(self, values: Array) -> tuple[Array, Array, Array]:
        """Each on the rows that have it."""
        tally, variances = np.zeros((len(self.layers), len(values))), np.zeros(len(values))
        correlations = np.full((len(values), self.scores.shape[1]), np.nan)
        for j, column in enumerate(values):
            (own,) = np.nonzero(~np.isnan(column))
            tally[:, [j]] = tally_by(own, 1, self.layers[:, own])
            if len(own) and np.ptp(column[own]):
                both, weights = np.column_stack([column[own], self.scores[own]]), self.roots[own] ** 2
                both -= np.average(both, axis=0, weights=weights)
                squares = np.average(both**2, axis=0, weights=weights)
                products = np.average(both[:, :1] * both[:, 1:], axis=0, weights=weights)
                variances[j], correlations[j] = squares[0], ratio(products, np.sqrt(squares[0] * squares[1:]))
        return tally, variances, correlations


class _Margins(Joint):
    """Of the covariance, it holds only the diagonal."""

    @property
    def variances(self) -> Array:
        return self.covariance


@dataclass(frozen=True, eq=False, repr=False)
class WidePca(PcaResult):
    """A PCA of sparse rows, or of more variables than rows."""

    _found: FoundAxes = field(kw_only=True)

    @cached_property
    def _present_levels(self) -> Array:
        return np.flatnonzero(self._found.level_tally[0])

    @cached_property
    def _joint(self) -> Joint:
        summary, present, moments = self._summary, self._present_levels, of_all_groups(self._summary.moments.complete)
        schema, rows, levels = summary.schema, moments.tally, Tally(self._found.level_tally[:, present])
        labels = [(name, x) for name, own in zip(schema.categorical, summary.levels, strict=True) for x in own]
        columns = [*((name, None) for name in schema.numeric), *(labels[j] for j in present)]
        shares, variances = levels.weight / rows.weight.item(), moments.squares[0] / rows.weight.item()
        means, variances = np.append(moments.means[0], shares), np.append(variances, shares * (1 - shares))
        numbers = Tally(rows.layers[:, 0].repeat(len(schema.numeric), axis=1))
        return _Margins(columns, means, variances, moments.is_constant(), rows, numbers, levels)

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        return self._found.eigenvalues[: self.n_axes], self._found.vectors[self._active, : self.n_axes]

    @cached_property
    def _with_axes(self) -> Array:
        joint, (eigenvalues, vectors) = self._joint, self._axes
        covariances = np.zeros((len(joint.columns), len(eigenvalues)))
        covariances[self._active] = vectors * eigenvalues / self._scale[:, None]
        points = self._found.level_points[self._present_levels, : self.n_axes]
        covariances[joint.n_numeric :] = points * joint.means[joint.n_numeric :, None]
        return covariances

    def _level_distances(self, columns: Array) -> Array:
        return np.asarray(self._found.level_distances[self._present_levels[columns - self._joint.n_numeric]])

    @property
    def _placed_apart(self) -> list[str]:
        return list(self._correlations_apart())

    def _correlations_apart(self) -> dict[str, tuple[Array, float, Tally]]:
        found = self._found
        figures = found.numbers, found.number_correlations[:, : self.n_axes], found.number_variances
        lines = zip(*figures, found.number_tally.T, strict=True)
        return {name: (r, variance, Tally(rows)) for name, r, variance, rows in lines if variance}

    @cached_property
    def schema(self) -> Schema:
        constant = (name for name in self._found.numbers if name not in self._placed_apart)
        return super().schema.without(dict.fromkeys(constant, Reason.CONSTANT))

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        gapped = (name for name, (_, _, rows) in self._correlations_apart().items() if rows.count < self.n)
        return (*super().notes, *note_on("placed_where_present", gapped))

    def _contents(self) -> Record:
        record = super()._contents()
        return record | {"parts": record["parts"] | {"axes": self._found._asdict()}}

    @classmethod
    def from_record(cls, record: Record, results: Mapping[str, Any], reader: Reader) -> Self:
        parts = dict(record["parts"])
        found = FoundAxes(**parts.pop("axes"))
        return cls(Summary.from_record(record | {"parts": parts}), **record["options"], _found=found, _reader=reader)
