"""Flat tables with the same lines for each variable."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array


def by_variable(variables: "pd.Index[str]", keys: Mapping[str, Any], columns: Mapping[str, Array]) -> pd.DataFrame:
    """From arrays of lines × variables, a table that runs over the lines within each variable."""
    n_lines = len(next(iter(columns.values())))
    lines = np.tile(np.arange(n_lines), len(variables))
    labels = {"variable": variables.repeat(n_lines), **{name: x[lines] for name, x in keys.items()}}
    return pd.DataFrame(labels | {name: values.T.ravel() for name, values in columns.items()})
