"""Cutting a batch into tiles: some of its rows, sorted by group, that are few enough to stay in the cache."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import Runs

CELLS_IN_CACHE = 700_000


class Tile(NamedTuple):
    rows: Array | slice
    runs: Runs
    groups: Array
    """The group of each run."""


def rows_worth_a_group(width: int) -> int:
    """With fewer rows, what is done once for each group costs more than the rows do."""
    return max(128, 12 * width)


def tiles(codes: Array, n_groups: int, width: int, *, is_row_major: bool) -> Iterator[Tile]:
    """Whole rows are cheap to fetch from anywhere, so a tile takes few groups. Columns are read a stretch at a time."""
    size = max(CELLS_IN_CACHE // width, rows_worth_a_group(width) * (1 if is_row_major else n_groups))
    if n_groups == 1 and is_row_major:
        # Such a tile costs nothing to cut, so it can be small enough for a core's own cache.
        size = max(size // 4, 1)
    count = max(round(len(codes) / size), 1)
    stretches, every_group = pairwise(len(codes) * i // count for i in range(count + 1)), np.arange(n_groups)
    if n_groups == 1:
        yield from (Tile(slice(start, stop), Runs(np.array([stop - start])), every_group) for start, stop in stretches)
    elif is_row_major and count > 1:
        runs, order = Runs.sorting(codes, n_groups)
        for start, stop in stretches:
            sizes = np.diff(runs.edges.clip(start, stop))
            yield Tile(order[start:stop], Runs(sizes[sizes > 0]), np.flatnonzero(sizes))
    else:
        for start, stop in stretches:
            runs, order = Runs.sorting(codes[start:stop], n_groups)
            yield Tile(np.add(order, start, out=order), runs, every_group)
