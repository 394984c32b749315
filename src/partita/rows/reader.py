"""All that a result may ask of the rows. `sources/` answers, so that no method needs to know where rows come from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.labels import LabelIndex
from partita.rows.sample import Sample
from partita.rows.units import digests
from partita.vocabulary.schema import Answer, Label, Schema
from partita.vocabulary.transform import Transform

T = TypeVar("T")


@dataclass(frozen=True)
class Scorer:
    """A function of some columns of each row. It is small and can be sent to a worker."""

    numeric: Sequence[Any]
    centre: Array
    compute: Callable[..., Array]
    """From the centred numbers, then each column's level positions, to outputs × rows."""
    outputs: "pd.Index[Any]"
    categorical: Mapping[str, LabelIndex] = field(default_factory=dict)
    choices: "pd.Index[Any] | None" = None
    """If given, the one output is a position among these labels."""
    array_layout: Sequence[str] = ()
    """The columns that an array without names is taken to have, if it is not as wide as `numeric`."""
    answers: Mapping[str, Answer] = field(default_factory=dict)
    """The categorical variables that come from tick boxes and from lists of answers."""
    row_names: Any = None
    """A column that labels the rows, where they have no labels of their own."""
    keeps_index: bool = False
    """A frame's index is kept even if it only counts the rows, so that the output can be assigned to that frame."""
    steps: Mapping[str, Sequence[tuple[Label, float]]] = field(default_factory=dict)
    """The numbers that labels stood for in the fit. A column with those labels gets them, whatever its own codes."""
    takes_matrices: bool = False
    """Whether the rows may be a sparse matrix or an AnnData."""
    coefficients: Array | None = None
    """If `compute` only multiplies the centred numbers by a matrix, that matrix. Sparse rows then stay sparse."""
    is_one_column: bool = False
    """The one output is handed over as a Series, as choices are."""
    takes_gaps: bool = False
    """Whether `compute` is left to say, by NaN, which rows cannot be scored. A level that is not known is at −1."""
    fitted_levels: Mapping[str, LabelIndex] = field(default_factory=dict)
    """Where such a level counts as a gap: all that the fit saw, so that a new one can be pointed out."""
    n_optional: int = 0
    """So many of the last numeric columns may be absent or missing, and are then at the centre."""
    watched: Sequence[str] = ()
    """If given, `compute` adds two lines for a warning: how well each row fits, and which of these is most to blame."""
    transform: Transform = field(default_factory=Transform)

    @property
    def measured(self) -> list[Any]:
        """The columns that are read as numbers."""
        return self.transform.columns_for(self.numeric)


class Fit(NamedTuple):
    """What tells the complete rows that a result was fitted on from any others."""

    schema: Schema
    groups: Sequence[Label]
    counts: Array
    centre: Array
    sds: Array


class GroupedRows(NamedTuple):
    """Some of the fitted rows."""

    values: Array
    """Measured from the fit's centre."""
    groups: Array
    frequency: Array
    weights: Array
    units: Array | None = None
    """With a `unit`, a key for each row's, which is the same in every chunk."""
    strata: Array | None = None

    def among(self, rows: Array) -> "GroupedRows":
        return GroupedRows._make(None if part is None else part[rows] for part in self)

    def in_design(self, batch: Batch, kept: slice | Array = slice(None)) -> "GroupedRows":
        """With the units and strata of these rows of a batch."""
        if not (units := batch.units) or batch.unit_codes is None:
            return self
        codes = batch.unit_codes[kept]
        strata = digests(units.names)[units.strata[codes]] if batch.schema.strata else None
        return self._replace(units=units.keys[codes] if batch.schema.unit else None, strata=strata)


class Measured(NamedTuple):
    by_row: Sequence[Array]
    """Arrays with the rows along their last axis."""
    total: Any = 0
    """Anything that adds up over the rows."""


class Grouping(NamedTuple):
    by: tuple[str, ...]
    groups: Sequence[Label]

    def places(self, labels: Sequence[Label]) -> Array:
        """Where each label stands among the groups, or −1."""
        if len(self.by) < 2:
            return LabelIndex(self.groups).places(labels)
        factors = [LabelIndex(list(dict.fromkeys(factor))) for factor in zip(*self.groups, strict=True)]

        def key(cell: Label) -> tuple[int, ...]:
            return tuple(factor.place(label) for factor, label in zip(factors, cell, strict=True))

        position = {key(cell): place for place, cell in enumerate(self.groups)}
        return np.array([position.get(key(cell), -1) for cell in labels], dtype=np.intp)


class Reader(Protocol):
    @property
    def missing_values(self) -> tuple[str, ...] | None:
        """The user's codes for a missing value, which new rows are read with too."""

    @property
    def can_reread(self) -> bool: ...

    @property
    def is_sparse(self) -> bool:
        """Whether the fitted rows are a sparse matrix. `fold_groups` then hands them over as one batch."""

    def score(self, scorer: Scorer, rows: Any) -> Any:
        """A line for each of some new rows: a frame, or a Series of labels."""

    def measure(self, fit: Fit, data: Any, work: Callable[[GroupedRows], Measured]) -> tuple["pd.Index[Any]", Measured]:
        """The labels of the fitted rows, and what `work` finds in them. Without `data`, they are read again."""

    def add_up(self, fit: Fit, work: Callable[[GroupedRows], Array]) -> Array | None:
        """The sum of what `work` finds in the fitted rows; None if they are not at hand, or have changed."""

    def fold_groups(
        self,
        schema: Schema,
        groupings: Sequence[Grouping],
        work: Callable[[Batch, list[Array]], T],
        merge: Callable[[Iterable[T]], T],
    ) -> T | None:
        """`merge` of what `work` makes of each batch, and of its rows' places in each grouping, which are −1 for none.

        None if the rows are not at hand. The caller must check that they are still the same.
        """

    def fold_fitted(
        self, schema: Schema, data: Any, work: Callable[[Batch], T], merge: Callable[[Iterable[T]], T]
    ) -> T:
        """`merge` of what `work` makes of each batch of `data`, or else of the fitted rows. The caller checks them."""

    def fold_scored(
        self, scorer: Scorer, schema: Schema, work: Callable[[Batch, Array], T], merge: Callable[[Iterable[T]], T]
    ) -> T | None:
        """`merge` of what `work` makes of each batch of the fitted rows and its scores; None if they are gone."""

    def sample_groups(self, fit: Fit, describe: Callable[[GroupedRows], Array]) -> Sample | None:
        """Some fitted rows of each group, each as the line that `describe` gives; None if they are not at hand."""

    def sample_rows(self, scorers: Sequence[Scorer], schema: Schema) -> pd.DataFrame | None:
        """The same for a table without groups: rows that the first scorer can score. If few, they keep their labels."""


def all_rows(reader: Reader, fit: Fit, data: Any) -> tuple["pd.Index[Any]", GroupedRows]:
    """The fitted rows' labels, and the rows themselves in memory."""
    index, (parts, _) = reader.measure(fit, data, lambda rows: Measured([part.T for part in rows if part is not None]))
    values, groups, frequency, weights, *design = parts
    units, strata = design[0] if fit.schema.unit else None, design[-1] if fit.schema.strata else None
    return index, GroupedRows(values.T, groups, frequency, weights, units, strata)
