"""One pass that brings all the rows into memory, with their groups, strata and units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.held import held, stacked
from partita.rows.reader import GroupedRows, Grouping
from partita.sources.batches import to_batch
from partita.sources.chunk import Chunk, Place
from partita.sources.columns import Kind, kind_of
from partita.sources.dataset import Dataset
from partita.sources.source import Source
from partita.summary.parts.moments import GroupMoments
from partita.summary.summary import Summary, merged
from partita.summary.tidy import tidied
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Label, Schema

_BOOLEANS: dict[Label, float] = {True: 1, "True": 1, "TRUE": 1, "true": 1, False: 0, "False": 0, "FALSE": 0, "false": 0}


class _Piece(NamedTuple):
    summary: Summary
    rows: GroupedRows
    kept: Array
    citations: list[tuple[Place, Any]]
    """Of all the chunk's rows, even those that do not count."""


@dataclass(frozen=True)
class HeldRows:
    schema: Schema
    groups: tuple[Label, ...]
    rows: GroupedRows
    positions: Array
    """Where each stands among all the rows of the data."""
    citations: Sequence[tuple[Place, Any]]
    index: "pd.Index[Any] | None"

    @classmethod
    def of(cls, dataset: Dataset, *, keep_totals: bool) -> Self:
        if not dataset.schema.numeric:
            raise DataError("no_numeric_variable", why=dataset.schema.why_set_aside)
        pieces = dataset.map(partial(_piece, dataset.schema), _while_few)
        schema = dataset.confirmed_schema()
        summary = merged(piece.summary for piece in pieces).restricted(schema)
        summary = tidied(summary, keep_totals=keep_totals)
        grouping, starts = Grouping(schema.by, summary.groups), np.cumsum([0, *(len(x.citations) for x in pieces)])
        rows = stacked(x.rows._replace(groups=grouping.places(x.summary.groups).take(x.rows.groups)) for x in pieces)
        if schema.numeric != dataset.schema.numeric:
            rows = rows._replace(values=rows.values[:, pd.Index(dataset.schema.numeric).isin(schema.numeric)])
        positions = np.concatenate([start + piece.kept for start, piece in zip(starts, pieces, strict=False)])
        citations = [citation for piece in pieces for citation in piece.citations]
        found = cls(summary.schema, summary.groups, rows, positions, citations, dataset.source.index)
        return found.among(rows.groups >= 0)

    def among(self, is_kept: Array) -> Self:
        if is_kept.all():
            return self
        kept = np.flatnonzero(is_kept)
        return replace(self, rows=self.rows.among(kept), positions=self.positions[kept])

    def with_values(self, values: Any, **changes: Any) -> Self:
        return replace(self, rows=self.rows._replace(values=values), schema=replace(self.schema, **changes))

    @property
    def labels(self) -> "pd.Index[Any]":
        return pd.Index(self.positions) if self.index is None else self.index[self.positions]

    def where(self, row: int) -> Note:
        place, number = self.citations[int(self.positions[row])]
        return place.at(number if self.index is None else self.index[int(self.positions[row])])


def read_booleans_as_numbers(source: Source, by: Any) -> None:
    """For a table of presences. True is then 1, and False 0."""
    head, groups = source.head, set(map(str, as_list(by)))
    unknown = (name for name in source.names if name not in source.declared.measured)
    labelled = (name for name in unknown if kind_of(head.columns[name]) in (Kind.LABEL, Kind.CELLS))
    labels = {name: set(head.labels(name).labels) - {None} for name in labelled if name not in groups}
    booleans = [name for name, own in labels.items() if own and own <= _BOOLEANS.keys()]
    source.learn_steps(dict.fromkeys(booleans, tuple(_BOOLEANS.items())))
    source.declared = replace(source.declared, scales=(*source.declared.scales, *booleans))


def _piece(schema: Schema, chunk: Chunk) -> _Piece:
    batch = to_batch(chunk, schema)
    limits.DISTANT_ROWS.check(round(batch.frequency.sum()))
    summary = Summary.of(replace(batch, units=None, totals=None), [GroupMoments.of])
    return _Piece(summary, held(batch, batch.groups.codes), batch.kept, [(chunk.place, x) for x in chunk.positions])


def _while_few(pieces: Iterable[_Piece]) -> list[_Piece]:
    kept, n_rows, n_cells = [], 0, 0
    for piece in pieces:
        kept.append(piece)
        limits.DISTANT_ROWS.check(n_rows := n_rows + piece.summary.n)
        # The size of sparse rows is that of their entries.
        limits.DISTANT_CELLS.check(n_cells := n_cells + piece.rows.values.size)
    return kept
