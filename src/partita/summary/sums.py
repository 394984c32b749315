"""Finding the lines of a table that are sums of other lines, and weighing each against chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from partita.numerics import Array
from partita.numerics.threads import serial_blas
from partita.summary.subsets import subset_with_sum

ENOUGH = np.log(300)
"""The surprise at which sums are believed."""

_CELLS_AS_THEY_ARE = 50_000
_BINS = 8
_LINES_FOR_WEAK_SUMS = 2000
_LINES_FOR_DISTANT_SUMS = 40
_LONGEST_STRIDE = 64
_FEW = 10
_LINES_FOR_SCATTERED_SUMS = 150
# The work doubles with every two candidates, so only the few lines that dwarf the rest get many.
_CANDIDATES, _CANDIDATES_OF_A_GIANT, _GIANTS = 20, 36, 3


class Sum(NamedTuple):
    line: int
    parts: Array
    surprise: float
    """Minus the log of the chance that these lines would agree so well by accident."""
    net: float
    """The same, allowing for all the places that were tried."""


class Layout(NamedTuple):
    """An order of the lines in which the parts of a sum would be neighbours."""

    order: Array
    n_alike: int = 1
    """How many such layouts are tried."""
    is_distant: bool = False
    """The sum itself may be anywhere."""


@dataclass(frozen=True)
class Lines:
    cells: Array
    is_binned: bool

    @classmethod
    def of(cls, counts: Any) -> Self:
        """A large table is searched on a few sums of its columns, since sums of lines hold there too."""
        width = counts.shape[1]
        is_binned = counts.shape[0] * width > _CELLS_AS_THEY_ARE and width > _BINS
        if is_binned:
            bins = np.eye(_BINS)[np.arange(width) % _BINS]
            # BLAS's own threads would go on spinning, in the way of the pool that finds the axes.
            with serial_blas():
                counts = counts @ bins
        cells = counts if isinstance(counts, np.ndarray) else counts.toarray()
        return cls(np.where(np.isfinite(cells) & (cells > 0), cells, 0), is_binned)

    @cached_property
    def totals(self) -> Array:
        return np.asarray(np.einsum("ij->i", self.cells))

    @cached_property
    def unit(self) -> float:
        """What the cells were rounded to, such as 0.1, 1 or 5."""
        sample = self.cells[:: max(self.cells.size // 10_000, 1)]
        for scale in 10 ** np.arange(7):
            whole = np.rint(sample * scale)
            if np.abs(sample * scale - whole).max() < 1e-6 and whole.max() < 2**53:
                return float(max(np.gcd.reduce(whole.astype(np.int64), axis=None), 1) / scale)
        return 1e-9 * float(sample.max())

    def rounding(self, stated: Array, n_parts: Any) -> Array:
        """How far a published cell may be from the sum of its parts. Round figures such as 40 and 50 get no slack."""
        most = self.unit * np.floor(1.2 * np.sqrt(n_parts + 1)) * (n_parts > 1)
        return np.asarray(np.minimum(most, np.maximum(0.02 * stated, min(self.unit, 5) * (stated > 4 * self.unit))))

    def layouts(self, alive: Array) -> Iterator[Layout]:
        """As they stand; every second, third, … line, as where two classifications are crossed; then apart."""
        yield Layout(alive)
        if len(alive) <= _LINES_FOR_WEAK_SUMS and not self.is_binned:
            strides = range(2, min(len(alive) // 3, _LONGEST_STRIDE) + 1)
            # A crossing has the same lines in each block, and perhaps one total besides.
            for stride in (stride for stride in strides if min(len(alive) % stride, len(self.cells) % stride) <= 1):
                yield Layout(alive[np.argsort(np.arange(len(alive)) % stride, kind="stable")], 4 * len(strides))
        if 3 < len(alive) <= _LINES_FOR_DISTANT_SUMS:
            yield Layout(alive, 2 * len(alive), is_distant=True)

    def nested_sums(self, layout: Layout) -> list[Sum]:
        """Every sum that fits, however weakly: first those of plain lines, then those that hold such sums."""
        found: list[Sum] = []
        holder = np.full(len(self.cells), -1)
        while True:
            is_sum = np.zeros(len(self.cells), dtype=bool)
            for one in sorted(self.sums(layout), key=lambda one: (len(one.parts) == 1, -one.surprise, one.line)):
                if is_sum[one.line] or is_sum[one.parts].any():
                    continue
                if (outer := holder[one.line]) >= 0:
                    # The last part of a sum may have parts of its own, beyond the others.
                    held = holder[one.parts]
                    if len(one.parts) == 1 or (held == outer).any() or (one.net < 0 and (held >= 0).any()):
                        continue
                    found = [_opened(other, one) for other in found]
                if len(one.parts) > 1:
                    holder[one.parts] = len(found) if outer < 0 else outer
                is_sum[one.line] = True
                found.append(one)
            if not is_sum.any():
                return found
            layout = layout._replace(order=layout.order[~is_sum[layout.order]])

    def scattered_sums(self, alive: Array) -> list[Sum]:
        """The exact sums of lines that stand anywhere, smallest first. A sum is no part of a later one."""
        if not 2 < len(alive) <= _LINES_FOR_SCATTERED_SUMS or self.is_binned or self.unit < 1e-6:
            return []
        whole, pool, found = np.rint(self.cells / self.unit), alive, []
        by_size = alive[np.argsort(self.totals[alive], kind="stable")]
        giants = by_size[-_GIANTS:][self.totals[by_size[-_GIANTS:]] > 8 * np.median(self.totals[alive])]
        for line in by_size.tolist():
            smaller = pool[(whole[pool] <= whole[line]).all(axis=1) & (self.totals[pool] < self.totals[line])]
            most = _CANDIDATES_OF_A_GIANT if line in giants else _CANDIDATES
            near = np.sort(smaller[np.argsort(np.abs(smaller - line), kind="stable")[:most]])
            trials = np.log(len(alive) * 2.0 ** len(near))
            if len(near) > _FEW and self.exact_surprise(self.cells[line], near) + ENOUGH < trials:
                continue
            if (taken := subset_with_sum(whole[near], whole[line])) is not None and len(taken) > 1:
                surprise = self.exact_surprise(self.cells[line], near[taken])
                found.append(Sum(line, near[taken], surprise, surprise - trials))
                pool = pool[pool != line]
        return found

    def exact_surprise(self, stated: Array, parts: Array) -> float:
        gaps = np.zeros((1, len(stated)))
        (surprise,) = self._surprise(stated[None], gaps, gaps == 0, np.array([len(parts)]))
        if len(parts) > _FEW:
            # Sums of many lines scatter as widely as the lines differ, which is more than the noise of counts.
            spreads = np.linalg.svd(self.cells[parts] / self.unit, compute_uv=False)[: len(parts) // 3]
            surprise = max(surprise, np.log(np.maximum(spreads, 1)).sum())
        return float(surprise) if len(parts) == 1 or self._vary(parts) else 0.0

    def gaps(self, one: Sum) -> Array:
        stated = self.cells[one.line]
        gaps = np.abs(stated - self.cells[one.parts].sum(axis=0))
        return np.asarray(gaps * (gaps > 1e-9 * stated))

    def near_sums(self, alive: Array) -> Iterator[Sum]:
        """The lines that fit in half of their cells, or in all of them to within 2 %."""
        largest = np.argsort(-self.cells.sum(axis=0))[:2]
        for guide in (self.totals, *self.cells.T[largest]):
            yield from (one for one in self.sums(Layout(alive), guide) if len(one.parts) > 1)

    def sums(self, layout: Layout, near_by: Array | None = None) -> Iterator[Sum]:
        trials = np.log(2 * max(len(layout.order), 1) * layout.n_alike)
        for order in [layout.order] if layout.is_distant else [layout.order, layout.order[::-1]]:
            at, start, stop = _runs((self.totals if near_by is None else near_by)[order], layout.is_distant)
            if near_by is None:
                at, start, stop = self._of_equal_total(order, at, start, stop)
            if not len(at):
                continue
            running = np.concatenate([np.zeros((1, self.cells.shape[1])), self.cells[order].cumsum(axis=0)])
            stated, n_parts = self.cells[order[at]], (stop - start)[:, None]
            gaps = np.abs(stated - (running[stop] - running[start]))
            agrees = gaps <= self.rounding(stated, n_parts) + 1e-12 * running[-1] + 1e-9 * stated
            fits = agrees.all(axis=1)
            if near_by is not None:
                is_close = (gaps <= 0.02 * stated).all(axis=1)
                fits = is_close | (2 * (agrees & (stated > 0)).sum(axis=1) >= (stated > 0).sum(axis=1))
                agrees |= is_close[:, None]
            (kept,) = np.nonzero(fits)
            surprises = self._surprise(stated[kept], gaps[kept], agrees[kept], n_parts[kept, 0])
            for i, surprise in zip(kept, surprises, strict=True):
                if surprise > trials or len(order) <= _LINES_FOR_WEAK_SUMS:
                    line, parts = int(order[at[i]]), np.sort(order[start[i] : stop[i]])
                    surprise = surprise if len(parts) == 1 or self._vary(parts) else 0.0
                    yield Sum(line, parts, float(surprise), float(surprise - trials))

    def _of_equal_total(self, order: Array, at: Array, start: Array, stop: Array) -> tuple[Array, Array, Array]:
        """A cheap sieve, which leaves few runs to be compared cell by cell."""
        totals = self.totals[order]
        running = np.concatenate([[0], totals.cumsum()])
        slack = self.cells.shape[1] * self.rounding(totals[at], stop - start) + 1e-9 * running[-1]
        fits = np.abs(totals[at] - (running[stop] - running[start])) <= slack
        return at[fits], start[fits], stop[fits]

    def _surprise(self, stated: Array, gaps: Array, agrees: Array, n_parts: Array) -> Array:
        """Some run matches one cell fairly easily. Each other cell must then beat the noise of counts."""
        window = self.unit + 2 * np.where(agrees, gaps, 0).max(axis=1, initial=0)
        noise = np.sqrt(4 * np.pi * min(self.unit, 1) * stated)
        each = np.log(np.maximum(noise / window[:, None], 1)) * agrees
        size = (stated * agrees).sum(axis=1) / (window * np.maximum(n_parts - 1, 1))
        # A cell that disagrees could have been any of them.
        excuses = (~agrees).sum(axis=1) * np.log(2 * stated.shape[1])
        return np.asarray(np.log(np.maximum(size, 1)) + each.sum(axis=1) - each.max(axis=1, initial=0) - excuses)

    def _vary(self, parts: Array) -> bool:
        """Among lines of one profile, any whose total fits would pass for a sum."""
        cells = self.cells[parts]
        expected = np.outer(self.totals[parts], cells.sum(axis=0)) / cells.sum()
        is_many = (len(parts) - 1) * (cells.shape[1] - 1) > 5
        return bool(np.abs(cells - expected).max() > (min(self.unit, 1) if is_many else 1e-9 * cells.max()))


def _opened(outer: Sum, inner: Sum) -> Sum:
    """The outer sum, with the parts of the inner one in its place."""
    is_other = outer.parts != inner.line
    return outer if is_other.all() else outer._replace(parts=np.union1d(outer.parts[is_other], inner.parts))


def _runs(sizes: Array, is_distant: bool) -> tuple[Array, Array, Array]:
    """For each line, the run after it whose sizes add up closest to its own; or one from each start."""
    at = np.arange(len(sizes))
    at, start = (np.repeat(at, len(at)), np.tile(at, len(at))) if is_distant else (at, at + 1)
    running = np.concatenate([[0], sizes.cumsum()])
    wanted = running[start] + sizes[at]
    stop = np.searchsorted((running[1:] + running[:-1]) / 2, wanted)
    is_run = (stop > start + is_distant) & ((at < start) | (at >= stop))
    return at[is_run], start[is_run], stop[is_run]
