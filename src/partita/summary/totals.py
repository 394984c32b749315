"""Groups and levels that only sum up the other rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.rows.labels import group_name
from partita.summary.moments import Moments
from partita.summary.parts.crosstabs import Crosstab, Crosstabs
from partita.summary.summary import Summary, combined
from partita.summary.tally import Tally, tally_by
from partita.vocabulary.names import names_a_mean, names_a_total
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Label, Schema


def groups_of_totals(
    groups: Sequence[Label], counts: Array, moments: Moments, schema: Schema
) -> tuple[Array, list[Note]]:
    """The groups that are no groups, because they hold the others' counts, sums or means."""
    lone, called_total = counts == 1, np.array([names_a_total(group_name(group)) for group in groups])
    if len(counts) < 3 or not (lone | called_total).any():
        return np.zeros(len(counts), dtype=bool), []
    totals = called_total & np.isclose(2 * counts, counts.sum()) & (schema.frequency is not None)
    if not schema.numeric:
        totals |= called_total & lone & (schema.frequency is None)
    else:
        sums = moments.tally.count * moments.means
        others = sums.sum(axis=0) - sums
        other_means = ratio(others, moments.tally.count.sum(axis=0) - moments.tally.count)
        absent = np.broadcast_to(moments.tally.count == 0, sums.shape)
        holds_sums = (np.isclose(sums, others, rtol=1e-9, atol=0) & (sums != 0) | absent).all(axis=1)
        holds_means = (np.isclose(moments.means, other_means, rtol=0.02, atol=0) | absent).all(axis=1)
        is_outsize = (np.abs(sums) > 3 * np.abs(other_means)).mean(axis=1) >= 0.5
        called_mean = np.array([names_a_mean(group) for group in groups])
        totals |= holds_sums & (called_total | lone & ((~absent).sum(axis=1) > 1) & (counts.sum() > 9))
        totals |= lone & (called_total & is_outsize | (called_total | called_mean) & holds_means)
        # Logarithms do not add up as the values did, so only the name can tell.
        totals |= lone & (called_total | called_mean) & bool(schema.transform.names)
    totals &= (~totals).sum() > 1
    return totals, note_on("group_of_totals", map(group_name, compress(groups, totals)))


def without_groups(summary: Summary, is_total: Array) -> Summary:
    kept = tuple(compress(summary.groups, ~is_total))
    return combined([summary], (kept, [np.where(is_total, -1, (~is_total).cumsum() - 1)]))


def without_levels(summary: Summary, is_total: Array) -> Summary:
    """For a summary of one variable."""
    (table,) = summary.crosstabs
    cells = ~is_total[table.columns]
    table = Crosstab(table.shape, table.rows[cells], table.columns[cells], Tally(table.tally.layers[:, cells]))
    sizes = Tally(tally_by(table.rows, len(summary.groups), table.tally.layers))
    return replace(summary, sizes=sizes, parts={**summary.parts, Crosstabs.name: Crosstabs((table,))})
