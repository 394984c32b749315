"""Each column's quartiles. The summary's bins say where they lie, and the rows, if at hand, what they are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from partita.inference.intervals import median_margins
from partita.inference.sampling import Sampling
from partita.methods.tabulation.sparse_quantiles import sparse_quantiles
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.runs import Runs
from partita.rows.batch import Batch
from partita.rows.reader import Grouping, Reader
from partita.store.archive import Record
from partita.summary.parts.quantiles import Histogram, Quantiles
from partita.summary.summary import Summary
from partita.summary.windows import Bins, Windows
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Schema

_SHARES = np.array([0.25, 0.5, 0.75])
_NEARLY = 1 - 1e-11
_HELD_VALUES = 2**21
"""What all the windows of a pass may hold between them, unless that leaves each too few."""
_FEWEST_VALUES = 128
_FEWEST_TO_SAVE = 10
_VALUES_IN_CACHE = 2**16


@dataclass(frozen=True)
class Quartiles:
    values: Array
    """Columns × numeric variables × 5: the three quartiles, then the median's interval. The total comes first."""
    errors: Array
    """Columns × numeric variables: how far any of the five can be from the exact one."""

    @classmethod
    def of(cls, total: Summary, banners: Sequence[Summary], reader: Reader, alpha: float = 0.05) -> Self:
        estimates = (Sampling.of(one).means(one.moments, attrgetter("available")) for one in (total, *banners))
        search = _Search(total, banners, np.vstack([median_margins(one, alpha) for one in estimates]))
        from_bins = cls(search.values(), search.errors())
        return cls(search.values(), search.errors()) if search.finish(reader) else from_bins

    def notes(self, names: Sequence[str], is_present: Array) -> list[Note]:
        kinds = {"quartiles_from_bins": self.errors > 0, "no_quartiles": np.isnan(self.values[..., 0]) & is_present}
        variables = np.array(names, dtype=object)
        return [note for code, cells in kinds.items() for note in note_on(code, variables[cells.any(axis=0)])]

    def record(self, counts: Array) -> Record:
        """`counts` is columns × variables. Those of a few values would give most of them away, and are left out."""
        is_few = counts < _FEWEST_TO_SAVE
        return {
            "values": np.where(is_few[..., None], np.nan, self.values),
            "errors": np.where(is_few, 0, self.errors),
        }

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(**record)


class _Found(NamedTuple):
    windows: Windows
    checks: Array
    """Columns × variables × 2: the weight of the values, and their sum about the summary's mean."""


