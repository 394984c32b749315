"""The columns of a table of species that are no species. Any one of them could outweigh the rest in a distance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from partita.inference.design import dense
from partita.methods.means.formula import names_a_block
from partita.vocabulary.names import names_a_total
from partita.vocabulary.schema import Reason

_FEWEST_PARTS, _FEWEST_ROWS = 3, 4


def stray_columns(values: Any, names: Sequence[str], *, keep_totals: bool) -> dict[str, Reason]:
    if len(names) <= _FEWEST_PARTS:
        return {}
    strays = {x: Reason.BLOCK_NUMBERS for j, x in enumerate(names) if names_a_block(x) and _holds_codes(values, j)}
    if keep_totals or values.shape[0] < _FEWEST_ROWS:
        return strays
    sums = np.asarray(values.sum(axis=0)).ravel()
    suspects = {int(sums.argmax()), *(j for j, name in enumerate(names) if names_a_total(name))}
    return strays | {names[j]: Reason.SUM_OF_OTHERS for j in sorted(suspects) if _is_total(values, sums, j)}


def _holds_codes(values: Any, column: int) -> bool:
    own = dense(values[:, [column]])
    return bool(own.min() >= 1 and not (own % 1).any() and 2 * len(np.unique(own)) <= len(own))


def _is_total(values: Any, sums: Any, column: int) -> bool:
    """Whether it adds up the columns just before it, or just after it. Their own sums say how many those would be."""
    own = dense(values[:, [column]]).ravel()
    for others in (np.arange(column)[::-1], np.arange(column + 1, len(sums))):
        ends = np.flatnonzero(np.isclose(sums[others].cumsum(), sums[column], rtol=1e-9, atol=0))
        if ends.size and (count := ends[-1] + 1) >= _FEWEST_PARTS:
            parts = values @ np.isin(np.arange(len(sums)), others[:count]).astype(float)
            if own.any() and np.allclose(parts, own, rtol=1e-9, atol=0):
                return True
    return False
