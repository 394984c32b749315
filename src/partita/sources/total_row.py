"""A row that sums up the others, in a table without groups. With groups, it shows as a group of its own."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from partita.numerics import Array
from partita.sources.chunk import Chunk
from partita.sources.dataset import Dataset
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

_FEWEST_ROWS = 6


def refuse_row_of_totals(dataset: Dataset, names: Iterable[str], counts: Array, means: Array, squares: Array) -> None:
    """Such a row holds half of each sum, and most of each sum of squares. Only then are the rows searched."""
    halves, raw_squares = counts * means / 2, squares + counts * means**2
    is_suspect = (counts >= _FEWEST_ROWS) & (raw_squares / 2 < halves**2) & (halves**2 < raw_squares)
    wanted = {name: half for name, half, one in zip(names, halves, is_suspect, strict=True) if one}
    if len(wanted) < max(2, len(halves) / 2) or dataset.schema.measured != dataset.schema.numeric:
        return
    if dataset.source.repeatable and (places := dataset.fold(partial(_places, wanted), _first)):
        raise DataError("row_of_totals", place=places[0])


def _places(wanted: dict[str, float], rows: Chunk) -> list[Note]:
    matches = np.ones(len(rows), dtype=bool)
    for name, half in wanted.items():
        matches &= np.isclose(rows.numbers(name), half, rtol=1e-4, atol=0)
        if not matches.any():
            break
    return [rows.where(row) for row in np.flatnonzero(matches)[:1]]


def _first(found: Iterable[list[Note]]) -> list[Note]:
    return [place for places in found for place in places][:1]
