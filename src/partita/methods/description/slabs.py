"""Tests of very many variables, a slab at a time on each thread, so that their working arrays stay in the cache."""

from collections.abc import Callable

import numpy as np

from partita.inference.sampling import Estimates, Sampling
from partita.inference.sides import Sides
from partita.numerics import Array
from partita.numerics.blocks import side_by_side, widest_block
from partita.numerics.threads import in_parallel
from partita.summary.moments import Moments

_CELLS_IN_A_SLAB = 2**15
_FEWEST_VARIABLES = 256


def in_slabs(
    test: Callable[[Moments, Estimates], dict[str, Array]], moments: Moments, positions: Array, sampling: Sampling
) -> dict[str, Array] | None:
    """The columns of a test of each of these variables by itself. None for few variables, and under a design."""
    n_groups, width = len(moments.origin), len(positions)
    step = min(max(_CELLS_IN_A_SLAB // n_groups, _FEWEST_VARIABLES), widest_block(n_groups))
    if sampling.layout or width < 2 * step:
        return None

    def of_slab(variables: Array) -> tuple[slice, dict[str, Array]]:
        own = moments.of_variables(positions[variables])
        return slice(variables[0], variables[-1] + 1), test(own, Estimates(Sides.of(own), sampling))

    return side_by_side(in_parallel(of_slab, np.array_split(np.arange(width), width // step)), width)
