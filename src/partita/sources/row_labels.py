"""The labels of a wide table's rows, where it takes several columns, or a row's place, to tell them apart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.labels import clean_label
from partita.sources.chunk import Chunk
from partita.sources.columns import as_labels, as_objects
from partita.sources.detect.cells import joined_path, spread
from partita.summary.subtotals import Subtotals


def labels_of(rows: Chunk, names: Sequence[str]) -> tuple[list[Any], Sequence[str]]:
    """The labels in the first column, joined to those of as many more as they need; and the columns used."""
    columns = [[clean_label(label) for label in as_labels(list(as_objects(rows.columns[name])))] for name in names]
    levels = [["" if label is None else str(label) for label in column] for column in columns]
    if len(set(levels[0])) < len(rows) or not all(levels[0]):
        for count in range(2, len(names) + 1):
            labels = list(map(joined_path, spread(levels[:count])))
            if len(set(labels)) == len(labels) and all(labels):
                return labels, names[:count]
    return columns[0], names[:1]


def under_their_headings(labels: "pd.Index[Any]", counts: Array) -> "pd.Index[Any]":
    """A label such as Other that comes in several sections takes the name of its subtotal, or of the heading above."""
    times, is_blank = Counter(labels), np.asarray(np.isnan(counts).all(axis=1))
    headings = np.maximum.accumulate(np.where(is_blank, np.arange(len(labels)), -1))
    sums = Subtotals(counts, labels).found
    for one in sorted(sums, key=lambda one: -len(one.parts)):
        if times[labels[one.line]] == 1:
            is_nearer = (headings[one.parts] <= one.line) | (times[labels[headings[one.parts[0]]]] > 1)
            headings[one.parts[is_nearer]] = one.line
    for one in sums:
        if times[labels[one.line]] > 1 and times[labels[one.parts[-1]]] == 1:
            headings[one.line] = one.parts[-1]
    named = [
        label if times[label] == 1 or heading < 0 else joined_path([str(labels[heading]), str(label)])
        for label, heading in zip(labels, headings, strict=True)
    ]
    result = pd.Index(named, name=labels.name)
    return result if result[~is_blank].is_unique else labels
