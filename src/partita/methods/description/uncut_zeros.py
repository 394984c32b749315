"""The zeros of variables that are not cut into ranges, being too many or having only two values.

A rare word has too skewed a mean for a test to be sure of it, but an exact test tells who uses it at all.
"""

import numpy as np

from partita.inference.presence import unevenly_zero
from partita.methods.description.abundance import are_amounts
from partita.methods.description.cuts import Cuts
from partita.methods.description.ranges import SHARE_OF_ALPHA
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary
from partita.summary.tally import Tally


def uncut_amounts(summary: Summary, *, with_two_values: bool) -> Array:
    """Their positions among the summary's numeric variables."""
    if (quantiles := summary.part(Quantiles)) is None:
        return np.arange(0)
    if quantiles.histograms is None:
        return np.flatnonzero(are_amounts(summary))
    is_uncut = np.array([with_two_values and len(one.bins) == 2 for one in quantiles.histograms], dtype=bool)
    return np.flatnonzero(are_amounts(summary) & is_uncut)


def with_clear_zeros(cuts: Cuts, summary: Summary, positions: Array, alpha: float, *, mid_p: bool) -> Cuts:
    """All these variables are tested, and only those that differ become ranges. The rows must weigh the same."""
    part, tally = summary.part(Zeros), summary.moments.available.tally
    assert part is not None
    positions = positions[part.weight.max(axis=0)[positions] > 0]
    layers = tally.layers if tally.layers.shape[2] == 1 else tally.layers.take(positions, axis=2)
    zeros = part.weight.take(positions, axis=1)
    if tally.is_weighted:
        zeros = np.rint(zeros * ratio(layers[0], layers[1], 0.0))
    sizes = np.broadcast_to(layers[0], zeros.shape)
    clear = unevenly_zero(zeros, sizes, SHARE_OF_ALPHA * alpha, mid_p=mid_p)
    counts = np.stack([zeros[:, clear], sizes[:, clear] - zeros[:, clear]], axis=-1)
    of_a_row = np.broadcast_to(ratio(layers, layers[0], 0.0), (len(layers), *zeros.shape))[:, :, clear, None]
    names = [summary.schema.numeric[j] for j in positions[clear]]
    return cuts.with_zeros(names, Tally(counts * of_a_row), len(positions) - len(clear))
