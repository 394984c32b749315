"""Which variables a finding may name, and in which order."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.inference.multiplicity import benjamini_hochberg
from partita.vocabulary.schema import Schema


class Claims(NamedTuple):
    """What the tests allow a finding to say."""

    variables: pd.DataFrame
    """Strongest first: each `variable`, its `eta2` or `corrected_v`, whether it is `active` or `is_clear`, and
    `is_gaps` if only its non-response differs. A number that most rows lack has its count in `few_rows`."""
    markers: pd.DataFrame


def numeric_claims(numeric: pd.DataFrame, rows_by_variable: "pd.Series[Any]", n: int) -> pd.DataFrame:
    rows = numeric["variable"].map(rows_by_variable)
    return numeric.assign(strength=numeric["eta2"], is_gaps=False, few_rows=rows.where(2 * rows < n))


def categorical_claims(categorical: pd.DataFrame, levels: pd.DataFrame, schema: Schema, alpha: float) -> pd.DataFrame:
    keys = zip(levels["variable"], levels["level"], strict=True)
    is_gap = np.array([level in schema.missing_levels(name) for name, level in keys], dtype=bool)
    gaps = levels[is_gap].groupby("variable")["p_verdict"].min()
    answers = categorical["p_answers"].mask(categorical["active"]).to_numpy(dtype=float)
    is_gaps = (benjamini_hochberg(answers) >= alpha) & (gaps.reindex(categorical["variable"]).to_numpy() < answers)
    return categorical.assign(strength=categorical["corrected_v"] ** 2, is_gaps=is_gaps)


def strongest_first(
    numeric: pd.DataFrame, categorical: pd.DataFrame, skipped: Collection[str], alpha: float
) -> pd.DataFrame:
    both = pd.concat([numeric, categorical])
    both = both.assign(is_clear=both["p_adjusted"] < alpha).astype({"active": bool, "is_gaps": bool})
    # That a question is skipped equally often says nothing of its answers.
    both = both[both["is_clear"] | ~both["variable"].isin(list(skipped))]
    return both.sort_values("strength", ascending=False, kind="stable")
