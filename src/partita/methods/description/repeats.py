"""Variables that show the same pattern across the groups as another one, as a copy in other units does."""

from collections.abc import Sequence

import numpy as np

from partita.methods.description.by_group import ByGroup
from partita.numerics import Array
from partita.numerics.decomposition import ratio

_MOST_LEVELS, _MOST_GROUPS = 12, 100


def repeats(means: ByGroup, levels: ByGroup, counts: Array, candidates: Sequence[str]) -> dict[str, str]:
    """For each candidate that repeats an earlier one, that one. A variable repeats another if all its levels do.

    Two patterns are the same if each group's standardized mean and spread agree far more closely than chance allows.
    """
    largest = np.argsort(-counts, kind="stable")[:_MOST_GROUPS]
    numbers, labels = means.keys_of(candidates), levels.keys_of(candidates)
    sd, overall_sd, gaps = (means.at(name, *np.ix_(largest, numbers)) for name in ("sd", "overall_sd", "effect_size"))
    share, overall, share_gaps = (
        levels[name][np.ix_(largest, labels)] for name in ("share_of_group", "overall_share", "effect_size")
    )
    spreads = [ratio(sd, overall_sd), np.sqrt(ratio(share * (1 - share), overall * (1 - overall)).clip(0))]

    def in_standard_errors(parts: Sequence[Array], precision: Array) -> Array:
        return np.asarray(np.nan_to_num(np.hstack(parts)).T * np.sqrt(precision[largest]))

    centres, widths = in_standard_errors([gaps, share_gaps], counts), in_standard_errors(spreads, 2 * counts)
    owners = np.concatenate([means.keys["variable"][numbers], levels.keys["variable"][labels]])
    # Few groups give few figures, which agree by chance more easily.
    tolerance = 2 * len(largest) * min(0.05 * (len(largest) - 1), 0.2) ** 2

    def follows(own: Array, other: Array) -> bool:
        apart = [np.square(centres[own, None] - sign * centres[other]).sum(axis=2) for sign in (1, -1)]
        distances = np.minimum(*apart) + np.square(widths[own, None] - widths[other]).sum(axis=2)
        return bool((distances.min(axis=1) < tolerance).all())

    found, kept = dict[str, str](), dict[str, Array]()
    for name in candidates:
        if 0 < len(own := np.flatnonzero(owners == name)) <= _MOST_LEVELS:
            if original := next((other for other, lines in kept.items() if follows(own, lines)), None):
                found[name] = original
            else:
                kept[name] = own
    return found
