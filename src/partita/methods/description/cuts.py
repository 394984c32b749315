"""Each numeric variable cut into ranges, and the groups' rows in each. The cuts ignore the groups."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from partita.inference.original_units import unlogged
from partita.methods.description.bounds import bound_between
from partita.numerics import Array, binning
from partita.store.archive import Record
from partita.summary.parts.quantiles import Histogram, Quantiles, first_to_reach
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary import limits
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import MISSING_LEVEL

_TAIL, _COMMON = 0.1, 0.05
# Variables are cut many at a time, but few enough to stay in the cache.
_CELLS_AT_A_TIME = 2**16


class Kind(StrEnum):
    LOWEST = auto()
    HIGHEST = auto()
    TAILS = auto()
    """The lowest and the highest together."""
    ZERO = auto()
    MISSING = auto()
    FAR = auto()
    """Far from the median of the row's own group. It checks `TAILS`, and is in no table."""


class Range(NamedTuple):
    variable: str
    kind: Kind
    level: str = ""
    """Empty for `TAILS`, whose wording is that of its two parts."""
    at_least: float = math.nan
    at_most: float = math.nan
    is_heap: bool = False
    """Zero is much commoner than the values next to it, and so is more than one point of a scale."""
    is_floor: bool = False
    """Zero is the lowest value."""


