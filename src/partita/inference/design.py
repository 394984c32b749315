"""Variances under a survey design, by linearization, as R's survey package gives them.

With totals x and y on the C units of a stratum, the stratum adds a Σ (x − x̄)(y − ȳ) to their covariance, where
a = (1 − C/N) C/(C − 1). That is a Σ xy over its units, less (a/C) Σx Σy. So each unit and each stratum is a *line* with
a factor, and every covariance is one weighted product over the lines, which stays sparse.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from partita.inference.sides import CANCELLED, Sides, small_sample_factor
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.threads import serial_blas
from partita.summary.parts.design import Cells
from partita.vocabulary.errors import DataError


def summing(places: Array, size: int) -> sparse.csr_array:
    """The matrix that adds up the lines that share a place."""
    return sparse.csr_array((np.ones(len(places)), (places, np.arange(len(places)))), shape=(size, len(places)))


def dense(matrix: Any) -> Array:
    return np.asarray(matrix if isinstance(matrix, np.ndarray | np.generic) else matrix.toarray())


class Spread(NamedTuple):
    """How uncertain the means of some sides are, as groups × variables."""

    variance: Array
    """As R's survey package has it."""
    factor: Array
    """What it must be multiplied by where a side has few units."""
    df: Array
    """0 for a side that lies in one unit, of which nothing can be said."""

    @classmethod
    def of_units(cls, variance: Array, shares: list[Array], n_units: Array, df: Array) -> "Spread":
        """From the sums of powers of the units' shares of a side's weight."""
        h2, h3, h4 = shares
        factor = np.maximum(small_sample_factor(h2, h3) * ratio(n_units - 1, n_units, 0.0), 1)
        own_df = np.maximum((ratio(h2**2, h4, 1.0) - 1) * ratio(df, n_units - 1, 0.0), 1)
        return cls(variance, factor, own_df * ((h2 > 0) & (h2 < 1 - 1e-9) & (df > 0)))

    @property
    def cautious(self) -> Array:
        return np.asarray(self.variance * self.factor)


class Errors(NamedTuple):
    own: Spread
    rest: Spread
    """Of the mean of all the other groups."""
    covariance: Any
    """Between the two."""
    df: Array
    """For each variable: the units that have it, less their strata."""


