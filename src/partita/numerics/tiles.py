"""Cutting a batch into tiles: some of its rows, sorted by group, that are few enough to stay in the cache."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs

CELLS_IN_CACHE = 700_000


class Tile(NamedTuple):
    rows: Array
    runs: Runs
    groups: Array
    """The group of each run."""


def rows_worth_a_group(width: int) -> int:
    """With fewer rows, what is done once for each group costs more than the rows do."""
    return max(128, 12 * width)


def tiles(codes: Array, n_groups: int, width: int, *, is_row_major: bool) -> Iterator[Tile]:
    """Whole rows are cheap to fetch from anywhere, so a tile takes few groups. Columns are read a stretch at a time."""
    if not is_row_major:
        size = max(CELLS_IN_CACHE // width, n_groups * rows_worth_a_group(width))
        for start, stop in _stretches(len(codes), size):
            runs, order = Runs.sorting(codes[start:stop], n_groups)
            yield Tile(order + start if start else order, runs, np.arange(n_groups))
        return
    runs, order = Runs.sorting(codes, n_groups)
    for start, stop in _stretches(len(codes), max(CELLS_IN_CACHE // width, rows_worth_a_group(width))):
        sizes = np.diff(runs.edges.clip(start, stop))
        groups = np.arange(n_groups) if stop - start == len(codes) else np.flatnonzero(sizes)
        yield Tile(order[start:stop], Runs(sizes[groups]), groups)


def _stretches(n_rows: int, size: int) -> Iterator[tuple[int, int]]:
    count = max(round(n_rows / size), 1)
    return pairwise(n_rows * i // count for i in range(count + 1))
