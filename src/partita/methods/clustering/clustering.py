"""Clusters of rows, with their description and the evidence that they are real."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import pandas as pd

from partita.inference.structure import Separation, Structure
from partita.methods.clustering.naming import new_names
from partita.methods.clustering.partitioning import STABLE, Partition
from partita.methods.clustering.profiles import MemberProfiles, typicality_of
from partita.methods.clustering.styles import Styled
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.description.description import Description
from partita.methods.factors.factors import Factors
from partita.methods.result import Model, cached_table, is_set_aside_for, option
from partita.methods.scores import GroupScores
from partita.numerics import Array
from partita.rows.assignment import Labelling, assigned
from partita.rows.reader import Scorer
from partita.rows.sample import Sample
from partita.rows.snapshot import snapshot
from partita.store.archive import Record, known_parts
from partita.vocabulary import options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import TYPICALITY, Reason, Schema


class Members(NamedTuple):
    """What a clustering knows of the fitted rows."""

    labelling: Labelling
    typical: pd.DataFrame
    """As `typical_rows`, with the clusters counted from 0."""
    plotted: Sample
    sizes: Array
    """The rows of each cluster, whatever their frequency."""


@dataclass(frozen=True, eq=False, repr=False)
class ClusterResult(Model):
    """Clusters of rows, described, with the evidence that they are real."""

    factors: Factors | Correspondence
    description: Description
    _partition: Partition
    _profiles: MemberProfiles | None = None
    """Absent from files that were saved before there was `typicality`."""
    _members: Members | None = None
    """Absent once the result has been saved and loaded."""
    _styles: tuple[Styled, ...] = option((), saved_as="styles")

    key = "cluster"
    exported = (
        "k",
        "separation",
        "has_structure",
        "structure",
        "clusters",
        "alternatives",
        "centres",
        "typical_rows",
        "response_styles",
        "factors",
        "description",
    )

    @property
    def schema(self) -> Schema:
        return self.description.schema

    @property
    def n(self) -> int:
        return self.description.n

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        # The description uses the columns that the axes have no use for, and has its own effective size.
        notes = [
            note
            for note in self.factors.notes
            if note.code != "effective_size" and not is_set_aside_for(note, Reason.NOT_NUMERIC, Reason.NOT_CATEGORICAL)
        ]
        if isinstance(self.factors, Factors) and self.n < self.factors.n:
            notes.append(Note("rows_with_few_answers", count=self.factors.n - self.n, total=self.factors.n))
        notes += [
            Note("segment_is_style", name=name, style=style) for name, style in self.response_styles["style"].items()
        ]
        return tuple(dict.fromkeys([*notes, *self.description.notes]))

    @cached_table
    def response_styles(self) -> pd.DataFrame:
        """The clusters that are mostly non-response or a way of using the scale, with the share that shows it."""
        lines = pd.DataFrame(self._styles, columns=Styled._fields).astype(
            {"cluster": int, "style": str, "share": float}
        )
        return lines[["style", "share"]].set_axis(self.description.counts.index[lines["cluster"].to_numpy()])

    @property
    def k(self) -> int:
        return len(self._partition.centres)

    @property
    def structure(self) -> Structure:
        """The comparison with one cloud of the same covariance."""
        return self._partition.structure

    @property
    def has_structure(self) -> bool:
        """Whether the rows hold clusters, and not just slices of one cloud."""
        return self.separation is not Separation.SLICES

    @property
    def separation(self) -> Separation:
        """Whether gaps part the clusters, or they are only tighter than slices of one cloud, or not even that."""
        return self.structure.separation

    @property
    def has_alternatives(self) -> bool:
        """Tells without building the table, which resamples the rows for each number of clusters."""
        return self._partition.alternatives is not None

    @cached_table
    def alternatives(self) -> pd.DataFrame | None:
        """How each number of clusters from 2 to 15 would do. None if the result was saved without this table."""
        return None if self._partition.alternatives is None else self._partition.alternatives.table()

    @cached_table
    def clusters(self) -> pd.DataFrame:
        """Each cluster's size and its bootstrap stability: above 0.75 it comes back, below 0.6 it does not."""
        return pd.DataFrame(
            {"n": self.description.counts, "share": self.description.shares, "stability": self._partition.stability}
        )

    @property
    def stability(self) -> "pd.Series[float]":
        return self.clusters["stability"]

    @property
    def unstable(self) -> "pd.Index[Any]":
        """The clusters that may not come back in another sample."""
        return self.clusters.index[self.stability < STABLE]

    @cached_table
    def centres(self) -> pd.DataFrame:
        centres = self._partition.centres
        return pd.DataFrame(centres, self.description.counts.index, self.factors.axes.index[: centres.shape[1]])

    @property
    def has_rows(self) -> bool:
        """False once the result has been saved and loaded."""
        return self._members is not None

    @property
    def _rows(self) -> Members:
        if self._members is None:
            raise DataError("saved_without_rows")
        return self._members

    @cached_property
    def _names(self) -> "pd.Index[Any]":
        return self.description.all_groups

    @cached_property
    def _labels(self) -> Any:
        return self._rows.labelling.labels(self._names)

    @property
    def labels(self) -> Any:
        """Each row's cluster, by its number or name; missing for a row that was left out.

        Dask and Spark get their own lazy column. Other rows that are not in memory are read again on first use.
        """
        return snapshot(self._labels) if isinstance(self._labels, pd.Series) else self._labels

    @property
    def labelling(self) -> Labelling:
        """What writes the fitted rows with their clusters."""
        return self._rows.labelling

    @cached_table
    def typical_rows(self) -> pd.DataFrame:
        """In each cluster, the rows nearest to its centre, with their identifier if a column holds one."""
        typical = self._rows.typical
        return typical.assign(group=self._names.take(typical["group"].to_numpy()))

    @public
    def named(self, names: options.ClusterNames) -> "ClusterResult":
        """The same clusters under names, which every table, plot, saved model and scored file then shows.

        Example:
            >>> result = pt.cluster(pt.datasets.iris(), k=3).named({1: "Small", 3: "Large"})
            >>> result.clusters.index.tolist()
            ['Small', 'Cluster 2', 'Large']
        """
        if not names:
            return self
        labels = new_names(self._names.tolist(), names)
        reader = self._members and self._members.labelling.reader(pd.Index(labels, name=self._names.name))
        return replace(self, description=self.description.renamed(labels, reader))

    @public
    def predict(self, rows: options.NewRows) -> Any:
        """The cluster whose centre is nearest to each row.

        Example:
            >>> iris = pt.datasets.iris()
            >>> pt.cluster(iris, k=3).predict(iris).nunique()
            3
        """
        return self._reader.score(self.scorers()[0], rows)

    @public
    def typicality(self, rows: options.NewRows) -> Any:
        """How well each row fits the cluster that `predict` gives it: the share of its members that fit no better.

        About one true member in twenty falls under 0.05.

        Example:
            >>> result = pt.cluster(pt.datasets.iris().iloc[:, :4], k=3)
            >>> (result.typicality([[5.0, 3.4, 1.5, 0.2], [5.0, 3.4, 6.0, 0.2]]) < 0.05).tolist()
            [False, True]
        """
        if self._profiles is None:
            raise DataError("saved_without_typicality")
        return self._reader.score(self.scorers()[1], rows)

    def scorers(self) -> list[Scorer]:
        (on_axes,), centres, names = self.factors.scorers(), self._partition.centres, self._names
        on_axes = replace(on_axes, keeps_index=isinstance(self.factors, Factors))
        choices = names if names.dtype.kind == "i" else pd.CategoricalIndex(names, names.rename(None), ordered=True)
        compute = partial(assigned, on_axes.compute, centres, self._partition.stretches)
        nearest = replace(on_axes, compute=compute, outputs=pd.Index([self.schema.by_name]), choices=choices)
        if self._profiles is None:
            return [nearest]
        inputs = self.factors.scoring.inputs if isinstance(self.factors, Factors) else on_axes
        compute = partial(typicality_of, inputs.compute, nearest.compute, self._profiles)
        # A wild value is capped to find the cluster, but is just what makes a row atypical.
        as_given = replace(on_axes, transform=replace(on_axes.transform, bounds={}))
        return [nearest, replace(as_given, compute=compute, outputs=pd.Index([TYPICALITY]), is_one_column=True)]

    def tree(self) -> tuple[Array, Array]:
        """The top of Ward's tree in scipy's linkage format, and the cluster of each of its leaves, counted from 0."""
        return self._partition.merges.copy(), self._partition.leaf_clusters.copy()

    def scores_by_group(self) -> GroupScores:
        """What a plot of the clusters needs."""
        sample, sizes, axes = None, self.clusters["n"].to_numpy(), self.factors.axes.iloc[: self.centres.shape[1]]
        if self._members is not None:
            sample, sizes = self._members.plotted, self._members.sizes
        return GroupScores(axes, self.centres, sizes, self._partition.covariances, sample, int(sizes.sum()))

    def _contents(self) -> Record:
        results = {"factors": self.factors.record(), "description": self.description.record()}
        parts = {"partition": self._partition.record()}
        if self._profiles:
            parts["profiles"] = self._profiles.record()
        return {"results": results, "parts": parts}

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        partition, profiles = known_parts(record, ["partition", "profiles"])
        parts = Partition.from_record(partition), profiles and MemberProfiles.from_record(profiles)
        return results["factors"], results["description"], *parts
