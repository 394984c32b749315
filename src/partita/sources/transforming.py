"""Logarithms and centred log-ratios, taken as the numbers leave a chunk."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Numbers
from partita.sources.chunk import Chunk
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.transform import Transform

UNFIT_VALUES = "unfit_for_scale"
_CAUSES = ("zeros_under_scale", "negatives_under_scale", "infinities_under_scale", "gaps_under_scale")
# Martín-Fernández, Barceló-Vidal and Pawlowsky-Glahn's fraction of a limit of detection.
_ADVISED_FRACTION = 0.65


class Transformed(NamedTuple):
    numbers: Numbers
    totals: Array | None = None
    """Each row's sum of the parts of a composition."""
    is_unfit: Array | None = None
    """The rows with a value that has no logarithm, or with only some of their parts. Those numbers are NaN."""


def transformed(chunk: Chunk, names: Sequence[str], transform: Transform) -> Transformed:
    """These variables as they are analysed."""
    scaled = set(transform.names)
    wanted = [name for name in transform.columns_for(names) if name in scaled] if scaled else []
    if not wanted and not transform.bounds:
        return Transformed(chunk.all_numbers(names))
    logs, totals, parts = {}, np.zeros(len(chunk)), set(transform.parts)
    is_unfit, n_gaps, centre = np.zeros(len(chunk), dtype=bool), np.zeros(len(chunk), np.int32), np.zeros(len(chunk))
    # In an order of their own, so that the sums do not depend on which variables are asked for.
    for name in sorted(wanted):
        values = with_zeros_replaced(chunk, name, transform)
        if np.isinf(values).any():
            is_unfit |= np.isinf(values)
            values = np.where(np.isinf(values), np.nan, values)
        if (has_no_log := values <= 0).any():
            is_unfit, values = is_unfit | has_no_log, np.where(has_no_log, np.nan, values)
        logs[name] = np.log(values)
        if name in parts:
            centre += logs[name]
            totals += values
            n_gaps += np.isnan(values)
    if has_parts := not parts.isdisjoint(logs):
        is_unfit |= (n_gaps > 0) & (n_gaps < len(parts))
        centre /= len(parts)
        for name in parts:
            logs[name] -= centre
    numbers = Numbers([logs[name] if name in logs else _bounded(chunk, name, transform) for name in names], len(chunk))
    return Transformed(numbers, totals if has_parts else None, is_unfit if is_unfit.any() else None)


def _bounded(chunk: Chunk, name: str, transform: Transform) -> Array:
    values = chunk.numbers(name)
    return values.astype(float).clip(*transform.bounds[name]) if name in transform.bounds else values


def with_zeros_replaced(chunk: Chunk, name: str, transform: Transform) -> Array:
    values = np.ascontiguousarray(chunk.numbers(name), dtype=float)
    return np.where(values == 0, transform.zero_as[name], values) if name in transform.zero_as else values


class Unfit(NamedTuple):
    """What keeps some columns from being transformed. Each array has an entry for each column."""

    names: Sequence[str]
    counts: Array
    """The zeros, the negative values, the infinite ones, and the gaps beside other parts."""
    least: Array
    """The smallest positive value."""

    @classmethod
    def of(cls, chunk: Chunk, variables: Sequence[str], transform: Transform, rows: Array) -> "Unfit":
        names = [name for name in transform.columns_for(variables) if transform.scale_of(name)]
        values = np.array([with_zeros_replaced(chunk, name, transform)[rows] for name in names])
        is_part = np.isin(names, transform.parts)
        is_gap = np.isnan(values) & is_part[:, None] & ~np.isnan(values[is_part]).all(axis=0)
        counts = np.array([values == 0, values < 0, values == np.inf, is_gap]).sum(axis=2)
        return cls(names, counts, np.min(values, axis=1, where=values > 0, initial=np.inf))

    @classmethod
    def merged(cls, parts: Iterable["Unfit"]) -> "Unfit":
        names, counts, least = zip(*parts, strict=True)
        return cls(names[0], np.sum(counts, axis=0), np.min(least, axis=0))

    def error(self) -> DataError:
        causes = []
        for code, counts in zip(_CAUSES, self.counts, strict=True):
            if (found := np.flatnonzero(counts)).size:
                columns = [Note("column_with_count", name=self.names[j], count=counts[j]) for j in found.tolist()]
                causes.append(Note(code, columns=columns, advised=self._advised(found)))
        names = [name for name, counts in zip(self.names, self.counts.T, strict=True) if counts.any()]
        return DataError(UNFIT_VALUES, names=names, causes=causes, text=" ".join(causes))

    def _advised(self, columns: Array) -> str:
        least = self.least[columns].min()
        advised = _ADVISED_FRACTION * (least if np.isfinite(least) else min(self.least.min(), 1))
        return np.format_float_positional(advised, 2, fractional=False, trim="-")
