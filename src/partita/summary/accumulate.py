"""From batches of rows to their summary. Every source and every size takes this one path."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs
from partita.summary.batch import Batch, Coded
from partita.summary.burt import Burt
from partita.summary.moments import Detail, Moments, available_moments, complete_moments
from partita.summary.summary import Levels, Summary, check_groups, check_levels
from partita.summary.tally import Crosstab, Tally, packed, packs, tally_by
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import quoted
from partita.vocabulary.schema import Schema

# Squares of larger values, summed over many rows, would overflow.
_LARGEST_VALUE = 1e145


def summarize_batch(batch: Batch, schema: Schema, detail: Detail) -> Summary:
    counting = batch.counting()
    rows: slice | Array = slice(None) if counting is None else np.flatnonzero(counting)
    groups = batch.groups[rows].compacted()
    n_groups = len(groups.labels)
    check_groups(schema, n_groups)
    layers = batch.tallies()
    layers = None if layers is None else layers[:, rows]

    # Without numeric variables there is nothing to sort.
    runs, order = Runs.sorting(groups.codes if schema.numeric else groups.codes[:0], n_groups)
    values = batch.numbers.take(order if isinstance(rows, slice) else rows[order])
    sorted_layers = None if layers is None else layers.take(order, axis=1)
    complete, incomplete = _moments(values, runs, sorted_layers, schema, detail)
    if schema.numeric:
        sizes = Tally(runs.sizes[None] * 1.0 if sorted_layers is None else runs.sums(sorted_layers.T).T)
    else:
        sizes = Tally(tally_by(groups.codes, n_groups, layers))
        complete = replace(complete, tally=Tally(sizes.layers[..., None]))

    columns = [column[rows] for column in batch.levels]
    levels = tuple(map(_levels, schema.categorical, columns, _tabulate(groups, columns, layers)))
    burt = None
    if schema.crosses_levels and columns:
        columns = [
            one if len(one.labels) == len(used.labels) else one.compacted()
            for one, used in zip(columns, levels, strict=True)
        ]
        origin = complete.origin.sum(axis=0)
        burt = _cross(
            columns, batch.numbers.minus(origin, len(batch))[rows], origin, layers, has_gaps=incomplete is not None
        )
    return Summary(schema, tuple(groups.labels), sizes, complete, incomplete, levels, *_left_out(batch, counting), burt)


def _moments(
    values: Array, runs: Runs, layers: Array | None, schema: Schema, detail: Detail
) -> tuple[Moments, Moments | None]:
    with np.errstate(invalid="ignore", over="ignore"):
        complete, incomplete = complete_moments(values, runs, layers, detail), None
        if complete is None:
            _refuse_infinite(np.isinf(values).any(axis=0), schema, "an infinite value", "Make it missing or finite.")
            gapped = np.isnan(values).any(axis=1)
            incomplete = available_moments(*_chosen(gapped, values, runs, layers))
            complete = complete_moments(*_chosen(~gapped, values, runs, layers), detail)
    if complete is None:
        raise DataError("The numeric variables hold values too large to add up. Change their units.")
    for moments in filter(None, (complete, incomplete)):
        fits = (np.abs(moments.origin) < _LARGEST_VALUE) & (moments.squares < _LARGEST_VALUE**2)
        _refuse_infinite(~fits.all(axis=0), schema, "values too large to square", "Change its units.")
    return complete, incomplete


def _chosen(rows: Any, values: Array, runs: Runs, layers: Array | None) -> tuple[Array, Runs, Array | None]:
    positions = np.flatnonzero(rows)
    taken = values.take(positions, axis=0) if values.flags.c_contiguous else values.T.take(positions, axis=1).T
    return taken, runs.among(rows), None if layers is None else layers.take(positions, axis=1)


def _refuse_infinite(faulty: Any, schema: Schema, fault: str, remedy: str) -> None:
    if faulty.any():
        raise DataError(f"Column {quoted(schema.numeric[faulty.argmax()])} holds {fault}. {remedy}")


def _tabulate(groups: Coded, columns: Sequence[Coded], layers: Array | None) -> Iterator[Crosstab]:
    """Groups × levels for each column. Small tables are margins of one joint table, counted in one go."""
    n_groups, sizes = len(groups.labels), [len(column.labels) for column in columns]
    for pack in packs(sizes, len(groups) // max(8 * n_groups, 1)):
        if len(pack) == 1:
            yield Crosstab.of((n_groups, sizes[pack[0]]), groups.codes, columns[pack[0]].codes, layers)
            continue
        shape = [n_groups, *(sizes[j] for j in pack)]
        joint = tally_by(packed([groups.codes, *(columns[j].codes for j in pack)], shape), math.prod(shape), layers)
        joint = joint.reshape(-1, *shape)
        for axis, j in enumerate(pack, 2):
            yield Crosstab.from_dense(np.einsum(joint, range(joint.ndim), [0, 1, axis]), (n_groups, sizes[j]))


def _levels(name: str, column: Coded, table: Crosstab) -> Levels:
    # Dropping unused labels is cheaper on the cells than on the rows.
    used = Coded(table.columns, column.labels).compacted()
    check_levels(name, len(used.labels))
    if len(used.labels) < len(column.labels):
        table = Crosstab((table.shape[0], len(used.labels)), table.rows, used.codes, table.tally)
    return Levels(tuple(used.labels), table)


def _cross(columns: Sequence[Coded], values: Array, origin: Array, layers: Array | None, *, has_gaps: bool) -> Burt:
    if not has_gaps:
        return Burt.of(columns, values, origin, layers)

    def of(rows: Any, width: int) -> Burt:
        return Burt.of(
            [one[rows] for one in columns],
            values[rows, :width],
            origin[:width],
            None if layers is None else layers[:, rows],
        )

    gapped = np.isnan(values).any(axis=1)
    return replace(of(~gapped, len(origin)), others=of(gapped, 0))


def _left_out(batch: Batch, counting: Array | None) -> tuple[float, float]:
    """How many rows have no group, and how many more have a weight of zero."""
    if counting is None:
        return 0, 0
    count = np.ones(len(batch)) if batch.frequency is None else batch.frequency
    ungrouped = batch.groups.is_missing()
    return float(count[ungrouped].sum()), float(count[~counting & ~ungrouped].sum())


def merge_all(parts: Iterable[Summary]) -> Summary:
    """Merge a stream of summaries, several at a time while they are small."""
    pending: list[Summary] = []
    for part in parts:
        pending.append(part)
        first, *rest = (summary.n_cells for summary in pending)
        n_labels = sum(len(one.groups) + sum(len(levels.labels) for levels in one.levels) for one in pending[1:])
        if len(pending) > 64 or sum(rest) >= max(first, 2_000_000) or n_labels > 400_000:
            pending = [Summary.merge(pending)]
    return Summary.merge(pending)
