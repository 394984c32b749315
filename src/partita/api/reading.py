"""A file as partita understands it."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from partita.rows.labels import tidy_labels
from partita.sources.chunk import Chunk
from partita.sources.columns import Kind, kind_of, numbers_of_labels
from partita.sources.dataset import on_guess
from partita.sources.detect.contents import Holds
from partita.sources.detect.flags import flag_notes
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.scaling import below_limits
from partita.sources.detect.special import ColumnFinder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.notes import Note
from partita.vocabulary.scale_notes import limit_notes
from partita.vocabulary.schema import MISSING_LEVEL, Schema
from partita.vocabulary.transform import Transform


@public
def read(path: o.Files, *, categorical: o.Categorical = None, **options: Unpack[o.ReadOptions]) -> pd.DataFrame:
    """Read a file as the analyses do: numbers parsed, labels tidied, titles and totals set aside.

    What was assumed is listed in the frame's `attrs["notes"]`.

    Example:
        >>> pt.datasets.iris().to_csv("iris.csv", sep=";", decimal=",", index=False)
        >>> pt.read("iris.csv")["Sepal.Length"].head(2).tolist()
        [5.1, 4.9]
    """
    source = open_source(path, FileOptions.of(options))
    declared = ColumnFinder(source).find_all(categorical)

    def decide(inquiry: Inquiry) -> Schema:
        contents = inquiry.examine(source.names, labels=declared)
        contents = {name: found for name, found in contents.items() if name not in declared}
        numeric = tuple(name for name, found in contents.items() if found.holds is Holds.NUMBERS)
        limits = below_limits(inquiry, numeric)
        transform = Transform(below_limit=source.stated.below_limit)
        return Schema(numeric=numeric, orders=source.orders, transform=transform, below_limits=limits).noting(
            *(found.note for found in contents.values() if found.note),
            *flag_notes(found.dropped_flags for found in contents.values()),
        )

    rows, schema = on_guess(source, decide, lambda dataset: (dataset.loaded().chunk, dataset.confirmed_schema()))
    numeric, notes, columns = schema.numeric, list(source.notes), {}
    for name, column in rows.columns.items():
        if name in numeric:
            is_whole = rows.spelling.untyped and bool(((column == np.rint(column)) & (np.abs(column) < 2**53)).all())
            columns[name] = column.astype(np.int64) if is_whole else column
        elif kind_of(column) in (Kind.DATE, Kind.OTHER):
            columns[name] = column.to_pandas() if hasattr(column, "to_pandas") else column
        else:
            columns[name] = _labels(rows, name, schema, notes, as_category=name in declared)
    frame = pd.DataFrame(columns)
    frame.attrs["notes"] = list(dict.fromkeys([*notes, *schema.notes, *limit_notes(schema)]))
    # With these, the frame is analysed as its file would be.
    kinds = {"captions": dict, "questions": dict, "off_scale": dict, "nominal": list}
    frame.attrs |= {key: kind(x) for key, kind in kinds.items() if (x := getattr(source.declared, key))}
    if codes := {name: own for name in schema.orders if (own := numbers_of_labels(rows.columns[name]))}:
        frame.attrs["codes"] = codes
    return frame


def _labels(rows: Chunk, name: str, schema: Schema, notes: list[Note], *, as_category: bool) -> Any:
    coded = rows.labels(name).compacted()
    tidy = tidy_labels(name, coded.labels, np.bincount(coded.codes), schema)
    notes += tidy.notes
    labels = [label for label in tidy.labels if label != MISSING_LEVEL]
    codes = np.where(tidy.places < len(labels), tidy.places, -1).take(coded.codes)
    values = pd.Categorical.from_codes(codes, pd.Index(labels), ordered=name in schema.orders)
    if as_category or name in schema.orders or not all(isinstance(label, str) for label in labels):
        return values
    # pandas 2 has no default type for text, and its "str" would spell a missing label "nan".
    return values.astype(pd.Series([""]).dtype)