class _Search:
    """Arrays are columns × variables × 5 quantiles × the 2 values that a quantile lies between."""

    def __init__(self, total: Summary, banners: Sequence[Summary], margins: Array) -> None:
        self.schema, self.groupings = total.schema, [Grouping(one.schema.by, one.groups) for one in banners]
        moments = [summary.moments.available for summary in (total, *banners)]
        self.weight = np.vstack([np.broadcast_to(one.tally.weight, one.origin.shape) for one in moments])
        self.means = np.vstack([one.means for one in moments])
        self.sds = np.sqrt(ratio(np.vstack([one.squares for one in moments]), self.weight, 0.0))
        self.has_interval = ~np.isnan(margins)
        self.targets, self.fractions = _targets(
            self.weight, np.nan_to_num(margins), is_weighted=total.sizes.is_weighted
        )
        self.least, self.most, self.guess = (np.full(self.targets.shape, x) for x in (-np.inf, np.inf, np.nan))
        start = 0
        for summary in (total, *banners):
            columns, quantiles = slice(start, start := start + len(summary.groups)), summary.part(Quantiles)
            if quantiles and quantiles.histograms:
                self._start(columns, _bins_of(quantiles.histograms), quantiles.slack)

    def _start(self, columns: slice, bins: Bins, slack: Array | None) -> None:
        targets, weight = self.targets[columns], self.weight[columns, :, None, None]

        def located(wanted: Array) -> list[Array]:
            return [x.reshape(wanted.shape) for x in bins.locate(wanted.reshape(weight.size, -1))]

        least, most, guess = located(targets)
        if slack is not None:
            # The true weights reach a target between where the averaged ones reach these two.
            least = located(np.maximum(targets - slack[..., None, None], np.finfo(float).tiny))[0]
            most = located(np.minimum(targets + slack[..., None, None], weight * _NEARLY))[1]
        self._narrow(columns, [least, most, guess])

    def _narrow(self, at: slice | Array, found: Sequence[Array]) -> None:
        self.least[at], self.most[at], self.guess[at] = found

    def finish(self, reader: Reader) -> bool:
        """Read the rows until every quantile is exact. False if they are gone or have changed."""
        roles = replace(self.schema.without_variables(), strata=None, unit=None, fpc=None)
        sizes = [1, *(len(grouping.groups) for grouping in self.groupings)]
        if reader.is_sparse and self.schema.numeric:
            return self._finish_sparse(reader, replace(roles, numeric=self.schema.numeric), sizes)
        while (is_open := (self.least < self.most).any(axis=3) & (self.weight > 0)[..., None]).any():
            used = np.flatnonzero(is_open.any(axis=(0, 2)))
            least, most = (np.where(is_open, x, np.nan)[:, used] for x in (self.least[..., 0], self.most[..., 1]))
            if np.isinf(least).any():
                # Without bins to start from, the five windows of a cell would all hold the same values.
                least, most = np.fmin.reduce(least, axis=2, keepdims=True), np.fmax.reduce(most, axis=2, keepdims=True)
            found = reader.fold_groups(
                replace(roles, numeric=tuple(self.schema.numeric[j] for j in used)),
                self.groupings,
                partial(_look, least, most, self.means[:, used], sizes),
                partial(_merged, max(_HELD_VALUES // 2 // int(np.sum(~np.isnan(least))), _FEWEST_VALUES)),
            )
            if found is None or not self._are_same(found.checks, used):
                return False
            located = found.windows.locate(self.targets[:, used].reshape(least.size, -1))
            self._narrow(is_open, [x.reshape(-1, 2)[is_open[:, used].ravel()] for x in located])
            if np.isnan(self.guess[is_open]).any():
                return False
        return True

    def _finish_sparse(self, reader: Reader, schema: Schema, sizes: Sequence[int]) -> bool:
        def look(batch: Batch, places: list[Array]) -> tuple[Array, Array, Array]:
            return sparse_quantiles(batch, _rows_of_columns(places, sizes), self.targets)

        if (found := reader.fold_groups(schema, self.groupings, look, lambda parts: next(iter(parts)))) is None:
            return False
        values, weights, sums = found
        values[self.weight == 0] = np.nan
        self._narrow(slice(None), [values] * 3)
        # Raw sums keep fewer digits than the deviations that `_are_same` takes.
        slack = 1e-9 * self.weight * (self.sds + np.abs(self.means))
        is_same = np.abs(weights - self.weight) <= 1e-9 * self.weight[0].max()
        return bool((is_same & (np.abs(sums - self.weight * self.means) <= slack)).all())

    def _are_same(self, checks: Array, used: Array) -> bool:
        weight, slack = self.weight[:, used], (1e-9 * self.sds + 1e-14 * np.abs(self.means))[:, used]
        agrees = (np.abs(checks[..., 0] - weight) <= 1e-10 * weight) & (np.abs(checks[..., 1]) <= weight * slack)
        return bool(agrees.all())

    def values(self) -> Array:
        low, high, t = self.guess[..., 0], self.guess[..., 1], self.fractions
        # NumPy's own form, to the last bit.
        values: Array = np.where(t < 0.5, low + (high - low) * t, high - (high - low) * (1 - t))
        if (is_logged := np.isin(self.schema.numeric, self.schema.transform.logged)).any():
            # A quantile lies on the straight line between two values as they were measured.
            with np.errstate(invalid="ignore"):
                values[:, is_logged] = (low + np.log1p(np.expm1((high - low) * is_logged[:, None]) * t))[:, is_logged]
        values[~self.has_interval, len(_SHARES) :] = np.nan
        return values

    def errors(self) -> Array:
        return np.asarray(np.maximum(self.guess - self.least, self.most - self.guess).max(axis=(2, 3)))


def _targets(weight: Array, margins: Array, *, is_weighted: bool) -> tuple[Array, Array]:
    """The weight that is reached at the two values around each quantile, and how far between them it lies."""
    shares = np.dstack([np.broadcast_to(_SHARES, (*weight.shape, 3)), 0.5 - margins, 0.5 + margins])
    # As R's svyquantile, but rounding must not decide whether a value has just a quarter of the weight up to it.
    reached = weight[..., None] * shares * _NEARLY
    targets, fractions = np.stack([reached, reached], axis=3), np.zeros(shares.shape)
    if not is_weighted:
        rank = (weight[..., None] - 1) * _SHARES
        targets[:, :, :3], fractions[:, :, :3] = np.stack([np.floor(rank), np.ceil(rank)], axis=3) + 0.5, rank % 1
    return targets, fractions


def _bins_of(histograms: Sequence[Histogram]) -> Bins:
    """An owner for each group and variable."""
    weights = np.hstack([histogram.tally.weight for histogram in histograms])
    least, most = np.hstack([histogram.ends for histogram in histograms])
    variables = np.repeat(np.arange(len(histograms)), [len(histogram.bins) for histogram in histograms])
    groups, bins = weights.nonzero()
    return Bins(groups * len(histograms) + variables[bins], least[bins], most[bins], weights[groups, bins])


def _look(least: Array, most: Array, means: Array, sizes: Sequence[int], batch: Batch, places: list[Array]) -> _Found:
    """The limits are columns × variables × windows, and NaN where nothing is sought."""
    owners = np.arange(least.size, dtype=np.min_scalar_type(least.size)).reshape(least.shape)
    below, checks = np.zeros(least.shape), np.zeros((*means.shape, 2))
    kept = [(owners.ravel()[:0], np.zeros(0), np.zeros(0))]
    for at, values, weights in _blocks(batch, places, sizes):
        is_present, deviations = ~np.isnan(values), values - means[at][:, None]
        deviations[~is_present] = 0
        checks[at] = np.column_stack([_weighed(is_present, weights), _weighed(deviations, weights)])
        for q in np.flatnonzero(~np.isnan(least[at]).all(axis=0)):
            is_below = values < least[at][:, q, None]
            inside = np.flatnonzero((values <= most[at][:, q, None]) ^ is_below)
            variables, rows = np.divmod(inside, values.shape[1])
            below[at][:, q] = _weighed(is_below, weights)
            mass = np.ones(len(rows)) if weights is None else weights.take(rows)
            kept.append((owners[at][:, q].take(variables), values.take(inside), mass))
    exact = np.zeros(least.size, dtype=np.uint8)
    return _Found(Windows(below.ravel(), exact, *map(np.concatenate, zip(*kept, strict=True))), checks)


def _blocks(
    batch: Batch, places: list[Array], sizes: Sequence[int]
) -> Iterator[tuple[tuple[int, slice], Array, Array | None]]:
    """Each column of the table with a few variables at a time: their values as variables × rows, and the weights."""
    n_variables, mass = len(batch.schema.numeric), batch.frequency * batch.weights if batch.roles else None
    matrix = np.array([batch.numbers.column(j) for j in range(n_variables)])
    for column, own in enumerate(_rows_of_columns(places, sizes)):
        weights, step = None if mass is None else mass.take(own), max(_VALUES_IN_CACHE // max(len(own), 1), 1)
        for start in range(0, n_variables if len(own) else 0, step):
            some = slice(start, start + step)
            yield (column, some), matrix[some] if len(own) == len(batch) else matrix[some].take(own, axis=1), weights


def _rows_of_columns(places: list[Array], sizes: Sequence[int]) -> list[Array]:
    """The total comes first."""
    rows: list[Array] = []
    for codes, size in zip([np.max(places, axis=0).clip(max=0), *places], sizes, strict=True):
        runs, order = Runs.sorting(codes, size)
        rows += np.split(order, runs.edges[1:-1])
    return rows


def _weighed(values: Array, weights: Array | None) -> Array:
    """The sum of each line."""
    if weights is not None:
        return np.asarray(np.einsum("ij,j->i", values, weights))
    # Counting eight marks at a time is several times faster.
    return np.asarray((np.bitwise_count(np.packbits(values, axis=1)) if values.dtype == bool else values).sum(axis=1))


def _merged(most_values: int, parts: Iterable[_Found]) -> _Found:
    """`most_values` is what each window is cut down to, once they hold too much between them."""

    def added(pending: list[_Found]) -> _Found:
        windows, checks = Windows.combine([x.windows for x in pending]), np.sum([x.checks for x in pending], axis=0)
        return _Found(windows.coarsened(most_values) if len(windows.values) > _HELD_VALUES else windows, checks)

    pending: list[_Found] = []
    held = 0
    for part in parts:
        pending.append(part)
        held += len(part.windows.values) + len(part.windows.below)
        if held > max(_HELD_VALUES, len(pending[0].windows.values)):
            pending, held = [added(pending)], 0
    return added(pending)
