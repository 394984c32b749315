"""The lines of a table, for code that words them one by one."""

from collections import namedtuple
from functools import lru_cache
from typing import Any

import pandas as pd


def records(table: pd.DataFrame) -> list[Any]:
    """Named tuples, as from `itertuples`, which takes a millisecond however short the table is."""
    return list(map(_record_class(*table.columns)._make, table.to_numpy(object).tolist()))


@lru_cache(64)
def _record_class(*names: str) -> Any:
    return namedtuple("Record", names)
