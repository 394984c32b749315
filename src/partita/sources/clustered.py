"""The passes that give every row its cluster: to refine the centres, describe the clusters, and label the rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.assignment import Assignment, HeldLabels, as_labels, most_typical, nearest_of_each
from partita.rows.batch import Coded
from partita.rows.keys import row_keys
from partita.rows.labels import clean_label
from partita.sources.batches import to_batch
from partita.sources.chunk import Chunk
from partita.sources.columns import as_objects
from partita.sources.dataset import Dataset
from partita.sources.detect.identifiers import identifying_column
from partita.sources.engines import Engine
from partita.sources.files.paths import reading_errors
from partita.sources.files.writing import Parts
from partita.sources.origin import Origin
from partita.sources.scoring import naming_column, row_labels, values_of
from partita.sources.source import InMemory, Request, Source
from partita.summary.parts.part import Needs
from partita.summary.summary import Summary, merged
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Schema

T = TypeVar("T")
_MOST_ROUNDS = 10
# A round that gains under this share of the inertia between clusters is the last.
_LEAST_GAIN = 1e-3
_WRITTEN_CELLS = 2**21
# Up to so many, one product adds up their scores faster than a count for each axis.
_FEW_CLUSTERS = 8


class _Placed(NamedTuple):
    scores: Array
    """Axes × rows."""
    clusters: Array
    """From 0, with −1 for a row that was left out."""
    mass: Array | None


def _placed(rule: Assignment, chunk: Chunk) -> _Placed:
    schema, scores = rule.schema, values_of(rule.on_axes, chunk)[: rule.centres.shape[1]]
    clusters = rule.closest(scores)
    if not (schema.weights or schema.frequency or schema.status or len(rule.exceptions)):
        return _Placed(scores, clusters, None)
    batch = to_batch(chunk, schema if len(rule.exceptions) else schema.without_variables())
    if len(rule.exceptions):
        places = rule.exceptions.index.get_indexer(pd.Index(row_keys(batch, rule.seed)))
        clusters[batch.kept[places >= 0]] = rule.exceptions.to_numpy()[places[places >= 0]]
    mass = np.zeros(len(chunk))
    mass[batch.kept] = batch.frequency * batch.weights
    clusters[mass == 0] = -1
    return _Placed(scores, clusters, mass)


def _sums(placed: _Placed, k: int) -> Array:
    """Clusters × (rows, mass, and the sum of each score)."""
    scores, clusters, mass = placed
    if k <= _FEW_CLUSTERS and mass is None and clusters.min(initial=0) >= 0:
        members = clusters == np.arange(k, dtype=clusters.dtype)[:, None]
        counts = np.array([np.count_nonzero(own) for own in members])
        return np.column_stack([counts, counts, np.dot(members.astype(float), scores.T)])
    places = clusters.astype(np.intp) + 1
    counts = np.bincount(places, minlength=k + 1)
    sums = (np.bincount(places, line if mass is None else line * mass, k + 1) for line in scores)
    return np.column_stack([counts, counts if mass is None else np.bincount(places, mass, k + 1), *sums])[1:]


def _sums_of(rule: Assignment, chunk: Chunk) -> Array:
    return _sums(_placed(rule, chunk), len(rule.centres))


def _total(parts: Iterable[Array]) -> Array:
    return np.asarray(sum(parts))


def refined(source: Source, rule: Assignment) -> Assignment:
    """Rounds of k-means on all the rows, from the centres of a sample. One is usually enough."""
    dataset, last = Dataset(source, rule.schema), rule
    for _ in range(_MOST_ROUNDS):
        sums = dataset.fold(partial(_sums_of, rule), _total)
        if not sums[:, 0].all():
            return last
        mass, centres = sums[:, 1], sums[:, 2:] / sums[:, 1:2]
        gain, between = (mass @ np.square(x * rule.stretches).sum(axis=1) for x in (centres - rule.centres, centres))
        last, rule = rule, replace(rule, centres=centres)
        if gain < _LEAST_GAIN * between:
            break
    return rule


class Typical(NamedTuple):
    """Each cluster's rows that are nearest to its centre."""

    clusters: Array
    distances: Array
    positions: Array
    cells: Array
    """Rows × (the row's label on an engine, and then its identifiers)."""


