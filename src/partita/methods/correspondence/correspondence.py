"""Correspondence analysis: which rows and columns of a table go together?"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse

from partita.inference.independence import IndependenceTest, TableTests
from partita.inference.survey_tables import table_tests
from partita.methods.clouds import PointCloud, axes_table, kept_axes
from partita.methods.correspondence.stability import MapStability
from partita.methods.correspondence.transition import place_new_rows, transition
from partita.methods.result import Model, cached_table, option
from partita.numerics import Array
from partita.numerics.decomposition import axis_signs
from partita.numerics.residuals import Residuals, profile_distances
from partita.numerics.threads import serial_blas
from partita.rows.reader import Reader, Scorer
from partita.store.archive import Record, known_parts
from partita.summary.contingency import Contingency
from partita.summary.crossing import COLUMNS, ROWS, Crossing
from partita.summary.margins import without_empty_lines
from partita.summary.summary import Summary
from partita.summary.supplementary import Number, Placing
from partita.vocabulary import limits, options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import CLUSTER, ROLES, Schema

_TABLES = ("table", "supplementary_rows", "supplementary_columns")
_OF_RAW_ANSWERS = ("crossing", "supplementary_numbers")


def _frame(values: Any, lines: Contingency) -> pd.DataFrame:
    if not isinstance(values, np.ndarray):
        return pd.DataFrame.sparse.from_spmatrix(values, lines.rows, lines.columns)  # type: ignore[no-any-return,attr-defined]
    return pd.DataFrame(values, lines.rows, lines.columns)


@dataclass(frozen=True, eq=False, repr=False)
class Profiles(PointCloud):
    """The rows or the columns of a table, as points."""

    _lines: Contingency = field(kw_only=True)
    _centre: Array = field(kw_only=True)

    exported = (*PointCloud.exported, "profiles")

    @property
    def n_cells(self) -> int:
        """Of `profiles`."""
        return len(self._lines.rows) * len(self._lines.columns)

    @property
    def _profiles(self) -> Any:
        return self._lines.counts / self._lines.row_totals[:, None]

    @cached_table
    def profiles(self) -> pd.DataFrame:
        """Each line divided by its total."""
        return _frame(self._profiles, self._lines)

    @cached_table
    def distances(self) -> pd.DataFrame:
        """The χ² distance between each pair of profiles."""
        from scipy.spatial.distance import pdist, squareform

        limits.DISTANCES.check(len(self) ** 2)
        scaled = self._profiles / np.sqrt(self._centre)
        if not self._lines.is_sparse:
            return pd.DataFrame(squareform(pdist(scaled)), self.labels, self.labels)
        products = (scaled @ scaled.T).toarray()
        squared = products.diagonal() + products.diagonal()[:, None] - 2 * products
        return pd.DataFrame(np.sqrt(np.maximum(squared, 0)), self.labels, self.labels)


@dataclass(frozen=True, eq=False, repr=False)
class Correspondence(Model):
    """Which rows and columns of a table go together?"""

    _table: Contingency
    _extra_rows: Contingency | None = None
    _extra_columns: Contingency | None = None
    """Transposed, so that its lines are rows too."""
    alpha: float = option(0.05)
    n_axes: int | None = option(None)
    seed: int = option(0)
    _crossing: Crossing | None = field(default=None, kw_only=True)
    """How raw answers made the table, if they did."""
    _numbers: tuple[Number, ...] = field(default=(), kw_only=True)

    key = "ca"
    exported = (
        *("n", "total_inertia", "test", "answers_test", "gaps_test", "axes", "axis_guide", "rows", "columns"),
        *(
            "supplementary_rows",
            "supplementary_columns",
            "supplementary_variables",
            "observed",
            "expected",
            "residuals",
        ),
    )

    def __post_init__(self) -> None:
        n_rows, n_columns = self._table.counts.shape
        if min(n_rows, n_columns) < 2:
            raise DataError("table_too_small", rows=n_rows, columns=n_columns)
        limits.COORDINATES.check((n_rows + n_columns) * self._wanted_axes)
        if self.schema.fpc:
            _ = self._tests  # Wrong populations are refused now, not on first use.

    @property
    def _wanted_axes(self) -> int:
        return kept_axes(self.n_axes, min(self._table.counts.shape) - 1)

    @cached_property
    def _residuals(self) -> Residuals:
        lines = self._table
        return Residuals(lines.counts, lines.row_totals / self._total, lines.column_totals / self._total, self._total)

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """The eigenvalues, and the columns' standard coordinates."""
        eigenvalues, standard = self._residuals.axes(self._wanted_axes, self._table.columns)
        return eigenvalues, standard * axis_signs(standard, self._table.columns)

    @property
    def schema(self) -> Schema:
        return self._table.schema

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        residuals, notes = self._residuals, list(super().notes)
        if not self.has_verdict:
            notes.append(Note("may_be_percentages" if self.holds_counts else "not_counts"))
        if residuals.n_blocks > 1:
            block = residuals.blocks[0]
            smallest = self._table.rows[block == np.bincount(block, residuals.row_mass).argmin()]
            notes.append(Note("disconnected_blocks", count=residuals.n_blocks, smallest=smallest))
        return (*notes, *self._tests.notes)

    @cached_property
    def _total(self) -> float:
        return float(self._table.row_totals.sum())

    @property
    def n(self) -> float:
        """The table's grand total; for a question with several answers, the number of respondents."""
        return self._tests.n if self._table.respondents else self._total

    @property
    def total_inertia(self) -> float:
        """Pearson's χ² over the grand total, however many axes are kept."""
        return self._residuals.inertia

    @cached_table
    def axes(self) -> pd.DataFrame:
        return axes_table(self._axes[0], self.total_inertia)

    @cached_property
    def _tests(self) -> TableTests:
        return table_tests(self._table, self.total_inertia, self.alpha, self.seed)

    @property
    def test(self) -> IndependenceTest:
        """Pearson's test of independence; with uneven weights or a design, Rao and Scott's."""
        return self._tests.independence

    @property
    def answers(self) -> "Correspondence | None":
        """The analysis of the answers alone: itself, unless it has a `(missing)` line. None if too few are left."""
        return self._without_missing if self._table.has_missing else self

    @cached_property
    def _without_missing(self) -> "Correspondence | None":
        table = without_empty_lines(self._table.without_missing())
        is_table = min(table.counts.shape) > 1
        return self._alone(table) if is_table else None

    def _alone(self, table: Contingency) -> "Correspondence":
        crossing = self._crossing and replace(self._crossing, points=())
        return replace(self, _table=table, _extra_rows=None, _extra_columns=None, _crossing=crossing, _numbers=())

    def with_variables(self, placing: Placing) -> "Correspondence":
        """With the supplementary variables of its raw answers."""
        return replace(
            self,
            _table=self._table.noting(*placing.notes),
            _extra_rows=placing.lines(ROWS, self._extra_rows),
            _extra_columns=placing.lines(COLUMNS, self._extra_columns),
            _crossing=placing.placed,
            _numbers=placing.numbers,
        )

    @property
    def answers_test(self) -> IndependenceTest | None:
        """Where the table has a `(missing)` line, the test without it."""
        return self.answers.test if self.answers and self._table.has_missing else None

    @cached_property
    def _gaps(self) -> "list[Correspondence]":
        return list(map(self._alone, self._table.gap_tables()))

    @property
    def gaps(self) -> "Correspondence | None":
        """The analysis of whether one side is missing, against the other side. If both have gaps, the clearer one."""
        return min(self._gaps, key=lambda one: one.test.p_verdict, default=None)

    @property
    def gaps_test(self) -> IndependenceTest | None:
        """Where the table has a `(missing)` line, the test of the non-response itself."""
        return self.gaps.test if self.gaps else None

    @property
    def holds_counts(self) -> bool:
        """Whether the cells are whole numbers, or come from weighted rows."""
        return self._table.holds_counts

    @property
    def has_verdict(self) -> bool:
        """Whether the cells are counts and not percentages, so that `test` means something."""
        return self.holds_counts and not self._table.adds_up_to_100

    @property
    def is_associated(self) -> bool:
        """Whether the test finds an association, at the level `alpha`. A `(missing)` line has no say in it."""
        return self.has_verdict and self.answers is not None and self.answers.test.p_verdict < self.alpha

    @property
    def only_gaps_are_associated(self) -> bool:
        """Whether the test finds an association in the whole table and in its non-response, but not in the answers."""
        if not (self.has_verdict and self.test.p_verdict < self.alpha) or self.is_associated:
            return False
        # Two sides with gaps share the level.
        return self.gaps_test is not None and self.gaps_test.p_verdict < self.alpha / len(self._gaps)

    @cached_table
    def axis_guide(self) -> pd.DataFrame:
        """How many axes to keep: those above the average inertia, and Malinvaud's test of each with all later ones."""
        is_large = self._axes[0] >= self.total_inertia / (min(self._table.counts.shape) - 1) * (1 - 1e-9)
        return self.axes[["share"]].assign(above_average=is_large, **self._tests.axes(self._axes[0]))

    @public
    def bootstrap(
        self, resamples: options.Resamples = 1000, *, seed: options.OwnSeed = None, data: options.FittedRows = None
    ) -> MapStability:
        """Confidence ellipses for the points. Where a respondent is counted several times, the rows are read again.

        Example:
            >>> pt.ca(pt.datasets.caith()).bootstrap(200).ellipses["excludes_centre"].sum().item()
            9
        """
        extras, seed = (self._extra_rows, self._extra_columns), self.seed if seed is None else seed
        return MapStability(self, self._tests, extras, self._crossing, self._reader, data, resamples, seed)

    @public
    def transform(self, rows: options.NewRows) -> Any:
        """Place new rows of counts on the map, as supplementary rows are placed.

        Example:
            >>> ca = pt.ca(pt.datasets.caith(), n_axes=2)
            >>> ca.transform({"fair": 10, "red": 2, "medium": 8, "dark": 3, "black": 0}).round(2).to_numpy()
            array([[-0.44,  0.12]])
        """
        (scorer,) = self.scorers()
        if not sparse.issparse(rows):
            return self._reader.score(scorer, rows)
        # A matrix has no names: it has the fitted columns, or is as wide as the matrix that they were picked from.
        counts, labels = sparse.csr_array(cast(Any, rows)), self._table.columns
        if counts.shape[1] != len(labels):
            if labels.dtype.kind != "i" or labels.max() >= counts.shape[1]:
                raise DataError("wrong_width", count=counts.shape[1], needed=len(labels))
            counts = counts[:, labels.to_numpy()]
        return pd.DataFrame(scorer.compute(counts).T, columns=scorer.outputs)

    def scorers(self) -> list[Scorer]:
        names, compute = self._table.columns.tolist(), partial(place_new_rows, self._axes[1])
        return [Scorer(names, np.zeros(len(names)), compute, self.axes.index, row_names=self._table.rows.name)]

    def cells(self, rows: Array, columns: Array) -> tuple[Array, Array, Array]:
        """At these positions: the counts, the expected counts, and the residuals as the test sees them."""
        lines, counts = self._table, self._table.counts[rows][:, columns]
        counts = counts.toarray() if lines.is_sparse else counts
        expected = np.outer(lines.row_totals[rows], lines.column_totals[columns]) / self._total
        scale = self._tests.sizes(rows, columns) / self._total
        return counts, expected, (counts - expected) * np.sqrt(scale / expected) * self.holds_counts

    def clustered(self, clusters: Array) -> Summary:
        """The table with its rows added up by cluster, counted from 0."""
        counts = sparse.csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters))))) @ self._table.counts
        rows, schema = pd.RangeIndex(1, counts.shape[0] + 1, name=CLUSTER), self.schema
        schema = schema.with_roles({role: () for role in ROLES if role != "by"})
        summary = Contingency(counts, rows, self._table.columns, schema).as_summary()
        return replace(summary, schema=replace(summary.schema, unnamed=("row", *summary.schema.unnamed)))

    @cached_table
    def observed(self) -> pd.DataFrame:
        return _frame(self._table.counts, self._table)

    @cached_table
    def expected(self) -> pd.DataFrame:
        """The counts that independence would give."""
        lines = self._table
        if lines.is_sparse:
            limits.DENSIFIED_CELLS.check(len(lines.rows) * len(lines.columns))
        return _frame(np.outer(lines.row_totals, lines.column_totals / self._total), lines)

    @cached_table
    def residuals(self) -> pd.DataFrame:
        """Pearson's (observed − expected) / √expected; with weights or a design, over the root of the design effect."""
        expected = self.expected.to_numpy()
        scale = self._tests.sizes(slice(None), slice(None)) / self._total if self._table.sampled else 1
        return _frame((self._table.counts - expected) / np.sqrt(expected / scale), self._table)

    @cached_property
    def rows(self) -> Profiles:
        with serial_blas():
            coordinates = transition(self._table.counts, self._table.row_totals, self._axes[1])
        return self._cloud(self._table, coordinates, self._residuals.column_mass, self._residuals.squared_distances[0])

    @cached_property
    def columns(self) -> Profiles:
        coordinates, residuals = self._axes[1] * np.sqrt(self._axes[0]), self._residuals
        return self._cloud(self._table.transposed(), coordinates, residuals.row_mass, residuals.squared_distances[1])

    @cached_property
    def supplementary_rows(self) -> Profiles | None:
        return self._supplementary(self._extra_rows, self.columns)

    @cached_property
    def supplementary_columns(self) -> Profiles | None:
        return self._supplementary(self._extra_columns, self.rows)

    @cached_property
    def supplementary_variables(self) -> PointCloud | None:
        """The supplementary numbers. Their coordinates are their correlations with the axes."""
        if not self._numbers:
            return None
        across = [cloud.standard_coordinates.to_numpy() for cloud in (self.columns, self.rows)]
        correlations = np.array([number.correlations(across[number.side]) for number in self._numbers])
        names, ones = pd.Index([number.name for number in self._numbers]), np.ones(len(self._numbers))
        return PointCloud(names, correlations, self._axes[0], ones, ones, is_supplementary=True)

    def _supplementary(self, lines: Contingency | None, other_side: Profiles) -> Profiles | None:
        if lines is None:
            return None
        centre = other_side.mass.to_numpy()
        coordinates = transition(lines.counts, lines.row_totals, other_side.standard_coordinates.to_numpy())
        cloud = self._cloud(lines, coordinates, centre, profile_distances(lines.counts, centre))
        return replace(cloud, is_supplementary=True)

    def _cloud(self, lines: Contingency, coordinates: Array, centre: Array, distances: Array) -> Profiles:
        mass = lines.row_totals / self._total
        return Profiles(lines.rows, coordinates, self._axes[0], mass, distances, _lines=lines, _centre=centre)

    def _contents(self) -> Record:
        tables = zip(_TABLES, (self._table, self._extra_rows, self._extra_columns), strict=True)
        parts: Record = {name: table.record() for name, table in tables if table}
        parts |= {"crossing": self._crossing.record()} if self._crossing else {}
        parts |= {"supplementary_numbers": [number._asdict() for number in self._numbers]} if self._numbers else {}
        return {**self.schema.record(), "parts": parts}

    @classmethod
    def from_record(cls, record: Record, results: Mapping[str, Any], reader: Reader) -> Self:
        crossing, numbers = (record["parts"].get(name) for name in _OF_RAW_ANSWERS)
        return replace(
            super().from_record(record, results, reader),
            _crossing=crossing and Crossing.from_record(crossing),
            _numbers=tuple(Number(**number) for number in numbers or ()),
        )

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        schema, tables = Schema.from_record(record), known_parts(record, _TABLES + _OF_RAW_ANSWERS)[: len(_TABLES)]
        return tuple(part and Contingency.from_record(part, schema) for part in tables)
