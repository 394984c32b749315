"""A pandas object that later edits of the original do not reach, nor its own edits the original."""

from typing import Any

import pandas as pd

_ALWAYS_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def snapshot(data: Any) -> Any:
    """It costs no memory under copy-on-write, which pandas 2 has only as an option."""
    return data.copy(deep=not (_ALWAYS_COPIES_ON_WRITE or pd.options.mode.copy_on_write is True))
