"""Groups and levels of a long table of counts that are sums of others, whatever they are called."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from partita.rows.labels import group_name
from partita.summary.parts.crosstabs import Crosstab
from partita.summary.subtotals import Subtotals
from partita.summary.summary import Summary
from partita.summary.totals import without_groups, without_levels
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import note_on


def without_sums(summary: Summary) -> Summary:
    """Rows that are single observations are never searched."""
    schema = summary.schema
    if schema.frequency is None or not summary.crosstabs or len(summary.groups) < 2:
        return summary
    notes = []
    for name, labels, table in zip(schema.categorical, summary.levels, summary.crosstabs, strict=True):
        search = Subtotals(_counts(table).T.tocsr(), pd.Index(labels, dtype=object))
        if not (lines := _sums(search, name)):
            continue
        # The summary no longer knows what those rows added to the other variables.
        if len(schema.variables) > 1:
            raise DataError("levels_are_sums", name=name, names=search.labels[lines])
        summary = without_levels(summary, np.isin(np.arange(len(labels)), lines))
        notes += note_on("sums_dropped", search.labels[lines], name=name)
    widest = max(summary.crosstabs, key=lambda table: table.shape[1])
    search = Subtotals(_counts(widest), pd.Index(list(map(group_name, summary.groups)), dtype=object))
    if lines := _sums(search, schema.by_name):
        summary = without_groups(summary, np.isin(np.arange(len(summary.groups)), lines))
        notes += note_on("sums_dropped", search.labels[lines], name=schema.by_name)
    return replace(summary, schema=schema.noting(*notes))


def _counts(table: Crosstab) -> sparse.csr_array:
    return sparse.csr_array((table.tally.count, (table.rows, table.columns)), shape=table.shape)


def _sums(search: Subtotals, name: str) -> list[int]:
    if len(search.labels) < 3 or np.count_nonzero(search.counts.sum(axis=0)) < 2:
        return []
    if blocks := search.breakdowns():
        raise DataError("levels_overlap", name=name, first=search.labels[blocks[0]], names=search.labels[blocks[1]])
    if wrong := search.overlapping() or search.too_far_off():
        raise DataError("levels_do_not_add_up", name=name, names=search.labels[wrong])
    return sorted(one.line for one in search.found)