@dataclass(frozen=True)
class Layout:
    cells: Cells
    n_groups: int
    by_rows: bool
    """Each row is a unit. The cells are then strata × groups, and hold the sums that stand for the units' lines."""

    @cached_property
    def n_units(self) -> Array:
        """In each stratum."""
        sampled = self.cells.sampled
        return np.bincount(sampled.strata, sampled.rows if self.by_rows else None, len(sampled.names))

    def sampled_shares(self, fpc: str) -> Array:
        """C/N in each stratum. Figures of 1 or less throughout are these shares themselves."""
        least, most = self.cells.sampled.population
        names, is_stated = np.array(self.cells.sampled.names, dtype=object), ~np.isnan(most)
        if (varies := most > least * (1 + 1e-9)).any():
            raise DataError(
                "fpc_varies", name=fpc, stratum=names[varies][0], least=least[varies][0], most=most[varies][0]
            )
        shares = np.where(is_stated, self.n_units / most if (most > 1).any() else most, 0)
        if (excess := shares > 1 + 1e-9).any():
            k = int(excess.argmax())
            raise DataError("fpc_too_small", name=fpc, stratum=names[k], population=most[k], count=self.n_units[k])
        return np.minimum(shares, 1)

    @cached_property
    def _factors(self) -> Array:
        """A lone unit is measured from the overall mean, which counts its stratum's own gap as chance."""
        return np.asarray((1 - self.sampled_shares("")) * ratio(self.n_units, self.n_units - 1, 1.0))

    @property
    def is_census(self) -> bool:
        return not self._factors.any()

    @cached_property
    def strata(self) -> Array:
        """Of each cell."""
        return np.asarray(self.cells.sampled.strata[self.cells.units])

    @cached_property
    def row_sums(self) -> Any:
        """The matrix that adds up each group's cells, each with its stratum's factor."""
        return sparse.csr_array(self.by_group * self._factors[self.strata])

    @cached_property
    def by_group(self) -> sparse.csr_array:
        return summing(self.cells.groups, self.n_groups)

    @cached_property
    def _by_unit(self) -> sparse.csr_array:
        return summing(self.cells.units, len(self.cells.sampled.keys))

    @cached_property
    def lines(self) -> "Lines":
        cells, n_strata = self.cells, len(self.n_units)
        pairs, places = np.unique(self.strata * self.n_groups + cells.groups, return_inverse=True)
        of_strata = -self._factors * ratio(self.n_units > 1, self.n_units, 0.0)
        strata = Lines(*np.divmod(pairs, self.n_groups), of_strata, summing(places, len(pairs)), self.n_groups)
        if self.by_rows:
            return strata
        return Lines(
            np.concatenate([strata.line, n_strata + cells.units]),
            np.concatenate([strata.group, cells.groups]),
            np.concatenate([of_strata, self._factors[cells.sampled.strata]]),
            sparse.vstack([strata.from_cells, sparse.eye_array(len(places))], format="csr"),
            self.n_groups,
        )

    def freedom(self, counts: Array) -> tuple[Array, Array]:
        """For each column of the cells' counts of rows: how many units have any, and the degrees of freedom."""
        in_units = self._by_unit @ counts
        in_strata = summing(self.cells.sampled.strata, len(self.n_units)) @ (in_units if self.by_rows else in_units > 0)
        n_units, n_lone = in_strata.sum(axis=0), (in_strata[self.n_units == 1] > 0).sum(axis=0)
        return n_units, np.maximum(n_units - (in_strata > 0).sum(axis=0), n_lone - 1)

    def concentration(self, weights: Array) -> list[list[Array]]:
        """Σh², Σh³ and Σh⁴ for the units' shares h of each group's weight; then of the other groups' weight."""
        weights = ratio(weights, weights.sum(axis=0), 0.0)
        in_units, own = self._by_unit @ weights, self.by_group @ weights
        whole, found = in_units[self.cells.units], list[list[Array]]([[], []])
        bases = powers = [weights, in_units, whole, whole - weights]
        for j in (2, 3, 4):
            powers = [power * base for power, base in zip(powers, bases, strict=True)]
            rest = powers[1].sum(axis=0) - self.by_group @ (powers[2] - powers[3])
            found[0].append(ratio(self.by_group @ powers[0], own**j, 1.0))
            found[1].append(ratio(rest, (1 - own) ** j, 1.0))
        return found


