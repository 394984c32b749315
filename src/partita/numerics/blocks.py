"""Figures of groups × variables, worked out for some variables at a time, so that the temporary arrays stay small."""

from collections.abc import Callable

import numpy as np

from partita.numerics import Array

BLOCK_CELLS = 500_000


def in_blocks(figures_of: Callable[[slice], dict[str, Array]], n_groups: int, n_variables: int) -> dict[str, Array]:
    """The blocks' figures, joined along the last axis. One block is asked for as `slice(None)`.

    A figure that does not run along that axis must be the same for every block.
    """
    width = max(BLOCK_CELLS // max(n_groups, 1), 2)
    if n_variables <= width:
        return figures_of(slice(None))
    joined, varying = dict[str, Array](), list[str]()
    for start in range(0, n_variables, width):
        figures = figures_of(block := slice(start, start + width))
        if not start:
            varying = [name for name, values in figures.items() if np.shape(values)[-1:] == (width,)]
            joined = figures | {x: np.empty((*figures[x].shape[:-1], n_variables), figures[x].dtype) for x in varying}
        for name in varying:
            joined[name][..., block] = figures[name]
    return joined