class Described(NamedTuple):
    summary: Summary
    sums: Array
    typical: Typical
    n_rows: int
    clusters: Array | None
    """Of every row, if the rows are in memory anyway."""


def described(source: Source, rule: Assignment, schema: Schema, needs: Needs) -> Described:
    """The summary by cluster, whose column is `schema.by`, and all else that one look at each row can give."""
    dataset, identifiers = Dataset(source, replace(schema, by=())), _identifiers(source, rule, schema)
    request = dataset.request.joined(Dataset(source, rule.schema).request).joined(Request(identifiers))
    work = partial(_described, rule, schema, needs, identifiers, request.labels, isinstance(source, InMemory))
    return dataset.fold(work, _merged, request)


def _identifiers(source: Source, rule: Assignment, schema: Schema) -> list[str]:
    """The column that `labels` takes its index from, if there is one, and the identifier."""
    return list(dict.fromkeys(filter(None, [naming_column(rule.on_axes, source), identifying_column(schema)])))


def typical_table(found: Described, source: Source, rule: Assignment) -> pd.DataFrame:
    """`row` is what the row is called in `labels`."""
    clusters, distances, positions, cells = found.typical
    on_engine = cells[:, 0].tolist()
    columns = ([x if x is None else clean_label(x) for x in column] for column in cells.T[1:])
    identifiers = dict(zip(_identifiers(source, rule, found.summary.schema), columns, strict=True))
    labels = positions if source.index is None else source.index[positions].to_flat_index()
    if name := naming_column(rule.on_axes, source):
        labels = cells[:, 1].tolist()
        del identifiers[name]
    table = {"group": clusters.astype(np.intp), "row": labels if on_engine[0] is None else on_engine}
    for name, values in identifiers.items():
        table[f"{name}_" if name in (*table, "distance") else name] = pd.Series(values, dtype=object).infer_objects()
    return pd.DataFrame(table | {"distance": distances})


def _described(
    rule: Assignment,
    schema: Schema,
    needs: Needs,
    identifiers: Sequence[str],
    labelled: Sequence[str],
    keeps_clusters: bool,
    chunk: Chunk,
) -> Described:
    chunk, k = chunk.coded(labelled), len(rule.centres)
    placed = _placed(rule, chunk)
    groups = Coded(placed.clusters, [*range(1, k + 1)])
    if placed.clusters.min(initial=0) < 0:
        groups = Coded(placed.clusters + 1, [None, *groups.labels])
    summary = Summary.of(to_batch(chunk, schema, groups), needs)
    rows, distances = most_typical(placed.scores, placed.clusters, rule.centres, rule.stretches)
    cells = np.full((len(rows), 1 + len(identifiers)), None)
    for line, row in zip(cells, rows.tolist(), strict=True):
        line[0] = None if chunk.index is None else chunk.index[row]
        line[1:] = [as_objects(chunk.columns[name][row : row + 1])[0] for name in identifiers]
    typical = Typical(placed.clusters[rows], distances, rows, cells)
    return Described(summary, _sums(placed, k), typical, len(chunk), placed.clusters if keeps_clusters else None)


def _merged(parts: Iterable[Described]) -> Described:
    whole: list[Described] = []
    clusters: list[Array] = []

    def summaries() -> Iterator[Summary]:
        for part in parts:
            whole[:] = [_followed(whole[0], part) if whole else part]
            clusters.extend([] if part.clusters is None else [part.clusters])
            yield part.summary

    summary = merged(summaries())
    return whole[0]._replace(summary=summary, clusters=np.concatenate(clusters) if clusters else None)


def _followed(first: Described, second: Described) -> Described:
    later = second.typical._replace(positions=second.typical.positions + first.n_rows)
    both = Typical(*map(np.concatenate, zip(first.typical, later, strict=True)))
    rows = nearest_of_each(both.distances, both.clusters, len(first.sums))
    typical = Typical(*(values[rows] for values in both))
    return first._replace(sums=first.sums + second.sums, typical=typical, n_rows=first.n_rows + second.n_rows)


