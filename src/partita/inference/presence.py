"""Among very many variables, those that some group clearly has more often, or less often, than the other rows."""

import numpy as np

from partita.inference.multiplicity import benjamini_hochberg
from partita.numerics import Array
from partita.numerics.blocks import in_blocks
from partita.numerics.hypergeometric import one_sided_test

# A count within so many standard deviations of chance has a p-value over 0.001, and is spared the exact test.
_LEAST_DEPARTURE = 2.5


def unevenly_zero(zeros: Array, sizes: Array, level: float, *, mid_p: bool) -> Array:
    """The variables with a cell whose exact test passes Benjamini and Hochberg's rule. Both are groups × variables."""
    all_zeros, total = zeros.sum(axis=0), sizes.sum(axis=0)

    def departs(block: slice) -> dict[str, Array]:
        n, share = np.maximum(total[block], 2), all_zeros[block] / np.maximum(total[block], 1)
        variance = sizes[:, block] * (n - sizes[:, block]) * (share * (1 - share) / (n - 1))
        gap = np.abs(zeros[:, block] - sizes[:, block] * share) - 0.5
        return {"departs": gap > _LEAST_DEPARTURE * np.sqrt(variance)}

    groups, variables = np.nonzero(in_blocks(departs, *zeros.shape)["departs"])
    if not variables.size:
        return variables
    margins = sizes[groups, variables], all_zeros[variables], total[variables]
    p = 2 * np.exp(one_sided_test(zeros[groups, variables], *margins, mid_p=mid_p)[0])
    return np.unique(variables[benjamini_hochberg(p, among=zeros.size) < level])
