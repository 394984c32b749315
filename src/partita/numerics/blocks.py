"""Figures of groups × variables, worked out for some variables at a time, so that the temporary arrays stay small."""

from collections.abc import Callable, Iterable

import numpy as np

from partita.numerics import Array

BLOCK_CELLS = 500_000


def widest_block(n_groups: int) -> int:
    return max(BLOCK_CELLS // max(n_groups, 1), 2)


def in_blocks(figures_of: Callable[[slice], dict[str, Array]], n_groups: int, n_variables: int) -> dict[str, Array]:
    """If one block holds all the variables, it is asked for as `slice(None)`."""
    width = widest_block(n_groups)
    if n_variables <= width:
        return figures_of(slice(None))
    blocks = (slice(start, start + width) for start in range(0, n_variables, width))
    return side_by_side(((block, figures_of(block)) for block in blocks), n_variables)


def side_by_side(blocks: Iterable[tuple[slice, dict[str, Array]]], n_variables: int) -> dict[str, Array]:
    """Figures joined along their last axis. One that does not run along it must be the same in every block."""
    joined, varying = dict[str, Array](), list[str]()
    for block, figures in blocks:
        if not joined:
            varying = [name for name, values in figures.items() if np.shape(values)[-1:] == (block.stop,)]
            joined = figures | {x: np.empty((*figures[x].shape[:-1], n_variables), figures[x].dtype) for x in varying}
        for name in varying:
            joined[name][..., block] = figures[name]
    return joined
