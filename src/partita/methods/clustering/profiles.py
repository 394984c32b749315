"""What the members of each cluster are like on every active variable, and how well a row fits that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.inference.typicality import TailShares
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points
from partita.store.archive import Record

# A smaller cluster shows too little of its own spread, and borrows that of all the clusters.
_FEWEST_ROWS = 10
# A number may be constant within every cluster, so its spread is at least this share of its whole variance.
_LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class MemberProfiles:
    """A row's strangeness is how far the sum of its answers' surprises exceeds the usual one.

    A number's surprise is its squared gap from the cluster's mean, in standard deviations within clusters. A level's is
    −2 ln of its share in the cluster.
    """

    means: Array
    """Numbers × clusters."""
    variances: Array
    level_surprises: Sequence[Array]
    """For each categorical variable, (levels + 1) × clusters. The last line, for no answer, is NaN."""
    usual: Array
    """Variables × clusters: the mean surprise of the members."""
    laws: Sequence[TailShares]

    @classmethod
    def of(cls, inputs: Points, clusters: Array, k: int, n_levels: Sequence[int]) -> Self:
        """`inputs` has the numbers and then the levels' positions, with NaN for no answer."""
        columns, n_numeric = np.ascontiguousarray(inputs.values.T), inputs.values.shape[1] - len(n_levels)
        places = clusters.astype(np.intp)
        numbers = [_of_numbers(column, places, k, inputs) for column in columns[:n_numeric]]
        levels = [_of_levels(*pair, places, k, inputs) for pair in zip(columns[n_numeric:], n_levels, strict=True)]
        surprises = np.array([own[-1] for own in (*numbers, *levels)])
        usual = np.array([_shrunk_means(line, places, k, inputs.frequency) for line in surprises])
        strangeness, sizes = _strangeness(surprises, usual, places), np.bincount(places, inputs.frequency, k)
        members = [places == c if sizes[c] >= _FEWEST_ROWS else places >= 0 for c in range(k)]
        laws = [TailShares.of(strangeness[own], inputs.frequency[own], inputs.weights[own]) for own in members]
        means, variances = np.array([own[0] for own in numbers]).reshape(-1, k), np.array([own[1] for own in numbers])
        return cls(means, variances, [own[0] for own in levels], usual, laws)

    def typicality(self, inputs: Array, clusters: Array) -> Array:
        """`inputs` are variables × rows. A row without a cluster gets NaN."""
        places, n_numeric = clusters.astype(np.intp), len(self.variances)
        surprises = np.empty(inputs.shape)
        surprises[:n_numeric] = np.square(inputs[:n_numeric] - self.means[:, places]) / self.variances[:, None]
        for j, table in enumerate(self.level_surprises, n_numeric):
            surprises[j] = table[_positions(inputs[j]), places]
        strangeness, found = _strangeness(surprises, self.usual, places), np.full(len(places), np.nan)
        for c, law in enumerate(self.laws):
            found[places == c] = law.at(strangeness[places == c])
        return found

    def record(self) -> Record:
        return vars(self) | {"laws": [law.record() for law in self.laws]}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        arrays: Record = {name: value for name, value in record.items() if name != "laws"}
        return cls(**arrays, laws=[TailShares(**law) for law in record["laws"]])


def typicality_of(
    inputs_of: Callable[..., Array],
    clusters_of: Callable[..., Array],
    profiles: MemberProfiles,
    *columns: Array,
) -> Array:
    """A scorer's `compute`."""
    inputs = inputs_of(*columns)[: len(profiles.usual)]
    return profiles.typicality(inputs, np.nan_to_num(clusters_of(*columns)[0], nan=-1).astype(np.intp))[None]


def _of_numbers(values: Array, places: Array, k: int, rows: Points) -> tuple[Array, float, Array]:
    """The clusters' means, the variance within them, and each row's surprise had it been left out."""
    is_gap = np.isnan(values)
    mass, filled = rows.mass * ~is_gap, np.where(is_gap, 0, values)
    masses = np.bincount(places, mass, k)
    means = ratio(np.bincount(places, mass * filled, k), masses, 0.0)
    gaps = filled - means.take(places)
    within, between = (mass * gaps * gaps).sum(), masses @ np.square(means - ratio(masses @ means, masses.sum(), 0.0))
    variance = float(ratio(max(within, _LEAST_VARIANCE * (within + between)), masses.sum(), 0.0)) or 1.0
    others = masses.take(places) - rows.weights
    gaps *= ratio(others + rows.weights, others * (others > 1e-9 * rows.weights), 1.0)
    return means, variance, np.where(is_gap, np.nan, gaps * gaps / variance)


def _of_levels(values: Array, n_levels: int, places: Array, k: int, rows: Points) -> tuple[Array, Array]:
    """Each level's surprise in each cluster, and each row's had it been left out."""
    codes = _positions(values) % (n_levels + 1)
    cells = np.bincount(codes * k + places, rows.mass, (n_levels + 1) * k).reshape(-1, k)
    # One more row, spread evenly over the levels, keeps an answer that no member gave from being impossible.
    cells += rows.mass.sum() / rows.frequency.sum() / n_levels
    cells[-1] = np.nan
    totals = np.nansum(cells, axis=0)
    left_out = (cells[codes, places] - rows.weights) / (totals[places] - rows.weights)
    return -2 * np.log(cells / totals), -2 * np.log(left_out)


def _positions(values: Array) -> Array:
    return np.nan_to_num(values, nan=-1).astype(np.intp)


def _shrunk_means(surprises: Array, places: Array, k: int, frequency: Array) -> Array:
    is_gap = np.isnan(surprises)
    counts, sums = (np.bincount(places, frequency * x, k) for x in (~is_gap, np.where(is_gap, 0, surprises)))
    return np.asarray((sums + _FEWEST_ROWS * ratio(sums.sum(), counts.sum(), 0.0)) / (counts + _FEWEST_ROWS))


def _strangeness(surprises: Array, usual: Array, places: Array) -> Array:
    """Scaled by the number of answers, so that to skip some makes a row neither more typical nor less."""
    excess = surprises - usual.take(places, axis=1)
    is_gap = np.isnan(excess)
    excess[is_gap] = 0
    return np.asarray(excess.sum(axis=0) / np.sqrt(np.maximum(len(excess) - is_gap.sum(axis=0), 1)))
