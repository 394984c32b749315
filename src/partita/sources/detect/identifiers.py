"""Columns that name or number the rows, or that hold codes, and so measure nothing."""

import math
import re

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.sources.chunk import Chunk, stack
from partita.sources.columns import Kind, kind_of
from partita.sources.detect.contents import FEW_VALUES, Holds
from partita.sources.source import DEEP_ROWS, Source
from partita.vocabulary.schema import Reason, Schema

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|index|key)|id[ _.-].*|row\w*|obs|no\.?|nr\.?|n°|#|subject|case\w{0,3}|unnamed.*|column_1)"
    r"|.*[a-z]I[dD]|__index_level_\d+__"
)
_PLAIN_ID = re.compile(r"(?i:(.*[ _.-])?id)|.*[a-z]I[dD]")


def why_identifier(source: Source, name: str, holds: Holds, schema: Schema) -> Reason | None:
    # A row that stands for many has values that are not its own alone.
    is_one_each = schema.frequency is None or np.nansum(source.head.numbers(schema.frequency)) <= 1.1 * len(source.head)
    if holds is not Holds.NUMBERS:
        return Reason.ROW_NAMES if is_one_each and _differs_on_every_row(source, name) else None
    if _names_rows(source, name) or (is_one_each and _numbers_rows(source, name)):
        return Reason.ROW_NUMBERS
    if is_one_each and schema.by and _numbers_rows_of_groups(source, name, schema.by[0]):
        return Reason.ROW_NUMBERS_IN_GROUPS
    return None


def _names_rows(source: Source, name: str) -> bool:
    """Whether a numeric column is called an identifier and has many whole values, even if some repeat."""
    if not _PLAIN_ID.fullmatch(name):
        return False
    values = source.head.numbers(name)
    return _whole(values) and len(np.unique(values)) > max(FEW_VALUES, len(values) // 10)


def _numbers_rows(source: Source, name: str) -> bool:
    """Whether a numeric column is an identifier: whole numbers, all different, too tightly packed for chance."""
    if not _distinct_and_whole(source.glimpse.numbers(name)):
        return False
    if not _distinct_and_whole(source.head.numbers(name)):
        return False
    deep = np.concatenate([chunk.numbers(name) for chunk in _deeper(source, name)])
    deep = deep[~np.isnan(deep)]
    if len(deep) < 3 or not _distinct_and_whole(deep):
        return False
    count, span = len(deep), float(deep.max()) - float(deep.min()) + 1
    log_chance_of_no_tie = np.log1p(-np.arange(count) / span).sum()
    return bool(_ID_NAME.fullmatch(name)) or log_chance_of_no_tie < math.log(1e-4)


def _numbers_rows_of_groups(source: Source, name: str, by: str) -> bool:
    """Whether a numeric column counts 1, 2, 3, … afresh in each group."""
    if len(source.head) != source.n_rows or not _whole(source.glimpse.numbers(name)):
        return False
    groups, values = source.head.labels(by).compacted().codes, source.head.numbers(name)
    sizes = np.bincount(groups, minlength=1)
    counting = np.concatenate([np.arange(1, size + 1) for size in sizes])
    return bool(sizes.max() > FEW_VALUES and np.array_equal(values[np.lexsort([values, groups])], counting))


def _distinct_share(chunk: Chunk, name: str, least_rows: int) -> float:
    coded = chunk.labels(name)
    codes = coded.codes[~coded.is_missing()]
    return len(pd.unique(codes)) / len(codes) if len(codes) >= least_rows else 0.0


def _differs_on_every_row(source: Source, name: str) -> bool:
    """Whether a column of labels is an identifier or free text. Declared categories need more rows to tell."""
    least_rows = 6 if kind_of(source.head.columns[name]) is Kind.CELLS else 50
    if _distinct_share(source.head, name, least_rows) < 0.9:
        return False
    return _distinct_share(stack([chunk.select([name]) for chunk in _deeper(source, name)]), name, least_rows) >= 0.9


def has_few_repeats(source: Source, name: str) -> bool:
    return len(source.head) == source.n_rows and _distinct_share(source.head, name, 100) > 0.5


def looks_like_codes(source: Source, name: str) -> bool:
    """A few whole numbers, each on many rows."""
    if not _whole(source.glimpse.numbers(name)):
        return False
    values = source.head.numbers(name)
    values = values[~np.isnan(values)]
    return _whole(values) and 2 <= len(np.unique(values)) <= min(10, len(values) // 4)


def _deeper(source: Source, name: str) -> list[Chunk]:
    if len(source.head) == source.n_rows:
        return [source.head]
    chunks, wanted = [], DEEP_ROWS
    for chunk in source.preview(name):
        chunks.append(chunk.slice(0, wanted))
        wanted -= len(chunks[-1])
        if wanted <= 0:
            break
    return chunks


def _whole(values: Array) -> bool:
    return values.dtype.kind != "f" or not (np.rint(values) != values)[~np.isnan(values)].any()


def _distinct_and_whole(values: Array) -> bool:
    if not _whole(values) or np.isinf(values).any():
        return False
    present = values[~np.isnan(values)]
    return len(pd.unique(present)) == len(present)
