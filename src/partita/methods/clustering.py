"""Clusters of rows, with their description and the evidence that they are real."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.methods.ca import Correspondence
from partita.methods.describe import Description
from partita.methods.factors import Factors
from partita.methods.partitioning import STRUCTURE_LEVEL, Partition
from partita.methods.result import Model, table
from partita.numerics import Array
from partita.numerics.partitions import Structure
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import NOT_CATEGORICAL, NOT_NUMERIC, NOT_SAVED, Schema

_TYPICAL_ROWS = 5


class Members(NamedTuple):
    """The rows' labels, scores and clusters. A row that was left out has the cluster −1."""

    row_labels: "pd.Index[Any]"
    scores: Array
    clusters: Array


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Model):
    factors: Factors | Correspondence
    description: Description
    _partition: Partition
    _members: Members | None = field(default=None, metadata=NOT_SAVED)
    """Absent once the result has been saved and loaded."""

    exported = ("k", "has_structure", "structure", "clusters", "centres", "typical_rows", "factors", "description")

    @property
    def _summary(self) -> Summary:
        return self.description._summary

    @property
    def schema(self) -> Schema:
        return self.description.schema

    @property
    def n(self) -> int:
        return self.description.n

    @cached_property
    def notes(self) -> tuple[str, ...]:
        # The description uses the columns that the factor analysis has no use for.
        notes = [
            note for note in self.factors.notes if not note.endswith((f"({NOT_NUMERIC}).", f"({NOT_CATEGORICAL})."))
        ]
        notes = [note for note in notes if not note.startswith("With the sampling weights")]
        return tuple(dict.fromkeys([*notes, *self.description.notes]))

    @property
    def k(self) -> int:
        return len(self._partition.centres)

    @property
    def structure(self) -> Structure:
        """The comparison with one cloud of the same covariance."""
        return self._partition.structure

    @property
    def has_structure(self) -> bool:
        """Whether the clusters are tighter than slices of one cloud would be."""
        return self.structure.p_value < STRUCTURE_LEVEL

    @table
    def clusters(self) -> pd.DataFrame:
        """Each cluster's size and its bootstrap stability: above 0.75 it comes back, below 0.6 it does not."""
        return pd.DataFrame(
            {"n": self.description.counts, "share": self.description.shares, "stability": self._partition.stability}
        )

    @property
    def stability(self) -> "pd.Series[float]":
        return self.clusters["stability"]

    @table
    def centres(self) -> pd.DataFrame:
        centres = self._partition.centres
        return pd.DataFrame(centres, self.description.counts.index, self.factors.axes.index[: centres.shape[1]])

    @property
    def _rows(self) -> Members:
        if self._members is None:
            raise DataError("A saved clustering holds no rows. Use `predict` to assign some.")
        return self._members

    @table
    def labels(self) -> "pd.Series[Any]":
        """Each row's cluster, from 1; missing for a row that was left out."""
        labels = pd.Series(self._rows.clusters + 1, self._rows.row_labels, name=self.schema.by_name)
        return labels if labels.all() else labels.astype("Int64").mask(labels == 0)

    @table
    def typical_rows(self) -> pd.DataFrame:
        """In each cluster, the rows nearest to its centre."""
        row_labels, scores, clusters = self._rows
        lines = []
        for c, centre in enumerate(self._partition.centres):
            own = np.flatnonzero(clusters == c)
            distances = pd.Series(np.linalg.norm(scores[own] - centre, axis=1), own).nsmallest(_TYPICAL_ROWS)
            lines += [
                (c + 1, row_labels[row], distance) for row, distance in zip(distances.index, distances, strict=True)
            ]
        return pd.DataFrame(lines, columns=["group", "row", "distance"])