@dataclass(frozen=True)
class Cuts:
    ranges: tuple[Range, ...]
    """A variable's `TAILS` come right after its `LOWEST` and `HIGHEST`, and before its `FAR`."""
    tally: Tally
    """Groups × ranges × 2: the rows in each range, and the rows that it is compared with."""
    notes: tuple[Note, ...]
    n_unlisted: int = 0
    """The variables whose zeros were compared too, and showed nothing."""

    @classmethod
    def of(cls, summary: Summary, variables: Collection[str]) -> Self:
        found: list[tuple[Range, Array]] = []
        quantiles, schema = summary.part(Quantiles), summary.schema
        histograms = zip(schema.numeric, (quantiles and quantiles.histograms) or (), strict=False)
        # The mean says all that there is to say about two values.
        cut = [(name, one) for name, one in histograms if name in variables and len(one.bins) > 2]
        # A range of log-ratios is no range of the part.
        cut = [(name, one) for name, one in cut if name not in schema.transform.parts]
        step = max(_CELLS_AT_A_TIME // max((one.tally.layers.size for _, one in cut), default=1), 1)
        for start in range(0, len(cut), step):
            found += _ranges_of(dict(cut[start : start + step]), schema.dates, schema.transform.logged)
        found += [(one, cells) for one, cells in _gaps(summary) if one.variable in variables]
        layers = np.zeros((*summary.sizes.layers.shape, len(found), 2))
        for j, (_, cells) in enumerate(found):
            layers[:, :, j] = cells
        return cls(tuple(one for one, _ in found), Tally(layers), _notes(summary))

    def with_zeros(self, names: Sequence[str], tally: Tally, n_unlisted: int) -> Self:
        """Those of variables that are never negative, and have no ranges yet."""
        ranges = (Range(name, Kind.ZERO, "0", 0.0, 0.0, is_floor=True) for name in names)
        layers = np.concatenate([self.tally.layers, tally.layers], axis=2)
        return type(self)((*self.ranges, *ranges), Tally(layers), self.notes, n_unlisted)

    def record(self) -> Record:
        ranges = [one._asdict() for one in self.ranges]
        return {"ranges": ranges, "tally": self.tally.layers, "notes": self.notes, "n_unlisted": self.n_unlisted}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        ranges = (Range(**one | {"kind": Kind(one["kind"])}) for one in record["ranges"])
        return cls(tuple(ranges), Tally(record["tally"]), record["notes"], record.get("n_unlisted", 0))


def _notes(summary: Summary) -> tuple[Note, ...]:
    if quantiles := summary.part(Quantiles):
        if len(summary.schema.numeric) > limits.MOST_BINNED_VARIABLES:
            return (Note("too_wide_for_ranges", most=limits.MOST_BINNED_VARIABLES),)
        return (Note("too_many_for_ranges"),) if quantiles.histograms is None else ()
    # Clusters are never binned, and a summary that lacks the higher sums has a note of its own.
    is_expected = summary.schema.groups_are_clusters or summary.moments.complete.higher is None
    return (Note("no_quantiles"),) if summary.schema.numeric and not is_expected else ()


def _gaps(summary: Summary) -> Iterator[tuple[Range, Array]]:
    if summary.moments.incomplete is None:
        return
    present, sizes = summary.moments.available.tally.layers, summary.sizes.layers
    missing = np.maximum(sizes[..., None] - present, 0)
    # Sums of weights leave a rounding error where nothing is missing.
    missing *= missing[0] > 0
    for j in np.flatnonzero(missing[0].any(axis=0) & present[0].any(axis=0)):
        cells = np.stack([missing[..., j], present[..., j]], axis=2)
        yield Range(summary.schema.numeric[j], Kind.MISSING, MISSING_LEVEL), cells


def _ranges_of(
    histograms: Mapping[str, Histogram], dates: Collection[str], logged: Collection[str]
) -> Iterator[tuple[Range, Array]]:
    """Each range, with its tally. Arrays have a line for each variable, which empty bins fill up."""
    each = list(histograms.values())
    sizes, dropped_bits = np.array([(len(one.bins), one.dropped_bits) for one in each]).T[..., None]
    places = np.arange(sizes.max())
    bins = np.zeros((len(each), len(places)))
    tally = Tally(np.zeros((len(each[0].tally.layers), len(each), len(each[0].tally.count), len(places))))
    for j, one in enumerate(each):
        bins[j, : len(one.bins)], tally.layers[:, j, :, : len(one.bins)] = one.bins, one.tally.layers
    (least, most), weight = binning.ends(bins, dropped_bits), tally.weight.sum(axis=1)
    shares, backward = weight / weight.sum(axis=1, keepdims=True), sizes - 1 - places
    n_low = _tail_lengths(shares, least, dropped_bits)
    n_high = _tail_lengths(np.take_along_axis(shares, backward, 1), np.take_along_axis(most, backward, 1), dropped_bits)
    is_low, is_high, is_zero = places < n_low[:, None], backward < n_high[:, None], (bins == 0) & (backward >= 0)
    masks = [x[:, None] for x in (is_low, is_high, is_low | is_high, is_zero)]
    with np.errstate(invalid="ignore"):  # Σw³ may have overflowed.
        lows, highs, tails, zeros, far = (
            np.stack([np.vecdot(tally.layers, side.astype(float)) for side in (inside, ~inside)], axis=-1)
            for inside in (*masks, _far_from_own_median(tally, least / 2 + most / 2))
        )
    is_common = is_zero & (shares.round(9) >= _COMMON) & (tally.count.sum(axis=1) > 1)
    low_ends, high_starts = n_low.tolist(), (sizes[:, 0] - n_high).tolist()
    for j, (name, end, start) in enumerate(zip(histograms, low_ends, high_starts, strict=True)):
        if name in logged:
            least[j], most[j] = unlogged(least[j]), unlogged(most[j])
        if end:
            low = bound_between(most.item(j, end - 1), least.item(j, end), is_date=name in dates)
            yield Range(name, Kind.LOWEST, low.wording, -math.inf, low.last), lows[:, j]
        if n_high[j]:
            high = bound_between(least.item(j, start), most.item(j, start - 1), is_date=name in dates)
            yield Range(name, Kind.HIGHEST, high.wording, high.last, math.inf), highs[:, j]
        if n_high[j] and 0 < end < start:
            yield Range(name, Kind.TAILS, "", high.last, low.last), tails[:, j]
            yield Range(name, Kind.FAR), far[:, j]
        for zero in () if name in dates or name in logged else is_common[j].nonzero()[0].tolist():
            is_heap = bool(round(shares[j, zero] / shares[j, abs(places - zero) == 1].max(), 9) > 3)
            yield Range(name, Kind.ZERO, "0", 0.0, 0.0, is_heap, zero == 0), zeros[:, j]


def _tail_lengths(shares: Array, starts: Array, dropped_bits: Array) -> Array:
    """How many of the first bins come nearest to a tenth. 0 if ties make every tail hold half of the values."""
    reached = shares[:, :-1].cumsum(axis=1)
    misses = np.where(reached.round(9) < 0.5, _miss(reached, _TAIL), np.inf)
    # The ends of bins are binary fractions, most of which take many digits to write.
    digits, is_near = np.full(misses.shape, np.inf), (misses < 0.1) & (dropped_bits > 0)
    digits[is_near] = list(map(_digits, starts[:, 1:][is_near].tolist()))
    misses[digits > digits.min(axis=1, keepdims=True)] = np.inf
    return np.where(np.isfinite(misses.min(axis=1)), misses.argmin(axis=1) + 1, 0)


@lru_cache(maxsize=4096)
def _digits(end: float) -> int:
    """A bin's far end is one float short of the round number. Variables of one scale share their ends."""
    return min(len(repr(end)), len(repr(math.nextafter(end, math.copysign(math.inf, end)))))


def _miss(shares: Array, wanted: float) -> Array:
    # Rounded, so that the order in which weights were added cannot break a tie.
    return np.asarray(np.abs(np.log(np.maximum(shares, 1e-300) / wanted)).round(9))


def _far_from_own_median(tally: Tally, middles: Array) -> Array:
    """For each group, its bins of about as many values as the two tails hold, but where a shift changes nothing."""
    medians = np.take_along_axis(middles, first_to_reach(tally.weight, 0.5 - 1e-12), axis=1)
    distances, lines = np.abs(middles[:, None] - medians[..., None]), np.arange(len(middles))
    flat = distances.reshape(len(lines), -1)
    order = flat.argsort(axis=1)[:, ::-1]
    last = first_to_reach(np.take_along_axis(tally.weight.reshape(flat.shape), order, axis=1), 2 * _TAIL - 1e-9)
    return np.asarray((distances >= flat[lines, order[lines, last]][:, None, None]) & (distances > 0))
