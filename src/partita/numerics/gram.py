"""Points known by their inner products, which any table of distances gives, whether or not it is Euclidean."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from partita.numerics import Array
from partita.numerics.decomposition import axis_signs, leading_subspace, principal_axes

# Fetching one cell of the matrix costs about as much as this many steps of a product.
_STEPS_IN_A_FETCH = 200
_CELLS_IN_A_BLOCK = 2**23


def bands(n: int, height: int = 256) -> Iterator[slice]:
    return (slice(start, start + height) for start in range(0, n, height))


def is_sparse(matrix: Any) -> bool:
    return sparse.issparse(matrix)


def dense_blocks(matrix: Any) -> Iterator[Array]:
    """New arrays of some columns at a time, so that a sparse matrix is never dense as a whole."""
    n_rows, width = matrix.shape
    for columns in bands(width, max(_CELLS_IN_A_BLOCK // max(n_rows, 1), 1)):
        yield matrix[:, columns].toarray() if is_sparse(matrix) else matrix[:, columns].copy()


def averaging(codes: Array) -> Any:
    """The matrix that takes the mean of the lines that share a code."""
    return sparse.csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes)))))


def _centre(matrix: Array) -> Array:
    """In place, for a symmetric matrix."""
    means = matrix.mean(axis=0)
    matrix -= means
    matrix -= (means - means.mean())[:, None]
    return matrix


@dataclass(frozen=True)
class Gram:
    """The points are measured from their centroid."""

    products: Array
    points: Array | None = None
    """Their coordinates, if these are known and are fewer than the points."""

    @classmethod
    def of_distances(cls, distances: Array) -> Self:
        """Gower's matrix, which takes the place of the distances in memory."""
        distances *= distances
        distances *= -0.5
        return cls(_centre(distances))

    @classmethod
    def of_points(cls, points: Any) -> Self:
        if is_sparse(points):
            across = points.T.tocsr()
            return cls(_centre(np.vstack([(points[band] @ across).toarray() for band in bands(points.shape[0])])))
        # From the first point, so that a constant leaves no rounding behind.
        points = points - points[0]
        points -= points.mean(axis=0)
        return cls(points @ points.T, points if 2 * points.shape[1] < len(points) else None)

    @classmethod
    def of_blocks(cls, blocks: Iterable[Array]) -> Self:
        """Of points whose coordinates come some at a time."""
        first = cls.of_points(next(rest := iter(blocks)))
        products, points = first.products, first.points
        for block in rest:
            products += cls.of_points(block).products
            points = None
        return cls(products, points)

    def __len__(self) -> int:
        return len(self.products)

    @property
    def total(self) -> float:
        """The sum of the squared distances to the centroid."""
        return float(self.products.trace())

    def among(self, rows: Array) -> Self:
        if self.points is not None:
            return self.of_points(self.points[rows])
        return type(self)(_centre(self.products[np.ix_(rows, rows)]))

    def combined(self, weights: Any) -> Self:
        """A point for each line of weights, which is that weighted sum of these points. They are not centred again."""
        products = np.asarray(weights @ (weights @ self.products).T)
        return type(self)(products, None if self.points is None else weights @ self.points)

    def centroids(self, codes: Array) -> Self:
        """One point for each code, measured from the centroid of these new points."""
        return type(self)(_centre(self.combined(averaging(codes)).products))

    def residuals(self, codes: Array) -> Iterator[tuple[slice, Array]]:
        """Band by band, the products of the points once each is measured from the centroid of its own code."""
        means = averaging(codes)
        with_centroids = means @ self.products
        for band in bands(len(self)):
            lines = self.products[band] - with_centroids[codes[band]]
            lines -= (means @ lines.T).T[:, codes]
            yield band, lines

    def within(self, codes: Array) -> Self:
        products = np.empty_like(self.products)
        for band, lines in self.residuals(codes):
            products[band] = lines
        points = None if self.points is None else self.points - (averaging(codes) @ self.points)[codes]
        return type(self)(products, points)

    def squares_to_centroids(self, codes: Array) -> Array:
        """Each point's squared distance to the centroid of its code. Outside Euclid's space it can be negative."""
        means = averaging(codes)
        with_centroids = means @ self.products
        own = with_centroids[codes, np.arange(len(self))]
        return np.asarray(self.products.diagonal() - 2 * own + (means @ own)[codes])

    def squared_sums(self, groupings: Array) -> Array:
        """Groupings × groups: the squared length of the sum of a group's points. A group's size must not change."""
        sizes = np.bincount(groupings[0])
        if len(sizes) == 2:
            # One sum is the other's opposite.
            return self._by_products(groupings, [0])
        width = len(self) / 2 if self.points is None else self.points.shape[1]
        is_small = _STEPS_IN_A_FETCH * sizes**2 < 2 * len(self) * width
        order = np.argsort(groupings, axis=1, kind="stable") if is_small.any() else groupings
        members = np.split(order, sizes.cumsum()[:-1], axis=1)
        if not is_small.any() and self.points is None:
            # The last group's sum is the opposite of all the others together, which saves its product.
            return self._by_products(groupings, range(len(sizes) - 1))
        sums = [
            self._by_fetching(x) if is_small[k] else self._by_products(groupings, [k])[:, 0]
            for k, x in enumerate(members)
        ]
        return np.column_stack(sums)

    def _by_products(self, groupings: Array, groups: Sequence[int]) -> Array:
        """A column for each of these groups, and one for all of them together."""
        if self.points is not None:
            totals = np.array([np.dot((groupings == k).astype(float), self.points) for k in groups])
            return np.asarray(np.square([*totals, totals.sum(axis=0)]).sum(axis=2).T)
        marks = (groupings == np.reshape(groups, (-1, 1, 1))).astype(float)
        flat, sums = marks.reshape(-1, len(self)), np.zeros((len(groups) + 1, len(groupings)))
        # The matrix is symmetric, so only its upper half is read.
        for band in bands(len(self), 128):
            upper = 2 * self.products[band, band.start :]
            upper[:, : len(upper)] /= 2
            lines, own = (flat[:, band.start :] @ upper.T).reshape(*marks.shape[:2], -1), marks[:, :, band]
            sums[:-1] += np.einsum("kij,kij->ki", lines, own)
            sums[-1] += np.einsum("ij,ij->i", lines.sum(axis=0), own.sum(axis=0))
        return sums.T

    def _by_fetching(self, members: Array) -> Array:
        first, second = np.triu_indices(members.shape[1], 1)
        some = np.array_split(members, 1 + len(members) * len(first) // 2**18)
        pairs = [self.products.take(x[:, first] * len(self) + x[:, second]).sum(axis=1) for x in some]
        return np.asarray(self.products.diagonal()[members].sum(axis=1) + 2 * np.concatenate(pairs))

    def principal_coordinates(self, most: int) -> Array:
        """Points × axes. The sum of an axis's squares is its eigenvalue, and only positive ones count."""
        if self.points is not None:
            values, directions = principal_axes(self.points, min(most, self.points.shape[1]))
            scores = self.points @ directions
        else:
            vectors = leading_subspace(self.products, min(most, len(self) - 1))
            values = np.einsum("ij,ij->j", vectors, self.products @ vectors)
            scores = vectors * np.sqrt(np.maximum(values, 0))
        scores = scores[:, values > 1e-10 * values[0]]
        return np.asarray(scores * axis_signs(scores))
