"""A seeded sample of the rows that depends neither on their order nor on how they are split.

A row is drawn if its key is small enough. The copies of a row share their key, so they are drawn all together or not
at all, and one common row could be missed or swamp the sample. The first pass therefore also adds up the rows' mass in
buckets of keys. If some buckets stand out, a second pass draws each distinct row with a chance that follows the mass of
its bucket, and weights it by the inverse of that chance.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.keys import row_keys
from partita.rows.reader import Scorer
from partita.sources.batches import to_batch
from partita.sources.chunk import Chunk, stack
from partita.sources.dataset import Dataset
from partita.sources.scoring import values_of
from partita.sources.source import InMemory
from partita.vocabulary.schema import Schema, source_columns

WHOLE_ROWS = 50_000
"""Up to this many rows are their own sample."""
_SAMPLED_CELLS, _FEWEST_ROWS = 2**25, 5_000
_BUCKET_BITS = (18, 21)
_PENDING_PARTS = 64
_KEYED_ROWS = 2**17


class Drawn(NamedTuple):
    """Each of the rows stands for `frequency` rows of weight `weights`."""

    rows: Chunk
    frequency: Array
    weights: Array
    keys: Array
    is_whole: bool
    """These are all the rows that count, in their order."""


class _Buckets(NamedTuple):
    places: Array | None
    """The bucket of each mass. None once there is one mass for each bucket."""
    mass: Array
    n_rows: int
    total_frequency: float


class _Drawing(NamedTuple):
    schema: Schema
    scorer: Scorer
    seed: int


def drawn(dataset: Dataset, scorer: Scorer, n: float, size: int, seed: int) -> Drawn:
    """About `size` of the `n` rows that count and can be scored, with the dataset's variables. All, if few."""
    schema, n_rows = dataset.schema, dataset.source.n_rows
    drawing = _Drawing(schema, scorer, seed)
    most = int(np.clip(_SAMPLED_CELLS // len(schema.variables), _FEWEST_ROWS, WHOLE_ROWS))
    if min(n, n_rows or n) > most:
        size, n_buckets = min(size, most), 2 ** int(np.clip(np.log2(n) - 2, *_BUCKET_BITS))
        rate = size / n
        look, request = partial(_first_look, drawing, rate, n_buckets), dataset.request
        if isinstance(dataset.source, InMemory) and not schema.categorical:
            # Numbers are keyed without a copy of them, so large chunks cost no memory, and save overhead.
            request = replace(request, rows=max(request.rows, _KEYED_ROWS))
        first, buckets = dataset.fold(look, partial(_added, n_buckets), request)
        if buckets.n_rows > most:
            if (chances := _uneven_chances(buckets, len(first.keys), rate, size)) is None:
                return _weighted(first, np.full(len(first.keys), rate), rate)
            second = dataset.fold(partial(_second_look, drawing, chances), _merged)
            return _weighted(second, chances[second.keys % n_buckets], rate)
    return dataset.fold(partial(_all_rows, drawing), lambda parts: _stacked(list(parts)))


def _uneven_chances(buckets: _Buckets, n_drawn: int, rate: float, size: int) -> Array | None:
    """For each bucket, the chance of its rows. None if the rows are so unlike that one chance serves for all."""
    n_buckets, n_filled = len(buckets.mass), np.count_nonzero(buckets.mass)
    if n_filled <= size:
        return np.ones(n_buckets)
    rows = buckets.mass * (buckets.total_frequency / buckets.mass.sum())
    usual = buckets.total_frequency / n_buckets
    if 2 * n_drawn > size and rows.max() < usual + 8 * np.sqrt(usual) + 8:
        return None
    # How many distinct rows share a bucket shows in the empty buckets, if there are any.
    sharing = -np.log1p(-n_filled / n_buckets) if n_filled < n_buckets else n_drawn / rate / n_buckets
    return np.asarray(np.minimum(rate * rows / (1 + sharing), 1))


def _weighted(sample: Drawn, chances: Array, rate: float) -> Drawn:
    """A row occurs about as often as it would in a plain sample, so that no test counts on more rows than were seen."""
    frequency = np.clip(np.rint(sample.frequency * rate / chances), 1, sample.frequency)
    return sample._replace(frequency=frequency, weights=sample.frequency * sample.weights / chances / frequency)


def _keyed(drawing: _Drawing, chunk: Chunk) -> tuple[Chunk, Batch, Array]:
    schema, _, seed = drawing
    chunk = chunk.coded(source_columns(schema.categorical, schema.answers))
    batch = to_batch(chunk, schema)
    return chunk, batch, row_keys(batch, seed)


def _all_rows(drawing: _Drawing, chunk: Chunk) -> Drawn:
    chunk, batch, keys = _keyed(drawing, chunk)
    return _chosen(drawing.scorer, chunk, batch, keys, np.arange(len(keys)))._replace(is_whole=True)


def _first_look(drawing: _Drawing, rate: float, n_buckets: int, chunk: Chunk) -> tuple[Drawn, _Buckets]:
    chunk, batch, keys = _keyed(drawing, chunk)
    places, frequency = (keys & (n_buckets - 1)).view(np.int64), batch.frequency
    buckets = _Buckets(places, frequency * batch.weights, len(keys), float(frequency.sum()))
    return _chosen(drawing.scorer, chunk, batch, keys, np.flatnonzero(keys < np.uint64(rate * 2**64))), buckets


def _second_look(drawing: _Drawing, chances: Array, chunk: Chunk) -> Drawn:
    chunk, batch, keys = _keyed(drawing, chunk)
    is_drawn = (keys >> 11) * 2.0**-53 < chances.take((keys & (len(chances) - 1)).view(np.int64))
    return _distinct(_chosen(drawing.scorer, chunk, batch, keys, np.flatnonzero(is_drawn)))


def _chosen(scorer: Scorer, chunk: Chunk, batch: Batch, keys: Array, rows: Array) -> Drawn:
    schema, places = batch.schema, batch.kept[rows]
    columns = dict(zip(schema.numeric, batch.numbers.take(rows).T, strict=True))
    # The sample holds the numbers as they were read, since a scorer transforms them itself.
    scaled = filter(schema.transform.scale_of, schema.transform.columns_for(schema.numeric))
    columns |= {name: chunk.numbers(name)[places] for name in scaled}
    columns |= {name: chunk.columns[name][places] for name in source_columns(schema.categorical, schema.answers)}
    taken = Chunk(columns, range(len(rows)), spelling=chunk.spelling)
    scored = np.flatnonzero(~np.isnan(values_of(scorer, taken)[0]))
    rows = rows[scored]
    return Drawn(_among(taken, scored), batch.frequency[rows], batch.weights[rows], keys[rows], is_whole=False)


def _among(chunk: Chunk, rows: Array) -> Chunk:
    columns = {name: column[rows] for name, column in chunk.columns.items()}
    return replace(chunk, columns=columns, positions=range(len(rows)))


def _stacked(parts: Sequence[Drawn]) -> Drawn:
    parts = [part for part in parts if len(part.keys)] or parts[:1]
    frequency, weights, keys = map(np.concatenate, zip(*(part[1:4] for part in parts), strict=True))
    return Drawn(stack([part.rows for part in parts]), frequency, weights, keys, parts[0].is_whole)


def _distinct(sample: Drawn) -> Drawn:
    """With the copies of a row as one, in the order of the keys."""
    places, keys = pd.factorize(sample.keys, sort=True)
    copies = np.empty(len(keys), dtype=np.intp)
    copies[places] = np.arange(len(places))
    frequency, mass = (np.bincount(places, x, len(keys)) for x in (sample.frequency, sample.frequency * sample.weights))
    return Drawn(_among(sample.rows, copies), frequency, mass / frequency, keys, is_whole=False)


def _merged(parts: Iterable[Drawn]) -> Drawn:
    pending: list[Drawn] = []
    for part in parts:
        pending.append(part)
        if len(pending) > _PENDING_PARTS or sum(len(one.keys) for one in pending) > 4 * WHOLE_ROWS:
            pending = [_distinct(_stacked(pending))]
    return _distinct(_stacked(pending))


def _added(n_buckets: int, parts: Iterable[tuple[Drawn, _Buckets]]) -> tuple[Drawn, _Buckets]:
    mass, totals = np.zeros(n_buckets), np.zeros(2)

    def samples() -> Iterable[Drawn]:
        for sample, buckets in parts:
            if buckets.places is None:
                np.add(mass, buckets.mass, out=mass)
            else:
                np.add.at(mass, buckets.places, buckets.mass)
            totals[:] += buckets.n_rows, buckets.total_frequency
            yield sample

    sample = _merged(samples())
    return sample, _Buckets(None, mass, int(totals[0]), totals[1])