@dataclass(frozen=True)
class ClusteredRows:
    """The `Labelling` of rows that can be read again. A pickle of it keeps only what is already in memory."""

    origin: Origin
    rule: Assignment
    sums: Array
    """What tells the fitted rows from others."""
    clusters: Array | None

    def __reduce__(self) -> tuple[Any, ...]:
        return HeldLabels, (self.clusters, None if self.clusters is None else self._row_labels())

    @property
    def _source(self) -> Source:
        assert self.origin.source is not None
        return self.origin.source

    def _row_labels(self) -> "pd.Index[Any] | None":
        return row_labels(self.rule.on_axes, self._source)

    def labels(self, names: "pd.Index[Any]") -> Any:
        source, clusters = self._source, self.clusters
        if isinstance(source, Engine):
            return source.with_columns(partial(_engine_column, self.rule, names), as_series=True)
        if clusters is None:
            request = Dataset(source, self.rule.schema).request
            clusters = np.concatenate([own for _, own in self._visit(source, request, len)])
        return as_labels(clusters, names, self._row_labels())

    def _visit(self, source: Source, request: Request, keep: Callable[[Chunk], T]) -> Iterator[tuple[T, Array]]:
        """What is kept of each chunk, with its rows' clusters. It ends in an error if they are not the fitted rows."""

        def work(chunk: Chunk) -> tuple[T, Array, Array]:
            placed = _placed(self.rule, chunk)
            return keep(chunk), placed.clusters, _sums(placed, len(self.sums))

        self.origin.require_unchanged()
        found = np.zeros(self.sums.shape)
        with reading_errors("the data"), closing(source.map(request, work)) as parts:
            for kept, clusters, sums in parts:
                found += sums
                yield kept, clusters
        gaps, mass = np.abs(found - self.sums), self.sums[:, 1:2]
        slack = 1e-10 * mass * np.array([1, *[np.abs(self.rule.centres).max()] * self.rule.centres.shape[1]])
        if gaps[:, 0].any() or (gaps[:, 1:] > slack).any():
            raise DataError("clustered_rows_changed")

    def reader(self, names: "pd.Index[Any]") -> Origin:
        request = Dataset(self._source, self.rule.schema).request
        return self.origin.adding(request, partial(_with_clusters, self.rule, names))

    def with_rows(self, names: "pd.Index[Any]", source: Source, whole: Source | None) -> Parts:
        """The rows of `source`, which was clustered, with their clusters as a column, a slice at a time.

        `whole` is the same text with its blank rows and last remarks, which then come too.
        """
        if whole is None:
            found = self._visit(source, Request(source.names, rows=_WRITTEN_CELLS // len(source.names) + 1), _itself)
        else:
            found = self._among_blank_rows(source, whole)
        return ((chunk, as_labels(clusters, names).to_frame()) for chunk, clusters in found)

    def _among_blank_rows(self, source: Source, whole: Source) -> Iterator[tuple[Chunk, Array]]:
        """Unsliced, the two sources come in the same blocks of lines."""
        active = replace(Dataset(source, self.rule.schema).request, rows=2**62)
        clustered = self._visit(source, active, lambda chunk: chunk.positions)
        with reading_errors("the data"), closing(whole.map(Request(whole.names, rows=2**62), _itself)) as chunks:
            for (lines, own), chunk in zip(clustered, chunks, strict=True):
                clusters = np.full(len(chunk), -1)
                clusters[slice(None) if len(lines) == len(chunk) else np.searchsorted(chunk.positions, lines)] = own
                yield chunk, clusters


def _itself(chunk: Chunk) -> Chunk:
    return chunk


def _with_clusters(rule: Assignment, names: "pd.Index[Any]", chunk: Chunk) -> Chunk:
    return chunk.with_columns({str(names.name): Coded(_placed(rule, chunk).clusters + 1, [None, *names.tolist()])})


def _engine_column(rule: Assignment, names: "pd.Index[Any]", chunk: Chunk) -> pd.DataFrame:
    """An engine's columns must have one type, whether or not a row is left out."""
    clusters = np.concatenate([_placed(rule, rows).clusters for rows in chunk.slices(2**15)])
    return as_labels(clusters, names).astype(pd.array(names.tolist()).dtype).to_frame()
