"""For each numeric variable, how many of each group's values fall in each of some narrow bins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from partita.numerics import Array, binning
from partita.rows.batch import Batch
from partita.rows.sparse import SparseNumbers
from partita.store.archive import Record
from partita.summary.parts.part import Kept, Moves, Part
from partita.summary.tally import Tally, packed, tally_by
from partita.vocabulary import limits

MOST_BINS = 512
_FEWEST_BINS = 32
_MOST_CELLS = 2**21
_ROWS_TOGETHER = 5


@dataclass(frozen=True)
class Histogram:
    """The finest bins of which few enough are occupied. All values decide that together, so their order cannot."""

    bins: Array
    """The occupied ones, in rising order."""
    dropped_bits: int
    """With none, the bins are the distinct values themselves."""
    tally: Tally
    """Groups × bins."""
    pending: int = 0
    """If not 0, the bins are a batch's slots, which are still to be sorted and brought down to this many."""

    @classmethod
    def of(cls, values: Array, groups: Array, n_groups: int, layers: Array | None, most_bins: int) -> Self:
        if len(values) <= 4 * MOST_BINS:
            # So few values are sorted faster than they are hashed.
            if (is_gap := np.isnan(values)).any():
                values, groups, layers = (
                    values[~is_gap],
                    groups[~is_gap],
                    None if layers is None else layers[:, ~is_gap],
                )
            bins, positions, dropped_bits = binning.coarsened(values, 0, most_bins)
            table = tally_by(groups.astype(np.intp) * len(bins) + positions, n_groups * len(bins), layers)
            return cls(bins, dropped_bits, Tally(table.reshape(len(table), n_groups, len(bins))))
        slots, bins, dropped_bits = binning.binned(values, most_bins, max(len(values) // n_groups, 4 * most_bins))
        cells = packed([groups, slots], [n_groups, len(bins)])
        table = tally_by(cells, n_groups * len(bins), layers).reshape(-1, n_groups, len(bins))
        found = cls(bins, dropped_bits, Tally(table), most_bins)
        # Work on small arrays makes threads wait for each other, so that of a large batch is left to the merge.
        return found if len(values) > 4 * table[0].size else found.settled()

    def settled(self) -> Self:
        if not self.pending:
            return self
        table = self.tally.layers
        used = np.flatnonzero(table[0].any(axis=0) & ~np.isnan(self.bins))
        bins, positions, dropped_bits = binning.coarsened(self.bins[used], self.dropped_bits, self.pending)
        cells = np.add.outer(np.arange(table.shape[1]) * len(bins), positions).ravel()
        sums = tally_by(cells, table.shape[1] * len(bins), table.take(used, axis=2).reshape(len(table), -1))
        return type(self)(bins, dropped_bits, Tally(sums.reshape(*table.shape[:2], len(bins))))

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves, most_bins: int) -> Self:
        if len(parts) == 1:
            parts = [parts[0].settled()]
        # A batch's unused slots must not count as bins.
        filled = [np.flatnonzero(part.tally.count.any(axis=0) & ~np.isnan(part.bins)) for part in parts]
        bins = np.concatenate([part.bins[own] for part, own in zip(parts, filled, strict=True)])
        positions, dropped_bits = np.arange(len(bins)), max(part.dropped_bits for part in parts)
        if len(parts) > 1:
            bins, positions, dropped_bits = binning.coarsened(
                binning.truncated(bins, dropped_bits), dropped_bits, most_bins
            )
        # A spare first line takes the groups that are sent to −1.
        ends = np.cumsum([len(own) for own in filled[:-1]], dtype=np.intp)
        cells = [
            np.add.outer((to + 1) * len(bins), own).ravel()
            for to, own in zip(moves.groups, np.split(positions, ends), strict=True)
        ]
        layers = [
            x.tally.layers.take(own, axis=2).reshape(len(x.tally.layers), -1)
            for x, own in zip(parts, filled, strict=True)
        ]
        table = tally_by(np.concatenate(cells), (moves.n_groups + 1) * len(bins), np.concatenate(layers, axis=1))
        table = table.reshape(len(table), moves.n_groups + 1, len(bins))
        used = np.flatnonzero(table[0, 1:].any(axis=0))
        return cls(bins[used], dropped_bits, Tally(table[:, 1:].take(used, axis=2)))

    def of_groups(self, order: Array) -> Self:
        return replace(self, tally=Tally(self.tally.layers.take(order, axis=1)))

    def _runs(self) -> tuple[Array, Array]:
        """Which cells are thin, and for each of those the tally of the few that are averaged with it."""
        count = self.tally.count
        is_thin = (count > 0) & (count < _ROWS_TOGETHER)
        reached = (count * is_thin).cumsum(axis=1)
        last = np.maximum(reached[:, -1:] // _ROWS_TOGETHER - 1, 0)
        runs = np.minimum((reached - count) // _ROWS_TOGETHER, last).astype(np.intp)
        runs = (runs + np.arange(len(count))[:, None] * len(self.bins))[is_thin]
        return is_thin, tally_by(runs, count.size, self.tally.layers[:, is_thin])[:, runs]

    def unlinked(self) -> Self:
        """With the weights of thin bins averaged over their neighbours. A row's own weight would link its values."""
        if not self.tally.is_weighted or not self.bins.size:
            return self
        (is_thin, sums), layers = self._runs(), self.tally.layers.copy()
        layers[1:, is_thin] = sums[1:] / sums[0] * layers[0, is_thin]
        return replace(self, tally=Tally(layers))

    def most_moved(self) -> Array:
        """For each group, the most weight that `unlinked` can move past any value.

        It uses only what `unlinked` keeps, and so reveals nothing more. By Cauchy and Schwarz, the weights of some
        of a run's n rows are off by at most √(n/4 × the sum of squares about their mean).
        """
        moved = np.zeros(self.tally.count.shape)
        if self.tally.is_weighted and self.bins.size:
            is_thin, (n, weight, squares, *_) = self._runs()
            is_shared = n > self.tally.count[is_thin]
            moved[is_thin] = is_shared * np.sqrt(np.maximum(n * squares - weight**2, 0)) / 2
        return np.asarray(moved.max(axis=1, initial=0))

    @property
    def ends(self) -> tuple[Array, Array]:
        """The least and the greatest value that each bin can hold."""
        return binning.ends(self.bins, self.dropped_bits)


def first_to_reach(weights: Array, share: float) -> Array:
    """Along the last axis, the position at which `share` of the weight is reached."""
    reached = weights.cumsum(axis=-1)
    return np.asarray((reached >= share * reached[..., -1:]).argmax(axis=-1))


@dataclass(frozen=True)
class Quantiles(Part):
    histograms: tuple[Histogram, ...] | None
    """None if there are too many groups and variables."""
    slack: Array | None = None
    """Groups × variables: how far saving can have put the weight up to any value off. None if it was never saved."""

    name = "quantiles"

    @classmethod
    def of(cls, batch: Batch) -> Self:
        n_groups, n_variables = len(batch.groups.labels), len(batch.schema.numeric)
        if not (most_bins := affordable_bins(n_groups, n_variables)):
            return cls(None)
        if not len(batch):
            return cls((_empty(Tally(tally_by(batch.groups.codes, n_groups, batch.layers))),) * n_variables)
        if isinstance(batch.numbers, SparseNumbers):
            return cls(tuple(_of_entries(batch, batch.numbers, most_bins)))
        groups, columns = (
            batch.groups.codes.astype(np.min_scalar_type(n_groups)),
            map(batch.numbers.column, range(n_variables)),
        )
        return cls(tuple(Histogram.of(values, groups, n_groups, batch.layers, most_bins) for values in columns))

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        held = [part.histograms for part in parts if part.histograms is not None]
        if len(held) < len(parts) or not (most_bins := affordable_bins(moves.n_groups, len(held[0]))):
            return cls(None)
        slack = _added_slack(parts, moves)
        if len(held) == 1 and np.array_equal(np.sort(moves.groups[0]), np.arange(moves.n_groups)):
            order = moves.groups[0].argsort()
            return cls(tuple(one.settled().of_groups(order) for one in held[0]), slack)
        return cls(tuple(Histogram.combine(same, moves, most_bins) for same in zip(*held, strict=True)), slack)

    def restricted(self, kept: Kept) -> Self:
        if self.histograms is None:
            return self
        histograms = (*self.histograms, _empty(kept.sizes))
        slack = None if self.slack is None else np.pad(self.slack, [(0, 0), (0, 1)])[:, kept.numeric]
        return type(self)(tuple(histograms[j] for j in kept.numeric), slack)

    def record(self) -> Record:
        if self.histograms is None:
            return {"histograms": None}
        settled = (one.settled().unlinked() for one in self.histograms)
        records = [{"bins": x.bins, "dropped_bits": x.dropped_bits, "tally": x.tally.layers} for x in settled]
        return {"histograms": records} | ({} if self.slack is None else {"earlier_slack": self.slack})

    @classmethod
    def from_record(cls, record: Record) -> Self:
        if record["histograms"] is None:
            return cls(None)
        found = tuple(Histogram(**one | {"tally": Tally(one["tally"])}) for one in record["histograms"])
        if not any(one.tally.is_weighted for one in found):
            return cls(found, record.get("earlier_slack"))
        return cls(found, np.column_stack([one.most_moved() for one in found]) + record.get("earlier_slack", 0))

    @property
    def n_cells(self) -> int:
        return sum(one.tally.layers.size for one in self.histograms or ())


def _added_slack(parts: Sequence[Quantiles], moves: Moves) -> Array | None:
    saved = [(part.slack, to) for part, to in zip(parts, moves.groups, strict=True) if part.slack is not None]
    if not saved:
        return None
    slacks, groups = map(np.concatenate, zip(*saved, strict=True))
    # A spare last line takes the groups that are sent to −1.
    np.add.at(total := np.zeros((moves.n_groups + 1, slacks.shape[1])), groups, slacks)
    return total[:-1]


def _of_entries(batch: Batch, numbers: SparseNumbers, most_bins: int) -> Iterator[Histogram]:
    """One row stands for all the zeros of a group that are not stored."""
    codes, n_groups = batch.groups.codes, len(batch.groups.labels)
    layers = np.ones((1, len(batch))) if batch.layers is None else batch.layers
    sizes = tally_by(codes, n_groups, layers)
    for rows, values in map(numbers.stored, range(len(batch.schema.numeric))):
        groups, own = codes.take(rows), layers.take(rows, axis=1)
        zeros = np.maximum(sizes - tally_by(groups, n_groups, own), 0)
        (more,) = zeros[0].nonzero()
        groups = np.append(groups, more).astype(np.min_scalar_type(n_groups))
        values, own = np.append(values, np.zeros(len(more))), np.hstack([own, zeros[:, more]])
        yield Histogram.of(values, groups, n_groups, own, most_bins)


def _empty(sizes: Tally) -> Histogram:
    return Histogram(np.zeros(0), 0, Tally(sizes.layers[..., None][..., :0]))


def affordable_bins(n_groups: int, n_variables: int) -> int:
    """It never grows with the groups, so no batch has coarser bins than all the rows will have. 0 for too few."""
    bins = min(_MOST_CELLS // max(n_groups * n_variables, 1), MOST_BINS)
    return bins if bins >= _FEWEST_BINS and n_variables <= limits.MOST_BINNED_VARIABLES else 0
