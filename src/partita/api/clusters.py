"""From a table without groups to described clusters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import sparse

from partita.api.factor_results import FamdResult, McaResult, PcaResult, ScoringFactors
from partita.api.factors import fit
from partita.api.first_pass import grouped
from partita.api.options import Options, split_options
from partita.api.scoring import Scorer, score
from partita.methods.ca import Correspondence
from partita.methods.clustering import Clustering, Members
from partita.methods.describe import Description
from partita.methods.partitioning import MOST_CLUSTERS, partitioned
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.one_cloud import Margin
from partita.numerics.partitions import Points, nearest
from partita.sources.batches import to_batch
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.roles import assign_roles, column_finder
from partita.summary.contingency import Contingency
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError, require_count
from partita.vocabulary.names import as_list
from partita.vocabulary.schema import Schema

_CLUSTER = "cluster"


@dataclass(frozen=True, eq=False, repr=False)
class ClusterResult(Clustering):
    """Clusters of rows, described, with the evidence that they are real."""

    def predict(self, rows: Any) -> Any:
        """The cluster whose centre is nearest to each row."""
        reading = self.factors._origin.reading if isinstance(self.factors, ScoringFactors) else None
        return score(self._assigner, rows, reading)

    @property
    def _assigner(self) -> Scorer:
        factors: Any = self.factors
        scorer = factors._scorer if isinstance(factors, ScoringFactors) else _profile_scorer(factors)
        compute = partial(_assign, scorer.compute, self._partition.centres)
        return replace(scorer, compute=compute, outputs=pd.Index([self.schema.by_name]), choices=self.centres.index)


def cluster(
    data: Any,
    k: int | None = None,
    *,
    n_axes: int = 5,
    supplementary: Any = None,
    consolidate: bool = True,
    alpha: float = 0.05,
    seed: int = 0,
    **options: Unpack[Options],
) -> ClusterResult:
    """Cluster the rows on their factorial axes, describe the clusters, and say whether they are real.

    Args:
        data: A table, as in `analyze`, which is held in memory; or a result of `ca`, whose rows are clustered.
        k: How many clusters. By default, from 2 to 10, where Ward's tree suggests.
        n_axes: How many axes of the PCA, MCA or FAMD to cluster on.
        supplementary: Columns that describe the clusters without building them, as do those outside `variables`.
        consolidate: Improve Ward's clusters by k-means.
        alpha: The level of the description's tests.
        seed: For the reduction of large data, and for the checks.
        **options: As in `analyze`.
    """
    require_count("k", k, least=2)
    require_count("n_axes", n_axes)
    require_count("seed", seed, least=0)
    if (k or 0) > MOST_CLUSTERS:
        raise DataError(f"k is {k:,}; the limit is {MOST_CLUSTERS}.")
    if isinstance(data, Correspondence):
        return _cluster_table(data, k, n_axes, consolidate, alpha, seed)
    if isinstance(data, Summary):
        raise DataError("Clustering needs the rows, which a summary does not hold.")
    source, schema, described, active = _loaded(data, options, supplementary)
    is_numeric = [name in described.numeric for name in active]
    kind: Any = PcaResult if all(is_numeric) else FamdResult if any(is_numeric) else McaResult
    shared = {"categorical": described.categorical, "weights": schema.weights, "frequency": schema.frequency}
    chosen = {"variables": active, "categorical": [name for name in described.categorical if name in active]}
    factors = fit(kind, source, shared | chosen, n_axes, None)
    factors = replace(
        factors, _summary=replace(factors._summary, schema=factors._summary.schema.without(schema.set_aside))
    )

    scores = score(factors._scorer, source, warns=False)
    batch = to_batch(source.table, Schema(weights=schema.weights, frequency=schema.frequency))
    frequency, weights = (
        np.ones(len(scores)) if values is None else values for values in (batch.frequency, batch.weights)
    )
    values = scores.to_numpy()
    kept = ~np.isnan(values[:, 0]) & (frequency * weights > 0)
    repeats = None if batch.frequency is None else frequency[kept]
    one_cloud = factors._one_cloud(
        Margin.of(source.table.numbers(name)[kept].astype(float), repeats) for name in factors._scorer.numeric
    )
    found = partitioned(Points(values[kept], frequency[kept], weights[kept]), k, consolidate, one_cloud, seed)
    clusters = np.full(len(kept), -1)
    clusters[kept] = found.labels

    by = pd.Series(
        pd.Categorical.from_codes(clusters, pd.RangeIndex(1, clusters.max() + 2)), source.index, name=_CLUSTER
    )
    variables = [name for name in source.names if name in (*described.numeric, *described.categorical)]
    summary, _ = grouped(source, by, shared | {"variables": variables}, Detail.SQUARES, with_labels=True)
    # The factor analysis has already said which rows were left out, and why.
    notes = [note for note in summary.schema.notes if not note.startswith("Left out")] + list(described.notes)
    notes += ["Without consolidation, `predict` and the stability use the nearest centre, not Ward's cut."] * (
        not consolidate
    )
    summary = replace(summary, schema=replace(summary.schema, notes=()).without(described.set_aside).noting(*notes))
    description = Description(summary, alpha, factors.active, seed=seed)
    return ClusterResult(factors, description, found.partition, Members(scores.index, values, clusters))


def _loaded(data: Any, options: Mapping[str, Any], supplementary: Any) -> tuple[Any, Schema, Schema, list[str]]:
    """The rows in memory; the roles for building clusters and for describing them; and the active variables."""
    choices, reading = split_options(options)
    source = open_source(data, reading)
    if source.is_remote:
        raise DataError("Clustering holds the rows in memory. Cluster a sample, then use `predict` on all of them.")
    source, schema = assign_roles(source, choices, with_labels=True)
    finder, usable = column_finder(source), (*schema.numeric, *schema.categorical)
    extra = set(finder.find_all(supplementary))
    chosen = set(usable if choices.variables is None else finder.find_all(choices.variables))
    active = [name for name in usable if name in chosen and name not in extra]
    if not active:
        raise DataError("No variable is left to build clusters on. Name some in `variables`.")
    described = schema
    if choices.variables is not None:
        rest = replace(
            choices,
            variables=None,
            exclude=[*as_list(choices.exclude), *active],
            weights=schema.weights,
            frequency=schema.frequency,
        )
        others = assign_roles(source, rest, with_labels=True)[1]
        described = replace(
            others,
            numeric=(*schema.numeric, *others.numeric),
            categorical=tuple(dict.fromkeys((*schema.categorical, *others.categorical))),
            set_aside={name: reason for name, reason in others.set_aside.items() if name not in active},
        )
    with reading_errors("the data"):
        return source.loaded(described.measured), schema, described, active


def _cluster_table(
    factors: Correspondence, k: int | None, n_axes: int, consolidate: bool, alpha: float, seed: int
) -> ClusterResult:
    if not len(factors.axes):
        raise DataError("All rows of the table have the same profile, so there is nothing to cluster.")
    scores, table = factors.rows.coordinates.to_numpy()[:, :n_axes], factors._table
    points = Points(scores, np.ones(len(scores)), factors.rows.mass.to_numpy())
    found = partitioned(points, k, consolidate, lambda n, random: random.standard_normal((n, scores.shape[1])), seed)
    merged = sparse.csr_array((np.ones(len(scores)), (found.labels, np.arange(len(scores))))) @ table.counts
    columns = table.columns.rename(table.columns.name or "column")
    schema = replace(table.schema, weights=None, frequency=None)
    summary = Contingency(merged, pd.RangeIndex(1, merged.shape[0] + 1, name=_CLUSTER), columns, schema).as_summary()
    description = Description(summary, alpha, summary.schema.categorical, seed=seed)
    return ClusterResult(factors, description, found.partition, Members(table.rows, scores, found.labels))


def _profile_scorer(factors: Correspondence) -> Scorer:
    standard = factors.columns.standard_coordinates
    names = [f"x{label}" if factors._table.has_positions else str(label) for label in standard.index]
    return Scorer(names, np.zeros(len(names)), partial(_place_profiles, standard.to_numpy()), factors.axes.index)


def _place_profiles(standard: Array, counts: Array) -> Array:
    return ratio(counts @ standard, counts.sum(axis=1, keepdims=True)).T


def _assign(scores_of: Any, centres: Array, *columns: Array) -> Array:
    scores = scores_of(*columns).T[:, : centres.shape[1]]
    return np.where(np.isnan(scores[:, 0]), np.nan, nearest(scores, centres))[None]
