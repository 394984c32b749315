"""The first numeric variable against every variable, each time over the rows that have both."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs
from partita.rows.batch import Batch
from partita.store.archive import Record
from partita.summary.cross_powers import combine_power_sums, power_sums
from partita.summary.gathering import complete_moments
from partita.summary.moments import Detail, Moments, combine_moments
from partita.summary.parts.design import Design
from partita.summary.parts.moments import checked
from partita.summary.parts.part import Kept, Moves, Part
from partita.summary.tally import Tally, packed, packs
from partita.vocabulary.errors import DataError

# With more variables at a time, the products between them, which go unused, would cost too much.
_TOGETHER = 11
_ROWS_IN_A_CELL = 256


@dataclass(frozen=True)
class TargetMoments(Part):
    pairs: Moments
    """A line for each numeric variable, of the target and that variable."""
    by_level: Moments
    """A line for each level of each categorical variable, of the target alone."""
    powers: Array
    """For each line of `pairs`, the `power_sums` of its two variables."""
    design: Design | None = None
    """With a unit: the design of the rows that have the target."""

    name = "target"

    @classmethod
    def of(cls, batch: Batch) -> Self:
        # A column is fetched when it is needed, since that can take a copy.
        names, column = batch.schema.numeric, batch.numbers.column
        with np.errstate(invalid="ignore", over="ignore"):
            unfinished = [j for j in range(len(names)) if not np.isfinite(np.einsum("i->", column(j)))]
        if infinite := [names[j] for j in unfinished if np.isinf(column(j)).any()]:
            raise DataError("infinite_value", name=infinite[0])
        has_target = ~np.isnan(column(0))

        def among(variables: list[int], rows: Array | None) -> tuple[Array, Array | None]:
            """The values and layers of these rows, or of all."""
            values, layers = (
                np.array([column(j) if rows is None else column(j).take(rows) for j in variables]),
                batch.layers,
            )
            return values, layers if layers is None or rows is None else layers.take(rows, axis=1)

        def moments(variables: list[int], values: Array, layers: Array | None, runs: Runs, detail: Detail) -> Moments:
            with np.errstate(invalid="ignore", over="ignore"):
                # `power_sums` has all that the tests of pairs need.
                found = complete_moments(values.T, runs, layers, detail, for_tests=detail is Detail.SQUARES)
            return checked(found, [names[j] for j in variables])

        pairs, powers, places = [], [], []
        for variables, has_all in _on_the_same_rows(batch, unfinished, has_target):
            values, layers = among(variables, None if has_all.all() else np.flatnonzero(has_all))
            values.flags.writeable = False
            together = moments(variables, values, layers, Runs(np.array([values.shape[1]])), Detail.BY_GROUP)
            pairs.append(_first_with_each(together))
            powers.append(power_sums(values, layers, pairs[-1]))
            places += variables
        lines = np.unique(places, return_index=True)[1]
        by_level = [moments([0], *among([0], np.arange(0)), Runs(np.arange(0)), Detail.SQUARES)]
        rows, sizes = None if has_target.all() else np.flatnonzero(has_target), [len(x.labels) for x in batch.levels]
        # One sort by a few variables together serves each of them.
        for pack in packs(sizes, len(batch) // _ROWS_IN_A_CELL):
            shape = [sizes[j] for j in pack]
            cells = packed([batch.levels[j].codes for j in pack], shape)
            runs, order = Runs.sorting(cells if rows is None else cells[rows], math.prod(shape))
            joint = moments([0], *among([0], order if rows is None else rows[order]), runs, Detail.SQUARES)
            levels = np.indices(shape).reshape(len(pack), -1)
            by_level += [combine_moments([joint], [own], size) for own, size in zip(levels, shape, strict=True)]
        design = Design.of(batch if rows is None else batch.among(rows)) if batch.units else None
        return cls(_stacked(pairs).of_groups(lines), _stacked(by_level), np.concatenate(powers)[lines], design)

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        same = np.arange(len(parts[0].pairs.origin))
        pairs = combine_moments([part.pairs for part in parts], [same] * len(parts), len(same))
        return cls(
            pairs,
            combine_moments([part.by_level for part in parts], moves.all_levels, sum(moves.n_levels)),
            combine_power_sums([part.powers for part in parts], [part.pairs for part in parts], pairs),
            parts[0].design and Design.combine([part.design for part in parts if part.design], moves),
        )

    def restricted(self, kept: Kept) -> Self:
        return type(self)(
            self.pairs.of_groups(kept.numeric),
            self.by_level.of_groups(kept.levels),
            self.powers[kept.numeric],
            self.design and self.design.restricted(kept),
        )

    def record(self) -> Record:
        design = {"design": self.design.record()} if self.design else {}
        return {"pairs": self.pairs.record(), "by_level": self.by_level.record(), "powers": self.powers, **design}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        design = Design.from_record(record["design"]) if "design" in record else None
        return cls(
            Moments.from_record(record["pairs"]), Moments.from_record(record["by_level"]), record["powers"], design
        )


def _on_the_same_rows(batch: Batch, unfinished: Sequence[int], has_target: Array) -> Iterator[tuple[list[int], Array]]:
    """Sets of variables that start with the target, each with the rows that have them. Only `unfinished` have gaps."""
    has_both = {j: has_target & ~np.isnan(batch.numbers.column(j)) for j in unfinished}
    gapped = {j: rows for j, rows in has_both.items() if not np.array_equal(rows, has_target)}
    whole = [j for j in range(1, len(batch.schema.numeric)) if j not in gapped]
    for start in range(0, max(len(whole), 1), _TOGETHER):
        yield [0, *whole[start : start + _TOGETHER]], has_target
    yield from (([0, j], rows) for j, rows in gapped.items())


def _first_with_each(together: Moments) -> Moments:
    """A line for each variable, from the moments of one group."""
    assert together.products is not None
    others = np.arange(together.origin.shape[1])
    pairs = np.column_stack([np.zeros_like(others), others])
    return Moments(
        Tally(together.tally.layers.repeat(len(pairs), axis=1)),
        together.origin[0][pairs],
        together.offset[0][pairs],
        together.squares[0][pairs],
        products=together.products[0][pairs[:, :, None], pairs[:, None]],
    )


def _stacked(parts: Sequence[Moments]) -> Moments:
    edges = np.cumsum([0, *(len(part.origin) for part in parts)])
    return combine_moments(parts, np.split(np.arange(edges[-1]), edges[1:-1]), edges[-1])
