"""The rule that gives each fitted row its cluster, and what a result may ask about those rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.reader import Reader, Scorer
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Schema

TYPICAL_ROWS = 5
_FIRST_ROWS = 1024


@dataclass(frozen=True)
class Assignment:
    """It is small and can be sent to a worker."""

    on_axes: Scorer
    centres: Array
    stretches: Array
    """What each axis is multiplied by when distances are measured."""
    schema: Schema
    """The active variables, and the roles that say which rows count."""
    seed: int
    exceptions: "pd.Series[int]" = field(default_factory=lambda: pd.Series(dtype=int))
    """By their keys, the clusters of the rows that Ward's tree does not put with the nearest centre."""

    def closest(self, scores: Array) -> Array:
        return closest(scores, self.centres, self.stretches)

    def giving(self, clusters: Array, scores: Array, keys: Array) -> "Assignment":
        """The rule under which the rows with these scores and keys get these clusters."""
        odd = np.flatnonzero(self.closest(scores.T) != clusters)
        exceptions: pd.Series[Any] = pd.Series(clusters[odd], keys[odd])
        return replace(self, exceptions=exceptions[~exceptions.index.duplicated()])


def closest(scores: Array, centres: Array, stretches: Array) -> Array:
    """For scores as axes × rows, the position of the nearest centre; −1 for a row without scores."""
    k, closeness = len(centres), np.dot(centres * stretches**2, scores)
    closeness -= np.square(centres * stretches).sum(axis=1, keepdims=True) / 2
    # Several times faster than `argmax` across so few lines. The first of equals wins, and NaN equals nothing.
    ranks = ((closeness == closeness.max(axis=0)) * np.arange(k, 0, -1, dtype=np.int8)[:, None]).max(axis=0)
    return np.asarray((k - ranks) - (ranks == 0) * np.int8(k + 1))


def assigned(scores_of: Callable[..., Array], centres: Array, stretches: Array, *columns: Array) -> Array:
    """A scorer's `compute`."""
    clusters = closest(scores_of(*columns)[: centres.shape[1]], centres, stretches)
    return np.where(clusters < 0, np.nan, clusters)[None]


def most_typical(scores: Array, clusters: Array, centres: Array, stretches: Array) -> tuple[Array, Array]:
    """The positions of the rows nearest to each centre, and their distances. Of equals, the first are taken."""
    squares = np.zeros(len(clusters))
    places = clusters.astype(np.intp)
    for line, centre, stretch in zip(scores, centres.T, stretches, strict=True):
        gaps = line - centre.take(places)
        squares += np.square(gaps if stretch == 1 else gaps * stretch, out=gaps)
    # The nearest among the first rows rule out nearly all the others, which saves sorting them into clusters.
    first = nearest_of_each(squares[:_FIRST_ROWS], clusters[:_FIRST_ROWS], len(centres))
    near = np.flatnonzero(squares <= (squares[first].max() if len(first) == TYPICAL_ROWS * len(centres) else np.inf))
    rows = near[nearest_of_each(squares[near], clusters[near], len(centres))]
    return rows, np.sqrt(squares[rows])


def nearest_of_each(distances: Array, clusters: Array, k: int) -> Array:
    chosen = []
    for c in range(k):
        own = np.flatnonzero(clusters == c)
        found = distances.take(own)
        if len(own) > TYPICAL_ROWS:
            is_near = found <= np.partition(found, TYPICAL_ROWS - 1)[TYPICAL_ROWS - 1]
            own, found = own[is_near], found[is_near]
        chosen.append(own[np.argsort(found, kind="stable")[:TYPICAL_ROWS]])
    return np.concatenate(chosen)


def as_labels(clusters: Array, names: "pd.Index[Any]", index: "pd.Index[Any] | None" = None) -> "pd.Series[Any]":
    """Numbers from 1; or, once the clusters are named, categories in their order. −1 becomes missing."""
    if names.dtype.kind != "i":
        return pd.Series(pd.Categorical.from_codes(clusters, names.rename(None), ordered=True), index, name=names.name)
    numbers, is_missing = np.add(clusters, 1, dtype=np.int64), clusters < 0
    values = pd.arrays.IntegerArray(numbers, is_missing) if is_missing.any() else numbers
    return pd.Series(values, index, name=names.name, copy=False)


class Labelling(Protocol):
    """The fitted rows with their clusters, which are called by `names`."""

    def labels(self, names: "pd.Index[Any]") -> Any:
        """A Series, or an engine's lazy column."""

    def reader(self, names: "pd.Index[Any]") -> Reader | None:
        """A reader of the rows with their clusters as a column, if they are at hand."""


class HeldLabels(NamedTuple):
    """The clusters alone, if they were in memory when the rows were let go."""

    clusters: Array | None
    row_labels: "pd.Index[Any] | None"

    def labels(self, names: "pd.Index[Any]") -> Any:
        if self.clusters is None:
            raise DataError("saved_without_rows")
        return as_labels(self.clusters, names, self.row_labels)

    def reader(self, names: "pd.Index[Any]") -> None:
        return None
