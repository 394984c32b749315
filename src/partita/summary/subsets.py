"""Finding, among any lines of a table, those that add up exactly to another."""

import numpy as np

from partita.numerics import Array


def subset_with_sum(cells: Array, wanted: Array) -> Array | None:
    """The positions of whole-number lines that add up to `wanted`; as many as can be found.

    Each line becomes one key, and the sums of one half of the keys are looked up among those of the other half.
    """
    if (cells.sum(axis=0) < wanted).any():
        return None
    mix = np.random.default_rng(0).integers(2**63, size=cells.shape[1], dtype=np.uint64)
    keys, half = cells.astype(np.uint64) @ mix, len(cells) // 2
    needed = wanted[None].astype(np.uint64) @ mix - _all_sums(keys[:half])
    _, low, high = np.intersect1d(needed, _all_sums(keys[half:]), return_indices=True)
    if not len(low):
        return None
    is_taken = (low + (high << half))[:, None] >> np.arange(len(cells)) & 1
    parts = np.flatnonzero(is_taken[is_taken.sum(axis=1).argmax()])
    return parts if (cells[parts].sum(axis=0) == wanted).all() else None


def _all_sums(keys: Array) -> Array:
    """The bits of a position say which keys are in its sum."""
    sums = np.zeros(1, dtype=np.uint64)
    for key in keys:
        sums = np.concatenate([sums, sums + key])
    return sums