@dataclass(frozen=True)
class Lines:
    """Each entry is one group on one line, in the order of the lines."""

    line: Array
    group: Array
    factors: Array
    """Of each line."""
    from_cells: Any
    n_groups: int

    @cached_property
    def by_line(self) -> sparse.csr_array:
        return summing(self.line, len(self.factors))

    @cached_property
    def _by_group(self) -> Any:
        return sparse.csr_array(summing(self.group, self.n_groups) * self.factors[self.line])

    def within_groups(self, x: Any, y: Any) -> Array:
        """The covariance of two totals of the same group. Either may be sparse."""
        return dense(self._by_group @ (y * x if sparse.issparse(y) else x * y))

    def overall(self, x: Any, y: Any) -> Array:
        """The same for totals over all groups, which have one value for each line."""
        return dense(self.factors @ (y * x if sparse.issparse(y) else x * y))

    def products_of_each(self, entries: Array) -> Array:
        """Variables × groups × groups: the covariances of the groups' totals of each variable by itself."""
        found = np.empty((entries.shape[1], self.n_groups, self.n_groups))
        for k in range(self.n_groups):
            of_group = np.zeros((len(self.factors), entries.shape[1]))
            of_group[self.line[self.group == k]] = entries[self.group == k]
            found[:, k] = self.within_groups(entries, of_group[self.line]).T
        return found

    def products(self, entries: Any) -> Array:
        """The covariances of all the totals of all groups, with the groups as the slower axis."""
        width, n_lines = entries.shape[1], len(self.factors)
        if sparse.issparse(entries) or n_lines * self.n_groups > 20 * len(self.line):
            found = sparse.coo_array(entries)
            places = self.line[found.row], self.group[found.row] * width + found.col
            spread = sparse.csr_array((found.data, places), shape=(n_lines, self.n_groups * width))
            return dense(spread.T @ (spread * self.factors[:, None]))
        step, total = max(2**22 // (self.n_groups * width), 1), np.zeros((self.n_groups * width,) * 2)
        for start in range(0, n_lines, step):
            factors, own = self.factors[start : start + step], slice(*np.searchsorted(self.line, [start, start + step]))
            band = np.zeros((len(factors), self.n_groups, width))
            band[self.line[own] - start, self.group[own]] = entries[own]
            flat = band.reshape(len(factors), -1)
            with serial_blas():
                total += (flat.T * factors) @ flat
        return total


@dataclass(frozen=True)
class Totals:
    """The cells' sums of some variables."""

    layout: Layout
    counts: Array
    weights: Array
    """Cells × 1, or cells × variables."""
    sums: Any
    """Σw (x − origin), for an origin that is the group's own. Sparse for the indicators of levels."""
    origins: Any
    """Groups × variables, or 0."""
    rows: Sides | None
    """With strata alone: the groups' sums of squares, each stratum's with its factor."""

    def errors(self, sides: Sides) -> Errors:
        layout, lines = self.layout, self.layout.lines
        weights, sums = lines.from_cells @ self.weights, lines.from_cells @ self.sums
        mean = ratio(dense(layout.by_group @ self.sums), sides.weight, 0.0)
        rest_mean = self.origins + mean - sides.deviation + sides.rest.deviation
        all_sums = lines.by_line @ (sums + self.origins[lines.group] * weights if np.ndim(self.origins) else sums)
        all_weights = lines.by_line @ weights

        # A side's total of x − its mean is a combination of four totals: the group's two, and the line's two.
        totals = [sums, weights, all_sums[lines.line], all_weights[lines.line]]
        own = [1, -mean, 0, 0]
        rest = [-1, rest_mean - self.origins, 1, -rest_mean]
        products = {(i, j): lines.within_groups(totals[i], totals[j]) for i in range(2) for j in range(i, 4)}
        whole = {2: all_sums, 3: all_weights}
        products |= {(i, j): lines.overall(whole[i], whole[j]) for i in whole for j in whole if i <= j}

        def covariance(first: list[Any], second: list[Any], scale: Array, of_rows: Any = 0) -> Array:
            terms = [first[i] * second[j] * products[min(i, j), max(i, j)] for i in range(4) for j in range(4)]
            total, size = sum(terms) + of_rows, sum(map(np.abs, terms))
            return ratio(total * (np.abs(total) > CANCELLED * size), scale, 0.0)

        of_rows = (self.rows.second[2], self.rows.rest.second[2]) if self.rows else (0, 0)
        variances = [
            np.maximum(covariance(side, side, weight**2, squares), 0)
            for side, weight, squares in zip((own, rest), (sides.weight, sides.rest.weight), of_rows, strict=True)
        ]
        n_units, df = layout.freedom(self.counts)
        if layout.by_rows:
            shares = [[side.h2, side.h3, side.h2**3] for side in (sides, sides.rest)]
        else:
            shares = layout.concentration(self.weights)
        spreads = [Spread.of_units(variance, h, n_units, df) for variance, h in zip(variances, shares, strict=True)]
        return Errors(spreads[0], spreads[1], covariance(own, rest, sides.weight * sides.rest.weight), df)

    def covariances(self, sides: Sides, variables: Any) -> Array:
        """Of all groups' means of some numeric variables: groups × variables, twice over. `rows` is left out."""
        lines, weight = self.layout.lines, np.broadcast_to(sides.weight, sides.deviation.shape)[:, variables]
        products = lines.products(lines.from_cells @ self.sums[:, variables])
        return ratio(products, np.outer(weight, weight), 0.0).reshape(*weight.shape, *weight.shape)
