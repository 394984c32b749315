"""Which lines of a contingency table are subtotals, and which only look like them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.summary.sums import ENOUGH, Layout, Lines, Sum
from partita.vocabulary.names import folded, names_a_total

_ALL = re.compile(r"(all|both|tous|toutes|alle) \w+")
_BARE_TOTAL = re.compile(r"(grand )?total|all|ensemble|insgesamt")
_WORTH_A_NOTE = np.log(20)
_CELLS_THAT_SHOW_ROUNDING = 20
_MOST_BREAKDOWNS = 12


@dataclass(frozen=True)
class Subtotals:
    """The search among the rows of `counts`."""

    counts: Any
    labels: "pd.Index[Any]"

    @cached_property
    def lines(self) -> Lines:
        return Lines.of(self.counts)

    @cached_property
    def found(self) -> list[Sum]:
        found: list[Sum] = []
        while more := self._next(self._others(found), is_expected=bool(found)):
            found += more
        if any(len(one.parts) >= len(self._others(found)) for one in found):
            return found
        found += self._scattered(found)
        return found + self._copies(found)

    @cached_property
    def leaves(self) -> Array:
        return self._others(self.found)

    def covers_all(self, one: Sum) -> bool:
        return len(one.parts) >= len(self.leaves) - (one.line in self.leaves)

    def possible(self) -> list[int]:
        """The lines that add up, on counts too small to rule chance out."""
        return [] if self.found else [one.line for one in self._plain if len(one.parts) > 1 and one.net > _WORTH_A_NOTE]

    def overlapping(self) -> list[int]:
        """The largest sum, if it is that of the whole table while the lines that are left add up to more."""
        if not self.found or any(map(self.covers_all, self.found)):
            return []
        line = max((one.line for one in self.found), key=self.lines.totals.__getitem__)
        stated, left = self.lines.cells[line], self.lines.cells[self.leaves].sum(axis=0)
        times = round(left.sum() / stated.sum())
        is_repeated = times > 1 and np.abs(left - times * stated).sum() <= 0.001 * left.sum()
        is_the_total = self._is_the_total(line) and not np.allclose(left, stated, rtol=0.001)
        return [line] if is_repeated or is_the_total else []

    def breakdowns(self) -> list[Array]:
        """Blocks of lines with equal sums, as when the same people are counted by sex and again by age."""
        lines, leaves = self.lines, self.leaves
        totals = lines.totals[leaves].cumsum()
        for count in range(min(len(leaves) // 2, _MOST_BREAKDOWNS), 1, -1):
            shares = np.arange(1, count + 1) / count
            ends = np.searchsorted(totals, shares * totals[-1] * (1 - 1e-12))
            if (totals[ends] > shares * totals[-1] * (1 + 1e-11)).any():
                continue
            running = lines.cells[leaves].cumsum(axis=0)
            wanted = np.outer(shares, running[-1])
            # Sums that are the same all along are so by design, as in percentages or a balanced experiment.
            if not np.allclose(running[ends], wanted, rtol=1e-11, atol=0) or np.ptp(wanted[0]) <= lines.unit:
                continue
            blocks = np.split(leaves, ends[:-1] + 1)
            are_copies = len({tuple(np.sort(lines.totals[block])) for block in blocks}) == 1
            surprise = (count - 1) * lines.exact_surprise(wanted[0], leaves) - np.log(len(leaves))
            if min(map(len, blocks)) > 1 and not are_copies and surprise > (0 if self.overlapping() else 1.5 * ENOUGH):
                return [blocks[0], np.concatenate(blocks[1:])]
        return []

    def rounded(self) -> list[int]:
        """The sums that hold only if the figures were rounded."""
        return sorted(one.line for one in self.found if self.lines.gaps(one).any())

    def too_far_off(self) -> list[int]:
        """The rounded sums that are over 1 % out, where a few whole numbers are all that speaks for rounding."""
        lines = self.lines
        is_shown = lines.unit < 1 or np.count_nonzero(lines.cells) >= _CELLS_THAT_SHOW_ROUNDING
        if is_shown or all(map(self.covers_all, self.found)):
            return []
        return sorted(one.line for one in self.found if (lines.gaps(one) > 0.01 * lines.cells[one.line]).any())

    def nearly(self) -> list[Sum]:
        """The lines that look like sums and do not add up. Less is asked where the table is known to hold some."""
        # A large table with one wrong subtotal has others that are right.
        if len(self.leaves) > 20_000 or (self.lines.is_binned and not self.found):
            return []
        has_sums = any(not self.covers_all(one) for one in self.found)
        near = {
            one.line: one
            for one in self.lines.near_sums(self.leaves)
            if one.line not in self._parts
            and (
                one.net > ENOUGH
                or (one.surprise > 0 and (has_sums or self._is_named(one.line)) and self._is_close(one))
            )
        }
        return sorted(near.values(), key=lambda one: one.line)

    def suspects(self) -> list[int]:
        """Where a total does not add up: the lines that come close to being sums, on however little evidence."""
        return sorted(
            {one.line for one in self.lines.near_sums(self.leaves) if self._is_close(one)}
            - {one.line for one in self._plain}
        )

    def called_totals(self) -> list[int]:
        """Beside subtotals that add up, the lines that are called so and do not."""
        return (
            [line for line in self.leaves.tolist() if line not in self._parts and self._is_named(line)]
            if self.found
            else []
        )

    @cached_property
    def _parts(self) -> set[int]:
        return {part for one in self.found for part in one.parts.tolist()}

    @cached_property
    def _plain(self) -> list[Sum]:
        return self.lines.nested_sums(Layout(self._others([])))

    def _others(self, sums: Sequence[Sum]) -> Array:
        is_left = self.lines.totals > 0
        is_left[[one.line for one in sums]] = False
        return np.flatnonzero(is_left)

    def _next(self, alive: Array, *, is_expected: bool) -> list[Sum]:
        for number, layout in enumerate(self.lines.layouts(alive) if len(alive) > 2 else ()):
            sums = self.lines.nested_sums(layout) if number or is_expected else self._plain
            if believed := self._believed(sums, layout):
                return believed
        return []

    def _scattered(self, found: Sequence[Sum]) -> list[Sum]:
        """So many subsets can be tried that each sum must beat chance by itself, unless a named total explains all."""
        alive = self._others(found)
        sums = self.lines.scattered_sums(alive)
        if sums and len(sums[-1].parts) + len(sums) == len(alive) and self._is_the_total(sums[-1].line):
            return sums
        likely = [one for one in sums if one.net > 0]
        is_plain = sum(max(one.net, 0) for one in (*found, *likely)) > ENOUGH
        return [one for one in likely if is_plain or self._is_the_total(one.line)]

    def _copies(self, found: Sequence[Sum]) -> list[Sum]:
        """The subtotal of a single line is a copy of it, which the sums above them both leave out."""
        held, cells = {part for one in found for part in one.parts.tolist()}, self.lines.cells
        alive = self._others(found).tolist() if found else []
        originals = {cells[line].tobytes(): line for line in alive if line in held}
        copies = []
        for line in alive:
            if line not in held and (original := originals.get(cells[line].tobytes())) is not None:
                surprise = self.lines.exact_surprise(cells[line], parts := np.array([original]))
                copies.append(Sum(line, parts, surprise, surprise - 2 * np.log(len(alive))))
        return [one for one in copies if one.net > 0]

    def _believed(self, sums: list[Sum], layout: Layout) -> list[Sum]:
        """A sum is believed for its name, for its surprise, or because a believed one adds up only without it."""
        real = [one for one in sums if len(one.parts) > 1]
        if not real:
            return []
        seeds = [one for one in real if self._is_named(one.line) and (layout.n_alike == 1 or one.net > 0)]
        reach = len({line for one in sums for line in (one.line, *one.parts.tolist())})
        together = sum(one.surprise for one in real) - np.log(layout.n_alike)
        if len(real) > 1 and reach == len(layout.order) and together > ENOUGH and not layout.is_distant:
            return sums
        if sum(max(one.net, 0) for one in real) > ENOUGH:
            seeds += [one for one in sums if one.net > (0 if len(one.parts) > 1 else ENOUGH)]
        is_covered = np.zeros(len(self.labels), dtype=bool)
        for one in seeds:
            is_covered[one.parts] = True
        return [one for one in sums if is_covered[one.parts].all()]

    def _is_close(self, one: Sum) -> bool:
        return bool(self.lines.gaps(one).sum() <= 0.1 * self.lines.totals[one.line])

    def _is_the_total(self, line: int) -> bool:
        return _BARE_TOTAL.fullmatch(folded(self.labels[line])) is not None

    def _is_named(self, line: int) -> bool:
        label = self.labels[line]
        return (names_a_total(label) or bool(_ALL.fullmatch(folded(label)))) and not all_called_totals(self.labels)


def all_called_totals(labels: "pd.Index[Any]") -> bool:
    """A word that every key holds, as in F,TOTAL,BE, marks no line."""
    return all(map(names_a_total, labels))
