"""A seeded sample of each group's rows, for plots."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from partita.api.scoring import Scorer
from partita.api.second_pass import GroupedRows, Rereading
from partita.numerics import Array
from partita.numerics.runs import Runs
from partita.sources.batches import to_batch
from partita.sources.source import Source
from partita.sources.table import Table
from partita.summary.tally import Tally
from partita.vocabulary.schema import Schema

PLOTTED_ROWS = 3000


class Sample(NamedTuple):
    """Scores of some rows of each group: those with the smallest random keys."""

    scores: Array
    groups: Array
    keys: Array

    def thinned(self, quotas: Array) -> Self:
        by_key = np.argsort(self.keys)
        runs, order = Runs.sorting(self.groups[by_key], len(quotas))
        rank = np.arange(len(order)) - np.repeat(runs.edges[:-1], runs.sizes)
        chosen = by_key[order[rank < np.repeat(quotas, runs.sizes)]]
        return type(self)(self.scores[chosen], self.groups[chosen], self.keys[chosen])


def sample_quotas(counts: Array) -> Array:
    """Half of the points go by the groups' sizes and half evenly, so that small groups stay visible."""
    if counts.sum() <= PLOTTED_ROWS:
        return counts
    return np.asarray(np.ceil(PLOTTED_ROWS / 2 * (counts / counts.sum() + 1 / len(counts))))


def sample_keys(first: int, weights: Array) -> Array:
    return np.asarray(np.random.default_rng([0, first]).exponential(size=len(weights)) / weights)


def sample_scores(source: Source, rereading: Rereading, coefficients: Array) -> Sample:
    quotas = sample_quotas(rereading.counts)
    sample: Sample = rereading.fold(
        source, partial(_sample_batch, coefficients, quotas), partial(merge_samples, quotas)
    )
    return sample


def _sample_batch(coefficients: Array, quotas: Array, rows: GroupedRows) -> Sample:
    keys = sample_keys(rows.first, rows.frequency * rows.weights)
    chosen = Sample(np.arange(len(keys)), rows.groups, keys).thinned(quotas)
    return chosen._replace(scores=rows.values[chosen.scores] @ coefficients)


def merge_samples(quotas: Array, samples: Iterable[Sample]) -> Sample:
    rest = iter(samples)
    merged = next(rest)
    for sample in rest:
        merged = Sample(*map(np.concatenate, zip(merged, sample, strict=True))).thinned(quotas)
    return merged


def sample_rows(source: Source, scorer: Scorer, schema: Schema) -> Array:
    """The scores of some rows of a table without groups."""
    scorer, quotas, weighting = (
        scorer.bound_to(source),
        np.array([PLOTTED_ROWS]),
        Schema(weights=schema.weights, frequency=schema.frequency),
    )
    request = replace(
        scorer.request,
        names=[*scorer.request.names, *weighting.measured],
        numeric=[*scorer.numeric, *weighting.measured],
    )
    sample: Sample = source.fold(
        request, partial(_sample_scored, scorer, weighting, quotas), partial(merge_samples, quotas)
    )
    return sample.scores


def _sample_scored(scorer: Scorer, weighting: Schema, quotas: Array, rows: Table) -> Sample:
    scores, layers = scorer.values(rows).T, to_batch(rows, weighting).tallies()
    mass = np.ones(len(rows)) if layers is None else Tally(layers).weight
    kept = (mass > 0) & ~np.isnan(scores[:, 0])
    keys = sample_keys(rows.positions[0] if len(rows) else 0, mass[kept])
    return Sample(scores[kept], np.zeros(len(keys), dtype=np.intp), keys).thinned(quotas)
