"""From a table without groups to described clusters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from partita.api.factors import factor_summary
from partita.methods.clustering.clustering import ClusterResult, Members
from partita.methods.clustering.partitioning import partitioned
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.description.description import Description
from partita.methods.factors.famd import FamdResult
from partita.methods.factors.mca import McaResult
from partita.methods.factors.pca import PcaResult
from partita.numerics.one_cloud import Margin
from partita.numerics.partitions import Points
from partita.sources.batches import to_batch
from partita.sources.dataset import Dataset
from partita.sources.detect.roles import column_finder
from partita.sources.files.options import FileOptions
from partita.sources.origin import Origin
from partita.sources.scoring import score
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary import limits
from partita.vocabulary import options as o
from partita.vocabulary.checking import public, refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import CLUSTER, ROLES, Schema


@public
def cluster(
    data: o.Clustered,
    k: o.K = None,
    *,
    n_axes: o.ClusteredAxes = 5,
    supplementary: o.Supplementary = None,
    consolidate: o.Consolidate = True,
    alpha: o.Alpha = 0.05,
    seed: o.Seed = 0,
    **options: Unpack[o.Options],
) -> ClusterResult:
    """Cluster the rows on their factorial axes, describe the clusters, and say whether they are real.

    The columns outside `variables` describe the clusters without building them, as supplementary ones do.

    Example:
        >>> result = pt.cluster(pt.datasets.iris(), supplementary="Species")
        >>> result.k, result.has_structure
        (3, True)
    """
    limits.CLUSTERS.check(k or 0)
    if isinstance(data, Correspondence):
        refuse_unused(given := {"supplementary": supplementary, **options}, given, "a_map")
        return _cluster_table(data, k, n_axes, consolidate, alpha, seed)
    if isinstance(data, Summary):
        raise DataError("summary_has_no_rows")
    dataset, described, active = _roles(data, options, supplementary)
    source, schema = replace(dataset, schema=described).loaded(), dataset.schema
    origin, roles = Origin(source, FileOptions.of(options)), {role: getattr(schema, role) for role in ROLES}

    def on(variables: list[str], by: Any = None) -> Dataset:
        categorical = [name for name in described.categorical if name in variables]
        return Dataset.of(source, {**roles, "by": by, "variables": variables, "categorical": categorical})

    building = on(active)
    kind = McaResult if not building.schema.numeric else FamdResult if building.schema.categorical else PcaResult
    factors = kind(
        factor_summary(replace(building, schema=building.schema.without(schema.set_aside))), n_axes, _reader=origin
    )
    scores = score(factors.scorers()[0], source, warns=False)
    values, counted = scores.to_numpy(), to_batch(source.chunk, schema.without_variables())
    is_scored = ~np.isnan(values[counted.kept, 0])
    rows, points = counted.kept[is_scored], (counted.frequency[is_scored], counted.weights[is_scored])
    repeats = points[0] if schema.frequency else None
    one_cloud = factors.one_cloud(lambda name: Margin.of(source.chunk.numbers(name)[rows].astype(float), repeats))
    clusters = np.full(len(values), -1)
    partition, clusters[rows] = partitioned(Points(values[rows], *points), k, consolidate, one_cloud, seed)

    by = pd.Series(
        pd.Categorical.from_codes(clusters, pd.RangeIndex(1, clusters.max() + 2)), source.index, name=CLUSTER
    )
    summary = on([name for name in source.names if name in described.variables], by).summarize(Description.needs)
    # The factor analysis has already said which rows were left out, and why.
    summary = tidied(replace(summary, ungrouped=0, weightless=0))
    notes = described.notes if consolidate else (*described.notes, Note("not_consolidated"))
    summary = replace(summary, schema=summary.schema.without(described.set_aside).noting(*notes))
    description = Description(summary, alpha, factors.active, seed=seed, _reader=Origin())
    return ClusterResult(factors, description, partition, Members(scores.index, values, clusters), _reader=origin)


def _roles(data: Any, options: Mapping[str, Any], supplementary: Any) -> tuple[Dataset, Schema, list[str]]:
    """The data with the roles for building clusters; the roles for describing them; and the active variables."""
    dataset = Dataset.of(data, options)
    if dataset.source.is_remote:
        raise DataError("clustering_needs_memory")
    finder, schema, takes_all = column_finder(dataset.source), dataset.schema, options.get("variables") is None
    extra, chosen = finder.find_all(supplementary), finder.find_all(options.get("variables"))
    active = [name for name in schema.variables if (takes_all or name in chosen) and name not in extra]
    if not active:
        raise DataError("no_variable_for_clusters")
    if takes_all:
        return dataset, schema, active
    rest = {"variables": None, "exclude": [*as_list(options.get("exclude")), *active]}
    others = Dataset.of(dataset.source, {**options, **{role: getattr(schema, role) for role in ROLES}, **rest}).schema
    described = replace(
        others,
        numeric=(*schema.numeric, *others.numeric),
        categorical=tuple(dict.fromkeys((*schema.categorical, *others.categorical))),
        set_aside={name: reason for name, reason in others.set_aside.items() if name not in active},
    )
    return dataset, described, active


def _cluster_table(
    factors: Correspondence, k: int | None, n_axes: int | None, consolidate: bool, alpha: float, seed: int
) -> ClusterResult:
    if not len(factors.axes):
        raise DataError("one_profile")
    rows, scores = factors.rows, factors.rows.coordinates.to_numpy()[:, :n_axes]
    points = Points(scores, np.ones(len(scores)), rows.mass.to_numpy())
    partition, clusters = partitioned(
        points, k, consolidate, lambda n, random: random.standard_normal((n, scores.shape[1])), seed
    )
    summary, origin = factors.clustered(clusters), Origin.without_rows(factors.missing_values)
    description = Description(summary, alpha, summary.schema.categorical, seed=seed, _reader=origin)
    return ClusterResult(factors, description, partition, Members(rows.labels, scores, clusters), _reader=origin)
