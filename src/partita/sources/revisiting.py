"""What is taken from each chunk when the fitted rows are read again: sums that check them, and samples."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from partita.numerics import Array
from partita.rows.reader import Fit, GroupedRows, Grouping, Scorer
from partita.rows.sample import Sample, merge_samples
from partita.sources.batches import to_batch
from partita.sources.chunk import Chunk
from partita.sources.scoring import values_of
from partita.vocabulary.schema import Schema


class Visit(NamedTuple):
    n_rows: int
    kept: Array
    """Where the fitted rows stand in the chunk."""
    checks: Array
    """Sums that tell these rows from others: each group's count, the weight, and each variable's sum."""
    found: Any


def visit_chunk(fit: Fit, work: Callable[[GroupedRows], Any], chunk: Chunk) -> Visit:
    batch = to_batch(chunk, fit.schema)
    groups, values = (
        Grouping(fit.schema.by, fit.groups).places(batch.groups.labels).take(batch.groups.codes),
        batch.numbers.minus(fit.centre),
    )
    is_fitted = (groups >= 0) & ~np.isnan(np.einsum("ij->i", values))
    kept = slice(None) if is_fitted.all() else is_fitted
    rows = GroupedRows(values[kept], groups[kept], batch.frequency[kept], batch.weights[kept])
    rows = rows.in_design(batch, kept)
    mass = rows.frequency * rows.weights
    counts, sums = np.bincount(rows.groups, rows.frequency, len(fit.groups)), np.einsum("i,ij->j", mass, rows.values)
    return Visit(len(chunk), batch.kept[kept], np.concatenate([counts, [mass.sum()], sums]), work(rows))


def are_fitted(fit: Fit, checks: Array) -> bool:
    counts, weight, sums = np.split(checks, [len(fit.groups), len(fit.groups) + 1])
    return bool(
        (counts == fit.counts).all() and (np.abs(sums) <= weight * (1e-6 * fit.sds + 1e-14 * np.abs(fit.centre))).all()
    )


def checked_sums(fit: Fit, work: Callable[[GroupedRows], Array], chunk: Chunk) -> tuple[Array, Array]:
    visit = visit_chunk(fit, work, chunk)
    return visit.checks, visit.found


def add_checked(parts: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    return reduce(lambda total, part: (total[0] + part[0], total[1] + part[1]), parts)


def _seed(chunk: Chunk) -> int:
    return int(chunk.positions[0]) if len(chunk) else 0


def sample_of_groups(
    fit: Fit, describe: Callable[[GroupedRows], Array], quotas: Array, chunk: Chunk
) -> tuple[Array, Sample]:
    _, _, checks, rows = visit_chunk(fit, lambda rows: rows, chunk)
    chosen = Sample.drawn(np.arange(len(rows.groups)), rows.groups, rows.frequency * rows.weights, quotas, _seed(chunk))
    return checks, chosen._replace(scores=describe(rows.among(chosen.scores)))


def merge_checked(quotas: Array, parts: Iterable[tuple[Array, Sample]]) -> tuple[Array, Sample]:
    rest = iter(parts)
    checks, merged = next(rest)
    for more, sample in rest:
        checks, merged = checks + more, merge_samples(quotas, [merged, sample])
    return checks, merged


def sample_of_rows(scorers: Sequence[Scorer], roles: Schema, quotas: Array, chunk: Chunk) -> Sample:
    batch = to_batch(chunk, roles)
    scores = np.vstack([values_of(scorer, chunk) for scorer in scorers]).T[batch.kept]
    kept = ~np.isnan(scores[:, 0])
    mass = (batch.frequency * batch.weights)[kept]
    return Sample.drawn(scores[kept], np.zeros(len(mass), dtype=np.intp), mass, quotas, _seed(chunk))
