"""From a table without groups to described clusters."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Unpack

import numpy as np
import pandas as pd

from partita.api.factors import AxisChoices, axes_for_clusters, rows_of
from partita.methods.clustering.clustering import ClusterResult, Members
from partita.methods.clustering.partitioning import SAMPLED_ROWS, Wishes, partitioned
from partita.methods.clustering.profiles import MemberProfiles
from partita.methods.clustering.styles import response_styles
from partita.methods.clustering.undecided import partitioned_by_answers
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.description.description import Description
from partita.methods.factors.factors import Factors
from partita.methods.factors.wide_pca import WidePca
from partita.numerics import Array
from partita.numerics.one_cloud import NormalCloud
from partita.numerics.partitions import Points
from partita.numerics.threads import serial_blas
from partita.rows.assignment import Assignment, HeldLabels, most_typical
from partita.rows.labels import group_index
from partita.rows.sample import Sample, sample_quotas
from partita.sources.clustered import ClusteredRows, described, refined, typical_table
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.detect.special import ColumnFinder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.sources.origin import Origin
from partita.sources.sampling import Drawn, drawn
from partita.sources.scoring import values_of
from partita.sources.source import Source
from partita.sources.wild import wild_values
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary import limits
from partita.vocabulary import options as o
from partita.vocabulary.checking import public, refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import CLUSTER, Schema
from partita.vocabulary.transform import Transform

# A smaller file is read once and held, which is faster than to read it for each pass.
_HELD_CELLS = 2**24
# Not the user's, or the verdict on a large table would depend on it.
_SAMPLE_SEED = 0

# Builds the same axes on other numbers, with the notes that say so.
_Refit = Callable[[Transform, tuple[Note, ...]], Factors]


@public
def cluster(
    data: o.Clustered,
    k: o.K = None,
    *,
    n_axes: o.ClusteredAxes = None,
    supplementary: o.Supplementary = None,
    incomplete: o.IncompleteForClusters = None,
    missing: o.MissingForClusters = None,
    min_share: o.MinShareForClusters = None,
    passive_levels: o.PassiveLevels = None,
    standardize: o.Standardize = True,
    consolidate: o.Consolidate = True,
    hcpc: o.Hcpc = False,
    alpha: o.Alpha = 0.05,
    seed: o.Seed = 0,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.FactorOptions],
) -> ClusterResult:
    """Cluster the rows on their factorial axes, describe the clusters, and say whether they are real.

    The columns outside `variables` describe the clusters without building them, as supplementary ones do.

    Example:
        >>> result = pt.cluster(pt.datasets.iris(), supplementary="Species")
        >>> result.k, result.has_structure
        (3, True)
    """
    limits.CLUSTERS.check(k or 0)
    wishes = Wishes(k, n_axes, consolidate, seed, hcpc)
    choices = AxisChoices(
        incomplete, missing, min_share, passive_levels, None if standardize else False, keep_totals or None
    )
    if isinstance(data, Correspondence | Factors):
        given = {"supplementary": supplementary, **choices._asdict(), **options}
        refuse_unused(given, given, "a_map" if isinstance(data, Correspondence) else "axes_already_built")
    if isinstance(data, Correspondence):
        return _cluster_table(data, wishes, alpha)
    if isinstance(data, Summary):
        raise DataError("summary_has_no_rows")
    if isinstance(data, Factors):
        wishes, (dataset, origin) = replace(wishes, n_axes=n_axes or data.n_axes), rows_of(data)
        origin.require_unchanged()
        if isinstance(data, WidePca) and (n_axes or 0) > len(data.axes):
            raise DataError("no_such_axis", axis=n_axes, count=len(data.axes))
        origin = Origin(dataset.loaded_if_small(_HELD_CELLS) or dataset.source, origin.options)
        factors = replace(data, n_axes=wishes.searched_axes, extras=())
        return _cluster_rows(origin, dataset.schema, factors, None, wishes, alpha)
    reading = FileOptions.of(options)
    source = open_source(data, reading)
    # An iterator cannot be read again, so its rows are held.
    source = source if source.repeatable else source.holding(source.collect())

    def with_axes(dataset: Dataset) -> tuple[Origin, Schema, Factors, _Refit | None]:
        extra, chosen = map(ColumnFinder(dataset.source).find_all, (supplementary, options.get("variables")))
        if (held := dataset.loaded_if_small(_HELD_CELLS)) is not None:
            dataset = Dataset(held, dataset.confirmed_schema())
        schema, origin = dataset.schema, Origin(dataset.source, reading)
        wanted = set(schema.expanded(chosen) if options.get("variables") is not None else schema.variables)
        if not (active := [name for name in schema.variables if name in wanted - set(schema.expanded(extra))]):
            raise DataError("no_variable_for_clusters")

        def axes(transform: Transform, notes: tuple[Note, ...] = ()) -> Factors:
            own = dataset if transform is schema.transform else dataset.with_schema(transform=transform)
            return axes_for_clusters(
                own, active, wishes.searched_axes, choices, origin, are_chosen=bool(chosen), notes=notes
            )

        factors, refit = axes(schema.transform), None if hcpc or dataset.source.is_sparse else axes
        return origin, schema if held else dataset.confirmed_schema(), factors, refit

    roles = {**options, "variables": None, "named": options.get("variables")}
    roles |= {"scaled": options.get("variables"), "unscaled": supplementary}
    return _cluster_rows(*on_dataset(source, roles, with_axes), wishes, alpha)


# Between the passes come small products, for which BLAS would wake threads that then spin.
@serial_blas()
def _cluster_rows(
    origin: Origin, schema: Schema, factors: Factors, refit: _Refit | None, wishes: Wishes, alpha: float
) -> ClusterResult:
    """Fit on a sample, refine on all the rows, and describe in one more pass."""
    source = origin.source
    assert source is not None
    factors, sample, wild = _sampled_past_wild_values(source, factors, refit)
    active, scorers = _active_schema(factors), (factors.scorers()[0], factors.scoring.inputs)
    points, inputs = (Points(values_of(x, sample.rows).T.copy(), sample.frequency, sample.weights) for x in scorers)
    partition, clusters, undecided = partitioned_by_answers(factors, points, inputs, wishes)

    scores, factors = points.values[:, : partition.n_axes], replace(factors, n_axes=partition.n_axes)
    on_axes = replace(factors.scorers()[0], keeps_index=True)
    rule = Assignment(on_axes, partition.centres, partition.stretches, active, _SAMPLE_SEED)
    if sample.is_whole and not wishes.consolidate:
        rule = rule.giving(clusters, scores, sample.keys)
    else:
        rule = refined(source, rule) if wishes.consolidate and not sample.is_whole else rule
        partition, clusters = replace(partition, centres=rule.centres), rule.closest(scores.T).astype(np.intp)

    by = CLUSTER + "_" * next(n for n in count() if CLUSTER + "_" * n not in source.names)
    # Slices of a cloud differ in their tails by construction, so no quantiles are gathered.
    needs = (GroupMoments.of, Crosstabs.of, Zeros.of)
    found = described(source, rule, replace(schema, by=(by,), declared=(by,), notes=()), needs)
    if not found.sums[:, 0].all():
        raise DataError("empty_cluster")
    # The factor analysis has already said which rows were left out, and why.
    summary = tidied(replace(found.summary, ungrouped=0, weightless=0))
    notes = schema.notes if wishes.consolidate else (*schema.notes, Note("not_consolidated"))
    unsure = [Note("undecided_rows", percent=round(100 * undecided))] if undecided else []
    summary = replace(summary, schema=summary.schema.noting(*source.notes, *notes, *wild, *unsure))
    rows = ClusteredRows(origin, rule, found.sums, found.clusters)
    reader = rows.reader(group_index(summary.groups, summary.schema))
    description = Description(summary, alpha, factors.active, seed=wishes.seed, _reader=reader)

    sizes = found.sums[:, 0].astype(np.int64)
    plotted = _plotted(scores, clusters, np.ones(len(clusters)) if sample.is_whole else points.frequency, sizes)
    members = Members(rows, typical_table(found, source, rule), plotted, sizes)
    profiles = MemberProfiles.of(inputs, clusters, len(sizes), list(map(len, factors.scoring.input_levels.values())))
    styles = response_styles(factors, inputs, clusters)
    return ClusterResult(factors, description, partition, profiles, members, _styles=styles, _reader=origin)


def _sampled(source: Source, factors: Factors) -> Drawn:
    sample = drawn(
        Dataset(source, _active_schema(factors)), factors.scorers()[0], factors.n, SAMPLED_ROWS, _SAMPLE_SEED
    )
    if not len(sample.keys):
        raise DataError("no_row_has_enough")
    return sample


def _sampled_past_wild_values(
    source: Source, factors: Factors, refit: _Refit | None
) -> tuple[Factors, Drawn, tuple[Note, ...]]:
    """A wild value would shrink its column to nothing on the axes, so they are built again with that value capped."""
    sample, active = _sampled(source, factors), _active_schema(factors)
    wild = wild_values(Dataset(source, active), sample, factors.scoring.input_variances, factors.n)
    notes = tuple(one.note(is_capped=refit is not None, is_date=one.name in factors.schema.dates) for one in wild)
    if wild and refit:
        factors = refit(replace(active.transform, bounds={one.name: (one.low, one.high) for one in wild}), notes)
        sample = _sampled(source, factors)
    return factors, sample, notes


def _active_schema(factors: Factors) -> Schema:
    """The columns that say whether a row is clustered, and where."""
    scorer = factors.scorers()[0]
    roles = replace(factors.schema.without_variables(), strata=None, unit=None, fpc=None)
    return replace(roles, numeric=tuple(scorer.numeric), categorical=tuple(scorer.categorical), answers=scorer.answers)


def _plotted(scores: Array, clusters: Array, frequency: Array, sizes: Array) -> Sample:
    return Sample.drawn(scores, clusters, frequency, sample_quotas(sizes))


def _cluster_table(factors: Correspondence, wishes: Wishes, alpha: float) -> ClusterResult:
    if not len(factors.axes):
        raise DataError("one_profile")
    rows, scores = factors.rows, factors.rows.coordinates.to_numpy()[:, : wishes.searched_axes]
    points = Points(scores, np.ones(len(scores)), rows.mass.to_numpy())
    partition, clusters = partitioned(points, NormalCloud(), wishes)
    scores, sizes = scores[:, : partition.n_axes], np.bincount(clusters)
    summary, origin = factors.clustered(clusters), Origin.without_rows(factors.missing_values)
    description = Description(summary, alpha, summary.schema.categorical, seed=wishes.seed, _reader=origin)
    nearest, distances = most_typical(scores.T, clusters, partition.centres, partition.stretches)
    typical = pd.DataFrame({"group": clusters[nearest], "row": rows.labels[nearest], "distance": distances})
    plotted = _plotted(scores, clusters, points.frequency, sizes)
    members = Members(HeldLabels(clusters, rows.labels), typical, plotted, sizes)
    profiles = MemberProfiles.of(Points(scores, points.frequency, points.frequency), clusters, len(sizes), ())
    return ClusterResult(factors, description, partition, profiles, members, _reader=origin)
