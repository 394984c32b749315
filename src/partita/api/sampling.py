"""A seeded sample of each group's rows, for plots."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from partita.api.second_pass import GroupedRows, Rereading
from partita.numerics import Array
from partita.numerics.runs import Runs
from partita.sources.source import Source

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
