"""A summary made ready for the methods: labels merged and sorted, rows of totals removed.

This happens after all merging, so it cannot depend on how the rows were split.
"""

from dataclasses import replace

import numpy as np

from partita.numerics import Array
from partita.rows.batch import unite
from partita.rows.labels import tidy_labels
from partita.summary.parts.wholes import Wholes
from partita.summary.summary import Relabelling, Summary, combined
from partita.summary.totals import groups_of_totals, without_groups
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import NO, NO_ANSWER, Label


def tidied(summary: Summary, *, keep_totals: bool = False, skips_as_no: bool = False) -> Summary:
    """A row that skipped a question with several answers is missing on each, unless it is to count as saying no."""
    schema = summary.schema
    if not summary.groups and summary.ungrouped:
        raise DataError("no_rows_with_group", by=schema.by_name) if schema.by else DataError("no_rows_with_category")
    if not summary.groups:
        raise DataError("no_rows_with_weight") if summary.weightless else DataError("no_rows")
    groups, notes = _tidy_groups(summary)
    levels, unanswered = [], dict[str, None]()
    for name, labels, table in zip(schema.categorical, summary.levels, summary.crosstabs, strict=True):
        if name in schema.answers and NO_ANSWER in labels:
            labels = tuple((NO if skips_as_no else None) if label == NO_ANSWER else label for label in labels)
            unanswered[schema.answers[name].question] = None
        tidy = tidy_labels(name, labels, table.level_counts, schema)
        levels.append((tidy.labels, [tidy.places]))
        notes += tidy.notes
    summary = combined([summary], groups, levels)
    notes += note_on("no_answer_as_no", unanswered if skips_as_no else ())

    if not keep_totals:
        totals, total_notes = groups_of_totals(summary.groups, summary.sizes.count, summary.moments.available, schema)
        summary, notes = without_groups(summary, totals) if totals.any() else summary, notes + total_notes
    if summary.ungrouped and schema.by:
        notes.append(Note("rows_without_group", count=summary.ungrouped, by=schema.by_name))
    elif summary.ungrouped:
        notes.append(Note("rows_without_category", count=summary.ungrouped))
    if summary.weightless:
        notes.append(Note("rows_without_weight", count=summary.weightless))
    if wholes := summary.part(Wholes):
        schema = replace(schema, transform=replace(schema.transform, total=wholes.usual))
    return replace(summary, schema=schema.noting(*notes))


def _tidy_groups(summary: Summary) -> tuple[Relabelling, list[Note]]:
    by, counts = summary.schema.by, summary.sizes.count
    if not by:
        return (summary.groups, [np.zeros(1, dtype=np.intp)]), []
    factors = []
    for name, typed in zip(by, zip(*summary.groups, strict=True) if len(by) > 1 else [summary.groups], strict=True):
        labels, (codes,) = unite([typed])
        tidy = tidy_labels(name, labels, np.bincount(codes, counts), summary.schema)
        may_be_measured = name not in summary.schema.declared and summary.schema.frequency is None
        if may_be_measured and _is_measurement(tidy.labels, np.bincount(tidy.places[codes], counts)):
            raise DataError("measurement_as_groups", name=name, count=len(tidy.labels))
        factors.append(tidy._replace(places=tidy.places[codes]))
    notes = [note for factor in factors for note in factor.notes]
    if len(by) == 1:
        return (factors[0].labels, [factors[0].places]), notes
    cells, places = np.unique(np.column_stack([factor.places for factor in factors]), axis=0, return_inverse=True)
    groups = tuple(tuple(factor.labels[i] for factor, i in zip(factors, cell, strict=True)) for cell in cells)
    return (groups, [places.ravel()]), notes


def _is_measurement(labels: tuple[Label, ...], counts: Array) -> bool:
    """A column with many values that few rows share is a measurement or an identifier, not a grouping."""
    if len(labels) <= 20 or any(isinstance(label, str) for label in labels):
        return False
    alone = np.mean(counts == 1)
    if any(isinstance(label, float) for label in labels) and (alone > 0 or len(labels) > 100):
        return True
    are_codes = all(isinstance(label, int) for label in labels) and labels[0] >= 0 and labels[-1] < 2 * len(labels)
    return bool(not are_codes and alone > 0.1 and counts.mean() < 10)
