"""A summary made ready for the methods: labels merged and sorted, rows of totals removed.

This happens after all merging, so it cannot depend on how the rows were split.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.batch import unite
from partita.summary.labels import tidy_labels
from partita.summary.summary import Levels, Summary
from partita.summary.tally import Crosstab, Tally, tally_by
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import names_a_mean, names_a_total
from partita.vocabulary.phrases import counted, named, quoted
from partita.vocabulary.schema import Label, Schema


def tidied(summary: Summary) -> Summary:
    schema = summary.schema
    lacking = quoted(schema.by_name) if schema.by else "value for some category"
    if not summary.groups:
        missing = f": {lacking} is missing on every row" if summary.ungrouped else ""
        raise DataError(f"There are no rows to analyse{missing or ': every weight is 0' * bool(summary.weightless)}.")
    groups, places, notes = _tidy_groups(summary)
    levels = []
    for name, one in zip(schema.categorical, summary.levels, strict=True):
        labels, table = one.labels, one.table
        tidy = tidy_labels(name, labels, tally_by(table.columns, len(labels), table.tally.layers[:1])[0], schema)
        levels.append((tidy.labels, [tidy.places]))
        notes += tidy.notes
    summary = Summary.combine([summary], groups, [places], levels)

    totals = _rows_of_totals(summary)
    if totals.any():
        labels = tuple(group for group, is_total in zip(groups, totals, strict=True) if is_total)
        notes.append(f"{named(map(group_name, labels))} summed up other rows, so it was set aside: it is not a group.")
        kept = tuple(group for group, is_total in zip(groups, totals, strict=True) if not is_total)
        same = [(one.labels, [np.arange(len(one.labels))]) for one in summary.levels]
        summary = Summary.combine([summary], kept, [np.where(totals, -1, (~totals).cumsum() - 1)], same)
    summary, level_notes = _without_total_level(summary)
    notes += level_notes
    if summary.ungrouped:
        notes.append(f"Left out {counted(summary.ungrouped, 'row')} with no {lacking}.")
    if summary.weightless:
        notes.append(f"Left out {counted(summary.weightless, 'row')} with a weight of 0.")
    return replace(summary, schema=schema.noting(*notes))


def group_name(group: Label) -> Label:
    return " / ".join(map(str, group)) if isinstance(group, tuple) else group


def group_index(groups: tuple[Label, ...], schema: Schema) -> "pd.Index[Any]":
    index: pd.Index[Any] = pd.Index([group_name(group) for group in groups], name=schema.by_name)
    return index


def _tidy_groups(summary: Summary) -> tuple[tuple[Label, ...], Array, list[str]]:
    by, counts = summary.schema.by, summary.sizes.count
    if not by:
        return summary.groups, np.zeros(1, dtype=np.intp), []
    factors = []
    for name, typed in zip(by, zip(*summary.groups, strict=True) if len(by) > 1 else [summary.groups], strict=True):
        labels, (codes,) = unite([typed])
        tidy = tidy_labels(name, labels, np.bincount(codes, counts), summary.schema)
        if name not in summary.schema.declared and summary.schema.frequency is None:
            _refuse_measurement(name, tidy.labels, np.bincount(tidy.places[codes], counts))
        factors.append(tidy._replace(places=tidy.places[codes]))
    notes = [note for factor in factors for note in factor.notes]
    if len(by) == 1:
        return factors[0].labels, factors[0].places, notes
    cells, places = np.unique(np.column_stack([factor.places for factor in factors]), axis=0, return_inverse=True)
    groups = tuple(tuple(factor.labels[i] for factor, i in zip(factors, cell, strict=True)) for cell in cells)
    return groups, places.ravel(), notes


def _refuse_measurement(name: str, labels: tuple[Label, ...], counts: Array) -> None:
    """A column with many values that few rows share is a measurement or an identifier, not a grouping."""
    if len(labels) <= 20:
        return
    alone = np.mean(counts == 1)
    if not any(isinstance(label, str) for label in labels):
        are_codes = all(isinstance(label, int) for label in labels) and labels[0] >= 0 and labels[-1] < 2 * len(labels)
        are_fractions = any(isinstance(label, float) for label in labels)
        if (are_fractions and (alone > 0 or len(labels) > 100)) or (
            not are_codes and alone > 0.1 and counts.mean() < 10
        ):
            raise DataError(
                f"{quoted(name)} looks like a measurement, with {len(labels):,} different values, not like groups. "
                "Cut it into classes first, or list it in `categorical` if each value is a group."
            )


def _rows_of_totals(summary: Summary) -> Array:
    """The groups that are no groups, because they hold the others' counts, sums or means."""
    counts = summary.sizes.count
    lone, called_total = counts == 1, np.array([names_a_total(group_name(group)) for group in summary.groups])
    if len(counts) < 3 or not (lone | called_total).any():
        return np.zeros(len(counts), dtype=bool)
    totals = called_total & np.isclose(2 * counts, counts.sum()) & (summary.schema.frequency is not None)
    if not summary.schema.numeric:
        totals |= called_total & lone & (summary.schema.frequency is None)
    else:
        moments = summary.available
        sums = moments.tally.count * moments.means
        others = sums.sum(axis=0) - sums
        other_means = ratio(others, moments.tally.count.sum(axis=0) - moments.tally.count)
        absent = np.broadcast_to(moments.tally.count == 0, sums.shape)
        holds_sums = (np.isclose(sums, others, rtol=1e-9, atol=0) & (sums != 0) | absent).all(axis=1)
        holds_means = (np.isclose(moments.means, other_means, rtol=0.02, atol=0) | absent).all(axis=1)
        is_outsize = (np.abs(sums) > 3 * np.abs(other_means)).mean(axis=1) >= 0.5
        called_mean = np.array([names_a_mean(group) for group in summary.groups])
        totals |= holds_sums & (called_total | lone & ((~absent).sum(axis=1) > 1) & (summary.n > 9))
        totals |= lone & (called_total & is_outsize | (called_total | called_mean) & holds_means)
    return np.asarray(totals & ((~totals).sum() > 1))


def _without_total_level(summary: Summary) -> tuple[Summary, list[str]]:
    """A long table may also list each group's total as one more level."""
    if summary.schema.frequency is None or summary.schema.numeric or len(summary.levels) != 1:
        return summary, []
    labels, table = summary.levels[0].labels, summary.levels[0].table
    counts = tally_by(table.columns, len(labels), table.tally.layers[:1])[0]
    is_total = np.isclose(2 * counts, counts.sum()) & np.array([names_a_total(label) for label in labels])
    if not is_total.any() or len(labels) < 3:
        return summary, []
    cells = ~is_total[table.columns]
    table = Crosstab(table.shape, table.rows[cells], table.columns[cells], Tally(table.tally.layers[:, cells]))
    sizes = Tally(tally_by(table.rows, len(summary.groups), table.tally.layers))
    note = f"Dropped the level {quoted(labels[is_total.argmax()])}: it holds the totals of the others."
    return replace(summary, sizes=sizes, levels=(Levels(labels, table),)), [note]
