"""Columns that name or number the rows, or that hold codes, and so measure nothing."""

import math
import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from partita.sources.batches import groups_of
from partita.sources.columns import Kind, kind_of
from partita.sources.detect.census import Cells, Counting, Wholes, is_whole
from partita.sources.detect.contents import FEW_VALUES, Holds
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.lists import label_census
from partita.sources.detect.question_names import WRITTEN_IN
from partita.sources.detect.role_censuses import FewNumbers
from partita.sources.source import HEAD_ROWS, Source
from partita.vocabulary import limits
from partita.vocabulary.schema import Reason, Schema

ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|index|key)|id[ _.-].*|row\w*|obs|no\.?|nr\.?|n°|#|subject|case\w{0,3}|unnamed.*|column_1)"
    r"|.*[a-z]I[dD]|__index_level_\d+__"
)
PLAIN_ID = re.compile(r"(?i:(.*[ _.-])?id)|.*[a-z]I[dD]")
_IDENTIFYING = (Reason.SAVED_INDEX, Reason.ROW_NUMBERS, Reason.ROW_NAMES, Reason.MANY_NAMES)
_UNEXAMINED = (Reason.EXCLUDED, Reason.NOT_CHOSEN, Reason.BOOKKEEPING)


def distinct_share(census: Cells, source: Source, least_rows: int) -> float:
    """The different labels of a column, as a share of the rows that have one."""
    (text, counts), (stored, stored_counts) = census.text.items(), census.stored.items()
    is_label = ~source.spelling.are_gaps(text).to_numpy(zero_copy_only=False)
    n_rows = counts[is_label].sum() + stored_counts.sum()
    return float((is_label.sum() + len(stored)) / n_rows) if n_rows >= least_rows else 0.0


def why(inquiry: Inquiry, name: str, holds: Holds, schema: Schema, *, is_one_each: bool) -> Reason | None:
    """Why a column only identifies the rows, if it does."""
    source = inquiry.source
    if name in source.declared.index or (holds is Holds.NUMBERS and is_saved_index(source, name)):
        return Reason.SAVED_INDEX
    if holds is Holds.NUMBERS:
        return _why_numbers(inquiry, name, schema, is_one_each=is_one_each)
    if holds is Holds.LABELS and (census := label_census(inquiry, name)):
        # So few may write anything in that the cells alone would not show free text.
        if is_one_each and WRITTEN_IN.search(name) and distinct_share(census, source, 1) > 0.5:
            return Reason.WRITTEN_IN
        is_declared = kind_of(source.head.columns[name]) not in (Kind.CELLS, Kind.OTHER)
        return _why_names(census, source, is_declared=is_declared, is_one_each=is_one_each)
    return None


def is_saved_index(source: Source, name: str) -> bool:
    """pandas and R write their row labels first, under no name. A file without a header has no names at all."""
    names = source.head.columns
    return name in ("column_1", "Unnamed: 0") and name == next(iter(names)) and "column_2" not in names


def identifying_column(schema: Schema) -> str | None:
    """Of the columns that are no variables, the one that best tells a user which row is which."""
    found = [name for name, reason in schema.set_aside.items() if reason in _IDENTIFYING]
    unused = (name for name, reason in schema.set_aside.items() if reason in _UNEXAMINED)
    named = [name for name in (*found, *unused) if PLAIN_ID.fullmatch(name)]
    return next(iter([*named, *found]), schema.unit)


def has_many_levels(inquiry: Inquiry, name: str) -> bool:
    census = label_census(inquiry, name)
    return census is not None and census.n_distinct > 50 and distinct_share(census, inquiry.source, 100) > 0.5


def _why_names(census: Cells, source: Source, *, is_declared: bool, is_one_each: bool) -> Reason | None:
    """Whether a column of labels is an identifier or free text. Declared categories need more rows to tell."""
    if census.n_distinct > limits.LEVELS.most:
        return Reason.MANY_NAMES
    # Many categories repeat less in the first rows than they will in all.
    repeats = 0.1 * (census.n_rows / source.n_rows if is_declared and source.n_rows else 1)
    may_name = is_one_each and census.n_distinct > 4 and census.has_singles
    if may_name and distinct_share(census, source, 50 if is_declared else 6) >= 1 - repeats:
        return Reason.ROW_NAMES
    return None


def _why_numbers(inquiry: Inquiry, name: str, schema: Schema, *, is_one_each: bool) -> Reason | None:
    """Whether a numeric column is an identifier. One fraction, or one repeat, in any rows can rule that out."""
    first_rows = inquiry.source.head
    if not inquiry.may_be_whole(name) or not is_whole(values := first_rows.parsed(name)[0]):
        return None
    is_present = ~np.isnan(values)
    has_repeats = len(pd.unique(values[is_present])) < is_present.sum()
    if PLAIN_ID.fullmatch(name) or (is_one_each and not has_repeats):
        wholes = inquiry.census(Wholes, name)
        sample = wholes.sample()
        n_distinct = len(sample) - np.count_nonzero(sample[1:] == sample[:-1])
        is_named = PLAIN_ID.fullmatch(name) and n_distinct > max(FEW_VALUES, min(wholes.n, HEAD_ROWS) // 10)
        is_unique = is_one_each and n_distinct == len(sample) >= 3 and (ID_NAME.fullmatch(name) or _is_packed(wholes))
        if wholes.are_whole and (is_named or is_unique):
            return Reason.ROW_NUMBERS
    if is_one_each and schema.by and len(values) and 0 <= values.min() <= values.max() < 2**40:
        pairs = values * (1.0 + len(values)) + pd.factorize(groups_of(first_rows, schema).codes)[0]
        repeats_in_a_group = len(pd.unique(pairs)) < len(pairs)
        if not repeats_in_a_group and _counts_each_group(inquiry.census(Counting, name, by=schema.by), len(schema.by)):
            return Reason.ROW_NUMBERS_IN_GROUPS
    return None


def _is_packed(wholes: Wholes) -> bool:
    """Whether so many numbers in so short a span would hardly all differ by chance."""
    count, span = len(wholes.sample()), wholes.most - wholes.least + 1
    return bool(count <= span and np.log1p(-np.arange(count) / span).sum() * wholes.n / count < math.log(1e-4))


def _counts_each_group(census: Counting, n_factors: int) -> bool:
    """Whether the values have the sums of a count from 0 or 1 in each group, or in each level of one of the factors."""
    groupings = [census.sums]
    for factor in range(n_factors if n_factors > 1 else 0):
        groupings.append(by_level := defaultdict[Any, Any](int))
        for cell, sums in census.sums.items():
            by_level[cell[factor]] += sums
    for n, total, squares in (np.array(list(grouping.values())).T for grouping in groupings if grouping):
        counted = (last * (last + 1) / 2 * [last**0, (2 * last + 1) / 3] for last in (n, n - 1))
        if n.max() > FEW_VALUES and any(np.allclose([total, squares], wanted, rtol=1e-12) for wanted in counted):
            return True
    return False


def looks_like_codes(inquiry: Inquiry, name: str) -> bool:
    """A few whole numbers, each on many rows. Any rows can rule that out, and only all of them can confirm it."""
    decimal = inquiry.source.spelling.decimal or "."
    if not inquiry.may_be_whole(name) or not inquiry.census(FewNumbers, name, decimal, checks=False).may_be_codes:
        return False
    numbers = inquiry.census(FewNumbers, name, decimal)
    return numbers.may_be_codes and 2 <= len(numbers.distinct) <= numbers.n // 4
