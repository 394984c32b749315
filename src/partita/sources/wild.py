"""A few values so far from all the others that they make most of a column's variance, such as a stray 999."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.sources.batches import to_batch
from partita.sources.chunk import Chunk
from partita.sources.dataset import Dataset
from partita.sources.sampling import Drawn
from partita.vocabulary.dates import date_text
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Schema

# A wild value lies beyond an empty stretch that is this many times as long as the range of the others.
_FAR = 3
# More rows than these, and than one in a thousand, can be a cluster of their own.
_FEW_ROWS, _MOST_ROWS = 9, 1000
# In a small table, at most one row in so many is a stray.
_ROWS_PER_STRAY = 20


class Wild(NamedTuple):
    name: str
    values: Array
    low: float
    high: float
    """The ends of the other values."""

    def note(self, *, is_capped: bool, is_date: bool) -> Note:
        values = [date_text(value) if is_date else f"{value:.15g}" for value in np.unique(self.values)]
        ends = {end: date_text(x) if is_date else f"{x:g}" for end, x in (("low", self.low), ("high", self.high))}
        return Note("wild_values_capped" if is_capped else "wild_values_kept", name=self.name, values=values, **ends)


def wild_values(dataset: Dataset, sample: Drawn, variances: dict[str, float], n: float) -> list[Wild]:
    """`variances` are those of all `n` rows. Only a column whose sample raises a doubt is read again."""
    names = [name for name in dataset.schema.numeric if not dataset.schema.transform.scale_of(name)]
    most = int(min(np.clip(n // 1000, _FEW_ROWS, _MOST_ROWS), n // _ROWS_PER_STRAY))
    columns = {name: sample.rows.numbers(name) for name in names}
    if sample.is_whole and sample.frequency.sum() == n:
        tails = {name: _tails(values, sample.frequency, most) for name, values in columns.items()}
    elif doubtful := [name for name in names if _is_doubtful(columns[name], variances[name])]:
        schema = replace(dataset.schema, numeric=tuple(doubtful))
        read = Dataset(dataset.source, schema).fold(partial(_tails_of, schema, most), partial(_merged, most))
        tails = dict(zip(doubtful, read, strict=True))
    else:
        return []
    found = (_wild(name, own, most) for name, own in tails.items())
    return [one for one in found if one and _squares(one) > n * variances[one.name] / 2]


def _squares(wild: Wild) -> float:
    return float(np.square(wild.values - (wild.low + wild.high) / 2).sum())


def _is_doubtful(values: Array, variance: float) -> bool:
    """Whether the sample lacks over half of the variance, once it is rid of any wild values of its own."""
    given = values[~np.isnan(values)]
    most = min(2 * _FEW_ROWS + len(given) // 1000, len(given) // _ROWS_PER_STRAY)
    wild = _wild("", _tails(given, np.ones(len(given)), most), most)
    return bool(given.size and (given.clip(wild.low, wild.high) if wild else given).var() < variance / 2)


def _wild(name: str, tails: Array, most: int) -> Wild | None:
    if len(tails) < 2 * (most + 1) or tails[most] == tails[-most - 1]:
        return None
    high, low = _last_ordinary(tails, most), -_last_ordinary(-tails[::-1], most)
    values = tails[(tails < low) | (tails > high)]
    return Wild(name, values, low, high) if values.size else None


def _last_ordinary(tails: Array, most: int) -> float:
    top = tails[-most - 1 :]
    return float(top[:-1][np.diff(top) > _FAR * (top[:-1] - tails[most])].min(initial=top[-1]))


def _tails(values: Array, frequency: Array, most: int) -> Array:
    """The `most` + 1 lowest values and as many of the highest, in order, with a row that repeats listed as often."""
    rows, size = np.flatnonzero(~np.isnan(values)), most + 1
    if len(rows) > 2 * size:
        order = rows[values[rows].argpartition([size, -size])]
        rows = np.append(order[:size], order[-size:])
    listed = np.sort(values[rows].astype(float).repeat(np.ceil(frequency[rows]).clip(max=2 * size).astype(np.intp)))
    return np.delete(listed, slice(size, max(len(listed) - size, size)))


def _tails_of(schema: Schema, most: int, chunk: Chunk) -> list[Array]:
    batch = to_batch(chunk, schema)
    return [_tails(chunk.numbers(name)[batch.kept], batch.frequency, most) for name in schema.numeric]


def _merged(most: int, parts: Iterable[Sequence[Array]]) -> list[Array]:
    whole: list[Array] = []
    for part in parts:
        joined = map(np.append, whole, part) if whole else part
        whole = [_tails(values, np.ones(len(values)), most) for values in joined]
    return whole
