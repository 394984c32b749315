"""A table with a line for each combination of labels, and a column that counts it, is no table of observations."""

import math
from collections.abc import Collection

import numpy as np

from partita.sources.detect.census import is_whole
from partita.sources.detect.inquiry import Inquiry
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import names_counts
from partita.vocabulary.schema import Schema

# Observations that filled this share of the combinations would repeat some.
_FILLED = 1 / 4


def refuse_long_table(inquiry: Inquiry, schema: Schema, named: Collection[str]) -> None:
    """The column may also be a count that was measured once in each cell of an experiment, so the user must say."""
    if len(schema.numeric) != 1 or schema.frequency or schema.weights or not schema.categorical or not inquiry.is_sure:
        return
    (name,), rows, factors = schema.numeric, inquiry.source.preview, [*schema.by, *schema.categorical]
    if name in named or not names_counts(name) or len(factors) < 2 or not set(factors) <= set(rows.columns):
        return
    codes, counts = np.array([rows.labels(factor).codes for factor in factors]), rows.parsed(name)[0]
    n_combinations = math.prod(len(np.unique(own)) for own in codes)
    is_crossing = np.unique(codes, axis=1).shape[1] == len(rows) >= _FILLED * n_combinations
    if is_crossing and is_whole(counts) and (counts > 1).any() and not (counts < 0).any():
        raise DataError("looks_like_a_long_table", name=name, names=factors)
